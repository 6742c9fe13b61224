//! Keeps a command whose output is a file from overwriting any file that it reads.
//!
//! The paths come from the parsed command line, so an option that is added later is covered too.
//! A job whose `--out` is a folder checks that itself.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::ArgMatches;
use parquet::file::metadata::ParquetMetaDataReader;

use crate::Result;
use crate::disk::require_not_input;
use crate::senses::SavedModel;

const LABEL_COLUMNS: [&str; 4] = ["id", "target", "sense", "confidence"];

/// Refuses a command line whose output file is one of its inputs, or lies in an input folder.
pub fn require_inputs_spared(matches: &ArgMatches) -> Result<()> {
    let Some((command, given)) = matches.subcommand() else { return Ok(()) };
    let written: &[&str] = match command {
        "generate" => &["out", "gold", "targets_file"],
        // It has a stricter rule of its own: it replaces nothing but a tagger.
        "train-tagger" => &[],
        _ => &["out"],
    };
    let (mut outputs, mut inputs) = (Vec::new(), Vec::new());
    for option in given.ids().map(clap::Id::as_str) {
        let paths = given.try_get_many::<PathBuf>(option).ok().flatten().into_iter().flatten().cloned();
        match option {
            _ if written.contains(&option) => outputs.extend(paths.filter(|path| path != "-")),
            "temp_dir" => {}
            "model" => {
                inputs
                    .extend(paths.flat_map(|model| [model.join(SavedModel::FILE), model.join("names.toml")]));
            }
            "stopwords" => inputs.extend(given.get_raw(option).into_iter().flatten().map(PathBuf::from)),
            _ => inputs.extend(paths),
        }
    }
    for output in outputs.into_iter().filter(|output| output.is_file()) {
        // `label . --out labels.csv` can be repeated: its earlier output is no part of the folder's posts.
        let is_earlier = is_output_of(command, &output);
        let inputs: Vec<&Path> =
            inputs.iter().map(PathBuf::as_path).filter(|input| !(is_earlier && input.is_dir())).collect();
        require_not_input(&[output], &inputs, None)?;
    }
    Ok(())
}

/// Whether the file at `path` is empty, or begins as the output of `command` does.
fn is_output_of(command: &str, path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let mut start = Vec::new();
    if (&file).take(4096).read_to_end(&mut start).is_err() {
        return false;
    }
    let start = String::from_utf8_lossy(&start);
    let Some(line) = start.lines().next() else { return true };
    match command {
        "label" if line.starts_with("PAR1") => {
            ParquetMetaDataReader::new().parse_and_finish(&file).is_ok_and(|table| {
                let columns = table.file_metadata().schema_descr().columns();
                columns.iter().map(|column| column.name()).take(LABEL_COLUMNS.len()).eq(LABEL_COLUMNS)
            })
        }
        "label" if line.starts_with('{') => {
            LABEL_COLUMNS.iter().all(|column| line.contains(&format!("\"{column}\":")))
        }
        "label" => line.starts_with(&LABEL_COLUMNS.join(",")),
        "graph" => line == "source,target,weight" || start.contains("\n<graphml "),
        "tune" => line.starts_with("# The best of "),
        _ => false,
    }
}
