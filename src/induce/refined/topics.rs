//! Small, pure groups of posts: one for each phrase, and one for each of the medoid loop's seeds.
//!
//! Posts move softly to the groups that two kinds of evidence favour: the cosine of a post's point with
//! a group's centre, and naive Bayes on the terms that it shares with others. No post votes for itself.

use multiversion::multiversion;

use super::phrases::{MOST_PHRASES, Phrases};
use super::posts::Posts;
use super::seeds::Seeds;
use super::terms::Use;
use super::views::Points;
use crate::columns::Lists;
use crate::induce::lanes::{Lanes, total};

/// The most groups that start from seeds. They take the first lanes, and the phrases the others.
pub const MOST_SEEDS: usize = 16;
/// The most groups.
pub const GROUPS: usize = MOST_SEEDS + MOST_PHRASES;
/// The log-odds that a cosine of 1 with a group's centre is worth.
pub const COSINE: f32 = 4.0;
/// What it costs a post, in log-odds, to join the group of a phrase that it does not have.
pub const OUTSIDER: f32 = 1.0;
/// Words in a post are not independent, so the votes of naive Bayes are discounted.
const TRUST: f32 = 0.5;
/// How much of its old shares a post keeps in a round, so that pairs of posts do not swap for ever.
const INERTIA: f32 = 0.3;
/// The rounds in which phrases are on trial, and those after.
const TRIAL_ROUNDS: usize = 6;
const ROUNDS: usize = 10;
/// A phrase passes its trial if this share of its posts are then in one group.
const HOLD: f32 = 0.8;
/// What is added to a score to rule it out.
pub const NEVER: f32 = -1e6;

/// A number for each group.
pub type Shares = Lanes<GROUPS>;

/// Each seat's group, as a number below [`GROUPS`]. Drops from `phrases` those that do not hold together.
pub fn find(posts: &Posts, points: &Points, phrases: &mut Phrases, seeds: &Seeds) -> Vec<usize> {
    let phrase_share = |phrase: usize| Shares::only(MOST_SEEDS + phrase);
    let start = |(phrase, &share): (&Option<usize>, &Shares)| phrase.map_or(share, phrase_share);
    let mut shares: Vec<Shares> = phrases.of_seat.iter().zip(&seeds.shares).map(start).collect();
    let costs = Lanes(std::array::from_fn(|group| match group.checked_sub(MOST_SEEDS) {
        None if group < seeds.medoids.len().max(1) => 0.0,
        Some(phrase) if phrase < phrases.terms.len() => -OUTSIDER,
        _ => NEVER,
    }));
    let (shared, terms) = shared_terms(posts);
    let mut search = Search { points, weights: &posts.panel.weights, shared, terms, costs };

    // At first every post may move. The posts of a pair like "big fan", which has no one sense, then scatter.
    (0..TRIAL_ROUNDS).for_each(|_| reassign(&search, &mut shares, &vec![None; posts.seats()]));
    for phrase in 0..phrases.terms.len() {
        let seats: Vec<usize> =
            (0..posts.seats()).filter(|&seat| phrases.of_seat[seat] == Some(phrase)).collect();
        let holds =
            total(seats.iter().map(|&seat| Shares::only(shares[seat].best()))).shares().greatest() >= HOLD;
        if holds {
            seats.iter().for_each(|&seat| shares[seat] = phrase_share(phrase));
        } else {
            search.costs.0[MOST_SEEDS + phrase] = NEVER;
            seats.iter().for_each(|&seat| phrases.of_seat[seat] = None);
        }
    }
    (0..ROUNDS).for_each(|_| reassign(&search, &mut shares, &phrases.of_seat));
    shares.iter().map(|share| share.best()).collect()
}

/// Halves the largest group until there are at least `fewest`, which is at most [`MOST_SEEDS`] and the number of seats.
pub fn split(groups: &mut [usize], points: &Points, fewest: usize) {
    let points: Vec<&[f32]> = points.iter().collect();
    loop {
        let sizes = total(groups.iter().map(|&group| Shares::only(group)));
        if sizes.0.iter().filter(|&&size| size > 0.0).count() >= fewest {
            return;
        }
        let empty = sizes.0.iter().position(|&size| size == 0.0).expect("a lane is free");
        let mut seats: Vec<usize> = (0..groups.len()).filter(|&seat| groups[seat] == sizes.best()).collect();
        let pivot = points[seats[0]];
        let likeness = |seat: usize| pivot.iter().zip(points[seat]).map(|(a, b)| a * b).sum::<f32>();
        seats.sort_by(|&a, &b| likeness(b).total_cmp(&likeness(a)));
        seats[..seats.len() / 2].iter().for_each(|&seat| groups[seat] = empty);
    }
}

