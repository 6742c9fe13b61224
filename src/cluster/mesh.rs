//! Connects every process to every other: each calls those before it, and listens for those after.
//!
//! Every handshake has a thread of its own, so no client can hold up another.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use super::greeting::{Peer, Terms};
use super::link::Link;
use super::noise::{Channel, HandshakeError, Key, Side, explain};
use super::{Abort, ClusterOptions, GRACE, say, spawn};
use crate::error::Doing;
use crate::{Error, Result};

/// How long either end waits for a step of the handshake.
const HANDSHAKE_PATIENCE: Duration = Duration::from_secs(10);
/// With more unfinished handshakes than this, the oldest is closed. A real peer's takes
/// milliseconds.
const MOST_STRANGERS: usize = 128;
/// When a process first says whom it is waiting for.
const FIRST_NOTICE: Duration = Duration::from_secs(10);
/// How long a process's own name may take to appear, as a new Kubernetes pod's does.
const NAME_PATIENCE: Duration = Duration::from_secs(60);

/// The addresses of a cluster and its key, with this process's address already bound.
pub(super) struct Endpoints {
    pub hosts: Vec<String>,
    pub key: Key,
    pub listener: TcpListener,
}

/// What the thread of a handshake found.
enum Event {
    Met(Peer, Box<Channel>),
    /// A call to this process failed, and will be made again.
    Missed(usize, String),
    /// This process turned down our secret, and will be called again.
    Refused(usize),
    /// We turned down the secret of a client at this address.
    TurnedAway(SocketAddr),
}

/// What the handshakes share.
struct Handshaker {
    key: Key,
    terms: Terms,
    events: Sender<Event>,
}

/// Listens on `address` and on no other.
pub(super) fn listen(address: &str, hosts: &[String], patience: Duration) -> Result<TcpListener> {
    let start = Instant::now();
    let mut resolved = address.to_socket_addrs();
    if resolved.is_err() {
        say(format!("waiting for this process's own name, {address}, to resolve"));
    }
    while resolved.is_err() && start.elapsed() < patience.min(NAME_PATIENCE) {
        thread::sleep(Duration::from_millis(500));
        resolved = address.to_socket_addrs();
    }
    let own: Vec<SocketAddr> = resolved.doing("resolve", address)?.collect();
    let is_remote =
        |host: &String| host.to_socket_addrs().is_ok_and(|mut all| all.all(|a| !a.ip().is_loopback()));
    if own.iter().all(|address| address.ip().is_loopback()) && hosts.iter().any(is_remote) {
        return Err(Error::Failed(format!(
            "{address} is a loopback address here, which the other hosts cannot reach; \
             write this machine's IP address in the host file"
        )));
    }
    TcpListener::bind(&own[..]).map_err(|cause| {
        Error::Failed(format!(
            "cannot listen on {address}: {cause}; --process must name this machine's line, and the port must be free"
        ))
    })
}

/// Fills `links` with a link to each other process.
pub(super) fn connect(
    endpoints: Endpoints,
    process: usize,
    terms: Terms,
    options: &ClusterOptions,
    abort: &Abort,
    links: &mut [Option<Arc<Link>>],
) -> Result<()> {
    let Endpoints { hosts, key, listener } = endpoints;
    let name = |process: usize| match hosts.get(process) {
        Some(address) => format!("process {process} ({address})"),
        None => format!("process {process}"),
    };
    let (sender, events) = mpsc::channel();
    let host = Arc::new(Handshaker { key, terms, events: sender });
    for (peer, address) in hosts.iter().cloned().enumerate().take(process) {
        let host = Arc::clone(&host);
        spawn("call", move || call(&host, peer, &address))?;
    }
    listener.set_nonblocking(true).doing("listen on", &hosts[process])?;
    let mut absent = Absent::new(hosts.len(), process);
    let (start, mut notice, mut strangers) = (Instant::now(), FIRST_NOTICE, VecDeque::new());
    // After a failure, late peers are still accepted for a moment, so that they learn of it.
    while !absent.is_empty() && !abort.overdue(GRACE) {
        if start.elapsed() > options.connect_timeout() {
            abort.blame(format!(
                "{} waited {} s in vain for {}; start every process in the host file, or raise --connect-timeout",
                name(process),
                options.connect_timeout().as_secs(),
                absent.describe(name),
            ));
            break;
        } else if start.elapsed() > notice {
            say(format!("waiting for {}", absent.describe(name)));
            notice *= 3;
        }
        admit(&listener, &host, &mut strangers);
        let pause = (start.elapsed() / 20).clamp(Duration::from_millis(1), Duration::from_millis(20));
        for event in events.recv_timeout(pause).into_iter().chain(events.try_iter().take(MOST_STRANGERS)) {
            match event {
                Event::Met(Peer { process: peer, differences }, channel) => {
                    let expected = absent.arrive(peer);
                    if !differences.is_empty() {
                        let list = differences.join("\n  ");
                        abort.blame(format!(
                            "{} and {} must agree, but differ in\n  {list}",
                            name(process),
                            name(peer)
                        ));
                    } else if expected {
                        let patience = options.peer_timeout();
                        links[peer] =
                            Some(Link::start(*channel, &name(process), &name(peer), patience, abort)?);
                    } else {
                        abort.blame(format!("{} was started twice; give each its own --process", name(peer)));
                    }
                }
                Event::Missed(peer, cause) => absent.note(peer, cause),
                // A refusal is not authenticated, so it is fatal only until some peer has accepted
                // our secret.
                Event::Refused(0) if links.iter().all(Option::is_none) => {
                    absent.arrive(0);
                    abort.blame(format!(
                        "{} has another secret than {}; give all the same",
                        name(0),
                        name(process)
                    ));
                }
                Event::Refused(peer) => absent.note(peer, "it has another secret".into()),
                Event::TurnedAway(address) => absent.turned_away = Some(address),
            }
        }
    }
    abort.check()
}

