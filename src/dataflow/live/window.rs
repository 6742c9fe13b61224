//! Moves the window to the newest plausible post, and ends what falls out of it.

use super::Ledger;
use crate::columns::Flat;
use crate::corpus::Shard;
use crate::corpus::window::{self, Expiry, Span};
use crate::dataflow::operator::Operator;
use crate::dataflow::{Context, Stream};

/// The shards without their rows from over `span` before the newest post, and the count of those.
pub fn slide<'s>(
    context: &Context<'s>,
    shards: Stream<'s, Shard>,
    span: Span,
) -> (Stream<'s, Shard>, Stream<'s, Ledger>) {
    let newest = context.broadcast("window", shards.clone(), |shard| {
        Ok(Flat(window::newest_times(&shard, jiff::Timestamp::now().as_second())?))
    });
    let mut operator = Operator::new("window", context);
    let (mut shards, mut newest) = (operator.input(shards), operator.input(newest));
    let (mut shard_output, recent) = operator.output();
    let (mut ledger_output, ledgers) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let mut shard = shards.one().await;
            let times = newest.all().await.into_iter().flat_map(|times| times.0).collect();
            shard.window_end = window::plausible_end(times, span).unwrap_or(shard.window_end);
            let mut expiry = Expiry::default();
            for segment in &mut shard.segments {
                window::expire(segment, shard.window_end, span, &mut expiry)?;
            }
            let Expiry { expired, stored, undated } = expiry;
            ledger_output.give(Ledger { expired, retracted: stored, undated, ..Ledger::default() });
            shard_output.give(shard);
        }
    });
    (recent, ledgers)
}
