//! The lines of a names file that describe a sense by words and topics.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::senses::{Names, name_key, same_name};
use crate::{Error, Result};

const FORM: &str = "write a line such as car = { words = [\"mustang\"], not = [\"ezell\"], topics = [3, 7] }";

/// Which posts have one sense.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// A post with one of these words or phrases has the sense.
    pub words: Vec<String>,
    /// A post with one of these does not.
    pub not: Vec<String>,
    /// The posts of the topics with these ids have it.
    pub topics: Vec<u32>,
}

/// Rules by the [`name_key`] of their target, and by the name of their sense.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules(BTreeMap<String, BTreeMap<String, Rule>>);

/// Whether a table under a target is a rule. TOML reads the heading `[bank.n]` as a table too, but that holds no list.
pub(crate) fn is_rule(table: &toml::Table) -> bool {
    table.values().any(toml::Value::is_array)
}

impl Rules {
    /// The rules in the file that `--names` gives, or else in the names file of `folder`.
    pub fn find(given: Option<&Path>, folder: &Path) -> Result<Option<Rules>> {
        let Some(path) = Names::path(given, folder) else { return Ok(None) };
        let text = crate::plain_text::read_text(&path)?;
        let rules =
            Rules::parse(&text).map_err(|cause| Error::Usage(format!("{}: {cause}", path.display())))?;
        Ok(Some(rules))
    }

    fn parse(text: &str) -> Result<Rules, String> {
        let mut rules = Rules::default();
        rules.add("", text.parse::<toml::Table>().map_err(|error| error.to_string())?)?;
        Ok(rules)
    }

    fn add(&mut self, target: &str, table: toml::Table) -> Result<(), String> {
        let names: Vec<String> =
            table.values().filter_map(toml::Value::as_str).map(|name| name.trim().to_owned()).collect();
        for (key, value) in table {
            let toml::Value::Table(inner) = value else { continue };
            if target.is_empty() {
                self.add(&key, inner)?;
            } else if is_rule(&inner) {
                let refuse = |cause: String| format!("`{key}` under [{target}]: {cause}");
                let rule = inner
                    .try_into()
                    .map_err(|error: toml::de::Error| refuse(format!("{}; {FORM}", error.message())))?;
                self.add_rule(target, key.trim(), rule, &names).map_err(refuse)?;
            } else {
                self.add(&format!("{target}.{key}"), inner)?;
            }
        }
        Ok(())
    }

    /// Adds the rule for `sense`. `names` are those that the target's senses have by id.
    fn add_rule(&mut self, target: &str, sense: &str, rule: Rule, names: &[String]) -> Result<(), String> {
        let rules = self.0.entry(name_key(target)).or_default();
        if sense.is_empty() {
            return Err(format!("a sense needs a name; {FORM}"));
        }
        let others = names.iter().filter(|name| *name != sense).chain(rules.keys());
        if let Some(other) = others.into_iter().find(|other| same_name(other, sense)) {
            return Err(format!(
                "the target has {other:?} too; spell a sense in one way, and give it one rule"
            ));
        }
        for (other, theirs) in rules.iter() {
            if let Some(topic) = rule.topics.iter().find(|topic| theirs.topics.contains(topic)) {
                return Err(format!("topic {topic} is given to {other:?} too; give it to one sense"));
            }
        }
        rules.insert(sense.to_owned(), rule);
        Ok(())
    }

    /// Whether a target has any rule.
    pub fn speak_of(&self, target: &str) -> bool {
        self.0.contains_key(&name_key(target))
    }

    pub(super) fn targets(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn of(&self, target: &str) -> BTreeMap<String, Rule> {
        self.0.get(target).cloned().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_stand_beside_names_and_under_dotted_headings() {
        let text =
            "[Ford]\n1 = 'car'\ncar = { words = ['mustang'], topics = [3] }\n[bank.n.river]\nnot = ['loan']";
        let rules = Rules::parse(text).unwrap();
        assert_eq!(
            rules.of("ford")["car"],
            Rule { words: vec!["mustang".into()], not: vec![], topics: vec![3] }
        );
        assert_eq!(rules.of("bank.n")["river"].not, ["loan"]);
        assert_eq!(Names::parse(text).unwrap().name("ford", 1), Some("car"));
    }

    #[test]
    fn a_wrong_rule_is_refused_with_its_place() {
        for (lines, cause) in [
            ("car = { word = ['a'] }", "unknown field `word`"),
            ("car = { topics = ['a'] }", FORM),
            ("1 = 'Car'\ncar = { words = ['a'] }", "has \"Car\" too"),
            ("actor = { topics = [2] }\ncar = { topics = [2] }", "topic 2 is given to \"actor\" too"),
        ] {
            let error = Rules::parse(&format!("[ford]\n{lines}")).unwrap_err();
            assert!(error.starts_with("`car` under [ford]") && error.contains(cause), "{error}");
        }
    }
}
