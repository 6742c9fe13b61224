//! Draws from the whole corpus's graph what the samples' words mean, at a bounded cost.

use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::census::{self, Ask};
use super::engine::Local;
use super::stage::{Outbox, Signal};
use crate::Result;
use crate::columns::{Flat, Lists};
use crate::corpus::census::WordCounts;
use crate::corpus::pairs::{Id, Translation};
use crate::induce::refined::{Lexicon, POOL, Profiles, Thesaurus};
use crate::text::WordMap;

/// What a worker knows of the thesaurus. A change to the corpus makes all of it stale.
#[derive(Default)]
pub struct Meanings {
    lexicon: Option<Arc<Lexicon>>,
    ids: WordMap<u16>,
    /// The entries that this epoch profiles.
    wanted: Option<Vec<u16>>,
    pub thesaurus: Option<Arc<Thesaurus>>,
    /// Whether the thesaurus has every entry, and so serves any wave.
    whole: bool,
}

/// Posts on their way to the worker that profiles some of their words.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Drawn {
    posts: Lists<u16>,
    draws: Flat<u32>,
}

fn halvings(local: &Local) -> u32 {
    (0..).find(|halvings| local.totals.distinct >> halvings <= POOL).expect("it ends at 0")
}

fn lexicon_is_due(local: &Local) -> bool {
    !local.wave.targets.list.is_empty() && (local.meanings.lexicon.is_none() || local.totals.changed)
}

/// Leaves a thesaurus with every worker, once `sampled` has said which words it must cover.
pub fn thesaurus<'s>(settled: Signal<'s>, sampled: &Signal<'s>) -> Signal<'s> {
    let ask = |local: &Local| {
        let ask =
            Ask { most: Lexicon::SIZE, min_count: Lexicon::MIN_COUNT.into(), halvings: halvings(local) };
        lexicon_is_due(local).then_some(ask)
    };
    let collect = |_: &mut Local, all: &mut Drawn, drawn: Drawn| {
        all.posts.append(&drawn.posts);
        all.draws.extend(drawn.draws.0);
        Ok(())
    };
    census::commonest(settled, "lexicon", ask)
        .after(sampled)
        .gather("lexicon", |local, shares, out| {
            want(local, &shares, out);
            Ok(())
        })
        .in_steps("profiles", plan, route)
        .fold("profiles", Drawn::default(), collect, |local, drawn, out| {
            let Drawn { posts, draws } = std::mem::take(drawn);
            if let Some((lexicon, wanted)) = local.meanings.lexicon.as_ref().zip(local.meanings.wanted.take())
            {
                let ours: Vec<u16> =
                    wanted.into_iter().filter(|id| id.at() % local.peers == local.index).collect();
                out.broadcast(Arc::new(Profiles::count(lexicon, &ours, &posts, &draws)));
            }
            Ok(super::stage::Flow::Done)
        })
        .gather("thesaurus", |local, parts, _| {
            if let Some(lexicon) = local.meanings.lexicon.clone().filter(|_| !parts.is_empty()) {
                local.meanings.thesaurus = Some(Arc::new(Thesaurus::assemble(lexicon, parts)));
                local.wave.owned.values_mut().for_each(|owned| owned.touched = true);
            }
            Ok(())
        })
}

fn want(local: &mut Local, shares: &[Arc<WordCounts>], out: &mut Outbox<Arc<Flat<u16>>>) {
    if lexicon_is_due(local) {
        let WordCounts { words, counts, spellings } = census::ranked(shares, Lexicon::SIZE);
        let ids = words.iter().copied().zip(0..).collect();
        let counts = counts.iter().map(|count| *count as u32).collect();
        let lexicon = Lexicon { words, spellings, counts, posts: local.totals.distinct >> halvings(local) };
        local.meanings = Meanings { lexicon: Some(Arc::new(lexicon)), ids, ..Meanings::default() };
    } else if local.totals.changed {
        local.meanings = Meanings::default();
    }
    let Local { meanings, wave, .. } = local;
    let stale = meanings.thesaurus.is_none() || (wave.cold && !meanings.whole);
    if meanings.lexicon.is_some() && stale {
        meanings.whole = wave.one_of_many;
        let mut wanted = vec![meanings.whole; meanings.ids.len()];
        let words = wave.owned.values().flat_map(|owned| &owned.sample.words);
        words.filter_map(|word| meanings.ids.get(word)).for_each(|id| wanted[id.at()] = true);
        out.broadcast(Arc::new((0..).zip(wanted).filter(|id| id.1).map(|id| id.0).collect()));
    }
}

/// For each entry of the lexicon: its worker, and one more than the greatest draw that it takes.
type Routes = Vec<(u16, u64)>;

fn plan(local: &mut Local, wanted: Vec<Arc<Flat<u16>>>) -> Result<Vec<(usize, Rc<Routes>)>> {
    let Some(lexicon) = local.meanings.lexicon.as_ref().filter(|_| !wanted.is_empty()) else {
        return Ok(Vec::new());
    };
    let thresholds = lexicon.thresholds();
    let mut routes: Routes = vec![(0, 0); thresholds.len()];
    for id in wanted.iter().flat_map(|ids| ids.iter()) {
        routes[id.at()] = ((id.at() % local.peers) as u16, u64::from(thresholds[id.at()]) + 1);
    }
    local.meanings.wanted =
        Some((0..).zip(&routes).filter(|(_, route)| route.1 > 0).map(|(id, _)| id).collect());
    let routes = Rc::new(routes);
    Ok((0..local.shard.held.len()).map(|segment| (segment, routes.clone())).collect())
}

fn route(local: &mut Local, (segment, routes): (usize, Rc<Routes>), out: &mut Outbox<Drawn>) -> Result<()> {
    let held = &local.shard.held[segment];
    let opened = held.segment.open()?;
    let view = opened.view();
    let rows = census::pool(held, &view, halvings(local));
    let translation = Translation::new(&view, rows.len(), |word| local.meanings.ids.get(&word).copied());
    let mut posts = Lists::default();
    translation.add_posts(&view, &rows, &mut posts);
    let draws: Vec<u32> = rows.iter().map(|row| (view.text_keys[*row as usize] >> 32) as u32).collect();
    let mut drawn = vec![Drawn::default(); local.peers];
    let (mut workers, mut last_sent) = (Vec::new(), vec![usize::MAX; local.peers]);
    for (row, (ids, draw)) in posts.iter().zip(draws).enumerate() {
        workers.resize(workers.len().max(ids.len()), 0);
        let mut takers = 0;
        for id in ids {
            let (worker, bar) = routes[id.at()];
            workers[takers] = worker;
            takers += usize::from(u64::from(draw) < bar);
        }
        for worker in workers[..takers].iter().map(|worker| worker.at()) {
            if std::mem::replace(&mut last_sent[worker], row) != row {
                drawn[worker].posts.push(ids);
                drawn[worker].draws.push(draw);
            }
        }
    }
    out.send_each(drawn, |drawn| drawn.posts.is_empty());
    Ok(())
}
