//! senses.json: the senses as people and other programs read them, with the user's merges applied.

use std::path::Path;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

use super::{Results, advice};
use crate::error::Doing;
use crate::induce::Sense;
use crate::label::{Example, TargetFindings};
use crate::senses::Names;
use crate::text::Word;
use crate::{Error, Result};

const VERSION: u32 = 1;

/// With more targets than this, senses are described in brief.
const MANY_TARGETS: usize = 2000;

/// The whole file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SensesFile {
    /// The version of this format.
    pub version: u32,
    /// The settings that decided the senses.
    pub settings: Map<String, Value>,
    /// The targets, sorted by name.
    pub targets: Vec<TargetEntry>,
}

/// One target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetEntry {
    /// Its name.
    pub target: String,
    /// Its posts, copies included.
    pub posts: u64,
    /// Its posts, copies counted once.
    pub distinct: u64,
    /// Its posts that have no sense.
    pub unlabelled: u64,
    /// The mean confidence of its labels.
    pub confidence: f32,
    /// Why it has one sense or none, or what else may have gone wrong, and what to try.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The commonest spellings that a prefix or `--inflections` matched, with their posts.
    #[serde(default, skip_serializing_if = "Vec::is_empty", serialize_with = "on_one_line")]
    pub forms: Vec<(String, u64)>,
    /// Its senses, by id.
    pub senses: Vec<SenseEntry>,
}

/// One sense.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SenseEntry {
    /// What labels call it.
    pub id: u32,
    /// The user's name for it, or else its phrase or its first words.
    pub name: String,
    /// Whether it is no meaning, but the rare and unrelated uses that fit no other sense.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mixed: bool,
    /// Whether the target is written as a name in it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub proper: bool,
    /// The other senses that the user has merged into it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged: Vec<u32>,
    /// Its posts, copies included.
    pub posts: u64,
    /// Its share of the target's labelled posts.
    pub share: f32,
    /// Its words with weights from 0 to 1, the most telling first.
    #[serde(serialize_with = "on_one_line")]
    pub words: Vec<(String, f32)>,
    /// The medoids or hubs that it grew from.
    #[serde(serialize_with = "on_one_line")]
    pub medoids: Vec<String>,
    /// Its topics, largest first.
    #[serde(rename = "clusters")]
    pub topics: Vec<TopicEntry>,
    /// Its most typical posts.
    pub examples: Vec<PostEntry>,
}

/// A topic of a sense. Files from before labels had topics have only shares and words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TopicEntry {
    /// What labels call it.
    #[serde(default, rename = "topic")]
    pub id: u32,
    /// Its phrase, or else its first words.
    #[serde(default)]
    pub name: String,
    /// Its posts, copies included.
    #[serde(default)]
    pub posts: u64,
    /// Its share of the sense.
    pub share: f32,
    /// Its heaviest words.
    #[serde(serialize_with = "on_one_line")]
    pub words: Vec<String>,
}

/// A post.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PostEntry {
    /// Its id, or `FILE:RECORD`.
    pub id: String,
    /// Its text, cut short after 1,000 characters.
    pub text: String,
    /// Its label's confidence.
    pub confidence: f32,
}

/// The most that is told of a sense.
#[derive(Clone, Copy, Debug)]
pub(super) struct Detail {
    pub words: usize,
    pub topic_words: usize,
    pub examples: usize,
}

impl Detail {
    pub const FULL: Detail = Detail { words: 20, topic_words: 8, examples: 5 };
    pub const BRIEF: Detail = Detail { words: 10, topic_words: 0, examples: 2 };
}

impl SensesFile {
    /// Its name in an output folder.
    pub const FILE: &str = "senses.json";

    pub(super) fn new(results: &Results<'_>) -> SensesFile {
        let detail = if results.targets.len() > MANY_TARGETS { Detail::BRIEF } else { Detail::FULL };
        let targets = results.targets.iter().map(|found| TargetEntry::new(found, results.names, detail));
        SensesFile { version: VERSION, settings: results.settings.clone(), targets: targets.collect() }
    }

    /// Reads the senses in an output folder, and refuses those of a newer format.
    pub fn read(folder: &Path) -> Result<SensesFile> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        let path = folder.join(Self::FILE);
        let bytes = std::fs::read(&path).doing("read", &path)?;
        let Head { version } = serde_json::from_slice(&bytes).doing("read", &path)?;
        if version > VERSION {
            return Err(Error::Failed(format!(
                "{} has format {version}, and this senseflow reads {VERSION}; upgrade it",
                path.display()
            )));
        }
        serde_json::from_slice(&bytes).doing("read", &path)
    }
}

impl TargetEntry {
    /// The name of the sense with this id; empty if there is none.
    pub fn name_of(&self, id: u32) -> &str {
        self.senses.binary_search_by_key(&id, |sense| sense.id).map_or("", |at| &self.senses[at].name)
    }

    /// The name of the topic with this id; empty if there is none.
    pub fn topic_name(&self, id: u32) -> &str {
        let mut topics = self.senses.iter().flat_map(|sense| &sense.topics);
        topics.find(|topic| topic.id == id).map_or("", |topic| &topic.name)
    }

    /// Its senses, the one with most posts first.
    pub fn by_size(&self) -> Vec<&SenseEntry> {
        let mut senses: Vec<_> = self.senses.iter().collect();
        senses.sort_by_key(|sense| std::cmp::Reverse(sense.posts));
        senses
    }

