//! Text in any encoding to UTF-8.

use encoding_rs::Encoding;

use super::{Content, Stream};

/// The same text in UTF-8, without a byte order mark. Text that is taken for UTF-8 passes unchecked.
pub fn decode(stream: Stream, encoding: Option<&'static Encoding>) -> Stream {
    let mut builder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    Box::new(builder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(stream))
}

/// As [`decode`], but XML may declare its own encoding. A byte order mark comes first, then the
/// `given` encoding, then the declaration.
pub fn decode_document(mut content: Content, given: Option<&'static Encoding>) -> Content {
    let head = content.peek(256);
    let encoding = if Encoding::for_bom(&head).is_some() { None } else { given.or_else(|| declared(&head)) };
    Content::Stream(decode(content.into_stream(), encoding))
}

/// The encoding in `<?xml version="1.0" encoding="iso-8859-1"?>`, unless it is UTF-8.
fn declared(head: &[u8]) -> Option<&'static Encoding> {
    let mut reader = quick_xml::Reader::from_reader(head.trim_ascii_start());
    let quick_xml::events::Event::Decl(declaration) = reader.read_event().ok()? else { return None };
    let encoding = Encoding::for_label_no_replacement(declaration.encoding()?.ok()?.as_bytes())?;
    // A declaration that could be read byte by byte is not in UTF-16, whatever it says.
    if encoding.output_encoding() == encoding_rs::UTF_8 { None } else { Some(encoding) }
}
