//! `--keep`: the senses whose posts are wanted.

use super::{Labelled, Labeller};
use crate::senses::same_name;
use crate::{Error, Result};

/// A choice of senses.
#[derive(Clone, Debug)]
pub struct Keep {
    /// Each sense's target, as its place in the labeller, and its id.
    senses: Vec<(usize, u32)>,
    min_confidence: f32,
}

impl Keep {
    /// Reads choices such as `jaguar=2`, `jaguar=2,3` and `jaguar=car`.
    pub fn parse(choices: &[String], labeller: &Labeller) -> Result<Keep> {
        let mut senses = Vec::new();
        for choice in choices {
            let found = parse_choice(choice, labeller);
            senses.extend(found.map_err(|cause| Error::Usage(format!("--keep {choice}: {cause}")))?);
        }
        Ok(Keep { senses, min_confidence: 0.0 })
    }

    /// The same senses, but only labels whose confidence, as it is written, is at least this.
    pub fn at_least(self, min_confidence: f32) -> Result<Keep> {
        if !(0.0..=1.0).contains(&min_confidence) {
            return Err(Error::Usage(format!("--min-confidence must be from 0 to 1, not {min_confidence}")));
        }
        Ok(Keep { min_confidence, ..self })
    }

    /// Whether this label is one of the chosen.
    pub fn has(&self, label: &Labelled<'_>) -> bool {
        let is_sure = (label.confidence * 1000.0).round() / 1000.0 >= self.min_confidence;
        is_sure && label.sense.is_some_and(|sense| self.senses.contains(&(label.number, sense)))
    }
}

fn parse_choice(choice: &str, labeller: &Labeller) -> Result<Vec<(usize, u32)>, String> {
    let (target, wanted) = choice.split_once('=').ok_or("write TARGET=SENSE, such as jaguar=2")?;
    let number = find_target(target.trim(), labeller)?;
    let (senses, names) = (&labeller.senses()[number], labeller.names());
    let target = &senses.target.name;
    let describe = |(&id, sense): (&u32, &crate::induce::Sense)| {
        (id, names.name(target, id).map_or_else(|| sense.name(), str::to_owned))
    };
    let mut known: Vec<(u32, String)> = senses.ids.iter().zip(&senses.model.senses).map(describe).collect();
    known.sort();
    let find = |wanted: &str| {
        let (wanted, id) = (wanted.trim(), wanted.trim().parse().ok());
        let by_id =
            known.iter().find(|sense| [sense.0, names.merged(target, sense.0)].map(Some).contains(&id));
        let sense = by_id.or_else(|| known.iter().find(|(_, name)| same_name(name, wanted)))?;
        Some((number, names.merged(target, sense.0)))
    };
    // A name may have commas of its own.
    find(wanted).map(|sense| vec![sense]).or_else(|| wanted.split(',').map(find).collect()).ok_or_else(|| {
        let listed: String = known.iter().take(30).map(|(id, name)| format!("\n{id:>4}  {name}")).collect();
        format!("{target} has no such sense; it has{}", if listed.is_empty() { " none" } else { &listed })
    })
}

fn find_target(wanted: &str, labeller: &Labeller) -> Result<usize, String> {
    let names = || labeller.senses().iter().map(|senses| senses.target.name.as_str());
    let has_form = |name: &str| name.split('|').chain([name]).any(|form| same_name(form, wanted));
    names().position(|name| name == wanted).or_else(|| names().position(has_form)).ok_or_else(|| {
        let nearest = names().min_by_key(|name| strsim::damerau_levenshtein(name, wanted));
        let hint = nearest.map(|name| format!("; the nearest is {name:?}")).unwrap_or_default();
        format!("the model has no target {wanted:?}{hint}")
    })
}
