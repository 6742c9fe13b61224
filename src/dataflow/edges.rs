//! Keeps the edges of each target's ego graph current.
//!
//! Every worker counts over its own shard: the whole row of a node that has just joined, and for
//! the other nodes only what the changed posts add or take away. The owner sums the changes.

mod batches;
mod series;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use differential_dataflow::{AsCollection, VecCollection};
use timely::dataflow::operators::generic::operator::empty;

use self::batches::Batches;
use self::series::SeriesCounts;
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
use crate::graph::{Edges, EgoGraph, Nodes};
use crate::induce::{EdgeScope, GraphNeeds};
use crate::text::{Word, WordSet};

/// Up to this many joining words are looked up in an index, where the wave is standing.
const FEW_WORDS: usize = 256;

/// Changes to the targets' edge weights, at their owners. A record's difference is a matrix of signed
/// counts over the target's nodes of that epoch, so a deleted post retracts just what it once added.
pub type EdgeChanges<'s> = VecCollection<'s, u64, usize, Edges>;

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
    let memory = context.memory.clone();
    let mut operator = Operator::new("edges", context);
    let (mut instances, mut announced) = (operator.input(instances.clone()), operator.input(lists));
    let (mut output, changes) = operator.exchange();
    operator.run(async move |epochs| {
        // With global edges, the groups of all the lists last until a list changes.
        let (mut lists, mut groups) = (Vec::new(), Vec::new());
        let mut series = SeriesCounts::default();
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
            if needs.edges == EdgeScope::Global
                && instances.request.opens_wave
                && let Some(triangles) = series.triangles(&instances, &memory, epochs).await?
            {
                for (target, triangle) in triangles.into_iter().enumerate() {
                    output.send(instances.owner(target), (target, output.epoch(), Edges::dense(triangle)));
                }
                continue;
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
                    let mut batches = Batches::new(counter.segments(counting), &memory);
                    while let Some(posts) = batches
                        .next(|position, view, posts| counter.add_posts(position, view, counting, posts))?
                    {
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

    /// The segments that may have posts to count, each with its position.
    fn segments(&self, counting: Counting) -> impl Iterator<Item = (usize, &'a LiveSegment)> {
        let has_changed = |segment: &LiveSegment| self.counted.is_some_and(|since| segment.changed(since));
        let segments = self.instances.segments().iter().enumerate();
        segments.filter(move |(_, segment)| counting == Counting::Joined || has_changed(segment))
    }

    /// Adds a segment's posts to count, as the group's numbers for their words.
    fn add_posts(
        &self,
        position: usize,
        view: &View<'_>,
        counting: Counting,
        posts: &mut Lists<u16>,
    ) -> Result<()> {
        let (segment, id) = (&self.instances.segments()[position], |word| self.group.id(word));
        let has_index = self.instances.request.wave.standing && self.joined.len() <= FEW_WORDS;
        let rows = match (self.needs.edges, counting, self.counted) {
            (EdgeScope::Local, ..) => self.local_rows(position, view, counting)?,
            (EdgeScope::Global, Counting::Standing(sign), since) => {
                let [began, ceased] = segment.changes(COUNTED, since.unwrap_or(Since::Start));
                if sign > 0 { began } else { ceased }
            }
            (EdgeScope::Global, Counting::Joined, None) => segment.counted_rows(view, 0),
            (EdgeScope::Global, Counting::Joined, Some(_)) if has_index => {
                let mut rows = segment.rows_with_words(view, self.joined.iter().copied());
                rows.retain(|row| segment.marks()[*row as usize] & COUNTED != 0);
                rows
            }
            (EdgeScope::Global, Counting::Joined, Some(_)) => {
                let translation = Translation::new(view, segment.segment.rows(), id);
                let is_joined = self.group.marking(&self.joined);
                translation.add_posts_with(view, (segment.marks(), COUNTED), &is_joined, posts);
                return Ok(());
            }
        };
        Translation::new(view, rows.len(), id).add_posts(view, &rows, posts);
        Ok(())
    }

    fn local_rows(&self, position: usize, view: &View<'_>, counting: Counting) -> Result<Vec<u32>> {
        let target = self.group.targets().next().expect("local edges are counted a target at a time");
        let rows = match counting {
            Counting::Joined => {
                let segment = &self.instances.segments()[position];
                let mut rows = self.instances.rows_in(segment)?.of(target).to_vec();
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
