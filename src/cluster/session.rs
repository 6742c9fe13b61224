//! A process's membership of a cluster, from its first connection until every process has reported
//! its outcome.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::{AllocatorBuilder, Config, Hooks};
use timely::worker::Worker;

use super::children::{self, Children};
use super::greeting::Terms;
use super::link::{Link, TimelyStream};
use super::mesh::{self, Endpoints};
use super::noise::Key;
use super::options::read_hosts;
use super::{Abort, ClusterOptions, GRACE, Shape, spawn, workers};
use crate::error::Doing;
use crate::{Error, Result};

/// This process's membership of the cluster. Heartbeats go on for as long as it is held.
#[must_use = "dropping a session unfinished fails the job"]
pub struct Session {
    abort: Abort,
    /// By process; none for this one.
    links: Vec<Option<Arc<Link>>>,
    children: Children,
    succeeded: bool,
}

impl Session {
    /// The failure of any process so far. Ask just before putting results in place.
    pub fn check(&self) -> Result<()> {
        self.abort.check()
    }

    /// Tells the others how this process fared and waits for them. Returns the first failure of any.
    pub fn finish(mut self, status: &Result<()>) -> Result<()> {
        if let Err(error) = status {
            self.abort.raise(error);
        }
        self.check()?;
        self.links().for_each(Link::report_done);
        while !self.links().all(Link::is_done) {
            self.check()?;
            self.pause();
        }
        self.succeeded = true;
        Ok(())
    }

    pub(super) fn new(shape: Shape) -> Session {
        let (abort, children) = Default::default();
        Session { abort, links: vec![None; shape.processes], children, succeeded: false }
    }

    /// Runs the workers. The peers hear of any error.
    pub(super) fn run<T: Send + 'static>(
        &mut self,
        options: &ClusterOptions,
        shape: Shape,
        agreement: Vec<(String, String)>,
        work: impl Fn(&mut Worker, &Abort) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Vec<T>> {
        self.abort.wake_me();
        let results = if shape.processes == 1 {
            let config = if shape.workers == 1 { Config::Thread } else { Config::Process(shape.workers) };
            workers::run(config.try_build().map_err(Error::Failed)?.0, &self.abort, work)
        } else {
            self.connect(options, shape, agreement).and_then(|()| self.run_connected(shape, work))
        };
        results.inspect_err(|error| self.abort.raise(error))
    }

    fn connect(
        &mut self,
        options: &ClusterOptions,
        shape: Shape,
        agreement: Vec<(String, String)>,
    ) -> Result<()> {
        let endpoints = match &options.hosts {
            Some(path) => {
                let (key, hosts) = (Key::of_secret(options)?, read_hosts(path)?);
                if hosts.len() != shape.processes {
                    return Err(Error::Failed(format!("{} changed while it was read", path.display())));
                }
                let listener = mesh::listen(&hosts[shape.process], &hosts, options.connect_timeout())?;
                Endpoints { hosts, key, listener }
            }
            None if shape.process > 0 => children::join_parent(&self.abort)?,
            None => self.children.start(shape.processes, options.connect_timeout(), &self.abort)?,
        };
        mesh::connect(
            endpoints,
            shape.process,
            Terms::new(shape, agreement),
            options,
            &self.abort,
            &mut self.links,
        )
    }

    fn run_connected<T: Send + 'static>(
        &self,
        shape: Shape,
        work: impl Fn(&mut Worker, &Abort) -> Result<T> + Send + Sync + 'static,
    ) -> Result<Vec<T>> {
        let hooks = Hooks::default();
        let local = ProcessBuilder::new_typed_vector(shape.workers, hooks.refill.clone(), None);
        let streams = self.links.iter().map(|link| link.clone().map(TimelyStream)).collect();
        let (allocators, threads) =
            initialize_networking_from_sockets(local, streams, shape.process, shape.workers, hooks)
                .doing("start", "the network threads")?;
        // Dropping timely's threads joins them, which after a failure would never return.
        let threads = std::mem::ManuallyDrop::new(threads);
        let results =
            workers::run(allocators.into_iter().map(AllocatorBuilder::Tcp).collect(), &self.abort, work)?;
        // Those threads end once all workers of all processes have. Until then our last data may be
        // unsent.
        let (flushed, waiter) = (Arc::new(()), thread::current());
        let flushing = Arc::clone(&flushed);
        spawn("flush", move || {
            drop((std::mem::ManuallyDrop::into_inner(threads), flushing));
            waiter.unpark();
        })?;
        while Arc::strong_count(&flushed) > 1 {
            self.check()?;
            self.pause();
        }
        Ok(results)
    }

    fn links(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().flatten().map(Arc::as_ref)
    }

    /// Parks until a link has news. The timeout is for a session that has moved to a thread that
    /// links do not wake.
    fn pause(&self) {
        thread::park_timeout(Duration::from_millis(100));
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.succeeded {
            self.links().for_each(Link::hang_up);
        } else {
            self.abort.raise(&Error::Failed("it stopped before its results were complete".into()));
        }
        // Closing a socket with unread data resets it, which could lose our last message on its
        // way.
        let start = Instant::now();
        while !self.links().all(Link::is_closed) && start.elapsed() < GRACE {
            self.pause();
        }
        self.children.reap(GRACE);
    }
}
