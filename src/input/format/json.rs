//! Hands each JSON record to the format whose fields it has, so that one file may mix them.

use super::columns::{self, Columns, Role};
use super::fields::{Fields, Forecast, Key, set_of};
use super::plain::Plain;
use super::{bluesky, mastodon, personal, reddit, snscrape, twitter_v1, twitter_v2};
use crate::input::account::Cause;
use crate::input::emit::{Draft, Emitter, When};
use crate::input::json::{self, Kind, Unclosed, Value};
use crate::input::options::Rules;

/// Reads a record and returns true, if the record is this platform's.
type Platform = fn(&Fields<'_>, &mut Context<'_>, &mut Emitter<'_>) -> bool;

const PLATFORMS: [Platform; 7] = [
    snscrape::read,
    twitter_v1::read,
    twitter_v2::read,
    personal::read,
    bluesky::read,
    mastodon::read,
    reddit::read,
];

/// What a platform's reader works with besides the record.
#[derive(Default)]
pub struct Context<'a> {
    /// Room for one text.
    pub scratch: String,
    /// What the record has under `--target-column`.
    pub target: std::borrow::Cow<'a, str>,
    pub long_texts: Option<&'a personal::LongTexts>,
}

/// Reads the records of one chunk.
pub struct Reader<'a> {
    fields: Fields<'a>,
    forecast: Forecast,
    context: Context<'a>,
    plain: Plain<'a>,
    has_choices: bool,
}

impl<'a> Reader<'a> {
    pub fn new(rules: &Rules, long_texts: Option<&'a personal::LongTexts>) -> Reader<'a> {
        let (fields, has_choices) =
            (Fields::of(Value::default()), columns::chosen(&rules.given).next().is_some());
        Reader {
            fields,
            forecast: Forecast::new(),
            context: Context { long_texts, ..Context::default() },
            plain: Plain::default(),
            has_choices,
        }
    }

    /// Reads the objects of a line: one, but for a writer that forgot a line end.
    #[inline]
    pub fn read(&mut self, mut line: &'a str, out: &mut Emitter<'_>) {
        let is_filler = |c: char| c <= ' ' || c == ',';
        out.item = 0;
        loop {
            line = if line.starts_with('{') { line } else { line.trim_start_matches(is_filler) };
            let Some(end) = self.fields.scan(line, &mut self.forecast) else {
                let too_deep =
                    line.starts_with('{') && json::nested_length(line.as_bytes()) == Err(Unclosed::TooDeep);
                return out.note(if too_deep { Cause::Deep } else { Cause::Json });
            };
            line = &line[end..];
            let is_last = line.chars().all(is_filler);
            out.item += u64::from(out.item > 0 || !is_last);
            self.read_object(true, out);
            if is_last {
                return;
            }
        }
    }

    #[inline]
    fn read_object(&mut self, outermost: bool, out: &mut Emitter<'_>) {
        const SLIM: u64 = set_of(&[Key::Id, Key::Text, Key::CreatedAt, Key::Lang]);
        let fields = &self.fields;
        if fields.has_only(SLIM) && fields.get(Key::Text).is_string() && !self.has_choices {
            return out.post(&Draft {
                id: &fields.get(Key::Id).text(),
                text: fields.get(Key::Text).text_in(&mut self.context.scratch),
                time: When::Spelled(&fields.get(Key::CreatedAt).text()),
                language: &fields.get(Key::Lang).text(),
                ..Draft::default()
            });
        }
        self.read_rich_object(outermost, out);
    }

    fn read_rich_object(&mut self, outermost: bool, out: &mut Emitter<'_>) {
        let (object, options) = (self.fields.object, &out.rules.given);
        let named = |name: &Option<String>| name.as_ref().map(|name| object.named(name)).unwrap_or_default();
        self.context.target = named(&options.target_column).text();
        // A platform's own fields are read by its rules, whether or not the user names them.
        let own = [
            "text",
            "full_text",
            "rawContent",
            "content",
            "body",
            "id",
            "id_str",
            "created_at",
            "created_utc",
        ];
        let overrides = |(role, _, name): (Role, &str, &str)| {
            role != Role::Target && !own.contains(&name) && object.named(name).kind != Kind::Null
        };
        let is_overridden = self.has_choices && columns::chosen(options).any(overrides) && !self.is_private();
        if !is_overridden && PLATFORMS.iter().any(|read| read(&self.fields, &mut self.context, out))
            || self.plain.read(object, out)
        {
            return;
        }
        match list_of_posts(object, out.rules).filter(|_| outermost) {
            Some(list) => list.items().for_each(|item| {
                out.item += 1;
                match self.fields.scan(item.raw, &mut self.forecast).filter(|_| item.kind == Kind::Object) {
                    Some(_) => self.read_object(false, out),
                    None => out.note(Cause::Json),
                }
            }),
            None => out.note(self.what_else()),
        }
    }

    fn is_private(&self) -> bool {
        twitter_v1::is_message(&self.fields)
    }

    /// What a record is that has no text.
    fn what_else(&self) -> Cause {
        let fields = &self.fields;
        let has = |name| fields.object.get(name).kind != Kind::Null;
        let notices =
            "limit scrub_geo status_withheld user_withheld disconnect warning friends event meta errors";
        if fields.has_any(&[Key::ScreenName, Key::Username]) {
            Cause::User
        } else if ["direct_message", "message_create", "dmConversation"].into_iter().any(has) {
            Cause::Private
        } else if fields.has(Key::Data) || notices.split(' ').any(has) {
            Cause::Event
        } else if fields.has(Key::Id) && fields.has_only(set_of(&[Key::Id, Key::IdStr])) {
            Cause::BareId
        } else {
            Cause::NoText
        }
    }
}

/// The posts in a wrapper such as `{"statuses": [...]}` or `{"tweets": [...]}`.
fn list_of_posts<'a>(object: Value<'a>, rules: &Rules) -> Option<Value<'a>> {
    let wrappers = ["statuses", "tweets", "posts", "data", "results", "items", "records", "rows", "comments"];
    let has_text = |item: Value<'_>| {
        let mut names = Vec::new();
        json::scan_object(item.raw, |name, _| names.push(name));
        Columns::find(&names, &rules.given).place(Role::Text).is_some()
    };
    let mut found = None;
    json::scan_object(object.raw, |name, value| {
        if wrappers.contains(&name) && value.items().next().is_some_and(has_text) {
            found = found.or(Some(value));
        }
    });
    found
}

/// A record's time as it is spelled.
pub fn time_of(record: &str, rules: &Rules) -> String {
    Plain::default()
        .field(Value { kind: Kind::Object, raw: record.trim_start() }, Role::Time, rules)
        .text()
        .into()
}
