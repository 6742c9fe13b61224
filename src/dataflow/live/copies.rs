//! Leaves one row counting for each text, so that a post weighs the same however often it was copied.

use super::collisions;
use crate::corpus::keys::{Keying, elected_marks};
use crate::corpus::{Columns, Shard};
use crate::dataflow::operator::Operator;
use crate::dataflow::{Context, Stream};

/// Holds an election among the live copies of each text that this epoch touched. The earliest wins.
pub fn elect<'s>(context: &Context<'s>, shards: Stream<'s, Shard>) -> Stream<'s, Shard> {
    let (matches, losers) = collisions::find(context, "copies", shards.clone(), Keying::Texts);
    let mut operator = Operator::new("copies", context);
    let (mut shards, mut matches, mut losers) =
        (operator.input(shards), operator.input(matches), operator.input(losers));
    let (mut output, elected) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let mut shard = shards.one().await;
            // Every candidate is taken to win until it hears otherwise. New rows have all marks already.
            while let Some(found) = matches.next().await {
                let segment = &mut shard.segments[found.segment];
                for (row, marks) in found.candidates {
                    segment.set(row as usize, segment.marks()[row as usize] | marks);
                }
            }
            while let Some(mut losers) = losers.next().await {
                losers.sort_unstable_by_key(|loser| loser.place);
                for losers in losers.chunk_by(|a, b| a.place.segment() == b.place.segment()) {
                    let segment = &mut shard.segments[losers[0].place.segment()];
                    let rows = segment.segment.clone();
                    let opened = rows.open_only(Columns::Keys)?;
                    let view = opened.view();
                    for loser in losers {
                        let row = loser.place.row();
                        let lost = elected_marks(loser.key, view.target_of(row).is_some());
                        segment.set(row, segment.marks()[row] & !lost);
                    }
                }
            }
            output.give(shard);
        }
    });
    elected
}
