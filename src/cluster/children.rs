//! `--processes N`: process 0 starts the others by running its own command line again.
//!
//! A child binds a free loopback port and prints it. The parent then writes the key and all the
//! addresses to the child's standard input, and keeps that pipe open: the system closes it when
//! the parent ends, however it does, and the child then fails.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::mesh::Endpoints;
use super::noise::Key;
use super::{Abort, GRACE, spawn};
use crate::error::Doing;
use crate::{Error, Result};

/// What a child prints before its address.
const ANNOUNCEMENT: &str = "listening on ";

/// This process's program and arguments, if it runs in a Python interpreter. `current_exe` would
/// give the interpreter's real path, which is outside its virtual environment.
pub static COMMAND_LINE: OnceLock<(OsString, Vec<OsString>)> = OnceLock::new();

/// Whether a process with these `arguments` is a child whose `error` is only that its parent has failed.
/// The two share a terminal, where the parent says what there is to say.
#[cfg(feature = "cli")]
pub fn is_parents_failure(arguments: &[OsString], error: &Error) -> bool {
    let is_child = arguments.iter().any(|argument| argument.to_string_lossy().starts_with("--child="));
    is_child && error.to_string().starts_with("process 0 (")
}

/// The processes that this one started.
#[derive(Default)]
pub(super) struct Children(Mutex<Vec<Child>>);

impl Children {
    /// Starts processes 1 and up, and tells each where the others are.
    pub fn start(&self, processes: usize, patience: Duration, abort: &Abort) -> Result<Endpoints> {
        let (listener, own) = listen()?;
        let (sender, addresses) = mpsc::channel();
        for process in 1..processes {
            let mut child = launch(process).doing("start", format!("process {process}"))?;
            let output = BufReader::new(child.stdout.take().expect("it is piped"));
            self.lock().push(child);
            let (sender, abort) = (sender.clone(), abort.clone());
            spawn("child", move || {
                for line in output.split(b'\n').map_while(io::Result::ok) {
                    if let Some((_, address)) = String::from_utf8_lossy(&line).split_once(ANNOUNCEMENT) {
                        let _ = sender.send((process, address.to_owned()));
                    }
                }
                // If the child was connected, its link may bring a more exact cause. Give that time
                // to come first.
                thread::sleep(GRACE);
                abort.blame(format!("process {process} ended before the job did"));
            })?;
        }
        let (mut hosts, mut missing, start) = (vec![own; processes], processes - 1, Instant::now());
        while missing > 0 {
            abort.check()?;
            if let Ok((process, address)) = addresses.recv_timeout(GRACE / 10) {
                hosts[process] = address;
                missing -= 1;
            } else if start.elapsed() > patience {
                return Err(Error::Failed(format!(
                    "{missing} processes did not start; raise --connect-timeout"
                )));
            }
        }
        let key = Key::random()?;
        let invitation = bincode::serialize(&(key.0, &hosts)).expect("plain data");
        for (child, address) in self.lock().iter_mut().zip(&hosts[1..]) {
            child.stdin.as_mut().expect("it is piped").write_all(&invitation).doing("reach", address)?;
        }
        Ok(Endpoints { hosts, key, listener })
    }

    /// Gives the children up to `patience` to end by themselves, and kills those that do not.
    pub fn reap(&self, patience: Duration) {
        let start = Instant::now();
        for mut child in self.lock().drain(..) {
            while matches!(child.try_wait(), Ok(None)) && start.elapsed() < patience {
                thread::sleep(Duration::from_millis(1));
            }
            let _ = child.kill();
            let _ = child.wait();
        }
    }

    fn lock(&self) -> std::sync::MutexGuard<'_, Vec<Child>> {
        self.0.lock().expect("no holder panics")
    }
}

/// A child's half of [`Children::start`].
pub(super) fn join_parent(abort: &Abort) -> Result<Endpoints> {
    let (listener, own) = listen()?;
    writeln!(io::stdout(), "{ANNOUNCEMENT}{own}").doing("reach", "process 0")?;
    let (key, hosts): ([u8; 32], Vec<String>) = bincode::deserialize_from(io::stdin())
        .map_err(|_| Error::Failed("process 0 ended before the job began".into()))?;
    let (abort, cause) = (abort.clone(), format!("lost process 0 ({}), which started this one", hosts[0]));
    spawn("parent", move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        abort.blame(cause);
    })?;
    Ok(Endpoints { hosts, key: Key(key), listener })
}

fn listen() -> Result<(TcpListener, String)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).doing("listen on", "127.0.0.1")?;
    let address = listener.local_addr().doing("listen on", "127.0.0.1")?;
    Ok((listener, address.to_string()))
}

fn launch(process: usize) -> io::Result<Child> {
    let (program, mut arguments) = match COMMAND_LINE.get() {
        Some(command_line) => command_line.clone(),
        None => (std::env::current_exe()?.into(), std::env::args_os().skip(1).collect()),
    };
    let end_of_options = arguments.iter().position(|argument| argument == "--").unwrap_or(arguments.len());
    arguments.insert(end_of_options, format!("--child={process}").into());
    Command::new(program).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()
}
