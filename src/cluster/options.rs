//! Which processes and threads take part in a job.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::Doing;
use crate::plain_text::read_text;
use crate::{Error, Result};

/// The most processes in a cluster, and the most workers in a process. Every pair has a channel.
const MOST: usize = 1024;
/// The most workers in all, as messages number them in 16 bits.
const MOST_IN_ALL: usize = 1 << 15;
const CONNECT_TIMEOUT: u32 = 600;
const PEER_TIMEOUT: u32 = 15;

/// Where a job runs.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Threads and machines")]
pub struct ClusterOptions {
    /// Threads in this process [default: all cores, divided among --processes]
    #[arg(long, value_name = "N")]
    pub workers: Option<usize>,
    /// Join a cluster: a file with one host:port a line, the same on every machine
    #[arg(long, value_name = "FILE", requires = "process", conflicts_with = "processes")]
    pub hosts: Option<PathBuf>,
    /// This process's line in --hosts, from 0; process 0 writes the results
    #[arg(long, value_name = "N", requires = "hosts")]
    pub process: Option<usize>,
    /// Start a cluster of this many processes on this machine
    #[arg(long, value_name = "N")]
    pub processes: Option<usize>,
    /// A file with the cluster's secret, in place of SENSEFLOW_SECRET
    #[arg(long, value_name = "FILE")]
    pub secret_file: Option<PathBuf>,
    /// How long to wait for the other processes to start [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub connect_timeout: Option<u32>,
    /// How long a peer may send nothing, not even a heartbeat, before it counts as lost [default: 15]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub peer_timeout: Option<u32>,
    /// Set by --processes on the processes that it starts: their number
    #[arg(long, hide = true, requires = "processes")]
    pub child: Option<usize>,
}

/// The size of a cluster, and this process's place in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// This process's number, from 0.
    pub process: usize,
    /// How many processes there are.
    pub processes: usize,
    /// How many workers each process has.
    pub workers: usize,
}

impl ClusterOptions {
    /// The cluster that the options describe. Reads the host file, and opens no connection.
    pub fn shape(&self) -> Result<Shape> {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let (process, processes, cores) = match &self.hosts {
            Some(path) => (self.process.unwrap_or(0), read_hosts(path)?.len(), cores),
            None => {
                let processes = self.processes.unwrap_or(1);
                (self.child.unwrap_or(0), processes, cores / processes.max(1))
            }
        };
        let workers = self.workers.unwrap_or(cores.clamp(1, MOST));
        for (count, name) in [(workers, "workers"), (processes, "processes")] {
            if !(1..=MOST).contains(&count) {
                return Err(Error::Usage(format!("{count} {name} cannot run a job; give 1 to {MOST}")));
            }
        }
        if workers * processes > MOST_IN_ALL {
            return Err(Error::Usage(format!(
                "a cluster has at most {MOST_IN_ALL} workers in all; lower --workers"
            )));
        }
        if process >= processes {
            let last = processes - 1;
            return Err(Error::Usage(format!("there is no process {process}: the hosts are 0 to {last}")));
        }
        Ok(Shape { process, processes, workers })
    }

    pub(super) fn connect_timeout(&self) -> Duration {
        Duration::from_secs(self.connect_timeout.unwrap_or(CONNECT_TIMEOUT).into())
    }

    pub(super) fn peer_timeout(&self) -> Duration {
        Duration::from_secs(self.peer_timeout.unwrap_or(PEER_TIMEOUT).into())
    }
}

/// The addresses in a host file. Empty lines and `#` comments do not count.
pub(super) fn read_hosts(path: &Path) -> Result<Vec<String>> {
    if !path.metadata().doing("read", path)?.is_file() {
        return Err(Error::Usage(format!(
            "--hosts {} is read twice, so it must be a plain file",
            path.display()
        )));
    }
    let mut hosts: Vec<String> = Vec::new();
    for (index, line) in read_text(path)?.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
        let address = line.split('#').next().unwrap_or_default().trim();
        let refuse = |cause: &str| Error::Usage(format!("{}:{}: {cause}", path.display(), index + 1));
        if address.is_empty() {
            continue;
        }
        let is_host = |host: &str| !host.is_empty() && !host.contains([' ', '\t', '/', ',', '@']);
        let is_port = |port: &str| port.parse::<std::num::NonZeroU16>().is_ok();
        if !address.rsplit_once(':').is_some_and(|(host, port)| is_host(host) && is_port(port)) {
            // The line is not quoted: a secret file given here by mistake must not reach a log.
            return Err(refuse("not a host and a port; write one a line, such as node1:2101"));
        }
        if hosts.iter().any(|earlier| earlier.eq_ignore_ascii_case(address)) {
            return Err(refuse("this address stands twice; give each process a port of its own"));
        }
        if hosts.len() == MOST {
            return Err(refuse(&format!("a cluster has at most {MOST} processes")));
        }
        hosts.push(address.to_owned());
    }
    if hosts.is_empty() {
        return Err(Error::Usage(format!("{} lists no hosts; write one host:port a line", path.display())));
    }
    Ok(hosts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_workers_than_messages_can_number_are_refused() {
        let shape =
            |processes| ClusterOptions { workers: Some(MOST), processes, ..Default::default() }.shape();
        assert!(shape(Some(32)).is_ok());
        assert!(shape(Some(33)).unwrap_err().to_string().contains("workers in all"));
    }
}
