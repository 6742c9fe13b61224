//! Small, pure groups of posts: one for each phrase, and one for each of the medoid loop's seeds.
//!
//! Posts move softly to the groups that two kinds of evidence favour: the cosine of a post's point with
//! a group's centre, and naive Bayes on the terms that it shares with others. No post votes for itself.
//! They move one at a time, and each sees the moves before it, so that a few rounds are enough.

use multiversion::multiversion;

use super::phrases::Phrases;
use super::posts::Posts;
use super::seeds::Seeds;
use super::terms::Use;
use super::views::Points;
use crate::columns::Lists;
use crate::induce::lanes::{Lanes, total};

/// The most groups. Those that start from seeds come first, and those of the phrases last.
pub const GROUPS: usize = 32;
/// The most groups that start from seeds, if the phrases leave room for them.
pub const MOST_SEEDS: usize = 24;
/// The log-odds that a cosine of 1 with a group's centre is worth.
pub const COSINE: f32 = 4.0;
/// What it costs a post, in log-odds, to join the group of a phrase that it does not have.
pub const OUTSIDER: f32 = 1.0;
/// Words in a post are not independent, so the votes of naive Bayes are discounted.
const TRUST: f32 = 0.5;
/// A post stays as it is unless one of its shares would change by this much.
const LEAST_MOVE: f32 = 0.05;
/// Each group counts as having this many more posts, so that a small one can still draw those that suit it.
const HEAD_START: f32 = 2.0;
/// While posts move, a group's size counts this many times as much as it does for a label. Groups then keep the uneven
/// sizes that their seeds gave them.
const GRAVITY: f32 = 1.5;
/// The rounds in which phrases are on trial, and those after.
const TRIAL_ROUNDS: usize = 2;
const ROUNDS: usize = 3;
/// A phrase passes its trial if this share of its posts are then in one group.
const HOLD: f32 = 0.6;
/// What is added to a score to rule it out.
pub const NEVER: f32 = -1e6;

/// A number for each group.
pub type Shares = Lanes<GROUPS>;

/// Each seat's group, as a number below [`GROUPS`]. Drops from `phrases` those that do not hold together.
pub fn find(posts: &Posts, points: &Points, phrases: &mut Phrases, seeds: &Seeds) -> Vec<usize> {
    let first_phrase = phrases.first_group();
    let costs = Lanes(std::array::from_fn(|group| match group {
        _ if group >= first_phrase => -OUTSIDER,
        _ if group < seeds.medoids.len().max(1) => 0.0,
        _ => NEVER,
    }));
    let start = |(phrase, seed): (&Option<usize>, &Option<usize>)| {
        phrase.map(|phrase| first_phrase + phrase).or(*seed)
    };
    let starts: Vec<Option<usize>> = phrases.of_seat.iter().zip(&seeds.of_seat).map(start).collect();
    let mut search = Search::new(posts, points, &starts, costs);

    // At first every post may move. The posts of a pair like "big fan", which has no one sense, then scatter.
    (0..TRIAL_ROUNDS).for_each(|_| reassign(&mut search, &vec![None; posts.seats()]));
    for phrase in 0..phrases.terms.len() {
        let seats: Vec<usize> =
            (0..posts.seats()).filter(|&seat| phrases.of_seat[seat] == Some(phrase)).collect();
        let spread = total(seats.iter().map(|&seat| Shares::only(search.shares[seat].best())));
        if spread.shares().greatest() >= HOLD {
            gather(&mut search, &seats, first_phrase + phrase);
        } else {
            search.costs.0[first_phrase + phrase] = NEVER;
            seats.iter().for_each(|&seat| phrases.of_seat[seat] = None);
        }
    }
    (0..ROUNDS).for_each(|_| reassign(&mut search, &phrases.of_seat));
    search.shares.iter().map(|share| share.best()).collect()
}

/// Halves the largest group until there are at least `fewest`, which is at most 16 and the number of seats.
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

/// How the seats divide among the groups, and the sums that follow from that.
struct Search<'a> {
    points: &'a Points,
    weights: &'a [f32],
    /// Each seat's terms that another seat has too, numbered afresh.
    shared: Lists<Use>,
    /// What it costs to join each group.
    costs: Shares,
    /// How each seat divides among the groups.
    shares: Vec<Shares>,
    /// Each group's uses of each shared term, and of all of them.
    counts: Vec<Shares>,
    uses: Shares,
    /// The groups' [`centres`].
    centres: Vec<Shares>,
}

