//! Hands each JSON record to the format whose fields it has, so that one file may mix them.

use std::borrow::Cow;

use super::columns::{self, Role};
use super::envelope::{self, Line};
use super::fields::{Fields, Key, KeyPredictor, set_of};
use super::named::Named;
use super::plain::Plain;
use super::{
    activitypub, bluesky, gnip, mastodon, personal, reddit, snscrape, telegram, twitter_graphql, twitter_v1,
    twitter_v2, wrappers,
};
use crate::input::account::Cause;
use crate::input::emit::{Draft, Emitter, When};
use crate::input::json::{self, Kind, Unclosed, Value};
use crate::input::options::Rules;

/// Reads a record and returns true, if the record is this platform's.
type Platform = fn(&Fields<'_>, &mut Context<'_>, &mut Emitter<'_>) -> bool;

const PLATFORMS: [Platform; 11] = [
    snscrape::read,
    twitter_v1::read,
    twitter_graphql::read,
    twitter_v2::read,
    personal::read,
    bluesky::read,
    mastodon::read,
    reddit::read,
    gnip::read,
    activitypub::read,
    telegram::read,
];

/// What a platform's reader works with besides the record.
#[derive(Default)]
pub struct Context<'a> {
    /// A buffer for unescaping one text.
    pub scratch: String,
    /// Emits the record's posts, with the fields that the user names.
    pub named: Named<'a>,
    pub long_texts: Option<&'a personal::LongTexts>,
}

/// Reads the records of one chunk.
pub struct Reader<'a> {
    fields: Fields<'a>,
    predictor: KeyPredictor,
    context: Context<'a>,
    plain: Plain<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(rules: &Rules, long_texts: Option<&'a personal::LongTexts>) -> Reader<'a> {
        let any = columns::chosen(&rules.given).next().is_some() || !rules.given.extra_columns.is_empty();
        let named = Named { any, ..Named::default() };
        Reader {
            fields: Fields::of(Value::default()),
            predictor: KeyPredictor::new(),
            context: Context { long_texts, named, ..Context::default() },
            plain: Plain::default(),
        }
    }

    /// Reads the objects of a line. There is one, unless the file's writer forgot a line end.
    #[inline]
    pub fn read(&mut self, mut line: &'a str, out: &mut Emitter<'_>) {
        let is_filler = |c: char| c <= ' ' || c == ',';
        out.item = 0;
        loop {
            line = if line.starts_with('{') { line } else { line.trim_start_matches(is_filler) };
            let Some(end) = self.fields.scan(line, &mut self.predictor) else {
                return self.read_other(line, out);
            };
            line = &line[end..];
            let is_last = line.chars().all(is_filler);
            if out.item > 0 || !is_last {
                out.item += 1;
            }
            self.read_object(true, out);
            if is_last {
                return;
            }
        }
    }

    /// Reads a line that is no JSON object as it stands.
    #[cold]
    fn read_other(&mut self, line: &'a str, out: &mut Emitter<'_>) {
        match envelope::open(line) {
            Some(Line::Object(object)) => self.read_inner(object, true, out),
            Some(Line::Deleted(id)) => mastodon::delete(id, out),
            Some(Line::Skipped(cause)) => out.note(cause),
            None if line.starts_with('{')
                && json::nested_length(line.as_bytes()) == Err(Unclosed::TooDeep) =>
            {
                out.note(Cause::Deep)
            }
            None => out.note(Cause::Json),
        }
    }

    /// Reads an object from inside a record. An owned one is dropped before this reader is, so it
    /// gets a reader of its own.
    fn read_inner(&mut self, object: Cow<'a, str>, outermost: bool, out: &mut Emitter<'_>) {
        match object {
            Cow::Borrowed(object) => self.read_whole(object, outermost, out),
            Cow::Owned(object) => {
                Reader::new(out.rules, self.context.long_texts).read_whole(&object, outermost, out)
            }
        }
    }

    fn read_whole(&mut self, object: &'a str, outermost: bool, out: &mut Emitter<'_>) {
        match self.fields.scan(object, &mut self.predictor) {
            Some(end) if object[end..].trim_ascii().is_empty() => self.read_object(outermost, out),
            _ => out.note(Cause::Json),
        }
    }

    #[inline]
    fn read_object(&mut self, outermost: bool, out: &mut Emitter<'_>) {
        const SLIM: u64 = set_of(&[Key::Id, Key::Text, Key::CreatedAt, Key::Lang]);
        let fields = &self.fields;
        if fields.has_only(SLIM) && fields.get(Key::Text).is_string() && !self.context.named.any {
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
        let object = self.fields.object;
        if self.read_by_platform(out) || self.plain.read(object, out) {
            return;
        }
        let (rules, before) = (out.rules, out.item);
        if outermost {
            wrappers::unwrap(object, rules, &mut |record| {
                out.item += 1;
                self.read_inner(record, false, out);
            });
        }
        if out.item == before {
            out.note(self.what_else());
        }
    }

    /// False if the record is no platform's.
    #[inline]
    fn read_by_platform(&mut self, out: &mut Emitter<'_>) -> bool {
        let fields = &self.fields;
        self.context.named.record = fields.object;
        // A data frame that is written by columns has a platform's names, but an object under each.
        let is_frame =
            fields.first(&[Key::Text, Key::FullText, Key::Content, Key::Body, Key::Title]).is_object();
        !is_frame && PLATFORMS.iter().any(|read| read(fields, &mut self.context, out))
    }

    /// Why a record without a text is skipped.
    fn what_else(&self) -> Cause {
        let fields = &self.fields;
        let has = |name| fields.object.get(name).kind != Kind::Null;
        let notices = "limit scrub_geo status_withheld user_withheld disconnect warning friends event meta \
            errors search_metadata info orderedItems thread";
        let private = "direct_message message_create messageCreate dmConversation messages convos";
        if fields.has(Key::Username) {
            Cause::User
        } else if private.split(' ').any(has) {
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

/// A record's time as it is spelled.
pub fn time_of(record: &str, rules: &Rules) -> String {
    Plain::default().field(Value::object(record.trim_start()), Role::Time, rules).text().into()
}
