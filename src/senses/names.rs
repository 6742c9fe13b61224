//! The user's names for senses. Senses of one target that share a name are merged.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{SavedModel, Senses};
use crate::teach::{Rules, is_rule};
use crate::{Error, Result};

const FORM: &str = "a names file has a heading such as [jaguar] or [\"new york\"] for each target, \
                    and under it a line such as 1 = \"car\" for each sense";

/// Names by target and sense id.
///
/// ```
/// let names = senseflow::senses::Names::parse("[jaguar]\n1 = 'car'\n2 = 'cat'\n3 = 'car'")?;
/// assert_eq!((names.merged("jaguar", 3), names.name("jaguar", 3)), (1, Some("car")));
/// # Ok::<(), senseflow::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names(BTreeMap<String, BTreeMap<u32, String>>);

impl Names {
    /// The file that is looked for in an output folder.
    pub const FILE: &str = "names.toml";

    /// The names that `--names` gives, or else those that the user has put in `folder`.
    pub fn find(given: Option<&Path>, folder: &Path) -> Result<Option<Names>> {
        let Some(path) = Names::path(given, folder) else { return Ok(None) };
        let text = crate::plain_text::read_text(&path)?;
        Names::parse(&text).map(Some).map_err(|error| Error::Usage(format!("{}: {error}", path.display())))
    }

    /// The file that `--names` gives, or else the names file in `folder` if there is one.
    pub fn path(given: Option<&Path>, folder: &Path) -> Option<PathBuf> {
        given.map(Path::to_owned).or(Some(folder.join(Self::FILE)).filter(|path| path.exists()))
    }

    /// The names in the text of a names file.
    pub fn parse(text: &str) -> Result<Names> {
        let table = text.parse().map_err(|error| Error::Usage(format!("{error}{FORM}")))?;
        let mut names = Names::default();
        names.add("", table)?;
        Ok(names)
    }

    fn add(&mut self, target: &str, table: toml::Table) -> Result<()> {
        for (key, value) in table {
            match (key.parse(), value) {
                // TOML reads the heading [bank.n] as one table inside another.
                (_, toml::Value::Table(inner)) if target.is_empty() => self.add(&key, inner)?,
                (_, toml::Value::Table(inner)) if is_rule(&inner) => {}
                (_, toml::Value::Table(inner)) => self.add(&format!("{target}.{key}"), inner)?,
                (Ok(id @ 1..), toml::Value::String(name)) if !target.is_empty() => {
                    if !name.trim().is_empty() {
                        self.0.entry(target.to_owned()).or_default().insert(id, name.trim().to_owned());
                    }
                }
                _ => return Err(Error::Usage(format!("`{key}` under [{target}] names no sense; {FORM}"))),
            }
        }
        Ok(())
    }

    /// The senses in `folder` that these names or `rules` may speak of. A fresh run carries their ids over,
    /// so that each name stays with its sense.
    pub fn named_senses(&self, rules: &Rules, folder: &Path) -> Result<Vec<Arc<Senses>>> {
        if (self.is_empty() && *rules == Rules::default()) || !folder.join(SavedModel::FILE).exists() {
            return Ok(Vec::new());
        }
        let SavedModel { mut senses, dormant, .. } = SavedModel::read(folder)?;
        senses.extend(dormant);
        senses.retain(|senses| self.of(&senses.target.name).is_some() || rules.speak_of(&senses.target.name));
        Ok(senses)
    }

