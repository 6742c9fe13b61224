//! Counting how often two words share a post, a row of the graph at a time.
//!
//! Posts and postings take far less room than edges, and a row's counts stay in the nearest cache.

use bytemuck::Pod;

use super::View;
use crate::columns::{Lists, gather};
use crate::text::Word;

/// A dense number for a word.
pub trait Id: Pod + Ord + Into<u32> {
    /// The number of no word.
    const NONE: Self;

    /// As an index.
    #[inline]
    fn at(self) -> usize {
        self.into() as usize
    }
}

impl Id for u16 {
    const NONE: u16 = u16::MAX;
}

impl Id for u32 {
    const NONE: u32 = u32::MAX;
}

/// Numbers a segment's words for counting.
pub struct Translation<'a, I, F> {
    words: &'a [Word],
    number: F,
    /// Each vocabulary entry's number; empty where too few rows are read for that to pay.
    table: Vec<I>,
}

impl<'a, I: Id, F: Fn(Word) -> Option<I>> Translation<'a, I, F> {
    /// A translation by `number`, for about `rows` rows of `view`.
    pub fn new(view: &View<'a>, rows: usize, number: F) -> Self {
        let worthwhile = if rows * 8 > view.words.len() { view.words } else { &[] };
        let table = worthwhile.iter().map(|word| number(*word).unwrap_or(I::NONE)).collect();
        Translation { words: view.words, number, table }
    }

    /// Adds to `posts`, for each of `rows`, the numbers of those kept words that have one.
    pub fn add_posts(&self, view: &View<'_>, rows: &[u32], posts: &mut Lists<I>) {
        let (mut ids, mut before) = (Vec::new(), Vec::new());
        view.in_batches(rows, |_, tokens, ends| {
            if ids.len() <= tokens.len() {
                ids.resize(tokens.len() + 1, I::NONE);
                before.resize(tokens.len() + 1, 0);
            }
            let mut used = 0;
            for (token, before) in tokens.iter().zip(&mut before[1..]) {
                let id = match self.table.get(token.index()) {
                    Some(id) => *id,
                    None => token
                        .kept()
                        .then(|| (self.number)(self.words[token.index()]))
                        .flatten()
                        .unwrap_or(I::NONE),
                };
                ids[used] = id;
                used += usize::from(token.kept() & (id != I::NONE));
                *before = used as u32;
            }
            let start = u32::try_from(posts.values.len() + used).expect("batches are bounded") - used as u32;
            posts.values.extend_from_slice(&ids[..used]);
            posts.ends.extend(ends.iter().map(|end| start + before[*end as usize]));
        });
    }
}

/// One word's edges.
pub struct Neighbours<'a, I> {
    /// For each word, the posts that it shares with this one.
    pub counts: &'a mut [u32],
    values: &'a [I],
    postings: &'a [[u32; 2]],
}

impl<I: Id> Neighbours<'_, I> {
    /// How many posts have the word.
    pub fn posts(&self) -> usize {
        self.postings.len()
    }

    /// Hands each neighbour to `sink` once, with its count, in no order, and leaves every count 0.
    #[inline]
    pub fn drain(&mut self, mut sink: impl FnMut(I, u32)) {
        for &[start, end] in self.postings {
            for &id in &self.values[start as usize..end as usize] {
                let count = std::mem::take(&mut self.counts[id.at()]);
                if count > 0 {
                    sink(id, count);
                }
            }
        }
    }
}

impl Neighbours<'_, u32> {
    /// Hands each neighbour with at least `min_weight` to `sink` in order, and leaves every count 0.
    /// The posts are sorted, and all neighbours are numbered below `bound`.
    #[inline]
    pub fn drain_heavy(&mut self, bound: usize, min_weight: u32, mut sink: impl FnMut(u32, u32)) {
        // Scanning the commonest words is quick, and finds nearly all the heavy edges already sorted.
        let scanned = bound.min(self.posts() * 64);
        let mut rare = Vec::new();
        for (block, counts) in self.counts[..scanned].chunks_mut(16).enumerate() {
            if counts.iter().fold(false, |any, count| any | (*count as i32 >= min_weight as i32)) {
                let heavy = (block as u32 * 16..).zip(&*counts).filter(|(_, count)| **count >= min_weight);
                heavy.for_each(|(id, count)| sink(id, *count));
            }
        }
        self.counts[..scanned].fill(0);
        if scanned < bound {
            for &[start, end] in self.postings {
                let post = &self.values[start as usize..end as usize];
                for &id in post.iter().rev().take_while(|id| id.at() >= scanned) {
                    let count = std::mem::take(&mut self.counts[id.at()]);
                    rare.extend((count >= min_weight).then_some((id, count)));
                }
            }
            rare.sort_unstable();
            rare.into_iter().for_each(|(id, count)| sink(id, count));
        }
    }
}

/// Which neighbours of a word are counted.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// All, itself included.
    All,
    /// Those before it in its post.
    Earlier,
}

/// Calls `visit` for each `wanted` word below `words` that is in `posts`, in order.
///
/// `visit` tells whether it left every count 0.
pub fn for_each_row<I: Id>(
    posts: &Lists<I>,
    words: usize,
    reach: Reach,
    wanted: impl Fn(usize) -> bool,
    mut visit: impl FnMut(usize, &mut Neighbours<'_, I>) -> bool,
) {
    let values = &posts.values[..];
    // Unwanted words all post to one spare slot, which costs less than a branch on each.
    let steps: Vec<u32> = (0..words).map(|word| u32::from(wanted(word))).collect();
    let mut cursors = vec![0u32; words];
    values.iter().for_each(|id| cursors[id.at()] += 1);
    let total = cursors.iter().zip(&steps).map(|(count, step)| count * step).sum::<u32>();
    let mut next = 0;
    for (cursor, step) in cursors.iter_mut().zip(&steps) {
        let count = std::mem::replace(cursor, if *step == 0 { total } else { next });
        next += count * step;
    }
    let starts = cursors.clone();
    let mut all = vec![[0u32; 2]; total as usize + 1];
    for (&start, &end) in std::iter::once(&0).chain(posts.ends.iter()).zip(posts.ends.iter()) {
        for (at, id) in (start..end).zip(&values[start as usize..end as usize]) {
            all[cursors[id.at()] as usize] = [start, if reach == Reach::All { end } else { at }];
            cursors[id.at()] += steps[id.at()];
        }
    }
    let postings = starts.iter().zip(&cursors).map(|(start, end)| &all[*start as usize..*end as usize]);
    let mut counts = vec![0u32; words];
    let mut gathered = Vec::new();
    for (word, postings) in postings.enumerate().filter(|(_, postings)| !postings.is_empty()) {
        for block in postings.chunks(256) {
            gather::<_, 16>(values, block, &mut gathered).iter().for_each(|id| counts[id.at()] += 1);
        }
        let mut neighbours = Neighbours { counts: &mut counts, values, postings };
        if !visit(word, &mut neighbours) {
            if postings.len() * 200 < words { neighbours.drain(|_, _| ()) } else { counts.fill(0) }
        }
    }
}
