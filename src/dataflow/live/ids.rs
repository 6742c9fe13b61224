//! Applies repeats, edits and deletions.
//!
//! Rows whose id is in dispute send what they say to the id's owner, which judges them together and
//! tells each row's worker whether the row ends.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::collisions::{self, Matches};
use super::ledger::{Ledger, NAMED_REFUSALS};
use crate::Result;
use crate::columns::Flat;
use crate::corpus::identity::{Claim, Group};
use crate::corpus::keys::{Keying, RowKey, part_of};
use crate::corpus::partition::Partitioner;
use crate::corpus::{Columns, Ending, Place, Row, Shard, Stash, Stashed};
use crate::dataflow::operator::Operator;
use crate::dataflow::{Context, Stream};
use timely::dataflow::operators::Concat;

/// A message of claims ends at about this many bytes.
const CLAIM_BYTES: usize = 1 << 20;

/// Rows that end, each with the reason and whether it is a post.
type Ended = Vec<(Place, Ending, bool)>;

/// The shards without the rows that end, the counts of those, and the notices that this epoch's imply.
pub fn settle<'s>(
    context: &Context<'s>,
    shards: Stream<'s, Shard>,
) -> (Stream<'s, Shard>, Stream<'s, Ledger>, Stream<'s, Row<'static>>) {
    let (matches, disputed) = collisions::find(context, "ids", shards.clone(), Keying::Ids);
    let claims = claim(context, shards.clone(), disputed);
    let (ended, judged, implied) = judge(context, claims);
    let (settled, counted) = apply(context, shards, matches, ended);
    (settled, judged.concat(counted), implied)
}

fn claim<'s>(
    context: &Context<'s>,
    shards: Stream<'s, Shard>,
    disputed: Stream<'s, Flat<RowKey>>,
) -> Stream<'s, Vec<Claim>> {
    let (peers, memory) = (context.peers, context.memory.clone());
    let mut operator = Operator::new("ids", context);
    let (mut shards, mut disputed) = (operator.input(shards), operator.input(disputed));
    let (mut output, claims) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let shard = shards.one().await;
            // Keys come faster than claims can be made, so they wait where memory is bounded.
            let (mut stash, mut waiting) = (Stash::new(&memory), Vec::new());
            while let Some(keys) = disputed.next().await {
                waiting.push(stash.keep(keys)?);
            }
            for keys in waiting {
                let mut keys = keys.into_value()?;
                keys.sort_unstable_by_key(|key| key.place);
                for keys in keys.chunk_by(|a, b| a.place.segment() == b.place.segment()) {
                    let segment = &shard.segments[keys[0].place.segment()];
                    let opened = segment.segment.open_only(Columns::Rows)?;
                    let (view, mut keys) = (opened.view(), keys.iter().peekable());
                    while keys.peek().is_some() {
                        let (mut by_owner, mut bytes) = (vec![Vec::new(); peers], 0);
                        while let Some(&key) = keys.next_if(|_| bytes < CLAIM_BYTES) {
                            let row = view.row(key.place.row())?;
                            bytes += size_of::<Claim>() + row.text.len();
                            by_owner[part_of(key.key, peers)].push(Claim::new(key, segment.is_fresh(), row));
                        }
                        output.send_each(by_owner, Vec::is_empty);
                        epochs.pause().await;
                    }
                }
            }
        }
    });
    claims
}

/// The judged groups of some claims, by key. Groups that an earlier epoch has judged are left out.
fn groups(batches: &[Stashed<Vec<Claim>>]) -> Result<HashMap<u64, Group>> {
    let mut groups = HashMap::<u64, Group>::new();
    for batch in batches {
        batch.fetch()?.iter().for_each(|claim| groups.entry(claim.key).or_default().add(claim));
    }
    groups.retain(|_, group| group.has_fresh_rows());
    groups.values_mut().for_each(Group::judge);
    Ok(groups)
}