    /// These names, with those that any of `senses` have inherited or been taught.
    #[must_use]
    pub fn in_force<'a>(&self, senses: impl IntoIterator<Item = &'a Senses>) -> Names {
        let mut all = self.clone();
        for senses in senses {
            all.inherit(senses);
            let (Some(taught), target) = (&senses.taught, &senses.target.name) else { continue };
            let spelled = all.0.keys().find(|other| same_name(target, other)).unwrap_or(target).clone();
            all.0.entry(spelled).or_default().extend(taught.names.iter().cloned());
        }
        all
    }

    /// The id that each of a target's senses goes by, under the names [in force](Names::in_force).
    pub fn merged_ids(&self, senses: &Senses) -> Vec<u32> {
        let names = if senses.taught.is_some() { &self.in_force([senses]) } else { self };
        senses.ids.iter().map(|id| names.merged_in(senses, *id)).collect()
    }

    /// The ids and names of one target's senses.
    pub fn of_target(&self, target: &str) -> Vec<(u32, String)> {
        self.of(target).into_iter().flatten().map(|(id, name)| (*id, name.clone())).collect()
    }

    /// Whether any of a target's senses has a name, or is the heir of one.
    pub fn names_any(&self, senses: &Senses) -> bool {
        let mut ids = senses.ids.iter().chain(senses.heirs.iter().map(|(_, parent)| parent));
        ids.any(|id| self.name(&senses.target.name, *id).is_some())
    }

    /// Gives each heir among `senses` that has no name of its own the name of the sense that it split from.
    fn inherit(&mut self, senses: &Senses) {
        let target = &senses.target.name;
        for &(heir, parent) in &senses.heirs {
            if let (None, Some(name)) =
                (self.name(target, heir), self.name(target, parent).map(str::to_owned))
            {
                let (_, names) =
                    self.0.iter_mut().find(|(other, _)| same_name(target, other)).expect("it has a name");
                names.insert(heir, name);
            }
        }
    }

    /// Whether no sense has a name.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The user's name for a sense.
    pub fn name(&self, target: &str, id: u32) -> Option<&str> {
        self.of(target)?.get(&id).map(String::as_str)
    }

    /// The id that a sense goes by after merging: the least of those with its name.
    pub fn merged(&self, target: &str, id: u32) -> u32 {
        self.name(target, id).and_then(|name| self.id_of(target, name)).unwrap_or(id)
    }

    /// As [`Names::merged`], but an heir with no name of its own goes with the sense that it split from.
    pub fn merged_in(&self, senses: &Senses, id: u32) -> u32 {
        let target = &senses.target.name;
        let is_inherited = |&&(heir, parent): &&(u32, u32)| {
            heir == id && self.name(target, heir).is_none() && self.name(target, parent).is_some()
        };
        self.merged(target, senses.heirs.iter().find(is_inherited).map_or(id, |(_, parent)| *parent))
    }

    /// The id of the sense with this name, in any letter case.
    fn id_of(&self, target: &str, name: &str) -> Option<u32> {
        self.of(target)?.iter().find(|(_, other)| same_name(name, other)).map(|(&id, _)| id)
    }

    /// A line for each name that fits none of `senses`, and so has no effect.
    pub fn unused<'a>(&self, senses: impl Iterator<Item = &'a Senses> + Clone) -> Vec<String> {
        let mut lines = Vec::new();
        for (target, names) in &self.0 {
            let fits =
                |senses: &&Senses| self.of(&senses.target.name).is_some_and(|of| std::ptr::eq(of, names));
            let Some(found) = senses.clone().find(fits) else {
                lines.push(format!("the names file has [{target}], which is not a target"));
                continue;
            };
            let is_used =
                |id: &u32| found.ids.contains(id) || found.heirs.iter().any(|(_, parent)| parent == id);
            for (id, name) in names.iter().filter(|(id, _)| !is_used(id)) {
                lines.push(format!("the name {name:?} is unused: {target} has no sense {id}"));
            }
        }
        lines
    }

    fn of(&self, target: &str) -> Option<&BTreeMap<u32, String>> {
        let typed_otherwise = || self.0.iter().find(|(other, _)| same_name(target, other));
        self.0.get(target).or_else(|| typed_otherwise().map(|(_, names)| names))
    }
}

/// The letters of a target's or a sense's name, whatever their case and however a keyboard has encoded them.
fn plain_letters(name: &str) -> impl Iterator<Item = char> {
    name.nfkc().flat_map(char::to_lowercase).map(|letter| if letter == 'ς' { 'σ' } else { letter })
}

/// What all ways of typing a name have in common.
pub(crate) fn name_key(name: &str) -> String {
    plain_letters(name).collect()
}

/// Whether two names have one [`name_key`].
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        a.eq_ignore_ascii_case(b)
    } else {
        plain_letters(a).eq(plain_letters(b))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_are_read_as_people_type_them() {
        let text = "\u{feff}[Jaguar]\r\n4 = 'Car '\r\n2 = 'car'\r\n3 = ''\r\n[bank.n]\n1 = 'river'";
        let names = Names::parse(text).unwrap();
        assert_eq!([1, 2, 3, 4].map(|id| names.merged("jaguar", id)), [1, 2, 3, 2]);
        assert_eq!((names.name("jaguar", 3), names.name("bank.n", 1)), (None, Some("river")));
    }

    #[test]
    fn a_heading_fits_its_target_however_its_letters_are_encoded() {
        let names =
            Names::parse("['cafe\u{301}']\n1 = 'a'\n['ＭＡＲＳ']\n1 = 'b'\n['ΛΟΓΟΣ']\n1 = 'c'").unwrap();
        let found = ["café", "mars", "λογος", "cafe"].map(|target| names.name(target, 1));
        assert_eq!(found, [Some("a"), Some("b"), Some("c"), None]);
    }

    #[test]
    fn a_wrong_file_is_refused_with_the_right_form() {
        for text in
            ["1 = 'car'", "[jaguar]\ncar = 1", "[jaguar]\n0 = 'car'", "[jaguar]\n1 = car", "[new york]"]
        {
            assert!(Names::parse(text).unwrap_err().to_string().ends_with(FORM), "{text}");
        }
    }
}
