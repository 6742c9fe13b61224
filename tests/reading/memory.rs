//! Tables that a program holds in memory.

use std::sync::Arc;

use senseflow::input::{Cell, Table};

use super::*;

struct Frame(&'static str, Vec<Vec<Cell<'static>>>);

impl Table for Frame {
    fn row_count(&self) -> usize {
        self.1.len()
    }

    fn column_names(&self) -> Vec<String> {
        self.0.split(',').map(Into::into).collect()
    }

    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        self.1[row][column]
    }
}

fn read_table(table: impl Table + 'static, options: &ReadOptions) -> senseflow::Result<Outcome> {
    Outcome::of(&Inputs::of_table(Arc::new(table), options)?)
}

#[test]
fn a_frame_reads_as_its_csv_file_does() {
    use Cell::*;
    let names = "id,text,lang,date,is_retweet";
    let rows = vec![
        vec![Integer(1), Text("a & b"), Text("en"), Text("01/02/2024"), Bool(true)],
        vec![Float(2.0), Text("c"), Text("en"), Text("13/02/2024"), Null],
        vec![Text("3"), Text("d"), Text("en"), Time(1_700_000_000), Bool(false)],
        vec![Integer(4), Null, Text("en"), Null, Null],
        vec![Integer(5), Text("e"), Text("de"), Float(f64::NAN), Null],
    ];
    let file = "1,a & b,en,01/02/2024,true\n2,c,en,13/02/2024,\n3,d,en,2023-11-14T22:13:20Z,false\n4,,en,,\n5,e,de,,\n";
    let options =
        ReadOptions { lang: Some("en".into()), extra_columns: vec!["date".into()], ..ReadOptions::default() };
    let outcome = read_table(Frame(names, rows), &options).unwrap();
    assert_eq!(
        outcome.records,
        try_read_as("posts.csv", format!("{names}\n{file}"), &options).unwrap().records
    );
    assert_eq!(outcome.names(), ["1", "2", "3"]);
    assert!(
        read_table(Frame("kind,words", vec![]), &options).unwrap_err().to_string().contains("--text-column")
    );
}

#[test]
fn texts_in_memory_are_taken_as_those_of_plain_json_are() {
    let text = "RT @ann: cats &amp; cars";
    let in_memory = read_table(vec![text.to_owned()], &ReadOptions::default()).unwrap();
    let line = format!(r#"{{"id": "0", "text": "{text}"}}"#);
    assert_eq!(in_memory.records, try_read_as("posts.jsonl", line, &ReadOptions::default()).unwrap().records);
    assert_eq!(in_memory.texts(), [text]);
}

#[test]
fn a_list_of_texts_has_its_positions_for_ids() {
    let texts: Vec<_> = (0..5000).map(|row| row.to_string()).collect();
    let outcome = read_table(texts.clone(), &ReadOptions::default()).unwrap();
    assert!(outcome.names() == texts && outcome.texts() == texts && outcome.keys.len() > 1);
}
