//! Senses and topics as a reader sees them: their telling words, and the phrase that their posts share.

use super::cues::{Role, target_span};
use super::outline::Outline;
use super::posts::Posts;
use crate::induce::{Sense, Topic, keep_first};
use crate::text::Token;

/// The words listed for a topic.
const TOPIC_WORDS: usize = 10;
/// A word is assumed to be in this many more posts elsewhere, so that rare words name nothing.
const DOUBT: f32 = 2.0;
/// A phrase names the posts of which it is in this share, and at least three.
const PHRASE_SHARE: f32 = 0.6;
/// The most words that a phrase has on each side of the target.
const PHRASE_REACH: usize = 3;

/// Describes the senses and topics that the seats' `groups` make. `medoids` are terms.
pub fn describe(
    posts: &Posts,
    groups: &[usize],
    outline: &Outline,
    medoids: &[usize],
) -> (Vec<Sense>, Vec<Topic>) {
    let mut by_topic = vec![Vec::new(); outline.sense_of_topic.len()];
    let mut by_sense = vec![Vec::new(); outline.senses];
    let mut medoid_counts = vec![vec![0; outline.senses]; medoids.len()];
    for (&post, &group) in posts.panel.posts.iter().zip(groups) {
        let topic = outline.topic_of_group[group].expect("a group with a seat has a topic");
        let sense = outline.sense_of_topic[topic];
        by_topic[topic].push(post);
        by_sense[sense].push(post);
        for used in posts.terms.stems.get(post) {
            if let Some(medoid) = medoids.iter().position(|&term| term == used.term as usize) {
                medoid_counts[medoid][sense] += 1;
            }
        }
    }
    let topic = |(members, &sense): (&Vec<usize>, &usize)| Topic {
        sense,
        words: words(posts, members, TOPIC_WORDS),
        phrase: phrase(posts, members),
    };
    let topics = by_topic.iter().zip(&outline.sense_of_topic).map(topic).collect();
    let sense = |(sense, members): (usize, &Vec<usize>)| Sense {
        words: words(posts, members, Sense::MAX_WORDS),
        medoids: Vec::new(),
        // A word with one meaning is not named after the story that fills most of its posts.
        phrase: if outline.senses > 1 { phrase(posts, members) } else { None },
        mixed: outline.mixed == Some(sense),
        proper: is_proper(posts, members),
    };
    let mut senses: Vec<Sense> = by_sense.iter().enumerate().map(sense).collect();
    for (&term, counts) in medoids.iter().zip(medoid_counts) {
        if let Some(home) = (0..senses.len()).rev().max_by_key(|&sense| counts[sense]) {
            senses[home].medoids.push(posts.spelling(term).to_owned());
        }
    }
    (senses, topics)
}

/// Whether the target has a telling capital in these posts more often than it has none.
pub fn is_proper(posts: &Posts, members: &[usize]) -> bool {
    let cues = members.iter().flat_map(|&post| posts.terms.slots.get(post));
    let count =
        |role: Role| cues.clone().filter(|used| posts.terms.terms[used.term as usize].role == role).count();
    count(Role::Capital) > count(Role::Small)
}

/// The `most` telling words of some of the panel's posts: common in them, seldom in the others, and
/// tied to the target. The first weighs 1.
pub fn words(posts: &Posts, members: &[usize], most: usize) -> Vec<(String, f32)> {
    let Posts { terms, panel, .. } = posts;
    let (mut inside, mut ranked) = (vec![0_u16; terms.terms.len()], Vec::new());
    for term in members.iter().flat_map(|&post| terms.stems.get(post)).map(|used| used.term as usize) {
        if inside[term] == 0 {
            ranked.push((0.0, term));
        }
        inside[term] += 1;
    }
    for (weight, term) in &mut ranked {
        let count = f32::from(inside[*term]);
        let purity = count / (f32::from(panel.counts[*term]) + DOUBT);
        *weight = count * purity * purity * panel.keyness[*term];
    }
    keep_first(&mut ranked, most, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let weighted =
        |&(weight, term): &(f32, usize)| (posts.spelling(term).to_owned(), (weight / ranked[0].0).sqrt());
    ranked.iter().map(weighted).collect()
}

/// The longest run of words around the target that most of these posts have, if it starts and ends
/// with the target or a context word, and is more than the target.
fn phrase(posts: &Posts, members: &[usize]) -> Option<String> {
    let needed = ((members.len() as f32 * PHRASE_SHARE).ceil() as usize).max(3);
    let spanned = |&post: &usize| {
        let tokens = posts.sample.posts.get(post);
        target_span(tokens).map(|(first, last)| (tokens, first, last))
    };
    let mut runs: Vec<Run<'_>> = members.iter().filter_map(spanned).collect();
    for grow in [grow_left, grow_right] {
        for _ in 0..PHRASE_REACH {
            let mut grown: Vec<(usize, Run<'_>)> = runs.iter().filter_map(|&run| grow(run)).collect();
            grown.sort_by_key(|&(word, _)| word);
            match grown.chunk_by(|a, b| a.0 == b.0).find(|same| same.len() >= needed) {
                Some(same) => runs = same.iter().map(|&(_, run)| run).collect(),
                None => break,
            }
        }
    }
    let &(tokens, first, last) = runs.first()?;
    let is_content =
        |token: &Token| token.is(Token::TARGET) || posts.as_content_word(token.index(), needed).is_some();
    let run = &tokens[first..=last];
    let run = &run[run.iter().position(is_content)?..=run.iter().rposition(is_content)?];
    if run.iter().all(|token| token.is(Token::TARGET)) {
        return None;
    }
    Some(run.iter().map(|token| posts.sample.spellings.get(token.index())).collect::<Vec<_>>().join(" "))
}

/// A post's tokens, and the first and last of a run of them.
type Run<'a> = (&'a [Token], usize, usize);

/// The word before a run in its clause, and the run with that word.
fn grow_left((tokens, first, last): Run<'_>) -> Option<(usize, Run<'_>)> {
    (first > 0 && !tokens[first].is(Token::BREAK))
        .then(|| (tokens[first - 1].index(), (tokens, first - 1, last)))
}

/// The word after a run in its clause, and the run with that word.
fn grow_right((tokens, first, last): Run<'_>) -> Option<(usize, Run<'_>)> {
    let next = tokens.get(last + 1)?;
    (!next.is(Token::BREAK)).then_some((next.index(), (tokens, first, last + 1)))
}
