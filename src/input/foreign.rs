//! Formats that posts come in and that are not read, told by their first bytes so that a message can name them.

/// The bytes that open a file, and what to say about it.
const SIGNATURES: [(&[u8], &str); 22] = [
    (b"7z\xBC\xAF\x27\x1C", "it is a 7z archive; unpack it first"),
    (b"Rar!\x1A\x07", "it is a RAR archive; unpack it first"),
    (b"\x04\x22\x4D\x18", "it is compressed with LZ4; unpack it first"),
    (b"\xFF\x06\x00\x00sNaPpY", "it is compressed with Snappy; unpack it first"),
    (b"\xD0\xCF\x11\xE0", "it is an old or encrypted Office file, such as .xls; save it as .xlsx or CSV"),
    (b"SQLite format 3\0", "it is an SQLite database; export the table as CSV"),
    (b"ARROW1\0", "it is an Arrow or Feather file; write it as Parquet"),
    (b"Obj\x01", "it is an Avro file; write it as Parquet or JSON lines"),
    (b"ORC\x0A", "it is an ORC file; write it as Parquet"),
    (b"\x89HDF", "it is an HDF5 file; write the table as Parquet or CSV"),
    (b"\x80\x04\x95", "it is a Python pickle; write it as Parquet, CSV or JSON lines"),
    (b"\x80\x05\x95", "it is a Python pickle; write it as Parquet, CSV or JSON lines"),
    (b"X\n\0\0\0", "it is an RDS file of R; write it as CSV or Parquet"),
    (b"RDX2\nX\n", "it is an RData file; write the table as CSV or Parquet"),
    (b"RDX3\nX\n", "it is an RData file; write the table as CSV or Parquet"),
    (b"<stata_dta>", "it is a Stata file; export it as CSV"),
    (b"$FL2@(#)", "it is an SPSS file; export it as CSV"),
    (b"WARC/1.", "it is a web archive (WARC); extract the posts as JSON lines"),
    (b"%PDF-", "it is a PDF document"),
    (b"\xFF\xD8\xFF", "it is a picture"),
    (b"\x89PNG", "it is a picture"),
    (b"GIF89a", "it is a picture"),
];

/// What the file that opens with `head` is and what to do with it, if it is in a known format that is not read.
pub fn describe(head: &[u8]) -> Option<&'static str> {
    // After its length, a CAR file has a CBOR map of its roots and its version.
    let is_car = [b"\xA2\x65roots".as_slice(), b"\xA2\x67version", b"\xA1\x67version"]
        .iter()
        .any(|map| head.get(1..).is_some_and(|rest| rest.starts_with(map)));
    if is_car {
        return Some("it is a CAR file, such as a Bluesky repository; list its records as JSON first");
    }
    SIGNATURES.iter().find(|(signature, _)| head.starts_with(signature)).map(|&(_, description)| description)
}
