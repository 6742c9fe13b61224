//! The threads, machines, memory and disk that a job may use.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use bytesize::ByteSize;

use crate::cluster::{ClusterOptions, Shape};
use crate::corpus::Memory;
use crate::{Error, Result};

/// The least memory for a process, and what each of its workers adds to that.
const LEAST_MEMORY: [u64; 2] = [96 << 20, 16 << 20];
/// What a machine is taken to have if it will not say.
const ASSUMED_MEMORY: u64 = 4 << 30;

/// What a job may use. None of it changes the results.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Resources")]
pub struct Resources {
    /// A bound on this process's memory, such as 2GiB; the rest goes to disk [default: half of what the machine or its cgroup allows]
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<ByteSize>,
    /// Where data beyond --memory goes [default: the folder of --state or --out, or the system's]
    #[arg(long, value_name = "DIR")]
    pub temp_dir: Option<PathBuf>,
    /// Threads and processes.
    #[command(flatten)]
    pub cluster: ClusterOptions,
    /// Each process reads all of its own INPUT, instead of its share of input that all can see
    #[arg(long, requires = "hosts")]
    pub local_input: bool,
    /// Each process writes its own labels-N file in --out, instead of sending its rows to process 0
    #[arg(long)]
    pub parts: bool,
}

impl Resources {
    /// The bound on this process's memory.
    pub(super) fn limit(&self, shape: Shape) -> Result<u64> {
        let least = least_memory(shape);
        let neighbours = if self.cluster.hosts.is_some() { 1 } else { shape.processes as u64 };
        match self.memory {
            Some(ByteSize(limit)) if limit < least => Err(Error::Usage(format!(
                "--memory must be at least {} for {} workers; raise it, or lower --workers",
                ByteSize(least),
                shape.workers
            ))),
            Some(ByteSize(limit)) => Ok(limit),
            None => Ok((*ALLOWED / 2 / neighbours).max(least)),
        }
    }

    /// This process's memory, with temporary files in `near` unless the user chose a folder.
    pub(super) fn memory(&self, shape: Shape, near: Option<&Path>) -> Result<Arc<Memory>> {
        self.memory_beside(0, shape, near)
    }

    /// The same, less the bytes that the encoder takes.
    pub(super) fn memory_beside(
        &self,
        encoder: u64,
        shape: Shape,
        near: Option<&Path>,
    ) -> Result<Arc<Memory>> {
        let least = least_memory(shape);
        if let Some(ByteSize(limit)) = self.memory
            && encoder > 0
            && limit < least + encoder
        {
            return Err(Error::Usage(format!(
                "--memory must be at least {} for {} workers, as the encoder takes {}; raise it",
                ByteSize(least + encoder),
                shape.workers,
                ByteSize(encoder)
            )));
        }
        let limit = self.limit(shape)?.saturating_sub(encoder).max(least);
        if let Some(folder) = self.temp_dir.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::Usage(format!("--temp-dir {} is not a folder", folder.display())));
        }
        // The system's folder comes last, as it is often held in memory.
        let folder = self.temp_dir.as_deref().or(near).map_or_else(std::env::temp_dir, Path::to_owned);
        Ok(Memory::new(usize::try_from(limit).unwrap_or(usize::MAX), shape.workers, folder))
    }
}

fn least_memory(shape: Shape) -> u64 {
    LEAST_MEMORY[0] + LEAST_MEMORY[1] * shape.workers as u64
}

/// The memory that the machine has, or that this process's cgroup may use if that is less.
static ALLOWED: LazyLock<u64> = LazyLock::new(allowed);

fn allowed() -> u64 {
    let Ok(mut system) = sysinfo::System::new() else { return ASSUMED_MEMORY };
    system.refresh_memory();
    let own = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = sysinfo::ProcessRefreshKind::nothing();
        system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[pid]), false, nothing);
        system.process(pid)?.cgroup_limits()
    });
    own.into_iter()
        .chain(system.cgroup_limits())
        .map(|limits| limits.total_memory)
        .fold(system.total_memory(), u64::min)
}
