//! The results of one update, as the page reads and searches them.

use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::job::Texts;
use crate::label::TargetFindings;
use crate::output::report;
use crate::senses::same_name;
use crate::teach::ExamplesFile;
use crate::{Error, Report, Result};

/// A search returns this many posts at a time.
const PAGE_OF_POSTS: usize = 50;

/// The findings, every label, and the labelled posts' texts.
pub struct Results {
    /// What the update reported.
    pub report: Report,
    pub(super) texts: Arc<Texts>,
    /// The report's data, with a `review` field for the whole and for each target.
    pub(super) data: Value,
}

/// Which of a target's posts to list.
#[derive(Debug, Deserialize)]
pub struct Search {
    target: String,
    /// The id of their sense, or 0 for those with none.
    sense: Option<u32>,
    topic: Option<u32>,
    /// Each of these words must be in the text, in any letter case, or be the post's id.
    words: String,
    order: Order,
    /// How many posts the page has already.
    skip: usize,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    Random,
    LeastCertain,
    MostCertain,
}

/// A part of what a search found.
#[derive(Serialize)]
pub struct Matches<'a> {
    /// How many different texts it found.
    total: usize,
    posts: Vec<Match<'a>>,
}

#[derive(Serialize)]
struct Match<'a> {
    id: &'a str,
    text: &'a str,
    sense: u32,
    topic: u32,
    confidence: f32,
    /// How many posts have this text.
    copies: usize,
}

impl Results {
    /// The results that an update has just written to `out`.
    pub(super) fn new(report: Report, texts: Arc<Texts>, out: &Path) -> Result<Results> {
        let (mut data, examples) = (report::read_data(out)?, ExamplesFile::open(out)?);
        data["review"] = json!({ "out": out.to_string_lossy(), "notes": report.notes });
        for entry in data["targets"].as_array_mut().into_iter().flatten() {
            let found = findings(&report, entry["target"].as_str().unwrap_or_default())?;
            let answers = examples.answers().filter(|(of, ..)| same_name(of, &found.senses.target.name));
            let found_topics = found.senses.model.untaught().topics.len();
            entry["review"] = json!({
                "questions": found.questions,
                "answers": answers.map(|(_, id, sense)| (id, sense)).collect::<Vec<_>>(),
                "movable_topics": found.senses.topic_ids[..found_topics],
            });
        }
        Ok(Results { report, texts, data })
    }

    pub(super) fn findings(&self, target: &str) -> Result<&TargetFindings> {
        findings(&self.report, target)
    }

    /// The posts that fit a search. Copies of a text are listed once.
    pub fn search(&self, search: &Search) -> Matches<'_> {
        let labels = &self.report.labels;
        let Some(target) = labels.target_names.iter().position(|name| *name == search.target) else {
            return Matches { total: 0, posts: Vec::new() };
        };
        let first_row = |target: usize| labels.targets.partition_point(|&other| (other as usize) < target);
        let (mut posts, mut places) = (Vec::<Match<'_>>::new(), HashMap::new());
        let words: Vec<String> = search.words.split_whitespace().map(str::to_lowercase).collect();
        for row in first_row(target)..first_row(target + 1) {
            let (id, sense, topic) = (labels.ids.get(row), labels.senses[row], labels.topics[row]);
            if search.sense.is_some_and(|wanted| wanted != sense)
                || search.topic.is_some_and(|wanted| wanted != topic)
            {
                continue;
            }
            let Some(text) = self.texts.get(&search.target, id) else { continue };
            if !has_all(text, &words) && id != search.words.trim() {
                continue;
            }
            let place = *places.entry(text).or_insert(posts.len());
            if place == posts.len() {
                posts.push(Match { id, text, sense, topic, confidence: labels.confidences[row], copies: 0 });
            }
            posts[place].copies += 1;
        }
        match search.order {
            Order::Random => {
                posts.sort_by_cached_key(|post| xxhash_rust::xxh3::xxh3_64(post.text.as_bytes()))
            }
            Order::LeastCertain => posts.sort_by(|a, b| a.confidence.total_cmp(&b.confidence)),
            Order::MostCertain => posts.sort_by(|a, b| b.confidence.total_cmp(&a.confidence)),
        }
        Matches {
            total: posts.len(),
            posts: posts.into_iter().skip(search.skip).take(PAGE_OF_POSTS).collect(),
        }
    }
}

fn findings<'a>(report: &'a Report, target: &str) -> Result<&'a TargetFindings> {
    let at = report.targets.binary_search_by_key(&target, |found| &found.senses.target.name);
    at.map(|at| &report.targets[at]).map_err(|_| Error::Usage(format!("there is no target {target:?}")))
}

fn has_all(text: &str, lower_case_words: &[String]) -> bool {
    if lower_case_words.is_empty() {
        return true;
    }
    let text = text.to_lowercase();
    lower_case_words.iter().all(|word| text.contains(word))
}
