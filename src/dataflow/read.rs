//! Chunks of input to rows, and rows to tokenised segments.

use std::rc::Rc;
use std::sync::{Arc, Weak};

use serde::{Deserialize, Serialize};

use super::operator::Operator;
use super::{Context, Stream};
use crate::corpus::window::Span;
use crate::corpus::{LiveSegment, Row, Rows, Segment, SegmentBuilder};
use crate::input::{Account, Chunk, Record};
use crate::store::{Stager, StagingArea};
use crate::text::Reading;

/// How chunks become posts.
#[derive(Default)]
pub struct Intake {
    /// How text is read. Without a reading, posts get no tokens.
    pub reading: Option<Reading>,
    /// How long before the newest post a post stays live.
    pub window: Option<Span>,
    /// Whether posts with no time are refused one by one, as a stream under a window needs.
    pub dated_only: bool,
    /// Whether process 0 alone reads the input, and has to deal it out to the others.
    pub dealt: bool,
    /// Where segments are written as they are made, so that an update can be resumed.
    pub staging: Option<StagingArea>,
}

/// What a worker's reader hands to the dataflow.
#[derive(Clone)]
pub enum Read {
    /// A chunk, with its number in a stream or its key among files.
    Chunk(u64, Rc<Chunk>),
    /// This worker has read its last chunk of the batch, though others may go on for long.
    End,
}

/// The rows of one chunk.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Parsed {
    /// The chunk's number in a stream, or its key among files.
    pub chunk: u64,
    /// The rows, in batches that are small beside a segment.
    pub batches: Vec<Rows>,
    /// What became of its records.
    pub account: Account,
    /// How many posts were refused for having no time.
    pub undated: u64,
    /// Whether this is no chunk, but stands for [`Read::End`].
    is_end: bool,
}

/// A segment, the chunks that it completes, and what became of their records.
struct Tokenised {
    segment: Option<Segment>,
    chunks: Vec<u64>,
    account: Account,
}

/// Parses each chunk on the worker that it came to.
pub fn parse<'s>(
    context: &Context<'s>,
    chunks: Stream<'s, Read>,
    intake: &Intake,
) -> Stream<'s, Arc<Parsed>> {
    let Intake { dated_only, dealt, .. } = *intake;
    let (index, peers, local_workers) = (context.index, context.peers, context.memory.workers());
    let mut operator = Operator::new("parsing", context);
    let mut chunks = operator.input(chunks);
    let (mut output, parsed) = operator.exchange();
    operator.run(async move |epochs| {
        let mut name = String::new();
        loop {
            epochs.next().await;
            let mut rows = Rows::default();
            while let Some(read) = chunks.next().await {
                let Read::Chunk(number, chunk) = read else {
                    output.send(index, Arc::new(Parsed { is_end: true, ..Parsed::default() }));
                    continue;
                };
                let mut parsed = Parsed { chunk: number, ..Parsed::default() };
                let mut end_batch = |rows: &mut Rows| {
                    let next = Rows::sized_like(rows);
                    parsed.batches.push(std::mem::replace(rows, next));
                };
                let chunk = Rc::into_inner(chunk).expect("no other operator reads chunks");
                chunk.parse(&mut parsed.account, &mut |record| {
                    if dated_only && matches!(record, Record::Post(post) if post.time.is_none()) {
                        parsed.undated += 1;
                        return;
                    }
                    rows.push(Row::of(record, &mut name));
                    if rows.is_full_batch() {
                        end_batch(&mut rows);
                    }
                })?;
                if !rows.is_empty() {
                    end_batch(&mut rows);
                }
                let turn = (number % peers as u64) as usize;
                output.send(if dealt && turn >= local_workers { turn } else { index }, Arc::new(parsed));
                epochs.pause().await;
            }
        }
    });
    parsed
}

/// The outputs of [`tokenise`].
pub struct Posts<'s> {
    pub segments: Stream<'s, LiveSegment>,
    /// What became of the records.
    pub accounts: Stream<'s, Account>,
}

/// Tokenises rows into segments. The last is sealed when this worker's input ends, or else the epoch's.
pub fn tokenise<'s>(context: &Context<'s>, rows: Stream<'s, Arc<Parsed>>, intake: &Intake) -> Posts<'s> {
    let (reading, room, resident) = (intake.reading.clone(), context.memory.scratch(), context.resident);
    let mut operator = Operator::new("tokenising", context);
    let mut rows = operator.input(rows);
    let (mut output, tokenised) = operator.output();
    operator.run(async move |epochs| {
        let mut kept = None;
        loop {
            epochs.next().await;
            let mut builder = kept.take().unwrap_or_else(|| SegmentBuilder::new(reading.as_ref(), room));
            let (mut chunks, mut account) = (Vec::new(), Account::default());
            while let Some(parsed) = rows.next().await {
                if parsed.is_end {
                    break;
                }
                for batch in &parsed.batches {
                    if !builder.has_room_for(batch) {
                        let (chunks, account) = (std::mem::take(&mut chunks), std::mem::take(&mut account));
                        output.give(Tokenised { segment: Some(builder.seal()), chunks, account });
                        epochs.pause().await;
                    }
                    builder.add(batch);
                    epochs.count(batch.len());
                }
                chunks.push(parsed.chunk);
                account.merge(parsed.account.clone());
            }
            let segment = if builder.is_empty() { None } else { Some(builder.seal()) };
            output.give(Tokenised { segment, chunks, account });
            // Unless more batches will come, later stages have a better use for the memory of its tables.
            if resident {
                kept = Some(builder);
            } else {
                drop(builder);
            }
            assert!(rows.next().await.is_none(), "rows came after the end of their worker's input");
        }
    });
    keep(context, tokenised, intake.staging.clone().map(Stager::new))
}

/// Finds each segment a place: the state folder, memory, or a temporary file.
fn keep<'s>(
    context: &Context<'s>,
    tokenised: Stream<'s, Tokenised>,
    mut stager: Option<Stager>,
) -> Posts<'s> {
    let memory = context.memory.clone();
    let mut operator = Operator::new("staging", context);
    let mut tokenised = operator.input(tokenised);
    let (mut segment_output, segments) = operator.output();
    let (mut account_output, accounts) = operator.output();
    operator.run(async move |epochs| {
        let mut overflow = Weak::new();
        loop {
            epochs.next().await;
            while let Some(Tokenised { segment, chunks, account }) = tokenised.next().await {
                account_output.give(account.clone());
                let Some(mut segment) = segment else { continue };
                match &mut stager {
                    Some(stager) => segment = stager.stage(&segment, chunks, account, &memory)?,
                    None => segment.fit(&memory, &mut overflow)?,
                }
                segment_output.give(LiveSegment::fresh(segment)?);
            }
            if let Some(stager) = &mut stager {
                stager.finish()?;
            }
        }
    });
    Posts { segments, accounts }
}
