//! Wires the stages into one timely and differential dataflow.
//!
//! An epoch takes new segments, settles which rows are live and which count (`settle`), and brings
//! the standing targets up to date: their instances, samples (`sample`), nodes and edges (`ego`),
//! the thesaurus (`thesaurus`), the medoid loop (`medoids`) and the models (`induce`). When asked,
//! it goes on to label every post (`label`).
//!
//! Records are coarse: a message is a batch of changes in flat columns, and each operator keeps its
//! own state current from them. The operators of a worker share that worker's shard, as operators
//! share an arrangement. That is sound because the [`Engine`] finishes one epoch before it starts the next.

mod census;
mod collide;
mod edges;
mod ego;
mod engine;
mod global;
mod induce;
mod label;
mod medoids;
mod meter;
mod pile;
mod sample;
mod settle;
mod stage;
mod thesaurus;
mod wave;

pub use engine::{Engine, Purpose};
pub use global::{GraphPlan, GraphRows};
pub use meter::{Meter, StageCost};
pub use settle::Ledger;
pub use wave::{Analysis, Labelling};