impl<'a> Search<'a> {
    /// Puts each seat in the group that it starts in, if it has one.
    fn new(posts: &'a Posts, points: &'a Points, starts: &[Option<usize>], costs: Shares) -> Search<'a> {
        let ((shared, terms), weights) = (shared_terms(posts), &posts.panel.weights);
        let (mut shares, mut counts) =
            (vec![Shares::default(); starts.len()], vec![Shares::default(); terms]);
        for (seat, &start) in starts.iter().enumerate() {
            let Some(group) = start else { continue };
            shares[seat].0[group] = 1.0;
            shared.get(seat).iter().for_each(|used| counts[used.term as usize].0[group] += used.weight);
        }
        let (uses, centres) =
            (total(counts.iter().copied()), centres(points, starts.iter().copied(), weights));
        Search { points, weights, shared, costs, shares, counts, uses, centres }
    }

    /// Gives a seat these shares.
    #[inline(always)]
    fn place(&mut self, seat: usize, shares: Shares) {
        let (change, mut weight) = (shares - self.shares[seat], 0.0);
        self.shares[seat] = shares;
        for used in self.shared.get(seat) {
            self.counts[used.term as usize] += change * used.weight;
            weight += used.weight;
        }
        self.uses += change * weight;
        let mass = change * self.weights[seat];
        for (centre, &value) in self.centres.iter_mut().zip(self.points.get(seat)) {
            *centre += mass * value;
        }
    }
}

/// Each seat's terms that another seat has too, numbered afresh, and how many such terms there are.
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

/// One over each group's share of all `uses` of terms.
#[inline(always)]
pub fn fair_scale<const N: usize>(uses: Lanes<N>) -> Lanes<N> {
    Lanes::all(1.0) / uses.shares().at_least(1e-6)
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

/// For each axis of the points, each group's weighted sum.
pub fn centres<const N: usize>(
    points: &Points,
    groups: impl Iterator<Item = Option<usize>>,
    weights: &[f32],
) -> Vec<Lanes<N>> {
    let mut sums = vec![0.0; N * points.width];
    for ((point, group), weight) in points.iter().zip(groups).zip(weights) {
        let Some(group) = group else { continue };
        sums[group * points.width..].iter_mut().zip(point).for_each(|(sum, value)| *sum += value * weight);
    }
    (0..points.width)
        .map(|axis| Lanes(std::array::from_fn(|group| sums[group * points.width + axis])))
        .collect()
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

/// Moves these seats wholly into a group.
#[multiversion(targets = "simd")]
fn gather(search: &mut Search, seats: &[usize], group: usize) {
    for &seat in seats {
        search.place(seat, Shares::only(group));
    }
}

/// Moves every post that has no phrase to the groups that suit it.
#[multiversion(targets = "simd")]
fn reassign(search: &mut Search, phrases: &[Option<usize>]) {
    let mut squares = total(search.centres.iter().map(|&centre| centre * centre));
    let mut scale = fair_scale(search.uses);
    let sizes = total(search.shares.iter().copied()) + Shares::all(HEAD_START);
    let start = prior(sizes) * GRAVITY + search.costs;
    for (seat, point) in search.points.iter().enumerate() {
        if phrases[seat].is_some() {
            continue;
        }
        let (old, weight, square) = (search.shares[seat], search.weights[seat], search.points.squares[seat]);
        let (mass, pull) = (old * weight, pull(&search.centres, point));
        let others = pull - mass * square;
        let cosines = others / (squares - mass * (pull + others)).at_least(0.01).map(f32::sqrt);
        let mut score = start + cosines * COSINE;
        for used in search.shared.get(seat) {
            score += vote(search.counts[used.term as usize] - old * used.weight, scale) * used.weight;
        }
        let new = score.softmax();
        if (new - old).map(f32::abs).greatest() > LEAST_MOVE {
            search.place(seat, new);
            let change = (new - old) * weight;
            squares += change * (pull * 2.0 + change * square);
            scale = fair_scale(search.uses);
        }
    }
}
