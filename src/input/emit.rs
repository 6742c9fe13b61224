//! The last step of every format: the rules on ids, times, filters and limits that all posts share.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::account::{Account, BadLine, Cause, LINES_LISTED, Occurrences};
use super::options::Rules;
use super::partition::Partition;
use super::time::{self, DateOrder, TimeError};
use super::{Identity, Post, Record, excerpt, limits, simd};
use crate::text::detect_language;

/// A post's time, as its format gives it.
#[derive(Clone, Copy, Default)]
pub enum When<'a> {
    #[default]
    Unknown,
    Spelled(&'a str),
    Seconds(i64),
}

/// A post as a format finds it. Strings that the record lacks are empty.
#[derive(Clone, Copy, Default)]
pub struct Draft<'a> {
    pub id: &'a str,
    pub text: &'a str,
    /// Whether `&amp;`, `&lt;`, `&gt;` and `&quot;` are still to be decoded.
    pub entities: bool,
    pub time: When<'a>,
    pub language: &'a str,
    pub retweet: bool,
    pub origin: &'a str,
    pub revision: u128,
    pub truncated: bool,
    pub target: &'a str,
}

impl Draft<'_> {
    /// Takes `RT @name: text` as a retweet of `text`.
    pub fn strip_retweet_prefix(&mut self) {
        if let Some(original) = retweeted_text(self.text) {
            (self.text, self.retweet) = (original, true);
        }
    }
}

/// What follows `RT @name: `, if `text` starts so.
#[inline]
pub fn retweeted_text(text: &str) -> Option<&str> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.strip_prefix("RT @")?.trim_start_matches(is_name).strip_prefix(": ")
}

/// Gives the `content` of a post without an id, from its record's number and its text.
pub type ContentHash<'a> = &'a dyn Fn(u64, &str) -> u64;

/// What the folders of a partitioned data set say of every post in one file.
pub struct Shared<'a> {
    partition: &'a Partition,
    language: &'a str,
    target: &'a str,
    time: String,
    /// Whether `--time-column` names a folder's key. That time then replaces a post's own.
    is_time_named: bool,
}

impl<'a> Shared<'a> {
    pub fn new(partition: &'a Partition, rules: &Rules) -> Shared<'a> {
        let named = |name: &Option<String>| partition.get(name.as_deref()?);
        let named_time = named(&rules.given.time_column);
        Shared {
            partition,
            language: partition.language(),
            target: named(&rules.given.target_column).unwrap_or_default(),
            time: named_time.map_or_else(|| partition.time(), str::to_owned),
            is_time_named: named_time.is_some(),
        }
    }

    /// `draft`, with what it lacks filled in.
    fn complete<'d>(&'d self, draft: &Draft<'d>) -> Draft<'d> {
        let has_time = !matches!(draft.time, When::Unknown | When::Spelled(""));
        Draft {
            language: if draft.language.is_empty() { self.language } else { draft.language },
            target: if draft.target.is_empty() { self.target } else { draft.target },
            time: if has_time && !self.is_time_named { draft.time } else { When::Spelled(&self.time) },
            ..*draft
        }
    }
}

/// Passes the records of one chunk to the sink, and counts them by cause.
pub struct Emitter<'a> {
    pub rules: &'a Rules,
    pub date_order: Option<DateOrder>,
    /// The line and the number of the record being read.
    pub line: u64,
    pub record: u64,
    /// Where a record holds several posts, the number of this one from 1; else 0.
    pub item: u64,
    file: &'a str,
    partition: &'a Partition,
    /// What the partition says of the file's posts, if there is one.
    shared: Option<&'a Shared<'a>>,
    /// The current record's values of the extra columns, and whether any record has had each.
    extra: Vec<String>,
    extra_found: Vec<bool>,
    content: ContentHash<'a>,
    sink: &'a mut dyn FnMut(Record<'_>),
    posts: u64,
    notes: Vec<(Cause, Occurrences)>,
    /// The first records that were rejected, each with its number.
    rejected: Vec<(u64, BadLine)>,
    decoded: String,
}

