//! Which column holds what, in CSV, Parquet and plain JSON alike.

mod row;

use std::ops::{Index, IndexMut};

pub use row::{emit, id, note_if_rounded};

use super::named;
use crate::input::account::Cause;
use crate::input::partition::Partition;
use crate::input::{ReadOptions, excerpt};

/// What a column can be for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Text,
    Id,
    Time,
    Language,
    Target,
    Retweet,
    /// The id of what it retweets. This role and those below are rare: `row::emit` tests them all
    /// at once.
    Origin,
    /// Stands in where the text is empty.
    ShortText,
    /// A flattened tweet has these beside a text that is cut short: its own long text, and what it retweets.
    LongText,
    Original,
    LongOriginal,
    /// Goes before the text of a Reddit submission.
    Title,
    /// A comment's text, in a table of both Reddit's comments and its submissions.
    Comment,
    /// A content warning, which goes before the text.
    Warning,
    /// The time of day and the zone, where they have columns apart from the date.
    Clock,
    Zone,
    /// The ids of a tweet's versions, as a list.
    Versions,
    Visibility,
    /// True for a post that its platform keeps from the public in another way, and for one deleted later.
    Restricted,
    Deleted,
    /// Only a private message has it.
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
#[rustfmt::skip]
const NAMES: [(Role, &str); 15] = [
    (Role::Text, "fulltext rawcontent text tweettext tweet content body selftext originaltweet tweetcontent \
        textofthetweet posttext message sentence comment post"),
    (Role::Id, "idstr tweetidstr tweetid statusid id postid uri textid idofthetweet"),
    (Role::Time, "createdat tweetcreatedat tweetcreated tweetcreatedts createdutc created datetime timestamp \
        publishdate tweettime date tweetat postedat postdate tweetdate datecreated dateofthetweet time"),
    (Role::Language, "lang language tweetlanguage"),
    (Role::Retweet, "isretweet retweet"),
    (Role::Origin, "referencedtweetsretweetedid retweetedstatusidstr retweetedstatusid retweetstatusid \
        retweettweetid retweetid retweetedtweetid rebloguri"),
    (Role::LongText, "extendedtweetfulltext notetweettext"),
    (Role::Original, "retweetedstatusfulltext retweetedstatustext retweetedtweetrawcontent \
        retweetedtweetcontent retweettext reblogcontent"),
    (Role::LongOriginal, "retweetedstatusextendedtweetfulltext"),
    (Role::Versions, "edithistorytweetids"),
    (Role::Warning, "spoilertext"),
    (Role::Visibility, "visibility subreddittype"),
    (Role::Restricted, "localonly userprotected authorprotected protected"),
    (Role::Deleted, "metawasdeletedlater"),
    (Role::Recipient, "dmconversationid recipientid recipientscreenname convoid"),
];

/// Sets of column names that occur together only in tables of private texts: the messages, chats
/// and drafts in the export of a Reddit account, a Reddit inbox, Twitter's message events and
/// Bluesky's chats. The first name of each set is a column that has a value in every private row.
const PRIVATE: [&str; 7] = [
    "to subject threadid",
    "channelurl conversationtype",
    "id ispubliclink sendreplies",
    "dest wascomment",
    "senderid eventtype",
    "sentat rev",
    "sentat senderdid",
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
        let (text, has) = (columns.place(Role::Text), |name| at(name).is_some());
        let is_text = |name| has(name) && text == at(name);
        if let Some(name) = &options.text_column {
            // These complete the platform's own text, and no other column.
            if !named::is_own_text(name) {
                for role in [Role::LongText, Role::Original, Role::LongOriginal, Role::Warning] {
                    columns.set(role, None);
                }
            }
        } else if text.is_none() {
            // A table of users has each one's latest tweet as `status.text`.
            let texts = (0..plain.len())
                .filter(|&at| plain[at].ends_with("text") && !plain[at].ends_with("context"))
                .filter(|&at| names[at].as_ref() != "status.text" && plain[at] != "spoilertext");
            columns.set(Role::Text, only(texts));
        } else if is_text("fulltext") {
            columns.set(Role::ShortText, at("text"));
        } else if is_text("rawcontent") {
            columns.set(Role::ShortText, at("content"));
        } else if is_text("body") && has("selftext") {
            columns.set(Role::Text, at("selftext"));
            columns.set(Role::Title, at("title"));
            columns.set(Role::Comment, at("body"));
        } else if is_text("selftext") || is_text("body") && (has("subreddit") || has("score")) {
            columns.set(Role::Title, at("title"));
        }
        if has("visibility") && has("uri") {
            // Mastodon's `id` is only unique on one server.
            columns.set(Role::Id, at("uri"));
        }
        if let Some(marks) = PRIVATE.iter().find(|marks| marks.split(' ').all(has)) {
            columns.set(Role::Recipient, marks.split(' ').next().and_then(at));
        }
        if options.time_column.is_none() && has("date") && has("time") {
            let is_date_apart = columns.place(Role::Time) == at("date");
            columns.set(Role::Clock, if is_date_apart { at("time") } else { None });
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

    /// If a table with these `names` lacks a needed column, a message that says which and what to
    /// do.
    pub fn complaint(
        &self,
        names: &[impl AsRef<str>],
        options: &ReadOptions,
        partition: &Partition,
    ) -> Option<String> {
        // A table without the target's column is background.
        let is_missing = |&(role, _, name): &(Role, &str, &str)| match role {
            Role::Target => false,
            Role::Time => self.place(role).is_none() && partition.get(name).is_none(),
            _ => self.place(role).is_none(),
        };
        let missing = chosen(options).find(is_missing);
        let fault = match missing {
            Some((_, option, name)) => format!("there is no column {name:?} for {option}"),
            None if self.place(Role::Text).is_some() => return None,
            None if self.place(Role::Id).is_some() && names.len() == 1 => Cause::BareId.words().to_owned(),
            None => {
                "no column holds the text; give its name, or its number from 1, with --text-column".to_owned()
            }
        };
        Some(with_columns(&fault, names))
    }
}

/// The item of an iterator that has exactly one.
pub fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    if items.next().is_none() { Some(first) } else { None }
}

fn with_columns(fault: &str, names: &[impl AsRef<str>]) -> String {
    let shown: Vec<_> = names.iter().take(40).map(|name| excerpt::quoted(name.as_ref())).collect();
    format!("{fault}; the columns are {}", shown.join(", "))
}

/// Each extra column's index among the options and its index in a table with these `names`. One
/// that comes from the partition is left out. Fails with a message if neither the table nor the
/// partition has it.
pub fn extra_places(
    names: &[impl AsRef<str>],
    options: &ReadOptions,
    partition: &Partition,
) -> Result<Vec<(usize, usize)>, String> {
    let mut places = Vec::new();
    for (column, name) in options.extra_columns.iter().enumerate() {
        match position_of(names, name) {
            Some(place) => places.push((column, place)),
            None if partition.get(name).is_some() => {}
            None => return Err(with_columns(&format!("there is no column {name:?}"), names)),
        }
    }
    Ok(places)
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
