//! Labelling a segment's instances.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use super::doubt::label_post;
use super::{Block, Extras, LabelRow, Run, Tally, TallyChange, merge_scores};
use crate::Result;
use crate::columns::list;
use crate::corpus::{LEADS, LIVE, NO_TIME, View, carried};
use crate::encoder::{CachedEncoder, Passage};
use crate::graph::Context;
use crate::senses::{Names, Senses};
use crate::text::Token;

/// Fewer rows than this do not repay reading a whole model into the cache first.
const ROWS_TO_WARM: usize = 200;

/// Labels the rows of segments.
pub struct RowLabeller {
    extras: Extras,
    names: Names,
    encoder: Option<Arc<CachedEncoder>>,
    /// The place of `--group-column` among the carried columns.
    group: Option<usize>,
}

impl RowLabeller {
    /// A labeller whose rows have these optional columns, and whose senses are merged as `names` say.
    pub fn new(extras: Extras, names: &Names) -> RowLabeller {
        RowLabeller { extras, names: names.clone(), encoder: None, group: None }
    }

    /// The same, with an encoder for the posts whose words leave doubt.
    #[must_use]
    pub fn with_encoder(self, encoder: Option<Arc<CachedEncoder>>) -> RowLabeller {
        RowLabeller { encoder, ..self }
    }

    /// Has posts counted by their value in one of the carried columns too.
    #[must_use]
    pub fn grouping(self, group: Option<usize>) -> RowLabeller {
        RowLabeller { group, ..self }
    }

    /// A hash of all that a target's labels depend on but its posts.
    pub fn key(&self, senses: &Senses) -> u64 {
        let names: Vec<_> = senses.ids.iter().map(|id| self.names.name(&senses.target.name, *id)).collect();
        let what = (senses.bare(), self.extras, self.group, names, self.names.merged_ids(senses));
        xxh3_64(&bincode::serialize(&what).expect("plain data"))
    }

    /// Labels those of a target's `rows` whose marks differ between then and now, and notes the difference in `tally`.
    /// With no earlier marks, that is all its live rows.
    pub fn label(
        &self,
        senses: &Senses,
        view: &View<'_>,
        (then, now): (Option<&[u8]>, &[u8]),
        rows: &[u32],
        tally: &mut TallyChange,
    ) -> Result<Run> {
        let live = |marks: &[u8], rows: &[u32]| {
            rows.iter().copied().filter(|row| marks[*row as usize] & LIVE != 0).collect::<Vec<_>>()
        };
        let Some(then) = then else {
            return Ok(Run {
                added: self.label_rows(senses, view, now, &live(now, rows), &mut tally.added)?,
                removed: Vec::new(),
            });
        };
        // A row that only took over from a copy, or gave way to one, is removed and added again, as it now counts otherwise.
        let differs = |row: &u32| (then[*row as usize] ^ now[*row as usize]) & (LIVE | LEADS) != 0;
        let changed: Vec<u32> = rows.iter().copied().filter(differs).collect();
        Ok(Run {
            added: self.label_rows(senses, view, now, &live(now, &changed), &mut tally.added)?,
            removed: self.label_rows(senses, view, then, &live(then, &changed), &mut tally.removed)?,
        })
    }

    fn label_rows(
        &self,
        senses: &Senses,
        view: &View<'_>,
        marks: &[u8],
        rows: &[u32],
        tally: &mut Tally,
    ) -> Result<Vec<Block>> {
        let Some(last) = rows.last() else { return Ok(Vec::new()) };
        let (Senses { target, model, .. }, ids) = (senses, self.names.merged_ids(senses));
        let encoder = self.encoder.as_deref();
        if let Some(encoder) = encoder {
            encode_doubtful(encoder, senses, view, rows)?;
        }
        let (mut scores, mut pairs) = (Vec::new(), Vec::new());
        let mut block = Block::with_capacity(rows.len(), view.ids.bytes_of(*last as usize).len() + 1);
        let asked = rows_with_texts(view, rows, senses.questions());
        let mut label_row = |row: usize, tokens: &[Token]| {
            let (context, mut label) = (Context { tokens, words: view.words }, None);
            if senses.taught.is_some() {
                label = senses.answer(view.text_keys[row], Some(view.ids.get(row)), context, &mut scores);
            }
            if label.is_none() {
                label = label_post(model, encoder, context, || view.text(row), &mut scores)?;
            }
            let (sense, topic) = (label.map_or(0, |label| ids[label.sense]), senses.topic_id(label));
            tally.add(view, row, marks[row] & LEADS != 0, (sense, topic), label)?;
            if asked.binary_search(&(row as u32)).is_ok() {
                tally.add_question(senses.questions(), view, row, (sense, topic), label)?;
            }
            let values = view.carried(row);
            if let Some(column) = self.group {
                tally.groups.add(
                    carried::value(values, column),
                    view.times[row],
                    sense,
                    marks[row] & LEADS != 0,
                );
            }
            pairs.clear();
            if self.extras.scores && label.is_some() {
                merge_scores(&ids, &scores, &mut pairs);
            }
            let labelled = LabelRow {
                id: view.ids.get(row),
                target: &target.name,
                sense,
                topic,
                confidence: label.map_or(0.0, |label| label.confidence),
                time: Some(view.times[row]).filter(|time| *time != NO_TIME),
                scores: &pairs,
                text: if self.extras.text { view.text(row)? } else { "" },
                carried: values,
            };
            block.push(&labelled, self.extras);
            Ok(())
        };
        if rows.len() > ROWS_TO_WARM {
            model.warm();
        }
        (0..View::LEAD.min(rows.len())).for_each(|next| view.look_ahead(rows, next));
        let (mut outcome, mut next) = (Ok(()), View::LEAD);
        view.in_batches(rows, |batch, tokens, ends| {
            target.mark(tokens, ends, view);
            if outcome.is_ok() {
                outcome = batch.iter().enumerate().try_for_each(|(at, row)| {
                    view.look_ahead(rows, next + at);
                    label_row(*row as usize, list(tokens, ends, at))
                });
            }
            next += batch.len();
        });
        outcome.map(|()| block.into_sorted())
    }
}

/// Has the encoder store the vectors that these rows will need, as it is faster on many posts at once.
fn encode_doubtful(encoder: &CachedEncoder, senses: &Senses, view: &View<'_>, rows: &[u32]) -> Result<()> {
    let mut passages = Vec::new();
    for row in rows.iter().map(|&row| row as usize) {
        let mut tokens = view.tokens_of(row).to_vec();
        let end = tokens.len() as u32;
        senses.target.mark(&mut tokens, &[end], view);
        if senses.model.needs_vectors(Context { tokens: &tokens, words: view.words }) {
            passages.push(Passage::of_post(view.text(row)?, &tokens));
        }
        if passages.len() == CachedEncoder::BATCH {
            encoder.vectors(&std::mem::take(&mut passages))?;
        }
    }
    encoder.vectors(&passages).map(drop)
}

/// Those of `rows` whose texts have one of a few hashes. A loop of its own lets the cache misses overlap.
fn rows_with_texts(view: &View<'_>, rows: &[u32], text_keys: &[u64]) -> Vec<u32> {
    let mut may_have = [false; 1024];
    text_keys.iter().for_each(|key| may_have[*key as usize % 1024] = true);
    let has = |key: u64| may_have[key as usize % 1024] && text_keys.contains(&key);
    rows.iter().copied().filter(|&row| has(view.text_keys[row as usize])).collect()
}
