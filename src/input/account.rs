//! What became of every record, by cause and file.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::lineage::{self, Lineage};
use crate::{Error, Result};

/// Totals are exact; each cause names only this many files, the first by name.
const FILES_LISTED: usize = 1000;
const FILES_IN_MESSAGES: usize = 3;
/// How many rejected records are located: the first, by file and line.
pub(super) const LINES_LISTED: usize = 1000;
const LINES_IN_MESSAGES: usize = 20;

/// What happens to a record or a file, given its cause.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Kept,
    Skipped,
    Rejected,
    /// A whole file that holds no posts.
    SkippedFile,
    /// Something to know about a post that was kept.
    Warning,
}

macro_rules! causes {
    ($($cause:ident, $outcome:ident, $key:literal, $words:literal;)*) => {
        /// Why a record or a file was kept, skipped or rejected.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub(super) enum Cause { $($cause),* }

        impl Cause {
            /// The outcome, the name in summary.json, and the words of a message.
            fn describe(self) -> (Outcome, &'static str, &'static str) {
                match self { $(Cause::$cause => (Outcome::$outcome, $key, $words)),* }
            }
        }
    };
}

causes! {
    Post, Kept, "posts", "a post";
    Notice, Kept, "notices", "a deletion or an edit";
    EmptyText, Skipped, "empty_text", "the text is empty or was removed";
    NoText, Skipped, "no_text_field", "no field holds a text; name it with --text-column";
    BareId, Skipped, "id_without_text", "a list of ids with no text; hydrate them into posts first";
    User, Skipped, "user", "users, not posts";
    Event, Skipped, "not_a_post", "events, counts or empty pages, not posts";
    Private, Skipped, "private", "private messages, or posts not known to be public, which are never read";
    Header, Skipped, "repeated_header", "the header again";
    Language, Skipped, "other_language", "in a language that --lang leaves out";
    NoLanguage, Skipped, "no_language", "no language is given and the text shows none, so --lang leaves it out";
    Period, Skipped, "outside_period", "outside --since and --until";
    Undated, Skipped, "undated", "no time is given, so --since and --until leave it out; see --time-column";
    Encoding, Rejected, "invalid_encoding", "not valid UTF-8; name the encoding, such as --encoding windows-1252";
    Json, Rejected, "invalid_json", "not a whole JSON object; repair or remove it";
    Xml, Rejected, "invalid_xml", "not well-formed XML; repair it";
    Columns, Rejected, "wrong_columns", "the row does not match the header; quote cells that hold a separator or a line end";
    OpenQuote, Rejected, "open_quote", "a quote is never closed; close it, or fetch the file again if it is cut short";
    LongRecord, Rejected, "record_too_large", "a record is over the limit of 32 MiB; write one post a line";
    LongText, Rejected, "text_too_long", "a text is over the limit of 10,000 words or 1 MiB; split it";
    LongName, Rejected, "name_too_long", "an id or target is over the limit of 1,024 bytes; see --id-column";
    Deep, Rejected, "nested_too_deep", "it is nested beyond the limit of 512 levels; flatten it";
    Untimed, Rejected, "time_needed", "--since and --until need a time that can be read; see --time-column and --date-order";
    Damaged, Rejected, "damaged_file", "the file is damaged or cut short; fetch it again";
    Refused, Rejected, "refused_file", "the file cannot be read as it is";
    Prose, SkippedFile, "plain_text", "plain text beside structured posts; name it as an INPUT to read it";
    Foreign, SkippedFile, "not_posts", "not a file of posts";
    NoColumn, SkippedFile, "no_text_column", "a table with no text column";
    UnreadableTime, Warning, "unreadable_time", "the time cannot be read, so the post has none; see --time-column";
    AmbiguousTime, Warning, "ambiguous_time", "the day or the month may come first, so the post has no time; give --date-order dmy or mdy";
    FloatId, Warning, "float_id", "the id went through a float, so the post has none; export ids as text";
    RoundId, Warning, "rounded_id", "the id ends in zeros, as if a spreadsheet rounded it; export ids as text";
}

impl Cause {
    pub(super) fn words(self) -> &'static str {
        self.describe().2
    }

    /// Whether a record with this cause is rejected.
    pub(super) fn rejects(self) -> bool {
        self.outcome() == Outcome::Rejected
    }

    fn outcome(self) -> Outcome {
        self.describe().0
    }
}

/// How often a cause occurred in one file, and on which line first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Occurrences {
    pub count: u64,
    /// 0 if the cause concerns the whole file.
    pub line: u64,
    pub detail: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Tally {
    count: u64,
    files: BTreeMap<String, Occurrences>,
}

