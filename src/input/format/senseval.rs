//! The XML of the Senseval lexical samples, and of SemEval-2010's task on word sense induction.
//!
//! Senseval has `<lexelt item="bank.n"><instance id="..."><context>`. SemEval names the elements themselves:
//! `<bank.n.test><bank.n.1>`.

use std::io::{self, BufRead, BufReader, Read, Take};

use quick_xml::events::{BytesStart, Event};

use crate::input::account::Cause;
use crate::input::container::Stream;
use crate::input::emit::{Draft, Emitter};
use crate::input::limits;

/// One use of a target.
#[derive(Default)]
pub struct Instance {
    line: u64,
    pub id: String,
    pub target: String,
    pub text: String,
}

/// Whether the markup that opens with `head` has instances.
pub fn is_senseval(head: &[u8]) -> bool {
    ["<lexelt", ".test>", ".train>"].iter().any(|mark| memchr::memmem::find(head, mark.as_bytes()).is_some())
}

pub fn emit(instances: &[Instance], out: &mut Emitter<'_>) {
    for Instance { line, id, target, text } in instances {
        (out.line, out.record) = (*line, out.record + 1);
        out.post(&Draft { id, text: text.trim(), target, ..Draft::default() });
    }
}

/// Counts the lines that the parser has taken.
struct Lines(BufReader<Take<Stream>>, u64);

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

impl BufRead for Lines {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.0.fill_buf()
    }

    fn consume(&mut self, length: usize) {
        self.1 += memchr::memchr_iter(b'\n', &self.0.buffer()[..length]).count() as u64;
        self.0.consume(length);
    }
}

/// Streams the instances of one document.
pub struct Document {
    reader: quick_xml::Reader<Lines>,
    target: String,
    depth: usize,
}

impl Document {
    pub fn new(stream: Stream) -> Document {
        let mut reader = quick_xml::Reader::from_reader(Lines(BufReader::new(stream.take(0)), 1));
        // The tasks' files are more SGML than XML: they have bare ampersands and HTML's entities.
        reader.config_mut().allow_dangling_amp = true;
        Document { reader, target: String::new(), depth: 0 }
    }

    /// The line that the parser has come to.
    pub fn line(&self) -> u64 {
        self.reader.get_ref().1
    }

    /// The id of the instance that `element` opens, if it opens one.
    fn enter(&mut self, element: &BytesStart<'_>) -> Option<String> {
        let attribute = |name| {
            let value = element.try_get_attribute(name).ok().flatten().map(|attribute| attribute.value);
            html_escape::decode_html_entities(&value.unwrap_or_default()).into_owned()
        };
        let name = element.name().into_inner();
        if name == "lexelt" {
            self.target = attribute("item");
        } else if let Some(target) = name.strip_suffix(".test").or_else(|| name.strip_suffix(".train")) {
            self.target = target.to_owned();
        } else if name == "instance" {
            return Some(attribute("id"));
        } else if name.strip_prefix(&self.target).is_some_and(|number| number.starts_with('.')) {
            return Some(name.to_owned());
        }
        None
    }

    /// The next instance, none at the end, or why the rest cannot be read.
    pub fn next_instance(&mut self) -> Result<Option<Instance>, (Cause, String)> {
        self.reader.get_mut().0.get_mut().set_limit(limits::RECORD_BYTES as u64);
        let (mut bytes, mut open) = (Vec::new(), None::<(usize, Instance)>);
        loop {
            bytes.clear();
            let event = self.reader.read_event_into(&mut bytes);
            match (event, &mut open) {
                _ if self.reader.get_ref().0.get_ref().limit() == 0 => {
                    return Err((Cause::LongRecord, String::new()));
                }
                _ if self.depth > limits::DEPTH => return Err((Cause::Deep, String::new())),
                (Err(quick_xml::Error::Encoding(_)), _) => {
                    return Err((Cause::Encoding, "the rest is not read".into()));
                }
                (Err(error), _) => return Err((Cause::Xml, error.to_string())),
                (Ok(Event::Eof), _) if self.depth > 0 => return Err((Cause::Xml, "it is cut short".into())),
                (Ok(Event::Eof), _) => return Ok(None),
                (Ok(Event::Start(element)), None) => {
                    self.depth += 1;
                    let (line, id) = (self.line(), self.enter(&element));
                    open = id.map(|id| {
                        (self.depth, Instance { line, id, target: self.target.clone(), text: String::new() })
                    });
                }
                (Ok(Event::Start(element)), Some((_, instance))) => {
                    self.depth += 1;
                    instance.part_sentences(element.name().into_inner());
                }
                (Ok(Event::End(element)), _) => {
                    self.depth = self.depth.saturating_sub(1);
                    match &mut open {
                        Some((depth, _)) if self.depth < *depth => {
                            return Ok(open.map(|(_, instance)| instance));
                        }
                        Some((_, instance)) => instance.part_sentences(element.name().into_inner()),
                        None => {}
                    }
                }
                (Ok(Event::Text(text)), Some((_, instance))) => instance.text += &text.xml10_content(),
                (Ok(Event::CData(text)), Some((_, instance))) => instance.text += &text.xml10_content(),
                (Ok(Event::GeneralRef(name)), Some((_, instance))) => {
                    html_escape::decode_html_entities_to_string(
                        format!("&{};", name.xml10_content()),
                        &mut instance.text,
                    );
                }
                _ => {}
            }
        }
    }
}

impl Instance {
    /// Any element but `<head>`, which marks the target inside its sentence, stands between words.
    fn part_sentences(&mut self, element: &str) {
        if element != "head" && !self.text.ends_with(char::is_whitespace) {
            self.text.push(' ');
        }
    }
}
