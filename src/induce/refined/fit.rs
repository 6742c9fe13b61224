//! A target's model, step by step, from its sample and the medoid loop's result.

use std::sync::Arc;

use super::chance::has_structure;
use super::encoded::likeness::EncodedLikeness;
use super::encoded::{Encoded, EncodedSample, VectorScorer};
use super::join::{self, Merge, Weights};
use super::likeness::Likeness;
use super::outline::Outline;
use super::phrases::Phrases;
use super::posts::Posts;
use super::scorer::{Odds, Row, Scorer, Table};
use super::seeds::KeyWords;
use super::topics::MOST_SEEDS;
use super::views::{Points, Views};
use super::{Granularity, Refined, confidence, distil, names, topics};
use crate::graph::Sample;
use crate::induce::medoids::{Clusters, Space};
use crate::induce::thesaurus::Thesaurus;
use crate::induce::{self, Model, Sense, Topic};

/// Fewer different posts than this cannot show senses.
const FEWEST_POSTS: usize = 10;
/// Words that are all alike make few clusters, so these parts of the radius are tried in turn until there are enough.
const SHRINKS: [f64; 3] = [1.0, 0.8, 0.6];
/// `--granularity` moves the log-odds at which groups join by this much.
const TILT: f32 = 1.0;

const NO_POSTS: &str = "No post has this target. Check its spelling, or add posts.";
const NO_STRUCTURE: &str = "The words around this target keep company no more than by chance. \
    Add posts, or force a split with --senses 2.";
const ONE_MEANING: &str = "It is used alike in all its topics. For a finer division, try --granularity fine.";

/// What is kept of one target while the medoid loop runs.
pub struct Fit {
    method: Refined,
    /// The target's posts.
    pub posts: Posts,
    phrases: Phrases,
    key_words: KeyWords,
    encoded: Option<EncodedSample>,
}

/// A target's posts in small, pure groups, before those are joined into senses.
pub struct Grouping {
    /// The phrases, without the posts of those that did not hold together.
    phrases: Phrases,
    views: Views,
    points: Points,
    encoded: Option<Encoded>,
    /// The terms that the groups of no phrase grew from; none if the posts' words keep no company.
    medoids: Vec<usize>,
    /// Each seat's group.
    pub groups: Vec<usize>,
    /// How alike the groups are.
    pub likeness: Likeness,
}

impl Fit {
    /// Reads a sample, and finds its phrases and key words.
    pub fn new(method: Refined, sample: Arc<Sample>, thesaurus: Arc<Thesaurus>) -> Fit {
        let posts = Posts::new(sample, thesaurus);
        let phrases = Phrases::find(&posts);
        Fit {
            method,
            key_words: KeyWords::new(&posts, &phrases, method.max_nodes),
            posts,
            phrases,
            encoded: None,
        }
    }

    /// The same for those posts of a sample that have vectors.
    pub fn encoded(method: Refined, encoded: EncodedSample, thesaurus: Arc<Thesaurus>) -> Fit {
        let sample = Arc::new(encoded.sample.first(encoded.vectors.posts.len()));
        Fit { encoded: Some(encoded), ..Fit::new(method, sample, thesaurus) }
    }

    /// What the medoid loop is to cluster.
    pub fn spaces(&self) -> Vec<Space> {
        let (distances, Refined { sigma, maxiter, .. }) =
            (self.key_words.distances(&self.posts), self.method);
        let ranks: Vec<u16> = (0..distances.nodes() as u16).collect();
        SHRINKS.map(|shrink| Space::over(distances.clone(), ranks.clone(), sigma * shrink, maxiter)).into()
    }

    /// The model, from the loop's result for each space.
    pub fn model(&self, clusters: &[Clusters], weights: &Weights) -> Model {
        let (seats, needed) = (self.posts.seats(), self.method.senses.unwrap_or(FEWEST_POSTS));
        if self.posts.sample.posts.is_empty() {
            Model::without_senses(NO_POSTS.to_owned())
        } else if seats < needed {
            self.undivided(format!(
                "Too few different posts to tell senses apart: {seats} of the {needed} needed. Add posts."
            ))
        } else {
            self.join(&self.group(clusters), weights)
        }
    }

