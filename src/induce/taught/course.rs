//! The posts that a target learns from, and what the user and the found model say of each.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::constraints::{Constraints, Phrase, Ruling};
use super::kernel;
use crate::Result;
use crate::corpus::sampling::Drawn;
use crate::encoder::{CachedEncoder, Passage, Vectors};
use crate::graph::Sample;
use crate::induce::{Label, Model};
use crate::senses::{Senses, same_name};
use crate::target::Target;
use crate::teach::Lesson;
use crate::teach::matching::AnsweredPost;
use crate::text::{Analyzer, Token, WordMap};

/// The most sampled posts that are learned from.
const SAMPLED: usize = 1024;
/// The most posts that are learned from, answered ones included. Any further answers decide only their own posts.
const MOST_POSTS: usize = 20_000;

/// One post of a course.
pub struct Post {
    /// The hash of its text.
    pub text_key: u64,
    /// The class that the user gave it.
    pub answer: Option<usize>,
    /// Its label under the found model.
    pub found: Option<Label>,
    /// What the user's rules say of it.
    pub ruling: Ruling,
}

/// A lesson, applied to a target's posts.
pub struct Course<'a> {
    pub(super) found: &'a Model,
    /// The name of each class; none for a found sense that the user has not named.
    pub(super) classes: Vec<Option<&'a str>>,
    /// The class of each found sense.
    pub(super) class_of_sense: Vec<usize>,
    pub(super) constraints: Constraints,
    /// The tokens of the sampled posts, and then of the answered posts that are not among them.
    pub(super) sample: Arc<Sample>,
    /// The same posts.
    pub(super) posts: Vec<Post>,
    /// How many of them are sampled.
    pub(super) sampled: usize,
    /// With an encoder, the vectors of the first posts; else none.
    pub(super) vectors: Vec<Vectors>,
}

impl<'a> Course<'a> {
    /// Prepares a lesson whose answers mean the `answered` posts.
    pub fn new(
        found: &'a Senses,
        lesson: &'a Lesson,
        answered: &[AnsweredPost<'a>],
        drawn: &Drawn,
        analyzer: &mut Analyzer,
    ) -> Course<'a> {
        let mut course = Course {
            found: &found.model,
            classes: Vec::new(),
            class_of_sense: Vec::new(),
            constraints: Constraints::default(),
            sample: Arc::default(),
            posts: Vec::new(),
            vectors: Vec::new(),
            sampled: drawn.ranks.len().min(SAMPLED),
        };
        let name_of =
            |id: &u32| lesson.named.iter().find(|(named, _)| named == id).map(|(_, name)| name.as_str());
        for id in &found.ids {
            let parent = found.heirs.iter().find(|(heir, _)| heir == id).map(|(_, parent)| parent);
            let name = name_of(id).or(parent.and_then(name_of));
            let class = course.add_class(name);
            course.class_of_sense.push(class);
        }
        for (name, rule) in &lesson.rules {
            let (class, rules) = (course.add_class(Some(name)), &mut course.constraints);
            for (words, list) in [(&rule.words, &mut rules.seeds), (&rule.not, &mut rules.exclusions)] {
                list.extend(words.iter().filter_map(|words| Some((phrase(words, analyzer)?, class))));
            }
            let topics = found.topic_ids.iter().enumerate().filter(|(_, id)| rule.topics.contains(id));
            rules.topics.extend(topics.map(|(topic, _)| (topic, class)));
        }
        let mut answers = BTreeMap::new();
        for post in answered {
            let class = course.add_class(Some(post.sense));
            answers.entry(post.text_key).or_insert((class, post.text));
        }
        course.add_posts(&found.target, drawn, answers, analyzer);
        course
    }

    /// Gives the posts that are compared their vectors, of which the first are `known`.
    pub fn encode(&mut self, encoder: &CachedEncoder, known: &[Vectors]) -> Result<()> {
        self.vectors = known.iter().take(self.sampled).cloned().collect();
        let compared = self.sample.passages.len().min(kernel::MOST_POSTS);
        self.vectors.extend(encoder.vectors(&self.sample.passages[self.vectors.len()..compared])?);
        Ok(())
    }

    /// The class with this name, which is one that the lesson uses.
    pub fn class_of(&self, name: &str) -> usize {
        self.find_class(name).expect("every name has a class")
    }

    fn find_class(&self, name: &str) -> Option<usize> {
        self.classes.iter().position(|other| other.is_some_and(|other| same_name(name, other)))
    }

    fn add_class(&mut self, name: Option<&'a str>) -> usize {
        name.and_then(|name| self.find_class(name)).unwrap_or_else(|| {
            self.classes.push(name);
            self.classes.len() - 1
        })
    }

    /// Adds the sample, and the rest of `answers`, which are classes and texts by the hashes of the texts.
    fn add_posts(
        &mut self,
        target: &Target,
        drawn: &Drawn,
        mut answers: BTreeMap<u64, (usize, &str)>,
        analyzer: &mut Analyzer,
    ) {
        let mut sample = Sample {
            words: drawn.sample.words.clone(),
            spellings: drawn.sample.spellings.clone(),
            passages: drawn.sample.passages.iter().take(self.sampled).cloned().collect(),
            ..Sample::default()
        };
        let mut known = Vec::new();
        for (&[_, text_key], tokens) in drawn.ranks.iter().zip(drawn.sample.posts.iter()).take(self.sampled) {
            sample.posts.push(tokens);
            known.push((text_key, answers.remove(&text_key).map(|(class, _)| class)));
        }
        let mut entries: WordMap<usize> = sample.words.iter().copied().zip(0..).collect();
        for (text_key, (class, text)) in answers.into_iter().take(MOST_POSTS - self.sampled) {
            add_text(&mut sample, &mut entries, text, target, analyzer);
            known.push((text_key, Some(class)));
        }
        let mut scores = Vec::new();
        for ((text_key, answer), context) in known.into_iter().zip(sample.contexts()) {
            let found = self.found.label(context, &mut scores);
            let ruling = self.constraints.ruling(context, found.and_then(|label| label.topic));
            self.posts.push(Post { text_key, answer, found, ruling });
        }
        self.sample = Arc::new(sample);
    }
}

/// Adds a post to a sample whose words have these `entries`.
fn add_text(
    sample: &mut Sample,
    entries: &mut WordMap<usize>,
    text: &str,
    target: &Target,
    analyzer: &mut Analyzer,
) {
    let mut tokens = Vec::new();
    analyzer.analyze(text, &mut tokens);
    let (vocabulary, end) = (analyzer.vocabulary(), tokens.len() as u32);
    target.mark(&mut tokens, &[end], vocabulary);
    if sample.passages.len() == sample.posts.len() {
        sample.passages.push(Passage::of_post(text, &tokens));
    }
    let spellings = if vocabulary.lemma_words.is_empty() { &vocabulary.surfaces } else { &vocabulary.lemmas };
    for token in tokens {
        let word = vocabulary.words()[token.index()];
        let entry = *entries.entry(word).or_insert_with(|| {
            sample.words.push(word);
            sample.spellings.push(spellings.get(token.index()));
            sample.words.len() - 1
        });
        sample.posts.values.push(Token::new(entry, token.flags()));
    }
    sample.posts.close();
}

/// The words of a rule's entry, if it has any.
fn phrase(written: &str, analyzer: &mut Analyzer) -> Option<Phrase> {
    let mut tokens = Vec::new();
    analyzer.analyze(written, &mut tokens);
    let words = analyzer.vocabulary().words();
    if tokens.is_empty() { None } else { Some(tokens.iter().map(|token| words[token.index()]).collect()) }
}
