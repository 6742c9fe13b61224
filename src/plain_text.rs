//! Reads text that is not posts: UTF-8, or what a byte order mark says.

use std::convert::Infallible;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use crate::error::Doing;
use crate::{Error, Result};

/// The most that is read of a file of settings.
const MAX_BYTES: u64 = 64 << 20;

fn decoded(source: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(source)
}

/// A file of settings, such as a config file or a host file.
pub fn read_text(path: &Path) -> Result<String> {
    let file = std::fs::File::open(path).doing("read", path)?;
    std::io::read_to_string(decoded(file).take(MAX_BYTES)).doing("read", path)
}

/// Calls `each` with every line of a source and its number.
pub fn for_each_line(
    source: impl Read,
    name: &Path,
    mut each: impl FnMut(&str, usize) -> Result<()>,
) -> Result<()> {
    let mut number = 0;
    for bytes in BufReader::new(decoded(source)).split(b'\n') {
        let bytes = bytes.doing("read", name)?;
        for line in bytes.strip_suffix(b"\r").unwrap_or(&bytes).split(|&byte| byte == b'\r') {
            number += 1;
            let not_text =
                |_| Error::Failed(format!("{}:{number}: not UTF-8; save the text as UTF-8", name.display()));
            each(str::from_utf8(line).map_err(not_text)?, number)?;
        }
    }
    Ok(())
}

/// Settings are kept as JSON, which holds no other path. Taking a `str` has clap refuse the others.
pub fn utf8_path(path: &str) -> Result<PathBuf, Infallible> {
    Ok(path.into())
}
