//! Decides which rows are live, and which of the live ones count.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::collide::collisions;
use super::engine::Local;
use super::pile::{Batch, Pile};
use super::stage::{Flow, Mail, Outbox, Signal};
use crate::Result;
use crate::columns::Flat;
use crate::corpus::identity::{Claim, judge};
use crate::corpus::keys::{self, Entry, Keying, part_of, prize};
use crate::corpus::window::{self, Expiry};
use crate::corpus::{COUNTED, Fate, Place, Row};

/// The most refused deletions that one worker names.
const NAMED_REFUSALS: usize = 20;

/// What became of the posts that were read, beyond what the input's account says.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    /// Records that repeat a post, or a part of it.
    pub duplicates: u64,
    /// Posts that an edit replaced.
    pub edited: u64,
    /// Posts that a notice deleted.
    pub deleted: u64,
    /// Posts that fell out of the window.
    pub expired: u64,
    /// Posts of earlier epochs that were deleted or fell out of the window.
    pub retracted: u64,
    /// Posts that came after an earlier epoch had deleted their id.
    pub kept_out: u64,
    /// Live posts that the window cannot place.
    pub undated: u64,
    /// Different posts that have an id in common.
    pub sharing_an_id: u64,
    /// Deletions that match several different posts.
    pub refused_deletions: u64,
    /// The ids of some of those.
    pub refused_ids: Vec<String>,
}

impl Ledger {
    /// The ledgers of several workers together.
    pub fn sum(ledgers: impl IntoIterator<Item = Ledger>) -> Ledger {
        let mut sum = Ledger::default();
        for ledger in ledgers {
            sum.duplicates += ledger.duplicates;
            sum.edited += ledger.edited;
            sum.deleted += ledger.deleted;
            sum.expired += ledger.expired;
            sum.retracted += ledger.retracted;
            sum.kept_out += ledger.kept_out;
            sum.undated += ledger.undated;
            sum.sharing_an_id += ledger.sharing_an_id;
            sum.refused_deletions += ledger.refused_deletions;
            sum.refused_ids.extend(ledger.refused_ids);
        }
        sum.refused_ids.sort();
        sum.refused_ids.truncate(NAMED_REFUSALS);
        sum
    }
}

/// The whole corpus at the end of an epoch's settling.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    /// Its distinct posts.
    pub distinct: u64,
    /// Whether the epoch changed it.
    pub changed: bool,
}