struct Search<'a> {
    points: &'a Points,
    weights: &'a [f32],
    /// Each seat's terms that another seat has too, numbered afresh below `terms`.
    shared: Lists<Use>,
    terms: usize,
    /// What it costs to join each group.
    costs: Shares,
}

fn shared_terms(posts: &Posts) -> (Lists<Use>, usize) {
    let Posts { terms, panel, .. } = posts;
    let mut counts = vec![0_u32; terms.terms.len()];
    panel.posts.iter().flat_map(|&post| terms.post(post)).for_each(|used| counts[used.term as usize] += 1);
    let (mut numbers, mut shared, mut next) = (vec![None; counts.len()], Lists::default(), 0);
    for &post in &panel.posts {
        for used in terms.post(post).filter(|used| counts[used.term as usize] > 1) {
            let term = *numbers[used.term as usize].get_or_insert_with(|| {
                next += 1;
                next - 1
            });
            shared.values.push(Use { term, weight: used.weight });
        }
        shared.close();
    }
    (shared, next as usize)
}

/// One over each group's share of all `counts`.
#[inline(always)]
pub fn fair_scale<const N: usize>(counts: &[Lanes<N>]) -> Lanes<N> {
    Lanes::all(1.0) / total(counts.iter().copied()).shares().at_least(1e-6)
}

/// A term's log-odds for each group, from its `counts` in them. Each has had its fair share of one more use.
#[inline(always)]
pub fn vote<const N: usize>(counts: Lanes<N>, fair_scale: Lanes<N>) -> Lanes<N> {
    (counts * fair_scale + Lanes::all(1.0)).ln() * TRUST
}

/// The log-odds of groups of these `sizes` before any word is read.
#[inline(always)]
pub fn prior<const N: usize>(sizes: Lanes<N>) -> Lanes<N> {
    sizes.shares().ln() * TRUST
}

/// For each axis of the points, each group's sum under `masses`.
#[inline(always)]
pub fn centres<const N: usize>(points: &Points, masses: &[Lanes<N>]) -> Vec<Lanes<N>> {
    let mut centres = vec![Lanes::default(); points.width];
    for (point, &mass) in points.iter().zip(masses) {
        for (centre, &value) in centres.iter_mut().zip(point) {
            *centre += mass * value;
        }
    }
    centres
}

/// A point's dot product with each group's centre.
#[inline(always)]
pub fn pull<const N: usize>(centres: &[Lanes<N>], point: &[f32]) -> Lanes<N> {
    // Two sums at once keep the processor's adders busy.
    let (mut even, mut odd) = (Lanes::default(), Lanes::default());
    let ((pairs, last), (values, last_value)) = (centres.as_chunks::<2>(), point.as_chunks::<2>());
    for (centres, values) in pairs.iter().zip(values) {
        even += centres[0] * values[0];
        odd += centres[1] * values[1];
    }
    for (&centre, &value) in last.iter().zip(last_value) {
        even += centre * value;
    }
    even + odd
}

/// Moves every post that has no phrase towards the groups that suit it.
#[multiversion(targets = "simd")]
fn reassign(search: &Search, shares: &mut [Shares], phrases: &[Option<usize>]) {
    let (mut masses, mut counts) = (shares.to_vec(), vec![Shares::default(); search.terms]);
    for (seat, &share) in shares.iter().enumerate() {
        masses[seat] = share * search.weights[seat];
        for used in search.shared.get(seat) {
            counts[used.term as usize] += share * used.weight;
        }
    }
    let (centres, scale) = (centres(search.points, &masses), fair_scale(&counts));
    let squares = total(centres.iter().map(|&centre| centre * centre));
    let start = prior(total(shares.iter().copied())) + search.costs;
    for (seat, point) in search.points.iter().enumerate() {
        if phrases[seat].is_some() {
            continue;
        }
        let (share, mass, pull) = (shares[seat], masses[seat], pull(&centres, point));
        let others = pull - mass * search.points.squares[seat];
        let cosines = others / (squares - mass * (pull + others)).at_least(0.01).map(f32::sqrt);
        let mut score = start + cosines * COSINE;
        for used in search.shared.get(seat) {
            score += vote(counts[used.term as usize] - share * used.weight, scale) * used.weight;
        }
        shares[seat] = share * INERTIA + score.softmax() * (1.0 - INERTIA);
    }
}