impl Tally {
    fn list(&mut self, file: &str, new: Occurrences) {
        if let Some(old) = self.files.get_mut(file) {
            old.count += new.count;
            if (new.line, &new.detail) < (old.line, &old.detail) {
                (old.line, old.detail) = (new.line, new.detail);
            }
        } else {
            self.files.insert(file.to_owned(), new);
            if self.files.len() > FILES_LISTED {
                self.files.pop_last();
            }
        }
    }
}

/// A record that was rejected.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct BadLine {
    pub file: String,
    pub line: u64,
    pub cause: Cause,
    /// Empty where the record has no bytes of its own, as in Parquet.
    pub excerpt: String,
}

/// What became of every record, by file and cause: the input part of summary.json.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Account {
    causes: BTreeMap<Cause, Tally>,
    bad_lines: BTreeSet<BadLine>,
    /// The lineages of the files that had posts without ids.
    pub(super) lineages: BTreeSet<Lineage>,
    /// For each extra column, whether any post had it.
    extra_columns: BTreeMap<String, bool>,
}

impl Account {
    pub(super) fn add(&mut self, cause: Cause, file: &str, occurrences: Occurrences) {
        if occurrences.count > 0 {
            let tally = self.causes.entry(cause).or_default();
            tally.count += occurrences.count;
            tally.list(file, occurrences);
        }
    }

    pub(super) fn add_bad_line(&mut self, line: BadLine) {
        self.bad_lines.insert(line);
        if self.bad_lines.len() > LINES_LISTED {
            self.bad_lines.pop_last();
        }
    }

    pub(super) fn add_lineage(&mut self, lineage: Lineage) {
        self.lineages.insert(lineage);
        if self.lineages.len() > lineage::REMEMBERED {
            self.lineages.pop_last();
        }
    }

    pub(super) fn add_extra_column(&mut self, name: String, is_found: bool) {
        *self.extra_columns.entry(name).or_default() |= is_found;
    }

    /// Adds another worker's account. The result does not depend on the order of merging.
    pub fn merge(&mut self, other: Account) {
        other.bad_lines.into_iter().for_each(|line| self.add_bad_line(line));
        other.lineages.into_iter().for_each(|lineage| self.add_lineage(lineage));
        other.extra_columns.into_iter().for_each(|(name, is_found)| self.add_extra_column(name, is_found));
        for (cause, theirs) in other.causes {
            let ours = self.causes.entry(cause).or_default();
            ours.count += theirs.count;
            theirs.files.into_iter().for_each(|(file, occurrences)| ours.list(&file, occurrences));
        }
    }

    fn with_outcome(&self, outcome: Outcome) -> impl Iterator<Item = (Cause, &Tally)> {
        self.causes
            .iter()
            .map(|(&cause, tally)| (cause, tally))
            .filter(move |(cause, _)| cause.outcome() == outcome)
    }

    fn count(&self, outcome: Outcome) -> u64 {
        self.with_outcome(outcome).map(|(_, tally)| tally.count).sum()
    }

    /// The records kept: posts and notices.
    pub fn kept(&self) -> u64 {
        self.count(Outcome::Kept)
    }

    /// Whether some input was damaged or rejected: exit status 3.
    pub fn damaged(&self) -> bool {
        self.count(Outcome::Rejected) > 0
    }

    /// Lines for standard error, a bounded number of them.
    pub fn messages(&self) -> Vec<String> {
        let is_reported = |cause: Cause, tally: &Tally| match cause {
            Cause::NoText
            | Cause::BareId
            | Cause::User
            | Cause::NoLanguage
            | Cause::Undated
            | Cause::Private => true,
            // A few exact ids end in zeros by chance, so up to 1% of them raise no warning.
            Cause::RoundId => tally.count * 100 > self.kept(),
            _ => !matches!(cause.outcome(), Outcome::Kept | Outcome::Skipped),
        };
        let reported = self.causes.iter().filter(|(cause, tally)| is_reported(**cause, tally));
        let mut messages: Vec<_> = reported.flat_map(|(&cause, tally)| lines(cause, tally)).collect();
        messages.extend(self.excerpts());
        messages
    }

    /// A line for each of the first rejected records.
    fn excerpts(&self) -> Vec<String> {
        let shown = self.bad_lines.iter().filter(|bad| !bad.excerpt.is_empty()).take(LINES_IN_MESSAGES);
        let mut lines: Vec<_> =
            shown.map(|bad| printable(&format!("{}:{}: {}", bad.file, bad.line, bad.excerpt))).collect();
        if self.bad_lines.len() > LINES_IN_MESSAGES {
            lines.push("the summary.json of a run lists up to 1,000 rejected lines".into());
        }
        lines
    }

