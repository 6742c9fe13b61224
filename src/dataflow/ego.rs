//! Keeps the nodes of each target's ego graph current, from changes to its words' counts.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::engine::Local;
use super::stage::{Flow, Mail, Outbox, Signal};
use super::wave::Owned;
use crate::Result;
use crate::columns::Flat;
use crate::corpus::census::{Census, TokenCounter, WordCounts};
use crate::corpus::{COUNTED, View};
use crate::graph::{Nodes, pca};
use crate::induce::GraphNeeds;
use crate::target::Target;
use crate::text::{Token, Word, WordSet};

/// The counts of a target's words are never put away in smaller amounts than this.
const LEAST_CENSUS_BYTES: usize = 1 << 20;

/// A target, and a change to how many of its posts have each word.
type Counts = (usize, WordCounts);

/// A target and the nodes of its graph, in order.
pub type NodeWords = (usize, Arc<Flat<Word>>);

impl Local {
    /// The bytes that the counts of one target's words may take in memory.
    fn census_room(&self) -> usize {
        // A standing wave goes back to them in every epoch.
        if self.wave_stands() {
            usize::MAX
        } else {
            (self.shard.memory.scratch() / self.wave.owned.len()).max(LEAST_CENSUS_BYTES)
        }
    }
}

/// Those of `rows` that have enough context words to count for `target`.
pub fn contexts(view: &View<'_>, mut rows: Vec<u32>, target: &Target, needs: &GraphNeeds) -> Vec<u32> {
    if let Some(last) = needs.min_context.checked_sub(1) {
        let is_context_word = |token: &&Token| token.kept() && !target.owns(view.words[token.index()]);
        rows.retain(|row| view.tokens_of(*row as usize).iter().filter(is_context_word).nth(last).is_some());
    }
    rows
}

/// Tells every worker the nodes of each graph whose nodes changed. The PCA filter waits for `sampled`.
pub fn nodes<'s>(
    instances: Signal<'s>,
    sampled: Option<&Signal<'s>>,
    needs: GraphNeeds,
) -> Mail<'s, NodeWords> {
    let mut counter = TokenCounter::default();
    let by_segment = |local: &mut Local, _| {
        let segments = local.wave.changes.chunk_by(|a, b| a.segment == b.segment);
        Ok(segments
            .scan(0, |start, changes| Some(std::mem::replace(start, *start + changes.len())..*start))
            .collect())
    };
    let mut counted = instances
        .in_steps("nodes", by_segment, move |local, changes, out| {
            count(local, changes, &needs, &mut counter, out)
        })
        .apply("nodes", |local, (target, words)| {
            let room = local.census_room();
            let owned = local.wave.own(target);
            owned.touched = true;
            owned.census.add(&words, room, &mut local.shard.stash)
        });
    if let Some(sampled) = sampled {
        counted = counted.after(sampled);
    }
    let mut chosen = counted.gather("nodes", move |Local { wave, totals, .. }, _, out| {
        for (&target, owned) in &mut wave.owned {
            owned.touched |= needs.depth > 1 && totals.changed;
            if owned.touched {
                choose(owned, &wave.targets.list[target], &needs)?;
                out.broadcast((target, Arc::new(Flat(owned.nodes.words.clone()))));
            }
        }
        Ok(())
    });
    for _ in 1..needs.depth {
        chosen = widen(chosen, needs);
    }
    chosen
}

fn count(
    local: &Local,
    changes: std::ops::Range<usize>,
    needs: &GraphNeeds,
    counter: &mut TokenCounter,
    out: &mut Outbox<Counts>,
) -> Result<()> {
    let changes = &local.wave.changes[changes];
    let opened = local.shard.held[changes[0].segment].segment.open()?;
    let mut view = opened.view();
    view.spellings.expect_reads(changes.iter().map(|change| change.rows.len()).sum());
    for change in changes {
        let (target, sign) = (&local.wave.targets.list[change.target], i64::from(change.sign));
        let rows = contexts(&view, change.rows.clone(), target, needs);
        let mut counts = WordCounts::default();
        counter.add(&view, &rows);
        counter.drain(&view, |word, count, spelling| counts.push(word, sign * count, spelling));
        out.send(local.owner(change.target), (change.target, counts));
    }
    Ok(())
}

