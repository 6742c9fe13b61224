//! The files that the constants are fitted on, as sets of cases.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::cases::{self, Case, Corpus, Record, Sampling};

/// A target's own posts, at most this many, also stand as a corpus that was collected for it, with this part of its weight.
const COLLECTED: (usize, f64) = (5000, 0.3);

/// Files are JSON Lines with `text`, and where labelled `target` and `sense`. Each WEIGHT is for one target.
#[derive(clap::Args)]
pub struct Files {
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

pub struct Set {
    pub name: String,
    pub weight: f64,
    /// Whether its posts are a random sample of an archive's, as those that confidence is fitted on must be.
    pub is_natural: bool,
    pub cases: Vec<Case>,
}

fn by_target(records: &[Record]) -> BTreeMap<&str, Vec<&Record>> {
    let mut targets = BTreeMap::<&str, Vec<&Record>>::new();
    records.iter().for_each(|record| targets.entry(&record.target).or_default().push(record));
    targets
}

fn texts<'a>(records: impl IntoIterator<Item = &'a Record>) -> Vec<&'a str> {
    records.into_iter().map(|record| record.text.as_str()).collect()
}

fn name(path: &Path) -> String {
    path.file_prefix().unwrap_or_default().to_string_lossy().into_owned()
}

/// Two sets for each file of the archive's words, and one for each other file.
pub fn load(files: &Files, sampling: Sampling) -> Vec<Set> {
    let posts: Vec<Record> = files.archive.iter().flat_map(|path| cases::read(path)).collect();
    let (mut archive, mut sets) = (Corpus::new(texts(&posts), sampling), Vec::new());
    for (path, weight) in &files.words {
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
            let mut texts = archive.texts_with(target);
            general.push(archive.case(target, &labelled, &texts));
            texts.truncate(COLLECTED.0);
            collected.push(Corpus::new(texts.clone(), sampling).case(target, &labelled, &texts));
        }
        let is_natural = general.iter().all(|case| !case.is_plain);
        sets.push(Set { name: name(path), weight: *weight, is_natural, cases: general });
        let weight = weight * COLLECTED.1;
        sets.push(Set { name: name(path) + ", each alone", weight, is_natural: false, cases: collected });
    }
    for (path, weight) in &files.sets {
        let mut records = cases::read(path);
        fastrand::Rng::with_seed(0).shuffle(&mut records);
        let (mut corpus, mut cases) = (Corpus::new(texts(&records), sampling), Vec::new());
        for (target, labelled) in by_target(&records) {
            cases.push(corpus.case(target, &labelled, &texts(labelled.iter().copied())));
        }
        sets.push(Set { name: name(path), weight: *weight, is_natural: false, cases });
    }
    sets
}
