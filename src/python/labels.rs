//! Rows of labels to an Arrow batch, with the columns of the labels file.

use std::sync::Arc;

use arrow_array::builder::{Int32Builder, LargeStringBuilder, TimestampSecondBuilder};
use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch};

use crate::corpus::carried;
use crate::label::LabelRow;
use crate::output::escape::thousandths;
use crate::output::{LabelEncoder, push_scores};
use crate::senses::Names;

/// Gathers rows. The labels of a table have its row's position in a column `index`, in place of `id`.
pub struct LabelBatch<'a> {
    names: &'a Names,
    headings: Vec<&'a str>,
    columns: Vec<Builder>,
    scores: Vec<u8>,
}

enum Builder {
    Index(Vec<i64>),
    Sense(Int32Builder),
    Topic(Int32Builder),
    Confidence(Vec<f64>),
    Time(TimestampSecondBuilder),
    Text(Field, LargeStringBuilder),
}

#[derive(Clone, Copy)]
enum Field {
    Id,
    Target,
    Name,
    Scores,
    Because,
    Text,
    Carried(usize),
}

impl<'a> LabelBatch<'a> {
    /// A batch with the columns that `encoder` writes.
    pub fn new(encoder: &'a LabelEncoder, names: &'a Names, is_of_table: bool) -> LabelBatch<'a> {
        let mut headings: Vec<&str> = encoder.columns();
        if is_of_table {
            headings[0] = "index";
        }
        let text = |field| Builder::Text(field, LargeStringBuilder::with_capacity(0, 0));
        let builder = |heading: &&str| match *heading {
            "index" => Builder::Index(Vec::new()),
            "sense" => Builder::Sense(Int32Builder::with_capacity(0)),
            "topic" => Builder::Topic(Int32Builder::with_capacity(0)),
            "confidence" => Builder::Confidence(Vec::new()),
            "time" => Builder::Time(TimestampSecondBuilder::with_capacity(0).with_timezone("UTC")),
            "id" => text(Field::Id),
            "target" => text(Field::Target),
            "name" => text(Field::Name),
            "scores" => text(Field::Scores),
            "because" => text(Field::Because),
            "text" => text(Field::Text),
            other => unreachable!("the labels have no column {other}"),
        };
        let mut columns: Vec<Builder> = headings.iter().map(builder).collect();
        for (column, heading) in encoder.carried.iter().enumerate() {
            headings.push(if is_of_table && heading == "index" { "input_index" } else { heading });
            columns.push(text(Field::Carried(column)));
        }
        LabelBatch { names, headings, columns, scores: Vec::new() }
    }

    /// Adds a label of the table's `index`th row.
    pub fn push(&mut self, index: usize, row: &LabelRow<'_>, because: &str) {
        let id = |id: u32| if id > 0 { Some(id.cast_signed()) } else { None };
        for column in &mut self.columns {
            match column {
                Builder::Index(values) => values.push(index as i64),
                Builder::Sense(values) => values.append_option(id(row.sense)),
                Builder::Topic(values) => values.append_option(id(row.topic)),
                Builder::Confidence(values) => values.push(f64::from(thousandths(row.confidence)) / 1000.0),
                Builder::Time(values) => values.append_option(row.time),
                Builder::Text(field, values) => {
                    let text = match *field {
                        Field::Id => row.id,
                        Field::Target => row.target,
                        Field::Name => self.names.name(row.target, row.sense).unwrap_or_default(),
                        Field::Because => because,
                        Field::Text => row.text,
                        Field::Carried(column) => carried::value(row.carried, column),
                        Field::Scores => {
                            self.scores.clear();
                            push_scores(row, &mut self.scores);
                            str::from_utf8(&self.scores).expect("they are numbers")
                        }
                    };
                    values.append_option(if text.is_empty() { None } else { Some(text) });
                }
            }
        }
    }

    pub fn finish(self) -> RecordBatch {
        let array = |column: Builder| -> ArrayRef {
            match column {
                Builder::Index(values) => Arc::new(Int64Array::from(values)),
                Builder::Sense(mut values) | Builder::Topic(mut values) => Arc::new(values.finish()),
                Builder::Confidence(values) => Arc::new(Float64Array::from(values)),
                Builder::Time(mut values) => Arc::new(values.finish()),
                Builder::Text(_, mut values) => Arc::new(values.finish()),
            }
        };
        let columns =
            self.headings.into_iter().zip(self.columns).map(|(name, column)| (name, array(column), true));
        RecordBatch::try_from_iter_with_nullable(columns).expect("every column has every row")
    }
}
