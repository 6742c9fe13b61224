//! Keeps the edges of each target's ego graph current.
//!
//! Every worker counts over its own shard: the whole row of a node that has just joined, and for
//! the other nodes only what this epoch's posts changed.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use super::ego::{NodeWords, contexts};
use super::engine::Local;
use super::stage::{Mail, Outbox, Signal};
use super::wave::Owned;
use crate::Result;
use crate::columns::Lists;
use crate::corpus::edges::{Counting, Group, NodeList};
use crate::corpus::pairs::Translation;
use crate::corpus::{COUNTED, Held, LEADS, View};
use crate::graph::{Edges, EgoGraph};
use crate::induce::{EdgeScope, GraphNeeds};
use crate::text::Word;

/// Larger batches of posts would not be counted any faster.
const MAX_BATCH_BYTES: usize = 1 << 29;
/// Up to this many joining words are looked up in an index, where the shard keeps one.
const FEW_WORDS: usize = 256;

/// The graphs as the counting side knows them.
#[derive(Default)]
struct Graphs {
    lists: Vec<NodeList>,
    /// With global edges, the groups of all the lists; they last until a list changes.
    groups: Vec<Rc<Group>>,
}

/// One batch of posts to count for one group.
struct Task {
    group: Rc<Group>,
    segments: Range<usize>,
    counting: Counting,
}

