//! Keeps the edges of each target's ego graph current.
//!
//! Every worker counts over its own shard: the whole row of a node that has just joined, and for
//! the other nodes only what the changed posts add or take away. The owner sums the changes.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use differential_dataflow::{AsCollection, VecCollection};
use timely::dataflow::operators::generic::operator::empty;

use super::collection::Collection;
use super::instances::{Activity, Instances};
use super::nodes::with_enough_context;
use super::operator::Operator;
use super::{Analysis, Context, Stream};
use crate::Result;
use crate::columns::{Flat, Lists};
use crate::corpus::edges::{Counting, Group, NodeList};
use crate::corpus::translation::Translation;
use crate::corpus::{COUNTED, LEADS, LiveSegment, Since, View};
use crate::graph::{Cell, Edges, EgoGraph, Maintained, Nodes};
use crate::induce::{EdgeScope, GraphNeeds};
use crate::text::{Word, WordSet};

/// Larger batches of posts would not be counted any faster.
const MAX_BATCH_BYTES: usize = 1 << 27;
/// What a word of a post takes while it is counted: its number, its posting, and its share of the post's end.
const BYTES_A_WORD: usize = 7;
/// Up to this many joining words are looked up in an index, where the wave is standing.
const FEW_WORDS: usize = 256;

/// Changes to the targets' edge weights, at their owners. A record's difference is a matrix of signed
/// counts over the target's nodes of that epoch, so a deleted post retracts just what it once added.
pub type EdgeChanges<'s> = VecCollection<'s, u64, usize, Edges>;

/// A target's graph.
pub struct Graph {
    /// The nodes and the weights.
    pub ego: EgoGraph,
    /// What the weights gained since the target's last graph, if that is little enough to follow one by one.
    pub changes: Option<Vec<Cell>>,
}

/// Counts what this epoch changes in the weights of each target's graph.
pub fn count<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    nodes: &Collection<'s, usize, Nodes>,
    stored: &Stream<'s, (usize, EgoGraph)>,
    analysis: &Analysis,
) -> EdgeChanges<'s> {
    let Some(needs) = analysis.needs.graph else { return empty(context.scope).as_collection() };
    let lists = announce(context, instances.clone(), nodes.clone(), stored.clone());
    let batch_words = context.memory.scratch().min(MAX_BATCH_BYTES) / BYTES_A_WORD;
    let mut operator = Operator::new("edges", context);
    let (mut instances, mut announced) = (operator.input(instances.clone()), operator.input(lists));
    let (mut output, changes) = operator.exchange();
    operator.run(async move |epochs| {
        // With global edges, the groups of all the lists last until a list changes.
        let (mut lists, mut groups) = (Vec::new(), Vec::new());
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            if instances.request.opens_wave {
                (lists, groups) = (vec![NodeList::default(); instances.request.targets()], Vec::new());
            }
            lists.iter_mut().for_each(|list| list.joined.clear());
            while let Some((target, list)) = announced.next().await {
                lists[target] = Arc::unwrap_or_clone(list);
                groups.clear();
            }
            if needs.edges == EdgeScope::Local {
                let is_due = |target: &usize| {
                    instances.activity[*target] != Activity::Quiet || lists[*target].has_joined()
                };
                groups = (0..lists.len())
                    .filter(is_due)
                    .flat_map(|target| Group::split(&lists, [target].into_iter()))
                    .collect();
            } else if groups.is_empty() {
                groups = Group::split(&lists, 0..lists.len());
            }
            for group in &groups {
                let counter = Counter::new(&instances, &lists, group, needs);
                for counting in counter.countings() {
                    let mut segments = counter.segments(counting);
                    while !segments.is_empty() {
                        let posts = counter.next_batch(&mut segments, counting, batch_words)?;
                        for (target, edges) in group.count(&lists, &posts, counting) {
                            output.send(instances.owner(target), (target, output.epoch(), edges));
                        }
                        epochs.count(posts.len());
                        drop(posts);
                        epochs.pause().await;
                    }
                }
            }
        }
    });
    changes.as_collection()
}

