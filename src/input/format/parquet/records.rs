//! Parquet that holds a platform's nested records. A table cannot say what they do, so they are read as JSON.

use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::reader::SerializedFileReader;
use parquet::record::reader::RowIter;
use parquet::record::{Field, Row};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::Decoded;
use crate::input::container::Blob;
use crate::input::format::columns::Columns;
use crate::input::format::fields::Key;
use crate::input::format::{Format, Layout, named};
use crate::input::frame::Span;
use crate::input::options::Rules;
use crate::input::source::{Buffer, Load};

/// Nested fields that delete, replace or complete posts.
const MARKS: [Key; 7] =
    [Key::Delete, Key::Commit, Key::Payload, Key::References, Key::EditIds, Key::EditHistory, Key::Meta];
/// Large parts of a record of which formats read nothing but whether a user is `protected`.
const BULK: [&str; 6] = ["user", "author", "entities", "extended_entities", "embed", "quoted_status"];

/// The fields to read, if the rows are such records. `columns` are those that a table would use.
pub fn projection(schema: &SchemaDescriptor, columns: &Columns) -> Option<Type> {
    let fields = schema.root_schema().get_fields();
    fields.iter().find(|field| field.is_group() && MARKS.contains(&Key::of(field.name())))?;
    let is_column = |field: &TypePtr| columns.0.iter().any(|&(_, at)| schema.get_column_root(at) == &**field);
    let wanted = |field: &TypePtr| match is_column(field) {
        true => Some(field.clone()),
        false => pruned(field).filter(|_| Key::of(field.name()) != Key::Other),
    };
    let basic_info = schema.root_schema().get_basic_info().clone();
    Some(Type::GroupType { basic_info, fields: fields.iter().filter_map(wanted).collect() })
}

fn pruned(field: &TypePtr) -> Option<TypePtr> {
    let Type::GroupType { basic_info, fields } = &**field else { return Some(field.clone()) };
    let is_wanted = |inner: &&TypePtr| !BULK.contains(&field.name()) || inner.name() == "protected";
    let fields: Vec<_> = fields.iter().filter(is_wanted).filter_map(pruned).collect();
    (!fields.is_empty()).then(|| Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields }))
}

/// All the rows of a file.
pub struct Records {
    rows: RowIter<'static>,
    layout: Arc<Layout>,
}

impl Records {
    pub fn new(blob: Blob, projection: Type, rules: &Rules) -> Decoded<Records> {
        let rows = RowIter::from_file_into(Box::new(SerializedFileReader::new(blob)?));
        let layout = Layout { format: Format::Json(None), date_order: rules.given.date_order };
        Ok(Records { rows: rows.project(Some(projection))?, layout: layout.into() })
    }

    /// Spells the next `count` rows, which come after `before` others, into `buffer`.
    pub fn read(&mut self, count: usize, before: u64, Buffer { bytes, spans }: &mut Buffer) -> Decoded<Load> {
        for line in (1..=count as u64).map(|row| before.saturating_add(row)) {
            let row = self.rows.next().ok_or_else(|| ParquetError::EOF("it has too few rows".into()))??;
            let start = bytes.len();
            spell_row(&row, bytes);
            super::check_size(bytes.len())?;
            spans.push(Span::new(start..bytes.len(), line));
        }
        Ok(Load::Text(self.layout.clone()))
    }
}

/// Appends `row` as a JSON object, without its nulls.
fn spell_row(row: &Row, json: &mut Vec<u8>) {
    json.push(b'{');
    for (at, (name, field)) in row.get_column_iter().filter(|(_, field)| **field != Field::Null).enumerate() {
        if at > 0 {
            json.push(b',');
        }
        serde_json::to_writer(&mut *json, name).expect("plain data");
        json.push(b':');
        spell(name, field, json);
    }
    json.push(b'}');
}

fn spell(name: &str, field: &Field, json: &mut Vec<u8>) {
    match field {
        Field::Group(row) => spell_row(row, json),
        Field::ListInternal(list) => {
            json.push(b'[');
            for (at, item) in list.elements().iter().enumerate() {
                if at > 0 {
                    json.push(b',');
                }
                spell(name, item, json);
            }
            json.push(b']');
        }
        Field::Str(text) => serde_json::to_writer(json, text).expect("plain data"),
        // Hive, Impala and old versions of Spark store strings as bytes, with nothing to say that they are text.
        Field::Bytes(bytes) => match bytes.as_utf8() {
            Ok(text) => serde_json::to_writer(json, text).expect("plain data"),
            // A byte that is no UTF-8 has the record rejected, as it would be in a JSON file.
            Err(_) if named::is_own_text(name) => json.push(0xFF),
            Err(_) => json.extend(b"null"),
        },
        other => serde_json::to_writer(json, &other.to_json_value()).expect("plain data"),
    }
}
