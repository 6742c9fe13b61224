//! Choosing a target's posts by hash, so that the choice depends only on which posts are live.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::{Held, LEADS, Place, View};
use crate::columns::{Flat, Lists, Strings};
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
}

/// A post's standing in the draw: the least are chosen, one for each `key`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Ticket {
    key: u64,
    text_key: u64,
    /// The worker that holds the post.
    pub worker: u32,
    /// The post.
    pub place: Place,
}

/// The least tickets so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lottery {
    tickets: Flat<Ticket>,
    /// No ticket with a greater key can win.
    bar: Option<u64>,
}

impl Lottery {
    /// Enters the posts that count for a target in one segment.
    pub fn enter(
        &mut self,
        draw: Draw,
        (worker, segment): (usize, usize),
        held: &Held,
        view: &View<'_>,
        rows: &[u32],
    ) {
        for row in rows.iter().map(|row| *row as usize).filter(|row| held.marks()[*row] & LEADS != 0) {
            let key = if draw.by_word_set { view.set_keys[row].into() } else { view.text_keys[row] };
            if self.bar.is_none_or(|bar| key <= bar) {
                let (text_key, place) = (view.text_keys[row], Place::new(segment, row));
                self.tickets.push(Ticket { key, text_key, worker: worker as u32, place });
                if self.tickets.len() > 2 * draw.size {
                    self.winners(draw);
                }
            }
        }
    }

    /// Adds another worker's.
    pub fn merge(&mut self, other: Lottery) {
        self.tickets.extend(other.tickets.0);
    }

    /// Drops the tickets that cannot win, and returns the others in order.
    pub fn winners(&mut self, draw: Draw) -> &[Ticket] {
        self.tickets.sort_by_key(|ticket| u128::from(ticket.key) << 64 | u128::from(ticket.text_key));
        self.tickets.dedup_by_key(|ticket| ticket.key);
        self.tickets.truncate(draw.size);
        self.bar = self.tickets.get(draw.size.saturating_sub(1)).map(|ticket| ticket.key);
        &self.tickets
    }
}

/// One worker's posts of a sample.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Piece {
    words: Flat<Word>,
    spellings: Strings,
    posts: Lists<Token>,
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

    /// Lets go of what only adding needs.
    pub fn finished(self) -> Piece {
        Piece { entries: WordMap::default(), ..self }
    }
}

/// Puts the workers' pieces together.
pub fn assemble(pieces: &[Piece]) -> Sample {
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
    }
    sample
}
