//! Tables that are not posts, such as gold senses and examples.

use std::path::Path;

use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use crate::Result;
use crate::error::Doing;
use crate::input::{Row, read_fields, without_panic};

/// As [`read_fields`], but the file may be Parquet too.
pub fn read_table(path: &Path, columns: &[&str], sink: &mut dyn FnMut(&Row) -> Result<()>) -> Result<bool> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("parquet")) {
        read_parquet(path, columns, sink)
    } else {
        read_fields(path, columns, sink)
    }
}

/// As [`read_fields`], for a Parquet file. A row's number stands for its line.
pub fn read_parquet(path: &Path, columns: &[&str], sink: &mut dyn FnMut(&Row) -> Result<()>) -> Result<bool> {
    let file = std::fs::File::open(path).doing("read", path)?;
    let reader = without_panic(|| SerializedFileReader::new(file)).doing("read", path)?;
    let mut records = without_panic(|| reader.get_row_iter(None)).doing("read", path)?;
    for line in 1.. {
        let Some(record) = without_panic(|| records.next().transpose()).doing("read", path)? else { break };
        let values = |column: &&str| {
            let found = record.get_column_iter().find(|(name, _)| name.eq_ignore_ascii_case(column));
            found.map(|(_, field)| values_of(field)).unwrap_or_default()
        };
        sink(&Row { line, fields: columns.iter().map(values).collect() })?;
    }
    let fields = reader.metadata().file_metadata().schema().get_fields();
    Ok(fields.iter().any(|field| columns.iter().any(|column| field.name().eq_ignore_ascii_case(column))))
}

fn values_of(field: &Field) -> Vec<String> {
    match field {
        Field::Null => Vec::new(),
        Field::Str(text) => Vec::from_iter((!text.is_empty()).then(|| text.clone())),
        Field::ListInternal(list) => list.elements().iter().flat_map(values_of).collect(),
        other => vec![other.to_string()],
    }
}

/// pandas saves 7 as `7.0` in a column with gaps. Past 15 digits a float has lost the number.
pub fn whole_number(value: &str) -> &str {
    let is_exact = |digits: &&str| digits.len() <= 15 && digits.parse::<i64>().is_ok();
    value.strip_suffix(".0").filter(is_exact).unwrap_or(value)
}
