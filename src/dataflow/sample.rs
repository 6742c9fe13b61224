//! Keeps each target's sample current. Tickets travel first, and only the posts that win follow.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::engine::Local;
use super::stage::{Mail, Outbox, Signal};
use crate::Result;
use crate::corpus::Place;
use crate::corpus::sampling::{Draw, Lottery, Piece, assemble};

/// A target, and its winning posts on one worker with their positions in the sample.
type Winners = (usize, Vec<(Place, u32)>);

/// Draws again for every target whose posts changed.
pub fn samples(start: Signal<'_>, draw: Draw) -> Signal<'_> {
    let changed: Mail<'_, Vec<usize>> = start.gather("samples", |local, _, out| {
        let changed = local.wave.changed_targets();
        if !changed.is_empty() {
            out.broadcast(changed);
        }
        Ok(())
    });
    changed
        .gather("samples", move |local, changed, out| enter(local, draw, changed.concat(), out))
        .gather("samples", move |local, lotteries, out| {
            for (target, mut lottery) in merged(lotteries) {
                let mut winners = vec![(target, Vec::new()); local.peers];
                for (ticket, position) in lottery.winners(draw).iter().zip(0..) {
                    winners[ticket.worker as usize].1.push((ticket.place, position));
                }
                out.send_each(winners, |(_, places)| places.is_empty());
                let owned = local.wave.own(target);
                owned.touched = true;
                owned.sample = Arc::default();
            }
            Ok(())
        })
        .gather("samples", fetch)
        .gather("samples", |local, pieces, _| {
            let mut by_target = BTreeMap::<usize, Vec<Piece>>::new();
            pieces.into_iter().for_each(|(target, piece)| by_target.entry(target).or_default().push(piece));
            for (target, pieces) in by_target {
                local.wave.own(target).sample = Arc::new(assemble(&pieces));
            }
            Ok(())
        })
}

fn enter(
    local: &mut Local,
    draw: Draw,
    targets: Vec<usize>,
    out: &mut Outbox<(usize, Lottery)>,
) -> Result<()> {
    let mut lotteries: BTreeMap<usize, Lottery> =
        targets.into_iter().map(|target| (target, Lottery::default())).collect();
    for (segment, held) in
        local.shard.held.iter().enumerate().filter(|_| !lotteries.is_empty()).collect::<Vec<_>>()
    {
        let opened = held.segment.open()?;
        let view = opened.view();
        for (target, lottery) in &mut lotteries {
            lottery.enter(draw, (local.index, segment), held, &view, held.instances_of(*target));
        }
    }
    for (target, mut lottery) in lotteries {
        lottery.winners(draw);
        out.send(local.owner(target), (target, lottery));
    }
    Ok(())
}

fn merged(lotteries: Vec<(usize, Lottery)>) -> BTreeMap<usize, Lottery> {
    let mut merged = BTreeMap::<usize, Lottery>::new();
    lotteries.into_iter().for_each(|(target, lottery)| merged.entry(target).or_default().merge(lottery));
    merged
}

fn fetch(local: &mut Local, mut winners: Vec<Winners>, out: &mut Outbox<(usize, Piece)>) -> Result<()> {
    winners.iter_mut().for_each(|(_, places)| places.sort_unstable());
    let mut pieces = vec![Piece::default(); winners.len()];
    for (segment, held) in local.shard.held.iter().enumerate().filter(|_| !winners.is_empty()) {
        let opened = held.segment.open()?;
        let mut view = opened.view();
        view.spellings.expect_reads(
            winners.iter().map(|winners| winners.1.len()).sum::<usize>() / local.shard.held.len(),
        );
        for ((target, places), piece) in winners.iter().zip(&mut pieces) {
            let from = places.partition_point(|(place, _)| place.segment() < segment);
            let here = places[from..].iter().take_while(|(place, _)| place.segment() == segment);
            let (rows, positions): (Vec<u32>, Vec<u32>) =
                here.map(|(place, position)| (place.row() as u32, *position)).unzip();
            piece.add(&local.wave.targets.list[*target], &view, &rows, &positions);
        }
    }
    for ((target, _), piece) in winners.into_iter().zip(pieces) {
        out.send(local.owner(target), (target, piece.finished()));
    }
    Ok(())
}
