//! Groups of a graph's words as senses: the last step of every method but the default.

use std::cmp::Reverse;

use super::votes::{Rule, Votes};
use super::{Model, Scorer, Sense, keep_first};
use crate::graph::Nodes;

/// The words that a method puts into one sense.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// Its medoid, hub or root.
    pub head: u16,
    /// Its nodes, the head among them, with their scores in (0, 1].
    pub members: Vec<(u16, f32)>,
}

impl Group {
    /// The groups with these heads, given each node's index among them.
    pub fn partition(heads: &[u16], members: &[u16]) -> Vec<Group> {
        let mut groups: Vec<Group> = heads.iter().map(|&head| Group { head, members: Vec::new() }).collect();
        members
            .iter()
            .zip(0..)
            .for_each(|(&index, node)| groups[usize::from(index)].members.push((node, 1.0)));
        groups
    }

    fn describe(&self, nodes: &Nodes) -> Sense {
        let spelling = |node: u16| nodes.spellings.get(node.into());
        let weigh = |&(node, score): &(u16, f32)| (nodes.counts[usize::from(node)] as f32 * score, node);
        let mut words: Vec<(f32, u16)> = self.members.iter().map(weigh).collect();
        let heavier = |a: &(f32, u16), b: &(f32, u16)| {
            b.0.total_cmp(&a.0).then_with(|| spelling(a.1).cmp(spelling(b.1)))
        };
        keep_first(&mut words, Sense::MAX_WORDS, heavier);
        // In a deeper ego graph some words are in none of the target's posts, and tell nothing of them.
        let telling = words.iter().filter(|word| word.0 > 0.0);
        let mut words: Vec<_> =
            telling.map(|word| (spelling(word.1).to_owned(), word.0 / words[0].0)).collect();
        if words.is_empty() {
            words.push((spelling(self.head).to_owned(), 1.0));
        }
        Sense { words, medoids: vec![spelling(self.head).to_owned()], ..Sense::default() }
    }
}

/// The model with a sense for each group, those whose words occur most coming first.
///
/// `advice` says what to try if the graph has words but they make fewer than two senses.
pub fn model(nodes: &Nodes, mut groups: Vec<Group>, rule: Rule, advice: &str) -> Model {
    let spelling = |group: &Group| nodes.spellings.get(group.head.into());
    let size =
        |group: &Group| group.members.iter().map(|member| nodes.counts[usize::from(member.0)]).sum::<u64>();
    groups.sort_by_cached_key(|group| (Reverse(size(group)), spelling(group)));
    let scorer = Scorer::Votes(Votes::new(nodes, &groups, rule));
    let note = match (nodes.words.len(), groups.len()) {
        (0, _) => {
            Some("no context word passed the filters; add posts, or loosen the filters on words".to_owned())
        }
        (words, 0) => Some(format!("its {words} context words make no sense of their own; {advice}")),
        (words, 1) => Some(format!("its context words ({words}) make a single cluster; {advice}")),
        _ => None,
    };
    let senses = groups.iter().map(|group| group.describe(nodes)).collect();
    Model { senses, topics: Vec::new(), ambiguity: None, note, scorer }
}
