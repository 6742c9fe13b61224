//! A co-occurrence graph as CSV or GraphML.
//!
//! A word is escaped once, by [`GraphFormat::cell`], and edges are then put together from cells
//! on any number of threads.

use std::io::{BufWriter, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Destination;
use super::escape::push_cell;
use crate::Result;
use crate::error::Doing;

const GRAPHML_HEAD: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="label" for="node" attr.name="label" attr.type="string"/>
<key id="posts" for="node" attr.name="posts" attr.type="long"/>
<key id="sense" for="node" attr.name="sense" attr.type="int"/>
<key id="sense_name" for="node" attr.name="sense_name" attr.type="string"/>
<key id="weight" for="edge" attr.name="weight" attr.type="double"/>
<graph edgedefault="undirected">
"#;

/// The formats that a graph is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum GraphFormat {
    /// A table of edges: source,target,weight
    Csv,
    /// Nodes and edges, for Gephi and NetworkX
    Graphml,
}

impl GraphFormat {
    /// The format that a file's name suggests.
    pub fn of(path: &Path) -> GraphFormat {
        let ends_in = |end: &str| path.extension().is_some_and(|other| other.eq_ignore_ascii_case(end));
        if ends_in("graphml") || ends_in("xml") { GraphFormat::Graphml } else { GraphFormat::Csv }
    }

    /// Appends `word` as [`GraphFormat::edge`] wants it.
    pub fn cell(self, word: &str, out: &mut Vec<u8>) {
        match self {
            GraphFormat::Csv => push_cell(word, out),
            GraphFormat::Graphml => out.extend_from_slice(xml_text(word).as_bytes()),
        }
    }

    /// Appends the edge between two cells.
    #[inline]
    pub fn edge(self, source: &[u8], target: &[u8], weight: u64, out: &mut Vec<u8>) {
        let mut digits = itoa::Buffer::new();
        let weight = digits.format(weight).as_bytes();
        match self {
            GraphFormat::Csv => {
                for (cell, then) in [(source, b','), (target, b','), (weight, b'\n')] {
                    out.extend_from_slice(cell);
                    out.push(then);
                }
            }
            GraphFormat::Graphml => {
                let (open, close) = (b"\"><data key=\"weight\">", b"</data></edge>\n");
                for piece in [b"<edge source=\"", source, b"\" target=\"", target, open, weight, close] {
                    out.extend_from_slice(piece);
                }
            }
        }
    }
}

/// Writes one graph: its nodes, then its edges.
pub struct GraphWriter {
    format: GraphFormat,
    out: BufWriter<Box<dyn Write + Send>>,
    destination: Destination,
}

impl GraphWriter {
    /// Starts a graph that is to replace `path`, or to go to standard output for `-`.
    pub fn create(path: &Path, format: GraphFormat) -> Result<GraphWriter> {
        let (destination, out) = Destination::open(path)?;
        let mut writer = GraphWriter { format, out: BufWriter::with_capacity(1 << 16, out), destination };
        let head = if format == GraphFormat::Csv { "source,target,weight\n" } else { GRAPHML_HEAD };
        writer.write_encoded(head.as_bytes())?;
        Ok(writer)
    }

    /// Declares a word, with its number of posts and its sense's id and name. CSV has no place for nodes.
    pub fn node(&mut self, word: &str, posts: u64, sense: Option<(u32, &str)>) -> Result<()> {
        if self.format == GraphFormat::Csv {
            return Ok(());
        }
        let word = xml_text(word);
        let sense = sense.map_or(String::new(), |(id, name)| {
            format!(r#"<data key="sense">{id}</data><data key="sense_name">{}</data>"#, xml_text(name))
        });
        let data = format!(r#"<data key="label">{word}</data><data key="posts">{posts}</data>{sense}"#);
        self.write_encoded(format!("<node id=\"{word}\">{data}</node>\n").as_bytes())
    }

    /// Writes edges that [`GraphFormat::edge`] has encoded.
    pub fn write_encoded(&mut self, edges: &[u8]) -> Result<()> {
        self.out.write_all(edges).doing("write", &self.destination.name)
    }

    /// Ends the graph and puts it in place.
    pub fn finish(mut self) -> Result<()> {
        if self.format == GraphFormat::Graphml {
            self.write_encoded(b"</graph>\n</graphml>\n")?;
        }
        self.out.flush().doing("write", &self.destination.name)?;
        self.destination.commit()
    }
}

/// XML 1.0 has no way to write most control codes, not even as references.
fn xml_text(text: &str) -> String {
    quick_xml::escape::escape(text)
        .replace(|letter| matches!(letter, ..' ' | '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(name: &str, words: [&str; 2]) -> String {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        let format = GraphFormat::of(&path);
        let mut writer = GraphWriter::create(&path, format).unwrap();
        let [mut source, mut target, mut edge] = [vec![], vec![], vec![]];
        for (word, cell) in words.iter().zip([&mut source, &mut target]) {
            writer.node(word, 9, Some((1, "<b>\0"))).unwrap();
            format.cell(word, cell);
        }
        format.edge(&source, &target, 7, &mut edge);
        writer.write_encoded(&edge).unwrap();
        assert!(!path.exists());
        writer.finish().unwrap();
        std::fs::read_to_string(path).unwrap()
    }

    #[test]
    fn words_stay_text() {
        assert_eq!(written("g.csv", ["=1+1", "a,b"]), "source,target,weight\n'=1+1,\"a,b\",7\n");
        let xml = written("g.GraphML", ["at&t", "\"/><x"]);
        assert!(xml.contains(r#"<edge source="at&amp;t" target="&quot;/&gt;&lt;x"><data key="weight">7<"#));
        assert!(xml.contains(">&lt;b&gt;\u{fffd}<") && xml.ends_with("</graphml>\n"));
    }
}
