//! Proportions with 95% intervals, from a simple random sample.

use serde::Serialize;

/// The normal distribution has 95% within this many standard deviations.
const Z: f64 = 1.959_964;

/// A proportion and its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The estimate.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Estimate {
    /// The share of `count` in `total` with Wilson's (1927) interval; none of no posts.
    pub(crate) fn wilson(count: u64, total: u64) -> Option<Estimate> {
        if total == 0 {
            return None;
        }
        let (value, total) = (count as f64 / total as f64, total as f64);
        let shrink = total / (total + Z * Z);
        let centre = 0.5 + (value - 0.5) * shrink;
        let reach = Z * shrink * (value * (1.0 - value) / total + Z * Z / (4.0 * total * total)).sqrt();
        Some(Estimate {
            value,
            low: (centre - reach).clamp(0.0, value),
            high: (centre + reach).clamp(value, 1.0),
        })
    }
}

/// A sample's posts, by whether they have one sense and whether they are labelled with it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub all: u64,
    pub labelled: u64,
    pub truly: u64,
    pub both: u64,
}

impl Counts {
    pub fn add(&mut self, labelled: bool, truly: bool) {
        self.all += 1;
        self.labelled += u64::from(labelled);
        self.truly += u64::from(truly);
        self.both += u64::from(labelled && truly);
    }

    pub fn precision(self) -> Option<Estimate> {
        Estimate::wilson(self.both, self.labelled)
    }

    pub fn recall(self) -> Option<Estimate> {
        Estimate::wilson(self.both, self.truly)
    }

    /// The sense's true share of all posts, of which `labelled_share` are labelled with it.
    ///
    /// It is those of them that are right, plus those of the others that were missed. The two parts'
    /// intervals are joined by recovering their variances (Zou, Huang and Zhang 2009).
    pub fn corrected_share(self, labelled_share: f64) -> Estimate {
        let unchecked = |value| Estimate { value, low: 0.0, high: 1.0 };
        let right = self.precision().unwrap_or(unchecked(1.0));
        let missed =
            Estimate::wilson(self.truly - self.both, self.all - self.labelled).unwrap_or(unchecked(0.0));
        let parts = [(labelled_share, right), (1.0 - labelled_share, missed)];
        let value = parts.iter().map(|(weight, part)| weight * part.value).sum();
        let reach = |end: fn(Estimate) -> f64| {
            parts
                .iter()
                .map(|&(weight, part)| (weight * (end(part) - part.value)).powi(2))
                .sum::<f64>()
                .sqrt()
        };
        Estimate {
            value,
            low: (value - reach(|part| part.low)).max(0.0),
            high: (value + reach(|part| part.high)).min(1.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wilson_s_interval_is_the_published_one() {
        // Newcombe (1998), table II.
        let Estimate { low, high, .. } = Estimate::wilson(81, 263).unwrap();
        assert!((low - 0.2553).abs() < 1e-4 && (high - 0.3662).abs() < 1e-4);
    }

    #[test]
    fn intervals_cover_the_truth_95_times_in_100() {
        const AUDITS: u32 = 5000;
        let mut random = fastrand::Rng::with_seed(1);
        for size in [50, 100, 400] {
            let (mut covered, mut given) = ([0; 3], [0; 3]);
            for _ in 0..AUDITS {
                let mut between = |low: f64, high: f64| low + random.f64() * (high - low);
                let (labelled_share, precision, missed) =
                    (between(0.05, 0.9), between(0.6, 0.99), between(0.01, 0.3));
                let share = labelled_share * precision + (1.0 - labelled_share) * missed;
                let mut counts = Counts::default();
                for _ in 0..size {
                    let labelled = random.f64() < labelled_share;
                    counts.add(labelled, random.f64() < if labelled { precision } else { missed });
                }
                let estimates =
                    [counts.precision(), counts.recall(), Some(counts.corrected_share(labelled_share))];
                for (at, truth) in
                    [precision, labelled_share * precision / share, share].into_iter().enumerate()
                {
                    let Some(estimate) = estimates[at] else { continue };
                    given[at] += 1;
                    covered[at] += u32::from((estimate.low..=estimate.high).contains(&truth));
                }
            }
            let coverage = [0, 1, 2].map(|at| f64::from(covered[at]) / f64::from(given[at]));
            println!("{size} posts: precision, recall and share covered {coverage:.3?}");
            assert!(coverage.iter().all(|share| (0.935..0.975).contains(share)), "{size}: {coverage:?}");
        }
    }
}
