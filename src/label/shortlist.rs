//! The few posts of least cost among many. Lists of parts of the posts merge, in any order, to the list of all.

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::Example;
use crate::Result;
use crate::corpus::View;

/// A post's sense id, topic id and confidence.
pub type ShownLabel = (u32, u32, f32);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Candidate {
    cost: f32,
    text_key: u64,
    set_key: u32,
    example: Example,
}

impl Candidate {
    fn order(&self) -> (f32, u64, &str) {
        (self.cost, self.text_key, &self.example.id)
    }
}

/// Up to `MOST` posts, the cheapest first, no two with the same words.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shortlist<const MOST: usize>(Vec<Candidate>);

impl<const MOST: usize> Shortlist<MOST> {
    /// Takes a row if it is cheap enough. Nearly none is, and that costs one comparison.
    #[inline]
    pub fn offer(&mut self, cost: f32, view: &View<'_>, row: usize, label: ShownLabel) -> Result<()> {
        let may_enter = self.0.get(MOST - 1).is_none_or(|last| {
            cost < last.cost || (cost == last.cost && view.text_keys[row] <= last.text_key)
        });
        if may_enter { self.insert(cost, view, row, label) } else { Ok(()) }
    }

    /// Offers a row at a cost that is a hash of its words, so that the list is a random sample.
    #[inline]
    pub fn offer_at_random(&mut self, view: &View<'_>, row: usize, label: ShownLabel) -> Result<()> {
        self.offer(view.set_keys[row] as f32, view, row, label)
    }

    #[cold]
    fn insert(&mut self, cost: f32, view: &View<'_>, row: usize, label: ShownLabel) -> Result<()> {
        let (text_key, set_key, id) = (view.text_keys[row], view.set_keys[row], view.ids.get(row));
        let rival = self.0.iter().find(|other| other.set_key == set_key).or(self.0.get(MOST - 1));
        if rival.is_none_or(|rival| (cost, text_key, id) < rival.order()) {
            let (sense, topic, confidence) = label;
            let example =
                Example { id: id.to_owned(), text: view.text(row)?.to_owned(), sense, topic, confidence };
            self.0.retain(|other| other.set_key != set_key);
            let at = self.0.partition_point(|other| other.order() < (cost, text_key, id));
            self.0.insert(at, Candidate { cost, text_key, set_key, example });
            self.0.truncate(MOST);
        }
        Ok(())
    }

    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
        self.0.sort_by(|a, b| {
            a.cost
                .total_cmp(&b.cost)
                .then_with(|| (a.text_key, &a.example.id).cmp(&(b.text_key, &b.example.id)))
        });
        let mut seen = HashSet::new();
        self.0.retain(|candidate| seen.insert(candidate.set_key));
        self.0.truncate(MOST);
    }

    /// The hashes of its posts' texts.
    pub fn text_keys(&self) -> impl Iterator<Item = u64> {
        self.0.iter().map(|candidate| candidate.text_key)
    }

    pub fn into_examples(self) -> Vec<Example> {
        self.0.into_iter().map(|candidate| candidate.example).collect()
    }
}
