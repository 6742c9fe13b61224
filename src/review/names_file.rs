//! Changes one target's lines in names.toml, and keeps the user's other lines and comments.

use std::path::{Path, PathBuf};

use toml_edit::{Array, DocumentMut, InlineTable, Item, TableLike};

use crate::output::Destination;
use crate::plain_text::read_text;
use crate::senses::same_name;
use crate::{Error, Result};

/// A names file, open at one target.
pub struct NamesFile {
    path: PathBuf,
    target: String,
    document: DocumentMut,
    is_changed: bool,
}

impl NamesFile {
    /// Reads the file, or starts one.
    pub fn open(path: &Path, target: &str) -> Result<NamesFile> {
        let text = if path.exists() { read_text(path)? } else { String::new() };
        let document = text.parse().map_err(|error| Error::Usage(format!("{}: {error}", path.display())))?;
        Ok(NamesFile { path: path.to_owned(), target: target.to_owned(), document, is_changed: false })
    }

    /// Names the sense with this id.
    pub fn set_name(&mut self, id: u32, name: &str) {
        set_text(self.section().entry(&id.to_string()).or_insert(toml_edit::value("")), name);
    }

    /// Gives the sense with this name a rule, in place of any that it has.
    #[cfg(feature = "python")]
    pub fn set_rule(&mut self, name: &str, rule: toml_edit::Value) {
        self.section().insert(name, Item::Value(rule));
    }

    /// Renames a sense wherever it stands. If both names have rules, those are joined.
    pub fn rename(&mut self, old: &str, new: &str) {
        let section = self.section();
        for (_, item) in section.iter_mut() {
            if item.as_str().is_some_and(|name| same_name(name.trim(), old)) {
                set_text(item, new);
            }
        }
        if !section.get(old).is_some_and(Item::is_table_like) {
            return;
        }
        let Some(rule) = section.remove(old) else { return };
        for (key, list) in rule.as_table_like().into_iter().flat_map(TableLike::iter) {
            if let (Some(ours), Some(theirs)) = (list_of(section, new, key), list.as_array()) {
                ours.extend(theirs.iter().cloned());
                ours.fmt();
            }
        }
    }

    /// Gives a topic to the sense with this name, and to no other.
    pub fn move_topic(&mut self, topic: u32, name: &str) {
        let (section, mut emptied) = (self.section(), Vec::new());
        for (sense, item) in section.iter_mut() {
            let Some(rule) = item.as_table_like_mut() else { continue };
            let is_all = rule.len() == 1;
            let Some(topics) = rule.get_mut("topics").and_then(Item::as_array_mut) else { continue };
            topics.retain(|other| other.as_integer() != Some(topic.into()));
            if is_all && topics.is_empty() {
                emptied.push(sense.get().to_owned());
            }
        }
        for sense in emptied {
            section.remove(&sense);
        }
        if let Some(topics) = list_of(section, name, "topics") {
            topics.push(i64::from(topic));
        }
    }

    /// Replaces the file, if anything was changed.
    pub fn save(&self) -> Result<()> {
        if self.is_changed {
            Destination::write(&self.path, self.document.to_string().as_bytes())
        } else {
            Ok(())
        }
    }

    /// The target's table, to be changed.
    fn section(&mut self) -> &mut dyn TableLike {
        self.is_changed = true;
        let keys = keys_of(self.document.as_table(), &self.target).unwrap_or_else(|| {
            self.document.insert(&self.target, toml_edit::table());
            vec![self.target.clone()]
        });
        let item = keys.iter().fold(self.document.as_item_mut(), |item, key| &mut item[key]);
        item.as_table_like_mut().expect("the keys lead to a table")
    }
}

/// The keys that lead to a target's table. TOML reads the heading `[bank.n]` as one table inside another.
fn keys_of(table: &dyn TableLike, target: &str) -> Option<Vec<String>> {
    table.iter().find_map(|(key, item)| {
        let inner = item.as_table_like()?;
        if same_name(key, target) {
            return Some(vec![key.to_owned()]);
        }
        let (dot, _) = target.match_indices('.').find(|(dot, _)| same_name(key, &target[..*dot]))?;
        Some([vec![key.to_owned()], keys_of(inner, &target[dot + 1..])?].concat())
    })
}

/// One list of a sense's rule, which is made if it is missing. None if the file has something else there.
fn list_of<'a>(section: &'a mut dyn TableLike, sense: &str, key: &str) -> Option<&'a mut Array> {
    let rule = section.entry(sense).or_insert(toml_edit::value(InlineTable::new())).as_table_like_mut()?;
    rule.entry(key).or_insert(toml_edit::value(Array::new())).as_array_mut()
}

/// Replaces a value, and keeps the comment after it.
fn set_text(item: &mut Item, text: &str) {
    let mut value = toml_edit::Value::from(text);
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, target: &str, edit: impl FnOnce(&mut NamesFile)) -> String {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("names.toml");
        std::fs::write(&path, text).unwrap();
        let mut file = NamesFile::open(&path, target).unwrap();
        edit(&mut file);
        file.save().unwrap();
        std::fs::read_to_string(path).unwrap()
    }

    #[test]
    fn comments_and_headings_stay_as_they_were_typed() {
        let text = "# Mine\n[Bank.n]\n1 = \"\"  # water\n\n[mars]\n1 = 'planet'\n";
        let named = edited(text, "bank.n", |file| file.set_name(1, "river"));
        assert_eq!(named, text.replace("\"\"", "\"river\""));
        assert_eq!(edited("", "c++ 2.0", |file| file.set_name(2, "x")), "[\"c++ 2.0\"]\n2 = \"x\"\n");
    }

    #[test]
    fn merging_joins_rules_and_a_topic_has_one_sense() {
        let text = "[ford]\n1 = 'auto'\nauto = { words = ['suv'], topics = [1] }\ncar = { topics = [2] }\n\
                    actor = { topics = [3] }\n";
        let after = edited(text, "ford", |file| {
            file.rename("auto", "car");
            file.move_topic(3, "car");
        });
        let wanted = "[ford]\n1 = 'car'\ncar = { topics = [2, 1, 3], words = ['suv'] }";
        assert_eq!(after.parse::<toml::Table>().unwrap(), wanted.parse().unwrap());
    }
}
