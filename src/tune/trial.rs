//! One target's gold instances, and how well a model labels them.

use std::fmt;

use clap::ValueEnum;

use crate::columns::Lists;
use crate::eval::{Example, Fold, Gold, GoldTarget, Instance, Split, Table, supervised_hits};
use crate::graph::Context;
use crate::induce::Model;
use crate::target::Target;
use crate::text::{Analyzer, Token, Word};

/// The measure that a search optimises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Criterion {
    /// Supervised recall, mapping whole score vectors to senses
    Recall,
    /// The entropy of the senses within a cluster; less is better
    Entropy,
    /// The share of instances that have their cluster's commonest sense
    Purity,
    /// Each sense's F-score against its best cluster
    FScore,
    /// Adjusted mutual information
    Ami,
}

impl fmt::Display for Criterion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.to_possible_value().expect("no criterion is hidden").get_name())
    }
}

/// A target, and which of its instances are learnt from and scored.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The target.
    pub target: GoldTarget,
    folds: Vec<Fold>,
}

impl Trial {
    /// The trial that tunes on a target: cross-validation, blind to the test split if the file has one.
    pub fn for_tuning(gold: &Gold, target: &GoldTarget) -> Trial {
        let mut target = target.clone();
        if matches!(gold.split, Split::Field) {
            // Only the training instances are used, and cross-validation tests each of them in
            // turn.
            target.instances.retain(|instance| instance.train);
            for instance in &mut target.instances {
                instance.train = false;
            }
        }
        Trial { folds: Split::Folds.folds(&target), target }
    }

    /// The trial that reports on a target, as `senseflow eval` would.
    pub fn for_reporting(gold: &Gold, target: &GoldTarget) -> Trial {
        Trial { folds: gold.split.folds(target), target: target.clone() }
    }

    fn tested(&self) -> impl Iterator<Item = usize> {
        self.folds.iter().flat_map(|fold| fold.test.iter().copied())
    }

    /// The instances that are scored.
    pub fn scored(&self) -> impl Iterator<Item = &Instance> {
        self.tested().map(|index| &self.target.instances[index])
    }

    /// Each instance's tokens, as a context of the target.
    pub fn read(&self, analyzer: &mut Analyzer) -> Contexts {
        let target = Target::of_column(&self.target.name, analyzer);
        let mut tokens = Lists::default();
        for instance in &self.target.instances {
            analyzer.analyze(instance.text.as_deref().unwrap_or_default(), &mut tokens.values);
            tokens.close();
        }
        let vocabulary = analyzer.take_vocabulary();
        let words = vocabulary.words().to_vec();
        target.mark(&mut tokens.values, &tokens.ends, &vocabulary);
        Contexts { tokens, words }
    }

    /// The model's score by each criterion.
    pub fn score(&self, model: &Model, contexts: &Contexts, criteria: &[Criterion]) -> Vec<f64> {
        let (mut clusters, mut vectors, mut scores) = (Vec::new(), Lists::default(), Vec::new());
        for tokens in contexts.tokens.iter() {
            let label = model.label(Context { tokens, words: &contexts.words }, &mut scores);
            clusters.push(label.map_or(u32::MAX, |label| label.sense as u32));
            if label.is_some() {
                let vector = scores.iter().zip(0..).filter(|&(&score, _)| score > 0.0);
                vectors.values.extend(vector.map(|(&score, sense)| (sense, f64::from(score))));
            }
            vectors.close();
        }
        let table = std::cell::LazyCell::new(|| {
            let gold: Vec<u32> = self.scored().map(|instance| instance.senses[0]).collect();
            Table::new(&gold, &self.tested().map(|index| clusters[index]).collect::<Vec<_>>())
        });
        let score = |criterion: &Criterion| match criterion {
            Criterion::Recall => self.recall(&vectors),
            Criterion::Entropy => table.entropy(),
            Criterion::Purity => table.purity(),
            Criterion::FScore => table.f_score(),
            Criterion::Ami => table.ami(),
        };
        criteria.iter().map(score).collect()
    }

    fn recall(&self, vectors: &Lists<(u32, f64)>) -> f64 {
        let example = |&index: &usize| Example {
            senses: &self.target.instances[index].senses,
            scores: vectors.get(index),
        };
        let examples = |indexes: &[usize]| indexes.iter().map(example).collect::<Vec<_>>();
        let hits =
            self.folds.iter().flat_map(|fold| supervised_hits(&examples(&fold.train), &examples(&fold.test)));
        hits.filter(|&hit| hit).count() as f64 / self.tested().count() as f64
    }
}

/// The instances of a [`Trial`], read in one way.
pub struct Contexts {
    tokens: Lists<Token>,
    words: Vec<Word>,
}
