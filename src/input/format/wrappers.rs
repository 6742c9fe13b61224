//! One JSON object that holds many records: lists of posts, and the orientations of pandas' `to_json`.

use std::borrow::Cow;

use super::columns::{Columns, Role};
use crate::input::json::{Kind, Value};
use crate::input::options::Rules;

const LISTS: &str =
    "statuses tweets posts data results items records rows comments feed orderedItems ancestors descendants";
/// A column's name is repeated in every row, so one that is longer than any in use is left out.
const NAME_BYTES: usize = 128;

/// Takes one record, spelled as a JSON object.
pub type Visit<'v, 'a> = &'v mut dyn FnMut(Cow<'a, str>);

/// Hands `visit` the records in `object`, if it is a wrapper.
pub fn unwrap<'a>(object: Value<'a>, rules: &Rules, visit: Visit<'_, 'a>) {
    let is_list = |name: &str| LISTS.split(' ').any(|list| list == name);
    let holds_posts = |list: Value<'_>| list.items().next().is_some_and(|item| is_post(item, rules));
    let mut lists = object.entries().filter(|&(name, list)| is_list(name) && holds_posts(list)).peekable();
    if lists.peek().is_some() {
        lists.flat_map(|(_, list)| list.items()).for_each(|item| visit(item.raw.into()));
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

/// Bluesky has its text in a `record`, and ActivityPub in an `object`.
fn is_post(item: Value<'_>, rules: &Rules) -> bool {
    text_of(item, rules).is_some() || item.entries().any(|(name, _)| ["record", "object"].contains(&name))
}

/// `{"columns": [NAME, ...], "data": [[CELL, ...], ...]}`
fn split(frame: Value<'_>, rules: &Rules, visit: Visit<'_, '_>) {
    let names: Vec<_> =
        frame.get("columns").items().map(|name| if name.is_string() { name.raw } else { "" }).collect();
    if Columns::find(&names, &rules.given).place(Role::Text).is_some() {
        frame.get("data").items().for_each(|row| visit(spell(names.iter().copied().zip(row.items())).into()));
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
        visit(spell(columns.iter_mut().filter_map(|(name, cells)| Some((*name, cells.next()?.1)))).into());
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

fn spell<'a>(fields: impl Iterator<Item = (&'a str, Value<'a>)>) -> String {
    let mut object = String::from("{");
    for (name, value) in fields.filter(|(name, _)| name.len() <= NAME_BYTES) {
        let (comma, quote) =
            (if object.len() > 1 { "," } else { "" }, if value.is_string() { "\"" } else { "" });
        object.extend([comma, "\"", name, "\":", quote, value.raw, quote]);
    }
    object + "}"
}
