//! Takes the layers off a file: compression, containers and the text encoding. Each is told by its content.

mod bzip2;
mod content;
mod gzip;
mod members;
mod tar;
mod text;
mod zip;

use std::io::{self, BufReader};
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub use self::bzip2::Blocks;
pub use content::{Blob, Content, Metered, Stream};
use members::Container;
pub use text::{decode, sniff_text};

use super::account::Cause;
use super::format::parquet;
use super::limits;
use super::schedule::lock;
use super::sniff::{self, Sniffed};
use super::source::{Buffer, Company, Place, Source, Step, unread};
use crate::Result;

/// What a file's first bytes say that it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Magic {
    Gzip,
    Bzip2,
    Zstd,
    Xz,
    Tar,
    Zip,
    Parquet,
    Text,
}

impl Magic {
    /// How many bytes [`Magic::of`] wants.
    pub const BYTES: usize = 512;

    pub fn of(head: &[u8]) -> Magic {
        match head {
            [0x1F, 0x8B, ..] => Magic::Gzip,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..] | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, ..] => {
                Magic::Bzip2
            }
            // The second is a skippable frame, with which pzstd begins.
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Magic::Zstd,
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Magic::Xz,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Magic::Zip,
            [b'P', b'A', b'R', b'1', 0x15, ..] => Magic::Parquet,
            _ if tar::is_header(head) => Magic::Tar,
            _ => Magic::Text,
        }
    }
}

/// Starts to read a file or member. It fails only if the user named a file that cannot hold posts.
pub fn open(content: Content, mut place: Place) -> Result<Box<dyn Source>> {
    let unpacked = decompress(content, &mut place);
    let place = Arc::new(place);
    let container = |members| Ok(Box::new(Container::new(members, place.clone())) as Box<dyn Source>);
    let opened = unpacked.and_then(|(magic, content)| {
        Ok(match magic {
            Magic::Tar => container(tar::members(content)),
            Magic::Zip => container(zip::members(content.into_blob()?)?),
            Magic::Parquet => parquet::open(content.into_blob()?, place.clone()),
            _ => text::open(content, place.clone()),
        })
    });
    opened.unwrap_or_else(|error| Ok(unread(&place, cause_of(&error), error)))
}

/// Takes off every layer of compression.
pub fn decompress(mut content: Content, place: &mut Place) -> io::Result<(Magic, Content)> {
    loop {
        if place.layers > limits::LAYERS {
            let cause = format!("it is packed more than {} times over; unpack it first", limits::LAYERS);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        let magic = Magic::of(&content.peek(Magic::BYTES));
        let packed = |content: Content| BufReader::with_capacity(1 << 16, content.into_stream());
        let stream: Stream = match magic {
            Magic::Gzip => Box::new(gzip::Decoder::new(packed(content))),
            Magic::Bzip2 => {
                let decoder = bzip2::Decoder::new(content.into_stream());
                let mut helped = lock(&place.origin.bzip2);
                helped.retain(|blocks| blocks.strong_count() > 0);
                helped.push(Arc::downgrade(&decoder.blocks));
                Box::new(decoder)
            }
            Magic::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(packed(content))),
            Magic::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(packed(content))?;
                decoder.window_log_max(31)?; // Reddit's dumps need the largest window.
                Box::new(decoder)
            }
            _ => return Ok((magic, content)),
        };
        place.layers += 1;
        content = Content::Stream(guarded(stream, place));
    }
}

/// About the bytes of past text that a decompressor keeps for a file that opens with `head`. Only zstd's can be many.
pub fn window(head: &[u8]) -> u64 {
    const SINGLE_SEGMENT: u8 = 0x20;
    match *head {
        [0x28, 0xB5, 0x2F, 0xFD, flags, size, ..] if flags & SINGLE_SEGMENT == 0 => 1 << (10 + (size >> 3)),
        _ => zstd::zstd_safe::get_frame_content_size(head).ok().flatten().unwrap_or(0),
    }
}

/// Stops a decompressor when its file has unpacked to more than any real one would.
fn guarded(stream: Stream, place: &Place) -> Stream {
    let origin = place.origin.clone();
    Box::new(Metered(stream, move |length| {
        let limit = limits::unpacked_bytes(origin.size.load(Ordering::Relaxed));
        if origin.unpacked.fetch_add(length, Ordering::Relaxed) > limit {
            let cause =
                "it unpacks to over 1 GiB and over 500 times its size; if that is right, unpack it first";
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        Ok(())
    }))
}

/// Why a stream ended early: a limit, or damage.
fn cause_of(error: &io::Error) -> Cause {
    if error.kind() == io::ErrorKind::FileTooLarge { Cause::Refused } else { Cause::Damaged }
}

/// How many files of a folder or container are looked into to learn what it holds.
pub const SAMPLED: usize = 64;

/// What Spark, Hive, Arrow, Dask and Delta Lake keep beside a data set's files. Not every name that starts with
/// an underscore is one of them: a file may be named after an account, and many accounts' names start so.
const BOOKKEEPING: [&str; 10] = [
    "_metadata",
    "_common_metadata",
    "_SUCCESS",
    "_temporary",
    "_spark_metadata",
    "_delta_log",
    "_change_data",
    "_impala_insert_staging",
    "_symlink_format_manifest",
    "__MACOSX",
];
/// The same, with a number after them.
const NUMBERED_BOOKKEEPING: [&str; 4] = ["_committed_", "_started_", "_tmp.", "_task_tmp."];

/// Whether a file is a tool's own: `.git`, `.DS_Store`, macOS's side files, or a data set's bookkeeping.
pub fn is_hidden(name: &str) -> bool {
    name.split('/').any(|part| {
        part.starts_with('.') && part != "." && part != ".."
            || BOOKKEEPING.contains(&part)
            || NUMBERED_BOOKKEEPING.iter().any(|start| part.starts_with(start))
    })
}

/// Whether files with these names, some of which are at hand, hold structured posts.
pub fn company<'a>(
    mut names: impl Iterator<Item = &'a str>,
    mut sample: impl Iterator<Item = (Content, Place)>,
) -> Company {
    let is_structured = |(content, mut place): (Content, Place)| match decompress(content, &mut place) {
        Ok((Magic::Text, content)) => {
            let mut text = Content::Stream(decode(content.into_stream(), &place.rules));
            match sniff_text(&mut text, &place) {
                // An empty file says nothing about its neighbours.
                Sniffed::Records(start) => {
                    !start.layout.is_prose() && !text.peek(Magic::BYTES).trim_ascii().is_empty()
                }
                other => matches!(other, Sniffed::Senseval),
            }
        }
        other => matches!(other, Ok((Magic::Parquet, _))),
    };
    if names.any(has_structured_name) || sample.any(is_structured) {
        Company::Structured
    } else {
        Company::Prose
    }
}

fn has_structured_name(name: &str) -> bool {
    ["json", "jsonl", "ndjson", "parquet", "xml", "js"].contains(&&*sniff::extension(name))
}

/// A source that is opened by its first step, under its own lock and no other.
pub fn lazily(open: impl FnOnce() -> Result<Box<dyn Source>> + Send + 'static) -> Box<dyn Source> {
    struct Lazy<F>(Option<F>, Box<dyn Source>);

    impl<F: FnOnce() -> Result<Box<dyn Source>> + Send> Source for Lazy<F> {
        fn step(&mut self, buffer: &mut Buffer) -> Result<Step> {
            if let Some(open) = self.0.take() {
                self.1 = open()?;
            }
            self.1.step(buffer)
        }
    }

    Box::new(Lazy(Some(open), Box::new(None)))
}
