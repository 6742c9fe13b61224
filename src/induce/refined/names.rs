//! The words that tell a reader what a cluster of posts is about.

use super::panel::Panel;
use super::terms::Terms;
use crate::graph::Sample;

/// Describes groups of the panel's posts.
pub struct Namer<'a> {
    sample: &'a Sample,
    terms: &'a Terms<'a>,
    panel: &'a Panel,
    /// How many of the panel's posts have each term.
    counts: Vec<u32>,
}

impl<'a> Namer<'a> {
    /// A namer for groups of `panel`.
    pub fn new(sample: &'a Sample, terms: &'a Terms, panel: &'a Panel) -> Namer<'a> {
        let mut counts = vec![0; terms.terms.len()];
        panel
            .posts
            .iter()
            .flat_map(|&post| terms.stems.get(post))
            .for_each(|used| counts[used.term as usize] += 1);
        Namer { sample, terms, panel, counts }
    }

    /// How a term is spelt.
    pub fn spelling(&self, term: usize) -> String {
        self.sample.spellings.get(self.terms.terms[term].word).to_owned()
    }

    /// The `most` telling words of the posts in `seats`: common in them, seldom in the panel's
    /// other posts, and tied to the target. The first weighs 1.
    pub fn words(&self, seats: &[usize], most: usize) -> Vec<(String, f32)> {
        let mut inside = vec![0_u32; self.counts.len()];
        let mut ranked = Vec::new();
        for used in seats.iter().flat_map(|&seat| self.terms.stems.get(self.panel.posts[seat])) {
            if inside[used.term as usize] == 0 {
                ranked.push((0.0, used.term as usize));
            }
            inside[used.term as usize] += 1;
        }
        for (weight, term) in &mut ranked {
            let purity = inside[*term] as f32 / (self.counts[*term] + 1) as f32;
            *weight = inside[*term] as f32 * purity * purity * self.terms.terms[*term].keyness.sqrt();
        }
        let order = |a: &(f32, usize), b: &(f32, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        if ranked.len() > most {
            ranked.select_nth_unstable_by(most, order);
            ranked.truncate(most);
        }
        ranked.sort_unstable_by(order);
        ranked.iter().map(|&(weight, term)| (self.spelling(term), (weight / ranked[0].0).sqrt())).collect()
    }
}
