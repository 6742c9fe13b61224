//! report.html: the results as JSON, and the script and styles that draw them, in one file.
//!
//! The script builds the page from text nodes and never parses HTML. Should that ever slip, the
//! page's content security policy lets nothing else run or reach the network.

mod series;

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Map, Value, json};

use self::series::Series;
use super::calendar::date;
use super::ranking::Ranking;
use super::senses_file::{Detail, PostEntry, TargetEntry, rounded};
use super::shift::Shift;
use super::{Period, Results};
use crate::label::TargetFindings;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("style.css");
const SCRIPT: [&str; 6] = [
    include_str!("elements.js"),
    include_str!("graph.js"),
    include_str!("timeline.js"),
    include_str!("target.js"),
    include_str!("account.js"),
    include_str!("app.js"),
];

/// This many of the most ambiguous targets, and a tenth as many of the most changed, are shown in full.
const FULL_TARGETS: usize = 1000;
/// The other targets show only their senses' first words.
const OUTLINE: Detail = Detail { words: 6, topic_words: 0, examples: 0 };
/// Lists in the summary are cut to this length.
const MOST_LINES: usize = 1000;

#[derive(Serialize)]
struct Data<'a> {
    version: &'static str,
    ranked: bool,
    settings: &'a Map<String, Value>,
    summary: Value,
    targets: Vec<TargetData<'a>>,
}

#[derive(Serialize)]
struct TargetData<'a> {
    #[serde(flatten)]
    entry: TargetEntry,
    ambiguity: f32,
    shift: Option<Value>,
    /// The senses that the user has named.
    named: Vec<u32>,
    full: Option<FullData<'a>>,
}

#[derive(Serialize)]
struct FullData<'a> {
    /// Each node's word, sense, posts, and whether it is a medoid.
    nodes: Vec<(&'a str, u32, u32, bool)>,
    edges: &'a [(u8, u8, u32)],
    series: Option<Series>,
    doubtful: Vec<(u32, PostEntry)>,
}

/// Writes the page. `period` is the finest step that its charts may take.
pub fn write(
    results: &Results<'_>,
    ranking: &Ranking,
    period: Period,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut full = vec![false; results.targets.len()];
    let changed = ranking.large_shifts().map(|(target, _)| target).take(FULL_TARGETS / 10);
    ranking.by_ambiguity.iter().take(FULL_TARGETS).chain(changed).for_each(|&target| full[target] = true);
    let describe = |(at, found): (usize, &TargetFindings)| {
        let entry = TargetEntry::new(found, results.names, if full[at] { Detail::FULL } else { OUTLINE });
        let ids = entry.senses.iter().map(|sense| sense.id);
        TargetData {
            ambiguity: rounded(ranking.ambiguity[at]),
            shift: None,
            named: ids.filter(|&id| results.names.name(&entry.target, id).is_some()).collect(),
            full: full[at].then(|| FullData::new(&results.targets[at], &entry, results, period)),
            entry,
        }
    };
    let mut targets: Vec<_> = results.targets.iter().enumerate().map(describe).collect();
    for (target, Shift { change, day, sense, shares, .. }) in ranking.large_shifts() {
        let (change, date) = (rounded(*change), date(*day).to_string());
        targets[*target].shift =
            Some(json!({ "change": change, "date": date, "sense": sense, "shares": shares }));
    }
    let (version, mut summary) = (env!("CARGO_PKG_VERSION"), shortened(&results.summary));
    // Without them, the same input gives the same page.
    summary.as_object_mut().and_then(|summary| summary.shift_remove("timings"));
    write_page(&Data { version, ranked: results.ranked, settings: &results.settings, summary, targets }, out)
}

impl<'a> FullData<'a> {
    fn new(found: &'a TargetFindings, entry: &TargetEntry, results: &Results<'_>, period: Period) -> Self {
        let merged = |id| results.names.merged(&entry.target, id);
        let nodes = found.picture.nodes.iter();
        FullData {
            nodes: nodes.map(|node| (&*node.word, merged(node.sense), node.posts, node.medoid)).collect(),
            edges: &found.picture.edges,
            series: Series::new(&found.days, entry, period, results.options.period.is_some()),
            doubtful: found.least_certain.iter().map(|post| (post.sense, post.into())).collect(),
        }
    }
}

fn shortened(value: &Value) -> Value {
    let more = |length: usize| {
        (length > MOST_LINES).then(|| json!(format!("{} more, in summary.json", length - MOST_LINES)))
    };
    match value {
        Value::Array(items) => {
            items.iter().take(MOST_LINES).map(shortened).chain(more(items.len())).collect()
        }
        Value::Object(fields) => {
            let first = fields.iter().take(MOST_LINES).map(|(key, value)| (key.clone(), shortened(value)));
            Value::Object(first.chain(more(fields.len()).map(|more| ("…".to_owned(), more))).collect())
        }
        other => other.clone(),
    }
}

fn write_page(data: &Data<'_>, out: &mut impl Write) -> io::Result<()> {
    // With no `<` in it, nothing in the data can end its element.
    let data = serde_json::to_string(data)?.replace('<', "\\u003c");
    // A hash of the data is a nonce that the data cannot know, and keeps the page reproducible.
    let nonce = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(data.as_bytes()));
    let page =
        PAGE.replace("{nonce}", &nonce).replace("{style}", STYLE).replace("{script}", &SCRIPT.join("\n"));
    let (before, after) = page.split_once("{data}").expect("the page has a place for the data");
    [before, &data, after].iter().try_for_each(|part| out.write_all(part.as_bytes()))
}
