//! The options that decide a job's results, and how a state folder remembers them.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::corpus::window::Span;
use crate::induce::{MethodOptions, given};
use crate::input::{ReadOptions, read_lines};
use crate::output::OutputOptions;
use crate::text::TextOptions;
use crate::{Error, Result};

/// The most targets that a job may name or ask for.
pub(super) const MAX_TARGETS: usize = 1_000_000;

/// Which words' senses are sought. [`ReadOptions::target_column`] is a fourth way to say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", default)]
#[command(next_help_heading = None)]
pub struct TargetOptions {
    /// What to find the senses of: jaguar, 'new york', 'apple|apples', 'vaccin*', covid-19, '#tag', @name (repeatable)
    #[arg(long, value_name = "WORD")]
    pub target: Vec<String>,
    /// A file of targets, one a line
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    pub targets_file: Vec<PathBuf>,
    /// The N commonest content words, ranked by how clearly ambiguous they are
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_TARGETS as i64))]
    pub top: Option<u32>,
}

/// All that decides a job's results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", default)]
pub struct Settings {
    /// Which words' senses are sought.
    #[command(flatten)]
    pub targets: TargetOptions,
    /// How input is read.
    #[command(flatten)]
    pub read: ReadOptions,
    /// Keep only the posts of this long before the newest one, such as 30d
    #[arg(long, value_name = "SPAN")]
    pub window: Option<Span>,
    /// How context words are chosen.
    #[command(flatten)]
    pub text: TextOptions,
    /// How senses are found.
    #[command(flatten)]
    pub method: MethodOptions,
    /// What is written.
    #[command(flatten)]
    pub output: OutputOptions,
}

impl Settings {
    /// These settings with the targets of their files read in.
    pub(super) fn with_files_read(&self) -> Result<Settings> {
        let mut settings = self.clone();
        for path in std::mem::take(&mut settings.targets.targets_file) {
            // A spreadsheet leaves quotes and empty cells, and `# ` starts a comment, not a hashtag.
            let cell = |line: &String| line.trim_end_matches([',', ';']).trim_matches('"').trim().to_owned();
            let mut lines: Vec<String> = read_lines(&path)?.iter().map(cell).collect();
            lines.retain(|line| !line.is_empty() && !line.starts_with("# "));
            if lines.is_empty() {
                return Err(Error::Usage(format!("{} names no target; give one a line", path.display())));
            }
            settings.targets.target.extend(lines);
        }
        Ok(settings)
    }

    /// Fails unless targets are given in exactly one way.
    pub(super) fn check_targets(&self) -> Result<()> {
        let TargetOptions { target, top, .. } = &self.targets;
        let ways = [!target.is_empty(), top.is_some(), self.read.target_column.is_some()];
        let message = match ways.iter().filter(|way| **way).count() {
            _ if target.len() > MAX_TARGETS => format!("a job may have {MAX_TARGETS} targets at most"),
            0 => "no target: give --target WORD, --targets-file FILE, --target-column NAME or --top N".into(),
            1 => return Ok(()),
            _ => "give targets in one way only: by name (--target, --targets-file), --target-column or --top"
                .into(),
        };
        Err(Error::Usage(message))
    }

    /// These settings with some options back at their defaults.
    pub(super) fn without(&self, options: &[String]) -> Result<Settings> {
        let options: Vec<&str> = options.iter().map(|option| option.trim_start_matches('-')).collect();
        for option in &options {
            let fixed = [
                "target",
                "top",
                "target-column",
                "lang",
                "since",
                "until",
                "window",
                "carry",
                "group-column",
            ];
            if fixed.contains(option) {
                return Err(contradiction(
                    "that option decided its posts or targets",
                    &format!("--unset {option}"),
                ));
            } else if !self.given().any(|(name, _)| name == *option) {
                return Err(Error::Usage(format!(
                    "--unset {option}: the state remembers only {}",
                    self.spelled()
                )));
            }
        }
        fn clear<T: Serialize + DeserializeOwned>(group: &T, options: &[&str]) -> T {
            from_given(given(group).into_iter().filter(|(name, _)| !options.contains(&name.as_str())))
        }
        Ok(Settings {
            read: clear(&self.read, &options),
            text: clear(&self.text, &options),
            method: clear(&self.method, &options),
            output: clear(&self.output, &options),
            ..self.clone()
        })
    }