fn judge<'s>(
    context: &Context<'s>,
    claims: Stream<'s, Vec<Claim>>,
) -> (Stream<'s, Ended>, Stream<'s, Ledger>, Stream<'s, Row<'static>>) {
    let (peers, memory) = (context.peers, context.memory.clone());
    let mut operator = Operator::new("ids", context);
    let mut claims = operator.input(claims);
    let (mut ended_output, ended) = operator.exchange();
    let (mut ledger_output, ledgers) = operator.output();
    let (mut implied_output, implied) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let mut pending = Partitioner::new(&memory);
            while let Some(batch) = claims.next().await {
                pending.add(batch)?;
            }
            let (mut ledger, mut notices) = (Ledger::default(), BTreeSet::new());
            // Where too many posts share an id, a second round judges them text by text.
            for by_text in [false, true] {
                for batches in std::mem::replace(&mut pending, Partitioner::new(&memory)).finish()? {
                    let groups = groups(&batches)?;
                    let sharing = groups.values().map(Group::posts).filter(|posts| by_text || *posts > 1);
                    ledger.sharing_an_id += sharing.sum::<usize>() as u64;
                    for batch in batches {
                        let (mut by_holder, mut crowded_out) = (vec![Vec::new(); peers], Vec::new());
                        for claim in batch.fetch()?.iter() {
                            let Some(group) = groups.get(&claim.key) else { continue };
                            if group.is_crowded_out(claim) {
                                crowded_out.push(claim.keyed_by_text());
                            } else if let Some(ending) = group.ending(claim) {
                                by_holder[usize::from(claim.worker)].push((
                                    claim.place,
                                    ending,
                                    claim.is_post(),
                                ));
                                notices.extend(group.implied_notice(claim));
                                note(&mut ledger, group, claim, ending);
                            }
                        }
                        pending.add(crowded_out)?;
                        ended_output.send_each(by_holder, Vec::is_empty);
                        epochs.pause().await;
                    }
                }
            }
            ledger_output.give(ledger);
            notices
                .into_iter()
                .for_each(|(flags, key, origin)| implied_output.give(Row::keyed_notice(flags, key, origin)));
        }
    });
    (ended, ledgers, implied)
}

fn note(ledger: &mut Ledger, group: &Group, claim: &Claim, ending: Ending) {
    ledger.kept_out += u64::from(ending == Ending::Deleted && claim.is_post() && group.was_deleted());
    if ending == Ending::Refused {
        ledger.refused_deletions += 1;
        if ledger.refused_ids.len() < NAMED_REFUSALS {
            ledger.refused_ids.push(claim.id.clone());
        }
    }
}

fn apply<'s>(
    context: &Context<'s>,
    shards: Stream<'s, Shard>,
    matches: Stream<'s, Matches>,
    ended: Stream<'s, Ended>,
) -> (Stream<'s, Shard>, Stream<'s, Ledger>) {
    let mut operator = Operator::new("ids", context);
    let (mut shards, mut matches, mut ended) =
        (operator.input(shards), operator.input(matches), operator.input(ended));
    let (mut shard_output, settled) = operator.output();
    let (mut ledger_output, ledgers) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let (mut shard, mut ledger) = (shards.one().await, Ledger::default());
            while let Some(found) = matches.next().await {
                // A dead repeat takes no part, but it holds the text of a post that may now be deleted.
                shard.segments[found.segment].holds_withdrawn_text |= found.names_the_dead;
            }
            while let Some(rows) = ended.next().await {
                for (place, ending, is_post) in rows {
                    let segment = &mut shard.segments[place.segment()];
                    if segment.end(place.row(), ending) && is_post {
                        ledger.retracted += u64::from(ending == Ending::Deleted && !segment.is_fresh());
                        match ending {
                            Ending::Edited => ledger.edited += 1,
                            Ending::Deleted => ledger.deleted += 1,
                            _ => ledger.duplicates += 1,
                        }
                    }
                }
            }
            ledger_output.give(ledger);
            shard_output.give(shard);
        }
    });
    (settled, ledgers)
}
