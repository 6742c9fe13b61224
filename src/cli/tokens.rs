//! `senseflow tokens`.

use std::num::NonZeroUsize;
use std::sync::mpsc::sync_channel;
use std::{io, iter, thread};

use super::{Outcome, print};
use crate::plain_text::for_each_line;
use crate::terminal::for_terminal;
use crate::text::{Explained, Explainer, TextDefaults, TextOptions};
use crate::{Error, Result};

/// The most lines that one thread explains at a time.
const LINES_A_THREAD: usize = 1024;
/// The widths of the table's columns, but for the last.
const WIDTHS: [usize; 4] = [20, 10, 4, 20];

/// Show how text on standard input is tokenised, tagged and filtered
///
/// Each line is a post. Without options it is read with stop words for a filter.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  echo \"Milan's #fashion week opens\" | senseflow tokens --filter pos")]
pub struct Args {
    /// Print a JSON array for each line, in place of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    text: TextOptions,
}

fn write_row(out: &mut Vec<u8>, cells: [&str; 5]) {
    let [first @ .., last] = cells.map(for_terminal);
    for (cell, width) in first.iter().zip(WIDTHS) {
        out.extend(cell.as_bytes());
        out.resize(out.len() + width.saturating_sub(cell.chars().count()) + 1, b' ');
    }
    out.extend(last.as_bytes());
    out.push(b'\n');
}

/// A row for each lexeme, and an empty line after each post.
fn table(explainer: &mut Explainer, posts: &[String]) -> Vec<u8> {
    let mut out = Vec::new();
    for post in posts {
        explainer.explain(post, |Explained { text, kind, tag, token, kept }| {
            let (token, kept) = (token.unwrap_or("-"), kept.unwrap_or("-"));
            write_row(&mut out, [text, kind.into(), tag.encode_utf8(&mut [0; 4]), token, kept]);
        });
        out.push(b'\n');
    }
    out
}

/// An array for each post.
fn json(explainer: &mut Explainer, posts: &[String]) -> Vec<u8> {
    let mut out = Vec::new();
    for post in posts {
        out.push(b'[');
        explainer.explain(post, |lexeme| {
            serde_json::to_writer(&mut out, &lexeme).expect("plain data");
            out.push(b',');
        });
        out.pop_if(|last| *last == b',');
        out.extend(b"]\n");
    }
    out
}

pub fn run(args: Args) -> Result<Outcome> {
    let reading = args.text.resolve(TextDefaults::default())?;
    let threads = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    let mut explainers = Vec::new();
    let show = if args.json { json } else { table };
    if !args.json {
        let mut header = Vec::new();
        write_row(&mut header, ["TEXT", "KIND", "TAG", "TOKEN", "KEPT AS"]);
        print(header)?;
    }
    let (sender, lines) = sync_channel(threads * LINES_A_THREAD);
    let reader = thread::spawn(move || {
        for_each_line(io::stdin(), "standard input".as_ref(), |line, _| {
            sender.send(line.to_owned()).map_err(|_| Error::Cancelled)
        })
    });
    // A batch is whatever has arrived, so a line that is typed is answered at once.
    while let Ok(first) = lines.recv() {
        let posts: Vec<String> =
            iter::once(first).chain(lines.try_iter()).take(threads * LINES_A_THREAD).collect();
        let parts = posts.chunks(LINES_A_THREAD);
        explainers.resize_with(explainers.len().max(parts.len()), || Explainer::new(&reading));
        thread::scope(|scope| {
            let start = |(explainer, part)| scope.spawn(move || show(explainer, part));
            let running: Vec<_> = explainers.iter_mut().zip(parts).map(start).collect();
            running.into_iter().try_for_each(|part| print(part.join().expect("explaining cannot fail")))
        })?;
    }
    reader.join().expect("reading does not panic")?;
    Ok(Outcome::Done)
}
