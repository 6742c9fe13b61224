//! Parameter search: a grid of settings is scored on some words, and the best reported on others.

mod gather;
mod grid;
mod outcome;
mod search;
mod trial;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use outcome::{Tuned, Winner};
pub use trial::Criterion;

use self::gather::Corpus;
use self::grid::Grid;
use self::search::search;
use self::trial::Trial;
use crate::eval::Gold;
use crate::induce::MethodOptions;
use crate::input::Account;
use crate::text::TextOptions;
use crate::{Error, Result};

/// With no test file, one target in this many is held out.
const HELD_OUT: usize = 3;

/// A search over a method's parameters.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// Instances with `id`, `target`, `text` and `sense`, to tune on.
    pub gold: PathBuf,
    /// Instances to report on. With none, some of `gold`'s targets are held out.
    pub test: Option<PathBuf>,
    /// Unlabelled posts, for methods that look at the whole corpus.
    pub background: Vec<PathBuf>,
    /// The method, and the options that stay fixed.
    pub method: MethodOptions,
    /// How text is read.
    pub text: TextOptions,
    /// The grid's axes, each `OPTION=VALUE,VALUE,...`; with none, the method's usual grid.
    pub axes: Vec<String>,
    /// A best setting is found for each of these, of which there is at least one.
    pub criteria: Vec<Criterion>,
    /// How many threads work.
    pub workers: usize,
}

impl Tuning {
    /// Runs the search.
    pub fn run(&self) -> Result<Tuned> {
        if [&self.gold].into_iter().chain(&self.test).chain(&self.background).any(|input| input == "-") {
            return Err(Error::Usage(
                "tuning reads its input many times; save standard input to a file".into(),
            ));
        }
        let settings = Grid::new(&self.method, &self.axes)?.settings();
        if settings.iter().any(|setting| setting.refined.encoder.is_some()) {
            return Err(Error::Usage("tune has no --encoder; score runs with it by `senseflow eval`".into()));
        }
        // The untuned method runs last. Check its options now, so that a mistake does not waste the
        // search.
        self.method.build()?;
        let (tuning, reporting) = self.trials()?;
        let mut corpus = self.corpus(&self.gold);
        let scores = search(&mut corpus, &tuning, &settings, &self.criteria)?;
        let best = |(index, criterion): (usize, &Criterion)| {
            let sign = if *criterion == Criterion::Entropy { 1.0 } else { -1.0 };
            let loss = |number: &usize| sign * scores[*number][index];
            (0..settings.len()).min_by(|a, b| loss(a).total_cmp(&loss(b))).expect("a grid is never empty")
        };
        let best: Vec<usize> = self.criteria.iter().enumerate().map(best).collect();
        // The untuned method shows what tuning gained.
        let finalists: Vec<MethodOptions> =
            best.iter().map(|&number| &settings[number]).chain([&self.method]).cloned().collect();
        let mut test = self.corpus(self.test.as_ref().unwrap_or(&self.gold));
        let mut reported = search(&mut test, &reporting, &finalists, &self.criteria)?;
        let untuned = reported.pop().expect("it was just scored");
        let winner = |(setting, held_out)| Winner { setting, held_out };
        let names = |trials: &[Trial]| trials.iter().map(|trial| trial.target.name.clone()).collect();
        Ok(Tuned {
            criteria: self.criteria.clone(),
            text: self.text.clone(),
            tuned_on: names(&tuning),
            reported_on: names(&reporting),
            winners: best.into_iter().zip(reported).map(winner).collect(),
            untuned,
            account: corpus.account,
            settings,
            scores,
        })
    }

    fn corpus(&self, instances: &Path) -> Corpus {
        let inputs = std::iter::once(instances.to_owned()).chain(self.background.iter().cloned()).collect();
        Corpus { inputs, text: self.text.clone(), workers: self.workers, account: Account::default() }
    }

    /// The trials to tune on and those to report on, which score no instance in common.
    fn trials(&self) -> Result<(Vec<Trial>, Vec<Trial>)> {
        let gold = read_gold(&self.gold)?;
        let mut tuning: Vec<Trial> =
            gold.targets.iter().map(|target| Trial::for_tuning(&gold, target)).collect();
        tuning.retain(|trial| trial.scored().next().is_some());
        let test = self.test.as_deref().map(read_gold).transpose()?;
        let test = test.as_ref().unwrap_or(&gold);
        let mut reporting: Vec<Trial> =
            test.targets.iter().map(|target| Trial::for_reporting(test, target)).collect();
        reporting.retain(|trial| trial.scored().next().is_some());
        if self.test.is_none() {
            reporting = reporting.into_iter().rev().step_by(HELD_OUT).rev().collect();
            let held_out: HashSet<&String> = reporting.iter().map(|trial| &trial.target.name).collect();
            tuning.retain(|trial| !held_out.contains(&trial.target.name));
        }
        if tuning.is_empty() {
            return Err(Error::Failed(format!(
                "{} leaves no target to tune on once one is held out; add targets, or give --test FILE",
                self.gold.display()
            )));
        }
        let seen: HashSet<_> = tuning.iter().flat_map(scored_texts).collect();
        if let Some((target, id, _)) =
            reporting.iter().flat_map(scored_texts).find(|instance| seen.contains(instance))
        {
            return Err(Error::Failed(format!(
                "instance {id} of {target} would be both tuned on and reported on; give --test other instances, \
                 or mark them with a `split` of `train` or `test`"
            )));
        }
        Ok((tuning, reporting))
    }
}

fn scored_texts(trial: &Trial) -> impl Iterator<Item = (&str, &str, Option<&str>)> {
    trial.scored().map(|instance| (&*trial.target.name, &*instance.id, instance.text.as_deref()))
}

fn read_gold(path: &Path) -> Result<Gold> {
    let gold = Gold::read(path)?;
    let mut instances = gold.targets.iter().flat_map(|target| &target.instances);
    if gold.targets.iter().all(|target| target.name.is_empty())
        || instances.all(|instance| instance.text.is_none())
    {
        return Err(Error::Failed(format!(
            "{} lacks the instances' targets or texts; tuning needs the columns id, target, text and sense",
            path.display()
        )));
    }
    Ok(gold)
}
