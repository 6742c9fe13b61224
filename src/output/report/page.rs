//! Puts the page together, as a file or for `senseflow review`.
//!
//! The script builds the page from text nodes and never parses HTML. Should that ever slip, the
//! page's content security policy lets nothing else run or reach another server.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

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
    out.write_all(assemble(data, &SAVED).as_bytes())
}

/// The page with the means to edit, which ask the server that it came from.
pub fn live_page(data: &Value) -> String {
    assemble(data, &LIVE)
}

/// The data of the page in an output folder.
pub fn read_data(folder: &Path) -> Result<Value> {
    let path = folder.join(FILE);
    let page = std::fs::read_to_string(&path).doing("read", &path)?;
    let data = page.split_once(DATA_TAG).and_then(|(_, rest)| rest.split('<').next());
    serde_json::from_str(data.unwrap_or_default()).doing("read", &path)
}

fn assemble(data: &impl Serialize, additions: &Additions) -> String {
    // With no `<` in it, nothing in the data can end its element.
    let data = serde_json::to_string(data).expect("plain data").replace('<', "\\u003c");
    // A hash of the data is a nonce that the data cannot know, and keeps the page reproducible.
    let nonce = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(data.as_bytes()));
    let page = PAGE
        .replace("{nonce}", &nonce)
        .replace("{connect}", additions.connect)
        .replace("{style}", &[STYLE, additions.style].concat())
        .replace("{script}", &[&PARTS, additions.scripts, &[APP]].concat().join("\n"));
    let (before, after) = page.split_once("{data}").expect("the page has a place for the data");
    [before, &data, after].concat()
}