    /// The options that are set, but for the targets, as a command line has them.
    pub(super) fn spelled(&self) -> String {
        let spell = |(name, value): (String, Value)| match value {
            Value::Bool(true) => format!("--{name}"),
            Value::Bool(false) => format!("--{name}=false"),
            value => format!("--{name} {value}"),
        };
        let options: Vec<String> = self.given().filter(|(name, _)| name != "target").map(spell).collect();
        if options.is_empty() { "its targets".into() } else { options.join(" ") }
    }

    /// What a state remembers, changed by the options that this call gives.
    pub(super) fn over(self, stored: &Settings) -> Result<Settings> {
        let (read, kept) = (&self.read, &stored.read);
        let fixed = [
            ("--target-column", &read.target_column, &kept.target_column),
            ("--lang", &read.lang, &kept.lang),
            ("--since", &read.since, &kept.since),
            ("--until", &read.until, &kept.until),
        ];
        if let Some((option, _, kept)) =
            fixed.into_iter().find(|(_, given, kept)| given.is_some() && given != kept)
        {
            let made =
                kept.as_ref().map_or(format!("without {option}"), |value| format!("with {option} {value}"));
            return Err(contradiction(&format!("its posts were read {made}"), option));
        }
        if let Some(kept) =
            stored.window.filter(|kept| self.window.is_some_and(|given| given.duration() > kept.duration()))
        {
            return Err(contradiction(
                &format!("it has a window of {kept}, and older posts are gone"),
                "a longer --window",
            ));
        }
        let (output, carried) = (overlay(&stored.output, &self.output), stored.output.carried());
        if output.carried() != carried {
            let columns = if carried.is_empty() { "no column".to_owned() } else { carried.join(", ") };
            return Err(contradiction(&format!("its posts carry {columns}"), "--carry and --group-column"));
        }
        let mut targets = stored.targets.clone();
        if kept.target_column.is_some() && self.targets != TargetOptions::default() {
            return Err(contradiction("its targets come from --target-column", "--target and --top"));
        } else if self.targets.top.is_some() || (targets.top.is_some() && !self.targets.target.is_empty()) {
            targets = self.targets;
        } else {
            targets.target.extend(self.targets.target);
        }
        let same_method = self.method.method.is_none_or(|name| name == stored.method.name());
        Ok(Settings {
            targets,
            read: overlay(&stored.read, &self.read),
            window: self.window.or(stored.window),
            text: overlay(&stored.text, &self.text),
            method: if same_method { overlay(&stored.method, &self.method) } else { self.method },
            output,
        })
    }

    /// Those that are set, by their long names, as processes compare them.
    pub(super) fn given(&self) -> impl Iterator<Item = (String, Value)> {
        let groups = [
            given(&self.targets),
            given(&self.read),
            given(&self.text),
            given(&self.method),
            given(&self.output),
        ];
        groups.into_iter().flatten().chain(self.window.map(|span| ("window".into(), span.to_string().into())))
    }
}

fn contradiction(fact: &str, option: &str) -> Error {
    Error::Usage(format!(
        "the options contradict the state: {fact}; leave out {option}, or give --state a new folder"
    ))
}

fn overlay<T: Serialize + DeserializeOwned>(under: &T, over: &T) -> T {
    from_given(given(under).into_iter().chain(given(over)))
}

fn from_given<T: DeserializeOwned>(options: impl Iterator<Item = (String, Value)>) -> T {
    serde_json::from_value(options.collect()).expect("every option has a default")
}
