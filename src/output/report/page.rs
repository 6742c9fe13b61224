//! Puts the page together, as a file or for `senseflow review`.
//!
//! The script builds the page from text nodes and never parses HTML. Should that ever slip, the
//! page's content security policy lets nothing else run or reach another server.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3Default;

use crate::Result;
use crate::error::Doing;

/// The page's name in an output folder.
const FILE: &str = "report.html";

const PAGE: &str = include_str!("page.html");
/// What stands before the data in [`PAGE`].
const DATA_TAG: &str = r#"<script id="data" type="application/json">"#;
const STYLE: &str = include_str!("style.css");
const PARTS: [&str; 7] = [
    include_str!("elements.js"),
    include_str!("theme.js"),
    include_str!("posts.js"),
    include_str!("graph.js"),
    include_str!("timeline.js"),
    include_str!("target.js"),
    include_str!("account.js"),
];
/// It comes last, as it draws the page.
const APP: &str = include_str!("app.js");

/// What a kind of page has besides.
struct Additions {
    style: &'static str,
    scripts: &'static [&'static str],
    /// The servers that it may ask, as its security policy names them.
    connect: &'static str,
}

const SAVED: Additions = Additions { style: "", scripts: &[], connect: "'none'" };
const LIVE: Additions = Additions {
    style: include_str!("live/style.css"),
    scripts: &[
        include_str!("live/session.js"),
        include_str!("live/dialogs.js"),
        include_str!("live/questions.js"),
        include_str!("live/reader.js"),
    ],
    connect: "'self'",
};

pub fn write(data: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    assemble(data, &SAVED, out)
}

/// The page with the means to edit, which ask the server that it came from.
pub fn live_page(data: &Value) -> String {
    let mut page = Vec::new();
    assemble(data, &LIVE, &mut page).expect("a vector takes any bytes");
    String::from_utf8(page).expect("its parts are text")
}

/// The data of the page in an output folder.
pub fn read_data(folder: &Path) -> Result<Value> {
    let path = folder.join(FILE);
    let page = std::fs::read_to_string(&path).doing("read", &path)?;
    let data = page.split_once(DATA_TAG).and_then(|(_, rest)| rest.split('<').next());
    serde_json::from_str(data.unwrap_or_default()).doing("read", &path)
}

fn assemble(data: &impl Serialize, additions: &Additions, out: &mut dyn Write) -> io::Result<()> {
    // A hash of the data is a nonce that the data cannot know, and keeps the page reproducible.
    // The data can be large, so it is written twice and not copied.
    let mut hasher = Xxh3Default::new();
    write_data(data, &mut hasher)?;
    let nonce = format!("{:032x}", hasher.digest128());
    let page = PAGE
        .replace("{nonce}", &nonce)
        .replace("{connect}", additions.connect)
        .replace("{style}", &[STYLE, additions.style].concat())
        .replace("{script}", &[&PARTS, additions.scripts, &[APP]].concat().join("\n"));
    let (before, after) = page.split_once("{data}").expect("the page has a place for the data");
    out.write_all(before.as_bytes())?;
    write_data(data, out)?;
    out.write_all(after.as_bytes())
}

fn write_data(data: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    Ok(serde_json::to_writer(WithoutTags(out), data)?)
}

/// Escapes every `<` of some JSON, so that nothing in it can end its element.
struct WithoutTags<'a>(&'a mut dyn Write);

impl Write for WithoutTags<'_> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        let mut from = 0;
        for at in memchr::memchr_iter(b'<', json) {
            self.0.write_all(&json[from..at])?;
            self.0.write_all(br"\u003c")?;
            from = at + 1;
        }
        self.0.write_all(&json[from..])?;
        Ok(json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
