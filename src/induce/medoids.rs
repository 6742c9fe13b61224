//! Algorithm 1 of Cecchini et al., one pass at a time.
//!
//! A pass visits the words by falling degree. A word joins the nearest medoid if that is less than
//! sigma away, and otherwise becomes a medoid for the words after it. Then each cluster's medoid
//! moves to the member with the least sum of distances. Every tie goes to the lesser rank.

use std::cmp::Reverse;
use std::hint::select_unpredictable;
use std::sync::Arc;

use multiversion::multiversion;

use crate::columns::Lists;
use crate::graph::{Distances, EgoGraph};

/// The most passes, unless the user gives another bound.
pub(super) const MAXITER: u32 = 50;

/// Sums of distances are amended while at most one node in this many has moved.
const FEW_MOVES: usize = 24;

/// Words with distances between them, and the loop's settings.
#[derive(Clone)]
pub struct Space {
    distances: Arc<Distances>,
    ranks: Vec<u16>,
    /// The nodes in the order of their visits.
    order: Vec<u16>,
    /// Sigma, on the distances' scale.
    radius: u16,
    maxiter: u32,
}

/// The state of the loop between passes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Clusters {
    /// Each cluster's medoid, as a node, by rising rank.
    pub medoids: Vec<u16>,
    /// Each node's cluster, as an index into `medoids`. Empty before the first pass.
    pub members: Vec<u16>,
    /// Each node's sum of distances to the members of its cluster.
    sums: Vec<u32>,
    /// The passes made.
    pub passes: u32,
    /// Whether the medoids stood still, or the passes reached their bound.
    pub done: bool,
}

impl Space {
    /// The nodes of `graph` under the weighted Jaccard distance, ranked by their spellings.
    pub fn new(graph: &EgoGraph, sigma: f64, maxiter: u32) -> Space {
        Space::over(graph.distances(), graph.nodes().ranks(), sigma, maxiter)
    }

    /// Nodes with these distances. `ranks` breaks ties, and has each number below the nodes' once.
    pub fn over(distances: Arc<Distances>, ranks: Vec<u16>, sigma: f64, maxiter: u32) -> Space {
        let mut order: Vec<u16> = (0..distances.nodes() as u16).collect();
        order.sort_unstable_by_key(|&node| {
            (Reverse(distances.degrees()[usize::from(node)]), ranks[usize::from(node)])
        });
        // A medoid must be within the radius of itself.
        let radius = ((sigma * f64::from(Distances::ONE)).round() as u16).max(1);
        Space { distances, ranks, order, radius, maxiter }
    }

    /// The state before the first pass: the hub is the only medoid. An empty space is done at once.
    pub fn start(&self) -> Clusters {
        let medoids: Vec<u16> = self.order.first().copied().into_iter().collect();
        Clusters { done: medoids.is_empty(), medoids, members: Vec::new(), sums: Vec::new(), passes: 0 }
    }

    /// The state after one more pass.
    pub fn pass(&self, clusters: &Clusters) -> Clusters {
        let (homes, assigned) = self.assign(&clusters.medoids);
        let sums = self.sums(clusters, &homes);
        // Clusters are known by their old medoid's rank until they have their new one.
        let mut centres = vec![None::<(u32, u16, u16)>; homes.len()];
        for (node, (&home, &sum)) in homes.iter().zip(&sums).enumerate() {
            let (centre, candidate) = (&mut centres[usize::from(home)], (sum, self.ranks[node], node as u16));
            *centre = Some(centre.map_or(candidate, |centre| centre.min(candidate)));
        }
        let mut moves: Vec<(u16, u16, u16)> = centres
            .iter()
            .zip(0..)
            .filter_map(|(centre, home)| centre.map(|(_, rank, node)| (rank, node, home)))
            .collect();
        moves.sort_unstable();
        let mut numbers = vec![0; homes.len()];
        moves.iter().zip(0..).for_each(|(&(_, _, home), number)| numbers[usize::from(home)] = number);
        let stood_still = moves.len() == assigned && moves.iter().all(|&(rank, _, home)| rank == home);
        Clusters {
            medoids: moves.iter().map(|&(_, node, _)| node).collect(),
            members: homes.iter().map(|&home| numbers[usize::from(home)]).collect(),
            sums,
            passes: clusters.passes + 1,
            done: stood_still || clusters.passes + 1 >= self.maxiter,
        }
    }

