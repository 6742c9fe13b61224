//! A target's model, from its sample and the medoid loop's result.

use super::Granularity;
use super::chance::has_structure;
use super::lanes::{LANES, Lanes, total};
use super::names::Namer;
use super::panel::Panel;
use super::scorer::Scorer;
use super::search::{Level, Search};
use super::seeds::Seeds;
use super::terms::Terms;
use super::thesaurus::Thesaurus;
use super::votes::prior;
use crate::graph::Sample;
use crate::induce::{self, Model, Part, Sense};

/// Fewer different posts than this cannot show senses.
const FEWEST_POSTS: usize = 10;
/// The words listed for a sense, and for a part of one.
const SENSE_WORDS: usize = 20;
const PART_WORDS: usize = 8;
const TILT: f32 = 0.0;

/// Everything that is known of one target.
pub struct Fit<'a> {
    /// Its posts.
    pub sample: &'a Sample,
    /// What their words mean.
    pub thesaurus: &'a Thesaurus,
    /// The posts as terms.
    pub terms: &'a Terms<'a>,
    /// Those of them that senses are found in.
    pub panel: &'a Panel,
    /// The micro-senses.
    pub seeds: Seeds,
}

impl Fit<'_> {
    /// The model with `senses` senses, or else with as many as the posts show at this `granularity`.
    pub fn model(&self, senses: Option<usize>, granularity: Granularity) -> Model {
        if self.sample.posts.is_empty() {
            let note = Some("No post has this target. Check its spelling, or add posts.".to_owned());
            return Model { senses: Vec::new(), note, scorer: induce::Scorer::Refined(Scorer::default()) };
        }
        let posts = self.panel.posts.len();
        if senses == Some(1) {
            return self.one_sense("One sense was asked for with --senses.");
        } else if posts < senses.unwrap_or(FEWEST_POSTS) {
            return self
                .one_sense(&format!("Too few different posts to tell senses apart ({posts}). Add posts."));
        } else if senses.is_none() && !has_structure(self.terms, self.panel) {
            return self.one_sense(
                "The words around this target keep company no more than by chance. Add posts, or force a split with --senses 2.",
            );
        }
        let search = Search::new(self.terms, self.panel, self.thesaurus.lexicon().words.len());
        let levels = search.levels(self.seeds.shares.clone(), senses.unwrap_or(2));
        let merit =
            |level: &Level| level.cohesion * libm::powf(level.clusters as f32, granularity.tilt() + TILT);
        let best = levels.iter().max_by(|a, b| merit(a).total_cmp(&merit(b)));
        let level = senses.map_or(best, |_| levels.last()).expect("a search has a level");
        let (shares, odds) = search.extend(level);
        let scorer = Scorer::new(prior(&shares).0[..level.clusters].to_vec(), &self.terms.keys, &odds);
        Model {
            senses: self.describe(level, &levels[0]),
            note: None,
            scorer: induce::Scorer::Refined(scorer),
        }
    }

    fn one_sense(&self, note: &str) -> Model {
        let whole = Lanes(std::array::from_fn(|lane| f32::from(lane == 0)));
        let level = Level { clusters: 1, shares: vec![whole; self.panel.posts.len()], cohesion: 0.0 };
        // With no rival sense, a word's score only serves to pick typical posts.
        let scorer = Scorer::new(vec![0.0], &[], &[]);
        Model {
            senses: self.describe(&level, &level),
            note: Some(note.to_owned()),
            scorer: induce::Scorer::Refined(scorer),
        }
    }

    /// The clusters of `level` as senses, with the clusters of `finest` as their parts.
    fn describe(&self, level: &Level, finest: &Level) -> Vec<Sense> {
        let namer = Namer::new(self.sample, self.terms, self.panel);
        let (homes, fine): (Vec<usize>, Vec<usize>) =
            level.shares.iter().zip(&finest.shares).map(|(share, fine)| (share.best(), fine.best())).unzip();
        let home_of = |groups: &[Lanes], group: usize| {
            total(groups.iter().zip(&level.shares).map(|(groups, &share)| share * groups.0[group])).best()
        };
        let part_homes: Vec<usize> = (0..LANES).map(|part| home_of(&finest.shares, part)).collect();
        let seed_homes: Vec<usize> = (0..LANES).map(|seed| home_of(&self.seeds.shares, seed)).collect();
        let describe = |sense: usize| {
            let seats: Vec<usize> = (0..homes.len()).filter(|&seat| homes[seat] == sense).collect();
            let mut parts: Vec<Vec<usize>> = (0..finest.clusters)
                .filter(|&part| part_homes[part] == sense)
                .map(|part| seats.iter().copied().filter(|&seat| fine[seat] == part).collect())
                .collect();
            parts.retain(|part| !part.is_empty());
            parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
            let covered: usize = parts.iter().map(Vec::len).sum();
            let part = |seats: &Vec<usize>| Part {
                words: namer.words(seats, PART_WORDS),
                share: seats.len() as f32 / covered as f32,
            };
            let medoids = self.seeds.medoids.iter().zip(&seed_homes).filter(|&(_, &home)| home == sense);
            Sense {
                words: namer.words(&seats, SENSE_WORDS),
                medoids: medoids.map(|(&term, _)| namer.spelling(term)).collect(),
                parts: parts.iter().map(part).collect(),
            }
        };
        (0..level.clusters).map(describe).collect()
    }
}
