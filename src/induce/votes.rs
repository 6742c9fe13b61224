//! Models in which each context word speaks for some senses: those of every method but the default.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Label, Model, Scorer, Sense};
use crate::columns::Flat;
use crate::graph::{Context, Nodes};
use crate::text::Word;

/// How many words describe a sense.
const TELLING_WORDS: usize = 20;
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
        let vote =
            move |&(node, score): &(u16, f32)| Vote { word: nodes.words[usize::from(node)], sense, score };
        group.members.iter().map(vote)
    });
    let scorer = Scorer::Votes(Votes::new(votes.collect(), senses, rule));
    let note = match (nodes.words.len(), groups.len()) {
        (0, _) => {
            Some("no context word passed the filters; add posts, or loosen the filters on words".to_owned())
        }
        (words, 0) => Some(format!("its {words} context words make no sense of their own; {advice}")),
        (words, 1) => Some(format!("its context words ({words}) make a single cluster; {advice}")),
        _ => None,
    };
    let senses = groups.iter().map(|group| group.describe(nodes)).collect();
    Model { senses, note, scorer }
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
struct Standing {
    words: u32,
    /// Its head's place by spelling, which breaks ties.
    rank: u32,
}

/// Labels posts by the votes of their words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Votes {
    /// Sorted by word. The last is for no word and no sense, and stops every search.
    votes: Flat<Vote>,
    /// For each of some equal ranges of hashes, the first vote that is not before it.
    starts: Flat<u32>,
    /// The most votes of one word.
    most_votes: usize,
    senses: Vec<Standing>,
    rule: Rule,
}

/// Which of `ranges` equal ranges of hashes has the word.
#[inline]
fn range_of(word: Word, ranges: usize) -> usize {
    ((u128::from(word.0) * ranges as u128) >> 64) as usize
}

impl Votes {
    fn new(mut votes: Vec<Vote>, senses: Vec<Standing>, rule: Rule) -> Votes {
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

    /// See [`Model::label`].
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
            let (mut firsts, mut found) = ([0; RUN], 0);
            for token in tokens {
                let word = context.words[token.index()];
                let first = self.search(word);
                firsts[found] = first as u32;
                found += usize::from(token.kept() & (self.votes[first].word == word));
                words += u32::from(token.kept());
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
        let (mut total, mut best) = (0.0, None::<(usize, f32)>);
        for sense in voted[..listed].iter().map(|&sense| sense as usize) {
            let votes = sums[sense];
            if self.rule == Rule::Overlap {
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
            let word = context.words[token.index()];
            let mut votes = self.votes[self.search(word)..].iter().take_while(|vote| vote.word == word);
            let vote = votes.find(|vote| vote.sense as usize == sense)?;
            Some((position, vote.score))
        })
        .collect()
    }
}
