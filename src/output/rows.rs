//! Labelling a segment's instances into encoded rows.

use crate::Result;
use crate::columns::list;
use crate::corpus::{Held, LEADS, LIVE, NO_TIME, View};
use crate::graph::Context;
use crate::label::{Block, Tally};
use crate::label::{LabelRow, merge_scores};
use crate::output::{LabelEncoder, OutputOptions};
use crate::senses::{Names, Senses};
use crate::text::Token;

/// Labels rows and encodes them.
pub struct RowLabeller {
    encoder: LabelEncoder,
    options: OutputOptions,
    names: Names,
}

impl RowLabeller {
    /// A labeller whose rows are as `options` and `names` say.
    pub fn new(options: &OutputOptions, names: &Names) -> RowLabeller {
        RowLabeller {
            encoder: LabelEncoder::new(options, names),
            options: options.clone(),
            names: names.clone(),
        }
    }

    /// Labels the live ones of `rows`, tallies them, and returns them as one sorted run.
    pub fn label(
        &self,
        senses: &Senses,
        held: &Held,
        view: &View<'_>,
        rows: &[u32],
        tally: &mut Tally,
    ) -> Result<Vec<Block>> {
        let Senses { target, model, .. } = senses;
        let ids: Vec<u32> = senses.ids.iter().map(|id| self.names.merged(&target.name, *id)).collect();
        let live: Vec<u32> =
            rows.iter().copied().filter(|row| held.marks()[*row as usize] & LIVE != 0).collect();

        let (mut scores, mut pairs) = (Vec::new(), Vec::new());
        let id_bytes = live.last().map_or(0, |row| view.ids.bytes_of(*row as usize).len());
        let mut all =
            Block::with_capacity(live.len(), id_bytes + target.name.len() + ",,1,0.000,1\n".len() + 1);
        let mut label_row = |row: usize, tokens: &[Token]| {
            let label = model.label(Context { tokens, words: view.words }, &mut scores);
            let sense = label.map_or(0, |label| ids[label.sense]);
            let topic = senses.topic_id(label);
            tally.add(view, row, held.marks()[row] & LEADS != 0, (sense, topic), label)?;
            pairs.clear();
            if self.options.scores && label.is_some() {
                merge_scores(&ids, &scores, &mut pairs);
            }
            let line = LabelRow {
                id: view.ids.get(row),
                target: &target.name,
                sense,
                topic,
                confidence: label.map_or(0.0, |label| label.confidence),
                time: Some(view.times[row]).filter(|time| *time != NO_TIME),
                scores: &pairs,
                text: if self.options.with_text { view.text(row)? } else { "" },
            };
            all.add(line.id, |bytes| self.encoder.encode(&line, bytes));
            Ok(())
        };
        if live.len() > 200 {
            model.warm();
        }
        (0..View::LEAD.min(live.len())).for_each(|next| view.look_ahead(&live, next));
        let (mut outcome, mut next) = (Ok(()), View::LEAD);
        view.in_batches(&live, |rows, tokens, ends| {
            target.mark(tokens, ends, view);
            if outcome.is_ok() {
                outcome = rows.iter().enumerate().try_for_each(|(at, row)| {
                    view.look_ahead(&live, next + at);
                    label_row(*row as usize, list(tokens, ends, at))
                });
            }
            next += rows.len();
        });
        outcome.map(|()| all.into_run())
    }
}
