//! A target's posts over time, in as many steps as a chart can show.

use clap::ValueEnum;
use serde::Serialize;

use crate::label::{DayCount, Level};
use crate::output::Period;
use crate::output::calendar::believable;
use crate::output::senses_file::TargetEntry;

/// The most bars of a chart.
const MOST_STEPS: i32 = 180;
/// Unless the user chose the period, it grows until there are few bars or half have a solid number of posts.
const FEW_STEPS: usize = 31;
const SOLID: u64 = 30;
/// The senses or topics that have a colour of their own; the others are counted together.
const COLOURS: usize = 9;

#[derive(Serialize)]
pub struct Series {
    period: Period,
    /// The first day and the length of each period that has labelled posts.
    steps: Vec<(i32, usize)>,
    sense: Stacks,
    /// None unless some sense has several topics.
    topic: Option<Stacks>,
    /// The posts left out for their stray dates.
    stray: u64,
}

/// The bars of one level.
#[derive(Serialize)]
struct Stacks {
    /// The ids of the largest senses or topics.
    ids: Vec<u32>,
    /// For each step, the posts of each of `ids` and then those of all others.
    posts: Vec<Vec<u64>>,
    /// The same, with copies counted once.
    distinct: Vec<Vec<u64>>,
}

impl Series {
    /// None if no labelled post has a time.
    pub fn new(all: &[DayCount], entry: &TargetEntry, finest: Period, chosen: bool) -> Option<Series> {
        let believed = believable(all);
        let days: Vec<DayCount> = believed.iter().filter(|count| count.sense > 0).copied().collect();
        let posts = |days: &[DayCount]| days.iter().map(|count| count.posts).sum::<u64>();
        let span = days.last()?.day - days.first()?.day + 1;
        let is_readable = |period: &Period| {
            if *period < finest || span / period.days() > MOST_STEPS {
                return false;
            }
            let bars: Vec<u64> = period.split(&days).map(|(_, days)| posts(days)).collect();
            let solid = bars.iter().filter(|&&posts| posts >= SOLID).count();
            chosen || bars.len() <= FEW_STEPS || 2 * solid >= bars.len()
        };
        let period = Period::value_variants().iter().copied().find(is_readable).unwrap_or(Period::Year);
        let steps: Vec<_> = period.split(&days).collect();

        let senses = entry.senses.iter().map(|sense| (sense.id, sense.posts));
        let topics = entry.senses.iter().flat_map(|sense| &sense.topics).map(|topic| (topic.id, topic.posts));
        let has_topics =
            entry.senses.iter().any(|sense| sense.topics.iter().filter(|topic| topic.posts > 0).count() > 1);
        Some(Series {
            period,
            steps: steps.iter().map(|&(start, _)| (start, period.around(start).len())).collect(),
            sense: Stacks::new(&steps, Level::Sense, senses.collect()),
            topic: has_topics.then(|| Stacks::new(&steps, Level::Topic, topics.collect())),
            stray: posts(all) - posts(believed),
        })
    }
}

impl Stacks {
    /// `sizes` has the id and the posts of every sense or topic.
    fn new(steps: &[(i32, &[DayCount])], level: Level, mut sizes: Vec<(u32, u64)>) -> Stacks {
        sizes.retain(|&(_, posts)| posts > 0);
        sizes.sort_by_key(|&(id, posts)| (std::cmp::Reverse(posts), id));
        let ids: Vec<u32> = sizes.iter().take(COLOURS).map(|&(id, _)| id).collect();
        let mut posts = vec![vec![0; ids.len() + 1]; steps.len()];
        let mut distinct = posts.clone();
        for (step, (_, counts)) in steps.iter().enumerate() {
            for count in *counts {
                let place = ids.iter().position(|&id| id == count.id(level)).unwrap_or(ids.len());
                posts[step][place] += count.posts;
                distinct[step][place] += count.distinct;
            }
        }
        Stacks { ids, posts, distinct }
    }
}
