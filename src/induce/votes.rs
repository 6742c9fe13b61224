//! Models in which each context word speaks for some senses: those of every method but the default.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Label, Model, Scorer, Sense};
use crate::columns::Lists;
use crate::graph::adjacency::group;
use crate::graph::{Context, Nodes};
use crate::text::{Word, WordMap};

/// How many words describe a sense.
const TELLING_WORDS: usize = 20;

/// How a post's words are weighed against a sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rule {
    /// The Jaccard index of the post's words and the sense's: equation 3 of Cecchini et al.
    Overlap,
    /// The sum of the words' scores, as in Agirre et al.
    Sum,
}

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
        if words.len() > TELLING_WORDS {
            words.select_nth_unstable_by(TELLING_WORDS, heavier);
            words.truncate(TELLING_WORDS);
        }
        words.sort_unstable_by(heavier);
        // In a deeper ego graph some words are in none of the target's posts, and tell nothing of them.
        let telling = words.iter().filter(|word| word.0 > 0.0);
        let mut words: Vec<_> =
            telling.map(|word| (spelling(word.1).to_owned(), word.0 / words[0].0)).collect();
        words.extend(words.is_empty().then(|| (spelling(self.head).to_owned(), 1.0)));
        Sense { words, medoids: vec![spelling(self.head).to_owned()], parts: Vec::new() }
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
    let mut by_spelling: Vec<usize> = (0..groups.len()).collect();
    by_spelling.sort_unstable_by_key(|&sense| spelling(&groups[sense]));
    let mut senses = vec![Standing { words: 0, rank: 0 }; groups.len()];
    for (&sense, rank) in by_spelling.iter().zip(0..) {
        senses[sense] = Standing { words: groups[sense].members.len() as u32, rank };
    }
    let votes = groups.iter().zip(0..).flat_map(|(group, sense)| {
        group.members.iter().map(move |&(node, score)| (usize::from(node), Vote { sense, score }))
    });
    let ballots =
        Ballots { words: nodes.words.clone(), votes: group(nodes.words.len(), votes), senses, rule };
    let note = match (nodes.words.len(), groups.len()) {
        (0, _) => {
            Some("no context word passed the filters; add posts, or loosen the filters on words".to_owned())
        }
        (words, 0) => Some(format!("its {words} context words make no sense of their own; {advice}")),
        (words, 1) => Some(format!("its context words ({words}) make a single cluster; {advice}")),
        _ => None,
    };
    let senses = groups.iter().map(|group| group.describe(nodes)).collect();
    Model { senses, note, scorer: Scorer::Votes(ballots.into()) }
}

/// What a word gives to one sense.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Vote {
    sense: u32,
    score: f32,
}

/// What labelling must know of a sense.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Standing {
    words: u32,
    /// Its head's place by spelling, which breaks ties.
    rank: u32,
}

/// The stored part of [`Votes`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Ballots {
    words: Vec<Word>,
    /// Each word's votes.
    votes: Lists<Vote>,
    senses: Vec<Standing>,
    rule: Rule,
}

/// Labels posts by the votes of their words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Ballots", into = "Ballots")]
pub struct Votes {
    ballots: Ballots,
    /// Where the votes of each word that has any start and end.
    spans: WordMap<(u32, u32)>,
}

impl From<Ballots> for Votes {
    fn from(ballots: Ballots) -> Votes {
        let ends = ballots.votes.ends.iter().copied();
        let spans = ballots.words.iter().copied().zip(std::iter::once(0).chain(ends.clone()).zip(ends));
        let mut known = WordMap::with_capacity(ballots.words.len());
        known.extend(spans.filter(|(_, (start, end))| start < end));
        Votes { spans: known, ballots }
    }
}

impl From<Votes> for Ballots {
    fn from(votes: Votes) -> Ballots {
        votes.ballots
    }
}

impl Votes {
    #[inline]
    fn of(&self, word: Word) -> &[Vote] {
        self.spans
            .get(&word)
            .map_or(&[], |&(start, end)| &self.ballots.votes.values[start as usize..end as usize])
    }

    /// See [`Model::label`].
    pub fn label(&self, context: Context<'_>, scores: &mut Vec<f32>) -> Option<Label> {
        let senses = &self.ballots.senses;
        scores.clear();
        scores.resize(senses.len(), 0.0);
        // The senses with votes are listed behind the scores, so that hundreds of others cost nothing.
        let mut words = 0;
        for word in context.kept() {
            words += 1;
            for vote in self.of(word) {
                if scores[vote.sense as usize] == 0.0 {
                    scores.push(vote.sense as f32);
                }
                scores[vote.sense as usize] += vote.score;
            }
        }
        let (sums, voted) = scores.split_at_mut(senses.len());
        let (mut total, mut best) = (0.0, None::<(usize, f32)>);
        for sense in voted.iter().map(|&sense| sense as usize) {
            let votes = sums[sense];
            if self.ballots.rule == Rule::Overlap {
                sums[sense] = votes / ((words + senses[sense].words) as f32 - votes);
            }
            total += sums[sense];
            let standing = |sense: usize| (sums[sense], Reverse(senses[sense].rank));
            if best.is_none_or(|(best, _)| standing(sense) > standing(best)) {
                best = Some((sense, votes));
            }
        }
        scores.truncate(senses.len());
        let (sense, votes) = best?;
        // A win on one word is less sure than the same share won on many.
        let confidence = scores[sense] / total * votes / (votes + 0.5);
        Some(Label { sense, confidence, typicality: confidence * votes / (words as f32).sqrt() })
    }

    /// See [`Model::explain`].
    pub fn explain(&self, context: Context<'_>, sense: usize) -> Vec<(usize, f32)> {
        let kept = context.tokens.iter().enumerate().filter(|(_, token)| token.kept());
        kept.filter_map(|(position, token)| {
            let vote =
                self.of(context.words[token.index()]).iter().find(|vote| vote.sense as usize == sense)?;
            Some((position, vote.score))
        })
        .collect()
    }
}
