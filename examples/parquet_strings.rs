//! Compares senseflow's reader of Parquet strings with the `parquet` crate's own, on one core.
//!
//! Give it a file whose columns are strings with the names `id`, `text` and `created_at`:
//!
//!     cargo run --release --example parquet_strings posts.parquet

use std::error::Error;
use std::fs::File;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cpu_time::ThreadTime;
use parquet::column::reader::ColumnReader;
use parquet::file::reader::{FileReader, SerializedFileReader};
use senseflow::input::{Inputs, ReadOptions, Share};

const ROUNDS: usize = 15;
const ROWS_AT_ONCE: usize = 2048;

type Outcome = Result<(), Box<dyn Error>>;

/// Taking a chunk copies its strings into one buffer. Parsing it would go on to make posts of them.
fn ours(path: &Path) -> Outcome {
    let inputs = Inputs::open(&[path.into()], &ReadOptions::default(), &Share::default())?;
    let mut reader = inputs.reader();
    while let Some(chunk) = reader.next_chunk()? {
        black_box(chunk);
    }
    Ok(())
}

/// The same copying, from the values that the crate hands out.
fn theirs(path: &Path) -> Outcome {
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

fn main() -> Outcome {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("name a Parquet file")?);
    for (name, read) in [("senseflow", ours as fn(&Path) -> Outcome), ("the parquet crate", theirs)] {
        let mut best = Duration::MAX;
        for _ in 0..ROUNDS {
            let start = ThreadTime::now();
            read(&path)?;
            best = best.min(start.elapsed());
        }
        println!("{name}: {:.1} ms of CPU, the best of {ROUNDS}", best.as_secs_f64() * 1e3);
    }
    Ok(())
}
