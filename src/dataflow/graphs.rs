//! Sums the changes to each target's edges into its ego graph.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::collection::Collection;
use super::edges::EdgeChanges;
use super::instances::Instances;
use super::operator::Operator;
use super::{Context, Stream};
use crate::graph::{Cell, Edges, EgoGraph, Maintained, Nodes};

/// A target's graph.
pub struct Graph {
    /// The nodes and the weights.
    pub ego: EgoGraph,
    /// What the weights gained since the target's last graph, if that is little enough to follow one by one.
    pub changes: Option<Vec<Cell>>,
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
