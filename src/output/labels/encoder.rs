//! A row of labels to bytes.

use std::io::Write;

use super::parquet::PackedRow;
use crate::corpus::carried;
use crate::label::LabelRow;
use crate::output::escape::{push_cell, push_json, push_row, thousandths, three_decimals};
use crate::output::{LabelFormat, OutputOptions};
use crate::senses::Names;

/// The columns that labels and their changes may have. A carried column cannot take one of these headings.
const OWN_COLUMNS: [&str; 11] =
    ["id", "target", "sense", "confidence", "name", "scores", "because", "time", "text", "topic", "change"];

/// Encodes rows in one format, with one set of columns.
#[derive(Clone, Debug)]
pub struct LabelEncoder {
    pub(super) format: LabelFormat,
    pub(super) names: Names,
    /// Whether there is a `name` column.
    named: bool,
    pub(crate) scores: bool,
    pub(crate) because: bool,
    with_text: bool,
    /// The headings of the carried columns, which come last.
    pub(crate) carried: Vec<String>,
}

impl LabelEncoder {
    /// The encoder that the options ask for. Where there are names, rows have a `name` column.
    pub fn new(options: &OutputOptions, names: &Names) -> LabelEncoder {
        LabelEncoder {
            format: options.labels_format.unwrap_or_default(),
            names: names.clone(),
            named: !names.is_empty(),
            scores: options.scores,
            because: false,
            with_text: options.with_text,
            carried: headings(&options.carried()),
        }
    }

    /// Adds the column `name` if senses are `taught`, as they will have names.
    #[must_use]
    pub fn naming(self, taught: bool) -> LabelEncoder {
        LabelEncoder { named: self.named || taught, ..self }
    }

    /// Adds the column `because`, which [`LabelEncoder::encode_explained`] fills.
    #[must_use]
    pub fn explaining(self) -> LabelEncoder {
        LabelEncoder { because: true, ..self }
    }

    /// The same columns, with these names for the senses.
    #[must_use]
    pub fn renamed(&self, names: &Names) -> LabelEncoder {
        LabelEncoder { names: names.clone(), ..self.clone() }
    }

    /// The same columns, as CSV.
    #[must_use]
    pub fn in_csv(&self) -> LabelEncoder {
        LabelEncoder { format: LabelFormat::Csv, ..self.clone() }
    }

