//! One JSON object that holds many records: lists of posts, and the orientations of pandas' `to_json`.

use std::borrow::Cow;

use super::columns::{Columns, Role};
use crate::input::json::{Kind, Value};
use crate::input::options::Rules;

/// The names under which APIs and scripts list public posts.
const LISTS: &str = "statuses tweets toots notes posts submissions comments data results items records rows hits \
    entries documents docs feed thread orderedItems ancestors descendants";
/// How many items of a list may be stubs of blocked or deleted posts before one that shows what it holds.
const LOOKED_AT: usize = 8;
/// A column's name is repeated in every row, so one that is longer than any in use is left out.
const NAME_BYTES: usize = 128;

/// Takes one record, spelled as a JSON object.
pub type Visit<'v, 'a> = &'v mut dyn FnMut(Cow<'a, str>);

/// Hands `visit` the records in `object`, if it is a wrapper.
pub fn unwrap<'a>(object: Value<'a>, rules: &Rules, visit: Visit<'_, 'a>) {
    let holds_posts = |list: Value<'_>| list.items().take(LOOKED_AT).any(|item| is_post(item, rules));
    let mut lists = object.entries().filter(|&(name, list)| is_list(name) && holds_posts(list)).peekable();
    if object.get("source_platform").is_string() && object.get("data").is_object() {
        // Zeeschuimer keeps what a site sent to the browser.
        visit(object.get("data").raw.into());
    } else if lists.peek().is_some() {
        lists.flat_map(|(_, list)| list.items()).for_each(|item| visit(item.raw.into()));
    } else if object.get("chats").is_object() || object.get("left_chats").is_object() {
        // Telegram's export of a whole account.
        let chats = ["chats", "left_chats"].into_iter().flat_map(|name| object.get(name).get("list").items());
        chats.for_each(|chat| visit(chat.raw.into()));
    } else if object.get("data").raw.contains("\"tweet_results\"") {
        timeline(object.get("data"), visit);
    } else if object.get("kind").raw == "Listing" {
        listing(object, visit);
    } else if object.get("columns").kind == Kind::Array {
        split(object, rules, visit);
    } else if text_of(object, rules).is_some_and(Value::is_object) {
        by_columns(object, visit);
    } else {
        by_index(object, rules, visit);
    }
}

/// Whether a list with this name may hold posts.
pub fn is_list(name: &str) -> bool {
    LISTS.split(' ').any(|list| list == name)
}

/// An answer of X's GraphQL API, which has its tweets at a depth that differs with the query.
fn timeline<'a>(value: Value<'a>, visit: Visit<'_, 'a>) {
    if value.kind == Kind::Array {
        value.items().for_each(|item| timeline(item, visit));
    }
    for (name, field) in value.entries() {
        if name != "tweet_results" {
            timeline(field, visit);
        } else if field.get("result").is_object() {
            visit(field.get("result").raw.into());
        }
    }
}

/// A page of Reddit's API, whose comments hold their replies as another.
fn listing<'a>(page: Value<'a>, visit: Visit<'_, 'a>) {
    for thing in page.get("data").get("children").items().map(|child| child.get("data")) {
        visit(thing.raw.into());
        listing(thing.get("replies"), visit);
    }
}

fn text_of<'a>(object: Value<'a>, rules: &Rules) -> Option<Value<'a>> {
    let (names, values): (Vec<_>, Vec<_>) = object.entries().unzip();
    Columns::find(&names, &rules.given).place(Role::Text).map(|at| values[at])
}

/// Bluesky has its text in a `post`, `record` or `value`, ActivityPub in an `object`, and X in `legacy`.
fn is_post(item: Value<'_>, rules: &Rules) -> bool {
    let holds_text = |(name, field): (&str, Value<'_>)| match name {
        "record" | "object" => true,
        "post" | "value" | "legacy" => field.is_object(),
        _ => false,
    };
    text_of(item, rules).is_some() || item.entries().any(holds_text)
}

/// `{"columns": [NAME, ...], "data": [[CELL, ...], ...]}`
fn split(frame: Value<'_>, rules: &Rules, visit: Visit<'_, '_>) {
    let names: Vec<_> =
        frame.get("columns").items().map(|name| if name.is_string() { name.raw } else { "" }).collect();
    if Columns::find(&names, &rules.given).place(Role::Text).is_some() {
        frame
            .get("data")
            .items()
            .for_each(|row| visit(to_json(names.iter().copied().zip(row.items())).into()));
    }
}

/// `{NAME: {ROW: CELL, ...}, ...}`, where every column has the same rows in the same order.
fn by_columns(frame: Value<'_>, visit: Visit<'_, '_>) {
    let Some((_, first)) = frame.entries().next() else { return };
    let rows: Vec<_> = first.entries().map(|(row, _)| row).collect();
    let is_column = |column: Value<'_>| column.entries().map(|(row, _)| row).eq(rows.iter().copied());
    // Pandas' row labels are numbers, times or ids. A word is the name of a nested field.
    let is_label = |row: &&str| row.contains(|c: char| c.is_ascii_digit());
    if !rows.first().is_some_and(is_label) || !frame.entries().all(|(_, column)| is_column(column)) {
        return;
    }
    let mut columns: Vec<_> = frame.entries().map(|(name, column)| (name, column.entries())).collect();
    for _ in &rows {
        visit(to_json(columns.iter_mut().filter_map(|(name, cells)| Some((*name, cells.next()?.1)))).into());
    }
}

/// `{ROW: RECORD, ...}`, where ROW is a number, a time or an id.
fn by_index<'a>(frame: Value<'a>, rules: &Rules, visit: Visit<'_, 'a>) {
    let records = || frame.entries().filter(|(_, record)| record.kind != Kind::Null);
    let is_row = |(row, record): (&str, Value<'_>)| {
        row.contains(|c: char| c.is_ascii_digit()) && is_post(record, rules)
    };
    if records().next().is_some_and(is_row) {
        records().for_each(|(_, record)| visit(record.raw.into()));
    }
}

fn to_json<'a>(fields: impl Iterator<Item = (&'a str, Value<'a>)>) -> String {
    let mut object = String::from("{");
    for (name, value) in fields.filter(|(name, _)| name.len() <= NAME_BYTES) {
        let (comma, quote) =
            (if object.len() > 1 { "," } else { "" }, if value.is_string() { "\"" } else { "" });
        object.extend([comma, "\"", name, "\":", quote, value.raw, quote]);
    }
    object + "}"
}
