//! One target's terms as sparse vectors over the neighbours that matter most to its posts.
//!
//! A term's vector is its profile in the thesaurus, plus its profile among the target's own posts.
//! The second stands in for words that the thesaurus lacks, and keeps a large corpus on other
//! matters from drowning what a word means here.

use super::panel::Panel;
use super::terms::Terms;
use super::thesaurus::{Lexicon, Meaning, Neighbour, excess, profile_scale};
use crate::columns::{Lists, prefetch};

/// The number of axes.
pub const AXES: usize = 512;
/// In a corpus this many times the size of the panel, the panel's own profiles have half their
/// full weight. In a much smaller one the thesaurus already says what they would.
const DILUTION: f32 = 200.0;
/// That full weight, beside the thesaurus's profile and in its place.
const BESIDE: f32 = 2.5;
const INSTEAD: f32 = 0.6;

/// A term's value on one axis.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coordinate {
    /// The axis.
    pub axis: u16,
    /// The value, in units of 1 / 65,535.
    pub value: u16,
}

/// Each term's vector.
pub fn vectors(
    terms: &Terms,
    meanings: &[Meaning],
    panel: &Panel,
    weights: &[f32],
    lexicon: &Lexicon,
) -> Lists<Coordinate> {
    let (own, ids) = own_profiles(terms, meanings, panel, lexicon);
    let profiles = |term: usize| {
        // The thesaurus is far larger than the cache, and terms are taken in order.
        let soon = meanings.get(term + 4).map_or(&[][..], |meaning| meaning.profile);
        soon.iter().step_by(16).for_each(|neighbour| prefetch(neighbour));
        [meanings[term].profile, own.get(term)]
    };
    let mut strengths = vec![0.0; terms.terms.len()];
    for (&post, weight) in panel.posts.iter().zip(weights) {
        terms
            .stems
            .get(post)
            .iter()
            .for_each(|used| strengths[used.term as usize] += weight * terms.strength(used));
    }
    let mut masses = vec![0.0_f32; ids];
    for (term, &strength) in strengths.iter().enumerate().filter(|&(_, &strength)| strength > 0.0) {
        for profile in profiles(term) {
            profile.iter().for_each(|neighbour| {
                masses[usize::from(neighbour.id)] += strength * f32::from(neighbour.weight)
            });
        }
    }
    let axes = heaviest(&masses);
    let (mut vectors, mut kept) = (Lists::default(), vec![Coordinate::default(); ids + AXES]);
    for term in 0..terms.terms.len() {
        let mut length = 0;
        for profile in profiles(term) {
            for neighbour in profile {
                // Written before it is judged, as a branch here would be mispredicted half the time.
                let axis = axes[usize::from(neighbour.id)];
                kept[length] = Coordinate { axis, value: neighbour.weight };
                length += usize::from(axis != u16::MAX);
            }
        }
        vectors.push(&kept[..length]);
    }
    vectors
}

/// For each id, its axis if it is among the heaviest, or else `u16::MAX`.
fn heaviest(masses: &[f32]) -> Vec<u16> {
    // The leading bits of positive numbers sort as the numbers do.
    let mut ranked: Vec<u32> =
        masses.iter().zip(0..).map(|(mass, id)| mass.to_bits() & !0xffff | id).collect();
    if ranked.len() > AXES {
        ranked.select_nth_unstable_by(AXES, |a, b| b.cmp(a));
        ranked.truncate(AXES);
    }
    ranked.sort_unstable();
    let mut axes = vec![u16::MAX; masses.len()];
    ranked.iter().zip(0..).for_each(|(&entry, axis)| axes[usize::from(entry as u16)] = axis);
    axes
}

/// Each term's neighbours in the panel, and the number of ids: stems that the lexicon lacks get new ones.
fn own_profiles(
    terms: &Terms,
    meanings: &[Meaning],
    panel: &Panel,
    lexicon: &Lexicon,
) -> (Lists<Neighbour>, usize) {
    let (pool, mut ids) = (lexicon.posts as f32, lexicon.words.len());
    let repeated = |term: &usize| panel.counts[*term] > 1;
    let stems = |post: usize| terms.stems.get(post).iter().map(|used| used.term as usize);
    let holders = Lists::grouped(
        meanings.len(),
        panel
            .posts
            .iter()
            .flat_map(|&post| stems(post).filter(repeated).map(move |term| (term, post as u32))),
    );
    let mut new_id = || u16::try_from(ids).ok().inspect(|_| ids += 1);
    let numbers: Vec<Option<u16>> = (0..meanings.len())
        .map(|term| repeated(&term).then(|| meanings[term].stem.or_else(&mut new_id))?)
        .collect();
    let length =
        panel.counts.iter().map(|&count| u32::from(count)).sum::<u32>() as f32 / panel.posts.len() as f32;
    let dilution = pool / (pool + DILUTION * panel.posts.len() as f32);
    let (mut profiles, mut together, mut met, mut found) =
        (Lists::default(), vec![0_u32; meanings.len()], Vec::new(), Vec::new());
    for (term, posts) in holders.iter().enumerate() {
        let mut pairs = 0;
        for other in posts.iter().flat_map(|&post| stems(post as usize)) {
            if together[other] == 0 {
                met.push(other);
            }
            together[other] += 1;
            pairs += 1;
        }
        found.clear();
        found.extend(met.drain(..).filter_map(|other| {
            let expected = pairs as f32 * terms.terms[other].rate / length;
            let excess = excess(std::mem::take(&mut together[other]), expected.sqrt());
            Some((numbers[other]?, excess)).filter(|_| excess > 0.0)
        }));
        // The more of a word's posts are the target's, the more they say about it.
        let share = posts.len() as f32 / meanings[term].count.max(posts.len() as u32) as f32;
        let weight =
            if meanings[term].profile.is_empty() { INSTEAD } else { BESIDE * dilution * share.sqrt() };
        let scale = weight * profile_scale(pairs);
        profiles
            .values
            .extend(found.iter().map(|&(id, excess)| Neighbour { id, weight: (excess * scale) as u16 }));
        profiles.close();
    }
    (profiles, ids)
}