fn choose(owned: &mut Owned, target: &Target, needs: &GraphNeeds) -> Result<()> {
    let relevant = needs.pca.then(|| pca::relevant_words(&owned.sample));
    owned.census.shrink();
    let chosen = owned.census.commonest(needs.max_nodes, |word, count| {
        count as u64 >= needs.min_count
            && !target.owns(word)
            && relevant.as_ref().is_none_or(|relevant| relevant.contains(&word))
    })?;
    owned.nodes = in_order(chosen.iter().collect());
    Ok(())
}

fn in_order(mut chosen: Vec<(Word, i64, &str)>) -> Nodes {
    chosen.sort_unstable_by_key(|node| node.0);
    Nodes {
        words: chosen.iter().map(|node| node.0).collect(),
        spellings: chosen.iter().map(|node| node.2).collect(),
        counts: chosen.iter().map(|node| node.1 as u64).collect(),
    }
}

/// Fills each graph's spare room with the commonest neighbours of its nodes: one more step from the target.
fn widen(nodes: Mail<'_, NodeWords>, needs: GraphNeeds) -> Mail<'_, NodeWords> {
    let mut counter = TokenCounter::default();
    let with_room = move |local: &mut Local, mut lists: Vec<NodeWords>| {
        lists.retain(|(_, words)| words.len() < needs.max_nodes);
        let sets = lists.iter().map(|(target, words)| (*target, Rc::new(words.iter().copied().collect())));
        let segments = 0..local.shard.held.len();
        Ok(sets
            .flat_map(|(target, words)| segments.clone().map(move |at| (at, target, Rc::clone(&words))))
            .collect())
    };
    let neighbours =
        nodes.in_steps("nodes", with_room, move |local, task: (usize, usize, Rc<WordSet>), out| {
            let (segment, target, words) = task;
            let held = &local.shard.held[segment];
            let opened = held.segment.open()?;
            let view = opened.view();
            let is_node: Vec<bool> = view.words.iter().map(|word| words.contains(word)).collect();
            let has_node =
                |row: &usize| view.tokens_of(*row).iter().any(|token| token.kept() && is_node[token.index()]);
            counter
                .add(&view, &held.rows(COUNTED).filter(has_node).map(|row| row as u32).collect::<Vec<_>>());
            let mut counts = WordCounts::default();
            counter.drain(&view, |word, count, spelling| counts.push(word, count, spelling));
            out.send(local.owner(target), (target, counts));
            Ok(())
        });
    let receive = |local: &mut Local, far: &mut BTreeMap<usize, Census>, (target, counts)| {
        far.entry(target).or_default().add(&counts, local.census_room(), &mut local.shard.stash)
    };
    neighbours.fold("nodes", BTreeMap::new(), receive, move |local, far, out| {
        let touched = local.wave.owned.iter().filter(|(_, owned)| owned.touched);
        for number in touched.map(|(number, _)| *number).collect::<Vec<_>>() {
            let nodes = widened(local, number, far.remove(&number).unwrap_or_default(), &needs)?;
            out.broadcast((number, Arc::new(Flat(nodes.words.clone()))));
            local.wave.own(number).nodes = nodes;
        }
        Ok(Flow::Done)
    })
}

/// A target's nodes, and as many of the commonest `far` words as there is room for.
fn widened(local: &mut Local, number: usize, mut far: Census, needs: &GraphNeeds) -> Result<Nodes> {
    let (room, target) = (local.census_room(), &local.wave.targets.list[number]);
    let Owned { census, nodes: Nodes { words, spellings, counts }, .. } = &local.wave.owned[&number];
    // The target's own neighbours have had their chance, and a count below 0 rules a word out.
    census.for_each(|near| {
        let barred = near.iter().filter(|near| near.1 > 0).map(|(word, ..)| (word, i64::MIN, ""));
        far.add(&barred.collect(), room, &mut local.shard.stash)
    })?;
    let is_new = |word, _| words.binary_search(&word).is_err() && !target.owns(word);
    let chosen = far.commonest(needs.max_nodes - words.len(), is_new)?;
    let old = (0..words.len()).map(|node| (words[node], counts[node] as i64, spellings.get(node)));
    Ok(in_order(chosen.iter().map(|(word, _, spelling)| (word, 0, spelling)).chain(old).collect()))
}
