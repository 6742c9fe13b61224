//! Graphs as lists of neighbours.

use crate::columns::Lists;

/// One end of an edge, as the other end sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Link<W> {
    /// The neighbour.
    pub node: u16,
    /// The edge's weight.
    pub weight: W,
}

/// Each node's links.
pub type Adjacency<W> = Lists<Link<W>>;

/// The links of these undirected edges; a loop gives one link. Sorted edges give sorted links.
pub fn of_edges<W: Copy>(nodes: usize, edges: impl Iterator<Item = (u16, u16, W)> + Clone) -> Adjacency<W> {
    let links = edges.flat_map(|(row, column, weight)| {
        let back = (row != column).then_some((usize::from(column), Link { node: row, weight }));
        std::iter::once((usize::from(row), Link { node: column, weight })).chain(back)
    });
    Lists::grouped(nodes, links)
}
