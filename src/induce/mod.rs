//! A graph to senses: a file per method, behind [`Method`].

pub mod medoids;
mod method;
mod model;
mod options;
pub mod refined;

pub use method::{EdgeScope, Evidence, GraphNeeds, Induction, Method, Needs};
pub use model::{Label, Model, Part, Scorer, Sense};
pub use options::{MethodName, MethodOptions};