    pub(super) fn new(found: &TargetFindings, names: &Names, detail: Detail) -> TargetEntry {
        let (senses, target) = (&found.senses, &found.senses.target.name);
        let labelled: u64 = found.counts.iter().filter(|&&(id, _)| id > 0).map(|&(_, posts)| posts).sum();
        let mut members: Vec<Member<'_>> = std::iter::zip(&senses.ids, &senses.model.senses)
            .enumerate()
            .map(|(index, (&id, sense))| Member { goes_by: names.merged(target, id), id, index, sense })
            .collect();
        members.sort_by_key(|member| (member.goes_by, member.id));
        let describe = |members: &[Member<'_>]| {
            let mut entry = SenseEntry::new(members, detail);
            let id = entry.id;
            if let Some(name) = names.name(target, id) {
                name.clone_into(&mut entry.name);
            }
            entry.posts = found.counts.iter().find(|count| count.0 == id).map_or(0, |count| count.1);
            entry.share = rounded(entry.posts as f64 / labelled.max(1) as f64);
            entry.topics = topics(found, members, detail);
            let examples = found.examples.iter().filter(|post| post.sense == id);
            entry.examples = varied(examples, detail.examples);
            entry
        };
        let mut entry = TargetEntry {
            target: target.clone(),
            posts: found.posts,
            distinct: found.distinct,
            unlabelled: found.posts.saturating_sub(labelled),
            confidence: rounded(found.confidence),
            note: advice::note(found),
            forms: found.spellings.forms.clone(),
            senses: members.chunk_by(|a, b| a.goes_by == b.goes_by).map(describe).collect(),
        };
        advice::respell(&mut entry, found, |id| names.name(target, id).is_some());
        entry
    }
}

/// A sense of a model, among those that go by one id.
struct Member<'a> {
    goes_by: u32,
    id: u32,
    /// Its place among the model's senses.
    index: usize,
    sense: &'a Sense,
}

/// The topics of senses that go by one id, largest first.
fn topics(found: &TargetFindings, members: &[Member<'_>], detail: Detail) -> Vec<TopicEntry> {
    let mut entries = Vec::new();
    for (index, topic) in found.senses.model.topics.iter().enumerate() {
        if members.iter().any(|member| member.index == topic.sense) {
            entries.push(TopicEntry {
                id: found.senses.topic_ids[index],
                name: topic.name(),
                posts: found.topic_counts[index],
                share: 0.0,
                words: topic.words.iter().take(detail.topic_words).map(|(word, _)| word.clone()).collect(),
            });
        }
    }
    let posts: u64 = entries.iter().map(|entry| entry.posts).sum();
    entries.iter_mut().for_each(|entry| entry.share = rounded(entry.posts as f64 / posts.max(1) as f64));
    entries.sort_by_key(|entry| (std::cmp::Reverse(entry.posts), entry.id));
    entries
}

impl SenseEntry {
    /// What the model says of a sense. The lists of merged senses are interleaved.
    fn new(members: &[Member<'_>], detail: Detail) -> SenseEntry {
        let id = members[0].goes_by;
        let mut words: Vec<(String, f32)> = Vec::new();
        for rank in 0..detail.words {
            for (word, weight) in members.iter().filter_map(|member| member.sense.words.get(rank)) {
                if words.len() < detail.words && words.iter().all(|(other, _)| other != word) {
                    words.push((word.clone(), rounded(*weight)));
                }
            }
        }
        SenseEntry {
            id,
            name: members[0].sense.name(),
            proper: members.iter().all(|member| member.sense.proper),
            mixed: members.iter().all(|member| member.sense.mixed),
            merged: members.iter().map(|member| member.id).filter(|&other| other != id).collect(),
            words,
            medoids: members
                .iter()
                .flat_map(|member| &member.sense.medoids)
                .take(detail.words)
                .cloned()
                .collect(),
            ..SenseEntry::default()
        }
    }
}

/// The most characters of a post that are shown.
const LONGEST_TEXT: usize = 1000;

impl From<&Example> for PostEntry {
    fn from(post: &Example) -> PostEntry {
        let mut text = post.text.clone();
        if text.len() > LONGEST_TEXT
            && let Some((end, _)) = text.char_indices().nth(LONGEST_TEXT)
        {
            text.replace_range(end.., "…");
        }
        PostEntry { id: post.id.clone(), text, confidence: rounded(post.confidence) }
    }
}

/// The first `most` of the posts, passing over any that mostly repeats an earlier one, such as a reworded headline.
fn varied<'a>(posts: impl Iterator<Item = &'a Example>, most: usize) -> Vec<PostEntry> {
    let mut seen: Vec<Vec<Word>> = Vec::new();
    let is_new = |post: &&Example| {
        let pieces = post.text.split_ascii_whitespace().filter(|piece| !piece.contains("://")).take(60);
        let words = pieces.map(|piece| piece.trim_matches(|letter: char| letter.is_ascii_punctuation()));
        let words: Vec<Word> = words.map(|word| Word::of(&word.to_ascii_lowercase())).collect();
        let repeats = |other: &Vec<Word>| {
            5 * words.iter().filter(|word| other.contains(word)).count() > 3 * words.len().min(other.len())
        };
        let is_new = !seen.iter().any(repeats);
        seen.push(words);
        is_new
    };
    posts.filter(is_new).take(most).map(PostEntry::from).collect()
}

/// A fraction to four decimals.
pub(super) fn rounded(value: impl Into<f64>) -> f32 {
    ((value.into() * 1e4).round() / 1e4) as f32
}

fn on_one_line<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::value::to_raw_value(value).map_err(serde::ser::Error::custom)?.serialize(serializer)
}
