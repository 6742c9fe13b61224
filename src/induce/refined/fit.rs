//! A target's model, from its sample and the medoid loop's result.

use std::ops::Range;

use super::bayes::Bayes;
use super::chance::has_structure;
use super::lanes::Lanes;
use super::names::Namer;
use super::panel::Panel;
use super::scorer::Scorer;
use super::search::{Extension, Level, Search};
use super::seeds::Ego;
use super::terms::Terms;
use super::thesaurus::Thesaurus;
use super::topics::Topics;
use super::{Granularity, axes};
use crate::graph::Sample;
use crate::induce::medoids::Clusters;
use crate::induce::{self, Model, Sense, Topic};

/// Fewer different posts than this cannot show senses.
const FEWEST_POSTS: usize = 10;
/// The words that a lone sense knows, for telling typical posts from others.
const LONE_WORDS: usize = 512;
/// `--granularity` weighs a level's cohesion by this power of its number of senses.
const TILT: f32 = 0.15;

const NO_POSTS: &str = "No post has this target. Check its spelling, or add posts.";
const NO_STRUCTURE: &str = "The words around this target keep company no more than by chance. \
    Add posts, or force a split with --senses 2.";
const NO_DIVISION: &str = "No division of the posts held. Add posts, or force a split with --senses 2.";

/// What is kept of one target while the medoid loop runs.
pub struct Fit {
    panel: Panel,
    /// The ego graph's nodes.
    pub ego: Ego,
}

impl Fit {
    /// Chooses the panel, and an ego graph of at most `max_nodes`.
    pub fn new(sample: &Sample, max_nodes: usize) -> Fit {
        let terms = Terms::new(sample);
        let panel = Panel::new(&terms);
        Fit { ego: Ego::new(&terms, &panel, max_nodes), panel }
    }

    /// The model with `senses` senses, or else with as many as the posts show at this `granularity`.
    pub fn model(
        &self,
        sample: &Sample,
        thesaurus: &Thesaurus,
        clusters: &Clusters,
        senses: Option<usize>,
        granularity: Granularity,
    ) -> Model {
        if sample.posts.is_empty() {
            return Model::without_senses(NO_POSTS.to_owned());
        }
        // The terms are read again, as hundreds of targets wait for the loop at once.
        let (panel, mut terms) = (&self.panel, Terms::new(sample));
        let meanings = terms.look_up(sample, thesaurus);
        let weights = panel.weights(&terms);
        let seeds = self.ego.seeds(&terms, &weights, clusters);
        let namer = Namer { sample, terms: &terms, panel, seeds: &seeds };
        if let Some(note) = reason_not_to_split(&terms, panel, senses) {
            return one_sense(&namer, note);
        }
        let vectors = axes::vectors(&terms, &meanings, panel, &weights, thesaurus.lexicon());
        let topics = Topics::new(&terms, vectors, panel, &weights);
        let search =
            Search { weights: &weights, topics, bayes: Bayes::new(&terms, panel.posts.iter().copied()) };
        let start = Level { clusters: seeds.medoids.len(), shares: seeds.shares.clone(), cohesion: 0.0 };
        let levels = search.levels(start, senses.unwrap_or(2), senses.unwrap_or(1));
        let last = levels.last().filter(|_| senses.is_some());
        let mut level = last.unwrap_or_else(|| choose(&levels, granularity)).clone();
        if let Some(senses) = senses {
            search.force(&mut level, senses);
        } else if level.clusters == 1 {
            return one_sense(&namer, NO_DIVISION.to_owned());
        }
        level.sort();
        let Extension { senses, prior, odds } = search.extend(&level, &terms, panel);
        let scorer = Scorer::new(prior.0[..level.clusters].to_vec(), &terms.keys(sample), &odds);
        with_a_topic_each(namer.senses(&level, &senses), None, scorer)
    }
}

/// The most cohesive level, or the best of those that are coarser or finer than it.
fn choose(levels: &[Level], granularity: Granularity) -> &Level {
    let best = |tilt: f32, allowed: Range<usize>| {
        let merit = |level: &Level| level.cohesion * libm::powf(level.clusters as f32, tilt);
        levels
            .iter()
            .filter(|level| allowed.contains(&level.clusters))
            .max_by(|a, b| merit(a).total_cmp(&merit(b)))
    };
    let normal = best(0.0, 0..usize::MAX).expect("a search has a level");
    match granularity {
        Granularity::Coarse => best(-TILT, 2..normal.clusters).unwrap_or(normal),
        Granularity::Normal => normal,
        Granularity::Fine => best(TILT, normal.clusters + 1..usize::MAX).unwrap_or(normal),
    }
}

fn reason_not_to_split(terms: &Terms, panel: &Panel, senses: Option<usize>) -> Option<String> {
    let (posts, needed) = (panel.posts.len(), senses.unwrap_or(FEWEST_POSTS));
    if senses == Some(1) {
        Some("One sense was asked for with --senses.".to_owned())
    } else if posts < needed {
        Some(format!(
            "Too few different posts to tell senses apart: {posts} of the {needed} needed. Add posts."
        ))
    } else {
        (senses.is_none() && !has_structure(terms, panel)).then(|| NO_STRUCTURE.to_owned())
    }
}

fn one_sense(namer: &Namer, note: String) -> Model {
    let level = Level { clusters: 1, shares: vec![Lanes::only(0); namer.panel.posts.len()], cohesion: 0.0 };
    let odds: Vec<Lanes> =
        namer.panel.counts.iter().map(|&count| Lanes::all(libm::logf(count.max(1).into()))).collect();
    let keys = namer.terms.keys(namer.sample);
    let scorer = Scorer::new(vec![0.0], &keys[..keys.len().min(LONE_WORDS)], &odds);
    with_a_topic_each(namer.senses(&level, &vec![0; namer.terms.posts()]), Some(note), scorer)
}

fn with_a_topic_each(senses: Vec<Sense>, note: Option<String>, scorer: Scorer) -> Model {
    let topic = |(sense, found): (usize, &Sense)| Topic { sense, words: found.words.clone(), phrase: None };
    let topics = senses.iter().enumerate().map(topic).collect();
    Model { senses, topics, note, scorer: induce::Scorer::Refined(scorer) }
}