/// Tells every worker the nodes of each graph that has other words than before, and which of them have just joined.
fn announce<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    nodes: Collection<'s, usize, Nodes>,
    stored: Stream<'s, (usize, EgoGraph)>,
) -> Stream<'s, (usize, Arc<NodeList>)> {
    let mut operator = Operator::new("edges", context);
    let (mut instances, mut stored) = (operator.input(instances), operator.input(stored));
    let mut nodes = operator.reader(nodes);
    let (mut output, lists) = operator.exchange();
    operator.run(async move |epochs| {
        let mut counted = BTreeMap::<usize, Flat<Word>>::new();
        loop {
            epochs.next().await;
            let opens_wave = instances.one().await.request.opens_wave;
            if opens_wave {
                let stored = stored.all().await.into_iter();
                counted = stored.map(|(target, graph)| (target, graph.nodes().words.clone())).collect();
            }
            for target in nodes.update().await {
                let words = &nodes.get(target).expect("it has just been inserted").words;
                let old = counted.entry(target).or_default();
                if opens_wave || words != old {
                    let joined = words.iter().map(|word| old.binary_search(word).is_err()).collect();
                    output.broadcast((target, Arc::new(NodeList { words: words.clone(), joined })));
                    old.clone_from(words);
                }
            }
        }
    });
    lists
}

/// Picks out the posts that the edges of one group of graphs are counted over in this epoch.
struct Counter<'a> {
    instances: &'a Instances,
    group: &'a Group,
    needs: GraphNeeds,
    /// The words that have joined any of the graphs.
    joined: WordSet,
    /// The moment up to which the edges between the other nodes are counted. None if all nodes have just joined.
    counted: Option<Since>,
}

impl<'a> Counter<'a> {
    fn new(instances: &'a Instances, lists: &[NodeList], group: &'a Group, needs: GraphNeeds) -> Counter<'a> {
        let nodes = group.targets().flat_map(|target| lists[target].words.iter().zip(&lists[target].joined));
        let joined = nodes.filter(|(_, joined)| **joined).map(|(word, _)| *word).collect();
        let counted = group
            .targets()
            .map(|target| instances.request.since(target))
            .find(|since| *since != Since::Start);
        Counter { instances, group, needs, joined, counted }
    }

    fn countings(&self) -> Vec<Counting> {
        let mut countings = Vec::new();
        if !self.joined.is_empty() {
            countings.push(Counting::Joined);
        }
        if self.counted.is_some() {
            countings.extend([Counting::Standing(1), Counting::Standing(-1)]);
        }
        countings
    }

    /// The positions of the segments that may have posts to count.
    fn segments(&self, counting: Counting) -> VecDeque<usize> {
        let segments = self.instances.segments();
        let has_changed =
            |position: usize| self.counted.is_some_and(|since| segments[position].changed(since));
        (0..segments.len())
            .filter(|&position| counting == Counting::Joined || has_changed(position))
            .collect()
    }

    /// The posts to count in the first of `segments`, as the group's numbers for their words.
    /// It takes segments until the next might bring more than `most_words` in all.
    fn next_batch(
        &self,
        segments: &mut VecDeque<usize>,
        counting: Counting,
        most_words: usize,
    ) -> Result<Lists<u16>> {
        let (mut posts, mut most_added) = (Lists::default(), 0);
        while posts.values.len() + most_added <= most_words
            && let Some(position) = segments.pop_front()
        {
            let segment = &self.instances.segments()[position];
            let opened = segment.segment.open()?;
            let view = opened.view();
            let rows = match self.needs.edges {
                EdgeScope::Global => self.global_rows(segment, &view, counting),
                EdgeScope::Local => self.local_rows(position, &view, counting)?,
            };
            if posts.is_empty() {
                // Growing by doubling would copy them several times. Room that is never written costs nothing.
                let expected = rows.len() * (segments.len() + 1);
                posts
                    .values
                    .reserve_exact(most_words.min(expected * view.tokens.len() / view.flags.len().max(1)));
                posts.ends.reserve_exact(most_words.min(expected));
            }
            let before = posts.values.len();
            Translation::new(&view, rows.len(), |word| self.group.id(word))
                .add_posts(&view, &rows, &mut posts);
            most_added = most_added.max(posts.values.len() - before);
        }
        Ok(posts)
    }

    fn global_rows(&self, segment: &LiveSegment, view: &View<'_>, counting: Counting) -> Vec<u32> {
        let standing = self.instances.request.wave.standing;
        match (counting, self.counted) {
            (Counting::Standing(sign), since) => {
                let [began, ceased] = segment.changes(COUNTED, since.unwrap_or(Since::Start));
                if sign > 0 { began } else { ceased }
            }
            (Counting::Joined, None) => segment.rows(COUNTED).map(|row| row as u32).collect(),
            (Counting::Joined, Some(_)) if standing && self.joined.len() <= FEW_WORDS => {
                let mut rows = segment.rows_with_words(view, self.joined.iter().copied());
                rows.retain(|row| segment.marks()[*row as usize] & COUNTED != 0);
                rows
            }
            (Counting::Joined, Some(_)) => {
                segment.counted_rows_with(view, |word| self.joined.contains(&word))
            }
        }
    }

    fn local_rows(&self, position: usize, view: &View<'_>, counting: Counting) -> Result<Vec<u32>> {
        let target = self.group.targets().next().expect("local edges are counted a target at a time");
        let rows = match counting {
            Counting::Joined => {
                let segment = &self.instances.segments()[position];
                let mut rows =
                    segment.instances(&self.instances.request.wave.targets)?.rows.get(target).to_vec();
                rows.retain(|row| segment.marks()[*row as usize] & LEADS != 0);
                rows
            }
            Counting::Standing(sign) => {
                let changes = &self.instances.changes;
                let first =
                    changes.partition_point(|change| (change.segment, change.target) < (position, target));
                let mut here = changes[first..]
                    .iter()
                    .take_while(|change| (change.segment, change.target) == (position, target));
                here.find(|change| change.sign == sign).map_or(Vec::new(), |change| change.rows.clone())
            }
        };
        Ok(with_enough_context(view, rows, self.instances.target(target), &self.needs))
    }
}

