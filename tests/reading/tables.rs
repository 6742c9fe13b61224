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

#[test]
fn flattened_records_give_their_fullest_text() {
    let tweets = "id,text,extended_tweet.full_text,retweeted_status.id,retweeted_status.text,\
        retweeted_status.extended_tweet.full_text,edit_history_tweet_ids\n\
        1,cut…,long,,,,['1']\n2,RT @a: c…,,1,cut…,long,\n4,edited,NA,,,,\"[\"\"3\"\", \"\"4\"\"]\"\n";
    let outcome = read_as("posts.csv", tweets);
    assert_eq!(outcome.names(), ["1", "2", "superseded 3", "4"]);
    assert_eq!(outcome.texts(), ["long", "long", "", "edited"]);
    assert!(!read_as("posts.csv", "text,retweet_id\na post,0\n").records[0].retweet);
    let statuses = read_as("posts.csv", "id,uri,visibility,content\n1,u,public,<p>it&#39;s &amp;lt;</p>\n");
    assert_eq!((statuses.names(), statuses.texts()), (vec!["u"], vec!["it's &lt;"]));
    let submissions = "title,score,body\nA link,1,\nA title,2,a text\n,3,[deleted]\n";
    assert_eq!(read_as("posts.csv", submissions).texts(), ["A link", "A title\n\na text"]);
}

#[test]
fn twints_times_are_right_under_any_zone_name() {
    let times = [
        "2020-01-01 05:30:00 India Standard Time,,,+0530",
        "2020-01-01 08:00:00 中国标准时间,,,+0800",
        "2020-01-01 08:00:00 CST,,,800",
        "2020-01-01 01:00:00 CET,,,+0200",
        "2019-12-31 7:00 PM,,,-500",
        "2020-01-01T00:00:00Z,,,+0100",
        "1577836800000,,,+0100",
    ];
    for time in times {
        let outcome = read_as("posts.csv", format!("created_at,date,time,timezone,tweet\n{time},a post\n"));
        assert_eq!(outcome.records[0].time, Some(1_577_836_800), "{time}");
    }
}

