//! A graph to senses: a file per method, behind [`Method`].

mod aggregative;
mod cloud;
mod groups;
mod grown;
pub(crate) mod hubs;
mod lanes;
mod maxmax;
pub mod medoids;
mod method;
mod model;
mod options;
pub mod refined;
pub mod taught;
#[cfg(test)]
mod tests;
pub mod thesaurus;
mod votes;
mod whispers;

use crate::top::keep_first;
pub use method::{
    EdgeScope, Evidence, Finish, Gathered, GraphNeeds, Induction, Method, Needs, SampleVectors, Upkeep,
};
pub(crate) use model::default_name;
pub use model::{Label, Model, Scorer, Sense, Topic};
pub(crate) use options::given;
pub use options::{MethodName, MethodOptions};
pub use votes::Votes;

/// Values under the long names of their options.
pub type Settings = serde_json::Map<String, serde_json::Value>;

fn settings_of(values: impl IntoIterator<Item = (&'static str, serde_json::Value)>) -> Settings {
    values.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