    /// The state at the end of the loop.
    pub fn cluster(&self) -> Clusters {
        let mut clusters = self.start();
        while !clusters.done {
            clusters = self.pass(&clusters);
        }
        clusters
    }

    /// Each node's sum of distances to the nodes with the same home. After the first passes few nodes
    /// move, and it is quicker to amend the sums of the `last` clusters.
    fn sums(&self, last: &Clusters, homes: &[u16]) -> Vec<u32> {
        let home_of = |&cluster: &u16| self.ranks[usize::from(last.medoids[usize::from(cluster)])];
        let mut current: Vec<u16> = last.members.iter().map(home_of).collect();
        let moved: Vec<usize> = (0..current.len()).filter(|&node| current[node] != homes[node]).collect();
        if current.is_empty() || moved.len() * FEW_MOVES > homes.len() {
            return sums_within(&self.distances, homes);
        }
        let mut sums = last.sums.clone();
        for node in moved {
            let (left, mut own) = (std::mem::replace(&mut current[node], homes[node]), 0);
            for (other, &home) in current.iter().enumerate() {
                let distance = u32::from(self.distances.get(node, other));
                let gained = select_unpredictable(home == homes[node], distance, 0);
                sums[other] = sums[other] + gained - select_unpredictable(home == left, distance, 0);
                own += gained;
            }
            sums[node] = own;
        }
        sums
    }

    /// The rank of the medoid that each node joins, and the number of medoids, new ones included.
    fn assign(&self, medoids: &[u16]) -> (Vec<u16>, usize) {
        let mut nearest = vec![u32::MAX; self.ranks.len()];
        let mut sorted = medoids.to_vec();
        sorted.sort_unstable();
        approach(&self.distances, &self.ranks, &sorted, &mut nearest);
        let (mut homes, mut count) = (vec![0; nearest.len()], medoids.len());
        for &node in &self.order {
            if nearest[usize::from(node)] >> 16 >= self.radius.into() {
                approach(&self.distances, &self.ranks, &[node], &mut nearest);
                count += 1;
            }
            homes[usize::from(node)] = nearest[usize::from(node)] as u16;
        }
        (homes, count)
    }
}

/// Offers the rising `medoids` to every node. `nearest` holds a distance above its medoid's rank.
#[multiversion(targets = "simd")]
fn approach(distances: &Distances, ranks: &[u16], medoids: &[u16], nearest: &mut [u32]) {
    let offer = |distance: u16, medoid: usize| u32::from(distance) << 16 | u32::from(ranks[medoid]);
    for (index, &medoid) in medoids.iter().enumerate() {
        let medoid = usize::from(medoid);
        for (nearest, &distance) in nearest.iter_mut().zip(distances.row(medoid)) {
            *nearest = offer(distance, medoid).min(*nearest);
        }
        nearest[medoid] = offer(0, medoid).min(nearest[medoid]);
        // Later nodes hold their distances to the medoids so far in their own rows.
        let end = medoids.get(index + 1).map_or(nearest.len(), |&next| usize::from(next) + 1);
        for (node, nearest) in nearest[..end].iter_mut().enumerate().skip(medoid + 1) {
            let row = distances.row(node);
            for &earlier in &medoids[..=index] {
                *nearest = offer(row[usize::from(earlier)], earlier.into()).min(*nearest);
            }
        }
    }
}

/// Each node's sum of distances to the nodes with the same home.
#[multiversion(targets = "simd")]
fn sums_within(distances: &Distances, homes: &[u16]) -> Vec<u32> {
    let clusters =
        Lists::grouped(homes.len(), homes.iter().zip(0_u16..).map(|(&home, node)| (usize::from(home), node)));
    let (mut sums, mut met) = (vec![0_u32; homes.len()], vec![0; homes.len()]);
    for (node, &home) in homes.iter().enumerate() {
        let (row, earlier) = (distances.row(node), &clusters.get(home.into())[..met[usize::from(home)]]);
        met[usize::from(home)] += 1;
        let mut own = 0;
        // A vector sweep over the whole row beats picking out the members, unless they are few.
        if earlier.len() * 12 > node {
            for ((sum, &distance), &other) in sums.iter_mut().zip(row).zip(homes) {
                let distance = u32::from(if other == home { distance } else { 0 });
                *sum += distance;
                own += distance;
            }
        } else {
            for &other in earlier {
                let distance = u32::from(row[usize::from(other)]);
                sums[usize::from(other)] += distance;
                own += distance;
            }
        }
        sums[node] = own;
    }
    sums
}