    /// The columns before the carried ones.
    pub(crate) fn columns(&self) -> Vec<&'static str> {
        let mut columns = vec!["id", "target", "sense", "confidence"];
        if self.named {
            columns.push("name");
        }
        if self.scores {
            columns.push("scores");
        }
        if self.because {
            columns.push("because");
        }
        if self.with_text {
            columns.extend(["time", "text"]);
        }
        columns.push("topic");
        columns
    }

    /// The line before the rows, in a format that has one.
    pub fn header(&self) -> String {
        let mut header = Vec::new();
        if self.format == LabelFormat::Csv {
            push_row(self.columns().into_iter().chain(self.carried.iter().map(String::as_str)), &mut header);
        }
        String::from_utf8(header).expect("cells of text are text")
    }

    /// Appends a row to `out`.
    #[inline]
    pub fn encode(&self, row: &LabelRow<'_>, out: &mut Vec<u8>) {
        self.encode_explained(row, "", out);
    }

    /// Appends a row to `out`, with the words that decided its label.
    #[inline]
    pub fn encode_explained(&self, row: &LabelRow<'_>, because: &str, out: &mut Vec<u8>) {
        match self.format {
            LabelFormat::Csv => self.csv(row, because, out),
            LabelFormat::Jsonl => self.json(row, because, out),
            LabelFormat::Parquet => self.packed(row, because, out),
            LabelFormat::Key => key(row, out),
        }
    }

    #[inline]
    fn csv(&self, row: &LabelRow<'_>, because: &str, out: &mut Vec<u8>) {
        push_cell(row.id, out);
        out.push(b',');
        push_cell(row.target, out);
        let [a, b, c, d, e] = three_decimals(row.confidence);
        match row.sense {
            0 => out.extend_from_slice(&[b',', b',', a, b, c, d, e]),
            1..10 => out.extend_from_slice(&[b',', b'0' + row.sense as u8, b',', a, b, c, d, e]),
            _ => {
                out.push(b',');
                push_id(row.sense, out);
                out.extend_from_slice(&[b',', a, b, c, d, e]);
            }
        }
        if self.named {
            out.push(b',');
            push_cell(self.names.name(row.target, row.sense).unwrap_or(""), out);
        }
        if self.scores {
            out.push(b',');
            push_scores(row, out);
        }
        if self.because {
            out.push(b',');
            push_cell(because, out);
        }
        if self.with_text {
            out.push(b',');
            if let Some(time) = timestamp(row) {
                push_time(time, out);
            }
            out.push(b',');
            push_cell(row.text, out);
        }
        match row.topic {
            0 => out.push(b','),
            1..10 => out.extend_from_slice(&[b',', b'0' + row.topic as u8]),
            _ => {
                out.push(b',');
                push_id(row.topic, out);
            }
        }
        if !self.carried.is_empty() {
            for value in carried::unpack(row.carried).take(self.carried.len()) {
                out.push(b',');
                push_cell(value, out);
            }
        }
        out.push(b'\n');
    }

    fn json(&self, row: &LabelRow<'_>, because: &str, out: &mut Vec<u8>) {
        field("{\"id\":", row.id, out);
        field(",\"target\":", row.target, out);
        field(",\"sense\":", (row.sense > 0).then_some(row.sense), out);
        out.extend_from_slice(b",\"confidence\":");
        out.extend_from_slice(&three_decimals(row.confidence));
        if self.named {
            field(",\"name\":", self.names.name(row.target, row.sense), out);
        }
        if self.scores {
            out.extend_from_slice(b",\"scores\":\"");
            push_scores(row, out);
            out.push(b'"');
        }
        if self.because {
            field(",\"because\":", because, out);
        }
        if self.with_text {
            field(",\"time\":", timestamp(row).map(|time| time.to_string()), out);
            field(",\"text\":", row.text, out);
        }
        field(",\"topic\":", (row.topic > 0).then_some(row.topic), out);
        for (heading, value) in self.carried.iter().zip(carried::unpack(row.carried)) {
            field(",", heading, out);
            field(":", (!value.is_empty()).then_some(value), out);
        }
        out.extend_from_slice(b"}\n");
    }

    fn packed(&self, row: &LabelRow<'_>, because: &str, out: &mut Vec<u8>) {
        let mut scores = Vec::new();
        push_scores(row, &mut scores);
        let packed = PackedRow {
            id: row.id,
            target: row.target,
            sense: (row.sense > 0).then_some(row.sense),
            topic: (row.topic > 0).then_some(row.topic),
            confidence: f64::from(thousandths(row.confidence)) / 1000.0,
            name: self.names.name(row.target, row.sense),
            scores: &scores,
            because,
            time: timestamp(row).map(jiff::Timestamp::as_millisecond),
            text: row.text,
            carried: row.carried,
        };
        bincode::serialize_into(out, &packed).expect("memory takes any write");
    }
}

/// The headings of carried columns: their own, after `input_` where that is taken.
fn headings(columns: &[String]) -> Vec<String> {
    let mut headings: Vec<String> = Vec::new();
    for column in columns {
        let mut heading = column.clone();
        while OWN_COLUMNS
            .into_iter()
            .chain(headings.iter().map(String::as_str))
            .any(|taken| taken.eq_ignore_ascii_case(&heading))
        {
            heading.insert_str(0, "input_");
        }
        headings.push(heading);
    }
    headings
}

/// `TARGET ID TARGET.SENSE`, or with scores `TARGET.SENSE/SCORE` for each sense. No label, no line.
fn key(row: &LabelRow<'_>, out: &mut Vec<u8>) {
    let push_word = |word: &str, then: u8, out: &mut Vec<u8>| {
        out.extend(word.bytes().map(|byte| if byte <= b' ' { b'_' } else { byte }));
        out.push(then);
    };
    if row.sense == 0 {
        return;
    }
    push_word(row.target, b' ', out);
    push_word(row.id, b' ', out);
    if row.scores.is_empty() {
        push_word(row.target, b'.', out);
        push_id(row.sense, out);
    }
    for (index, pair) in row.scores.iter().enumerate() {
        if index > 0 {
            out.push(b' ');
        }
        push_word(row.target, b'.', out);
        push_id(pair.sense, out);
        field("/", pair.score, out);
    }
    out.push(b'\n');
}

fn field(prefix: &str, value: impl serde::Serialize, out: &mut Vec<u8>) {
    out.extend_from_slice(prefix.as_bytes());
    push_json(&value, out);
}

fn push_id(id: u32, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(id).as_bytes());
}

/// Appends the cell of the `scores` column.
pub fn push_scores(row: &LabelRow<'_>, out: &mut Vec<u8>) {
    for (index, pair) in row.scores.iter().enumerate() {
        if index > 0 {
            out.push(b' ');
        }
        push_id(pair.sense, out);
        field(":", pair.score, out);
    }
}

fn timestamp(row: &LabelRow<'_>) -> Option<jiff::Timestamp> {
    jiff::Timestamp::from_second(row.time?).ok()
}

fn push_time(time: jiff::Timestamp, out: &mut Vec<u8>) {
    write!(out, "{time}").expect("memory takes any write");
}
