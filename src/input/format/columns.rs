//! Which column holds what, in CSV, Parquet and plain JSON alike, and how a row of them becomes a post.

use std::ops::{Index, IndexMut};

use crate::input::ReadOptions;
use crate::input::account::Cause;
use crate::input::emit::{Draft, Emitter, When};

/// What a column can be for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Text,
    /// Stands in where the full text is empty.
    ShortText,
    /// Goes before the text of a Reddit submission.
    Title,
    Id,
    Time,
    /// The time of day and the zone, where they have columns apart from the date.
    Clock,
    Zone,
    Language,
    Retweet,
    Origin,
    Target,
    Visibility,
    Recipient,
}

/// A value for each [`Role`].
#[derive(Clone, Copy, Debug, Default)]
pub struct ByRole<T>([T; Role::Recipient as usize + 1]);

impl<T> Index<Role> for ByRole<T> {
    type Output = T;

    fn index(&self, role: Role) -> &T {
        &self.0[role as usize]
    }
}

impl<T> IndexMut<Role> for ByRole<T> {
    fn index_mut(&mut self, role: Role) -> &mut T {
        &mut self.0[role as usize]
    }
}

/// The usual names, best first, in lower case and without punctuation.
const NAMES: [(Role, &str); 8] = [
    (
        Role::Text,
        "fulltext rawcontent text tweettext tweet content body selftext originaltweet tweetcontent posttext message sentence comment post",
    ),
    (Role::Id, "idstr tweetidstr tweetid statusid id postid uri textid"),
    (
        Role::Time,
        "createdat tweetcreatedat tweetcreated createdutc created datetime timestamp publishdate tweettime date tweetat postedat time",
    ),
    (Role::Language, "lang language tweetlanguage"),
    (Role::Retweet, "isretweet retweet"),
    (
        Role::Origin,
        "referencedtweetsretweetedid retweetedstatusidstr retweetedstatusid retweetstatusid retweettweetid retweetid",
    ),
    (Role::Visibility, "visibility"),
    (Role::Recipient, "dmconversationid"),
];

