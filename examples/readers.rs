//! Compares senseflow's readers of JSON, CSV and Parquet strings with those of the usual crates, on one core.
//!
//! Give it `.jsonl`, `.csv` and `.parquet` files of posts. A Parquet file's columns must all be strings.
//!
//!     cargo run --release --example readers posts.jsonl posts.csv posts.parquet

use std::borrow::Cow;
use std::error::Error;
use std::fs::File;
use std::hint::black_box;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use cpu_time::ThreadTime;
use parquet::column::reader::ColumnReader;
use parquet::file::reader::{FileReader, SerializedFileReader};
use senseflow::input::{Account, Chunk, Inputs, ReadOptions, Share};

const ROUNDS: usize = 15;
const ROWS_AT_ONCE: usize = 2048;

type Outcome = Result<(), Box<dyn Error>>;
type Reader = fn(&Path) -> Outcome;

fn each_chunk(path: &Path, mut visit: impl FnMut(Chunk) -> senseflow::Result<()>) -> Outcome {
    let inputs = Inputs::open(&[path.into()], &ReadOptions::default(), &Share::default())?;
    let mut reader = inputs.reader();
    while let Some(chunk) = reader.next_chunk()? {
        visit(chunk)?;
    }
    Ok(())
}

/// This does more than the crates are asked to: it parses times, and applies each platform's rules.
fn our_posts(path: &Path) -> Outcome {
    let mut account = Account::default();
    each_chunk(path, |chunk| chunk.parse(&mut account, &mut |record| _ = black_box(record)))
}

/// Taking a chunk copies its strings into one buffer. Parsing it would go on to make posts of them.
fn our_strings(path: &Path) -> Outcome {
    each_chunk(path, |chunk| {
        black_box(chunk);
        Ok(())
    })
}

#[derive(serde::Deserialize)]
struct Fields<'a> {
    #[serde(borrow)]
    id: &'a serde_json::value::RawValue,
    #[serde(borrow)]
    text: Cow<'a, str>,
    created_at: Option<&'a str>,
}

fn with_serde_json(path: &Path) -> Outcome {
    let (mut lines, mut line) = (BufReader::with_capacity(1 << 18, File::open(path)?), String::new());
    while lines.read_line(&mut line)? > 0 {
        let Fields { id, text, created_at } = serde_json::from_str(&line)?;
        black_box((id, text, created_at));
        line.clear();
    }
    Ok(())
}

fn with_csv(path: &Path) -> Outcome {
    let mut reader = csv::ReaderBuilder::new().buffer_capacity(1 << 18).from_path(path)?;
    let mut record = csv::StringRecord::new();
    while reader.read_record(&mut record)? {
        black_box(&record);
    }
    Ok(())
}

/// The same copying as [`our_strings`], from the values that the crate hands out.
fn with_parquet(path: &Path) -> Outcome {
    let file = SerializedFileReader::new(File::open(path)?)?;
    let (mut levels, mut values, mut bytes, mut ends) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for index in 0..file.num_row_groups() {
        let group = file.get_row_group(index)?;
        for column in 0..group.num_columns() {
            let ColumnReader::ByteArrayColumnReader(mut reader) = group.get_column_reader(column)? else {
                return Err("every column must hold strings".into());
            };
            while reader.read_records(ROWS_AT_ONCE, Some(&mut levels), None, &mut values)?.0 > 0 {
                for value in values.drain(..) {
                    bytes.extend_from_slice(value.data());
                    ends.push(bytes.len());
                }
                black_box((&bytes, &ends));
                levels.clear();
                bytes.clear();
                ends.clear();
            }
        }
    }
    Ok(())
}

fn best_milliseconds(read: Reader, path: &Path) -> Result<f64, Box<dyn Error>> {
    let mut best = Duration::MAX;
    for _ in 0..ROUNDS {
        let start = ThreadTime::now();
        read(path)?;
        best = best.min(start.elapsed());
    }
    Ok(best.as_secs_f64() * 1e3)
}

fn main() -> Outcome {
    for path in std::env::args_os().skip(1).map(PathBuf::from) {
        let (ours, name, theirs): (Reader, &str, Reader) = match path.extension().and_then(|end| end.to_str())
        {
            Some("jsonl") => (our_posts, "serde_json", with_serde_json),
            Some("csv") => (our_posts, "csv", with_csv),
            Some("parquet") => (our_strings, "parquet", with_parquet),
            _ => return Err("name .jsonl, .csv or .parquet files".into()),
        };
        let (ours, theirs) = (best_milliseconds(ours, &path)?, best_milliseconds(theirs, &path)?);
        println!("{}: senseflow {ours:.0} ms of CPU, {name} {theirs:.0} ms", path.display());
    }
    Ok(())
}
