//! The user's choices about the `--out` folder.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The formats that labels are written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum LabelFormat {
    /// A table, with text that a spreadsheet would run escaped
    #[default]
    Csv,
    /// A JSON object a line
    Jsonl,
    /// Typed columns, compressed
    Parquet,
    /// The key file of the SemEval scorers
    Key,
}

impl LabelFormat {
    /// How the name of such a file ends.
    pub fn extension(self) -> &'static str {
        match self {
            LabelFormat::Csv => "csv",
            LabelFormat::Jsonl => "jsonl",
            LabelFormat::Parquet => "parquet",
            LabelFormat::Key => "key",
        }
    }
}

/// The length of a step in the trends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Period {
    /// A day in UTC
    Day,
    /// Monday to Sunday
    Week,
    /// A calendar month
    Month,
    /// Three months, from January, April, July or October
    Quarter,
    /// A calendar year
    Year,
}

/// What is written, and how.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", default)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// Add a `scores` column of SENSE:SCORE pairs to the labels
    #[arg(long)]
    pub scores: bool,
    /// Add each post's time and text to the labels
    #[arg(long)]
    pub with_text: bool,
    /// Copy this column or JSON field of the input, such as user.name, into the labels (repeatable)
    #[arg(long, value_name = "COLUMN")]
    pub carry: Vec<String>,
    /// Split shares, trends and shifts by this column or JSON field, such as author or party; it is carried too
    #[arg(long, value_name = "COLUMN")]
    pub group_column: Option<String>,
    /// The format of the labels [default: csv]
    #[arg(long, value_name = "FORMAT")]
    pub labels_format: Option<LabelFormat>,
    /// The step of trends.csv [default: by the span of the posts]
    #[arg(long)]
    pub period: Option<Period>,
    /// With --top, leave people, places and firms out of the ranking
    #[arg(long)]
    pub no_proper_names: bool,
    /// A file that names and merges senses [default: names.toml in the output folder]
    #[arg(long, value_name = "FILE", value_parser = crate::plain_text::utf8_path, help_heading = "Teaching")]
    pub names: Option<PathBuf>,
    /// Posts whose sense you know, in the columns target, sense, and id or text (repeatable); examples.csv in the output folder is always read
    #[arg(long, value_name = "FILE", value_parser = crate::plain_text::utf8_path, help_heading = "Teaching")]
    pub examples: Vec<PathBuf>,
}

impl OutputOptions {
    /// The columns of the input that the labels have, each once.
    pub fn carried(&self) -> Vec<String> {
        let mut columns = Vec::new();
        for column in self.carry.iter().chain(&self.group_column) {
            if !columns.contains(column) {
                columns.push(column.clone());
            }
        }
        columns
    }

    /// The place of `--group-column` among the carried columns.
    pub fn group(&self) -> Option<usize> {
        self.carried().iter().position(|column| Some(column) == self.group_column.as_ref())
    }
}
