//! Fits the constants of the default method's join and confidence, and scores them on targets that the fit did not see.
//!
//! docs/refined.md has the command. Paste what it prints into `join.rs` and `confidence.rs`.

mod cases;
mod logistic;
mod training;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Parser;
use senseflow::eval::Table;
use senseflow::graph::Sample;
use senseflow::induce::medoids::Space;
use senseflow::induce::refined::join::{self, Weights};
use senseflow::induce::refined::{Fit, Grouping, LoopOptions, Refined, RefinedOptions};

use self::cases::{Case, Corpus, Record};
use self::logistic::Example;
use self::training::Lesson;

/// Each target is scored with weights fitted on the targets of the other folds.
const FOLDS: usize = 6;
/// How often examples are gathered, each time along the path of the last weights.
const ROUNDS: usize = 3;
/// A target's own posts, at most this many, also stand as a corpus that was collected for it, with this part of its weight.
const COLLECTED: (usize, f64) = (5000, 0.3);

/// Files are JSON Lines with `text`, and where labelled `target` and `sense`. Each WEIGHT is for one target.
#[derive(Parser)]
struct Arguments {
    /// A general archive
    #[arg(long, num_args = 1..)]
    archive: Vec<PathBuf>,
    /// Labelled posts of the archive, or a .txt file of its one-meaning words
    #[arg(long, num_args = 1.., value_name = "FILE=WEIGHT", value_parser = weighted)]
    words: Vec<(PathBuf, f64)>,
    /// Labelled posts that are their own corpus
    #[arg(long, num_args = 1.., value_name = "FILE=WEIGHT", value_parser = weighted, required = true)]
    sets: Vec<(PathBuf, f64)>,
}

fn weighted(argument: &str) -> Result<(PathBuf, f64), &'static str> {
    let (path, weight) = argument.rsplit_once('=').ok_or("write FILE=WEIGHT")?;
    Ok((path.into(), weight.parse().map_err(|_| "the weight is no number")?))
}

struct Set {
    name: String,
    weight: f64,
    /// Whether its posts are a random sample of an archive's, as those that confidence is fitted on must be.
    is_natural: bool,
    cases: Vec<Case>,
}

fn by_target(records: &[Record]) -> BTreeMap<&str, Vec<&Record>> {
    let mut targets = BTreeMap::<&str, Vec<&Record>>::new();
    records.iter().for_each(|record| targets.entry(&record.target).or_default().push(record));
    targets
}

fn load(arguments: &Arguments) -> Vec<Set> {
    let name = |path: &Path| path.file_prefix().unwrap_or_default().to_string_lossy().into_owned();
    let posts: Vec<Record> = arguments.archive.iter().flat_map(|path| cases::read(path)).collect();
    let (mut archive, mut sets) = (Corpus::new(posts.iter().map(|post| post.text.as_str())), Vec::new());
    for (path, weight) in &arguments.words {
        let (list, records);
        let targets = if path.extension().is_some_and(|extension| extension == "txt") {
            list = std::fs::read_to_string(path).expect("a list of words");
            list.split_whitespace().map(|word| (word, Vec::new())).collect()
        } else {
            records = cases::read(path);
            by_target(&records)
        };
        let (mut general, mut collected) = (Vec::new(), Vec::new());
        for (target, labelled) in targets {
            general.push(archive.case(target, &labelled, true));
            let rows = archive.rows_with(target).into_iter().take(COLLECTED.0);
            collected
                .push(Corpus::new(rows.map(|row| posts[row].text.as_str())).case(target, &labelled, true));
        }
        let is_natural = general.iter().all(|case| !case.is_plain);
        sets.push(Set { name: name(path), weight: *weight, is_natural, cases: general });
        let weight = weight * if is_natural { COLLECTED.1 } else { COLLECTED.1 / 2.0 };
        sets.push(Set { name: name(path) + ", each alone", weight, is_natural: false, cases: collected });
    }
    for (path, weight) in &arguments.sets {
        let mut records = cases::read(path);
        fastrand::Rng::with_seed(0).shuffle(&mut records);
        let mut corpus = Corpus::new(records.iter().map(|record| record.text.as_str()));
        let cases = by_target(&records)
            .iter()
            .map(|(target, labelled)| corpus.case(target, labelled, false))
            .collect();
        sets.push(Set { name: name(path), weight: *weight, is_natural: false, cases });
    }
    sets
}

/// Takes the method as far as its groups.
fn group(case: &Case, sample: &Arc<Sample>) -> (Fit, Grouping) {
    let method =
        Refined::new(&RefinedOptions::default(), LoopOptions::default()).expect("the defaults are valid");
    let fit = Fit::new(method, sample.clone(), case.thesaurus.clone());
    let grouping = fit.group(&fit.spaces().iter().map(Space::cluster).collect::<Vec<_>>());
    (fit, grouping)
}

