//! `review`, served by a thread while the notebook goes on.

use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::background::{in_background, wait_for_cancelled};
use super::jobs::Data;
use super::options;
use super::teaching::Teaching;
use crate::cli::review::server;
use crate::error::Doing;
use crate::review::Review;
use crate::sync::lock;
use crate::{Error, Result};

/// The server of a review.
#[pyclass(frozen, module = "senseflow._native")]
pub struct Server {
    /// The page's address, with its token.
    #[pyo3(get)]
    address: String,
    /// What to warn of.
    #[pyo3(get)]
    notes: Vec<String>,
    /// None once it is closed.
    serving: Mutex<Option<Serving>>,
}

struct Serving {
    server: Arc<server::Server>,
    thread: JoinHandle<Result<()>>,
}

#[pymethods]
impl Server {
    #[new]
    fn new(
        data: Data<'_>,
        keywords: &Bound<'_, PyDict>,
        teaching: Teaching,
        bar: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Server> {
        let options::Review { run, state, port } = options::parse(data.paths(), keywords)?;
        let (mut job, server) = (data.job(run)?, Arc::new(server::Server::listen(port)?));
        wait_for_cancelled(keywords.py())?;
        let review = in_background(keywords.py(), bar, move |control| {
            control.attach(&mut job);
            teaching.with_files(&job, || Review::open(job.clone(), state))
        })?;
        let report = &review.results().report;
        let (notes, theirs) = ([report.account.messages(), report.notes.clone()].concat(), server.clone());
        let serve = move || theirs.serve(&review).and_then(|()| review.catch_up());
        let thread = thread::Builder::new().name("review".into()).spawn(serve).doing("start", "a thread")?;
        Ok(Server { address: server.address(), notes, serving: Mutex::new(Some(Serving { server, thread })) })
    }

    /// Stops serving, once the results follow every edit.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let Some(Serving { server, thread }) = lock(&self.serving).take() else {
            return Ok(());
        };
        server.stop();
        in_background(py, None, |_| {
            thread.join().unwrap_or_else(|_| Err(Error::Failed("the server panicked".into())))
        })
    }
}
