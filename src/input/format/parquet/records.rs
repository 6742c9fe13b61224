//! Parquet that holds a platform's nested records. Flat columns cannot express their deletions and
//! edits, so each row is written out as JSON and read as that.

use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::reader::RowGroupReader;
use parquet::record::reader::{ReaderIter, TreeBuilder};
use parquet::record::{Field, Row};
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type, TypePtr};

use super::Decoded;
use crate::input::format::fields::Key;
use crate::input::format::named;
use crate::input::frame::{Buffer, Span};

/// Nested fields that delete, replace or complete posts.
const MARKS: [Key; 7] =
    [Key::Delete, Key::Commit, Key::Payload, Key::References, Key::EditIds, Key::EditHistory, Key::Meta];
/// Large parts of a record that are left out, except for the `protected` flag of a user.
const BULK: [&str; 6] = ["user", "author", "entities", "extended_entities", "embed", "quoted_status"];

/// Whether the rows are such records.
pub fn are_records(schema: &SchemaDescriptor) -> bool {
    let fields = schema.root_schema().get_fields();
    fields.iter().any(|field| field.is_group() && MARKS.contains(&Key::of(field.name())))
}

/// The fields to read: those that some platform knows, and the columns at the places `used`.
pub fn projection(schema: &SchemaDescriptor, used: Vec<usize>) -> Type {
    let used: Vec<TypePtr> = used.into_iter().map(|at| schema.column(at).self_type_ptr()).collect();
    let root = schema.root_schema();
    let wanted = |field: &TypePtr| pruned(field, Key::of(field.name()) != Key::Other, &used);
    Type::GroupType {
        basic_info: root.get_basic_info().clone(),
        fields: root.get_fields().iter().filter_map(wanted).collect(),
    }
}

/// The part of `field` to read, if there is any. Unless it `is_known` to a platform, that is only its `used` columns.
fn pruned(field: &TypePtr, is_known: bool, used: &[TypePtr]) -> Option<TypePtr> {
    let Type::GroupType { basic_info, fields } = &**field else {
        let is_wanted = is_known || used.iter().any(|column| Arc::ptr_eq(column, field));
        return if is_wanted { Some(field.clone()) } else { None };
    };
    let is_bulk = BULK.contains(&field.name());
    let wanted = |inner: &TypePtr| pruned(inner, is_known && (!is_bulk || inner.name() == "protected"), used);
    let fields: Vec<_> = fields.iter().filter_map(wanted).collect();
    if fields.is_empty() {
        return None;
    }
    Some(Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields }))
}

/// The rows of one row group.
pub struct Records {
    rows: ReaderIter,
}

impl Records {
    pub fn new(projection: SchemaDescPtr, group: &dyn RowGroupReader) -> Decoded<Records> {
        Ok(Records { rows: TreeBuilder::new().as_iter(projection, group)? })
    }

    /// Writes the next `count` rows into the buffer as JSON. `before` is the number of earlier rows
    /// in the file.
    pub fn read(&mut self, count: usize, before: u64, Buffer { bytes, spans }: &mut Buffer) -> Decoded<()> {
        for line in (1..=count as u64).map(|row| before.saturating_add(row)) {
            let row = self.rows.next().ok_or_else(|| ParquetError::EOF("it has too few rows".into()))??;
            let start = bytes.len();
            write_row(&row, bytes);
            super::check_size(bytes.len())?;
            spans.push(Span::new(start..bytes.len(), line));
        }
        Ok(())
    }
}

/// Appends `row` as a JSON object.
fn write_row(row: &Row, json: &mut Vec<u8>) {
    json.push(b'{');
    for (at, (name, field)) in row.get_column_iter().enumerate() {
        if at > 0 {
            json.push(b',');
        }
        serde_json::to_writer(&mut *json, name).expect("plain data");
        json.push(b':');
        write_field(name, field, json);
    }
    json.push(b'}');
}

fn write_field(name: &str, field: &Field, json: &mut Vec<u8>) {
    match field {
        Field::Null => json.extend(b"null"),
        Field::Group(row) => write_row(row, json),
        Field::ListInternal(list) => {
            json.push(b'[');
            for (at, item) in list.elements().iter().enumerate() {
                if at > 0 {
                    json.push(b',');
                }
                write_field(name, item, json);
            }
            json.push(b']');
        }
        Field::Str(text) => serde_json::to_writer(json, text).expect("plain data"),
        // Hive, Impala and old versions of Spark store strings as bytes, with nothing to say that they are text.
        Field::Bytes(bytes) => match bytes.as_utf8() {
            Ok(text) => serde_json::to_writer(json, text).expect("plain data"),
            // An invalid byte gets the record rejected for its encoding, as it would be in a JSON
            // file.
            Err(_) if named::is_own_text(name) => json.push(0xFF),
            Err(_) => json.extend(b"null"),
        },
        other => serde_json::to_writer(json, &other.to_json_value()).expect("plain data"),
    }
}
