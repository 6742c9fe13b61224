//! report.html: the results as JSON, and the script and styles that draw them, in one file.

mod page;
mod series;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

pub use self::page::{live_page, read_data};
use self::series::Series;
use super::calendar::believable;
use super::senses_file::{Detail, PostEntry, TargetEntry, rounded};
use super::shift::Shift;
use super::{Period, Results};
use crate::label::{DayCount, Example, Level, SenseCount, TargetFindings};

/// This many of the most ambiguous targets, and a tenth as many of the most changed, are shown in full.
const FULL_TARGETS: usize = 1000;
/// Their posts are in [`FullData`], which has more of them than senses.json.
const FULL: Detail = Detail { examples: 0, ..Detail::FULL };
/// The other targets show only their senses' first words.
const OUTLINE: Detail = Detail { words: 6, topic_words: 0, examples: 0 };
/// The values of `--group-column` that a target shows.
const MOST_GROUPS: usize = 12;
/// Lists in the summary are cut to this length.
const MOST_LINES: usize = 1000;

#[derive(Serialize)]
struct Data<'a> {
    version: &'static str,
    ranked: bool,
    settings: &'a Map<String, Value>,
    summary: Value,
    group_column: Option<&'a str>,
    /// A line for each of the user's names that fits no sense.
    unused_names: Vec<String>,
    /// Each is a [`TargetData`], which takes far less memory as JSON.
    targets: Vec<Box<RawValue>>,
}

#[derive(Serialize)]
struct TargetData<'a> {
    #[serde(flatten)]
    entry: TargetEntry,
    /// The posts that have no time.
    undated: u64,
    /// Each sense's posts, copies counted once.
    distinct_by_sense: BTreeMap<u32, u64>,
    ambiguity: f32,
    shift: Option<ShiftData>,
    topic_shift: Option<ShiftData>,
    /// The senses that the user has named.
    named: Vec<u32>,
    full: Option<FullData<'a>>,
}

#[derive(Serialize)]
struct ShiftData {
    change: f32,
    /// The likeliest first day of the new mix, and the range that the posts allow for it.
    day: i32,
    earliest: i32,
    latest: i32,
    /// The sense or topic whose share moved most.
    id: u32,
    shares: Shares,
}

/// A share before and after a shift.
#[derive(Serialize)]
struct Shares {
    /// With copies counted once.
    distinct: [f32; 2],
    /// With every copy counted.
    posts: [f32; 2],
}

#[derive(Serialize)]
struct FullData<'a> {
    /// Each node's word, sense, posts, and whether it is a medoid.
    nodes: Vec<(&'a str, u32, u32, bool)>,
    edges: &'a [(u8, u8, u32)],
    series: Option<Series>,
    /// The posts that stand for each sense, and some that have no sense.
    posts: Vec<PostData>,
    doubtful: Vec<PostData>,
    /// The values of `--group-column` that have most posts, and how many others there are.
    groups: Vec<(&'a str, &'a [SenseCount])>,
    other_groups: usize,
}

#[derive(Serialize)]
struct PostData {
    #[serde(flatten)]
    entry: PostEntry,
    sense: u32,
    topic: u32,
}

/// Writes the page. `period` is the finest step that its charts may take.
pub(super) fn write(results: &Results<'_>, period: Period, out: &mut impl Write) -> io::Result<()> {
    let ranking = &results.ranking;
    let mut full = vec![false; results.targets.len()];
    let changed = ranking.large_shifts(Level::Sense).map(|(target, _)| target).take(FULL_TARGETS / 10);
    ranking.by_ambiguity.iter().take(FULL_TARGETS).chain(changed).for_each(|&target| full[target] = true);
    let [shifts, topic_shifts] =
        [Level::Sense, Level::Topic].map(|level| BTreeMap::from_iter(ranking.large_shifts(level).copied()));
    let describe = |(at, found): (usize, &TargetFindings)| {
        let entry = TargetEntry::new(found, results.names, if full[at] { FULL } else { OUTLINE });
        let ids = entry.senses.iter().map(|sense| sense.id);
        to_raw_value(&TargetData {
            undated: found.undated(),
            distinct_by_sense: found.distinct_counts.iter().copied().collect(),
            ambiguity: rounded(ranking.ambiguity[at]),
            shift: shifts.get(&at).map(|shift| ShiftData::new(shift, Level::Sense, &found.days)),
            topic_shift: topic_shifts.get(&at).map(|shift| ShiftData::new(shift, Level::Topic, &found.days)),
            named: ids.filter(|&id| results.names.name(&entry.target, id).is_some()).collect(),
            full: if full[at] {
                Some(FullData::new(&results.targets[at], &entry, results, period))
            } else {
                None
            },
            entry,
        })
    };
    let targets = results.targets.iter().enumerate().map(describe).collect::<Result<_, _>>()?;
    let mut summary = shortened(&results.summary);
    // Without the timings, the same input gives the same page.
    if let Some(fields) = summary.as_object_mut() {
        fields.shift_remove("timings");
    }
    let mut unused_names = results.names.unused(results.targets.iter().map(|found| &*found.senses));
    unused_names.truncate(MOST_LINES);
    let data = Data {
        version: env!("CARGO_PKG_VERSION"),
        ranked: results.ranked,
        settings: &results.settings,
        summary,
        group_column: results.options.group_column.as_deref(),
        unused_names,
        targets,
    };
    page::write(&data, out)
}

impl ShiftData {
    fn new(shift: &Shift, level: Level, days: &[DayCount]) -> ShiftData {
        let days = believable(days);
        let (before, after) = days.split_at(days.partition_point(|count| count.day < shift.day));
        // The shift's own shares leave out the mixed sense. These are of the posts that the chart's bars have.
        let shares = |size: fn(&DayCount) -> u64| {
            [before, after].map(|days| {
                let labelled = days.iter().filter(|count| count.sense > 0);
                let own: u64 =
                    labelled.clone().filter(|count| count.id(level) == shift.sense).map(size).sum();
                rounded(own as f64 / labelled.map(size).sum::<u64>() as f64)
            })
        };
        ShiftData {
            change: rounded(shift.change),
            day: shift.day,
            earliest: shift.earliest,
            latest: shift.latest,
            id: shift.sense,
            shares: Shares { distinct: shares(|count| count.distinct), posts: shares(|count| count.posts) },
        }
    }
}

impl<'a> FullData<'a> {
    fn new(found: &'a TargetFindings, entry: &TargetEntry, results: &Results<'_>, period: Period) -> Self {
        let merged = |id| results.names.merged(&entry.target, id);
        let nodes = found.picture.nodes.iter();
        let mut groups: Vec<_> = found.groups.iter().map(|group| (&*group.group, &*group.senses)).collect();
        groups.sort_by_cached_key(|(_, senses)| Reverse(senses.iter().map(|count| count.posts).sum::<u64>()));
        groups.truncate(MOST_GROUPS);
        FullData {
            other_groups: found.groups.len() - groups.len(),
            groups,
            nodes: nodes.map(|node| (&*node.word, merged(node.sense), node.posts, node.medoid)).collect(),
            edges: &found.picture.edges,
            series: Series::new(&found.days, entry, period, results.options.period.is_some()),
            posts: found.examples.iter().chain(&found.unlabelled_examples).map(PostData::from).collect(),
            doubtful: found.least_certain.iter().map(PostData::from).collect(),
        }
    }
}

impl From<&Example> for PostData {
    fn from(post: &Example) -> PostData {
        PostData { entry: post.into(), sense: post.sense, topic: post.topic }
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
