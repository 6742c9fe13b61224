//! Bounds on input, all far above anything real. docs/input.md and the messages in `account` state them.

/// The bytes of one record: a line, a row, or a page of an API's answers.
pub const RECORD_BYTES: usize = 32 << 20;
/// How far past [`RECORD_BYTES`] a line end is sought before the file is given up.
pub const RESYNC_BYTES: usize = 256 << 20;
/// The bytes of one post's text.
pub const TEXT_BYTES: usize = 1 << 20;
/// The words of one post, whose pairs the graph counts.
pub const WORDS: usize = 10_000;
/// The bytes of an id or a target's name.
pub const NAME_BYTES: usize = 1024;
/// JSON values or XML elements inside one another.
pub const DEPTH: usize = 512;
/// Layers of compression and containers around a file.
pub const LAYERS: u32 = 8;
/// A zip or Parquet file is read from its end, so one that arrives as a stream is held in memory.
pub const HELD_BYTES: u64 = 512 << 20;

/// How many bytes a file of `size` bytes may unpack to.
pub fn unpacked_bytes(size: u64) -> u64 {
    size.saturating_mul(500).max(1 << 30)
}

/// How much of a text is looked at to tell its format.
pub const HEAD_BYTES: usize = 1 << 16;
