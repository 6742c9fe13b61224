//! Carries the ids of senses and topics from one model of a target to the next.
//!
//! Both models label the same posts, and senses that take the same posts are paired. Posts alone
//! would mislead: a model must put the posts of a meaning that it has never seen somewhere, so a
//! large newcomer would take an old sense's id. The overlap is therefore weighed by shared words.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Senses;
use crate::graph::Sample;
use crate::induce::Model;
use crate::target::Target;
use crate::text::comparable_parts;

/// The most posts that are labelled.
const POSTS: usize = 2000;
/// Senses whose words are this much alike can be paired with no post in common.
const ALIKE: f32 = 0.3;
/// What a post in common is worth between senses that share no word, where 1 is for equal words.
const BARE_OVERLAP: f32 = 0.02;

/// What happened to a sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    /// It is new.
    Birth,
    /// It is gone.
    Death,
    /// It is new, and was part of the sense with this id.
    Split(u32),
    /// It is gone, and is now part of the sense with this id.
    Merge(u32),
}

/// A change to the senses of a target. It has no words, as events are kept and no deletion would reach them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// The target's name.
    pub target: String,
    /// The sense's id.
    pub sense: u32,
    /// What happened to it.
    pub change: Change,
}

impl Event {
    /// Its line in events.jsonl, with the line end.
    pub fn line(&self, commit: u64) -> String {
        let (event, other) = match self.change {
            Change::Birth => ("birth", None),
            Change::Death => ("death", None),
            Change::Split(from) => ("split", Some(("from", from))),
            Change::Merge(into) => ("merge", Some(("into", into))),
        };
        let mut line = serde_json::json!({
            "version": 1, "commit": commit, "target": self.target, "event": event, "sense": self.sense
        });
        if let Some((key, id)) = other {
            line[key] = id.into();
        }
        format!("{line}\n")
    }
}

/// Gives the senses and topics of `model` the ids of those in `previous` that they continue, and
/// the others new ids by falling share of `sample`. Only changes to senses are events.
pub fn carry_ids(
    previous: Option<&Senses>,
    target: Target,
    model: Model,
    sample: &Sample,
) -> (Senses, Vec<Event>) {
    if let Some(previous) = previous.filter(|previous| previous.model == model) {
        return (Senses { target, ..previous.clone() }, Vec::new());
    }
    let [old_senses, old_topics] = previous.map(|old| sides(&old.model, sample)).unwrap_or_default();
    let [new_senses, new_topics] = sides(&model, sample);
    let (old_ids, mut next_id) = previous.map_or((&[][..], 1), |old| (&old.ids, old.next_id));
    let (ids, events) = assign(&target.name, &old_senses, old_ids, &new_senses, &mut next_id);
    let (old_ids, mut next_topic_id) =
        previous.map_or((&[][..], 1), |old| (&old.topic_ids, old.next_topic_id));
    let (topic_ids, _) = assign(&target.name, &old_topics, old_ids, &new_topics, &mut next_topic_id);
    (
        Senses {
            target,
            model,
            ids,
            next_id,
            topic_ids,
            next_topic_id,
            heirs: Vec::new(),
            basis: Default::default(),
            first_questions: Vec::new(),
            taught: None,
        },
        events,
    )
}

/// A model's senses, and the one that it gives each sampled post. Topics are matched in the same way.
#[derive(Default)]
struct Side<'a> {
    /// The weighted words of each.
    senses: Vec<&'a [(String, f32)]>,
    labels: Vec<Option<usize>>,
}

/// The model's senses, and its topics.
fn sides<'a>(model: &'a Model, sample: &Sample) -> [Side<'a>; 2] {
    let mut scores = Vec::new();
    let labels: Vec<_> = sample.contexts().take(POSTS).map(|post| model.label(post, &mut scores)).collect();
    let senses = Side {
        senses: model.senses.iter().map(|sense| &sense.words[..]).collect(),
        labels: labels.iter().map(|label| label.map(|label| label.sense)).collect(),
    };
    let topics = Side {
        senses: model.topics.iter().map(|topic| &topic.words[..]).collect(),
        labels: labels.iter().map(|label| label.and_then(|label| label.topic)).collect(),
    };
    [senses, topics]
}

