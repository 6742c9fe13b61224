//! Tokenises rows into segments.

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::segment::{Column, Segment};
use super::{Place, Rows};
use crate::columns::{Lists, Strings};
use crate::text::{Analyzer, Reading, Token, Vocabulary};

/// The most bytes of text and tokens in a segment, which keeps every offset within 32 bits.
const MAX_BYTES: usize = 1 << 27;
/// After this many rows their mean size is known well enough to reserve a whole segment's room at once.
const PROBE_ROWS: usize = 1 << 13;

/// The segment that a worker is filling.
pub struct SegmentBuilder {
    analyzer: Option<Analyzer>,
    rows: Rows,
    tokens: Lists<Token>,
    room: usize,
}

impl SegmentBuilder {
    /// A builder with `room` bytes for rows, and twice that for words. Without a reading, rows get no tokens.
    pub fn new(reading: Option<&Reading>, room: usize) -> SegmentBuilder {
        SegmentBuilder {
            analyzer: reading.map(Analyzer::new),
            rows: Rows::default(),
            tokens: Lists::default(),
            room,
        }
    }

    /// The largest segment that a builder with this much `room` makes.
    pub fn largest(room: usize) -> usize {
        room.min(MAX_BYTES)
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn bytes(&self) -> usize {
        self.rows.bytes() + self.tokens.values.len() * size_of::<Token>()
    }

    /// Whether a batch may be added, or the segment must be sealed first.
    pub fn has_room_for(&self, batch: &Rows) -> bool {
        // Only input in which nearly every word is new meets the limit on words.
        let words = self.analyzer.as_ref().map_or(0, Analyzer::bytes);
        let fits = self.rows.len() + batch.len() <= Place::ROWS
            && self.bytes() + batch.bytes() <= Self::largest(self.room)
            && words / 2 < self.room;
        fits || self.is_empty()
    }

    /// Tokenises a batch of rows and adds it.
    pub fn add(&mut self, batch: &Rows) {
        let was_small = self.rows.len() < PROBE_ROWS;
        for text in batch.texts.iter() {
            if let Some(analyzer) = &mut self.analyzer {
                analyzer.analyze(text, &mut self.tokens.values);
            }
            self.tokens.close();
        }
        self.rows.append(batch);
        if was_small && self.rows.len() >= PROBE_ROWS {
            self.reserve();
        }
    }

    /// Growing by doubling would copy every column several times. Room that is never written costs nothing.
    fn reserve(&mut self) {
        let times = (Self::largest(self.room) / self.bytes()).min(Place::ROWS / self.rows.len()) + 1;
        let rows = std::mem::take(&mut self.rows);
        self.rows.reserve(&rows, times);
        self.rows.append(&rows);
        let Lists { values, ends } = &mut self.tokens;
        let (tokens, posts) = (values.len(), ends.len());
        values.reserve_exact(tokens * (times + times / 8));
        ends.reserve_exact(posts * (times + times / 8));
    }

    /// Ends the segment and starts an empty one.
    pub fn seal(&mut self) -> Segment {
        let (rows, tokens) = (std::mem::take(&mut self.rows), std::mem::take(&mut self.tokens));
        let count = rows.len();
        let vocabulary = self.analyzer.as_mut().map(Analyzer::take_vocabulary).unwrap_or_default();
        let set_keys = set_keys(&tokens, &vocabulary);
        let [surfaces, lemmas, target_names, ids, texts, carried] =
            [vocabulary.surfaces, vocabulary.lemmas, rows.target_names, rows.ids, rows.texts, rows.carried]
                .map(Strings::into_parts);
        macro_rules! shared {
            ($($column:expr),* $(,)?) => { [$(Arc::new($column) as Arc<dyn Column>),*] };
        }
        #[rustfmt::skip]
        let columns = shared![
            surfaces.1, surfaces.0.into_bytes(), lemmas.1, lemmas.0.into_bytes(),
            target_names.1, target_names.0.into_bytes(), ids.1, ids.0.into_bytes(),
            vocabulary.surface_words, vocabulary.lemma_words,
            rows.flags.0, rows.id_keys.0, rows.text_keys.0, set_keys, rows.times.0,
            rows.origin_keys.0, rows.revisions.0, rows.targets.0,
            tokens.ends.0, tokens.values.0, texts.1, texts.0.into_bytes(),
            carried.1, carried.0.into_bytes(),
        ];
        Segment::in_memory(columns, count)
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
            sum = sum.wrapping_add(select_unpredictable(token.kept(), words[token.index()].0, 0));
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
