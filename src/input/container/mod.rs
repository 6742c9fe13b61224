//! Removes the compression, containers and text encoding from a file. Each is recognised by its
//! content.
//!
//! Nothing here knows what a post is.

mod bzip2;
mod content;
mod encoding;
mod gzip;
mod members;
mod origin;
pub mod tar;
pub mod workbook;
pub mod zip;

use std::io::{self, BufReader};
use std::sync::Arc;
use std::sync::atomic::Ordering;

pub use content::{Blob, Content, Metered, Stream};
pub use encoding::{decode, decode_document};
pub use members::{Data, Member, Members};
pub use origin::Origin;

use super::limits;
use crate::sync::lock;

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

/// Takes off every layer of compression, and counts them in `layers`.
pub fn decompress(
    mut content: Content,
    origin: &Arc<Origin>,
    layers: &mut u32,
) -> io::Result<(Magic, Content)> {
    loop {
        if *layers > limits::LAYERS {
            let cause = format!("it is packed more than {} times over; unpack it first", limits::LAYERS);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        let magic = Magic::of(&content.peek(Magic::BYTES));
        let packed = |content: Content| BufReader::with_capacity(1 << 16, content.into_stream());
        let stream: Stream = match magic {
            Magic::Gzip => Box::new(gzip::Decoder::new(packed(content))),
            Magic::Bzip2 => {
                let decoder = bzip2::Decoder::new(content.into_stream());
                let mut helped = lock(&origin.bzip2);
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
        *layers += 1;
        content = Content::Stream(guarded(stream, origin));
    }
}

/// The size of the decompression window, the past output that is kept in memory, for a file that
/// starts with `head`. Only zstd's can be large, so any other format gives 0.
pub fn window(head: &[u8]) -> u64 {
    const SINGLE_SEGMENT: u8 = 0x20;
    match *head {
        [0x28, 0xB5, 0x2F, 0xFD, flags, size, ..] if flags & SINGLE_SEGMENT == 0 => 1 << (10 + (size >> 3)),
        _ => zstd::zstd_safe::get_frame_content_size(head).ok().flatten().unwrap_or(0),
    }
}

/// Guards against decompression bombs: fails once the file has unpacked to more than any real one
/// would.
fn guarded(stream: Stream, origin: &Arc<Origin>) -> Stream {
    let origin = origin.clone();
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

/// If `path` is a later commit in a Delta table's log, the reason why that table cannot be read.
pub fn stale_rows(path: &str) -> Option<&'static str> {
    let (_, name) = path.rsplit_once("_delta_log/")?;
    let version: u64 = name.split('.').next()?.parse().ok()?;
    if version == 0 {
        return None;
    }
    Some(
        "it is a Delta table with several versions, so its files may hold rows that were deleted or replaced; \
         export it as plain Parquet or, if rows were only ever added, name its .parquet files",
    )
}
