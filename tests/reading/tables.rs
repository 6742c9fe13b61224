//! Tables as people save them.

use senseflow::input::{DateOrder, read_fields, read_lines};

use super::*;

fn utf16(text: &str) -> Vec<u8> {
    "\u{FEFF}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

#[test]
fn spreadsheet_and_windows_variants_read_the_same() {
    let clean = "id,text,date\n1,café one,2024-02-01 10:00\n2,\"two, \"\"2\"\"\",2024-02-13 10:00\n";
    let separated =
        |separator: &str| clean.replace(',', separator).replace(&format!("two{separator}"), "two,");
    let variants = [
        separated(";"),
        separated("\t"),
        separated("|"),
        separated(", "),
        format!("sep=;\n{}", separated(";")),
        format!("\u{FEFF}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace('\n', ",,\n"),
        clean.replace('\n', "\n,,\n\n"),
        clean.replace("id,text,date", "Tweet ID, TEXT ,Created At"),
        format!("Text,,\nExported,2024,\n\n{clean}"),
        clean.replace("2024-02-01", "01/02/2024").replace("2024-02-13", "13/02/2024"),
        clean.replace("2024-02-01", "2/1/24").replace("2024-02-13", "2/13/24"),
        clean.replace("\n1,", "\n=\"1\",").replace("\n2,", "\n'2,"),
        clean.replace("\n2,", "\nID,Text,When\n2,"),
        clean.replace("date", "created_at,date,time,timezone").replace("10:00", "15:30:00 IST,,,+0530"),
        clean.replace("date", "date,time").replace(" 10:00", ",10:00"),
    ];
    let expected = read_as("posts.csv", clean).records;
    assert_eq!((&*expected[1].text, expected[0].time), ("two, \"2\"", Some(1_706_781_600)));
    for variant in variants.iter().map(|text| text.clone().into_bytes()).chain([utf16(&separated("\t"))]) {
        for name in ["posts.csv", "posts"] {
            let found = read_as(name, &variant).records;
            assert_eq!(found, expected, "{name}: {:?}", String::from_utf8_lossy(&variant));
        }
    }
}

#[test]
fn an_ambiguous_date_is_reported_until_the_order_is_given() {
    let table = "text,date\na post,01/02/2024\n";
    let outcome = read_as("posts.csv", table);
    assert_eq!(outcome.records[0].time, None);
    assert!(outcome.account.messages()[0].contains("--date-order"));
    let since = ReadOptions { since: Some("2020".into()), ..ReadOptions::default() };
    assert_eq!(try_read_as("posts.csv", table, &since).unwrap().count("rejected", "time_needed"), 1);
    let ordered = ReadOptions { date_order: Some(DateOrder::Dmy), ..since };
    assert_eq!(try_read_as("posts.csv", table, &ordered).unwrap().records[0].time, Some(1_706_745_600));
    let sorted = table.to_owned() + &"a post,01/02/2024\n".repeat(10_000) + "a post,13/02/2024\n";
    assert_eq!(read_as("posts.csv", sorted).records[0].time, Some(1_706_745_600));
}

#[test]
fn a_stray_quote_spoils_no_other_row() {
    let tabs =
        read_as("posts.tsv", "id\ttext\n1\t\"never closed\n2\t\"so\" true\n3\ta 5\" disk\n4\tends\"\n");
    assert_eq!(tabs.texts(), ["\"never closed", "\"so\" true", "a 5\" disk", "ends\""]);
    let commas = read_as("posts.csv", "id,text\n1,\"cut sh\n2,plain\n3,\"whole\"\n");
    assert_eq!((commas.names(), commas.count("rejected", "open_quote")), (vec!["2", "3"], 1));
}

#[test]
fn a_missing_text_column_fails_with_the_columns_and_the_cure() {
    let table = "kind,words\ntweet,a post\ntweet,another\n";
    for name in ["posts.csv", "posts"] {
        let message = try_read_as(name, table, &ReadOptions::default()).unwrap_err().to_string();
        assert!(message.contains("--text-column") && message.contains("\"words\""), "{message}");
    }
    let with = |column: &str| ReadOptions { text_column: Some(column.into()), ..ReadOptions::default() };
    assert_eq!(try_read_as("posts.csv", table, &with("Words")).unwrap().texts(), ["a post", "another"]);
    assert_eq!(try_read_as("posts.tsv", "5\ta post\n", &with("2")).unwrap().texts(), ["a post"]);
}

#[test]
fn prose_with_commas_is_no_table() {
    let lines = ["well, text me, then", "no, thanks, bye", "<3 you, all, of you", "{hugs} to, you, two"];
    for first in 0..lines.len() {
        assert_eq!(read_as("posts", lines[first..].join("\n")).texts(), lines[first..]);
    }
}

#[test]
fn parquet_gives_typed_times_and_skips_nulls() {
    let outcome = read_as("posts.parquet", parquet(2, 3500));
    assert_eq!((outcome.records.len(), outcome.count("skipped", "empty_text")), (6000, 1000));
    assert!(outcome.records.iter().all(|seen| seen.text == format!("post {}", seen.name)
        && seen.time == Some(seen.name.parse::<i64>().unwrap() / 1000)));
    assert_eq!(read_as("cut.parquet", &parquet(1, 9)[..99]).count("rejected", "damaged_file"), 1);
}

#[test]
fn label_files_and_lists_are_read_by_the_same_rules() {
    let folder = TempDir::new().unwrap();
    let fields = |bytes: &[u8]| {
        let mut rows = Vec::new();
        let mut keep = |row: &senseflow::input::Row| {
            rows.push((row.line, row.fields.clone()));
            Ok(())
        };
        read_fields(&write(folder.path(), "gold", bytes), &["id", "sense"], &mut keep)
            .map(|known| known.then_some(rows))
    };
    assert_eq!(
        fields(&gzip("Title\nSense;ID\nfruit;7\n")).unwrap().unwrap(),
        [(3, vec![vec!["7".to_owned()], vec!["fruit".into()]])]
    );
    assert_eq!(
        fields(br#"{"sense":["a","b"]}"#).unwrap().unwrap(),
        [(1, vec![vec![], vec!["a".to_owned(), "b".into()]])]
    );
    assert_eq!(fields(b"bank.n bank.n.1 s1\n").unwrap(), None);
    assert!(fields(b"{\"id\":1}\n{\"id\":").unwrap_err().to_string().contains("gold:2"));
    assert_eq!(
        read_lines(&write(folder.path(), "list", utf16("apple \r\n\r\nnew york"))).unwrap(),
        ["apple", "new york"]
    );
}