/// A graph that is taking an epoch's changes.
struct Growing {
    graph: EgoGraph,
    waiting: Edges,
    /// Whether `waiting` has all the changes since the target's last graph.
    has_all_changes: bool,
}

/// Each target's graph, at its owner: its nodes, and the sum of all changes to the weights between them.
pub fn sum<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    nodes: Collection<'s, usize, Nodes>,
    changes: EdgeChanges<'s>,
    stored: Stream<'s, (usize, EgoGraph)>,
) -> Collection<'s, usize, Graph> {
    // Summing many terms at once is faster, and summing early saves memory.
    let most_terms = 2 * context.peers.min(16) + 6;
    let mut operator = Operator::new("weights", context);
    let (mut instances, mut stored) = (operator.input(instances.clone()), operator.input(stored));
    let (mut nodes, mut changes) = (operator.reader(nodes), operator.input(changes.inner));
    let (mut output, graphs) = operator.writer::<usize, Graph>();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let mut growing = BTreeMap::new();
            if instances.one().await.request.opens_wave {
                output.clear();
                for (target, graph) in stored.all().await {
                    growing
                        .insert(target, Growing { graph, waiting: Edges::default(), has_all_changes: false });
                }
            }
            let start = |target: usize| Growing {
                graph: output.get(target).map(|old| old.ego.clone()).unwrap_or_default(),
                waiting: Edges::default(),
                has_all_changes: output.get(target).is_some(),
            };
            for target in nodes.update().await {
                growing.entry(target).or_insert_with(|| start(target));
            }
            let nodes_of = |target| nodes.get(target).expect("only a target with nodes has a graph").clone();
            while let Some((target, _, edges)) = changes.next().await {
                let Growing { graph, waiting, has_all_changes } =
                    growing.entry(target).or_insert_with(|| start(target));
                waiting.add(edges);
                if waiting.terms() > most_terms || waiting.triangles() > 1 {
                    *graph = std::mem::take(graph).updated(nodes_of(target), std::mem::take(waiting));
                    *has_all_changes = false;
                }
            }
            for (target, Growing { graph, waiting, has_all_changes }) in growing {
                let nodes = nodes_of(target);
                let few = Maintained::MAX_CELLS_PER_NODE * nodes.words.len();
                let changes = if has_all_changes { waiting.cells(few) } else { None };
                output.set(target, Graph { ego: graph.updated(nodes, waiting), changes });
                epochs.pause().await;
            }
        }
    });
    graphs
}
