//! Sharing out posts so that each row of the graph meets the posts that it is counted over.
//!
//! A post is its words' numbers in order, and a row counts the words before its own. So a bin needs
//! a post only as far as the last of the bin's words.

use crate::columns::Lists;
use crate::graph::pairs::Id;

/// Copies each post to the bins of its words.
pub struct Dealer {
    /// Each row's bin, or the spare one after the last.
    bin_of: Vec<u32>,
    lengths: Vec<usize>,
    hands: Vec<Lists<u32>>,
}

impl Dealer {
    /// A dealer to `bins` bins, given the bin of each row that has one.
    pub fn new(bins: usize, bin_of: impl Iterator<Item = Option<usize>>) -> Dealer {
        let bin_of = bin_of.map(|bin| bin.unwrap_or(bins) as u32).collect();
        Dealer { bin_of, lengths: vec![0; bins + 1], hands: vec![Lists::default(); bins] }
    }

    /// Deals a post, and returns how many numbers that copied.
    #[inline]
    pub fn deal(&mut self, post: &[u32]) -> usize {
        let Dealer { bin_of, lengths, hands } = self;
        for (at, id) in post.iter().enumerate().skip(1) {
            lengths[bin_of[id.at()].at()] = at + 1;
        }
        let (bins, mut copied) = (hands.len(), 0);
        let mut send = |bin: usize| {
            if let (length @ 1.., Some(hand)) = (std::mem::take(&mut lengths[bin]), hands.get_mut(bin)) {
                hand.push(&post[..length]);
                copied += length;
            }
        };
        if bins <= 8 {
            (0..bins).for_each(send);
        } else {
            post.iter().skip(1).for_each(|id| send(bin_of[id.at()].at()));
        }
        copied
    }

    /// Takes away the bins that have posts, with their numbers.
    pub fn take(&mut self) -> impl Iterator<Item = (usize, Lists<u32>)> {
        self.hands.iter_mut().map(std::mem::take).enumerate().filter(|(_, posts)| !posts.is_empty())
    }
}

/// Sorts distinct numbers. A few are placed by counting the smaller ones, which takes no branch.
#[inline]
pub fn sort_distinct(ids: &[u32], sorted: &mut Vec<u32>) {
    sorted.clear();
    sorted.extend_from_slice(ids);
    let mut padded = [i32::MAX; 16];
    if ids.len() > padded.len() {
        return sorted.sort_unstable();
    }
    padded.iter_mut().zip(ids).for_each(|(slot, id)| *slot = *id as i32);
    for &id in ids {
        sorted[padded.iter().map(|other| u32::from(*other < id as i32)).sum::<u32>() as usize] = id;
    }
}
