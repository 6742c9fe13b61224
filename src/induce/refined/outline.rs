//! Which groups make each topic, and which topics each sense.

use super::confidence::{Traits, traits};
use super::join::{Merge, homes};
use super::likeness::Likeness;
use super::scorer::{Odds, TOPICS};
use super::topics::GROUPS;
use crate::induce::lanes::total;

/// A sense or a topic with less than this share of the posts, and no phrase, is a sliver.
const SLIVER: f32 = 0.02;
/// The posts of a sense with no phrase are about nothing in particular below this [`Likeness::coherence`].
const VAGUE: f32 = 0.05;

/// Groups of one sense whose subjects have this cosine are one topic.
const SAME: f32 = 0.8;

/// A sliver joins another topic at a cosine that is less by this much.
const SLIVER_BONUS: f32 = 0.5;

/// A target's senses and topics, each largest first.
pub struct Outline {
    /// Each group's topic. Groups with no posts have none.
    pub topic_of_group: [Option<usize>; GROUPS],
    /// Each topic's sense.
    pub sense_of_topic: Vec<usize>,
    /// The number of senses.
    pub senses: usize,
    /// The sense that holds the leftovers.
    pub mixed: Option<usize>,
    /// What tells how pure each topic is.
    pub traits: Vec<Traits>,
}

impl Outline {
    /// The senses that `merges` make of the groups. With `pool_leftovers`, those too small or too vague
    /// to be a meaning become one mixed sense; without, there must be at most [`TOPICS`].
    pub fn new(likeness: &Likeness, merges: &[Merge], pool_leftovers: bool) -> Outline {
        let mut joined = likeness.clone();
        merges.iter().for_each(|merge| joined.join(merge.kept, merge.gone));
        let mut senses = by_size(&joined);
        let seats = joined.sizes.sum();
        let mut mixed = None;
        if pool_leftovers {
            let is_meaning = |sense: usize| {
                let (size, in_phrases) = (joined.sizes.0[sense], joined.in_phrases.0[sense]);
                let is_clear = size >= (SLIVER * seats).max(2.0) && joined.coherence(sense) >= VAGUE;
                is_clear || 2.0 * in_phrases > size || 2.0 * size > seats
            };
            let (all, largest) = (senses.len(), senses[0]);
            senses.retain(|&sense| sense == largest || is_meaning(sense));
            // A few strays do not give a word with one meaning a second sense.
            let is_whole = senses.len() == 1 && joined.sizes.0[largest] > (1.0 - SLIVER) * seats;
            if !is_whole && (senses.len() < all || all > TOPICS) {
                senses.truncate(TOPICS - 1);
                mixed = Some(senses.len());
            }
        }
        let sense_of_group =
            homes(merges).map(|home| senses.iter().position(|&sense| sense == home).or(mixed).unwrap_or(0));

        let (topics, topic_homes) = topics(likeness.clone(), &sense_of_group);
        let order = by_size(&topics);
        let sense_sizes =
            total(order.iter().map(|&topic| Odds::only(sense_of_group[topic]) * topics.sizes.0[topic]));
        let describe = |&topic: &usize| {
            let sense = sense_of_group[topic];
            traits(&topics, topic, sense_sizes.0[sense], mixed == Some(sense))
        };
        Outline {
            traits: order.iter().map(describe).collect(),
            topic_of_group: topic_homes.map(|home| order.iter().position(|&topic| topic == home)),
            sense_of_topic: order.iter().map(|&topic| sense_of_group[topic]).collect(),
            senses: senses.len() + usize::from(mixed.is_some()),
            mixed,
        }
    }
}

fn by_size(likeness: &Likeness) -> Vec<usize> {
    let mut groups: Vec<usize> = likeness.groups().collect();
    groups.sort_by(|&a, &b| likeness.sizes.0[b].total_cmp(&likeness.sizes.0[a]));
    groups
}

/// Joins groups of one sense that are about the same, and slivers, and more if there are too many.
fn topics(mut likeness: Likeness, senses: &[usize; GROUPS]) -> (Likeness, [usize; GROUPS]) {
    let (mut merges, sliver) = (Vec::new(), SLIVER * likeness.sizes.sum());
    loop {
        let mut pairs = Vec::new();
        for gone in likeness.groups() {
            for kept in likeness.groups().filter(|&kept| kept < gone && senses[kept] == senses[gone]) {
                let smaller = likeness.sizes.0[kept].min(likeness.sizes.0[gone]);
                let odds =
                    likeness.subject_cosine(kept, gone) + f32::from(smaller < sliver) * SLIVER_BONUS - SAME;
                pairs.push(Merge { kept, gone, odds });
            }
        }
        match pairs.into_iter().max_by(|a, b| a.odds.total_cmp(&b.odds)) {
            Some(best) if best.odds > 0.0 || likeness.groups().count() > TOPICS => {
                likeness.join(best.kept, best.gone);
                merges.push(best);
            }
            _ => return (likeness, homes(&merges)),
        }
    }
}