/// Leaves with each target's owner the changes to its edges.
pub fn edges(nodes: Mail<'_, NodeWords>, needs: GraphNeeds) -> Signal<'_> {
    let planned = Rc::new(RefCell::new(Graphs::default()));
    let graphs = planned.clone();
    nodes
        .in_steps(
            "edges",
            move |local, news| Ok(planned.borrow_mut().plan(local, news, &needs)),
            move |local, task, out| count(local, &graphs.borrow().lists, &needs, task, out),
        )
        .apply("edges", |local, (target, edges)| {
            let (resident, most) = (local.keeps_intersections(), 2 * local.peers.min(16) + 6);
            let owned = local.wave.own(target);
            owned.touched = true;
            owned.edges.push(edges);
            if owned.edges.len() > most {
                owned.update_graph(resident);
            }
            Ok(())
        })
}

impl Owned {
    /// Brings the graph up to date with the nodes and the changes that have come.
    pub fn update_graph(&mut self, resident: bool) {
        let graph = self.graph.get_or_insert_with(|| EgoGraph::new(resident));
        graph.update(self.nodes.clone(), std::mem::take(&mut self.edges));
    }
}

impl Local {
    /// Whether this worker's graphs are to keep their Jaccard intersections between epochs.
    pub fn keeps_intersections(&self) -> bool {
        let cells: usize = self.wave.owned.values().map(|owned| owned.nodes.words.len().pow(2)).sum();
        self.wave_stands() && cells * 7 <= 2 * self.shard.memory.scratch()
    }
}

impl Graphs {
    fn plan(&mut self, local: &Local, news: Vec<NodeWords>, needs: &GraphNeeds) -> Vec<Task> {
        if local.wave.cold {
            *self = Graphs {
                lists: vec![NodeList::default(); local.wave.targets.list.len()],
                groups: Vec::new(),
            };
        }
        self.lists.iter_mut().for_each(|list| list.joined.clear());
        for (target, words) in news {
            let list = &mut self.lists[target];
            if list.words != words.0 {
                list.joined = words.iter().map(|word| list.words.binary_search(word).is_err()).collect();
                list.words.clone_from(&words);
                self.groups.clear();
            }
        }
        let has_joined = |target: usize| self.lists[target].joined.contains(&true);
        let split = |targets: &mut dyn Iterator<Item = usize>| {
            Group::split(&self.lists, targets).into_iter().map(Rc::new)
        };
        let groups: Vec<Rc<Group>> = match needs.edges {
            EdgeScope::Global if self.groups.is_empty() => split(&mut (0..self.lists.len())).collect(),
            EdgeScope::Global => self.groups.clone(),
            EdgeScope::Local => {
                let changed = local.wave.changed_targets();
                let due = (0..self.lists.len())
                    .filter(|target| has_joined(*target) || changed.binary_search(target).is_ok());
                due.flat_map(|target| split(&mut [target].into_iter())).collect()
            }
        };
        let mut tasks = Vec::new();
        for group in &groups {
            let joined = group.targets().any(has_joined).then_some(Counting::Joined);
            let standing = [1, -1]
                .map(Counting::Standing)
                .into_iter()
                .filter(|_| !local.wave.cold && local.totals.changed);
            for counting in joined.into_iter().chain(standing) {
                let batches = batches(local, counting == Counting::Joined);
                tasks.extend(batches.into_iter().map(|segments| Task {
                    group: group.clone(),
                    segments,
                    counting,
                }));
            }
        }
        if needs.edges == EdgeScope::Global {
            self.groups = groups;
        }
        tasks
    }
}

/// Runs of segments whose posts and postings fit in memory together; of `all`, or of those that changed.
fn batches(local: &Local, all: bool) -> Vec<Range<usize>> {
    let most = (2 * local.shard.memory.scratch()).min(MAX_BATCH_BYTES);
    let (mut batches, mut bytes) = (Vec::<Range<usize>>::new(), 0);
    for (at, held) in local.shard.held.iter().enumerate().filter(|(_, held)| all || held.changed()) {
        bytes += held.segment.bytes();
        match batches.last_mut() {
            Some(batch) if bytes <= most => batch.end = at + 1,
            _ => {
                bytes = held.segment.bytes();
                batches.push(at..at + 1);
            }
        }
    }
    batches
}

fn count(
    local: &Local,
    lists: &[NodeList],
    needs: &GraphNeeds,
    task: Task,
    out: &mut Outbox<(usize, Edges)>,
) -> Result<()> {
    let Task { group, segments, counting } = task;
    let joined = group.targets().flat_map(|target| lists[target].words.iter().zip(&lists[target].joined));
    let joined: Vec<Word> = joined.filter(|node| *node.1).map(|node| *node.0).take(FEW_WORDS + 1).collect();
    let mut posts = Lists::default();
    for segment in segments {
        let held = &local.shard.held[segment];
        let opened = held.segment.open()?;
        let view = opened.view();
        let rows = match needs.edges {
            EdgeScope::Global => global_rows(local, held, &view, counting, &joined),
            EdgeScope::Local => {
                let number = group.targets().next().expect("local edges are counted a target at a time");
                contexts(
                    &view,
                    local_rows(local, segment, number, counting),
                    &local.wave.targets.list[number],
                    needs,
                )
            }
        };
        Translation::new(&view, rows.len(), |word| group.id(word)).add_posts(&view, &rows, &mut posts);
    }
    for (target, edges) in group.count(lists, &posts, counting) {
        out.send(local.owner(target), (target, edges));
    }
    Ok(())
}

fn global_rows(local: &Local, held: &Held, view: &View<'_>, counting: Counting, joined: &[Word]) -> Vec<u32> {
    if let Counting::Standing(sign) = counting {
        let [began, ceased] = held.changes(COUNTED);
        return if sign > 0 { began } else { ceased };
    }
    if local.wave_stands() {
        // Asked even when the answer is no use, so that the index is built before a small epoch needs it.
        let few = joined.len() <= FEW_WORDS;
        let mut rows = held.rows_with_words(view, if few { joined } else { &[] });
        if few {
            rows.retain(|row| held.marks()[*row as usize] & COUNTED != 0);
            return rows;
        }
    }
    held.rows(COUNTED).map(|row| row as u32).collect()
}

fn local_rows(local: &Local, segment: usize, target: usize, counting: Counting) -> Vec<u32> {
    let held = &local.shard.held[segment];
    let Counting::Standing(sign) = counting else {
        return held
            .instances_of(target)
            .iter()
            .copied()
            .filter(|row| held.marks()[*row as usize] & LEADS != 0)
            .collect();
    };
    let mut changes = local.wave.changes.iter();
    let change =
        changes.find(|change| (change.segment, change.target, change.sign) == (segment, target, sign));
    change.map_or(Vec::new(), |change| change.rows.clone())
}