/// A column's name without the letter case, spaces and punctuation in which files differ.
pub fn plain_name(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The place of the column that the user calls `wanted`.
pub fn position_of(names: &[impl AsRef<str>], wanted: &str) -> Option<usize> {
    let plain = Some(plain_name(wanted)).filter(|plain| !plain.is_empty());
    let exact = names.iter().position(|name| name.as_ref() == wanted);
    exact.or_else(|| names.iter().position(|name| Some(plain_name(name.as_ref())) == plain))
}

/// The columns in use, each with its place in a row.
#[derive(Clone, Debug, Default)]
pub struct Columns(pub Vec<(Role, usize)>);

impl Columns {
    /// Finds the columns that the user names and, for the other roles, those with a usual name.
    pub fn find(names: &[impl AsRef<str>], options: &ReadOptions) -> Columns {
        let plain: Vec<_> = names.iter().map(|name| plain_name(name.as_ref())).collect();
        let at = |name: &str| plain.iter().position(|plain| plain == name);
        let mut columns = Columns::default();
        for (role, usual) in NAMES {
            columns.set(role, usual.split(' ').find_map(at));
        }
        let mut texts = (0..plain.len()).filter(|&at| plain[at].ends_with("text"));
        match (columns.place(Role::Text), texts.next(), texts.next()) {
            _ if options.text_column.is_some() => {}
            (None, only, None) => columns.set(Role::Text, only),
            (text, ..) if text == at("fulltext") => columns.set(Role::ShortText, text.and(at("text"))),
            (text, ..) if text == at("selftext") => columns.set(Role::Title, text.and(at("title"))),
            _ => {}
        }
        if options.time_column.is_none() && at("date").and(at("time")).is_some() {
            columns.set(Role::Clock, at("time").filter(|_| columns.place(Role::Time) == at("date")));
            columns.set(Role::Zone, at("timezone"));
        }
        for (role, _, name) in chosen(options) {
            columns.set(role, position_of(names, name));
        }
        columns
    }

    /// The columns of a table with no header, if the user gives their numbers.
    pub fn numbered(options: &ReadOptions) -> Option<Columns> {
        let place = |name: &str| name.parse::<usize>().ok()?.checked_sub(1);
        let columns =
            chosen(options).map(|(role, _, name)| Some((role, place(name)?))).collect::<Option<_>>();
        columns.map(Columns).filter(|columns| columns.place(Role::Text).is_some())
    }

    pub fn set(&mut self, role: Role, place: Option<usize>) {
        self.0.retain(|(other, _)| *other != role);
        self.0.extend(place.map(|place| (role, place)));
    }

    pub fn place(&self, role: Role) -> Option<usize> {
        self.0.iter().find(|(other, _)| *other == role).map(|&(_, place)| place)
    }

    /// Says which column is missing from a table with these `names`, and what to do, if one is.
    pub fn complaint(&self, names: &[impl AsRef<str>], options: &ReadOptions) -> Option<String> {
        // A table without the target's column is background.
        let missing = chosen(options).find(|&(role, ..)| role != Role::Target && self.place(role).is_none());
        let fault = match missing {
            Some((_, option, name)) => format!("there is no column {name:?} for {option}"),
            None if self.place(Role::Text).is_some() => return None,
            None if self.place(Role::Id).is_some() && names.len() == 1 => Cause::BareId.words().to_owned(),
            None => {
                "no column holds the text; give its name, or its number from 1, with --text-column".to_owned()
            }
        };
        let shown: Vec<_> =
            names.iter().take(40).map(|name| crate::input::emit::excerpt(name.as_ref())).collect();
        Some(format!("{fault}; the columns are {}", shown.join(", ")))
    }
}

/// The columns that the user names, with their options.
pub fn chosen(options: &ReadOptions) -> impl Iterator<Item = (Role, &'static str, &str)> {
    let all = [
        (Role::Text, "--text-column", &options.text_column),
        (Role::Id, "--id-column", &options.id_column),
        (Role::Time, "--time-column", &options.time_column),
        (Role::Target, "--target-column", &options.target_column),
    ];
    all.into_iter().filter_map(|(role, option, name)| Some((role, option, name.as_deref()?)))
}

/// Whether a status with this visibility is for some readers only.
pub fn is_private(visibility: &str) -> bool {
    matches!(visibility, "private" | "direct")
}

/// Emits a row. Text that is `exported` came from a platform, with its entities and its `RT @name: `.
#[inline]
pub fn emit(row: &ByRole<&str>, seconds: Option<i64>, exported: bool, out: &mut Emitter<'_>) {
    if is_private(row[Role::Visibility]) || !value(row[Role::Recipient]).is_empty() {
        return out.note(Cause::Private);
    }
    let (titled, timed);
    let text = match (row[Role::Title], row[Role::Text]) {
        ("", "") => row[Role::ShortText],
        ("", text) => text,
        (title, text) => {
            titled = super::reddit::submission(title, text);
            &titled
        }
    };
    let time = match (value(row[Role::Time]), row[Role::Clock]) {
        (date, clock)
            if !clock.is_empty() && !date.is_empty() && clock.contains(':') && !date.contains(':') =>
        {
            timed = [date, clock, row[Role::Zone]].join(" ");
            &timed
        }
        // twint names the zone in letters, which can be ambiguous, and gives its offset in a column.
        (time, _) if row[Role::Zone].starts_with(['+', '-']) && time.contains(':') && time.ends_with('T') => {
            timed = [time.trim_end_matches(char::is_alphabetic), row[Role::Zone]].concat();
            &timed
        }
        (time, _) => time,
    };
    let (origin, flag) = (id(row[Role::Origin]), value(row[Role::Retweet]));
    let mut draft = Draft {
        id: id(row[Role::Id]),
        text,
        entities: exported,
        time: seconds.map_or(When::Spelled(time), When::Seconds),
        language: value(row[Role::Language]),
        retweet: !origin.is_empty() || !flag.is_empty() && is_true(flag),
        origin,
        target: row[Role::Target].trim_ascii(),
        ..Draft::default()
    };
    if exported {
        draft.strip_retweet_prefix();
        if draft.id.len() >= 18 && draft.id.ends_with("000") {
            out.note(Cause::RoundId);
        }
    }
    out.post(&draft);
}

/// Empty for the words that R, pandas and SQL write for a missing value.
#[inline(always)]
fn value(cell: &str) -> &str {
    match cell.trim_ascii() {
        "NA" | "N/A" | "#N/A" | "NaN" | "nan" | "NaT" | "None" | "null" | "NULL" | "\\N" => "",
        value => value,
    }
}

/// Without the marks that keep a spreadsheet from rounding it: `="123"` or `'123`.
#[inline]
fn id(cell: &str) -> &str {
    let cell = value(cell);
    let guarded = cell.strip_prefix('\'').or_else(|| cell.strip_prefix("=\"")?.strip_suffix('"'));
    guarded.filter(|id| id.bytes().all(|byte| byte.is_ascii_digit())).unwrap_or(cell)
}

fn is_true(flag: &str) -> bool {
    ["true", "1", "t", "yes", "y", "wahr", "vrai", "verdadero"]
        .iter()
        .any(|word| flag.eq_ignore_ascii_case(word))
}
