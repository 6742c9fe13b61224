//! A graph to senses: a file per method, behind [`Method`].

mod aggregative;
mod cloud;
pub(crate) mod hubs;
mod maxmax;
pub mod medoids;
mod method;
mod model;
mod options;
pub mod refined;
#[cfg(test)]
mod tests;
pub(crate) mod votes;
mod whispers;

pub use method::{EdgeScope, Evidence, GraphNeeds, Induction, Method, Needs};
pub use model::{Label, Model, Part, Scorer, Sense};
pub(crate) use options::given;
pub use options::{MethodName, MethodOptions};
pub use votes::Votes;

/// Values under the long names of their options.
pub type Settings = serde_json::Map<String, serde_json::Value>;
