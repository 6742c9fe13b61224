//! Counting how often two words share a post, a row of the graph at a time.
//!
//! Posts and postings take far less room than edges, and a row's counts stay in the nearest cache.

use bytemuck::{Pod, Zeroable};

use super::View;
use crate::columns::{Flat, Lists, gather};
use crate::text::Word;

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

/// Where a word stands in a post, as far as its neighbours there are concerned.
pub trait Posting: Pod {
    /// The posting of the value at position `at`, in the `post`th post, which starts at `start`.
    fn new(post: u32, start: u32, at: u32) -> Self;

    /// Where its neighbours start and end, among the values of posts with these `ends`.
    fn span(self, ends: &[u32]) -> [u32; 2];
}

/// A posting whose neighbours are all the words of its post, itself included.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct WholePost(u32);

impl Posting for WholePost {
    #[inline]
    fn new(post: u32, _: u32, _: u32) -> Self {
        WholePost(post)
    }

    #[inline]
    fn span(self, ends: &[u32]) -> [u32; 2] {
        let post = self.0 as usize;
        [if post == 0 { 0 } else { ends[post - 1] }, ends[post]]
    }
}

/// A posting whose neighbours are the words before it in its post.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct EarlierWords([u32; 2]);

impl Posting for EarlierWords {
    #[inline]
    fn new(_: u32, start: u32, at: u32) -> Self {
        EarlierWords([start, at])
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

    /// Hands each neighbour to `sink` once, with its count, in no order, and leaves every count 0.
    #[inline]
    pub fn drain(&mut self, mut sink: impl FnMut(I, u32)) {
        for post in self.by_post() {
            for &id in post {
                let count = std::mem::take(&mut self.counts[id.at()]);
                if count > 0 {
                    sink(id, count);
                }
            }
        }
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
                    rare.extend((count >= min_weight).then_some((id, count)));
                }
            }
            rare.sort_unstable();
            rare.into_iter().for_each(|(id, count)| sink(id, count));
        }
    }
}

/// Each `wanted` word's postings in `posts`, whose words are numbered below `words`.
fn postings<I: Id, P: Posting>(posts: &Lists<I>, words: usize, wanted: impl Fn(usize) -> bool) -> Lists<P> {
    let (values, length) = (&posts.values[..], I::table_length(words));
    let mut cursors = vec![0u32; length];
    let cursors = &mut cursors[..length];
    values.iter().for_each(|id| cursors[id.at()] += 1);
    let (mut ends, mut total) = (Vec::with_capacity(words), 0);
    let mut is_wanted = vec![false; length];
    let is_wanted = &mut is_wanted[..length];
    for word in 0..words {
        let count = std::mem::replace(&mut cursors[word], total);
        is_wanted[word] = wanted(word);
        if is_wanted[word] {
            total += count;
        }
        ends.push(total);
    }
    // Unwanted words all post to one spare slot, which costs less than a branch on each.
    (0..words).filter(|&word| !is_wanted[word]).for_each(|word| cursors[word] = total);
    let (mut all, mut start) = (bytemuck::zeroed_vec(total as usize + 1), 0);
    for (post, &end) in (0..).zip(posts.ends.iter()) {
        for (at, id) in (start..end).zip(&values[start as usize..end as usize]) {
            all[cursors[id.at()] as usize] = P::new(post, start, at);
            cursors[id.at()] += u32::from(is_wanted[id.at()]);
        }
        start = end;
    }
    Lists { values: Flat(all), ends: Flat(ends) }
}

/// Calls `visit` for each `wanted` word below `words` that is in `posts`, in order.
///
/// `visit` tells whether it left every count 0.
pub fn for_each_row<I: Id, P: Posting>(
    posts: &Lists<I>,
    words: usize,
    wanted: impl Fn(usize) -> bool,
    mut visit: impl FnMut(usize, &mut Neighbours<'_, I, P>) -> bool,
) {
    let all: Lists<P> = postings(posts, words, wanted);
    let mut counts = vec![0u32; I::table_length(words)];
    let counts = &mut counts[..I::table_length(words)];
    let (mut spans, mut gathered) = (Vec::new(), Vec::new());
    for (word, postings) in all.iter().enumerate().filter(|(_, postings)| !postings.is_empty()) {
        for block in postings.chunks(256) {
            spans.clear();
            spans.extend(block.iter().map(|posting| posting.span(&posts.ends)));
            gather::<_, 16>(&posts.values, &spans, &mut gathered).iter().for_each(|id| counts[id.at()] += 1);
        }
        let mut neighbours = Neighbours { counts, posts, postings };
        if visit(word, &mut neighbours) {
            continue;
        }
        if postings.len() * 200 < words {
            neighbours.drain(|_, _| ());
        } else {
            counts[..words].fill(0);
        }
    }
}
