//! Excel's .xlsx files.

use super::*;

/// A workbook whose cells are spelled `text`, `#number` or `@date`.
fn workbook(sheets: &[(&str, &[&[&str]])]) -> Vec<u8> {
    let (mut parts, mut list, mut links) = (Vec::new(), String::new(), String::new());
    for (at, (name, rows)) in sheets.iter().enumerate() {
        let mut cells = String::new();
        for (row, line) in rows.iter().zip(1..) {
            cells += &format!("<row r=\"{line}\">");
            for (cell, column) in row.iter().zip('B'..).filter(|(cell, _)| !cell.is_empty()) {
                cells += &match cell.split_at(1) {
                    ("#", number) => format!("<c r=\"{column}{line}\"><v>{number}</v></c>"),
                    ("@", days) => format!("<c r=\"{column}{line}\" s=\"1\"><v>{days}</v></c>"),
                    _ => format!("<c r=\"{column}{line}\" t=\"inlineStr\"><is><t>{cell}</t></is></c>"),
                };
            }
            cells += "</row>";
        }
        parts.push((
            format!("xl/worksheets/{at}.xml"),
            format!("<worksheet><sheetData>{cells}</sheetData></worksheet>"),
        ));
        list += &format!("<sheet name=\"{name}\" r:id=\"r{at}\"/>");
        links += &format!(
            "<Relationship Id=\"r{at}\" Type=\"{RELATIONSHIPS}/worksheet\" Target=\"worksheets/{at}.xml\"/>"
        );
    }
    let root = format!(
        "<Relationship Id=\"r\" Type=\"{RELATIONSHIPS}/officeDocument\" Target=\"xl/workbook.xml\"/>"
    );
    let styles = "<styleSheet><cellXfs><xf numFmtId=\"0\"/><xf numFmtId=\"22\"/></cellXfs></styleSheet>";
    parts.extend([
        ("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")),
        (
            "xl/workbook.xml".into(),
            format!("<workbook xmlns:r=\"{RELATIONSHIPS}\"><sheets>{list}</sheets></workbook>"),
        ),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{links}</Relationships>")),
        ("xl/styles.xml".into(), styles.into()),
    ]);
    zip(&parts.iter().map(|(name, xml)| (name.as_str(), xml.clone().into_bytes())).collect::<Vec<_>>())
}

const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

#[test]
fn every_sheet_with_a_text_column_is_a_table() {
    let bytes = workbook(&[
        ("users", &[&["name", "bio"], &["a", "no post"]]),
        (
            "May",
            &[
                &["Posts of May"],
                &[],
                &["Tweet Id", "Text", "Date"],
                &["#1001", "café, \"so\"\nhot", "@43140.35416666666"],
                &["#1.59E+18", "#42"],
            ],
        ),
        (
            "June",
            &[&["date", "time", "text", "id"], &["@43140", "@0.35416666666", "b", "1590000004194304001"]],
        ),
    ]);
    let latin = ReadOptions { encoding: Some("latin1".into()), ..ReadOptions::default() };
    for (name, bytes) in [("book.xlsx", bytes.clone()), ("book.xlsx", gzip(bytes))] {
        let outcome = try_read_as(name, bytes, &latin).unwrap();
        assert_eq!(outcome.names(), ["1001", "book.xlsx/May.csv:2", "1590000004194304001"]);
        assert_eq!(outcome.texts(), ["café, \"so\"\nhot", "42", "b"]);
        assert_eq!([outcome.records[0].time, outcome.records[2].time], [Some(1_518_165_000); 2]);
        assert_eq!((outcome.count("skipped_files", "no_text_column"), outcome.account.damaged()), (1, false));
    }
}

#[test]
fn a_workbook_that_gives_no_posts_says_why() {
    let message = |bytes| read_as("book.xlsx", bytes).account.require_posts().unwrap_err().to_string();
    assert!(message(workbook(&[("a", &[&["kind", "words"], &["x", "a post"]])])).contains("--text-column"));
    assert!(message(zip(&[("xl/workbook.xml", b"<workbook".to_vec())])).contains("damaged"));
    assert!(message(zip(&[("META-INF/manifest.xml", vec![])])).contains("OpenDocument"));
}
