//! Counting how often two words share a post, a row of the graph at a time.
//!
//! Posts and postings take far less room than edges, and a row's counts stay in the nearest cache.

use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};

use crate::columns::{Flat, Lists, gather, prefetch};

/// The postings whose neighbours are gathered together. The next as many are fetched while those are counted.
const BLOCK: usize = 256;
/// Few posts have more words than this.
const GATHERED: usize = 16;

/// A dense number for a word.
pub trait Id: Pod + Ord + Into<u32> {
    /// The number of no word.
    const NONE: Self;

    /// The length of a table with a place for each of this many words.
    fn table_length(words: usize) -> usize;

    /// As an index.
    #[inline]
    fn at(self) -> usize {
        self.into() as usize
    }
}

impl Id for u16 {
    const NONE: u16 = u16::MAX;

    /// With a place for every possible number, no index has to be checked.
    #[inline]
    fn table_length(_: usize) -> usize {
        1 << 16
    }
}

impl Id for u32 {
    const NONE: u32 = u32::MAX;

    #[inline]
    fn table_length(words: usize) -> usize {
        words
    }
}

/// Where a word stands in a post, as far as its neighbours there are concerned.
pub trait Posting: Pod {
    /// The posting of the value at position `at`, in the `post`th of the posts with these `ends`.
    fn new(post: usize, at: u32, ends: &[u32]) -> Self;

    /// Where its neighbours start and end, among the values of posts with these `ends`.
    fn span(self, ends: &[u32]) -> [u32; 2];
}

/// A posting whose neighbours are all the words of its post, itself included.
///
/// Its high bits say where the post starts, and its low bits how long it is, which spares a cache miss.
/// For the few posts that do not fit, the low bits are 0 and the high ones have the post's number.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct WholePost(u32);

impl WholePost {
    const LENGTH_BITS: u32 = 5;
}

impl Posting for WholePost {
    #[inline]
    fn new(post: usize, _: u32, ends: &[u32]) -> Self {
        let [start, end] = span_of(ends, post);
        if (end - start) >> Self::LENGTH_BITS == 0 && start.leading_zeros() >= Self::LENGTH_BITS {
            return WholePost(start << Self::LENGTH_BITS | (end - start));
        }
        assert!((post as u32).leading_zeros() >= Self::LENGTH_BITS, "batches are bounded");
        WholePost((post as u32) << Self::LENGTH_BITS)
    }

    #[inline]
    fn span(self, ends: &[u32]) -> [u32; 2] {
        let (high, length) = (self.0 >> Self::LENGTH_BITS, self.0 % (1 << Self::LENGTH_BITS));
        if length > 0 { [high, high + length] } else { span_of(ends, high as usize) }
    }
}

/// Where a post starts and ends.
#[inline]
fn span_of(ends: &[u32], post: usize) -> [u32; 2] {
    [if post == 0 { 0 } else { ends[post - 1] }, ends[post]]
}

/// A posting whose neighbours are the words before it in its post.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct EarlierWords([u32; 2]);

impl Posting for EarlierWords {
    #[inline]
    fn new(post: usize, at: u32, ends: &[u32]) -> Self {
        EarlierWords([span_of(ends, post)[0], at])
    }

    #[inline]
    fn span(self, _: &[u32]) -> [u32; 2] {
        self.0
    }
}

/// One word's edges.
pub struct Neighbours<'a, I, P> {
    /// For each word, the posts that it shares with this one. There are [`Id::table_length`] of them.
    pub counts: &'a mut [u32],
    posts: &'a Lists<I>,
    postings: &'a [P],
    /// The neighbours in the last block of postings, end to end.
    last_block: &'a [I],
    /// Room for [`Neighbours::drain`].
    found: &'a mut Vec<(I, u32)>,
}

impl<'a, I: Id, P: Posting> Neighbours<'a, I, P> {
    /// How many posts have the word.
    pub fn posts(&self) -> usize {
        self.postings.len()
    }

    /// The word's neighbours in each of its posts.
    fn by_post(&self) -> impl Iterator<Item = &'a [I]> + use<'a, I, P> {
        let Lists { values, ends } = self.posts;
        let spans = self.postings.iter().map(|posting| posting.span(ends));
        spans.map(|[start, end]| &values[start as usize..end as usize])
    }

    /// Each neighbour once, with its count, in no order. It leaves every count 0.
    #[inline]
    pub fn drain(&mut self) -> &[(I, u32)] {
        let earlier_blocks = (self.postings.len() - 1) / BLOCK * BLOCK;
        let mut used = 0;
        for ids in self.by_post().take(earlier_blocks).chain([self.last_block]) {
            if self.found.len() <= used + ids.len() {
                self.found.resize(used + ids.len() + 1, (I::NONE, 0));
            }
            // The list is written at its end whatever comes, and grows only at a word's first occurrence.
            for &id in ids {
                let count = std::mem::take(&mut self.counts[id.at()]);
                self.found[used] = (id, count);
                used += usize::from(count > 0);
            }
        }
        &self.found[..used]
    }
}

