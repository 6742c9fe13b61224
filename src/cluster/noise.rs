//! An authenticated, encrypted connection: the Noise protocol, keyed by the cluster's secret.
//!
//! A frame is a Noise message behind its length as two big-endian bytes. In the `NNpsk0` pattern the
//! caller proves the secret in its first message, so a stranger learns nothing by connecting, and
//! fresh keys for each connection keep recorded traffic safe if the secret leaks later.

use std::io::{self, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use snow::params::HashChoice;
use snow::resolvers::{CryptoResolver, RingResolver};
use snow::{Builder, StatelessTransportState};

use super::options::ClusterOptions;
use crate::plain_text::read_text;
use crate::{Error, Result};

/// AES-GCM has hardware support on every server, and is then several times as fast as ChaCha20.
const PROTOCOL: &str = "Noise_NNpsk0_25519_AESGCM_SHA256";
const PROLOGUE: &[u8] = b"senseflow";
const TAG_BYTES: usize = 16;
/// Both handshake messages are a public key and a tag.
const HANDSHAKE_BYTES: usize = 32 + TAG_BYTES;
/// The only unencrypted message. It lets a process with a mistyped secret say so, instead of
/// waiting.
const REFUSAL: &[u8] = b"wrong secret";
/// Whoever records a handshake can test guesses against it offline, so a short secret is unsafe.
const LEAST_SECRET_LENGTH: usize = 16;

/// The most bytes that a frame carries.
pub(super) const MOST_BYTES: usize = u16::MAX as usize - TAG_BYTES;

/// The cluster's shared key. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
pub(super) struct Key(pub [u8; 32]);

impl Key {
    /// The key for the secret in `--secret-file` or `SENSEFLOW_SECRET`.
    pub fn of_secret(options: &ClusterOptions) -> Result<Key> {
        let secret = match &options.secret_file {
            Some(path) => read_text(path)?,
            None => std::env::var("SENSEFLOW_SECRET").unwrap_or_default(),
        };
        if secret.trim().chars().count() < LEAST_SECRET_LENGTH {
            return Err(Error::Usage(format!(
                "a cluster needs a secret of at least {LEAST_SECRET_LENGTH} characters, the same for every \
                 process, in SENSEFLOW_SECRET or --secret-file; `openssl rand -hex 32` makes one"
            )));
        }
        let mut hash = RingResolver.resolve_hash(&HashChoice::SHA256).expect("ring has SHA-256");
        let mut key = [0; 32];
        hash.input(secret.trim().as_bytes());
        hash.result(&mut key);
        Ok(Key(key))
    }

    /// A key that nobody else has.
    pub fn random() -> Result<Key> {
        let mut key = [0; 32];
        getrandom::fill(&mut key).map_err(|cause| Error::Failed(format!("cannot make a secret: {cause}")))?;
        Ok(Key(key))
    }
}

/// Which end of a connection this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Caller,
    Listener,
}

/// Why a handshake failed.
#[derive(Debug, thiserror::Error)]
pub(super) enum HandshakeError {
    #[error("the secrets differ")]
    WrongSecret,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<snow::Error> for HandshakeError {
    fn from(error: snow::Error) -> HandshakeError {
        HandshakeError::Io(io::Error::other(error))
    }
}

/// Both directions of a connection whose other end knows the secret.
pub(super) struct Channel {
    pub writer: FrameWriter,
    pub reader: FrameReader,
    pub socket: Arc<TcpStream>,
}

impl Channel {
    /// Runs the handshake, within the socket's own timeouts.
    pub fn open(socket: Arc<TcpStream>, key: &Key, side: Side) -> Result<Channel, HandshakeError> {
        let builder = Builder::new(PROTOCOL.parse()?).prologue(PROLOGUE)?.psk(0, &key.0)?;
        let mut state =
            if side == Side::Caller { builder.build_initiator() } else { builder.build_responder() }?;
        let mut message = [0; 2 * HANDSHAKE_BYTES];
        while !state.is_handshake_finished() {
            if state.is_my_turn() {
                let length = state.write_message(&[], &mut message)?;
                write_plain(&socket, &message[..length])?;
                continue;
            }
            let frame = read_frame(&mut &*socket, &mut message[..HANDSHAKE_BYTES])?;
            if frame == REFUSAL {
                return Err(HandshakeError::WrongSecret);
            }
            if let Err(error) = state.read_message(frame, &mut []) {
                if side == Side::Caller || frame.len() < HANDSHAKE_BYTES {
                    return Err(error.into());
                }
                write_plain(&socket, REFUSAL)?;
                return Err(HandshakeError::WrongSecret);
            }
        }
        let cipher = Arc::new(state.into_stateless_transport_mode()?);
        let end = || End { cipher: Arc::clone(&cipher), nonce: 0, frame: vec![0; 2 + usize::from(u16::MAX)] };
        let writer = FrameWriter { end: end(), socket: Arc::clone(&socket) };
        let reader = FrameReader { end: end(), socket: BufReader::new(Shared(Arc::clone(&socket))) };
        Ok(Channel { writer, reader, socket })
    }
}

/// One direction's state. Frames are numbered, so none can be dropped, repeated or reordered unseen.
struct End {
    cipher: Arc<StatelessTransportState>,
    nonce: u64,
    frame: Vec<u8>,
}

/// The sending half of a [`Channel`].
pub(super) struct FrameWriter {
    end: End,
    socket: Arc<TcpStream>,
}

impl FrameWriter {
    /// Sends at most [`MOST_BYTES`] as one frame.
    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        let End { cipher, nonce, frame } = &mut self.end;
        let length = cipher.write_message(*nonce, bytes, &mut frame[2..]).map_err(io::Error::other)?;
        *nonce += 1;
        frame[..2].copy_from_slice(&(length as u16).to_be_bytes());
        (&*self.socket).write_all(&frame[..2 + length])
    }
}

/// The receiving half of a [`Channel`].
pub(super) struct FrameReader {
    end: End,
    socket: BufReader<Shared>,
}

impl FrameReader {
    /// The next frame's bytes.
    pub fn receive(&mut self) -> io::Result<Vec<u8>> {
        let End { cipher, nonce, frame } = &mut self.end;
        let sealed = read_frame(&mut self.socket, frame)?;
        let mut bytes = vec![0; sealed.len()];
        let length = cipher
            .read_message(*nonce, sealed, &mut bytes)
            .map_err(|_| io::Error::other("its data was altered on the way"))?;
        *nonce += 1;
        bytes.truncate(length);
        Ok(bytes)
    }
}

/// Reads a socket that other threads write, with no second file descriptor.
struct Shared(Arc<TcpStream>);

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self.0).read(buffer)
    }
}

fn write_plain(mut socket: &TcpStream, bytes: &[u8]) -> io::Result<()> {
    socket.write_all(&[&(bytes.len() as u16).to_be_bytes(), bytes].concat())
}

fn read_frame<'a>(socket: &mut impl Read, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    let mut length = [0; 2];
    socket.read_exact(&mut length)?;
    let frame = buffer
        .get_mut(..usize::from(u16::from_be_bytes(length)))
        .ok_or_else(|| io::Error::other("another program answers there"))?;
    socket.read_exact(frame)?;
    Ok(frame)
}

/// A socket's error, in the user's words.
pub(super) fn explain(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => "it does not answer".into(),
        io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset => "it closed the connection".into(),
        _ => error.to_string(),
    }
}
