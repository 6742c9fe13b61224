//! The commonest words of the corpus, or of a part of it chosen by hash.

use std::sync::Arc;

use super::engine::Local;
use super::stage::{Flow, Mail, Signal};
use crate::corpus::census::{Census, TokenCounter, WordCounts};
use crate::corpus::keys::part_of;
use crate::corpus::{COUNTED, Held, View};

/// Which words are wanted.
#[derive(Clone, Copy, Debug)]
pub struct Ask {
    /// At most this many.
    pub most: usize,
    /// Each in at least this many distinct posts.
    pub min_count: i64,
    /// The corpus is halved this many times.
    pub halvings: u32,
}

/// The rows that count and are left after `halvings`, which go by the low half of a text's key.
pub fn pool(held: &Held, view: &View<'_>, halvings: u32) -> Vec<u32> {
    let (mut rows, mut used) = (vec![0; held.segment.rows() + 1], 0);
    for (row, (marks, key)) in held.marks().iter().zip(view.text_keys).enumerate() {
        rows[used] = row as u32;
        used += usize::from((marks & COUNTED != 0) & (key.trailing_zeros() >= halvings));
    }
    rows.truncate(used);
    rows
}

/// In each epoch in which `ask` wants them, sends every worker shares that hold the commonest words between them.
pub fn commonest<'s>(
    start: Signal<'s>,
    name: &'static str,
    ask: impl Fn(&Local) -> Option<Ask> + Copy + 'static,
) -> Mail<'s, Arc<WordCounts>> {
    let mut counter = TokenCounter::default();
    let plan = move |local: &mut Local, _| {
        Ok(ask(local)
            .iter()
            .flat_map(|ask| (0..local.shard.held.len()).map(|at| (at, ask.halvings)))
            .collect())
    };
    let counts = start.in_steps(name, plan, move |local, (segment, halvings): (usize, u32), out| {
        let held = &local.shard.held[segment];
        let opened = held.segment.open()?;
        let mut view = opened.view();
        view.spellings.expect_reads(held.segment.rows() >> halvings);
        counter.add(&view, &pool(held, &view, halvings));
        let mut counts = vec![WordCounts::default(); local.peers];
        counter.drain(&view, |word, count, spelling| {
            counts[part_of(word.0, local.peers)].push(word, count, spelling)
        });
        out.send_each(counts, |counts| counts.words.is_empty());
        Ok(())
    });
    let receive = |Local { shard, .. }: &mut Local, census: &mut Census, counts: WordCounts| {
        census.add(&counts, 2 * shard.memory.scratch(), &mut shard.stash)
    };
    counts.fold(name, Census::default(), receive, move |local, census, out| {
        if let Some(ask) = ask(local) {
            let chosen = std::mem::take(census).commonest(ask.most, |_, count| count >= ask.min_count)?;
            out.broadcast(Arc::new(chosen));
        }
        Ok(Flow::Done)
    })
}

/// The `most` commonest words of the workers' shares, commonest first; equals go by their bytes.
pub fn ranked(shares: &[Arc<WordCounts>], most: usize) -> WordCounts {
    let chosen =
        shares.iter().flat_map(|share| share.iter()).collect::<WordCounts>().commonest(most, |_, _| true);
    let mut words: Vec<_> = chosen.iter().collect();
    // Most comparisons are between equal counts, and are settled by the first bytes.
    words.sort_by_cached_key(|&(_, count, spelling)| {
        let head: [u8; 8] = std::array::from_fn(|at| spelling.as_bytes().get(at).copied().unwrap_or(0));
        (std::cmp::Reverse(count), u64::from_be_bytes(head), spelling)
    });
    words.into_iter().collect()
}
