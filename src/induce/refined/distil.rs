//! Boils topics down to a table of log-odds for each term, which labels posts without the corpus.

use multiversion::multiversion;

use super::confidence::purity;
use super::cues::Role;
use super::outline::Outline;
use super::phrases::Phrases;
use super::posts::Posts;
use super::scorer::{Odds, Row, Scorer, Table};
use super::topics::{COSINE, OUTSIDER, centres, fair_scale, prior, pull, vote};
use super::views::{Points, Views, term_usage};
use crate::induce::lanes::{Lanes, total};
use crate::induce::thesaurus::AXES;

/// In a general archive, a context word of this keyness ties a post to the target's known senses.
/// In posts that were collected for the target no word stands out, and any known word does.
const TELLING: f32 = 1.2;

/// The scorer that gives posts the topics of the seats that they are like.
pub fn scorer(
    posts: &Posts,
    views: &Views,
    points: &Points,
    phrases: &Phrases,
    groups: &[usize],
    outline: &Outline,
) -> Scorer {
    let topic = |group: usize| outline.topic_of_group[group].expect("a group with a seat has a topic");
    let topics: Vec<usize> = groups.iter().map(|&group| topic(group)).collect();
    let (bias, odds) = term_odds(posts, views, points, &topics);

    // A phrase's posts find their topic by the phrase, so only the other posts say how likely a topic is without one.
    let free = topics.iter().zip(&phrases.of_seat).filter(|(_, phrase)| phrase.is_none());
    let sizes = total(topics.iter().map(|&topic| Odds::only(topic)));
    let free_sizes = total(free.map(|(&topic, _)| Odds::only(topic)));
    let prior = prior(free_sizes + (sizes - free_sizes) * libm::expf(-2.0 * OUTSIDER)) + bias;

    let keys = posts.terms.keys(&posts.sample);
    let mut phrase_keys = Vec::new();
    for (phrase, &term) in phrases.terms.iter().enumerate() {
        if let Some(topic) = outline.topic_of_group[phrases.first_group() + phrase] {
            phrase_keys.extend(keys.iter().filter(|key| key.1 as usize == term).map(|key| (key.0, topic)));
        }
    }
    let telling = TELLING * (1.0 - posts.insularity());
    let row = |(index, odds): (usize, Odds)| {
        let term = &posts.terms.terms[index];
        let is_telling = match term.role {
            Role::Context => posts.panel.keyness[index] >= telling,
            _ => true,
        };
        Row { odds, count: term.count, is_telling }
    };
    let rows: Vec<Row> = odds.into_iter().enumerate().map(row).collect();
    let purities = Lanes(std::array::from_fn(|topic| outline.traits.get(topic).map_or(0.0, purity)));
    Scorer::new(
        Table::new(outline.sense_of_topic.len(), &keys, &rows),
        prior,
        &outline.sense_of_topic,
        purities,
        &phrase_keys,
    )
}

/// Each topic's log-odds for a post with no terms, but for its size, and what each term adds to them.
#[multiversion(targets = "simd")]
fn term_odds(posts: &Posts, views: &Views, points: &Points, topics: &[usize]) -> (Odds, Vec<Odds>) {
    let Posts { terms, panel, .. } = posts;
    let mut odds = vec![Odds::default(); terms.terms.len()];
    for (seat, &topic) in topics.iter().enumerate() {
        terms.post(panel.posts[seat]).for_each(|used| odds[used.term as usize].0[topic] += used.weight);
    }
    let mut centres: Vec<Odds> = centres(points, topics.iter().copied().map(Some), &panel.weights);
    let scale = fair_scale(total(odds.iter().copied()));
    let lengths = total(centres.iter().map(|&centre| centre * centre)).at_least(0.01).map(f32::sqrt);
    centres.iter_mut().for_each(|centre| *centre = *centre / lengths * COSINE);
    let (subject_centres, usage_centres) = centres.split_at_mut(AXES);

    // With the mean's direction taken out of the centres, words can be scored one by one.
    let mean = views.mean_subject.unit();
    let along = pull(subject_centres, &mean.0);
    for (centre, &mean) in subject_centres.iter_mut().zip(&mean.0) {
        *centre = (*centre - along * mean) * (1.0 / views.length.max(0.1));
    }
    let usage_axes = usage_centres.len();
    for (term, odds) in odds.iter_mut().enumerate() {
        let leaning = match terms.terms[term].role {
            Role::Context => pull(subject_centres, &views.term_subjects[term].0),
            _ => pull(usage_centres, &term_usage(posts, term).0[..usage_axes]) * views.usage_scale,
        };
        *odds = vote(*odds, scale) + leaning;
    }
    (pull(usage_centres, &views.mean_usage.0[..usage_axes]) * -views.usage_scale, odds)
}