impl Neighbours<'_, u32, EarlierWords> {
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
            for post in self.by_post() {
                for &id in post.iter().rev().take_while(|id| id.at() >= scanned) {
                    let count = std::mem::take(&mut self.counts[id.at()]);
                    if count >= min_weight {
                        rare.push((id, count));
                    }
                }
            }
            rare.sort_unstable();
            rare.into_iter().for_each(|(id, count)| sink(id, count));
        }
    }
}

/// Each word's postings in the posts that it `takes`. The words are numbered below `words`.
fn postings<I: Id, P: Posting>(
    posts: &Lists<I>,
    words: usize,
    takes: impl Fn(usize, usize) -> bool,
) -> Lists<P> {
    let mut cursors = vec![0u32; I::table_length(words)];
    let cursors = &mut cursors[..I::table_length(words)];
    posts.for_each_value(|post, _, id| cursors[id.at()] += u32::from(takes(post, id.at())));
    let mut total = 0;
    for cursor in &mut cursors[..words] {
        (*cursor, total) = (total, total + *cursor);
    }
    let mut all = bytemuck::zeroed_vec(total as usize + 1);
    posts.for_each_value(|post, at, id| {
        // What is not taken goes to one spare slot, which costs less than a branch on each word.
        let (is_taken, cursor) = (takes(post, id.at()), &mut cursors[id.at()]);
        all[select_unpredictable(is_taken, *cursor, total) as usize] = P::new(post, at, &posts.ends);
        *cursor += u32::from(is_taken);
    });
    Lists { values: Flat(all), ends: Flat(cursors[..words].to_vec()) }
}

/// Counts `ids`, and in between asks the cache for the neighbours of `coming` postings.
#[inline(always)]
fn count_and_fetch<'a, I: Id, P: Posting>(
    ids: &[I],
    counts: &mut [u32],
    mut coming: impl Iterator<Item = &'a P>,
    posts: &Lists<I>,
) {
    let fetch = |posting: &P| {
        let first = posts.values.as_ptr().wrapping_add(posting.span(&posts.ends)[0] as usize);
        prefetch(first);
        prefetch(first.wrapping_add(GATHERED - 1));
    };
    let (eights, rest) = ids.as_chunks::<8>();
    for eight in eights {
        if let Some(posting) = coming.next() {
            fetch(posting);
        }
        eight.iter().for_each(|id| counts[id.at()] += 1);
    }
    coming.for_each(fetch);
    rest.iter().for_each(|id| counts[id.at()] += 1);
}

/// Counts the neighbours of each word below `words`, in order, and hands them to `visit`, which tells
/// whether it left every count 0.
///
/// `takes` is given a post's number and one of its words, and tells whether the post counts for that word.
/// A word for which no post counts is passed over.
pub fn for_each_row<I: Id, P: Posting>(
    posts: &Lists<I>,
    words: usize,
    takes: impl Fn(usize, usize) -> bool,
    mut visit: impl FnMut(usize, &mut Neighbours<'_, I, P>) -> bool,
) {
    let all: Lists<P> = postings(posts, words, takes);
    let mut counts = vec![0u32; I::table_length(words)];
    let counts = &mut counts[..I::table_length(words)];
    let (mut spans, mut gathered, mut found) = (Vec::new(), Vec::new(), Vec::new());
    // The postings of all rows, a block ahead of those that are being counted.
    let mut ahead = all.values.iter().skip(BLOCK);
    for (word, postings) in all.iter().enumerate().filter(|(_, postings)| !postings.is_empty()) {
        let mut length = 0;
        for block in postings.chunks(BLOCK) {
            spans.clear();
            spans.extend(block.iter().map(|posting| posting.span(&posts.ends)));
            let ids = gather::<_, GATHERED>(&posts.values, &spans, &mut gathered);
            count_and_fetch(ids, counts, ahead.by_ref().take(block.len()), posts);
            length = ids.len();
        }
        let mut neighbours =
            Neighbours { counts, posts, postings, last_block: &gathered[..length], found: &mut found };
        if visit(word, &mut neighbours) {
            continue;
        }
        if postings.len() <= BLOCK && length * 32 < words {
            gathered[..length].iter().for_each(|id| counts[id.at()] = 0);
        } else if postings.len() * 200 < words {
            neighbours.drain();
        } else {
            counts[..words].fill(0);
        }
    }
}
