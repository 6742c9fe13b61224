//! Posts as the numbers of their words, ready for their pairs to be counted.

use super::View;
use crate::columns::Lists;
use crate::graph::pairs::Id;
use crate::text::Word;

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
                    None if token.kept() => (self.number)(self.words[token.index()]).unwrap_or(I::NONE),
                    None => I::NONE,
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