impl<'a> Emitter<'a> {
    pub fn new(
        rules: &'a Rules,
        file: &'a str,
        shared: &'a Shared<'a>,
        content: ContentHash<'a>,
        sink: &'a mut dyn FnMut(Record<'_>),
    ) -> Emitter<'a> {
        let (date_order, notes, decoded) = (rules.given.date_order, Vec::new(), String::new());
        let count = rules.given.extra_columns.len();
        let mut emitter = Emitter {
            rules,
            date_order,
            line: 0,
            record: 0,
            item: 0,
            file,
            partition: shared.partition,
            shared: (!shared.partition.is_empty()).then_some(shared),
            extra: vec![String::new(); count],
            extra_found: vec![false; count],
            content,
            sink,
            posts: 0,
            notes,
            rejected: Vec::new(),
            decoded,
        };
        (0..count).for_each(|column| emitter.set_extra(column, None));
        emitter
    }

    /// Gives the next post its value of the `column`th extra column, or else the partition's.
    pub fn set_extra(&mut self, column: usize, value: Option<&str>) {
        let value = value.or_else(|| self.partition.get(&self.rules.given.extra_columns[column]));
        self.extra_found[column] |= value.is_some();
        value.unwrap_or_default().clone_into(&mut self.extra[column]);
    }

    /// Adds the counts to `account`, under the name `label`.
    pub fn finish(self, label: &str, account: &mut Account) {
        account.add(Cause::Post, label, Occurrences { count: self.posts, ..Occurrences::default() });
        self.notes.into_iter().for_each(|(cause, occurrences)| account.add(cause, label, occurrences));
        if self.posts > 0 {
            for (name, is_found) in self.rules.given.extra_columns.iter().zip(self.extra_found) {
                account.add_extra_column(name.clone(), is_found);
            }
        }
        for (_, line) in self.rejected {
            account.add_bad_line(BadLine { file: label.to_owned(), ..line });
        }
    }

    /// Gives each rejected record an excerpt. `record` returns a record's bytes, given its number.
    pub fn add_excerpts<'b>(&mut self, record: impl Fn(u64) -> &'b [u8]) {
        for (number, line) in &mut self.rejected {
            line.excerpt = excerpt::outline(record(*number));
        }
    }

    /// Counts the current record under `cause`.
    pub fn note(&mut self, cause: Cause) {
        self.note_with(cause, String::new);
    }

    /// As [`Emitter::note`], with a detail that is asked for only the first time.
    pub fn note_with(&mut self, cause: Cause, detail: impl FnOnce() -> String) {
        if cause.rejects() && self.line > 0 && self.rejected.len() < LINES_LISTED {
            let line = BadLine { file: String::new(), line: self.line, cause, excerpt: String::new() };
            self.rejected.push((self.record, line));
        }
        match self.notes.iter_mut().find(|(noted, _)| *noted == cause) {
            Some((_, occurrences)) => occurrences.count += 1,
            None => {
                let line = if cause == Cause::Notice { 0 } else { self.line };
                self.notes.push((cause, Occurrences { count: 1, line, detail: detail() }));
            }
        }
    }

    /// A notice that the post `id` is deleted.
    pub fn deleted(&mut self, id: &str) {
        let Some(id) = exact_id(id).filter(|id| !id.is_empty()) else {
            return self.note_with(Cause::Json, || "a deletion with no exact id".into());
        };
        self.note(Cause::Notice);
        (self.sink)(Record::Deleted(id));
    }

    /// Retracts all but the last of a post's versions, whose `ids` come oldest first. Nothing is
    /// counted here, as the caller counts the record that lists them.
    pub fn supersede<'i>(&mut self, ids: impl Iterator<Item = &'i str>) {
        let mut ids = ids.filter_map(exact_id).filter(|id| !id.is_empty());
        let Some(first) = ids.next() else { return };
        let mut older = first;
        for newer in ids {
            (self.sink)(Record::Superseded { id: older, first: if older == first { newer } else { first } });
            older = newer;
        }
    }

    /// Keeps, skips or rejects a post.
    #[inline]
    pub fn post(&mut self, draft: &Draft<'_>) {
        match self.shared {
            None => self.filter_and_emit(draft),
            Some(shared) => self.filter_and_emit(&shared.complete(draft)),
        }
    }

    fn filter_and_emit(&mut self, draft: &Draft<'_>) {
        let time = match draft.time {
            When::Unknown | When::Spelled("") => Ok(None),
            When::Spelled(text) => time::parse(text, self.date_order).map(Some),
            When::Seconds(seconds) => Ok(Some(seconds)),
        };
        if let Some(cause) = self.reason_to_drop(draft, time) {
            return self.note(cause);
        }
        if let (Err(error), When::Spelled(text)) = (time, draft.time) {
            let cause =
                if error == TimeError::Ambiguous { Cause::AmbiguousTime } else { Cause::UnreadableTime };
            self.note_with(cause, || excerpt::quoted(text));
        }
        let identity = self.identify(draft);
        let has_entities = draft.entities && simd::find(draft.text.as_bytes(), 0, [b'&']).is_some();
        self.posts += 1;
        (self.sink)(Record::Post(Post {
            identity,
            text: if has_entities { decode_entities(draft.text, &mut self.decoded) } else { draft.text },
            time: time.unwrap_or(None),
            retweet: draft.retweet,
            origin: if draft.origin.is_empty() { None } else { exact_id(draft.origin) },
            revision: draft.revision,
            truncated: draft.truncated,
            target: Some(draft.target).filter(|target| !target.is_empty()),
            extra: &self.extra,
        }));
    }

    #[inline]
    fn reason_to_drop(&self, draft: &Draft<'_>, time: Result<Option<i64>, TimeError>) -> Option<Cause> {
        if draft.text.chars().all(char::is_whitespace) {
            return Some(Cause::EmptyText);
        } else if draft.text.len() > 2 * limits::WORDS && is_too_long(draft.text) {
            return Some(Cause::LongText);
        } else if draft.id.len().max(draft.target.len()).max(draft.origin.len()) > limits::NAME_BYTES {
            return Some(Cause::LongName);
        }
        let is_filtered = !self.rules.languages.is_empty();
        let is_tagged = is_filtered && !matches!(draft.language, "" | "und");
        if is_tagged && !self.rules.wants_language(draft.language) {
            return Some(Cause::Language);
        }
        match (&self.rules.period, time) {
            (Some(period), Ok(Some(time))) if !period.contains(&time) => Some(Cause::Period),
            (Some(_), Ok(None)) => Some(Cause::Undated),
            (Some(_), Err(_)) => Some(Cause::Untimed),
            // Last, as it costs the most.
            _ if is_filtered && !is_tagged => self.reason_to_drop_untagged(draft),
            _ => None,
        }
    }

    /// Applies `--lang` to a post whose record names no language, by the language of its text.
    fn reason_to_drop_untagged(&self, draft: &Draft<'_>) -> Option<Cause> {
        if self.rules.wants_language(draft.language) {
            return None; // The user asks for `und` itself.
        }
        match detect_language(draft.text) {
            None => Some(Cause::NoLanguage),
            Some(language) if self.rules.wants_language(language) => None,
            Some(_) => Some(Cause::Language),
        }
    }

    #[inline]
    fn identify<'d>(&mut self, draft: &Draft<'d>) -> Identity<'d>
    where
        'a: 'd,
    {
        match exact_id(draft.id) {
            None => self.note_with(Cause::FloatId, || excerpt::quoted(draft.id)),
            Some("") => {}
            Some(id) => return Identity::Id(id),
        }
        let content = (self.content)(self.record, draft.text);
        let (content, record) = match self.item {
            0 => (content, self.record),
            item => (xxh3_64_with_seed(&self.record.to_le_bytes(), content), item),
        };
        Identity::Position { file: self.file, content, record }
    }
}