impl Side<'_> {
    fn sizes(&self) -> Vec<u32> {
        let mut sizes = vec![0; self.senses.len()];
        self.labels.iter().flatten().for_each(|&sense| sizes[sense] += 1);
        sizes
    }
}

/// What an old sense and a new one have in common.
struct Link {
    old: usize,
    new: usize,
    posts: u32,
    likeness: f32,
}

fn assign(
    target: &str,
    old: &Side<'_>,
    old_ids: &[u32],
    new: &Side<'_>,
    next_id: &mut u32,
) -> (Vec<u32>, Vec<Event>) {
    let (old_sizes, new_sizes) = (old.sizes(), new.sizes());
    let links = links(old, new);
    let most_of_old = |link: &Link| 2 * link.posts > old_sizes[link.old];
    let most_of_new = |link: &Link| 2 * link.posts > new_sizes[link.new];
    let continues = |link: &&Link| {
        let much_of_either = 4 * link.posts > old_sizes[link.old].min(new_sizes[link.new]);
        // With other senses to choose from, the same posts show a sense even if all its words changed.
        let same_posts = most_of_old(link) && most_of_new(link) && old.senses.len().min(new.senses.len()) > 1;
        link.likeness >= ALIKE || (link.likeness > 0.0 && much_of_either) || same_posts
    };
    let (mut ids, mut continued) = (vec![0; new.senses.len()], vec![false; old.senses.len()]);
    for link in links.iter().filter(continues) {
        if ids[link.new] == 0 && !continued[link.old] {
            (ids[link.new], continued[link.old]) = (old_ids[link.old], true);
        }
    }

    let event = |sense, change| Event { target: target.to_owned(), sense, change };
    let related = || links.iter().filter(|link| link.likeness > 0.0);
    let mut born: Vec<usize> = (0..ids.len()).filter(|&sense| ids[sense] == 0).collect();
    born.sort_by_key(|&sense| Reverse(new_sizes[sense]));
    let mut events = Vec::new();
    for sense in born {
        ids[sense] = *next_id;
        *next_id += 1;
        let parent = related().find(|link| link.new == sense && most_of_new(link));
        let change = parent.map_or(Change::Birth, |link| Change::Split(old_ids[link.old]));
        events.push(event(ids[sense], change));
    }
    for sense in (0..old_ids.len()).filter(|&sense| !continued[sense]) {
        let heir = related().find(|link| link.old == sense && most_of_old(link));
        let change = heir.map_or(Change::Death, |link| Change::Merge(ids[link.new]));
        events.push(event(old_ids[sense], change));
    }
    (ids, events)
}

/// The pairs of senses that share a post or a word, the closest first. Likeness is the cosine of their words.
fn links(old: &Side<'_>, new: &Side<'_>) -> Vec<Link> {
    let mut shared = BTreeMap::<(usize, usize), (u32, f32)>::new();
    for pair in std::iter::zip(&old.labels, &new.labels).filter_map(|(old, new)| old.zip(*new)) {
        shared.entry(pair).or_default().0 += 1;
    }
    let mut by_word = BTreeMap::<String, Vec<(usize, f32)>>::new();
    for (sense, word, weight) in unit_weights(&old.senses) {
        by_word.entry(word).or_default().push((sense, weight));
    }
    for (new, word, weight) in unit_weights(&new.senses) {
        for &(old, old_weight) in by_word.get(&word).into_iter().flatten() {
            shared.entry((old, new)).or_default().1 += weight * old_weight;
        }
    }
    let mut links: Vec<Link> = shared
        .into_iter()
        .map(|((old, new), (posts, likeness))| Link { old, new, posts, likeness })
        .collect();
    let closeness = |link: &Link| (link.posts + 1) as f32 * (BARE_OVERLAP + link.likeness);
    links.sort_by(|a, b| closeness(b).total_cmp(&closeness(a)));
    links
}

