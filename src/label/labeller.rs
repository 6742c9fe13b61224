//! Labels new posts with senses found earlier.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;

use super::doubt::label_post;
use super::{LabelRow, SenseScore};
use crate::corpus::key_of;
use crate::encoder::{CachedEncoder, Encoder, VectorStore};
use crate::graph::Context;
use crate::induce::Label;
use crate::input::{Identity, Post};
use crate::senses::{Names, SavedModel, Senses};
use crate::target::Matcher;
use crate::text::{Analyzer, Reading, Token, Vocabulary};
use crate::{Error, Result};

/// A worker forgets its vocabulary at this size, so that an endless stream needs bounded memory.
const MOST_WORDS: usize = 1 << 19;

/// The senses of some targets, ready to label posts on any number of threads.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # let out = folder.path();
/// let mut job = senseflow::Job::new(["jobs/demo/posts.jsonl"]);
/// job.settings.targets.target = vec!["jaguar".into()];
/// job.out = Some(out.into());
/// job.run()?;
///
/// let labeller = senseflow::output::Labeller::open(out)?;
/// let (mut worker, mut senses) = (labeller.worker(), Vec::new());
/// for text in ["A wild jaguar swam across the river", "My Jaguar is an electric car"] {
///     worker.label_text(text, |label| senses.push(label.sense))?;
/// }
/// assert_ne!(senses[0], senses[1]);
/// # Ok::<(), senseflow::Error>(())
/// ```
#[derive(Debug)]
pub struct Labeller {
    reading: Reading,
    names: Names,
    senses: Vec<Arc<Senses>>,
    /// For each target, the id that each sense of its model goes by after merging.
    ids: Vec<Vec<u32>>,
    by_name: HashMap<String, u32>,
    matcher: Matcher,
    encoder: Option<Arc<CachedEncoder>>,
}

impl Labeller {
    /// The senses in an output folder, with the names in its names file, or else those of its run.
    pub fn open(folder: &Path) -> Result<Labeller> {
        let model = SavedModel::read(folder)?;
        let names = Names::find(None, folder)?.unwrap_or(model.names);
        Labeller::new(model.senses, &model.reading, names).with_own_encoder(Some(folder), None, false)
    }

    /// Labels with these senses, which were found in text read as `reading` says.
    pub fn new(senses: Vec<Arc<Senses>>, reading: &Reading, names: Names) -> Labeller {
        let targets = || (0..).zip(senses.iter().map(|senses| &senses.target));
        let names = names.in_force(senses.iter().map(|senses| &**senses));
        Labeller {
            reading: reading.clone(),
            ids: senses.iter().map(|senses| names.merged_ids(senses)).collect(),
            by_name: targets().map(|(number, target)| (target.name.clone(), number)).collect(),
            matcher: Matcher::new(targets()),
            encoder: None,
            names,
            senses,
        }
    }

    /// The same, with an encoder for the posts whose words leave doubt. Without one, words alone decide.
    #[must_use]
    pub fn with_encoder(self, encoder: Option<Arc<CachedEncoder>>) -> Labeller {
        Labeller { encoder, ..self }
    }

    /// The same, with the encoder that the senses were found with, if any, and with the vectors in their `folder`.
    /// The model is opened as it was then, unless `copy` says where it is now.
    pub fn with_own_encoder(
        self,
        folder: Option<&Path>,
        copy: Option<&str>,
        shows_progress: bool,
    ) -> Result<Labeller> {
        let Some(saved) = self.senses.iter().find_map(|senses| senses.model.encoder()) else {
            if copy.is_some() {
                return Err(Error::Usage("these senses have no use for an encoder; leave --encoder out, or find them again with it".into()));
            }
            return Ok(self);
        };
        let name = match copy {
            Some(copy) if copy != saved.name => copy.to_owned(),
            _ => saved.to_string(),
        };
        let model = Encoder::open(&name, shows_progress)?;
        saved.require_same(model.id())?;
        let store = VectorStore::open(folder, model.id(), model.width());
        Ok(self.with_encoder(Some(Arc::new(CachedEncoder::new(Arc::new(model), store)))))
    }

