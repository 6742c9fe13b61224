//! How long `watch` takes over each of its tasks.

use std::fmt;
use std::time::Duration;

use hdrhistogram::Histogram;
use serde_json::{Value, json};

/// Histograms of microseconds.
#[derive(Clone, Debug)]
pub struct Latencies {
    /// For each post, from its arrival until its labels are written.
    pub label: Histogram<u64>,
    /// For each refresh but the first, until all distances and medoids are up to date.
    pub medoids: Histogram<u64>,
    /// For each refresh but the first, until all senses and their ids are.
    pub refresh: Histogram<u64>,
    /// For each commit.
    pub commit: Histogram<u64>,
}

impl Default for Latencies {
    fn default() -> Self {
        let empty = || Histogram::new(3).expect("three digits are allowed");
        Latencies { label: empty(), medoids: empty(), refresh: empty(), commit: empty() }
    }
}

/// Notes that something took this long, `times` times.
pub(super) fn record(histogram: &mut Histogram<u64>, took: Duration, times: u64) {
    if times > 0 {
        histogram.record_n(took.as_micros() as u64, times).expect("the histogram grows to fit");
    }
}

impl Latencies {
    fn rows(&self) -> impl Iterator<Item = (&'static str, u64, [f64; 3])> {
        let named = [
            ("label", &self.label),
            ("medoids", &self.medoids),
            ("refresh", &self.refresh),
            ("commit", &self.commit),
        ];
        named.into_iter().filter(|(_, histogram)| !histogram.is_empty()).map(|(name, histogram)| {
            (
                name,
                histogram.len(),
                [0.5, 0.99, 1.0].map(|quantile| histogram.value_at_quantile(quantile) as f64 / 1000.0),
            )
        })
    }

    /// As summary.json shows them.
    pub fn summary(&self) -> Value {
        let row = |(name, count, [p50, p99, max]): (&str, u64, [f64; 3])| {
            (name.to_owned(), json!({"count": count, "p50_ms": p50, "p99_ms": p99, "max_ms": max}))
        };
        self.rows().map(row).collect::<serde_json::Map<_, _>>().into()
    }
}

impl fmt::Display for Latencies {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "latency in ms\n{:<8}{:>12}{:>10}{:>10}{:>10}", "", "count", "p50", "p99", "max")?;
        self.rows().try_for_each(|(name, count, [p50, p99, max])| {
            write!(out, "\n{name:<8}{count:>12}{p50:>10.2}{p99:>10.2}{max:>10.2}")
        })
    }
}
