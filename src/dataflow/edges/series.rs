//! Counts global edges once for a whole series of waves.

use std::sync::Arc;

use super::batches::Batches;
use crate::Result;
use crate::corpus::pair_counts::PairCounts;
use crate::corpus::translation::Translation;
use crate::corpus::{COUNTED, Memory, Since, Stash};
use crate::dataflow::instances::Instances;
use crate::dataflow::operator::Epochs;
use crate::graph::Triangle;
use crate::text::Word;

/// About how many pairs of nodes a post has.
const PAIRS_A_POST: u64 = 32;
/// Pairs grow with the square of a post's length. Past this mean size of a row, their counts would outweigh the posts.
const MOST_BYTES_A_ROW: usize = 1 << 10;

/// A worker's counts for the later waves of a series.
#[derive(Default)]
pub struct SeriesCounts {
    /// The counts, and how many of the series' first targets they reach to.
    kept: Option<(PairCounts, usize)>,
}

impl SeriesCounts {
    /// What this worker's posts add to each graph of a wave that has just opened.
    /// None if the wave is better counted alone.
    pub async fn triangles(
        &mut self,
        instances: &Instances,
        memory: &Arc<Memory>,
        epochs: &Epochs,
    ) -> Result<Option<Vec<Triangle>>> {
        let request = &instances.request;
        let Some((series, first)) = &request.wave.series else { return Ok(None) };
        let (kept, end) = (self.kept.take(), first + request.targets());
        let graphs: Vec<&[Word]> = series.nodes[*first..].iter().map(|nodes| &nodes.words[..]).collect();
        let widest = graphs.iter().map(|words| words.len() as u64).max().unwrap_or(0);
        let segments = || instances.segments().iter().map(|live| &live.segment);
        let rows: usize = segments().map(|segment| segment.rows()).sum();
        let has_long_posts =
            segments().map(|segment| segment.bytes()).sum::<usize>() > rows * MOST_BYTES_A_ROW;
        let is_sparse = instances.live.shard.count(COUNTED) * PAIRS_A_POST < widest * widest;
        // A stored graph needs only what has changed.
        let has_stored = (0..request.targets()).any(|target| request.since(target) != Since::Start);
        if has_long_posts || is_sparse || has_stored {
            return Ok(None);
        }
        let (counts, reach) = match kept.filter(|(_, reach)| *reach >= end) {
            Some(kept) => kept,
            None => {
                let (mut counts, taken) = PairCounts::for_first(graphs.iter().copied());
                if taken <= request.targets() {
                    return Ok(None);
                }
                count_shard(&mut counts, instances, memory, epochs).await?;
                (counts, first + taken)
            }
        };
        let triangles = counts.triangles(&graphs[..request.targets()])?;
        if reach > end {
            self.kept = Some((counts, reach));
        }
        Ok(Some(triangles))
    }
}

async fn count_shard(
    counts: &mut PairCounts,
    instances: &Instances,
    memory: &Arc<Memory>,
    epochs: &Epochs,
) -> Result<()> {
    let segments = instances.segments();
    let (mut batches, mut stash) = (Batches::new(segments.iter().enumerate(), memory), Stash::new(memory));
    while let Some(posts) = batches.next(|position, view, posts| {
        let rows = segments[position].counted_rows(view, 0);
        Translation::new(view, rows.len(), |word| counts.id(word)).add_posts(view, &rows, posts);
        Ok(())
    })? {
        counts.add(&posts, &mut stash)?;
        epochs.count(posts.len());
        drop(posts);
        epochs.pause().await;
    }
    Ok(())
}
