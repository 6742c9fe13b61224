//! Choosing a target's posts by hash, so that the choice depends only on which posts are live.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::{Place, View};
use crate::Result;
use crate::columns::{Flat, Lists, Strings};
use crate::encoder::Passage;
use crate::graph::Sample;
use crate::target::Target;
use crate::text::{Token, Word, WordMap};

/// How a sample is drawn.
#[derive(Clone, Copy, Debug)]
pub struct Draw {
    /// The most posts.
    pub size: usize,
    /// Whether posts with equal sets of kept words count once.
    pub by_word_set: bool,
    /// Whether each post brings its passage for the encoder.
    pub passages: bool,
}

/// A post's rank in the draw: its key, then the hash of its text. The least are chosen, one for each key.
pub type Rank = [u64; 2];

/// A post that may be chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Candidate {
    /// Its rank.
    pub rank: Rank,
    /// The worker that holds it.
    pub worker: u32,
    /// Its row.
    pub place: Place,
}

/// The least candidates so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Candidates {
    list: Flat<Candidate>,
    /// No candidate with a greater key can be chosen.
    bar: Option<u64>,
}

impl Candidates {
    /// Offers rows of a worker's `segment`th segment.
    pub fn offer(&mut self, draw: Draw, (worker, segment): (usize, usize), view: &View<'_>, rows: &[u32]) {
        for row in rows.iter().map(|row| *row as usize) {
            let key = if draw.by_word_set { view.set_keys[row].into() } else { view.text_keys[row] };
            if self.bar.is_none_or(|bar| key <= bar) {
                let (rank, place) = ([key, view.text_keys[row]], Place::new(segment, row));
                self.list.push(Candidate { rank, worker: worker as u32, place });
                if self.list.len() > 2 * draw.size {
                    self.chosen(draw);
                }
            }
        }
    }

    /// Offers the posts that a sample has already. Nobody will ask where they are.
    pub fn offer_sampled(&mut self, ranks: &[Rank]) {
        self.list.extend(ranks.iter().map(|&rank| Candidate { rank, ..Zeroable::zeroed() }));
    }

    /// Adds another worker's.
    pub fn merge(&mut self, other: Candidates) {
        self.list.extend(other.list.0);
    }

    /// Drops the candidates that cannot be chosen, and returns the others in order.
    pub fn chosen(&mut self, draw: Draw) -> &[Candidate] {
        self.list
            .sort_by_key(|candidate| u128::from(candidate.rank[0]) << 64 | u128::from(candidate.rank[1]));
        self.list.dedup_by_key(|candidate| candidate.rank[0]);
        self.list.truncate(draw.size);
        self.bar = self.list.get(draw.size.saturating_sub(1)).map(|candidate| candidate.rank[0]);
        &self.list
    }
}

/// A sample with the ranks of its posts, from which it can be brought up to date.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Drawn {
    /// The rank of each post, rising.
    pub ranks: Flat<Rank>,
    /// The posts.
    pub sample: Arc<Sample>,
}

impl Drawn {
    /// Whether its parts agree, as they do unless it was read from a damaged file.
    pub fn is_consistent(&self) -> bool {
        let Sample { words, spellings, posts, passages } = &*self.sample;
        self.ranks.len() == posts.len()
            && spellings.len() == words.len()
            && (passages.is_empty() || passages.len() == posts.len())
            && posts.values.iter().all(|token| token.index() < words.len())
    }

    /// The sample of the posts with these `ranks`. Each is in this sample or in one of `pieces`.
    #[must_use]
    pub fn redrawn(&self, ranks: Flat<Rank>, mut pieces: Vec<Piece>) -> Drawn {
        let Sample { words, spellings, posts, passages } = &*self.sample;
        let (mut kept, mut entries) = (Piece::default(), vec![None; words.len()]);
        for (post, (rank, tokens)) in self.ranks.iter().zip(posts.iter()).enumerate() {
            let Ok(position) = ranks.binary_search(rank) else { continue };
            kept.positions.push(position as u32);
            for token in tokens {
                let entry = *entries[token.index()].get_or_insert_with(|| {
                    kept.words.push(words[token.index()]);
                    kept.spellings.push(spellings.get(token.index()));
                    kept.words.len() - 1
                });
                kept.posts.values.push(Token::new(entry, token.flags()));
            }
            kept.posts.close();
            kept.passages.extend(passages.get(post).cloned());
        }
        pieces.push(kept);
        Drawn { ranks, sample: Arc::new(assemble(&pieces)) }
    }
}

/// One worker's posts of a sample.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Piece {
    words: Flat<Word>,
    spellings: Strings,
    posts: Lists<Token>,
    passages: Vec<Passage>,
    /// Each post's position in the sample.
    positions: Flat<u32>,
    #[serde(skip)]
    entries: WordMap<u32>,
}

impl Piece {
    /// Adds rows of one segment, each with its position in the sample.
    pub fn add(&mut self, target: &Target, view: &View<'_>, rows: &[u32], positions: &[u32]) {
        self.positions.extend(positions);
        view.in_batches(rows, |_, tokens, ends| {
            target.mark(tokens, ends, view);
            let start = self.posts.values.len() as u32;
            self.posts.ends.extend(ends.iter().map(|end| start + end));
            self.posts.values.extend(tokens.iter().map(|token| {
                let word = view.words[token.index()];
                let entry = *self.entries.entry(word).or_insert_with(|| {
                    self.words.push(word);
                    self.spellings.push(view.spellings.get(token.index()));
                    self.words.len() as u32 - 1
                });
                Token::new(entry as usize, token.flags())
            }));
        });
    }

    /// Adds the passages of the rows that were added last.
    pub fn add_passages(&mut self, view: &View<'_>, rows: &[u32]) -> Result<()> {
        for &row in rows {
            let tokens = self.posts.get(self.passages.len());
            self.passages.push(Passage::of_post(view.text(row as usize)?, tokens));
        }
        Ok(())
    }

    /// Lets go of what only adding needs.
    pub fn finished(self) -> Piece {
        Piece { entries: WordMap::default(), ..self }
    }
}

/// Puts the workers' pieces together.
fn assemble(pieces: &[Piece]) -> Sample {
    let mut entries = Vec::new();
    let mut posts = Vec::new();
    for (number, piece) in (0u32..).zip(pieces) {
        entries.extend(piece.words.iter().zip(0u32..).map(|(word, entry)| (*word, number, entry)));
        posts.extend(piece.positions.iter().zip(0u32..).map(|(position, post)| (*position, number, post)));
    }
    entries.sort_unstable_by_key(|entry| entry.0);
    posts.sort_unstable_by_key(|post| post.0);

    let mut sample = Sample::default();
    let mut indices: Vec<Vec<u32>> = pieces.iter().map(|piece| vec![0; piece.words.len()]).collect();
    for (word, piece, entry) in entries {
        if sample.words.last() != Some(&word) {
            sample.words.push(word);
            sample.spellings.push(pieces[piece as usize].spellings.get(entry as usize));
        }
        indices[piece as usize][entry as usize] = sample.words.len() as u32 - 1;
    }
    sample.posts.values.reserve_exact(pieces.iter().map(|piece| piece.posts.values.len()).sum());
    for (_, piece, post) in posts {
        let (tokens, indices) = (pieces[piece as usize].posts.get(post as usize), &indices[piece as usize]);
        sample.posts.values.extend(tokens.iter().map(|t| Token::new(indices[t.index()] as usize, t.flags())));
        sample.posts.close();
        sample.passages.extend(pieces[piece as usize].passages.get(post as usize).cloned());
    }
    sample
}
