//! Labels a post by its context words, each of which speaks for some senses: for every method but the default.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use super::Label;
use super::groups::Group;
use crate::columns::Flat;
use crate::graph::{Context, Nodes};
use crate::text::Word;

/// How many of a post's tokens are looked up together.
const RUN: usize = 32;

/// How a post's words are weighed against a sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rule {
    /// The Jaccard index of the post's words and the sense's: equation 3 of Cecchini et al.
    Overlap,
    /// The sum of the words' scores, as in Agirre et al.
    Sum,
}

/// What a word gives to one sense.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Vote {
    word: Word,
    sense: u32,
    score: f32,
}

/// What labelling must know of a sense.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct SenseInfo {
    words: u32,
    /// Its head's place by spelling, which breaks ties.
    rank: u32,
}

/// Labels posts by the votes of their words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Fields")]
pub struct Votes {
    /// Sorted by word. The last is for no word and no sense, and stops every search.
    votes: Flat<Vote>,
    /// For each of some equal ranges of hashes, the first vote that is not before it.
    starts: Flat<u32>,
    /// The most votes of one word.
    most_votes: usize,
    senses: Vec<SenseInfo>,
    rule: Rule,
}

/// The fields of [`Votes`] as a file has them, not yet checked.
type Fields = (Flat<Vote>, Flat<u32>, usize, Vec<SenseInfo>, Rule);

impl TryFrom<Fields> for Votes {
    type Error = &'static str;

    fn try_from((votes, starts, most_votes, senses, rule): Fields) -> Result<Votes, Self::Error> {
        let is_searchable = votes.last().is_some_and(|last| last.word == Word(u64::MAX))
            && starts.iter().max().is_some_and(|start| (*start as usize) < votes.len());
        let longest_run = votes.chunk_by(|a, b| a.word == b.word).map(<[Vote]>::len).max();
        if !is_searchable || longest_run != Some(most_votes) {
            return Err("the votes do not agree with their index");
        }
        Ok(Votes { votes, starts, most_votes, senses, rule })
    }
}

/// Which of `ranges` equal ranges of hashes has the word.
#[inline]
fn range_of(word: Word, ranges: usize) -> usize {
    ((u128::from(word.0) * ranges as u128) >> 64) as usize
}

impl Votes {
    /// A sense for each of `groups`, in their order.
    pub(super) fn new(nodes: &Nodes, groups: &[Group], rule: Rule) -> Votes {
        let mut by_spelling: Vec<usize> = (0..groups.len()).collect();
        by_spelling.sort_unstable_by_key(|&sense| nodes.spellings.get(groups[sense].head.into()));
        let mut senses = vec![SenseInfo { words: 0, rank: 0 }; groups.len()];
        for (&sense, rank) in by_spelling.iter().zip(0..) {
            senses[sense] = SenseInfo { words: groups[sense].members.len() as u32, rank };
        }
        let votes = groups.iter().zip(0..).flat_map(|(group, sense)| {
            let vote = move |&(node, score): &(u16, f32)| Vote {
                word: nodes.words[usize::from(node)],
                sense,
                score,
            };
            group.members.iter().map(vote)
        });
        let mut votes: Vec<Vote> = votes.collect();
        votes.push(Vote { word: Word(u64::MAX), sense: senses.len() as u32, score: 0.0 });
        votes.sort_unstable_by_key(|vote| (vote.word, vote.sense));
        let runs = votes.chunk_by(|a, b| a.word == b.word).map(<[Vote]>::len);
        // With four ranges a word, a search hardly ever has to step over two.
        let (ranges, most_votes) = (4 * runs.clone().count(), runs.max().unwrap_or(1));
        let mut starts = Flat::default();
        for (vote, index) in votes.iter().zip(0..) {
            starts.resize(range_of(vote.word, ranges) + 1, index);
        }
        Votes { votes: Flat(votes), starts, most_votes, senses, rule }
    }

    /// Where the word's first vote is, or would be.
    #[inline]
    fn search(&self, word: Word) -> usize {
        let mut index = self.starts[range_of(word, self.starts.len())] as usize;
        index += usize::from(self.votes[index].word < word);
        while self.votes[index].word < word {
            index += 1;
        }
        index
    }

    /// See [`super::Model::label`].
    pub fn label(&self, context: Context<'_>, scores: &mut Vec<f32>) -> Option<Label> {
        let senses = &self.senses;
        // Behind the scores is a list of the senses with votes, so that hundreds of others cost nothing.
        scores.clear();
        scores.resize(senses.len() + senses.len().min(context.tokens.len() * self.most_votes) + 1, 0.0);
        let (sums, voted) = scores.split_at_mut(senses.len());
        let (mut words, mut listed) = (0, 0);
        // No branch could predict which tokens are kept, or have votes, so each list is written
        // at its end whatever comes, and grows only if that belongs.
        for tokens in context.tokens.chunks(RUN) {
            let (mut entries, mut kept) = ([0; RUN], 0);
            for token in tokens {
                entries[kept % RUN] = token.index() as u32;
                kept += usize::from(token.kept());
            }
            words += kept as u32;
            let (mut firsts, mut found) = ([0; RUN], 0);
            for &entry in &entries[..kept] {
                let word = context.words[entry as usize];
                let first = self.search(word);
                firsts[found % RUN] = first as u32;
                found += usize::from(self.votes[first].word == word);
            }
            for &first in &firsts[..found] {
                let votes = &self.votes[first as usize..];
                for vote in votes.iter().take_while(|vote| vote.word == votes[0].word) {
                    if let Some(sum) = sums.get_mut(vote.sense as usize) {
                        voted[listed] = vote.sense as f32;
                        listed += usize::from(*sum == 0.0);
                        *sum += vote.score;
                    }
                }
            }
        }
        let (mut total, mut best, mut best_order) = (0.0, (0, 0.0), 0);
        for sense in voted[..listed].iter().map(|&sense| sense as usize) {
            let votes = sums[sense];
            if self.rule == Rule::Overlap {
                sums[sense] = votes / ((words + senses[sense].words) as f32 - votes);
            }
            total += sums[sense];
            // The bits of a score rise with it, as none is negative. A tie goes to the lesser rank.
            let order = u64::from(sums[sense].to_bits()) << 32 | u64::from(!senses[sense].rank);
            best = select_unpredictable(order > best_order, (sense, votes), best);
            best_order = best_order.max(order);
        }
        scores.truncate(senses.len());
        if listed == 0 {
            return None;
        }
        let (sense, votes) = best;
        // A win on one word is less sure than the same share won on many.
        let confidence = scores[sense] / total * votes / (votes + 0.5);
        Some(Label { sense, topic: None, confidence, typicality: confidence * votes / (words as f32).sqrt() })
    }

    /// See [`super::Model::warm`].
    pub fn warm(&self) {
        let starts = self.starts.iter().step_by(16).fold(0, |all, start| all ^ start);
        std::hint::black_box(self.votes.iter().step_by(4).fold(starts, |all, vote| all ^ vote.sense));
    }

    /// See [`super::Model::explain`].
    pub fn explain(&self, context: Context<'_>, sense: usize) -> Vec<(usize, f32)> {
        let kept = context.tokens.iter().enumerate().filter(|(_, token)| token.kept());
        kept.filter_map(|(position, token)| {
            let word = context.words[token.index()];
            let mut votes = self.votes[self.search(word)..].iter().take_while(|vote| vote.word == word);
            let vote = votes.find(|vote| vote.sense as usize == sense)?;
            Some((position, vote.score))
        })
        .collect()
    }
}
