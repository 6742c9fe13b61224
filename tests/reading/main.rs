//! The input stage through the library: formats, containers, sharing, limits and following.

mod bad_input;
mod containers;
mod data_sets;
mod following;
mod formats;
mod memory;
mod named_fields;
mod privacy;
mod sharing;
mod sites;
mod tables;
mod without_ids;
mod workbooks;

use std::io::Write;
use std::path::{Path, PathBuf};

use senseflow::input::{Account, Identity, Inputs, ReadOptions, Record, Share};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A record, owned.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Seen {
    /// The id, `FILE:RECORD`, or a notice such as `deleted 5`.
    name: String,
    text: String,
    time: Option<i64>,
    retweet: bool,
    origin: Option<String>,
    revision: u128,
    target: Option<String>,
    extra: Vec<String>,
    /// For a post with no id.
    position: Option<(u64, u64)>,
}

impl From<Record<'_>> for Seen {
    fn from(record: Record<'_>) -> Seen {
        let post = match record {
            Record::Post(post) => post,
            Record::Deleted(id) => return Seen { name: format!("deleted {id}"), ..Seen::default() },
            Record::Superseded { id, first } => {
                return Seen {
                    name: format!("superseded {id}"),
                    origin: Some(first.into()),
                    ..Seen::default()
                };
            }
        };
        let (name, position) = match post.identity {
            Identity::Id(id) => (id.to_owned(), None),
            Identity::Position { file, content, record } => {
                (format!("{file}:{record}"), Some((content, record)))
            }
        };
        let (origin, target) = (post.origin.map(Into::into), post.target.map(Into::into));
        Seen {
            name,
            text: post.text.into(),
            time: post.time,
            retweet: post.retweet,
            origin,
            revision: post.revision,
            target,
            extra: post.extra.to_vec(),
            position,
        }
    }
}

#[derive(Debug, Default)]
struct Outcome {
    records: Vec<Seen>,
    keys: Vec<u64>,
    account: Account,
}

impl Outcome {
    fn of(inputs: &Inputs) -> senseflow::Result<Outcome> {
        let (mut outcome, mut reader) = (Outcome::default(), inputs.reader());
        while let Some(chunk) = reader.next_chunk()? {
            outcome.keys.push(chunk.key());
            chunk.parse(&mut outcome.account, &mut |record| outcome.records.push(record.into()))?;
        }
        Ok(outcome)
    }

    fn names(&self) -> Vec<&str> {
        self.records.iter().map(|record| &*record.name).collect()
    }

    fn texts(&self) -> Vec<&str> {
        self.records.iter().map(|record| &*record.text).collect()
    }

    fn count(&self, group: &str, cause: &str) -> u64 {
        self.account.summary()["causes"][group][cause].as_u64().unwrap_or(0)
    }
}

fn try_read(paths: &[PathBuf], options: &ReadOptions) -> senseflow::Result<Outcome> {
    Outcome::of(&Inputs::open(paths, options, &Share::default())?.in_order())
}

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, bytes).unwrap();
    path
}

fn try_read_as(name: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> senseflow::Result<Outcome> {
    let folder = TempDir::new().unwrap();
    try_read(&[write(folder.path(), name, bytes)], options)
}

/// Reads `bytes` as a file called `name`.
fn read_as(name: &str, bytes: impl AsRef<[u8]>) -> Outcome {
    try_read_as(name, bytes, &ReadOptions::default()).unwrap()
}

fn read_json(records: &[Value]) -> Outcome {
    read_json_with(records, &ReadOptions::default())
}

fn read_json_with(records: &[Value], options: &ReadOptions) -> Outcome {
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    try_read_as("posts.jsonl", lines, options).unwrap()
}

/// A Mastodon status.
fn status(id: u64, visibility: &str) -> Value {
    let (id, uri) = (format!("11000000000000000{id}"), format!("https://a.invalid/{id}"));
    json!({"id": id, "uri": uri, "account": {}, "content": "<p>a kiwi</p>", "visibility": visibility})
}

fn json_lines(ids: std::ops::Range<usize>) -> String {
    ids.map(|id| format!("{{\"id\":\"{id}\",\"text\":\"post {id} {}\"}}\n", "word ".repeat(id % 40)))
        .collect()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn bzip2(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn tar(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in members {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Posts with ids from 0, a time in milliseconds and every seventh text null.
fn parquet(groups: usize, rows: usize) -> Vec<u8> {
    use parquet::data_type::{ByteArrayType, Int64Type};

    let schema = "message posts { required int64 id; optional binary text (UTF8); required int64 date (TIMESTAMP_MILLIS); }";
    let schema = parquet::schema::parser::parse_message_type(schema).unwrap();
    let mut writer =
        parquet::file::writer::SerializedFileWriter::new(Vec::new(), schema.into(), Default::default())
            .unwrap();
    for index in 0..groups {
        let ids: Vec<i64> = (index * rows..(index + 1) * rows).map(|id| id as i64).collect();
        let levels: Vec<i16> = ids.iter().map(|id| (id % 7 != 6).into()).collect();
        let texts: Vec<_> =
            ids.iter().filter(|&id| id % 7 != 6).map(|id| format!("post {id}").into_bytes().into()).collect();
        let mut group = writer.next_row_group().unwrap();
        for place in 0..3 {
            let mut column = group.next_column().unwrap().unwrap();
            match place {
                1 => column.typed::<ByteArrayType>().write_batch(&texts, Some(&levels), None),
                _ => column.typed::<Int64Type>().write_batch(&ids, None, None),
            }
            .unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}
