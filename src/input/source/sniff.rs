//! Tells a text's format from its first lines.

use std::sync::Arc;

use super::{Place, Surroundings};
use crate::Result;
use crate::input::account::Cause;
use crate::input::foreign;
use crate::input::format::{Format, Layout, envelope, header, personal, senseval};
use crate::input::frame::{Framer, Framing};
use crate::input::options::Rules;
use crate::input::time::{self, DateOrder};

const HEAD_LINES: usize = 40;

/// What a text is.
pub enum Sniffed {
    Records(Start),
    /// XML with instances of targets.
    Senseval,
    /// A part of a personal archive other than its tweets.
    Personal,
    /// Not posts, and what it is instead.
    Foreign(&'static str),
    /// A table that lacks a column, and what to do about it.
    NoColumn(String),
}

/// How to read a text of records.
pub struct Start {
    pub layout: Layout,
    /// The bytes before the first record: titles, a header, a line of JavaScript.
    pub preamble: usize,
    /// Ready to go on after the preamble.
    pub framer: Framer,
    /// Whether more of it should be looked at: it is blank so far, or its dates do not show their order yet.
    pub is_undecided: bool,
}

impl Sniffed {
    /// How to read the text in this place, or why it is not read. A table that the user named must be readable.
    pub fn admit(self, place: &Place) -> Result<Result<Start, (Cause, String)>> {
        Ok(match self {
            Sniffed::Records(start) if start.layout.is_prose() && is_documentation(place) => {
                Err((Cause::Prose, String::new()))
            }
            Sniffed::Records(mut start) => {
                if let Format::Table(table) = &mut start.layout.format {
                    table
                        .find_extra(&place.rules.given, &place.partition())
                        .map_err(|fault| place.error(&fault))?;
                }
                Ok(start)
            }
            Sniffed::Senseval => Err((Cause::Refused, "XML must be a whole file".into())),
            Sniffed::Personal => {
                Err((Cause::Foreign, "of a personal archive, only the tweets are read".into()))
            }
            Sniffed::Foreign(what) => Err((place.foreign(), what.into())),
            Sniffed::NoColumn(cure) => Err((place.without_column(&cure)?, cure)),
        })
    }
}

fn is_documentation(place: &Place) -> bool {
    let name = place.name.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    let by_name =
        ["readme", "license", "licence", "copying"].contains(&name.split('.').next().unwrap_or_default());
    place.surroundings == Surroundings::Structured || place.surroundings == Surroundings::Prose && by_name
}

/// A name's last extension in lower case, after those of compression.
pub fn extension(name: &str) -> String {
    let name = name.rsplit('/').next().unwrap_or_default().to_ascii_lowercase();
    let is_packing = |part: &&str| ["gz", "bz2", "zst", "zstd", "xz"].contains(part);
    name.split('.').skip(1).filter(|part| !is_packing(part)).last().unwrap_or_default().to_owned()
}

/// The format of the text that opens with `head`. With `whole`, that is all of it.
pub fn sniff(head: &[u8], whole: bool, place: &Place) -> Sniffed {
    let (extension, rules) = (extension(&place.name), &*place.rules);
    let found = if let Some(description) = foreign::describe(head) {
        Err(Sniffed::Foreign(description))
    } else if let Some((has_tweets, preamble)) = personal::assignment(head) {
        if has_tweets {
            let beside =
                || place.origin.path.as_deref().map(|path| Arc::new(personal::LongTexts::beside(path)));
            let format = Format::Json(place.long_texts.clone().or_else(beside));
            Ok((format, Framer::new(Framing::Objects, head), preamble))
        } else {
            Err(Sniffed::Personal)
        }
    } else if envelope::is_event_stream(&first_lines(head), whole) {
        Ok((Format::Json(None), Framer::new(Framing::Lines, head), 0))
    } else if is_python(head) {
        Err(Sniffed::Foreign("it holds objects as Python prints them; write them with json.dumps"))
    } else if let Some(framing) = json_framing(head, &extension) {
        Ok((Format::Json(None), Framer::new(framing, head), 0))
    } else if let Some(markup) = markup(head) {
        Err(markup)
    } else if is_binary(head) {
        Err(Sniffed::Foreign("it is binary, or UTF-16 with no byte order mark, which needs --encoding"))
    } else {
        match header::find_table(head, whole, &extension, rules, &place.partition()) {
            Some(Ok((table, framer, preamble))) => Ok((Format::Table(Box::new(table)), framer, preamble)),
            Some(Err(complaint)) => Err(Sniffed::NoColumn(complaint)),
            None => Ok((Format::lines_like(&first_lines(head)), Framer::new(Framing::Lines, head), 0)),
        }
    };
    match found {
        Err(sniffed) => sniffed,
        Ok((format, framer, preamble)) => {
            let (date_order, dates_undecided) =
                date_order(&format, framer.clone(), &head[preamble..], whole, rules);
            let layout = Layout { format, date_order };
            let is_undecided = dates_undecided || !whole && trim(head).is_empty();
            Sniffed::Records(Start { layout, preamble, framer, is_undecided })
        }
    }
}

/// Without white space, or the zeros with which a crash pads a file.
fn trim(bytes: &[u8]) -> &[u8] {
    let start = bytes.iter().position(|&byte| byte > b' ').unwrap_or(bytes.len());
    bytes[start..].trim_ascii_end()
}

fn first_lines(head: &[u8]) -> Vec<&[u8]> {
    let lines = head.split(|byte| matches!(byte, b'\n' | b'\r'));
    lines.filter(|line| !trim(line).is_empty()).take(HEAD_LINES).collect()
}

/// How a text divides into JSON objects, if it is JSON.
pub fn json_framing(head: &[u8], extension: &str) -> Option<Framing> {
    let lines = first_lines(head);
    let opens_object =
        |bytes: &[u8]| matches!(trim(bytes), [b'{', rest @ ..] if matches!(trim(rest), [b'"' | b'}', ..]));
    let Some(first) = lines.first().map(|line| trim(line)) else { return Some(Framing::Lines) };
    if let [b'[', rest @ ..] = trim(head)
        && (opens_object(rest) || trim(rest) == b"]")
    {
        return Some(Framing::Objects);
    }
    let whole_lines =
        lines.iter().filter(|line| line.starts_with(b"{") && trim(line).ends_with(b"}")).count();
    if opens_object(head) && !first.ends_with(b"}") && 2 * whole_lines + 1 < lines.len() {
        return Some(Framing::Objects);
    }
    // A file may begin in the middle of a record, or with an error page.
    let objects = lines.iter().filter(|line| opens_object(line) || envelope::is_encoded_twice(line)).count();
    let named = ["json", "jsonl", "ndjson"].contains(&extension);
    let likely = opens_object(first) && extension != "txt" || 2 * objects >= lines.len();
    if named || likely { Some(Framing::Lines) } else { None }
}

fn is_python(head: &[u8]) -> bool {
    let starts: [&[u8]; 4] = [b"{'", b"{u'", b"[{'", b"Status(_api="];
    let lines = first_lines(head);
    2 * lines.iter().filter(|line| starts.iter().any(|start| line.starts_with(start))).count() > lines.len()
}

fn markup(head: &[u8]) -> Option<Sniffed> {
    let start = trim(head).strip_prefix(b"<")?;
    let opens =
        |tag: &&str| start.get(..tag.len()).is_some_and(|name| name.eq_ignore_ascii_case(tag.as_bytes()));
    if senseval::is_senseval(head) {
        Some(Sniffed::Senseval)
    } else if ["?xml", "!doctype", "html", "svg"].iter().any(opens) {
        Some(Sniffed::Foreign("it is a web page, or XML without instances"))
    } else {
        None
    }
}

fn is_binary(head: &[u8]) -> bool {
    let sample = &head[..head.len().min(2048)];
    let controls = sample.iter().filter(|&&byte| byte < 9 || (14..27).contains(&byte)).count();
    controls > 2 + sample.len() / 50
}

/// The order of day and month that the user gives or the first records show, and whether more might show one.
fn date_order(
    format: &Format,
    mut framer: Framer,
    head: &[u8],
    whole: bool,
    rules: &Rules,
) -> (Option<DateOrder>, bool) {
    if rules.given.date_order.is_some() || !time::has_day_month(head) {
        return (rules.given.date_order, false);
    }
    let mut spans = Vec::new();
    framer.cut(head, whole, &mut spans);
    let times = spans.iter().map(|span| format.time_of(&String::from_utf8_lossy(&head[span.range()]), rules));
    let mut undecided = false;
    for time in times.filter(|time| time::has_day_month(time.as_bytes())) {
        match time::evident_order(&time) {
            Some(order) => return (Some(order), false),
            None => undecided = !whole,
        }
    }
    (None, undecided)
}
