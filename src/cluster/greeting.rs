//! What two processes compare before they work together.
//!
//! Greetings are JSON, and keep their shape from version to version, so that any two versions can
//! tell each other that they differ.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Shape;
use super::noise::{Channel, MOST_BYTES, Side};

/// How much of a setting a message quotes.
const QUOTED_LETTERS: usize = 200;
const QUOTED_SETTINGS: usize = 5;

/// This process's number, and the named settings that every other process must share.
pub(super) struct Terms {
    process: usize,
    settings: BTreeMap<String, String>,
    digests: BTreeMap<String, u64>,
}

#[derive(Serialize, Deserialize)]
struct Greeting {
    process: usize,
    /// The process that a caller expects to find.
    seeks: Option<usize>,
    /// A hash of each setting, as a list of input files can run to megabytes. Values are sent only
    /// where hashes differ.
    digests: BTreeMap<String, u64>,
}

/// A process that knows the secret, after the settings were compared.
pub(super) struct Peer {
    pub process: usize,
    /// What keeps the two from working together.
    pub differences: Vec<String>,
}

impl Terms {
    pub fn new(shape: Shape, agreement: Vec<(String, String)>) -> Terms {
        let mut settings = BTreeMap::from([
            ("the version of senseflow".into(), env!("CARGO_PKG_VERSION").into()),
            ("the number of hosts".into(), shape.processes.to_string()),
            ("--workers".into(), shape.workers.to_string()),
        ]);
        for (name, value) in agreement {
            settings
                .entry(name)
                .and_modify(|values: &mut String| *values += &format!("\n{value}"))
                .or_insert(value);
        }
        let digest = |value: &str| xxhash_rust::xxh3::xxh3_64(value.as_bytes());
        let digests = settings.iter().map(|(name, value)| (name.clone(), digest(value))).collect();
        Terms { process: shape.process, settings, digests }
    }

    /// Compares terms with the other end. The caller names the process that it `seeks`.
    pub fn greet(&self, channel: &mut Channel, seeks: Option<usize>) -> io::Result<Peer> {
        let side = if seeks.is_some() { Side::Caller } else { Side::Listener };
        let own = Greeting { process: self.process, seeks, digests: self.digests.clone() };
        let other = exchange(channel, side, &own)?;
        let names: BTreeSet<&String> = own.digests.keys().chain(other.digests.keys()).collect();
        let differs = |name: &&String| own.digests.get(*name) != other.digests.get(*name);
        let names: Vec<&String> = names.into_iter().filter(differs).take(QUOTED_SETTINGS).collect();
        let mut differences = Vec::new();
        if !names.is_empty() {
            let ours: Vec<String> =
                names.iter().map(|&name| self.settings.get(name).cloned().unwrap_or_default()).collect();
            let theirs = exchange(channel, side, &ours)?;
            for (name, (ours, theirs)) in names.iter().zip(ours.iter().zip(&theirs)) {
                let (ours, theirs) = first_difference(ours, theirs);
                differences.push(format!(
                    "{name}: process {} has {ours}, process {} has {theirs}",
                    own.process, other.process
                ));
            }
        }
        for (seeker, found) in [(&own, &other), (&other, &own)] {
            if let Some(sought) = seeker.seeks
                && sought != found.process
            {
                differences.push(format!(
                    "the order of the hosts: process {} stands where {sought} should",
                    found.process
                ));
            }
        }
        Ok(Peer { process: other.process, differences })
    }
}

/// Sends a value and receives the other end's. They take turns, so neither blocks on a full socket.
fn exchange<T: Serialize + DeserializeOwned>(channel: &mut Channel, side: Side, value: &T) -> io::Result<T> {
    let json = serde_json::to_vec(value)?;
    let mut send = || json.chunks(MOST_BYTES).chain([&[][..]]).try_for_each(|part| channel.writer.send(part));
    if side == Side::Caller {
        send()?;
    }
    let mut received = Vec::new();
    loop {
        match channel.reader.receive()? {
            part if part.is_empty() => break,
            part => received.extend(part),
        }
    }
    if side == Side::Listener {
        send()?;
    }
    Ok(serde_json::from_slice(&received)?)
}

/// The first line in which two values differ, from shortly before the place where they do.
fn first_difference(ours: &str, theirs: &str) -> (String, String) {
    let shared = ours.bytes().zip(theirs.bytes()).take_while(|(a, b)| a == b).count();
    let shared = &ours[..ours.floor_char_boundary(shared)];
    let ends_line = |value: &str| value[shared.len()..].chars().next().is_none_or(|next| next == '\n');
    let line =
        if ends_line(ours) && ends_line(theirs) { shared.len() } else { shared.rfind('\n').unwrap_or(0) };
    let start = line.max(shared.floor_char_boundary(shared.len().saturating_sub(QUOTED_LETTERS / 2)));
    let quote = |value: &str| {
        let rest = value[start..].strip_prefix('\n').unwrap_or(&value[start..]);
        match rest.lines().next() {
            Some(line) => format!("`{}`", line.chars().take(QUOTED_LETTERS).collect::<String>()),
            None if start == 0 => "nothing".into(),
            None => "nothing more".into(),
        }
    };
    (quote(ours), quote(theirs))
}

#[cfg(test)]
mod tests {
    use super::first_difference;

    #[test]
    fn quotes_the_line_that_differs() {
        for (ours, theirs, expected) in [
            ("0.97", "0.9", ("`0.97`", "`0.9`")),
            ("a 1\nb 2\nc 3", "a 1\nb 5\nc 3", ("`b 2`", "`b 5`")),
            ("a 1", "a 1\nb 2", ("nothing more", "`b 2`")),
            ("a 1\n", "a 1\nb 2\n", ("nothing more", "`b 2`")),
            ("", "é", ("nothing", "`é`")),
            ("è", "é", ("`è`", "`é`")),
        ] {
            let quoted = first_difference(ours, theirs);
            assert_eq!((quoted.0.as_str(), quoted.1.as_str()), expected);
        }
    }

    #[test]
    fn quotes_the_part_of_a_long_line_that_differs() {
        let start = "ж".repeat(1000);
        let (ours, theirs) = first_difference(&format!("{start}one"), &format!("{start}two"));
        assert!(ours.ends_with("жone`") && theirs.ends_with("жtwo`") && ours.len() < 200);
    }
}