#[test]
fn quotes_may_be_escaped_with_backslashes() {
    let table = concat!("text,id\n", r#""say \"hi\", then\\",1"#, "\n", r#""\"so\"",2"#, "\n");
    assert_eq!(read_as("posts.csv", table).texts(), [r#"say "hi", then\"#, r#""so""#]);
    assert_eq!(read_as("posts.csv", "text,id\n\"a, \\\",1\n\"b\",2\n").texts(), ["a, \\", "b"]);
}

#[test]
fn rows_that_open_with_a_tweets_id_need_no_header() {
    let (id, texts) = ("590000000000000001", ["a bat in the attic", "a new willow bat | for the season"]);
    let rows = |middle: &str| texts.map(|text| format!("{id}{middle}{text}\n")).concat();
    let timed = read_as("news.txt", rows("|Wed Jan 01 00:00:00 +0000 2020|"));
    assert_eq!((timed.texts(), timed.records[1].time), (texts.to_vec(), Some(1_577_836_800)));
    let labelled = read_as("task.txt", rows("\tpositive\t"));
    assert_eq!((labelled.names(), labelled.texts()), (vec![id; 2], texts.to_vec()));
}

#[test]
fn counts_users_and_code_are_not_taken_for_posts() {
    assert_eq!(read_as("posts.csv", ",Tweets\n0,a post\n").texts(), ["a post"]);
    for table in ["date,tweets\n2020-01-01,5\n", "id,screen_name,status.text\n1,a,the latest\n"] {
        assert!(try_read_as("posts.csv", table, &ReadOptions::default()).is_err(), "{table}");
    }
    let folder = TempDir::new().unwrap();
    write(folder.path(), "viewer.js", "var keys=[a,\"id\",\"text\",b];\nf(a,b,c,d);\n");
    write(folder.path(), "posts.csv", "status_id,text\nx1590000004194304001,a post\n");
    let outcome = try_read(&[folder.path().into()], &ReadOptions::default()).unwrap();
    assert_eq!(outcome.names(), ["1590000004194304001"]);
}

#[test]
fn a_context_and_a_readmes_table_are_no_posts() {
    assert!(try_read_as("posts.csv", "id,context,other\n1,politics,a b\n", &ReadOptions::default()).is_err());
    let readme = b"| id | text |\n|---|---|\n| 1 | the tweet |\n".to_vec();
    let members = [("README.md", readme), ("posts.jsonl", json_lines(0..1).into())];
    assert_eq!(read_as("posts.zip", zip(&members)).names(), ["0"]);
}

#[test]
fn nested_records_in_parquet_follow_their_platform() {
    use parquet::data_type::ByteArrayType;

    let schema = "message tweets {
        optional binary id_str (UTF8); optional binary text;
        optional group user { optional binary name (UTF8); }
        optional group delete { optional group status { optional binary id_str (UTF8); } }
    }";
    let schema = parquet::schema::parser::parse_message_type(schema).unwrap();
    let mut writer =
        parquet::file::writer::SerializedFileWriter::new(Vec::new(), schema.into(), Default::default())
            .unwrap();
    let mut group = writer.next_row_group().unwrap();
    for (value, levels) in [("1", [1, 0]), ("a &amp; b", [1, 0]), ("zq", [2, 0]), ("2", [0, 3])] {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<ByteArrayType>().write_batch(&[value.into()], Some(&levels), None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    let options = ReadOptions { extra_columns: vec!["user.name".into()], ..ReadOptions::default() };
    let outcome = try_read_as("tweets.parquet", writer.into_inner().unwrap(), &options).unwrap();
    assert_eq!(outcome.records[0].extra, ["zq"]);
    assert_eq!((outcome.names(), outcome.texts()[0]), (vec!["1", "deleted 2"], "a & b"));
}

#[test]
fn quotes_that_were_never_escaped_keep_their_row_whole() {
    let texts = [
        "plain, and quoted",
        "\"We walked, and sang\" said my aunt",
        "\"Best sign\" she said",
        "They called it \"small\", which it was not",
        "They said \"no\", \"never\", and left",
        "he is 6\", and growing",
        "a disk of 5\"",
        "she said \"go\"",
        "a \"long\" story\nin two lines",
    ];
    for (header, before, after) in [
        ("id,text,geo,tags", "1,", ",\"\",\"\""),
        ("id,text", "1,", ""),
        ("id, text, geo", "1, ", ", \"x\""),
        ("text,id", "", ",1"),
    ] {
        let rows = texts.map(|text| format!("{before}\"{text}\"{after}\n")).concat();
        let outcome = read_as("posts.csv", format!("{header}\n{rows}"));
        assert_eq!((outcome.texts(), outcome.account.damaged()), (texts.to_vec(), false), "{header}");
    }
    assert_eq!(read_as("posts.csv", "text, geo\n\"a\", \"b\",\n").texts(), ["a"]);
    let unquoted = read_as("posts.csv", "bio,text,geo\n\"a \"b\", c\",\"so\" true,\nx,cut, at a comma,\n");
    assert_eq!(unquoted.count("rejected", "wrong_columns"), 1);
    assert_eq!(read_as("posts.csv", "id,text\n1,\"so\" and \"so\"\n").texts(), ["\"so\" and \"so\""]);
}

#[test]
fn a_whole_number_written_as_a_float_is_an_id_while_it_is_exact() {
    let table = "id,text,retweet_id\n1001.0,a,\n1002.0,b,1001.0\n1.59E+18,c,\n1590000004194304000.0,d,\n";
    let outcome = read_as("posts.csv", table);
    assert_eq!(outcome.names(), ["1001", "1002", "posts.csv:3", "posts.csv:4"]);
    assert_eq!(outcome.records[1].origin.as_deref(), Some("1001"));
}