    /// Divides the posts into groups, starting from the loop's result for each space.
    pub fn group(&self, clusters: &[Clusters]) -> Grouping {
        let (posts, mut phrases) = (&self.posts, self.phrases.clone());
        let views = Views::new(posts);
        let points = views.points();
        let encoded = self.encoded.as_ref().map(|sample| Encoded::new(posts, &sample.vectors.posts));
        let extended = encoded.as_ref().map(|encoded| encoded.extend(&points));
        // An encoder can see structure in posts that share no words.
        let (mut groups, medoids) = if self.method.senses.is_some()
            || encoded.is_some()
            || has_structure(&posts.terms, &posts.panel)
        {
            let enough = clusters.iter().find(|clusters| clusters.medoids.len() >= MOST_SEEDS);
            let seeds = self.key_words.seeds(posts, &phrases, enough.unwrap_or(&clusters[SHRINKS.len() - 1]));
            (topics::find(posts, extended.as_ref().unwrap_or(&points), &mut phrases, &seeds), seeds.medoids)
        } else {
            let group = |phrase: &Option<usize>| phrase.map_or(0, |phrase| phrases.first_group() + phrase);
            (phrases.of_seat.iter().map(group).collect(), Vec::new())
        };
        topics::split(&mut groups, &points, self.method.senses.unwrap_or(1));
        let mut likeness = Likeness::new(posts, &views, &groups, phrases.first_group());
        likeness.encoded = encoded.as_ref().map(|encoded| EncodedLikeness::new(posts, encoded, &groups));
        Grouping { likeness, phrases, encoded, views, points, medoids, groups }
    }

    /// Joins groups into senses, and makes the model.
    pub fn join(&self, grouping: &Grouping, weights: &Weights) -> Model {
        let (
            Fit { posts, method, .. },
            Grouping { phrases, views, points, groups, likeness, medoids, encoded },
        ) = (self, grouping);
        let merges = join::merges(likeness.clone(), weights);
        if merges.is_empty() && medoids.is_empty() && method.senses.is_none() {
            return self.undivided(NO_STRUCTURE.to_owned());
        }
        let outline = self.outline(likeness, &merges);
        let (senses, topics) = names::describe(posts, groups, &outline, medoids);
        let mut scorer = distil::scorer(posts, views, points, phrases, groups, &outline);
        if let (Some(encoded), Some(sample)) = (encoded, &self.encoded) {
            let topics: Vec<usize> =
                groups.iter().filter_map(|&group| outline.topic_of_group[group]).collect();
            scorer.vectors = Some(VectorScorer::new(encoded, &posts.panel.weights, &topics, &scorer, sample));
        }
        let mut note = (senses.len() == 1).then(|| ONE_MEANING.to_owned());
        if method.senses == Some(1) {
            (scorer, note) =
                (scorer.labelling_all(), Some("One sense was asked for with --senses.".to_owned()));
        }
        let ambiguity = Some(join::ambiguity(likeness, &merges));
        Model { senses, topics, ambiguity, note, scorer: induce::Scorer::Refined(scorer) }
    }

    /// The senses and topics that the user asked for, given all the `merges` that could be made.
    pub fn outline(&self, likeness: &Likeness, merges: &[Merge]) -> Outline {
        Outline::new(likeness, &merges[..self.merges_to_make(merges)], self.method.senses.is_none())
    }

    /// How many of the first `merges` give the senses that the user asked for.
    fn merges_to_make(&self, merges: &[Merge]) -> usize {
        let normal = join::sure(merges, 0.0);
        match (self.method.senses, self.method.granularity) {
            (Some(senses), _) => merges.len() + 1 - senses,
            (None, Granularity::Normal) => normal,
            (None, Granularity::Fine) => join::sure(merges, TILT).min(normal.saturating_sub(1)),
            // A word with several senses keeps at least two.
            (None, Granularity::Coarse) => {
                join::sure(merges, -TILT).max(normal + 1).min(merges.len().saturating_sub(1)).max(normal)
            }
        }
    }

    /// The model with one sense and one topic, which labels every post.
    fn undivided(&self, note: String) -> Model {
        let Posts { terms, panel, sample, .. } = &self.posts;
        // Common words mark the typical posts.
        let row = |&count: &u16| Row {
            odds: Odds::all(libm::logf(count.max(1).into())),
            count: count.into(),
            is_telling: true,
        };
        let rows: Vec<Row> = panel.counts.iter().map(row).collect();
        let mut keys = terms.keys(sample);
        keys.retain(|&(_, term)| panel.counts[term as usize] > 1);
        let scorer = Scorer::new(
            Table::new(1, &keys, &rows),
            Odds::default(),
            &[0],
            Odds::all(confidence::UNDIVIDED),
            &[],
        );
        let words = names::words(&self.posts, &panel.posts, Sense::MAX_WORDS);
        Model {
            topics: vec![Topic { sense: 0, words: words.clone(), phrase: None }],
            senses: vec![Sense {
                words,
                proper: names::is_proper(&self.posts, &panel.posts),
                ..Sense::default()
            }],
            ambiguity: Some(0.0),
            note: Some(note),
            scorer: induce::Scorer::Refined(scorer.labelling_all()),
        }
    }
}