    /// Each target's senses.
    pub fn senses(&self) -> &[Arc<Senses>] {
        &self.senses
    }

    /// The names and merges that it honours.
    pub fn names(&self) -> &Names {
        &self.names
    }

    /// One thread's means of labelling. Keep it: it gets faster as it meets words again.
    pub fn worker(&self) -> Labelling<'_> {
        Labelling {
            labeller: self,
            analyzer: Analyzer::new(&self.reading),
            starting: Vec::new(),
            tokens: Vec::new(),
            found: Vec::new(),
            marked: Vec::new(),
            scores: Vec::new(),
        }
    }
}

/// A [`Labeller`] with the working memory of one thread.
pub struct Labelling<'a> {
    labeller: &'a Labeller,
    analyzer: Analyzer,
    /// For each entry of the vocabulary, whether some target starts with it.
    starting: Vec<bool>,
    tokens: Vec<Token>,
    found: Vec<u32>,
    marked: Vec<Token>,
    scores: Vec<f32>,
}

impl Labelling<'_> {
    /// Labels a post for the target that it names, or else for each target in its text.
    pub fn label_post(&mut self, post: &Post<'_>, sink: impl FnMut(Labelled<'_>)) -> Result<()> {
        let id = match post.identity {
            Identity::Id(id) => Some(id),
            Identity::Position { .. } => None,
        };
        self.label(id, post.target, post.text, sink)
    }

    /// Labels `text` for each target that it has, in the order of [`Labeller::senses`].
    pub fn label_text(&mut self, text: &str, sink: impl FnMut(Labelled<'_>)) -> Result<()> {
        self.label(None, None, text, sink)
    }

    /// Labels `text` as an instance of `target`, whatever it holds; does nothing if there is no such target.
    pub fn label_instance(&mut self, target: &str, text: &str, sink: impl FnMut(Labelled<'_>)) -> Result<()> {
        self.label(None, Some(target), text, sink)
    }

    /// Labels `text` for `target`, or else for each target that it has. The `id` tells apart copies that the
    /// user gave different answers.
    pub fn label(
        &mut self,
        id: Option<&str>,
        target: Option<&str>,
        text: &str,
        sink: impl FnMut(Labelled<'_>),
    ) -> Result<()> {
        if let Some(target) = target {
            let Some(&number) = self.labeller.by_name.get(target) else { return Ok(()) };
            self.read(text);
            self.found.push(number);
        } else {
            self.read(text);
            self.find_targets(text);
        }
        self.label_found(id, text, sink)
    }

    fn find_targets(&mut self, text: &str) {
        let (matcher, vocabulary) = (&self.labeller.matcher, self.analyzer.vocabulary());
        let unseen = self.starting.len()..vocabulary.surface_words.len();
        self.starting.extend(unseen.map(|entry| matcher.may_start(entry, vocabulary)));
        let starts = (0..self.tokens.len()).filter(|&at| self.starting[self.tokens[at].index()]);
        let Ok(()) =
            matcher.find(&self.tokens, starts, vocabulary, || Ok::<_, Infallible>(text), &mut self.found);
    }

    fn read(&mut self, text: &str) {
        if self.analyzer.vocabulary().surface_words.len() > MOST_WORDS {
            self.analyzer.take_vocabulary();
            self.starting.clear();
        }
        self.tokens.clear();
        self.found.clear();
        self.analyzer.analyze(text, &mut self.tokens);
    }

    fn label_found(
        &mut self,
        id: Option<&str>,
        text: &str,
        mut sink: impl FnMut(Labelled<'_>),
    ) -> Result<()> {
        let vocabulary = self.analyzer.vocabulary();
        let words = vocabulary.words();
        for &number in &self.found {
            let number = number as usize;
            let (senses, ids) = (&*self.labeller.senses[number], &self.labeller.ids[number]);
            self.marked.clone_from(&self.tokens);
            senses.target.mark(&mut self.marked, &[self.tokens.len() as u32], vocabulary);
            let context = Context { tokens: &self.marked, words };
            let mut label = None;
            if senses.taught.is_some() {
                label = senses.answer(key_of(text), id, context, &mut self.scores);
            }
            if label.is_none() {
                label = label_post(
                    &senses.model,
                    self.labeller.encoder.as_deref(),
                    context,
                    || Ok(text),
                    &mut self.scores,
                )?;
            }
            sink(Labelled {
                target: &senses.target.name,
                number,
                sense: label.map(|label| ids[label.sense]),
                topic: label.and_then(|label| label.topic).map(|topic| senses.topic_ids[topic]),
                confidence: label.map_or(0.0, |label| label.confidence),
                label,
                senses,
                ids,
                scores: &self.scores,
                context,
                vocabulary,
            });
        }
        Ok(())
    }
}

/// One post's label for one target.
#[derive(Clone, Copy, Debug)]
pub struct Labelled<'a> {
    /// The target's name.
    pub target: &'a str,
    /// The target's place in [`Labeller::senses`].
    pub number: usize,
    /// The sense's id after merging, or none where the post gives no evidence or fits no sense.
    pub sense: Option<u32>,
    /// The topic's id, or none where there is no sense or the method finds no topics.
    pub topic: Option<u32>,
    /// From 0 to 1.
    pub confidence: f32,
    label: Option<Label>,
    senses: &'a Senses,
    ids: &'a [u32],
    scores: &'a [f32],
    context: Context<'a>,
    vocabulary: &'a Vocabulary,
}

impl<'a> Labelled<'a> {
    /// Its row of the labels, with no scores or carried values, for the post with this id, time and text.
    pub fn row(&self, id: &'a str, time: Option<i64>, text: &'a str) -> LabelRow<'a> {
        let (sense, topic) = (self.sense.unwrap_or(0), self.topic.unwrap_or(0));
        LabelRow {
            id,
            target: self.target,
            sense,
            topic,
            confidence: self.confidence,
            time,
            scores: &[],
            text,
            carried: "",
        }
    }

    /// Leaves in `pairs` the senses with a positive score, by id. Merged senses add up.
    pub fn scores(&self, pairs: &mut Vec<SenseScore>) {
        pairs.clear();
        if self.label.is_some() {
            merge_scores(self.ids, self.scores, pairs);
        }
    }

    /// The post's words that speak for its sense, each with its share of the evidence, largest first.
    pub fn because(&self) -> Vec<(&'a str, f32)> {
        let Some(label) = self.label else { return Vec::new() };
        let mut reasons = self.senses.model.explain(self.context, label.sense);
        reasons.retain(|&(_, weight)| weight > 0.0);
        reasons.sort_by(|a, b| b.1.total_cmp(&a.1));
        let total: f32 = reasons.iter().map(|&(_, weight)| weight).sum();
        let spelling = |at: usize| self.vocabulary.surfaces.get(self.context.tokens[at].index());
        reasons.into_iter().map(|(at, weight)| (spelling(at), weight / total)).collect()
    }
}

/// Appends the positive ones of a model's `scores`, summed by the `ids` that its senses go by, in order of id.
pub fn merge_scores(ids: &[u32], scores: &[f32], pairs: &mut Vec<SenseScore>) {
    let start = pairs.len();
    for (&sense, &score) in ids.iter().zip(scores).filter(|&(_, &score)| score > 0.0) {
        match pairs[start..].binary_search_by_key(&sense, |pair| pair.sense) {
            Ok(at) => pairs[start + at].score += score,
            Err(at) => pairs.insert(start + at, SenseScore { sense, score }),
        }
    }
}
