//! The members of a zip file.

use std::io::{self, BufReader};

use zip::{CompressionMethod as Method, ZipArchive};

use super::Blob;
use super::members::{Data, Member, Members};

pub fn members(blob: Blob) -> io::Result<Members> {
    let mut archive = ZipArchive::new(BufReader::with_capacity(512, blob.clone()))?;
    let (indices, mut room) = (0..archive.len(), blob.size);
    let mut member = move |index| -> io::Result<Option<Member>> {
        let file = archive.by_index_raw(index)?;
        let packed = blob.slice(file.data_start().ok_or(io::ErrorKind::InvalidData)?, file.compressed_size());
        let overlaps = packed.size > room;
        room = room.saturating_sub(packed.size);
        let data = match file.compression() {
            _ if overlaps => Data::Unreadable("the members overlap, as in a zip bomb"),
            _ if file.encrypted() => Data::Unreadable("it is encrypted; unpack it first"),
            method @ (Method::DEFLATE | Method::DEFLATE64) => {
                Data::Deflated { packed, wide: method == Method::DEFLATE64, checksum: file.crc32() }
            }
            Method::STORE | Method::BZIP2 | Method::ZSTD | Method::XZ => Data::Stored(packed),
            _ => Data::Unreadable("it is packed by a rare method, such as LZMA; unpack it first"),
        };
        Ok(file.is_file().then_some(Member {
            name: file.name()?.into_owned(),
            size: file.compressed_size(),
            data,
        }))
    };
    Ok(Box::new(indices.filter_map(move |index| member(index).transpose())))
}