/// The weights from all targets, and those that each fold gets from the others.
fn train(sets: &[Set]) -> (Weights, Vec<Weights>) {
    let mut lessons = Vec::new();
    for set in sets.iter().filter(|set| set.weight > 0.0) {
        for (number, case) in set.cases.iter().enumerate() {
            lessons.extend(Lesson::all(case, set.weight).map(|lesson| (number % FOLDS, lesson)));
        }
    }
    let (mut weights, mut examples, mut random) = (join::WEIGHTS, Vec::new(), fastrand::Rng::with_seed(0));
    let without = |examples: &[(usize, Example)], left_out: usize| {
        let kept: Vec<&Example> =
            examples.iter().filter(|(fold, _)| *fold != left_out).map(|(_, one)| one).collect();
        training::weights(&kept)
    };
    for _ in 0..ROUNDS {
        for (fold, lesson) in &lessons {
            examples
                .extend(lesson.examples(&weights, &mut random).into_iter().map(|example| (*fold, example)));
        }
        weights = without(&examples, FOLDS);
    }
    (weights, (0..FOLDS).map(|fold| without(&examples, fold)).collect())
}

/// The AMI, the B-cubed F and whether one sense has nine posts in ten. Adds to `labels` an example for each label.
fn score(
    case: &Case,
    (fit, grouping): &(Fit, Grouping),
    weights: &Weights,
    labels: &mut Vec<Example>,
) -> [f64; 3] {
    let (model, mut scores) = (fit.join(grouping, weights), Vec::new());
    let label = |post| model.label(post, &mut scores).map(|label| (label, scores[label.sense]));
    let found: Vec<_> = case.labelled.contexts().map(label).collect();
    let senses: Vec<u32> =
        found.iter().map(|found| found.map_or(u32::MAX, |(label, _)| label.sense as u32)).collect();
    let mut members = vec![BTreeMap::<u32, usize>::new(); model.senses.len()];
    let labelled = || found.iter().zip(&case.gold).filter_map(|(found, &gold)| Some(((*found)?, gold)));
    labelled().for_each(|((label, _), gold)| *members[label.sense].entry(gold).or_default() += 1);

    let merges = join::merges(grouping.likeness.clone(), &weights.blend(fit.posts.insularity()));
    let traits = fit.outline(&grouping.likeness, &merges).traits;
    for ((label, probability), gold) in labelled() {
        let commonest = members[label.sense].iter().max_by_key(|&(_, count)| count).map(|(&gold, _)| gold);
        let features =
            traits[label.topic.unwrap_or(0)].into_iter().chain([probability]).map(f64::from).collect();
        labels.push(Example { features, is_positive: commonest == Some(gold), weight: 1.0 });
    }
    let largest: usize = members.iter().map(|counts| counts.values().sum()).max().unwrap_or(0);
    let table = Table::new(&case.gold, &senses);
    [table.ami(), table.b_cubed(), f64::from(10 * largest >= 9 * senses.len())]
}

fn main() {
    let sets = load(&Arguments::parse());
    let (weights, by_fold) = train(&sets);
    println!(
        "| Set | Targets | AMI | B-cubed F | Whole | Held out: AMI | B-cubed F | Whole |\n|{}",
        "---|".repeat(8)
    );
    let mut labels = Vec::new();
    for set in &sets {
        let (mut figures, mut held_out_labels) = (Vec::new(), Vec::new());
        for (number, case) in set.cases.iter().enumerate() {
            for grouped in case.testing.iter().map(|sample| group(case, sample)) {
                let seen = score(case, &grouped, &weights, &mut Vec::new());
                figures.push([seen, score(case, &grouped, &by_fold[number % FOLDS], &mut held_out_labels)]);
            }
        }
        let mean = |column: usize| {
            figures.iter().map(|row| row.as_flattened()[column]).sum::<f64>() / figures.len() as f64
        };
        let cells: String = (0..6).map(|column| format!(" {:.3} |", mean(column))).collect();
        println!("| {} | {} |{cells}", set.name, set.cases.len());
        if set.is_natural {
            labels.append(&mut held_out_labels);
        }
    }
    println!("\ngeneral: {:.2?},\ninsular: {:.2?},", weights.general, weights.insular);
    if !labels.is_empty() {
        println!(
            "confidence, with the probability's weight last: {:.2?}",
            logistic::fit(&Vec::from_iter(&labels))
        );
    }
}
