//! What a search found, as a table, as JSON and as a config file.

use std::fmt;

use serde_json::{Value, json};

use super::Criterion;
use crate::induce::{MethodOptions, Settings, given};
use crate::input::Account;
use crate::text::TextOptions;

/// The result of a search. Every list of scores has one for each of `criteria`.
#[derive(Clone, Debug)]
pub struct Tuned {
    /// What was measured.
    pub criteria: Vec<Criterion>,
    /// How text was read.
    pub text: TextOptions,
    /// The targets that chose the winners.
    pub tuned_on: Vec<String>,
    /// The targets of the held-out scores.
    pub reported_on: Vec<String>,
    /// Every setting of the grid.
    pub settings: Vec<MethodOptions>,
    /// Each setting's scores in tuning.
    pub scores: Vec<Vec<f64>>,
    /// The best setting by each criterion; of equals, the first.
    pub winners: Vec<Winner>,
    /// The held-out scores with the grid's options left at their defaults.
    pub untuned: Vec<f64>,
    /// What became of the records that were tuned on, and of the background.
    pub account: Account,
}

/// The best setting by one criterion.
#[derive(Clone, Debug)]
pub struct Winner {
    /// An index into [`Tuned::settings`].
    pub setting: usize,
    /// Its scores on the instances that had no part in choosing it.
    pub held_out: Vec<f64>,
}

impl Tuned {
    fn options(&self, setting: usize) -> Settings {
        self.settings[setting].given().into_iter().chain(given(&self.text)).collect()
    }

    /// A config file with the winner by the first criterion.
    pub fn config(&self) -> String {
        let (Winner { setting, held_out }, criterion) = (&self.winners[0], self.criteria[0]);
        let options = toml::to_string(&self.options(*setting)).expect("options are plain values");
        let (count, tuning, held_out) = (self.settings.len(), self.scores[*setting][0], held_out[0]);
        format!(
            "# The best of {count} settings by {criterion}: {tuning:.3} in tuning, {held_out:.3} held out.\n{options}"
        )
    }

    /// The winners, and every setting with its scores.
    pub fn json(&self) -> Value {
        let named = |scores: &[f64]| -> Settings {
            self.criteria
                .iter()
                .zip(scores)
                .map(|(criterion, score)| (criterion.to_string(), json!(score)))
                .collect()
        };
        let tried = |setting: usize| json!({"options": self.options(setting), "tuning": named(&self.scores[setting])});
        let best = self.criteria.iter().zip(&self.winners).map(|(criterion, winner)| {
            let mut best = tried(winner.setting);
            best["held_out"] = named(&winner.held_out).into();
            (criterion.to_string(), best)
        });
        json!({
            "tuned_on": self.tuned_on,
            "reported_on": self.reported_on,
            "best": best.collect::<Settings>(),
            "untuned": named(&self.untuned),
            "settings": (0..self.settings.len()).map(tried).collect::<Vec<_>>(),
        })
    }
}

impl fmt::Display for Tuned {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (settings, tuned_on, reported_on) =
            (self.settings.len(), self.tuned_on.len(), self.reported_on.len());
        writeln!(
            formatter,
            "settings: {settings}; targets tuned on: {tuned_on}; targets reported on: {reported_on}\n"
        )?;
        writeln!(formatter, "by        tuning  held out  untuned  best setting")?;
        for (index, (criterion, winner)) in self.criteria.iter().zip(&self.winners).enumerate() {
            let (tuning, held_out) = (self.scores[winner.setting][index], winner.held_out[index]);
            write!(formatter, "{criterion:<8} {tuning:>7.3} {held_out:>9.3} {:>8.3} ", self.untuned[index])?;
            for (option, value) in self.settings[winner.setting].given() {
                match value {
                    Value::Bool(_) => write!(formatter, " --{option}")?,
                    Value::String(text) => write!(formatter, " --{option} {text}")?,
                    number => write!(formatter, " --{option} {number}")?,
                }
            }
            writeln!(formatter)?;
        }
        Ok(())
    }
}