/// The processes still awaited, each with what is known of it.
struct Absent {
    peers: BTreeMap<usize, String>,
    turned_away: Option<SocketAddr>,
}

impl Absent {
    fn new(processes: usize, own: usize) -> Absent {
        let peers = (0..processes).filter(|&peer| peer != own).map(|peer| (peer, "it has not called".into()));
        Absent { peers: peers.collect(), turned_away: None }
    }

    fn is_empty(&self) -> bool {
        self.peers.is_empty()
    }

    /// Whether this process was awaited.
    fn arrive(&mut self, peer: usize) -> bool {
        self.peers.remove(&peer).is_some()
    }

    fn note(&mut self, peer: usize, cause: String) {
        self.peers.entry(peer).and_modify(|known| *known = cause);
    }

    fn describe(&self, name: impl Fn(usize) -> String) -> String {
        let mut parts: Vec<String> =
            self.peers.iter().take(8).map(|(&peer, known)| format!("{}: {known}", name(peer))).collect();
        if self.peers.len() > parts.len() {
            parts.push(format!("and {} more", self.peers.len() - parts.len()));
        }
        parts
            .extend(self.turned_away.map(|client| format!("a client at {} had another secret", client.ip())));
        parts.join("; ")
    }
}

/// Starts a handshake with each waiting client. Nothing that a client does is an error.
fn admit(listener: &TcpListener, host: &Arc<Handshaker>, strangers: &mut VecDeque<Weak<Arc<TcpStream>>>) {
    // A few at a time, so that a flood cannot push out a handshake that has had no turn yet.
    for (socket, address) in std::iter::from_fn(|| listener.accept().ok()).take(MOST_STRANGERS / 8) {
        strangers.retain(|stranger| stranger.strong_count() > 0);
        if strangers.len() == MOST_STRANGERS
            && let Some(oldest) = strangers.pop_front().and_then(|oldest| oldest.upgrade())
        {
            let _ = oldest.shutdown(Shutdown::Both);
        }
        // The outer handle lives only until the client has shown the secret.
        let stranger = Arc::new(Arc::new(socket));
        strangers.push_back(Arc::downgrade(&stranger));
        let host = Arc::clone(host);
        let _ = spawn("answer", move || {
            let channel = host.open(Arc::clone(&stranger), Side::Listener);
            drop(stranger);
            let event = match channel.and_then(|channel| host.greet(channel, None)) {
                Ok(event) => event,
                Err(HandshakeError::WrongSecret) => Event::TurnedAway(address),
                Err(HandshakeError::Io(_)) => return,
            };
            let _ = host.events.send(event);
        });
    }
}

/// Calls a peer again and again, until it answers or nobody waits for it any more.
fn call(host: &Handshaker, peer: usize, address: &str) {
    let mut pause = Duration::from_millis(2);
    loop {
        let channel = dial(address)
            .map_err(HandshakeError::Io)
            .and_then(|socket| host.open(socket.into(), Side::Caller));
        let event = match channel.and_then(|channel| host.greet(channel, Some(peer))) {
            Ok(event) => event,
            Err(HandshakeError::WrongSecret) => Event::Refused(peer),
            Err(HandshakeError::Io(error)) => Event::Missed(peer, explain(&error)),
        };
        let met = matches!(event, Event::Met(..));
        if host.events.send(event).is_err() || met {
            return;
        }
        thread::sleep(pause);
        pause = (pause * 5 / 4).min(Duration::from_millis(500));
    }
}

/// Connects to the first of a name's addresses that accepts. The name is looked up afresh each time.
fn dial(address: &str) -> io::Result<TcpStream> {
    let mut attempt = Err(io::Error::other("the name has no address"));
    for address in address.to_socket_addrs()? {
        attempt = attempt.or_else(|_| TcpStream::connect_timeout(&address, HANDSHAKE_PATIENCE));
    }
    attempt
}

impl Handshaker {
    fn open(&self, socket: Arc<TcpStream>, side: Side) -> Result<Channel, HandshakeError> {
        socket.set_nonblocking(false)?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(HANDSHAKE_PATIENCE))?;
        socket.set_write_timeout(Some(HANDSHAKE_PATIENCE))?;
        Channel::open(socket, &self.key, side)
    }

    fn greet(&self, mut channel: Channel, seeks: Option<usize>) -> Result<Event, HandshakeError> {
        Ok(Event::Met(self.terms.greet(&mut channel, seeks)?, Box::new(channel)))
    }
}
