//! How a row of columns becomes a post.

use std::borrow::Cow;

use super::{ByRole, Role};
use crate::input::account::Cause;
use crate::input::emit::{Draft, Emitter, When};
use crate::input::format::{audience, mastodon, reddit};
use crate::input::time::{self, DateOrder};

/// Emits a row. Text that is `exported` came from a platform, with its markup and its `RT @name: `.
#[inline]
pub fn emit(row: &ByRole<&str>, seconds: Option<i64>, exported: bool, out: &mut Emitter<'_>) {
    let flag = row[Role::Retweet];
    let draft = Draft {
        id: id(row[Role::Id]),
        text: row[Role::Text],
        entities: exported,
        time: seconds.map_or(When::Spelled(value(row[Role::Time])), When::Seconds),
        language: value(row[Role::Language]),
        retweet: !flag.is_empty() && is_true(flag.trim_ascii()),
        target: row[Role::Target].trim_ascii(),
        ..Draft::default()
    };
    let rare_bytes = row.0[Role::Origin as usize..].iter().fold(0, |any, cell| any | cell.len());
    if rare_bytes == 0 { finish(draft, exported, out) } else { emit_rich(row, draft, exported, out) }
}

#[inline(always)]
fn finish(mut draft: Draft<'_>, exported: bool, out: &mut Emitter<'_>) {
    if exported {
        draft.text = reddit::unless_removed(draft.text);
        draft.strip_retweet_prefix();
        note_if_rounded(draft.id, out);
    }
    out.post(&draft);
}

/// Warns of a long id that ends in zeros, as one does that has been held as a floating-point number.
#[inline(always)]
pub fn note_if_rounded(id: &str, out: &mut Emitter<'_>) {
    if id.len() >= 18 && id.ends_with("000") {
        out.note(Cause::RoundId);
    }
}

/// Amends `draft` with what the rare columns say.
#[inline(never)]
fn emit_rich(row: &ByRole<&str>, draft: Draft<'_>, exported: bool, out: &mut Emitter<'_>) {
    let has = |role| !value(row[role]).is_empty();
    let visibility = value(row[Role::Visibility]);
    // Exports of brand-monitoring tools have a numeric score called `visibility`, which says
    // nothing of privacy.
    let is_open = audience::is_public(visibility) || visibility.parse::<f64>().is_ok();
    if !is_open || has(Role::Recipient) || is_true(value(row[Role::Restricted])) {
        return out.note(Cause::Private);
    } else if is_true(value(row[Role::Deleted])) {
        return out.note(Cause::EmptyText);
    }
    let fuller = [Role::Comment, Role::LongOriginal, Role::Original, Role::LongText];
    let fuller = fuller.into_iter().find(|&role| has(role));
    let text = row[fuller.unwrap_or(if draft.text.is_empty() { Role::ShortText } else { Role::Text })];
    let is_html = has(Role::Visibility) && text.starts_with("<p");
    let text = if is_html {
        Cow::Owned(mastodon::plain_text(text))
    } else if has(Role::Title) && !has(Role::Comment) {
        Cow::Owned(reddit::submission(row[Role::Title], if value(text).is_empty() { "" } else { text }))
    } else {
        Cow::Borrowed(text)
    };
    let text = mastodon::under_warning(value(row[Role::Warning]), &text);
    let mut joined = String::new();
    let time = match draft.time {
        When::Spelled(time) => whole_time(time, row, out.date_order, &mut joined),
        known => known,
    };
    // A column of integers cannot have empty cells, so 0 or -1 stands for "not a retweet".
    let retweeted =
        Some(id(row[Role::Origin])).filter(|id| !["0", "-1", "0.0", "-1.0"].contains(id)).unwrap_or_default();
    let first = supersede(row[Role::Versions], out);
    let draft = Draft {
        text: &text,
        entities: exported && !is_html,
        time,
        retweet: draft.retweet || !retweeted.is_empty(),
        origin: if retweeted.is_empty() && first != draft.id { first } else { retweeted },
        ..draft
    };
    finish(draft, exported, out);
}

/// Retracts all but the last id of a list in JSON's or Python's spelling, and returns the first.
fn supersede<'a>(versions: &'a str, out: &mut Emitter<'_>) -> &'a str {
    let mut ids = versions.split(|c: char| !c.is_ascii_digit()).filter(|id| !id.is_empty());
    out.supersede(ids.clone());
    ids.next().unwrap_or_default()
}

/// A time with the clock and the zone that twint gives in columns of their own.
fn whole_time<'a>(
    time: &'a str,
    row: &ByRole<&str>,
    order: Option<DateOrder>,
    joined: &'a mut String,
) -> When<'a> {
    let (clock, zone) = (row[Role::Clock], value(row[Role::Zone]));
    let offset = offset(zone);
    let time = if clock.contains(':') && !time.is_empty() && !time.contains(':') {
        joined.extend([time, " ", clock, " ", if offset.is_some() { "" } else { zone }]);
        joined.trim_end()
    } else {
        time
    };
    let Some(offset) = offset else { return When::Spelled(time) };
    let (local, name) = time.split_at(time.trim_end_matches(|c: char| !c.is_ascii_digit()).len());
    let (local, offset) = match name.trim() {
        // Seconds since 1970, or a time with an offset of its own.
        _ if local.split_once(':').is_none_or(|(_, rest)| rest.contains(['+', '-'])) => (time, 0),
        "Z" => (time, 0),
        "AM" | "PM" | "am" | "pm" => (time, offset),
        // A zone's name can be ambiguous or unknown, and twint's offset is that of the day of the
        // scrape, which may differ by summer time. So the name is used if it is within an hour of
        // the offset.
        name => (
            local,
            time::zone(name.as_bytes()).filter(|named| named.abs_diff(offset) <= 60).unwrap_or(offset),
        ),
    };
    time::parse(local, order).map_or(When::Spelled(time), |seconds| When::Seconds(seconds - 60 * offset))
}

/// The minutes in `+0530` or `+03`, or in the `530` that a spreadsheet makes of the former.
fn offset(zone: &str) -> Option<i64> {
    let number = i64::from(zone.parse::<i16>().ok()?);
    Some(if number.abs() < 24 { number * 60 } else { number / 100 * 60 + number % 100 })
}

/// Empty for the words that R, pandas and SQL write for a missing value.
#[inline(always)]
fn value(cell: &str) -> &str {
    match cell.trim_ascii() {
        "NA" | "N/A" | "#N/A" | "NaN" | "nan" | "NaT" | "None" | "null" | "NULL" | "\\N" => "",
        value => value,
    }
}

/// Without the marks that keep a spreadsheet from rounding it: `="123"`, `'123`, or rtweet's `x123`.
#[inline]
pub fn id(cell: &str) -> &str {
    let cell = value(cell);
    let guarded = match cell.as_bytes() {
        [b'\'', ..] => &cell[1..],
        [b'x', digits @ ..] if digits.len() >= 16 => &cell[1..],
        [b'=', b'"', .., b'"'] => &cell[2..cell.len() - 1],
        _ => return cell,
    };
    if guarded.bytes().all(|byte| byte.is_ascii_digit()) { guarded } else { cell }
}

fn is_true(flag: &str) -> bool {
    ["true", "1", "1.0", "t", "yes", "y", "wahr", "vrai", "verdadero"]
        .iter()
        .any(|word| flag.eq_ignore_ascii_case(word))
}
