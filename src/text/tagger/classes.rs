//! Word classes from unlabelled text: words that have like neighbours share a class.
//!
//! This is the exchange algorithm. Each word in turn moves to the class under which a model of class
//! bigrams finds the text likeliest. All sums are integers, so the classes are the same on any machine
//! and for any order of the posts.

use hashbrown::{HashMap, HashSet};

use super::features::{CLUSTERINGS, Lexicon, Usage, case, identity, key};
use crate::columns::Lists;
use crate::text::lexeme::{Kind, Lexeme, lexemes};
use crate::text::memo::salted_hash;

/// The commonest words get classes, if they occur often enough to tell.
const MOST_WORDS: usize = 60_000;
const LEAST_COUNT: u64 = 5;

/// Passes over the words. Few still move after so many.
const PASSES: usize = 10;

/// Counts of words and of neighbours in posts that have no tags.
#[derive(Default)]
pub struct Unlabelled {
    /// Posts that differ only in links, mentions and numbers count once.
    seen: HashSet<u64>,
    bigrams: HashMap<(u32, u32), u32>,
    /// How often each word stands inside a sentence without a capital, and with one.
    cases: HashMap<u32, [u32; 2]>,
}

impl Unlabelled {
    /// Counts a post.
    pub fn add(&mut self, text: &str) {
        let lexemes = lexemes(text);
        let name = |lexeme: &Lexeme| {
            if lexeme.hashtag { key("#tag") } else { identity(lexeme, &lexeme.spelling()) }
        };
        let names: Vec<u32> = lexemes.iter().map(name).collect();
        let cases =
            lexemes.iter().map(|lexeme| if lexeme.kind == Kind::Word { case(lexeme) } else { u8::MAX });
        let cases: Vec<u8> = cases.collect();
        let seed = xxhash_rust::xxh3::xxh3_64(&cases);
        if !self.seen.insert(salted_hash(bytemuck::cast_slice(&names), seed)) {
            return;
        }
        let edge = [key("")];
        for (&left, &right) in edge.iter().chain(&names).zip(names.iter().chain(&edge)) {
            let count = self.bigrams.entry((left, right)).or_default();
            *count = count.saturating_add(1);
        }
        // Headlines and shouting give every word a capital, and so tell nothing.
        let with_case = |wanted: fn(u8) -> bool| cases.iter().filter(|&&case| wanted(case)).count();
        if with_case(|case| case == 0) > with_case(|case| (1..u8::MAX).contains(&case)) {
            for at in (1..names.len()).filter(|&at| cases[at - 1] != u8::MAX && cases[at] != u8::MAX) {
                let count = &mut self.cases.entry(names[at]).or_default()[usize::from(cases[at] != 0)];
                *count = count.saturating_add(1);
            }
        }
    }

    /// The usage of the common words.
    pub(super) fn lexicon(&self) -> Lexicon {
        let mut counts = HashMap::<u32, u64>::new();
        self.bigrams
            .iter()
            .for_each(|(&(left, _), &count)| *counts.entry(left).or_default() += u64::from(count));
        let mut words: Vec<(u32, u64)> =
            counts.into_iter().filter(|&(_, count)| count >= LEAST_COUNT).collect();
        words.sort_unstable_by_key(|&(word, count)| (std::cmp::Reverse(count), word));
        words.truncate(MOST_WORDS);
        // One more word stands for all the rare ones.
        let ranks: HashMap<u32, u32> = words.iter().map(|&(word, _)| word).zip(0..).collect();
        let rank = |word| ranks.get(&word).copied().unwrap_or(words.len() as u32);
        let bigrams = self.bigrams.iter().map(|(&(left, right), &count)| (rank(left), rank(right), count));
        let after = neighbours(words.len() + 1, bigrams.clone());
        let before = neighbours(words.len() + 1, bigrams.map(|(left, right, count)| (right, left, count)));
        let clusterings = std::thread::scope(|scope| {
            let sides = [&after, &before];
            let threads = CLUSTERINGS.map(|classes| scope.spawn(move || Exchange::new(sides, classes).run()));
            threads.map(|thread| thread.join().expect("clustering does not panic"))
        });
        let usage = |rank: usize, word| Usage {
            classes: clusterings.each_ref().map(|classes| classes[rank]),
            capitals: capitals(self.cases.get(&word).copied().unwrap_or_default()),
        };
        words.iter().enumerate().map(|(rank, &(word, _))| (word, usage(rank, word))).collect()
    }
}

/// The share of capitals, smoothed and cut into the steps of [`Usage::capitals`].
fn capitals([lower, capital]: [u32; 2]) -> u8 {
    let percent = (100 * u64::from(capital) + 50) / (u64::from(lower) + u64::from(capital) + 1);
    [5, 15, 35, 60, 80].iter().filter(|&&step| percent >= step).count() as u8
}

/// For each word, its neighbours on one side and their counts.
fn neighbours(words: usize, bigrams: impl Iterator<Item = (u32, u32, u32)>) -> Lists<(u32, u32)> {
    let mut lists = vec![Vec::new(); words];
    bigrams.for_each(|(word, neighbour, count)| lists[word as usize].push((neighbour, count)));
    let mut flat = Lists::default();
    lists.iter().for_each(|list| flat.push(list));
    flat
}

