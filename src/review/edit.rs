//! What the user can do on the page, as changes to examples.csv and names.toml.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Results;
use super::names_file::NamesFile;
use crate::label::TargetFindings;
use crate::senses::{Names, same_name};
use crate::teach::{ExamplesFile, Rules, Teaching};
use crate::{Error, Result};

/// The longest name of a sense, in characters.
const LONGEST_NAME: usize = 200;

/// Where the user's teaching is.
pub struct Files {
    /// The folder of examples.csv.
    pub out: PathBuf,
    pub names: PathBuf,
    /// The files of `--examples`, which are only read.
    pub other_examples: Vec<PathBuf>,
}

/// One step of teaching.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    target: String,
    #[serde(flatten)]
    action: Action,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Action {
    /// The post with this id has this sense.
    Answer { id: String, sense: Choice },
    /// The answer for the post with this id is withdrawn.
    Forget { id: String },
    /// The sense with this id takes the name of another, which merges them, or a new name.
    Rename { id: u32, sense: Choice },
    /// The topic with this id belongs to this sense.
    MoveTopic { id: u32, sense: Choice },
}

/// A sense that the user chose from those on the page, or whose name the user typed.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Choice {
    id: Option<u32>,
    /// What was typed, or what the page calls the sense.
    name: String,
}

impl Edit {
    /// Changes the files, and fails if the teaching can then not be read.
    pub(super) fn write(&self, files: &Files, results: &Results) -> Result<()> {
        let (target, found) = (self.target.as_str(), results.findings(&self.target)?);
        let named = results.report.names.of_target(target);
        let (mut names, mut examples) =
            (NamesFile::open(&files.names, target)?, ExamplesFile::open(&files.out)?);
        match &self.action {
            Action::Answer { id, sense } => {
                let text = results.texts.get(target, id);
                let text = text
                    .ok_or_else(|| Error::Usage(format!("there is no post {id:?}; choose Save to reload")))?;
                examples.set(target, id, text, &sense.name(found, &named, &mut names)?);
            }
            Action::Forget { id } => examples.remove(target, id),
            Action::Rename { id, sense } => {
                require_sense(found, *id)?;
                let old = name_of(&named, *id);
                // A sense's own name must not keep it from changing that name's letter case.
                let others: Vec<_> =
                    named.iter().filter(|(_, name)| Some(name.as_str()) != old).cloned().collect();
                let new = sense.name(found, &others, &mut names)?;
                if let Some(old) = old {
                    names.rename(old, &new);
                    examples.rename(target, old, &new);
                } else {
                    names.set_name(*id, &new);
                }
            }
            Action::MoveTopic { id, sense } => {
                if !found.senses.topic_ids.contains(id) {
                    return Err(Error::Usage(format!("{target} has no topic {id}")));
                }
                let name = sense.name(found, &named, &mut names)?;
                names.move_topic(*id, &name);
            }
        }
        names.save()?;
        examples.save()?;
        files.require_readable()
    }
}

impl Choice {
    /// The name that the files know the sense by. A found sense that has none is given the one on the page.
    fn name(&self, found: &TargetFindings, named: &[(u32, String)], names: &mut NamesFile) -> Result<String> {
        if let Some(name) = self.id.and_then(|id| name_of(named, id)) {
            return Ok(name.to_owned());
        }
        let name = self.name.trim();
        let in_use = named.iter().map(|(_, name)| name).find(|other| same_name(other, name));
        // In names.toml, a number is a sense's id.
        let is_unfit = name.is_empty() || name.parse::<u32>().is_ok();
        let Some(id) = self.id else {
            if is_unfit || name.chars().count() > LONGEST_NAME {
                return Err(Error::Usage(format!(
                    "a name has 1 to {LONGEST_NAME} characters, and is not a number"
                )));
            }
            return Ok(in_use.map_or(name, String::as_str).to_owned());
        };
        require_sense(found, id)?;
        let name = if is_unfit || in_use.is_some() { format!("sense {id}") } else { name.to_owned() };
        names.set_name(id, &name);
        Ok(name)
    }
}

fn name_of(named: &[(u32, String)], id: u32) -> Option<&str> {
    named.iter().find(|(other, _)| *other == id).map(|(_, name)| name.as_str())
}

fn require_sense(found: &TargetFindings, id: u32) -> Result<()> {
    if found.senses.ids.contains(&id) {
        return Ok(());
    }
    Err(Error::Usage(format!("{} has no sense {id}", found.senses.target.name)))
}

impl Files {
    /// Fails as an update would, such as on an answer that disagrees with one in another file.
    fn require_readable(&self) -> Result<()> {
        let given = Some(self.names.as_path()).filter(|path| path.exists());
        let names = Names::find(given, &self.out)?.unwrap_or_default();
        let rules = Rules::find(given, &self.out)?.unwrap_or_default();
        Teaching::read(&self.other_examples, Some(&self.out), &names, rules).map(drop)
    }
}
