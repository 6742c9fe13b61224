//! Chooses the posts whose answers would teach most.

use std::collections::BTreeMap;

use super::Course;
use super::kernel::{Kernel, add_scaled, dot};
use super::process::Process;
use super::spread::NOISE;
use crate::corpus::sampling::Drawn;
use crate::induce::Model;

/// How many posts of a target are asked about at a time.
pub const QUESTIONS: usize = 10;
/// First questions are chosen among this many sampled posts. Every target of every run gets them, so they must be cheap.
const FIRST_POOL: usize = 256;

/// The text hashes of the posts to ask about before anything is taught: typical posts of each topic, with
/// more from the larger topics, and every sense before a second topic of any.
pub fn first_questions(model: &Model, drawn: &Drawn) -> Vec<u64> {
    let (mut topics, mut scores) = (BTreeMap::<_, Vec<(f32, u64)>>::new(), Vec::new());
    for (&[_, text_key], context) in drawn.ranks.iter().zip(drawn.sample.contexts()).take(FIRST_POOL) {
        let label = model.label(context, &mut scores);
        let topic = topics.entry(label.map(|label| (label.sense, label.topic))).or_default();
        topic.push((label.map_or(0.0, |label| label.typicality), text_key));
    }
    let (mut ranked, mut largest) = (Vec::new(), BTreeMap::new());
    for (topic, posts) in &mut topics {
        posts.sort_by(|a, b| b.0.total_cmp(&a.0));
        let start = ranked.len();
        // The most typical posts are often one reworded headline, so the later questions are spread over the rest.
        let step = (posts.len() / QUESTIONS).max(1);
        for (turn, &(_, text_key)) in posts.iter().step_by(step).take(QUESTIONS).enumerate() {
            ranked.push((false, posts.len() as f32 / (1 + 4 * turn) as f32, text_key));
        }
        if let Some((sense, _)) = topic {
            let first = largest.entry(*sense).or_insert(start);
            if ranked[start].1 > ranked[*first].1 {
                *first = start;
            }
        }
    }
    largest.into_values().for_each(|first| ranked[first].0 = true);
    ranked.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    ranked.iter().take(QUESTIONS).map(|&(.., text_key)| text_key).collect()
}

/// The text hashes of the sampled posts whose answers, one after another, most lower the variance of the doubtful posts.
pub fn next_questions(
    course: &Course<'_>,
    kernel: &Kernel,
    process: &Process,
    beliefs: &[Option<Vec<f32>>],
) -> Vec<u64> {
    let is_open =
        |post: &usize| course.posts[*post].answer.is_none() && course.posts[*post].ruling.required.len() != 1;
    let open: Vec<usize> = (0..course.sampled.min(kernel.posts)).filter(is_open).collect();
    // A post is in doubt as far as it may have another class than its best, or has a class with no name.
    let doubt = |post: usize| {
        let shares = beliefs[post].iter().flatten().zip(&course.classes);
        1.0 - shares.filter(|(_, name)| name.is_some()).fold(0.0, |best, (&share, _)| share.max(best))
    };
    let doubts: Vec<f32> = open.iter().map(|&post| doubt(post).max(1e-4)).collect();
    // Columns are scaled by the root of their doubt, so that a row's square is its weighted sum.
    let roots: Vec<f32> = doubts.iter().map(|doubt| doubt.sqrt()).collect();
    let scaled = |&post: &usize| {
        let row = process.covariances(kernel, post);
        open.iter().zip(&roots).map(|(&other, root)| row[other] * root).collect()
    };
    let mut rows: Vec<Vec<f32>> = open.iter().map(scaled).collect();

    let mut asked: Vec<usize> = Vec::new();
    while asked.len() < QUESTIONS.min(open.len()) {
        let variance = |at: usize| (rows[at][at] / roots[at]).max(0.0) + NOISE;
        let gain = |at: usize| (dot(&rows[at], &rows[at]) / variance(at) * doubts[at], at);
        let gains = (0..open.len()).filter(|at| !asked.contains(at)).map(gain);
        let (_, best) = gains.max_by(|a, b| a.0.total_cmp(&b.0)).expect("a post is left");
        let (best_row, best_variance) = (rows[best].clone(), variance(best));
        for (at, row) in rows.iter_mut().enumerate() {
            add_scaled(row, &best_row, -best_row[at] / roots[at] / best_variance);
        }
        asked.push(best);
    }
    asked.into_iter().map(|at| course.posts[open[at]].text_key).collect()
}
