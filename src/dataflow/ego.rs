//! Keeps the nodes of each target's ego graph current, from changes to its words' counts.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::engine::Local;
use super::stage::{Mail, Outbox, Signal};
use super::wave::Owned;
use crate::Result;
use crate::columns::Flat;
use crate::corpus::census::{Census, TokenCounter, WordCounts};
use crate::corpus::{COUNTED, View};
use crate::graph::{Nodes, pca};
use crate::induce::GraphNeeds;
use crate::target::Target;
use crate::text::{Token, Word, WordSet};

/// A change to how many of a target's posts there are, and to how many have each word.
#[derive(Clone, Serialize, Deserialize)]
struct Counts {
    target: usize,
    contexts: i64,
    words: WordCounts,
}

/// A target and the nodes of its graph, in order.
pub type NodeWords = (usize, Arc<Flat<Word>>);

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
        .apply("nodes", |local, Counts { target, contexts, words }| {
            let owned = local.wave.own(target);
            owned.touched = true;
            owned.nodes.contexts = owned.nodes.contexts.wrapping_add_signed(contexts);
            owned.census.add(&words);
            Ok(())
        });
    if let Some(sampled) = sampled {
        counted = counted.after(sampled);
    }
    let mut chosen = counted.gather("nodes", move |Local { wave, totals, .. }, _, out| {
        for (&target, owned) in &mut wave.owned {
            owned.touched |= needs.depth > 1 && totals.changed;
            if owned.touched {
                choose(owned, &wave.targets.list[target], &needs);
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
        let mut counts = Counts {
            target: change.target,
            contexts: sign * rows.len() as i64,
            words: WordCounts::default(),
        };
        counter.add(&view, &rows);
        counter.drain(&view, |word, count, spelling| counts.words.push(word, sign * count, spelling));
        out.send(local.owner(change.target), counts);
    }
    Ok(())
}

fn choose(owned: &mut Owned, target: &Target, needs: &GraphNeeds) {
    let relevant = needs.pca.then(|| pca::relevant_words(&owned.sample));
    owned.census.shrink();
    let chosen = owned.census.commonest(needs.max_nodes, |word, count| {
        count as u64 >= needs.min_count
            && !target.owns(word)
            && relevant.as_ref().is_none_or(|relevant| relevant.contains(&word))
    });
    owned.nodes = in_order(chosen, owned.nodes.contexts);
}

fn in_order(mut chosen: Vec<(Word, i64, &str)>, contexts: u64) -> Nodes {
    chosen.sort_unstable_by_key(|node| node.0);
    Nodes {
        words: chosen.iter().map(|node| node.0).collect(),
        spellings: chosen.iter().map(|node| node.2).collect(),
        counts: chosen.iter().map(|node| node.1 as u64).collect(),
        contexts,
    }
}

/// Fills each graph's spare room with the commonest neighbours of its nodes: one more step from the target.
fn widen(nodes: Mail<'_, NodeWords>, needs: GraphNeeds) -> Mail<'_, NodeWords> {
    let mut counter = TokenCounter::default();
    let with_room = move |_: &mut Local, mut lists: Vec<NodeWords>| {
        lists.retain(|(_, words)| words.len() < needs.max_nodes);
        Ok(lists)
    };
    let neighbours = nodes.in_steps("nodes", with_room, move |local, (target, words): NodeWords, out| {
        let words: WordSet = words.iter().copied().collect();
        for held in &local.shard.held {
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
        }
        Ok(())
    });
    neighbours.gather("nodes", move |Local { wave, .. }, counts: Vec<(usize, WordCounts)>, out| {
        for (&number, owned) in wave.owned.iter_mut().filter(|(_, owned)| owned.touched) {
            let mut far = Census::default();
            counts.iter().filter(|counts| counts.0 == number).for_each(|counts| far.add(&counts.1));
            let Nodes { words, spellings, counts, contexts } = &owned.nodes;
            let mut chosen = far.commonest(needs.max_nodes - words.len(), |word, _| {
                owned.census.count(word) == 0
                    && words.binary_search(&word).is_err()
                    && !wave.targets.list[number].owns(word)
            });
            chosen.iter_mut().for_each(|node| node.1 = 0);
            chosen
                .extend((0..words.len()).map(|node| (words[node], counts[node] as i64, spellings.get(node))));
            owned.nodes = in_order(chosen, *contexts);
            out.broadcast((number, Arc::new(Flat(owned.nodes.words.clone()))));
        }
        Ok(())
    })
}
