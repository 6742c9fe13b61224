//! Labels each post as soon as it is parsed, with the senses of the last refresh, for `watch` to print.

use std::sync::Arc;
use std::sync::mpsc::Sender;

use serde::{Deserialize, Serialize};

use super::operator::Operator;
use super::read::Parsed;
use super::{Context, Stream};
use crate::Result;
use crate::columns::Flat;
use crate::corpus::Row;
use crate::input::Account;
use crate::label::{LabelRow, Labelled, Labeller, Labelling};
use crate::output::LabelEncoder;

/// How the labels are to be printed.
pub struct FirstLabels {
    /// What encodes the rows.
    pub encoder: LabelEncoder,
    /// Whether rows have scores.
    pub scores: bool,
    /// At worker 0, where the chunks go, in no order.
    pub printer: Option<Sender<LabelledChunk>>,
}

/// The labels of one chunk's posts.
#[derive(Clone, Serialize, Deserialize)]
pub struct LabelledChunk {
    /// The chunk's number.
    pub number: u64,
    /// The encoded rows.
    pub rows: Flat<u8>,
    /// How many posts it has.
    pub posts: u64,
    /// How many more were refused for having no time.
    pub undated: u64,
    /// What became of its records.
    pub account: Account,
}

/// Labels `rows` with the latest of `labellers`, and hands the result to the printer.
pub fn print<'s>(
    context: &Context<'s>,
    rows: Stream<'s, Arc<Parsed>>,
    labellers: Stream<'s, Arc<Labeller>>,
    FirstLabels { encoder, scores, printer }: FirstLabels,
) {
    let mut operator = Operator::new("first labels", context);
    let (mut rows, mut labellers) = (operator.input(rows), operator.input(labellers));
    let (mut output, labelled) = operator.exchange();
    operator.run(async move |epochs| {
        epochs.next().await;
        let mut labeller = labellers.one().await;
        let mut waiting = None;
        loop {
            // A labelling is kept for as long as its senses last, as it gets faster with every word that it meets.
            let (mut labelling, encoder) = (labeller.worker(), encoder.renamed(labeller.names()));
            let newer = loop {
                if let Some(newer) = labellers.try_next() {
                    break newer;
                }
                match waiting.take() {
                    Some(parsed) => {
                        output.send(0, label(&mut labelling, &encoder, scores, &Arc::clone(&parsed))?)
                    }
                    None => {
                        waiting = rows.next().await;
                        if waiting.is_none() {
                            if let Some(newer) = labellers.next().await {
                                break newer;
                            }
                            epochs.next().await;
                        }
                    }
                }
            };
            drop(labelling);
            labeller = newer;
        }
    });
    context.consume(labelled, move |chunk| {
        if let Some(printer) = &printer {
            // A printer that has stopped has also stopped the reading.
            let _ = printer.send(chunk);
        }
    });
}

fn label(
    labelling: &mut Labelling<'_>,
    encoder: &LabelEncoder,
    scores: bool,
    parsed: &Parsed,
) -> Result<LabelledChunk> {
    let (mut rows, mut posts, mut pairs) = (Flat::default(), 0, Vec::new());
    for post in
        parsed.batches.iter().flat_map(|batch| batch.iter()).filter(|row| row.flags & Row::NOTICE == 0)
    {
        let encode = |labelled: Labelled<'_>| {
            if scores {
                labelled.scores(&mut pairs);
            }
            encoder.encode(
                &LabelRow {
                    scores: &pairs,
                    carried: post.carried,
                    ..labelled.row(post.id, post.dated(), post.text)
                },
                &mut rows,
            );
        };
        let target = if post.target.is_empty() { None } else { Some(post.target) };
        labelling.label(Some(post.id), target, post.text, encode)?;
        posts += 1;
    }
    Ok(LabelledChunk {
        number: parsed.chunk,
        rows,
        posts,
        undated: parsed.undated,
        account: parsed.account.clone(),
    })
}
