//! Posts as the numbers of their words, ready for their pairs to be counted.

use super::View;
use crate::columns::{Lists, gather};
use crate::graph::pairs::Id;
use crate::text::{Token, Word};

/// The rows that a scan takes at a time, so that their words stay in the nearest cache.
const SCANNED_ROWS: usize = 128;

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
        let mut numbered = Numbered::default();
        view.in_batches(rows, |_, tokens, ends| {
            let (ids, before) = self.number_all(tokens, &mut numbered);
            let start = extend(posts, ids);
            posts.ends.extend(ends.iter().map(|end| start + before[*end as usize]));
        });
    }

    /// The same for every row that has `mark` and a word whose number `is_wanted`, in one pass over all tokens.
    pub fn add_posts_with(
        &self,
        view: &View<'_>,
        (marks, mark): (&[u8], u8),
        is_wanted: &[bool],
        posts: &mut Lists<I>,
    ) {
        let (mut numbered, mut wanted_before, mut room) = (Numbered::default(), Vec::new(), Vec::new());
        let (mut spans, mut first) = ([[0; 2]; SCANNED_ROWS + 1], 0);
        for (ends, marks) in view.token_ends.chunks(SCANNED_ROWS).zip(marks.chunks(SCANNED_ROWS)) {
            let last = ends[ends.len() - 1];
            let (ids, before) = self.number_all(&view.tokens[first as usize..last as usize], &mut numbered);
            let mut wanted = 0u32;
            wanted_before.clear();
            wanted_before.push(0);
            wanted_before.extend(ids.iter().map(|id| {
                wanted += u32::from(is_wanted[id.at()]);
                wanted
            }));
            let (mut start, mut taken) = (0, 0);
            for (end, marks) in ends.iter().map(|end| before[(end - first) as usize]).zip(marks) {
                let has_wanted = wanted_before[end as usize] > wanted_before[start as usize];
                spans[taken] = [start, end];
                taken += usize::from(has_wanted & (marks & mark != 0));
                start = end;
            }
            let mut end = extend(posts, gather::<_, 16>(ids, &spans[..taken], &mut room));
            posts.ends.extend(spans[..taken].iter().map(|[from, to]| {
                end += to - from;
                end
            }));
            first = last;
        }
    }

    /// The numbers of those kept `tokens` that have one, and how many of them come before each token.
    #[inline]
    fn number_all<'r>(&self, tokens: &[Token], room: &'r mut Numbered<I>) -> (&'r [I], &'r [u32]) {
        let (ids, before) = room;
        if ids.len() <= tokens.len() {
            ids.resize(tokens.len() + 1, I::NONE);
            before.resize(tokens.len() + 1, 0);
        }
        let (ids, table, mut used) = (&mut ids[..], &self.table[..], 0);
        for (token, before) in tokens.iter().zip(&mut before[1..]) {
            let id = match table.get(token.index()) {
                Some(id) => *id,
                None if token.kept() => (self.number)(self.words[token.index()]).unwrap_or(I::NONE),
                None => I::NONE,
            };
            // The list is written at its end whatever comes, which spares an unpredictable branch.
            ids[used] = id;
            used += usize::from(token.kept() & (id != I::NONE));
            *before = used as u32;
        }
        (&ids[..used], before)
    }
}

/// Room for what [`Translation::number_all`] returns.
type Numbered<I> = (Vec<I>, Vec<u32>);

/// Adds values that no post ends with yet, and returns where they start.
fn extend<I: Id>(posts: &mut Lists<I>, ids: &[I]) -> u32 {
    posts.values.extend_from_slice(ids);
    u32::try_from(posts.values.len()).expect("batches are bounded") - ids.len() as u32
}