/// Every sense's words, with weights scaled to a vector of length 1.
fn unit_weights(senses: &[&[(String, f32)]]) -> Vec<(usize, String, f32)> {
    let mut scaled = Vec::new();
    for (index, words) in senses.iter().enumerate() {
        let mut weights = BTreeMap::<String, f32>::new();
        for (word, weight) in *words {
            comparable_parts(word).into_iter().for_each(|part| *weights.entry(part).or_default() += weight);
        }
        let length = weights.values().map(|weight| weight * weight).sum::<f32>().sqrt();
        scaled.extend(weights.into_iter().map(|(part, weight)| (index, part, weight / length)));
    }
    scaled
}

#[cfg(test)]
mod tests {
    use super::Change::{Birth, Death, Merge, Split};
    use super::*;

    /// Matches senses, given as their words, on posts given as (old sense, new sense, how many).
    /// The old senses have the ids 11, 12 and so on, and the next id is 20.
    fn matched(
        old: &[&str],
        new: &[&str],
        posts: &[(usize, usize, usize)],
    ) -> (Vec<u32>, Vec<(u32, Change)>) {
        let sense = |words: &&str| words.split(' ').map(|word| (word.to_owned(), 1.0)).collect::<Vec<_>>();
        let [old, new] = [old, new].map(|senses| senses.iter().map(sense).collect::<Vec<_>>());
        let pairs = posts.iter().flat_map(|&(old, new, count)| vec![(Some(old), Some(new)); count]);
        let (old_labels, new_labels) = pairs.unzip();
        let old_ids: Vec<u32> = (11..).take(old.len()).collect();
        let (old, new) = (
            Side { senses: old.iter().map(Vec::as_slice).collect(), labels: old_labels },
            Side { senses: new.iter().map(Vec::as_slice).collect(), labels: new_labels },
        );
        let (ids, events) = assign("jaguar", &old, &old_ids, &new, &mut 20);
        (ids, events.iter().map(|event| (event.sense, event.change)).collect())
    }

    #[test]
    fn ids_follow_their_posts_when_order_and_sizes_change() {
        let posts = [(0, 1, 30), (1, 0, 200), (0, 0, 5)];
        assert_eq!(matched(&["car xf", "cat zoo"], &["zoo cub", "car v8"], &posts), (vec![12, 11], vec![]));
    }

    #[test]
    fn a_large_newcomer_does_not_take_an_old_id() {
        let found = matched(&["car xf"], &["nfl game", "car v8"], &[(0, 0, 900), (0, 1, 100)]);
        assert_eq!(found, (vec![20, 11], vec![(20, Birth)]));
    }

    #[test]
    fn a_sense_that_replaces_another_gets_a_new_id() {
        let found = matched(&["car xf"], &["nfl game"], &[(0, 0, 100)]);
        assert_eq!(found, (vec![20], vec![(20, Birth), (11, Death)]));
    }

    #[test]
    fn the_larger_side_of_a_split_or_merge_keeps_the_id() {
        let split = matched(&["car cat"], &["cat zoo", "car v8"], &[(0, 0, 30), (0, 1, 70)]);
        assert_eq!(split, (vec![20, 11], vec![(20, Split(11))]));
        let merge = matched(&["cat zoo", "car v8"], &["car cat"], &[(0, 0, 30), (1, 0, 70)]);
        assert_eq!(merge, (vec![12], vec![(11, Merge(12))]));
    }

    #[test]
    fn a_sense_with_no_sampled_post_is_known_by_its_words() {
        let found = matched(&["car xf", "cat zoo"], &["cat zoo cub", "car xf"], &[(0, 1, 50)]);
        assert_eq!(found, (vec![12, 11], vec![]));
    }

    #[test]
    fn senses_of_letter_pairs_and_unfolded_words_keep_their_ids() {
        let old = ["ตล ลา าด รา าค คา", "พริ ริก อร่ ร่อ อย", "ёлка шёлк"];
        assert_eq!(matched(&old, &["елка шелк", "พริก อร่อย", "ตลาด ราคา"], &[]), (vec![13, 12, 11], vec![]));
    }
}
