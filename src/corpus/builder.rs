//! Tokenises rows into segments.

use hashbrown::HashMap;

use super::Place;
use super::row::{Row, key_of};
use super::segment::{Column, Segment};
use crate::columns::{Lists, Strings};
use crate::input::Record;
use crate::text::{Analyzer, Reading, Token, Vocabulary};

/// The most bytes of text and tokens in a segment, which keeps every offset within 32 bits.
const MAX_BYTES: usize = 1 << 27;
/// After this many rows their mean size is known well enough to reserve a whole segment's room at once.
const PROBE_ROWS: usize = 1 << 13;
/// What a row takes in the columns of fixed width.
const ROW_BYTES: usize = 41;

#[derive(Default)]
struct Columns {
    ids: Lists<u8>,
    texts: Lists<u8>,
    tokens: Lists<Token>,
    flags: Vec<u8>,
    id_keys: Vec<u64>,
    text_keys: Vec<u64>,
    times: Vec<i64>,
    origin_keys: Vec<u64>,
    revisions: Vec<u128>,
    targets: Vec<u32>,
    target_names: Strings,
    target_numbers: HashMap<String, u32>,
}

/// The segment that a worker is filling.
pub struct SegmentBuilder {
    analyzer: Option<Analyzer>,
    columns: Columns,
    room: usize,
    name: String,
}

impl SegmentBuilder {
    /// A builder with `room` bytes for rows, and twice that for words. Without a reading, rows get no tokens.
    pub fn new(reading: Option<&Reading>, room: usize) -> SegmentBuilder {
        SegmentBuilder {
            analyzer: reading.map(Analyzer::new),
            columns: Columns::default(),
            room,
            name: String::new(),
        }
    }

    /// The largest segment that a builder with this much `room` makes.
    pub fn largest(room: usize) -> usize {
        room.min(MAX_BYTES)
    }

    /// The rows so far.
    pub fn rows(&self) -> usize {
        self.columns.flags.len()
    }

    fn bytes(&self) -> usize {
        let Columns { ids, texts, tokens, .. } = &self.columns;
        ids.values.len()
            + texts.values.len()
            + tokens.values.len() * size_of::<Token>()
            + self.rows() * ROW_BYTES
    }

    /// Whether the segment must be sealed before another row is added.
    #[inline]
    pub fn is_full(&self) -> bool {
        let (bytes, words) = (self.bytes(), self.analyzer.as_ref().map_or(0, Analyzer::bytes));
        // Only input in which nearly every word is new meets the last limit.
        self.rows() == Place::ROWS || bytes >= Self::largest(self.room) || words / 2 >= self.room
    }

    /// Adds a record, and if that fills the segment, seals it into `full`.
    #[inline]
    pub fn add(&mut self, record: Record<'_>, full: &mut Vec<Segment>) {
        let mut name = std::mem::take(&mut self.name);
        self.push(Row::of(record, &mut name));
        self.name = name;
        if self.is_full() {
            full.push(self.seal());
        }
    }

    /// Adds a row.
    #[inline]
    pub fn push(&mut self, row: Row<'_>) {
        let at = self.rows();
        if at == PROBE_ROWS {
            self.reserve();
        }
        let columns = &mut self.columns;
        if let Some(analyzer) = &mut self.analyzer {
            analyzer.analyze(row.text, &mut columns.tokens.values);
        }
        columns.tokens.close();
        columns.ids.push(row.id.as_bytes());
        columns.texts.push(row.text.as_bytes());
        columns.flags.push(row.flags);
        columns.id_keys.push(row.id_key);
        columns.text_keys.push(key_of(row.text));
        columns.times.push(row.time);
        push_optional(&mut columns.origin_keys, at, row.origin_key);
        push_optional(&mut columns.revisions, at, row.revision);
        if !row.target.is_empty() {
            let number = *columns.target_numbers.entry_ref(row.target).or_insert_with(|| {
                columns.target_names.push(row.target);
                columns.target_names.len() as u32
            });
            push_optional(&mut columns.targets, at, number);
        }
    }

    /// Growing by doubling would copy every column several times. Room that is never written costs nothing.
    #[cold]
    fn reserve(&mut self) {
        let times = (Self::largest(self.room) / self.bytes() + 1).min(Place::ROWS / PROBE_ROWS);
        let columns = &mut self.columns;
        macro_rules! reserve {
            ($($column:expr),*) => { $($column.reserve_exact($column.len() * (times + times / 8));)* };
        }
        reserve!(columns.ids.values.0, columns.ids.ends.0, columns.texts.values.0, columns.texts.ends.0);
        reserve!(columns.tokens.values.0, columns.tokens.ends.0, columns.flags, columns.times);
        reserve!(columns.id_keys, columns.text_keys);
    }

    /// Ends the segment and starts an empty one.
    pub fn seal(&mut self) -> Segment {
        let rows = self.rows();
        let columns = std::mem::take(&mut self.columns);
        let vocabulary = self.analyzer.as_mut().map(Analyzer::take_vocabulary).unwrap_or_default();
        let set_keys = set_keys(&columns.tokens, &vocabulary);
        let [surfaces, lemmas, target_names] =
            [vocabulary.surfaces, vocabulary.lemmas, columns.target_names].map(Strings::into_parts);
        macro_rules! boxed {
            ($($column:expr),* $(,)?) => { [$(Box::new($column) as Box<dyn Column>),*] };
        }
        #[rustfmt::skip]
        let columns = boxed![
            surfaces.1, surfaces.0.into_bytes(), lemmas.1, lemmas.0.into_bytes(),
            target_names.1, target_names.0.into_bytes(), columns.ids.ends.0, columns.ids.values.0,
            vocabulary.surface_words, vocabulary.lemma_words,
            columns.flags, columns.id_keys, columns.text_keys, set_keys, columns.times,
            columns.origin_keys, columns.revisions, columns.targets,
            columns.tokens.ends.0, columns.tokens.values.0, columns.texts.ends.0, columns.texts.values.0,
        ];
        Segment::in_memory(columns, rows)
    }
}

/// A hash of each post's set of kept words: the difference of running sums, which take no branch on a post's length.
fn set_keys(posts: &Lists<Token>, vocabulary: &Vocabulary) -> Vec<u32> {
    let words = vocabulary.words();
    let (mut keys, mut sums, mut start) = (Vec::with_capacity(posts.len()), Vec::new(), 0);
    for ends in posts.ends.chunks(64) {
        let (first, mut sum) = (start, 0u64);
        sums.clear();
        sums.push(0);
        sums.extend(posts.values[first..ends[ends.len() - 1] as usize].iter().map(|token| {
            sum = sum.wrapping_add(words[token.index()].0 & u64::from(token.kept()).wrapping_neg());
            sum
        }));
        keys.extend(ends.iter().map(|&end| {
            let sum = sums[end as usize - first]
                .wrapping_sub(sums[std::mem::replace(&mut start, end as usize) - first]);
            // A plain sum would rank posts that share words alike; the product's high half does not.
            ((sum ^ (sum >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
        }));
    }
    keys
}

/// Sets row `at` of a column that ends at its last value, so that most input pays nothing for it.
#[inline]
fn push_optional<T: Copy + Default + PartialEq>(column: &mut Vec<T>, at: usize, value: T) {
    if value != T::default() {
        column.resize(at, T::default());
        column.push(value);
    }
}
