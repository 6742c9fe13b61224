//! How often the words of many ego graphs share a post, counted once for graphs that are built in turn.
//!
//! Global edges are the same in every graph that has both words. The counts are kept as sparse rows,
//! which take far less room than the graphs, and far less time to read than the posts.

use std::sync::Arc;

use super::{Stash, Stashed};
use crate::Result;
use crate::columns::Lists;
use crate::graph::pairs::{Id, Neighbours, WholePost, for_each_row};
use crate::graph::{Cell, Triangle};
use crate::text::{Word, WordMap, WordSet};

/// The rows that are stashed together.
const BLOCK: usize = 256;
/// All batches of a block are read at once, so more than this many are summed into one.
const MOST_BATCHES: usize = 8;
/// A row with fewer posts than one for this many words is read off its posts, and not off all words.
const FEW_POSTS: usize = 64;

/// For each row of a block, the earlier words that it shares posts with, each with a count.
/// A word with a count past 16 bits is listed several times.
type Rows = Lists<[u16; 2]>;

/// The counts of one shard's posts.
pub struct PairCounts {
    /// The words are numbered in their order, which is also that of each graph's nodes.
    ids: WordMap<u16>,
    /// For each block of rows, what each batch of posts has added.
    blocks: Vec<Vec<Stashed<Rows>>>,
}

impl PairCounts {
    /// No counts yet, for as many of the first `graphs` as 16 bits can number the words of. Also how many those are.
    pub fn for_first<'a>(graphs: impl Iterator<Item = &'a [Word]>) -> (PairCounts, usize) {
        let (mut all, mut taken) = (WordSet::default(), 0);
        for words in graphs {
            if all.len() + words.iter().filter(|word| !all.contains(*word)).count() > u16::NONE.at() {
                break;
            }
            all.extend(words);
            taken += 1;
        }
        let mut words: Vec<Word> = all.into_iter().collect();
        words.sort_unstable();
        let blocks = words.chunks(BLOCK).map(|_| Vec::new()).collect();
        (PairCounts { ids: words.into_iter().zip(0..=u16::MAX).collect(), blocks }, taken)
    }

    /// A word's number, if it is a node.
    #[inline]
    pub fn id(&self, word: Word) -> Option<u16> {
        self.ids.get(&word).copied()
    }

    /// Counts a batch of posts, whose words are given by their [numbers](PairCounts::id).
    pub fn add(&mut self, posts: &Lists<u16>, stash: &mut Stash) -> Result<()> {
        let words = self.ids.len();
        let (mut room, mut outcome) = (vec![[0; 2]; words + 1], Ok(()));
        let (mut block, mut rows) = (0, Rows::default());
        let add_row = |row: usize, neighbours: &mut Neighbours<'_, u16, WholePost>| {
            if row / BLOCK > block {
                let full = std::mem::take(&mut rows);
                if outcome.is_ok() {
                    outcome = self.keep(block, full, stash);
                }
                block = row / BLOCK;
            }
            rows.ends.resize(row % BLOCK, rows.values.len() as u32);
            let is_drained = neighbours.posts() * FEW_POSTS < words;
            if is_drained {
                push_row(&mut rows, row, neighbours.drain().iter().copied(), &mut room);
            } else {
                push_row(&mut rows, row, (0..row as u16).zip(neighbours.counts.iter().copied()), &mut room);
            }
            is_drained
        };
        for_each_row(posts, words, |_, _| true, add_row);
        outcome?;
        self.keep(block, rows, stash)
    }

    /// Stashes what a batch adds to the first `rows` of a block.
    fn keep(&mut self, block: usize, mut rows: Rows, stash: &mut Stash) -> Result<()> {
        if rows.values.is_empty() {
            return Ok(());
        }
        rows.ends.resize(BLOCK, rows.values.len() as u32);
        let batches = &mut self.blocks[block];
        batches.push(stash.keep(rows)?);
        if batches.len() > MOST_BATCHES {
            let all = fetch_all(&std::mem::take(batches))?;
            batches.push(stash.keep(sum(block * BLOCK, &all))?);
        }
        Ok(())
    }

    /// The weights of some of the graphs that it was made for.
    pub fn triangles(&self, graphs: &[&[Word]]) -> Result<Vec<Triangle>> {
        let ids: Vec<Vec<u16>> =
            graphs.iter().map(|words| words.iter().map(|word| self.ids[word]).collect()).collect();
        let places = ids
            .iter()
            .enumerate()
            .flat_map(|(graph, ids)| ids.iter().enumerate().map(move |(node, id)| (id.at(), (graph, node))));
        let places = Lists::grouped(self.blocks.len() * BLOCK, places);
        let mut triangles: Vec<Triangle> = graphs.iter().map(|words| Triangle::zeros(words.len())).collect();
        let mut sums = DenseRow::default();
        for (first, batches) in (0..).step_by(BLOCK).zip(&self.blocks) {
            let batches = fetch_all(batches)?;
            for row in (first..first + BLOCK).filter(|row| !places.get(*row).is_empty()) {
                batches.iter().for_each(|rows| sums.add(rows.get(row - first)));
                for &(graph, node) in places.get(row) {
                    sums.copy(&ids[graph][..node], &mut triangles[graph]);
                }
                sums.clear(row);
            }
        }
        Ok(triangles)
    }
}

fn fetch_all(batches: &[Stashed<Rows>]) -> Result<Vec<Arc<Rows>>> {
    batches.iter().map(Stashed::fetch).collect()
}

