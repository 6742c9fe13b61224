//! Spreads the answers and rules from their posts to the posts that are like them.

use super::Course;
use super::course::Post;
use super::kernel::Kernel;
use super::process::Process;
use super::table::softmax;

/// The variance of an answer, beside a variance of 1 for a post's scores.
pub const NOISE: f32 = 0.2;
/// The variance of what a rule says of a post. Its posts share a word or a topic, so they are not independent.
const RULE_NOISE: f32 = 1.0;
/// The most posts that one class's rule teaches by.
const RULE_POSTS: usize = 20;
/// A found sense's prior score for its own posts, by how many of them are answered. The first answer
/// may only correct a mistake, so it takes a few to give the whole sense away.
const UNNAMED_PRIOR: [f32; 3] = [1.0, 0.5, 0.15];
/// The same for a sense that the user has named.
const NAMED_PRIOR: f32 = 0.7;
/// The most posts that stand for a found sense as if a rule gave them to it, by the same count. Without them, a few
/// answers or seed words would draw in every post, as nothing would speak for the other side.
const UNNAMED_ANCHORS: [usize; 3] = [RULE_POSTS, 8, 2];
/// At most one in this many of a found sense's posts is such an anchor.
const ANCHOR_SPACING: usize = 5;
/// An answer counts twice in a found sense of this many posts, and three times in one of half as many.
const SMALL_SENSE: usize = 40;
/// The log-odds that a difference of 1 between two scores is worth.
const SHARPNESS: f32 = 7.0;
/// A post that is shut out of its class gets another only if the others have this probability together.
pub const LEAST_ALLOWED: f32 = 0.1;

/// Each post's probability of each class, or none if nothing can be said of it. Also the process that gave them.
pub fn beliefs(course: &Course<'_>, kernel: &Kernel) -> (Vec<Option<Vec<f32>>>, Process) {
    let compared = &course.posts[..kernel.posts];
    let answered = answers_by_found_sense(course);
    let mut process = Process::new(priors(course, compared, &answered));
    for (index, class) in anchors(course, compared, &answered) {
        process.observe(kernel, index, class, RULE_NOISE);
    }
    let mut taught_by_rule = vec![0; course.classes.len()];
    for (index, post) in compared.iter().enumerate() {
        if let Some(class) = post.answer {
            process.observe(kernel, index, class, NOISE);
        } else if let [class] = post.ruling.required[..]
            && taught_by_rule[class] < RULE_POSTS
        {
            taught_by_rule[class] += 1;
            process.observe(kernel, index, class, RULE_NOISE);
        }
    }
    let belief = |(index, post): (usize, &Post)| {
        if let Some(answer) = post.answer {
            return Some((0..course.classes.len()).map(|class| f32::from(class == answer)).collect());
        }
        let scores: Vec<f32> = process.means.iter().map(|means| means[index]).collect();
        ruled(post, &scores)
    };
    (course.posts.iter().enumerate().map(belief).collect(), process)
}

/// How many answers each found sense has had. In a small sense an answer counts for more, as it is a larger part of it.
fn answers_by_found_sense(course: &Course<'_>) -> Vec<usize> {
    let mut counts = vec![(0, 0); course.class_of_sense.len()];
    for post in &course.posts {
        let Some(label) = post.found else { continue };
        let (posts, answers) = &mut counts[label.sense];
        *posts += 1;
        *answers += usize::from(post.answer.is_some());
    }
    counts.into_iter().map(|(posts, answers)| answers + answers * SMALL_SENSE / posts.max(1)).collect()
}

/// The posts that stand for their found senses, each with its class.
fn anchors(course: &Course<'_>, posts: &[Post], answered: &[usize]) -> Vec<(usize, usize)> {
    let mut anchors = Vec::new();
    for (sense, &class) in course.class_of_sense.iter().enumerate() {
        let most = match course.classes[class] {
            Some(_) => RULE_POSTS,
            None => UNNAMED_ANCHORS.get(answered[sense]).copied().unwrap_or(0),
        };
        let is_free = |post: &Post| {
            post.answer.is_none() && post.ruling.required.is_empty() && post.ruling.allows(class)
        };
        let is_member = |post: &Post| post.found.is_some_and(|label| label.sense == sense);
        let members = (0..posts.len()).filter(|&index| is_member(&posts[index]) && is_free(&posts[index]));
        let spaced = members.skip(ANCHOR_SPACING - 1).step_by(ANCHOR_SPACING);
        anchors.extend(spaced.take(most).map(|index| (index, class)));
    }
    anchors
}

/// For each class, the score that each post has for it by its found sense alone.
fn priors(course: &Course<'_>, posts: &[Post], answered: &[usize]) -> Vec<Vec<f32>> {
    let mut priors = vec![vec![0.0; posts.len()]; course.classes.len()];
    for (index, post) in posts.iter().enumerate() {
        let Some(label) = post.found else { continue };
        let class = course.class_of_sense[label.sense];
        priors[class][index] = match course.classes[class] {
            Some(_) => NAMED_PRIOR,
            None => UNNAMED_PRIOR.get(answered[label.sense]).copied().unwrap_or(0.0),
        };
    }
    priors
}

/// A post's probabilities, from its `scores` for the classes that the rules leave it.
fn ruled(post: &Post, scores: &[f32]) -> Option<Vec<f32>> {
    let odds =
        |(class, score): (usize, &f32)| if post.ruling.allows(class) { score * SHARPNESS } else { -1e6 };
    let has_a_class =
        scores.iter().enumerate().any(|(class, &score)| post.ruling.allows(class) && score > LEAST_ALLOWED);
    if post.ruling.required.is_empty() && !has_a_class {
        return None;
    }
    let mut shares: Vec<f32> = scores.iter().enumerate().map(odds).collect();
    softmax(&mut shares);
    Some(shares)
}
