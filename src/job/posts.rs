//! The live posts themselves.

use std::collections::HashSet;
use std::io::Write;
use std::sync::Mutex;

use serde::Serialize;

use super::plan::agreement_on;
use super::run::on_workers;
use super::source::{Source, total_account};
use super::summary::note_ledger;
use super::{Job, Report};
use crate::corpus::{LIVE, Row, Shard};
use crate::dataflow::{CorpusEdit, Engine, Intake, Ledger, Workspace, program};
use crate::error::Doing;
use crate::{Error, Result};

#[derive(Serialize)]
struct Line<'a> {
    id: Option<&'a str>,
    text: &'a str,
    retweet: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    created_at: Option<String>,
    #[serde(skip_serializing_if = "str::is_empty")]
    target: &'a str,
    /// What labels.csv calls a post with no id.
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<&'a str>,
}

impl Job {
    /// Writes the live posts to `out` as JSON lines. With one worker they come in the order of the input.
    pub fn posts(&self, out: impl Write + Send + 'static) -> Result<Report> {
        let shape = self.resources.cluster.shape()?;
        if shape.processes > 1 {
            return Err(Error::Usage("`posts` runs in one process".into()));
        }
        let (memory, out) = (self.resources.memory(shape, None)?, Mutex::new(out));
        let (source, window) = (Source::open(self, &self.settings.read, shape, None)?, self.settings.window);
        let reports = on_workers(self, agreement_on(&self.settings), move |worker, abort| {
            let (workspace, intake) = (
                Workspace { memory: memory.clone(), resident: false },
                Intake { window, ..Intake::default() },
            );
            let (mut engine, ()) = Engine::new(worker, abort, workspace, |context, inputs| {
                program::posts(context, inputs, intake)
            });
            let report = read_and_settle(&mut engine, &source, ())?;
            print(&engine.live().shard, |lines| {
                let mut out = out.lock().expect("no writer panics");
                out.write_all(lines).and_then(|()| out.flush()).doing("write", "the posts")
            })?;
            Ok(report)
        });
        Ok(reports?.swap_remove(0))
    }
}

/// Reads the input and settles it, in epochs that make the `idle` request. Returns the report on it at worker 0.
pub fn read_and_settle<R: Clone>(engine: &mut Engine<'_, R>, source: &Source, idle: R) -> Result<Report> {
    source.feed(engine, &HashSet::new())?;
    engine.close_batch();
    let ledger = engine.settle(CorpusEdit::default(), || idle.clone())?;
    let ours = engine.take_account();
    let mut report = Report { account: total_account(engine, &ours)?, ..Report::default() };
    note_ledger(&Ledger::sum(engine.report(&ledger)?), &mut report);
    Ok(report)
}

fn print(shard: &Shard, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let mut lines = Vec::new();
    for live in &shard.segments {
        let opened = live.segment.open()?;
        let view = opened.view();
        for row in live.rows(LIVE).filter(|row| view.flags[*row] & Row::NOTICE == 0) {
            let row = view.row(row)?;
            let unnamed = row.flags & Row::UNNAMED != 0;
            let line = Line {
                id: (!unnamed).then_some(row.id),
                text: row.text,
                retweet: row.flags & Row::RETWEET != 0,
                created_at: row
                    .dated()
                    .and_then(|time| jiff::Timestamp::from_second(time).ok())
                    .map(|time| time.to_string()),
                target: row.target,
                record: unnamed.then_some(row.id),
            };
            serde_json::to_writer(&mut lines, &line).expect("plain data");
            lines.push(b'\n');
            if lines.len() > 1 << 18 {
                write(&lines)?;
                lines.clear();
            }
        }
    }
    write(&lines)
}
