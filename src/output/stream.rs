//! Streams input through a [`Labeller`] on several threads, in bounded memory.

use std::sync::{Mutex, mpsc};

use crate::Result;
use crate::corpus::carried;
use crate::input::{Account, Chunk, Identity, Inputs, Post, Record};
use crate::label::{Keep, Labelled, Labeller, Labelling};
use crate::label::{LabelRow, SenseScore};
use crate::output::{LabelEncoder, LabelWriter};

/// The most words in an explanation.
const REASONS: usize = 5;

/// How posts are labelled, and which are written.
#[derive(Clone, Copy, Debug)]
pub struct LabelStream<'a> {
    /// The senses.
    pub labeller: &'a Labeller,
    /// The only senses whose posts are written.
    pub keep: Option<&'a Keep>,
    /// Whether only the records that name their target are labelled.
    pub named_only: bool,
    /// The number of threads that label.
    pub workers: usize,
}

/// What a stream held.
#[derive(Clone, Debug, Default)]
pub struct Streamed {
    /// What became of every record.
    pub account: Account,
    /// The posts read.
    pub posts: u64,
    /// The rows written.
    pub rows: u64,
    /// The notices of deletions and edits, which a stream cannot apply.
    pub notices: u64,
}

impl LabelStream<'_> {
    /// Labels all of `inputs`, and writes the rows in the order in which one reader meets the posts.
    pub fn run(&self, inputs: &Inputs, writer: &mut LabelWriter) -> Result<Streamed> {
        let encoder = writer.encoder();
        // A worker queues a place for a chunk's rows as it takes the chunk. The queue's bound is the back-pressure.
        let (queue, places) = mpsc::sync_channel::<mpsc::Receiver<Vec<u8>>>(2 * self.workers);
        let reader = Mutex::new(inputs.reader());
        let work = |queue: mpsc::SyncSender<_>| -> Result<Streamed> {
            let mut worker = Worker::new(self, &encoder);
            loop {
                let mut reader = reader.lock().expect("no reader panics");
                let (place, waiting) = mpsc::channel();
                let Some(chunk) = reader.next_chunk()? else { return Ok(worker.streamed) };
                if queue.send(waiting).is_err() {
                    return Ok(worker.streamed);
                }
                drop(reader);
                // If the writer has stopped, it has an error to report.
                let _ = place.send(worker.label(chunk)?);
            }
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> =
                std::iter::repeat_n(queue, self.workers).map(|queue| scope.spawn(|| work(queue))).collect();
            let mut chunks = places.into_iter().map_while(|place| place.recv().ok());
            let written =
                chunks.try_for_each(|rows| writer.write_encoded(&rows).and_then(|()| writer.flush()));
            drop(chunks);
            let mut all = Streamed::default();
            for worker in workers {
                let part = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
                all.account.merge(part.account);
                all.posts += part.posts;
                all.rows += part.rows;
                all.notices += part.notices;
            }
            written.map(|()| all)
        })
    }
}

/// The cell of the `because` column.
pub fn explanation(label: &Labelled<'_>) -> String {
    let reasons = label.because().into_iter().take(REASONS);
    reasons.map(|(word, share)| format!("{word}:{share:.2}")).collect::<Vec<_>>().join(" ")
}

struct Worker<'a> {
    stream: &'a LabelStream<'a>,
    encoder: &'a LabelEncoder,
    labelling: Labelling<'a>,
    scores: Vec<SenseScore>,
    streamed: Streamed,
}

impl<'a> Worker<'a> {
    fn new(stream: &'a LabelStream<'a>, encoder: &'a LabelEncoder) -> Worker<'a> {
        let labelling = stream.labeller.worker();
        Worker { stream, encoder, labelling, scores: Vec::new(), streamed: Streamed::default() }
    }

    fn label(&mut self, chunk: Chunk) -> Result<Vec<u8>> {
        let (mut rows, mut account) = (Vec::new(), std::mem::take(&mut self.streamed.account));
        let mut outcome = Ok(());
        chunk.parse(&mut account, &mut |record| match record {
            Record::Post(post) if outcome.is_ok() => outcome = self.label_post(&post, &mut rows),
            Record::Post(_) => {}
            Record::Deleted(_) | Record::Superseded { .. } => self.streamed.notices += 1,
        })?;
        self.streamed.account = account;
        outcome.map(|()| rows)
    }

    fn label_post(&mut self, post: &Post<'_>, rows: &mut Vec<u8>) -> Result<()> {
        self.streamed.posts += 1;
        if self.stream.named_only && post.target.is_none() {
            return Ok(());
        }
        self.labelling.label_post(post, |label| {
            if self.stream.keep.is_some_and(|keep| !keep.has(&label)) {
                return;
            }
            let id = match post.identity {
                Identity::Id(id) => id,
                Identity::Position { file, record, .. } => &format!("{file}:{record}"),
            };
            if self.encoder.scores {
                label.scores(&mut self.scores);
            }
            let because = if self.encoder.because { explanation(&label) } else { String::new() };
            let mut values = String::new();
            carried::pack(post.extra, &mut values);
            let row =
                LabelRow { scores: &self.scores, carried: &values, ..label.row(id, post.time, post.text) };
            self.encoder.encode_explained(&row, &because, rows);
            self.streamed.rows += 1;
        })
    }
}
