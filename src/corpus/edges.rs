//! Turning posts into the edges of ego graphs.
//!
//! Ego graphs share most of their nodes, so each word's row is counted once for a whole group of them.

use serde::{Deserialize, Serialize};

use super::pairs::{Id, Reach, for_each_row};
use crate::columns::{Flat, Lists};
use crate::graph::{Cell, Edges, Triangle};
use crate::text::{Word, WordMap};

/// The nodes of one ego graph, as the workers that count its edges know them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NodeList {
    /// The nodes, in the graph's order.
    pub words: Flat<Word>,
    /// Which of them have just joined, and have no edges yet. Empty if none has.
    pub joined: Vec<bool>,
}

impl NodeList {
    /// Whether any node has just joined.
    pub fn has_joined(&self) -> bool {
        self.joined.contains(&true)
    }
}

/// Which edges a batch of posts is counted for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Counting {
    /// Those of nodes that have just joined: the batch is from all posts.
    Joined,
    /// Those between the other nodes: the batch began (1) or ceased (-1) to count in this epoch.
    Standing(i32),
}

/// Some ego graphs, with their words numbered together.
pub struct Group {
    ids: WordMap<u16>,
    /// Each graph's target, and the id of each of its nodes.
    graphs: Vec<(usize, Vec<u16>)>,
    /// For each id, the graphs that have the word, and its node in each.
    members: Lists<[u16; 2]>,
}

impl Group {
    /// Groups these targets' graphs so that 16 bits number the words of each group.
    pub fn split(lists: &[NodeList], targets: impl Iterator<Item = usize>) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for target in targets {
            let words = &lists[target].words;
            if groups.last().is_none_or(|group| group.ids.len() + words.len() > u16::NONE.at()) {
                groups.push(Group { ids: WordMap::default(), graphs: Vec::new(), members: Lists::default() });
            }
            let Group { ids, graphs, .. } = groups.last_mut().expect("just made");
            let number = |word: &Word| {
                let next = ids.len() as u16;
                *ids.entry(*word).or_insert(next)
            };
            graphs.push((target, words.iter().map(number).collect()));
        }
        for Group { ids, graphs, members } in &mut groups {
            let nodes = graphs.iter().zip(0u16..).flat_map(|((_, nodes), graph)| {
                nodes.iter().zip(0u16..).map(move |(id, node)| (id.at(), [graph, node]))
            });
            *members = Lists::grouped(ids.len(), nodes);
        }
        groups
    }

    /// A word's id, if it is a node.
    #[inline]
    pub fn id(&self, word: Word) -> Option<u16> {
        self.ids.get(&word).copied()
    }

    /// The targets of its graphs.
    pub fn targets(&self) -> impl Iterator<Item = usize> {
        self.graphs.iter().map(|(target, _)| *target)
    }

    /// What `posts` add to each target's graph.
    pub fn count(&self, lists: &[NodeList], posts: &Lists<u16>, counting: Counting) -> Vec<(usize, Edges)> {
        if posts.is_empty() {
            return Vec::new();
        }
        let all_joined =
            |target: usize| lists[target].joined.iter().filter(|j| **j).count() == lists[target].words.len();
        let pairs = posts.values.len().pow(2) / posts.len();
        let widest = self.graphs.iter().map(|(_, nodes)| nodes.len()).max().unwrap_or(0);
        if counting == Counting::Joined && pairs > widest * widest && self.targets().all(all_joined) {
            return self.targets().zip(self.triangles(posts).into_iter().map(Edges::dense)).collect();
        }
        let found =
            self.targets().zip(self.cells(lists, posts, counting)).filter(|(_, cells)| !cells.is_empty());
        found.map(|(target, cells)| (target, Edges::sparse(cells))).collect()
    }

    fn triangles(&self, posts: &Lists<u16>) -> Vec<Triangle> {
        let start_of = |row: usize| row * row.saturating_sub(1) / 2;
        let empty =
            |nodes: usize| Triangle { clamped: Flat(vec![0; start_of(nodes)]), excess: Flat::default() };
        let mut triangles: Vec<Triangle> = self.graphs.iter().map(|(_, nodes)| empty(nodes.len())).collect();
        let mut weights = Vec::new();
        for_each_row(
            posts,
            self.ids.len(),
            Reach::All,
            |_| true,
            |id, neighbours| {
                for &[graph, row] in self.members.get(id) {
                    let Triangle { clamped, excess } = &mut triangles[graph.at()];
                    weights.clear();
                    weights.extend(
                        self.graphs[graph.at()].1[..row.at()].iter().map(|id| neighbours.counts[id.at()]),
                    );
                    let bytes = &mut clamped[start_of(row.at())..][..row.at()];
                    bytes
                        .iter_mut()
                        .zip(&weights)
                        .for_each(|(byte, weight)| *byte = (*weight as i32).min(255) as u8);
                    if neighbours.posts() > 255 {
                        let heavy = memchr::memchr_iter(255, bytes).filter(|column| weights[*column] > 255);
                        excess.extend(heavy.map(|at| Cell {
                            row,
                            column: at as u16,
                            change: (weights[at] - 255) as i32,
                        }));
                    }
                }
                false
            },
        );
        triangles
    }

    fn cells(&self, lists: &[NodeList], posts: &Lists<u16>, counting: Counting) -> Vec<Vec<Cell>> {
        let joined =
            |graph: u16, node: u16| lists[self.graphs[graph.at()].0].joined.get(node.at()) == Some(&true);
        let counts_row = |&&[graph, row]: &&[u16; 2]| joined(graph, row) == (counting == Counting::Joined);
        let sign = if let Counting::Standing(sign) = counting { sign } else { 1 };
        let mut cells = vec![Vec::new(); self.graphs.len()];
        let mut rows = vec![None; self.graphs.len()];
        let wanted = |id: usize| self.members.get(id).iter().any(|member| counts_row(&member));
        for_each_row(posts, self.ids.len(), Reach::All, wanted, |id, neighbours| {
            let members = self.members.get(id);
            members.iter().filter(counts_row).for_each(|&[graph, row]| rows[graph.at()] = Some(row));
            neighbours.drain(|neighbour, weight| {
                for &[graph, column] in self.members.get(neighbour.at()) {
                    let Some(row) = rows[graph.at()] else { continue };
                    // Each edge is taken from one end: the one that joined, or else the later one.
                    let ours = match counting {
                        Counting::Joined => column < row || !joined(graph, column),
                        Counting::Standing(_) => column < row && !joined(graph, column),
                    };
                    if ours {
                        let (row, column) = (row.max(column), row.min(column));
                        cells[graph.at()].push(Cell { row, column, change: sign * weight as i32 });
                    }
                }
            });
            members.iter().for_each(|&[graph, _]| rows[graph.at()] = None);
            true
        });
        cells
    }
}
