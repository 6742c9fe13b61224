//! Tokenised posts in flat segments, which of them are live, and what can be counted over them.
//!
//! A post stays with the worker that tokenised it, in an immutable [`Segment`] that lives in memory,
//! in a temporary file or in the state folder. All that changes later is one byte of marks a row.

pub mod carried;
pub mod census;
pub mod dealing;
pub mod edges;
pub mod identity;
pub mod instances;
pub mod keys;
pub mod pair_counts;
pub mod partition;
pub mod sampling;
pub mod spelling;
pub mod translation;
pub mod window;

mod builder;
mod indexes;
mod memory;
mod row;
mod rows;
mod segment;
mod shard;
mod stash;
mod view;

pub use builder::SegmentBuilder;
pub use memory::Memory;
pub use row::{NO_TIME, Row, key_of};
pub use rows::Rows;
pub use segment::{Columns, Segment, SegmentFile, erase_dead_rows};
pub use shard::{COUNTED, Ending, LEADS, LIVE, LiveSegment, Place, Shard, Since};
pub use stash::{Stash, Stashed};
pub use view::View;
