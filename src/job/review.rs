//! What `review` needs of a job: an update that also gives the posts' texts, and the targets of earlier results.

use std::path::{Path, PathBuf};

use hashbrown::HashMap;

use super::driver::Driver;
use super::plan::Plan;
use super::publish::publish;
use super::run::with_settled_corpus;
use super::{Job, Report, StateOptions, TargetOptions, Warm};
use crate::corpus::LIVE;
use crate::input::Account;
use crate::output::senses_file::SensesFile;
use crate::senses::{Names, SavedModel};
use crate::teach::Rules;
use crate::{Error, Result};

/// The texts of posts, by target and id.
#[derive(Debug, Default)]
pub struct Texts(HashMap<String, HashMap<String, String>>);

impl Texts {
    /// The text of one of a target's posts.
    pub fn get(&self, target: &str, id: &str) -> Option<&str> {
        Some(self.0.get(target)?.get(id)?)
    }
}

/// What [`Job::update_for_review`] gives.
pub struct Reviewed {
    pub report: Report,
    /// The files of `--examples`, those that the state remembers included.
    pub example_files: Vec<PathBuf>,
    /// Empty unless they were asked for.
    pub texts: Texts,
    /// What the next update can start from.
    pub warm: Warm,
}

impl Job {
    /// As [`Job::update`]. The results tell of the `earlier` input, if one is given, as if it had just been read.
    pub(crate) fn update_for_review(
        &self,
        state: &StateOptions,
        earlier: Option<Account>,
        with_texts: bool,
    ) -> Result<Reviewed> {
        let finish = move |driver: &mut Driver<'_>, account| {
            require_names_file(driver.plan)?;
            // Publishing lets go of the corpus, so the texts come first.
            let texts = if with_texts { read_texts(driver)? } else { Texts::default() };
            let report = publish(driver, earlier.clone().unwrap_or(account), None)?;
            let example_files = driver.plan.settings.output.examples.clone();
            Ok(Reviewed { report, example_files, texts, warm: warm(driver.plan) })
        };
        Ok(with_settled_corpus(self, Some(state), None, finish)?.0)
    }

    /// If the job names no target, takes those of the results in `out`. Their other options must be this job's.
    pub(crate) fn take_targets_from(&mut self, out: &Path) -> Result<()> {
        let has_targets =
            self.settings.targets != TargetOptions::default() || self.settings.read.target_column.is_some();
        if has_targets || !out.join(SensesFile::FILE).exists() {
            return Ok(());
        }
        let earlier = SensesFile::read(out)?;
        self.settings.read.target_column = SavedModel::read(out)?.target_column;
        self.settings.targets.top = earlier.settings.get("top").and_then(|top| top.as_u64()?.try_into().ok());
        if self.settings.check_targets().is_err() {
            self.settings.targets.target = earlier.targets.into_iter().map(|entry| entry.target).collect();
        }
        let ours = Plan::new(self, None, |_, _| Ok(()))?.0.shown_settings();
        let differing = earlier.settings.iter().filter(|(name, value)| ours.get(*name) != Some(value));
        let differing: Vec<String> = differing.map(|(name, value)| format!("--{name} {value}")).collect();
        if differing.is_empty() {
            return Ok(());
        }
        Err(Error::Usage(format!(
            "the results in {} were made with {}; give the same options, or name the targets to start afresh",
            out.display(),
            differing.join(" ")
        )))
    }
}

/// What a job that has committed leaves for the next.
fn warm(plan: &Plan) -> Warm {
    Warm {
        model: plan.analysis.encoder.as_ref().map(|encoder| encoder.model.clone()),
        thesaurus: plan.analysis.thesaurus.clone(),
        commit: plan.state.as_ref().map(|state| state.store().manifest.commit),
    }
}

/// Fails if the state remembers names whose file is not at hand, as a new names file would replace them.
fn require_names_file(plan: &Plan) -> Result<()> {
    let given = plan.settings.output.names.as_deref();
    let has_file = plan.out.as_ref().is_some_and(|out| Names::path(given, out).is_some());
    if has_file || (plan.names.is_empty() && plan.teaching.rules == Rules::default()) {
        return Ok(());
    }
    Err(Error::Usage(
        "the state remembers names from a file that is not in --out; give it with --names".into(),
    ))
}

/// At worker 0, the texts of all targets' posts.
fn read_texts(driver: &mut Driver<'_>) -> Result<Texts> {
    let targets = driver.targets(true)?;
    let targets = driver.finder_of(&targets);
    let mut ours = vec![Vec::new(); targets.list.len()];
    for live in &driver.engine.live().shard.segments {
        let opened = live.segment.open()?;
        let view = opened.view();
        for (posts, rows) in ours.iter_mut().zip(targets.find(&view)?.iter()) {
            for row in rows.iter().map(|&row| row as usize).filter(|&row| live.marks()[row] & LIVE != 0) {
                posts.push((view.ids.get(row).to_owned(), view.text(row)?.to_owned()));
            }
        }
    }
    let mut texts = Texts::default();
    for part in driver.engine.report(&ours)? {
        for (target, posts) in targets.list.iter().zip(part) {
            texts.0.entry_ref(target.name.as_str()).or_default().extend(posts);
        }
    }
    Ok(texts)
}