/// The sum of some batches of the block that starts at row `first`.
fn sum(first: usize, batches: &[Arc<Rows>]) -> Rows {
    let (mut sums, mut room) = (Rows::default(), vec![[0; 2]; first + BLOCK]);
    let mut counts = vec![0u32; first + BLOCK];
    for row in 0..BLOCK {
        let entries = || batches.iter().flat_map(|rows| rows.get(row));
        entries().for_each(|[id, count]| counts[id.at()] += u32::from(*count));
        let summed = entries().map(|[id, _]| (*id, std::mem::take(&mut counts[id.at()])));
        push_row(&mut sums, first + row, summed, &mut room);
    }
    sums
}

/// Adds a row with those of `counts` that are of earlier words and not 0. `room` has a place for every word.
#[inline]
fn push_row(rows: &mut Rows, row: usize, counts: impl Iterator<Item = (u16, u32)>, room: &mut [[u16; 2]]) {
    let mut used = 0;
    for (id, mut count) in counts {
        while count > u16::MAX.into() && id.at() < row {
            rows.values.push([id, u16::MAX]);
            count -= u32::from(u16::MAX);
        }
        // The list is written at its end whatever comes, which spares an unpredictable branch.
        room[used] = [id, count as u16];
        used += usize::from((count > 0) & (id.at() < row));
    }
    rows.push(&room[..used]);
}

/// One row with a place for every word, split as in a [`Triangle`] so that most of it stays in the nearest cache.
struct DenseRow {
    clamped: Vec<u8>,
    excess: Vec<u32>,
    /// The words that have an excess.
    heavy: Vec<u16>,
}

impl Default for DenseRow {
    fn default() -> DenseRow {
        let length = u16::table_length(0);
        DenseRow { clamped: vec![0; length], excess: vec![0; length], heavy: Vec::new() }
    }
}

impl DenseRow {
    fn add(&mut self, counts: &[[u16; 2]]) {
        let clamped = &mut self.clamped[..u16::table_length(0)];
        for &[id, count] in counts {
            let sum = u32::from(clamped[id.at()]) + u32::from(count);
            clamped[id.at()] = sum.min(255) as u8;
            if sum > 255 {
                self.excess[id.at()] += sum - 255;
                self.heavy.push(id);
            }
        }
    }

    /// Sets the row of the node that comes after the nodes with these `ids`.
    fn copy(&self, ids: &[u16], triangle: &mut Triangle) {
        let (clamped, (bytes, excess)) = (&self.clamped[..u16::table_length(0)], triangle.row_mut(ids.len()));
        bytes.iter_mut().zip(ids).for_each(|(byte, id)| *byte = clamped[id.at()]);
        for column in memchr::memchr_iter(255, bytes) {
            let change = self.excess[ids[column].at()] as i32;
            if change != 0 {
                excess.push(Cell { row: ids.len() as u16, column: column as u16, change });
            }
        }
    }

    /// Leaves every count 0, given that only the first `words` have any.
    fn clear(&mut self, words: usize) {
        self.clamped[..words].fill(0);
        self.heavy.drain(..).for_each(|id| self.excess[id.at()] = 0);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::corpus::Memory;
    use crate::graph::{Edges, Weights};

    #[test]
    fn triangles_have_the_plain_counts() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut subset = |share: f32| (0..700).filter(|_| random.f32() < share).map(Word).collect::<Vec<_>>();
        let graphs = [(0..3).map(Word).collect(), subset(0.9), subset(0.2), Vec::new()];
        let (mut counts, taken) = PairCounts::for_first(graphs.iter().map(Vec::as_slice));
        assert_eq!(taken, graphs.len());
        // With so little memory, some blocks go to disk.
        let mut stash = Stash::new(&Memory::new(1 << 20, 1, std::env::temp_dir()));
        let mut plain = BTreeMap::<(Word, Word), u32>::new();
        for copies_of_one_post in [0, 300, 140_000].into_iter().chain([1; MOST_BATCHES]) {
            let mut posts = vec![vec![Word(1), Word(2)]; copies_of_one_post];
            for _ in 0..1000 {
                let post = (0..random.usize(..9))
                    .map(|_| Word(random.u64(..27) * random.u64(..27) + random.u64(..9)));
                posts.push(post.collect::<std::collections::BTreeSet<_>>().into_iter().collect());
            }
            let mut numbered = Lists::default();
            for post in &posts {
                numbered.push(&post.iter().filter_map(|word| counts.id(*word)).collect::<Vec<_>>());
                for (at, later) in post.iter().enumerate() {
                    post[..at].iter().for_each(|earlier| *plain.entry((*later, *earlier)).or_default() += 1);
                }
            }
            counts.add(&numbered, &mut stash).unwrap();
        }
        let triangles = counts.triangles(&graphs.each_ref().map(Vec::as_slice)).unwrap();
        for (words, triangle) in graphs.iter().zip(triangles) {
            let node = |word: &Word| words.binary_search(word).ok().map(|node| node as u16);
            let expected = plain.iter().filter_map(|((a, b), count)| Some((node(a)?, node(b)?, *count)));
            assert_eq!(Weights::sum(words.len(), Edges::dense(triangle)).edges(), Vec::from_iter(expected));
        }
    }

    #[test]
    fn it_takes_graphs_until_their_words_pass_sixteen_bits() {
        let graphs =
            [0..40_000, 20_000..65_535, 5..6, 65_535..65_536].map(|words| Vec::from_iter(words.map(Word)));
        let (counts, taken) = PairCounts::for_first(graphs.iter().map(Vec::as_slice));
        assert_eq!((taken, counts.id(Word(65_534)), counts.id(Word(65_535))), (3, Some(65_534), None));
    }
}
