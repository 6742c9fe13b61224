//! Tokenised posts in flat segments, which of them are live, and what can be counted over them.
//!
//! A post stays with the worker that read it, in an immutable [`Segment`] that lives in memory, in
//! a temporary file or in the state folder. All that changes later is one byte of marks per row.

pub mod census;
pub mod changes;
pub mod dealing;
pub mod edges;
pub mod identity;
pub mod instances;
pub mod keys;
pub mod pairs;
pub mod sampling;
pub mod spelling;
pub mod window;

mod builder;
mod memory;
mod row;
mod segment;
mod shard;
mod stash;
mod view;

pub use builder::SegmentBuilder;
pub use memory::Memory;
pub use row::{NO_TIME, Row};
pub use segment::Segment;
pub use shard::{COUNTED, Fate, Held, LEADS, LIVE, Place, Shard};
pub use stash::{Parked, Stash};
pub use view::View;
