//! One JSON object that is too large to be a record, such as an outbox or a Telegram export, as a stream of the items
//! of its lists of posts.
//!
//! The rest of the object is dropped but for its line ends, so that items keep their lines. A Telegram message means
//! nothing without its chat, so each comes out as a chat of its own: `{"type":…,"id":…,"messages":[MESSAGE]}`.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use super::wrappers;
use crate::input::limits;

/// A field outside the items is kept up to this length, which is enough for its name and for a chat's type or id.
const FIELD_BYTES: usize = 256;

/// Whether `start` opens an object that has a list of posts with an item in it.
pub fn has_items(start: &[u8]) -> bool {
    let (mut scanner, mut output) = (Scanner::default(), Vec::new());
    if !start.trim_ascii_start().starts_with(b"{") {
        return false;
    }
    for &byte in start {
        scanner.take(byte, &mut output);
        if scanner.item_depth > 0 {
            return !scanner.has_ended;
        }
    }
    false
}

/// Reads the items of the object that opens a stream, and then the rest of the stream as it is.
pub struct Items<R> {
    input: BufReader<R>,
    scanner: Scanner,
    output: Cursor<Vec<u8>>,
}

impl<R: Read> Items<R> {
    pub fn new(input: R) -> Items<R> {
        Items {
            input: BufReader::with_capacity(1 << 16, input),
            scanner: Scanner::default(),
            output: Cursor::default(),
        }
    }
}

impl<R: Read> Read for Items<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.output.fill_buf()?.is_empty() {
            let bytes = self.input.fill_buf()?;
            match (bytes.len(), self.scanner.has_ended) {
                (0, true) => return Ok(0),
                (0, false) => return Err(io::Error::new(io::ErrorKind::UnexpectedEof, "it is cut short")),
                _ if self.scanner.levels.len() > limits::DEPTH => {
                    return Err(io::Error::other("it is nested too deep"));
                }
                (length, _) => {
                    self.output.set_position(0);
                    let output = self.output.get_mut();
                    output.clear();
                    bytes.iter().for_each(|&byte| self.scanner.take(byte, output));
                    self.input.consume(length);
                }
            }
        }
        self.output.read(buffer)
    }
}

/// An object or array that is open, outside the items.
enum Level {
    /// An object, with its fields `type` and `id` as they are spelled, or an array of no interest.
    Other(Vec<u8>),
    /// A list of posts.
    Posts,
    /// A chat's messages, with what goes before each.
    Messages(Vec<u8>),
}

#[derive(Default)]
struct Scanner {
    levels: Vec<Level>,
    /// The start of the current field, without white space, as in `"id":7`.
    field: Vec<u8>,
    /// How many brackets of the current item are open.
    item_depth: usize,
    in_string: bool,
    is_escaped: bool,
    has_ended: bool,
}

impl Scanner {
    #[inline]
    fn take(&mut self, byte: u8, output: &mut Vec<u8>) {
        let is_text = self.in_string;
        if !self.is_escaped && byte == b'"' {
            self.in_string = !self.in_string;
        }
        self.is_escaped = is_text && !self.is_escaped && byte == b'\\';
        if self.item_depth == 0 && !self.has_ended {
            return self.take_outside(byte, is_text, output);
        }
        output.push(byte);
        match byte {
            _ if is_text || self.has_ended => {}
            b'{' | b'[' => self.item_depth += 1,
            b'}' | b']' => {
                self.item_depth -= 1;
                if self.item_depth == 0 && matches!(self.levels.last(), Some(Level::Messages(_))) {
                    output.extend(b"]}");
                }
            }
            _ => {}
        }
    }

    fn take_outside(&mut self, byte: u8, is_text: bool, output: &mut Vec<u8>) {
        if is_text || !b"{}[],".contains(&byte) {
            if byte == b'\n' {
                output.push(byte);
            } else if (is_text || byte > b' ') && self.field.len() < FIELD_BYTES {
                self.field.push(byte);
            }
            return;
        }
        let field = std::mem::take(&mut self.field);
        let name = field
            .split(|&byte| byte == b'"')
            .nth(1)
            .and_then(|name| str::from_utf8(name).ok())
            .unwrap_or_default();
        let depth = self.levels.len();
        match (byte, self.levels.last_mut()) {
            (b'{', Some(list @ (Level::Posts | Level::Messages(_)))) => {
                if let Level::Messages(chat) = list {
                    output.extend(&*chat);
                }
                output.push(byte);
                self.item_depth = 1;
            }
            (b'[', Some(Level::Other(kept))) if name == "messages" => {
                let chat = [b"{", &kept[..], b"\"messages\":["].concat();
                self.levels.push(Level::Messages(chat));
            }
            (b'[', _) if depth == 1 && wrappers::is_list(name) => self.levels.push(Level::Posts),
            (b'{' | b'[', _) if depth <= limits::DEPTH => self.levels.push(Level::Other(Vec::new())),
            (b',', Some(Level::Other(kept)))
                if ["type", "id"].contains(&name) && kept.len() + field.len() < FIELD_BYTES =>
            {
                kept.extend(field.iter().chain(b","));
            }
            (b'}' | b']', _) if depth <= limits::DEPTH => {
                self.levels.pop();
                self.has_ended = self.levels.is_empty();
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(json: &str) -> io::Result<String> {
        io::read_to_string(Items::new(json.as_bytes()))
    }

    #[test]
    fn items_come_out_on_their_own_lines_and_messages_in_their_chats() {
        let outbox = "{\"a\": [{\"items\": [{}]}], \"b\": \"[{\\\"\",\n\"items\": [{\"c\": [\"}\\\\\"]},\n{}]}\n{\"next\": 1}";
        assert_eq!(items(outbox).unwrap(), "\n{\"c\": [\"}\\\\\"]}\n{}\n{\"next\": 1}");
        let chats =
            r#"{"list": [{"name": "n", "type": "t", "id": 7, "messages": [{"id": 1}]}, {"messages": [{}]}]}"#;
        assert_eq!(items(chats).unwrap(), r#"{"type":"t","id":7,"messages":[{"id": 1}]}{"messages":[{}]}"#);
        assert!(items("{\"items\": [{},").is_err());
        assert!(has_items(chats.as_bytes()) && !has_items(br#"{"text": "{\"items\": [{", "tags": [{}]"#));
    }
}