/// An id as it was before it went through a float, if it did: `1234.0` is `1234`. None if digits may have been
/// lost, as in `1.59E+18`, `1,59E+18`, `2e+18` and `1590000004194304000.0`.
#[inline]
pub fn exact_id(id: &str) -> Option<&str> {
    if simd::find(id.as_bytes(), 0, [b'.', b'+']).is_none() { Some(id) } else { exact_float(id) }
}

fn exact_float(id: &str) -> Option<&str> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if let Some((mantissa, power)) = id.split_once(['e', 'E']) {
        let is_float =
            mantissa.splitn(2, ['.', ',']).all(is_digits) && is_digits(power.trim_start_matches('+'));
        return if is_float { None } else { Some(id) };
    }
    match id.strip_suffix(".0") {
        Some(whole) if is_digits(whole) => (whole.len() <= f64::DIGITS as usize).then_some(whole),
        _ => Some(id),
    }
}

/// Counts runs of letters and digits, and each character of the scripts that are written without spaces.
fn is_too_long(text: &str) -> bool {
    let mut inside = false;
    let words = text.chars().filter(|c| {
    let unspaced = matches!(c, '\u{E00}'..'\u{F00}' | '\u{1000}'..'\u{10A0}' | '\u{1780}'..'\u{1800}' | '\u{2600}'..);
    let spaced = !unspaced && (c.is_alphanumeric() || unicode_normalization::char::is_combining_mark(*c));
    let starts_word = unspaced || spaced && !inside;
    inside = spaced;
    starts_word
    });
    text.len() > limits::TEXT_BYTES || words.take(limits::WORDS + 1).count() > limits::WORDS
}

/// Decodes four entities, once. Others are left alone because `?a=1&copy=2` is part of a link, and
/// one pass is right because `&amp;lt;` means that the author typed `&lt;`.
fn decode_entities<'a>(text: &str, decoded: &'a mut String) -> &'a str {
    const ENTITIES: [(&str, char); 4] = [("amp;", '&'), ("lt;", '<'), ("gt;", '>'), ("quot;", '"')];
    let mut pieces = text.split('&');
    decoded.clear();
    decoded.extend(pieces.next());
    for piece in pieces {
        let entity = ENTITIES.iter().find_map(|(name, sign)| Some((*sign, piece.strip_prefix(name)?)));
        let (sign, rest) = entity.unwrap_or(('&', piece));
        decoded.push(sign);
        decoded.push_str(rest);
    }
    decoded
}