/// One clustering in progress. Side 0 looks to the right of a word, and side 1 to the left.
struct Exchange<'a> {
    sides: [&'a Lists<(u32, u32)>; 2],
    classes: usize,
    class_of: Vec<u8>,
    /// How often two classes are neighbours, indexed by side, then the neighbour's class, then the
    /// word's.
    meetings: [Vec<i64>; 2],
    sizes: Vec<i64>,
    /// [`x_log_x`] of the small counts.
    table: Vec<i64>,
}

/// x ln x, in fixed point.
fn x_log_x(count: i64) -> i64 {
    (count as f64 * libm::log(count.max(1) as f64) * 1024.0) as i64
}

impl<'a> Exchange<'a> {
    /// The commonest words start in a class each, and all others share the last.
    fn new(sides: [&'a Lists<(u32, u32)>; 2], classes: usize) -> Self {
        let class_of: Vec<u8> = (0..sides[0].len()).map(|rank| rank.min(classes - 1) as u8).collect();
        let (mut meetings, mut sizes) = ([(); 2].map(|()| vec![0; classes * classes]), vec![0; classes]);
        for (word, after) in sides[0].iter().enumerate() {
            for &(neighbour, count) in after {
                let (left, right) = (usize::from(class_of[word]), usize::from(class_of[neighbour as usize]));
                meetings[0][right * classes + left] += i64::from(count);
                meetings[1][left * classes + right] += i64::from(count);
                sizes[left] += i64::from(count);
            }
        }
        let table = (0..=sizes.iter().sum::<i64>().min(1 << 20)).map(x_log_x).collect();
        Exchange { sides, classes, class_of, meetings, sizes, table }
    }

    fn run(mut self) -> Vec<u8> {
        for _ in 0..PASSES {
            (0..self.class_of.len()).for_each(|word| self.place(word));
        }
        self.class_of
    }

    /// What adding to a count adds to the log likelihood.
    #[inline]
    fn gain(&self, count: i64, added: i64) -> i64 {
        let value = |count: i64| self.table.get(count as usize).copied().unwrap_or_else(|| x_log_x(count));
        value(count + added) - value(count)
    }

    /// Takes a word out of its class, and puts it in the best.
    fn place(&mut self, word: usize) {
        let (classes, mut with_itself) = (self.classes, 0);
        let met = self.sides.map(|side| {
            let mut met = vec![0; classes];
            with_itself = 0;
            for &(neighbour, count) in side.get(word) {
                let class = usize::from(self.class_of[neighbour as usize]);
                if neighbour as usize == word {
                    with_itself += i64::from(count);
                } else {
                    met[class] += i64::from(count);
                }
            }
            met
        });
        let size = met[0].iter().sum::<i64>() + with_itself;
        self.shift(usize::from(self.class_of[word]), &met, with_itself, -1);
        let mut gains: Vec<i64> = (0..classes)
            .map(|class| {
                // The loop below adds each side to a class's own cell as though the other were not there.
                let (own, [right, left]) =
                    (self.meetings[0][class * classes + class], [met[0][class], met[1][class]]);
                let correction =
                    self.gain(own, left + right + with_itself) - self.gain(own, left) - self.gain(own, right);
                correction - 2 * self.gain(self.sizes[class], size)
            })
            .collect();
        for (met, meetings) in met.iter().zip(&self.meetings) {
            for (&added, row) in met.iter().zip(meetings.chunks(classes)).filter(|&(&added, _)| added > 0) {
                gains.iter_mut().zip(row).for_each(|(gain, &count)| *gain += self.gain(count, added));
            }
        }
        let best = (0..classes).min_by_key(|&class| -gains[class]).unwrap_or(0);
        self.shift(best, &met, with_itself, 1);
        self.class_of[word] = best as u8;
    }

    /// Adds a word's counts to a class, or with a `sign` of -1 takes them away.
    fn shift(&mut self, class: usize, met: &[Vec<i64>; 2], with_itself: i64, sign: i64) {
        for (side, met) in met.iter().enumerate() {
            for (other, &count) in met.iter().enumerate().filter(|&(_, &count)| count > 0) {
                self.meetings[side][other * self.classes + class] += sign * count;
                self.meetings[1 - side][class * self.classes + other] += sign * count;
            }
            self.meetings[side][class * self.classes + class] += sign * with_itself;
        }
        self.sizes[class] += sign * (met[0].iter().sum::<i64>() + with_itself);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_with_the_same_neighbours_share_a_class() {
        // Words 0 to 5 are nouns and verbs by turns, and each is followed by every word of the other kind.
        let bigrams = (0..6).flat_map(|left| (0..3).map(move |other| (left, 2 * other + 1 - left % 2, 10)));
        let side = neighbours(6, bigrams);
        assert_eq!(Exchange::new([&side, &side], 2).run(), [0, 1, 0, 1, 0, 1]);
    }
}
