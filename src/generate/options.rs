//! What an archive is to hold.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Script;
use crate::{Error, Result};

/// The largest archive.
const MAX_POSTS: f64 = 1e15;

/// The shape of a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// An id, a text and a time.
    #[default]
    Plain,
    /// A tweet of Twitter's v1.1 stream, with its user and entities: 2 to 5 KB.
    Full,
}

/// What an archive holds. Equal options give equal bytes on any machine.
#[derive(Clone, Debug, PartialEq, clap::Args)]
pub struct GenerateOptions {
    /// How many posts to write
    #[arg(long, value_name = "N", default_value_t = Self::default().posts)]
    pub posts: u64,
    /// The number of the first post, to write an archive in batches
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub first: u64,
    /// The size of the whole archive that a batch belongs to [default: --first plus --posts]
    #[arg(long, value_name = "N")]
    pub total: Option<u64>,
    /// Another seed gives other posts in the same words
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How many ambiguous words to plant
    #[arg(long, value_name = "N", default_value_t = Self::default().targets)]
    pub targets: usize,
    /// How many senses each has; the nth is 1/n as common as the first
    #[arg(long, value_name = "N", default_value_t = Self::default().senses)]
    pub senses: usize,
    /// The share of posts that have the first target
    #[arg(long, value_name = "SHARE", default_value_t = Self::default().share)]
    pub share: f64,
    /// The share of the remaining posts that have one of the other targets
    #[arg(long, value_name = "SHARE", default_value_t = Self::default().others_share)]
    pub others_share: f64,
    /// The share of posts that are retweets
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    pub retweets: f64,
    /// The share of posts that a later notice deletes
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    pub deletions: f64,
    /// The mean number of words in a post
    #[arg(long, value_name = "N", default_value_t = Self::default().words)]
    pub words: u32,
    /// The time of post 0, such as 2024-01-01 or 2024-01-01T12:00:00Z
    #[arg(long, value_name = "TIME", default_value_t = Self::default().start, value_parser = parse_time)]
    pub start: Timestamp,
    /// How many days the whole archive spans
    #[arg(long, value_name = "N", default_value_t = Self::default().days)]
    pub days: u32,
    /// From this time on, the first target's senses are common in the reverse order
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub shift: Option<Timestamp>,
    /// The shape of a record
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// The letters of the words
    #[arg(long, value_enum, default_value_t)]
    pub script: Script,
}

impl Default for GenerateOptions {
    fn default() -> Self {
        GenerateOptions {
            posts: 100_000,
            first: 0,
            total: None,
            seed: 0,
            targets: 10,
            senses: 3,
            share: 0.02,
            others_share: 0.18,
            retweets: 0.0,
            deletions: 0.0,
            words: 14,
            start: Timestamp::constant(1_704_067_200, 0),
            days: 30,
            shift: None,
            format: Format::Plain,
            script: Script::Latin,
        }
    }
}

impl GenerateOptions {
    /// The size of the whole archive.
    pub(super) fn total(&self) -> u64 {
        self.total.unwrap_or(self.first.saturating_add(self.posts))
    }

    /// How many seconds it spans.
    pub(super) fn seconds(&self) -> i64 {
        i64::from(self.days) * 86_400
    }

    pub(super) fn check(&self) -> Result<()> {
        let (start, end) = (self.start.as_second(), self.first as f64 + self.posts as f64);
        for (option, value, least, most) in [
            ("--targets", self.targets as f64, 1.0, 1000.0),
            ("--senses", self.senses as f64, 1.0, 16.0),
            ("--share", self.share, 0.0, 1.0),
            ("--others-share", self.others_share, 0.0, 1.0),
            ("--retweets", self.retweets, 0.0, 0.95),
            ("--deletions", self.deletions, 0.0, 1.0),
            ("--words", self.words.into(), 1.0, 100_000.0),
            ("--days", self.days.into(), 0.0, 36_500.0),
            ("the year of --start", TimeZone::UTC.to_datetime(self.start).year().into(), 1970.0, 9000.0),
            ("--first plus --posts", end, 0.0, MAX_POSTS),
            ("--total", self.total() as f64, end, MAX_POSTS),
        ] {
            if !(least..=most).contains(&value) {
                return Err(Error::Usage(format!("{option} is {value}, but must be from {least} to {most}")));
            }
        }
        match self.shift {
            Some(shift) if !(start..start + self.seconds()).contains(&shift.as_second()) => {
                Err(Error::Usage(format!("--shift is not within the {} days from {}", self.days, self.start)))
            }
            _ => Ok(()),
        }
    }
}

fn parse_time(text: &str) -> Result<Timestamp> {
    Timestamp::from_second(crate::input::parse_time(text)?).map_err(|error| Error::Usage(error.to_string()))
}
