//! `senseflow._native`: what the package in python/senseflow calls.
//!
//! `options` turns keyword arguments into the command line's, and `frame` a Python table into a [`Table`].
//! `jobs`, `model`, `review` and `scoring` then call the library, on a thread that `background` watches.
//! Results go back as the files of an `--out` folder in memory, and labels as Arrow batches (`labels`, `rows`).
//!
//! [`Table`]: crate::input::Table

mod arrow;
mod background;
mod errors;
mod folder;
mod frame;
mod jobs;
mod labels;
mod model;
mod objects;
mod options;
mod review;
mod rows;
mod scoring;
mod teaching;

use std::ffi::OsString;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `senseflow` command, and returns its exit status. The `interpreter` with its own arguments runs it again.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>, interpreter: (OsString, Vec<OsString>)) -> u8 {
    crate::cluster::COMMAND_LINE.get_or_init(|| interpreter);
    py.detach(|| crate::cli::main(arguments))
}

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::{
        arrow::{may_repeat, unescaped},
        background::wait_for_cancelled,
        folder::{read_folder, save_folder},
        jobs::{run, update},
        main,
        model::Model,
        objects::{field_paths, field_values},
        options::keywords,
        review::Server,
        scoring::score,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init() {
        crate::input::silence_decoder_panics();
    }
}
