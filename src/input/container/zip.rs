//! The members of a zip file.

use std::io::{self, BufReader};

use zip::{CompressionMethod as Method, ZipArchive};

use super::Blob;
use super::members::{Data, Member, Members};

/// The members by which office documents, which are zip files too, are told apart, and what to say of them.
const DOCUMENTS: [(&str, &str); 4] = [
    ("xl/workbook.bin", "it is a binary Excel workbook; save it as .xlsx or CSV"),
    ("META-INF/manifest.xml", "it is an OpenDocument file; save a spreadsheet as .xlsx or CSV"),
    ("word/document.xml", "it is a Word document"),
    ("ppt/presentation.xml", "it is a PowerPoint presentation"),
];

/// What a zip file is.
pub enum Zip {
    Archive(Members),
    /// An .xlsx file, with the parts that it is made of.
    Workbook(Members),
    /// Another office document, and what to say of it.
    Document(&'static str),
}

pub fn open(blob: Blob) -> io::Result<Zip> {
    let archive = ZipArchive::new(BufReader::with_capacity(512, blob.clone()))?;
    let has = |name: &str| archive.index_for_name(name).is_some();
    Ok(if has("xl/workbook.xml") {
        Zip::Workbook(members(archive, blob))
    } else if let Some((_, description)) = DOCUMENTS.iter().find(|(name, _)| has(name)) {
        Zip::Document(description)
    } else {
        Zip::Archive(members(archive, blob))
    })
}

fn members(mut archive: ZipArchive<BufReader<Blob>>, blob: Blob) -> Members {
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
        let member = Member { name: file.name()?.into_owned(), size: file.compressed_size(), data };
        Ok(if file.is_file() { Some(member) } else { None })
    };
    Box::new(indices.filter_map(move |index| member(index).transpose()))
}
