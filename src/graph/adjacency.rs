//! Graphs as lists of neighbours.

use crate::columns::{Flat, Lists};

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
    group(nodes, links)
}

/// The values under each key below `keys`, in their order: a counting sort.
pub fn group<T: Copy>(keys: usize, items: impl Iterator<Item = (usize, T)> + Clone) -> Lists<T> {
    let mut cursors = vec![0_u32; keys];
    items.clone().for_each(|(key, _)| cursors[key] += 1);
    let mut total = 0_u32;
    for cursor in &mut cursors {
        (*cursor, total) = (total, total.checked_add(*cursor).expect("fewer than 2^32 values"));
    }
    let mut values = items.clone().next().map_or(Vec::new(), |(_, first)| vec![first; total as usize]);
    items.for_each(|(key, value)| {
        values[cursors[key] as usize] = value;
        cursors[key] += 1;
    });
    Lists { values: Flat(values), ends: Flat(cursors) }
}
