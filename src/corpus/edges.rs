//! Turning posts into the edges of ego graphs.
//!
//! Ego graphs share most of their nodes, so each word's row is counted once for a whole group of them.

use serde::{Deserialize, Serialize};

use crate::columns::{Flat, Lists};
use crate::graph::pairs::{Id, Neighbours, WholePost, for_each_row};
use crate::graph::{Cell, Edges, Triangle};
use crate::text::{Word, WordMap, WordSet};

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

    /// For each id, whether its word is one of `words`, which must be nodes.
    pub fn marking(&self, words: &WordSet) -> Vec<bool> {
        let mut is_marked = vec![false; self.ids.len()];
        words.iter().for_each(|word| is_marked[self.ids[word].at()] = true);
        is_marked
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
        let rows: Vec<Rows<'_>> = self.targets().map(|target| Rows::new(&lists[target], counting)).collect();
        let pairs = posts.values.len().pow(2) / posts.len();
        let widest = self.graphs.iter().map(|(_, nodes)| nodes.len()).max().unwrap_or(0);
        let fills_triangles = match counting {
            Counting::Joined => rows.iter().all(|rows| rows.left_out.is_empty()),
            Counting::Standing(sign) => sign > 0,
        };
        if fills_triangles && pairs > widest * widest {
            return self.targets().zip(self.triangles(&rows, posts).into_iter().map(Edges::dense)).collect();
        }
        let found = self.targets().zip(self.cells(&rows, posts)).filter(|(_, cells)| !cells.is_empty());
        found.map(|(target, cells)| (target, Edges::sparse(cells))).collect()
    }

    /// Calls `visit` with the neighbours of each word that is a counted row of some graph.
    fn for_each_word(
        &self,
        rows: &[Rows<'_>],
        posts: &Lists<u16>,
        mut visit: impl FnMut(&[[u16; 2]], &mut Neighbours<'_, u16, WholePost>) -> bool,
    ) {
        let is_counted = |&&[graph, node]: &&[u16; 2]| rows[graph.at()].has(node);
        let is_wanted: Vec<bool> =
            self.members.iter().map(|members| members.iter().any(|member| is_counted(&member))).collect();
        let mut counted = Vec::new();
        for_each_row(
            posts,
            self.ids.len(),
            |_, id| is_wanted[id],
            |id, neighbours| {
                counted.clear();
                counted.extend(self.members.get(id).iter().filter(is_counted));
                visit(&counted, neighbours)
            },
        );
    }

    /// The weights between the counted rows, for every pair.
    fn triangles(&self, rows: &[Rows<'_>], posts: &Lists<u16>) -> Vec<Triangle> {
        let mut triangles: Vec<_> =
            self.graphs.iter().map(|(_, nodes)| Triangle::zeros(nodes.len())).collect();
        let mut weights = Vec::new();
        self.for_each_word(rows, posts, |members, neighbours| {
            for &[graph, row] in members {
                look_up(&self.graphs[graph.at()].1[..row.at()], neighbours.counts, &mut weights);
                let left_out = rows[graph.at()].left_out.iter().take_while(|column| **column < row);
                left_out.for_each(|column| weights[column.at()] = 0);
                triangles[graph.at()].set_row(&weights);
            }
            false
        });
        triangles
    }

    /// The changes to the weights of the counted rows, for the pairs that have any.
    fn cells(&self, rows: &[Rows<'_>], posts: &Lists<u16>) -> Vec<Vec<Cell>> {
        let (mut cells, mut weights) = (vec![Vec::new(); self.graphs.len()], Vec::new());
        let mut row_in = vec![None; self.graphs.len()];
        // How many places in graphs the words of a post have between them.
        let sampled = &posts.values[..posts.values.len().min(1000)];
        let places: usize = sampled.iter().map(|id| self.members.get(id.at()).len()).sum();
        let places_a_post = places * posts.values.len() / (sampled.len().max(1) * posts.len());
        self.for_each_word(rows, posts, |members, neighbours| {
            let columns: usize = members.iter().map(|[graph, _]| self.graphs[graph.at()].1.len()).sum();
            // It goes through the graphs' nodes or through the word's posts, whichever is less work.
            if columns < 2 * neighbours.posts() * places_a_post {
                for &[graph, row] in members {
                    look_up(&self.graphs[graph.at()].1, neighbours.counts, &mut weights);
                    let edges = (0..).zip(&weights).filter(|(_, weight)| **weight > 0);
                    let found =
                        edges.filter_map(|(column, weight)| rows[graph.at()].cell(row, column, *weight));
                    cells[graph.at()].extend(found);
                }
                return false;
            }
            members.iter().for_each(|&[graph, row]| row_in[graph.at()] = Some(row));
            for &(neighbour, weight) in neighbours.drain() {
                for &[graph, column] in self.members.get(neighbour.at()) {
                    if let Some(row) = row_in[graph.at()] {
                        cells[graph.at()].extend(rows[graph.at()].cell(row, column, weight));
                    }
                }
            }
            members.iter().for_each(|&[graph, _]| row_in[graph.at()] = None);
            true
        });
        cells
    }
}

/// The nodes of one graph whose rows are being counted.
struct Rows<'a> {
    joined: &'a [bool],
    counting: Counting,
    /// The other nodes, in order.
    left_out: Vec<u16>,
}

impl<'a> Rows<'a> {
    fn new(list: &'a NodeList, counting: Counting) -> Rows<'a> {
        let rows = Rows { joined: &list.joined, counting, left_out: Vec::new() };
        Rows { left_out: (0..list.words.len() as u16).filter(|node| !rows.has(*node)).collect(), ..rows }
    }

    #[inline]
    fn has(&self, node: u16) -> bool {
        (self.joined.get(node.at()) == Some(&true)) == (self.counting == Counting::Joined)
    }

    /// The change that a weight in a counted row makes, if the edge is this row's to count.
    ///
    /// Each edge is taken from one end: the one that has joined, or else the later one.
    #[inline]
    fn cell(&self, row: u16, column: u16, weight: u32) -> Option<Cell> {
        let (is_ours, sign) = match self.counting {
            Counting::Joined => (column < row || !self.has(column), 1),
            Counting::Standing(sign) => (column < row && self.has(column), sign),
        };
        let cell = Cell { row: row.max(column), column: row.min(column), change: sign * weight as i32 };
        if is_ours { Some(cell) } else { None }
    }
}

/// Replaces `weights` with the counts of these words.
#[inline]
fn look_up(ids: &[u16], counts: &[u32], weights: &mut Vec<u32>) {
    let counts = &counts[..u16::table_length(0)];
    weights.clear();
    weights.extend(ids.iter().map(|id| counts[id.at()]));
}