    /// Fails, naming what the input held instead, if it had records but no post or notice. Also fails if no
    /// post had one of the extra columns.
    pub fn require_posts(&self) -> Result<()> {
        if let Some((name, _)) = self.extra_columns.iter().find(|(_, is_found)| !**is_found) {
            return Err(Error::Failed(format!(
                "no post has a field {name:?}; name a nested one as in user.name"
            )));
        }
        if self.kept() > 0 || self.causes.is_empty() {
            return Ok(());
        }
        let mut found: Vec<_> = self.causes.iter().flat_map(|(&cause, tally)| lines(cause, tally)).collect();
        found.extend(self.excerpts());
        Err(Error::Failed(format!("the input holds no posts\n  {}", found.join("\n  "))))
    }

    /// The account as summary.json shows it.
    pub fn summary(&self) -> Value {
        let mut files = BTreeMap::<&str, Value>::new();
        let (mut causes, mut explanations) = (json!({}), json!({}));
        let groups = [
            (Outcome::Kept, "kept"),
            (Outcome::Skipped, "skipped"),
            (Outcome::Rejected, "rejected"),
            (Outcome::SkippedFile, "skipped_files"),
            (Outcome::Warning, "warnings"),
        ];
        for (outcome, group) in groups {
            for (cause, tally) in self.with_outcome(outcome) {
                let key = cause.describe().1;
                causes[group][key] = json!(tally.count);
                explanations[key] = json!(cause.words());
                for (file, Occurrences { count, line, detail }) in &tally.files {
                    let entry = &mut files.entry(file).or_default()[group][key];
                    entry["count"] = json!(count);
                    if *line > 0 {
                        entry["first_line"] = json!(line);
                    }
                    if !detail.is_empty() {
                        entry["detail"] = json!(detail);
                    }
                }
            }
        }
        let [kept, skipped, rejected] =
            [Outcome::Kept, Outcome::Skipped, Outcome::Rejected].map(|outcome| self.count(outcome));
        let all_listed =
            |tally: &Tally| tally.files.values().map(|file| file.count).sum::<u64>() == tally.count;
        let located = |bad: &BadLine| json!({"file": bad.file, "line": bad.line, "cause": bad.cause.describe().1, "excerpt": bad.excerpt});
        json!({
            "read": kept + skipped + rejected, "kept": kept, "skipped": skipped, "rejected": rejected,
            "causes": causes, "explanations": explanations,
            "all_files_listed": self.causes.values().all(all_listed), "files": files,
            "rejected_lines": self.bad_lines.iter().map(located).collect::<Value>(),
        })
    }
}

/// The messages for one cause: a line for each of its first files, and one line for all the others.
fn lines(cause: Cause, tally: &Tally) -> Vec<String> {
    let verb = match cause.outcome() {
        Outcome::Kept | Outcome::Warning => "kept",
        Outcome::Skipped | Outcome::SkippedFile => "skipped",
        Outcome::Rejected => "rejected",
    };
    let mut unlisted = tally.count;
    let mut lines = Vec::new();
    for (file, Occurrences { count, line, detail }) in tally.files.iter().take(FILES_IN_MESSAGES) {
        unlisted -= count;
        let line = if *line > 0 { format!(":{line}") } else { String::new() };
        let more = if *count > 1 { format!(", with {} more", count - 1) } else { String::new() };
        let detail = if detail.is_empty() { String::new() } else { format!(" ({detail})") };
        lines.push(printable(&format!("{file}{line}: {verb}{more}: {}{detail}", cause.words())));
    }
    if unlisted > 0 {
        lines.push(format!("{verb} {unlisted} more in other files: {}", cause.words()));
    }
    lines
}

/// Replaces control characters, so that text from the input cannot send escape sequences to a
/// terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_is_bounded_exact_and_free_of_order() {
        let mut random = fastrand::Rng::with_seed(6);
        let (mut whole, mut parts) = (Account::default(), vec![Account::default(); 5]);
        for line in 1..=20_000 {
            let (file, cause) =
                (random.u32(..3000).to_string(), [Cause::Post, Cause::Json][random.usize(..2)]);
            let once = Occurrences { count: 1, line, detail: String::new() };
            whole.add(cause, &file, once.clone());
            parts[random.usize(..5)].add(cause, &file, once);
        }
        let mut merged = Account::default();
        parts.into_iter().for_each(|part| merged.merge(part));
        assert_eq!(merged, whole);
        assert_eq!(merged.summary()["read"], 20_000);
        assert_eq!(merged.causes[&Cause::Json].files.len(), FILES_LISTED);
        assert_eq!(merged.messages().len(), FILES_IN_MESSAGES + 1);
    }
}
