//! Gold senses, and how their instances divide into training and test.

use std::collections::BTreeMap;
use std::path::Path;

use hashbrown::{HashMap, HashSet};

use super::entries::{Entry, normal_name, read_entries};
use crate::{Error, Result};

/// The folds of cross-validation, where the gold senses come with no split.
const FOLDS: usize = 5;

/// The gold senses of some targets.
#[derive(Clone, Debug)]
pub struct Gold {
    /// In the order of their names. Each has an instance.
    pub targets: Vec<GoldTarget>,
    /// Rows that name no sense, and so are no instances.
    pub without_sense: u64,
    /// How instances are held out for supervised recall.
    pub split: Split,
}

/// One target's instances.
#[derive(Clone, Debug)]
pub struct GoldTarget {
    /// As the file has it; empty if the file names no targets.
    pub name: String,
    /// The names of its senses as they are compared, sorted.
    pub senses: Vec<String>,
    /// In the order of their ids, whatever the file's.
    pub instances: Vec<Instance>,
}

/// One use of a target.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instance {
    /// Its post's id.
    pub id: String,
    /// At least one, the main one first. A target's senses are numbered from 0, in the order of their names.
    pub senses: Vec<u32>,
    /// Its post's text, if the file has it.
    pub text: Option<String>,
    /// Whether the file's `split` puts it in training.
    pub train: bool,
}

/// How instances are held out for supervised recall.
#[derive(Clone, Debug)]
pub enum Split {
    /// Each fifth of the instances is tested in turn.
    Folds,
    /// The file's `split` field says.
    Field,
    /// Each of these gives training instances, and the gold instances that it lacks are tested.
    Mappings(Vec<HashSet<(String, String)>>),
}

/// Indexes into a target's instances.
#[derive(Clone, Debug)]
pub struct Fold {
    /// Those that the mapping of clusters to senses is learnt from.
    pub train: Vec<usize>,
    /// Those that it is tested on.
    pub test: Vec<usize>,
}

/// Instances as they are read, with senses numbered as they come.
#[derive(Default)]
struct Unsorted {
    senses: HashMap<String, u32>,
    instances: Vec<Instance>,
}

impl Gold {
    /// Reads JSON lines, CSV, Parquet or a key file.
    pub fn read(path: &Path) -> Result<Gold> {
        Gold::with_mappings(path, &[] as &[&Path])
    }

    /// Reads gold senses, and files of training instances. Those that `path` lacks only train.
    pub fn with_mappings(path: &Path, mappings: &[impl AsRef<Path>]) -> Result<Gold> {
        let (mut targets, mut without_sense) = (BTreeMap::<String, Unsorted>::new(), 0);
        let mut known = HashSet::new();
        read_entries(path, &mut |entry| {
            if entry.senses.is_empty() {
                without_sense += 1;
                return Ok(());
            }
            let train = is_training(entry.split)? && mappings.is_empty();
            if !mappings.is_empty() {
                known.insert(key(entry));
            }
            targets.entry(entry.target.to_owned()).or_default().add(entry, train);
            Ok(())
        })?;
        let mut sets = Vec::new();
        for mapping in mappings {
            let mut set = HashSet::new();
            read_entries(mapping.as_ref(), &mut |entry| {
                if !entry.senses.is_empty()
                    && let Some(target) = targets.get_mut(entry.target)
                {
                    set.insert(key(entry));
                    if known.insert(key(entry)) {
                        target.add(entry, true);
                    }
                }
                Ok(())
            })?;
            if set.is_empty() {
                let (mapping, gold) = (mapping.as_ref().display(), path.display());
                return Err(Error::Failed(format!("{mapping} has no instance of any target in {gold}")));
            }
            sets.push(set);
        }
        let targets: Vec<GoldTarget> = targets.into_iter().map(|(name, target)| target.sort(name)).collect();
        let any = |train| targets.iter().flat_map(|target| &target.instances).any(|one| one.train == train);
        if !any(false) {
            let lack = if targets.is_empty() {
                "gold senses; they belong in a column named `sense`"
            } else {
                "instance whose `split` is `test`"
            };
            return Err(Error::Failed(format!("{} has no {lack}", path.display())));
        }
        let split = if !sets.is_empty() {
            Split::Mappings(sets)
        } else if any(true) {
            Split::Field
        } else {
            Split::Folds
        };
        Ok(Gold { targets, without_sense, split })
    }
}

impl Split {
    /// The ways in which a target's instances are divided.
    pub fn folds(&self, target: &GoldTarget) -> Vec<Fold> {
        let instances = &target.instances;
        let fold = |trains: &dyn Fn(usize) -> bool| {
            let (train, mut test): (Vec<usize>, Vec<usize>) = (0..instances.len()).partition(|&n| trains(n));
            test.retain(|&n| !instances[n].train);
            Fold { train, test }
        };
        match self {
            Split::Folds => (0..FOLDS).map(|held_out| fold(&|n| n % FOLDS != held_out)).collect(),
            Split::Field => vec![fold(&|n| instances[n].train)],
            Split::Mappings(sets) => {
                let key = |n: usize| (target.name.clone(), instances[n].id.clone());
                sets.iter().map(|set| fold(&|n| set.contains(&key(n)))).collect()
            }
        }
    }
}

impl Unsorted {
    fn add(&mut self, entry: &Entry, train: bool) {
        let mut number = |sense: &&str| {
            let next = self.senses.len() as u32;
            *self.senses.entry(normal_name(sense)).or_insert(next)
        };
        let senses = entry.senses.iter().map(&mut number).collect();
        self.instances.push(Instance {
            id: entry.id.into(),
            senses,
            text: entry.text.map(String::from),
            train,
        });
    }

    /// Puts senses and instances in an order that does not depend on the file's.
    fn sort(mut self, name: String) -> GoldTarget {
        let mut ranks = vec![0; self.senses.len()];
        let numbers: BTreeMap<String, u32> = self.senses.into_iter().collect();
        for (rank, &number) in numbers.values().enumerate() {
            ranks[number as usize] = rank as u32;
        }
        let senses = self.instances.iter_mut().flat_map(|instance| &mut instance.senses);
        senses.for_each(|sense| *sense = ranks[*sense as usize]);
        self.instances.sort_unstable();
        GoldTarget { name, senses: numbers.into_keys().collect(), instances: self.instances }
    }
}

fn key(entry: &Entry) -> (String, String) {
    (entry.target.to_owned(), entry.id.to_owned())
}

/// Development instances train too: they are not the test, and nothing is tuned here.
fn is_training(split: Option<&str>) -> Result<bool, String> {
    match split.unwrap_or_default().trim().to_lowercase().as_str() {
        "train" | "training" | "mapping" | "dev" | "val" | "valid" | "validation" => Ok(true),
        "test" | "testing" | "" => Ok(false),
        other => Err(format!("the split `{other}` is unknown; write `train` or `test`")),
    }
}
