//! Times a resident dataflow as it takes in batches of posts.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Job;
use super::driver::Driver;
use super::plan::Plan;
use super::run::on_workers;
use super::source::Source;
use crate::Result;

impl Job {
    /// Finds the senses in the job's input, then adds the files of `batches` one at a time, as `watch` would.
    /// Returns how long each took, from its first byte until all senses were current.
    pub fn time_batches(&self, batches: &[PathBuf]) -> Result<Vec<Duration>> {
        let (plan, sources) = Plan::new(self, None, |settings, shape| {
            let mut sources = vec![Source::open(self, &settings.read, shape, None)?];
            for batch in batches {
                let job = Job { inputs: vec![batch.clone()], table: None, ..self.clone() };
                sources.push(Source::open(&job, &settings.read, shape, None)?);
            }
            Ok(sources)
        })?;
        let mut times = on_workers(self, plan.agreement(), move |worker, abort| {
            let mut driver = Driver::for_batches(&plan, worker, abort)?;
            let mut times = Vec::new();
            for source in &sources {
                driver.engine.share(&())?;
                let started = Instant::now();
                source.feed(&mut driver.engine, &HashSet::new())?;
                driver.refresh(times.is_empty())?;
                driver.index_keys()?;
                times.push(started.elapsed());
            }
            Ok(times)
        })?;
        Ok(times.swap_remove(0).split_off(1))
    }
}
