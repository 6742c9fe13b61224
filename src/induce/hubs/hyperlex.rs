//! Véronis's choice of hubs.

use super::Ties;

/// The commonest words are hubs, if they are tied closely enough to enough others.
#[derive(Clone, Copy, Debug)]
pub struct HyperLex {
    /// p5: the fewest neighbours of a hub.
    pub min_neighbours: usize,
    /// p6: the greatest mean weight of its edges to that many of its commonest neighbours.
    pub max_mean_weight: f64,
    /// p7: the least relative frequency of a hub.
    pub min_frequency: f64,
}

impl HyperLex {
    pub(super) fn hubs(self, ties: &Ties) -> Vec<u16> {
        let is_close = |word: &u16| {
            ties.links(*word).get(..self.min_neighbours).is_some_and(|links| {
                links.iter().map(|link| link.weight).sum::<f64>() <= self.max_mean_weight * links.len() as f64
            })
        };
        let frequent = ties.words().take_while(|&word| ties.frequency(word) >= self.min_frequency);
        ties.apart(frequent.filter(is_close)).collect()
    }
}