/// Applies duplicates, edits and deletions.
pub fn identities(start: Signal<'_>) -> Signal<'_> {
    collisions(start, "ids", Keying::Ids, contested)
        .in_steps("ids", |_, asked| Ok(by_segment(asked)), claim)
        .fold(
            "ids",
            Pile::default(),
            |local, pile, claims| pile.add(&mut local.shard, claims),
            pass_judgement,
        )
        .apply("ids", |local, ended: Vec<(Place, Fate, bool)>| {
            for (place, fate, is_post) in ended {
                let held = &mut local.shard.held[place.segment()];
                let lived = held.end(place.row(), fate);
                local.ledger.retracted += u64::from(lived && is_post && fate == Fate::Deleted && !held.fresh);
                let count = match fate {
                    Fate::Edited => &mut local.ledger.edited,
                    Fate::Deleted => &mut local.ledger.deleted,
                    _ => &mut local.ledger.duplicates,
                };
                *count += u64::from(lived && is_post);
            }
            Ok(())
        })
}

/// The rows of a group that a judgement could touch. Retweets matter only beside a notice.
fn contested(group: &[Entry]) -> &[Entry] {
    let own = group.partition_point(|entry| entry.rank == keys::OWN);
    match group.get(own).map(|entry| entry.rank) {
        Some(keys::NOTICE) => group,
        _ if own > 1 => &group[..own],
        _ => &[],
    }
}

fn by_segment(asked: Vec<Flat<Entry>>) -> Vec<Vec<Entry>> {
    let mut asked: Vec<Entry> = asked.into_iter().flat_map(|entries| entries.0).collect();
    asked.sort_unstable_by_key(|entry| entry.place);
    let segments = asked.chunk_by(|a, b| a.place.segment() == b.place.segment());
    segments.flat_map(|entries| entries.chunks(1 << 15)).map(<[Entry]>::to_vec).collect()
}

impl Batch for Vec<Claim> {
    type Item = Claim;

    fn items(&self) -> &[Claim] {
        self
    }

    fn key(claim: &Claim) -> u64 {
        claim.key
    }

    fn weight(&self) -> usize {
        2 * self.iter().map(Claim::bytes).sum::<usize>()
    }
}

fn claim(local: &mut Local, asked: Vec<Entry>, out: &mut Outbox<Vec<Claim>>) -> Result<()> {
    let held = &local.shard.held[asked[0].place.segment()];
    let opened = held.segment.open()?;
    let view = opened.view();
    let mut claims = vec![Vec::new(); local.peers];
    for Entry { key, worker, place, .. } in asked {
        let claim = Claim::new(key, worker, place, held.fresh, view.row(place.row())?);
        claims[part_of(key, local.peers)].push(claim);
    }
    out.send_each(claims, Vec::is_empty);
    Ok(())
}

fn pass_judgement(
    local: &mut Local,
    pile: &mut Pile<Vec<Claim>>,
    out: &mut Outbox<Vec<(Place, Fate, bool)>>,
) -> Result<Flow> {
    let (slice, flow) = pile.take_slice(&mut local.shard)?;
    let mut claims: Vec<Claim> = slice.into_iter().flat_map(Arc::unwrap_or_clone).collect();
    claims.sort_by_cached_key(|claim| claim.key);
    let mut ended = vec![Vec::new(); local.peers];
    let ledger = &mut local.ledger;
    for group in claims.chunk_by(|a, b| a.key == b.key).filter(|group| group.iter().any(|claim| claim.fresh))
    {
        let verdict = judge(group);
        ledger.sharing_an_id += if verdict.posts > 1 { verdict.posts as u64 } else { 0 };
        let was_deleted = group.iter().any(|claim| claim.is(Row::DELETED) && !claim.fresh);
        for (claim, fate) in verdict.ended {
            ledger.kept_out += u64::from(was_deleted && fate == Fate::Deleted);
            ended[usize::from(claim.worker)].push((claim.place, fate, !claim.is(Row::NOTICE)));
            if fate == Fate::Refused {
                ledger.refused_deletions += 1;
                ledger
                    .refused_ids
                    .extend((ledger.refused_ids.len() < NAMED_REFUSALS).then(|| claim.id.clone()));
            }
        }
    }
    out.send_each(ended, Vec::is_empty);
    Ok(flow)
}

/// Moves the window to the newest plausible post, and ends what falls out of it.
pub fn slide(start: Signal<'_>, span: window::Span) -> Signal<'_> {
    let newest: Mail<'_, Flat<i64>> = start.gather("window", |local, _, out| {
        out.broadcast(Flat(window::newest_times(&local.shard, jiff::Timestamp::now().as_second())?));
        Ok(())
    });
    newest.gather("window", move |local, times, _| {
        let end = window::plausible_end(times.into_iter().flat_map(|times| times.0).collect(), span);
        local.window_end = end.unwrap_or(local.window_end);
        let mut expiry = Expiry::default();
        local
            .shard
            .held
            .iter_mut()
            .try_for_each(|held| window::expire(held, local.window_end, span, &mut expiry))?;
        local.ledger.expired += expiry.expired;
        local.ledger.retracted += expiry.stored;
        local.ledger.undated = expiry.undated;
        Ok(())
    })
}

/// Leaves one row counting for each text.
pub fn copies(start: Signal<'_>) -> Signal<'_> {
    collisions(start, "copies", Keying::Texts, |group| &group[1..]).apply("copies", |local, mut losers| {
        losers.sort_unstable_by_key(|entry| entry.place);
        for losers in losers.chunk_by(|a, b| a.place.segment() == b.place.segment()) {
            let held = &mut local.shard.held[losers[0].place.segment()];
            let opened = held.segment.open()?;
            let view = opened.view();
            let lose = |entry: &Entry| {
                (entry.place.row(), prize(entry.key, view.target_of(entry.place.row()).is_some()))
            };
            let losses: Vec<_> = losers.iter().map(lose).collect();
            drop(opened);
            losses.into_iter().for_each(|(row, prize)| held.set(row, held.marks()[row] & !prize));
        }
        Ok(())
    })
}

/// Tells every worker the [`Totals`].
pub fn totals(start: Signal<'_>) -> Signal<'_> {
    let parts = start.gather("copies", |local, _, out| {
        let changed = local.shard.held.iter().any(|held| held.changed());
        out.broadcast(Totals { distinct: local.shard.count(COUNTED), changed });
        Ok(())
    });
    parts.gather("copies", |local, parts: Vec<Totals>, _| {
        local.totals = Totals {
            distinct: parts.iter().map(|part| part.distinct).sum(),
            changed: parts.iter().any(|part| part.changed),
        };
        Ok(())
    })
}
