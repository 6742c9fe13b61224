//! The stages as one timely and differential dataflow. Start reading at [`program::senses`].
//!
//! Every stage takes streams or collections and returns others. An operator keeps its own state, and
//! what several stages read, such as a shard of posts, is an immutable value that arrives as a record.
//!
//! Records are coarse: a chunk of input, a shard, a batch of changes in flat columns, or the whole
//! graph of a target. Work on posts is done by the worker that holds them. Work on a target is done
//! by its *owner*, to which the others send what they have counted.

mod checkpoint;
mod collection;
mod context;
mod distances;
mod edges;
mod engine;
mod evidence;
mod first_labels;
mod graphs;
mod instances;
mod labels;
mod live;
mod medoids;
mod meter;
mod nodes;
mod operator;
#[cfg(test)]
mod oracle;
pub mod program;
mod read;
mod request;
mod samples;
mod senses;
mod talk;
mod teaching;
mod thesaurus;
mod vectors;
mod vocabulary;
mod whole_graph;

pub use checkpoint::Saved;
use context::Context;
pub use context::{Sink, Workspace};
pub use engine::{Arrivals, Engine};
pub use first_labels::{FirstLabels, LabelledChunk};
pub use labels::Tallied;
pub use live::{CorpusEdit, Ledger, LivePosts};
pub use meter::{Meter, StageCost};
pub use read::Intake;
pub use request::{Analysis, Goal, Labelling, Request, Series, Wave};
pub use senses::Found;
pub use thesaurus::KeptThesaurus;
pub use whole_graph::{GraphPlan, GraphRequest, GraphRows};

/// An edge of the dataflow. Its timestamps are epochs.
type Stream<'s, T> = timely::dataflow::Stream<'s, u64, Vec<T>>;

/// What one worker can send to another.
pub trait Message: timely::ExchangeData + Clone {}

impl<M: timely::ExchangeData + Clone> Message for M {}
