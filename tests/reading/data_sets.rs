//! Folders as Spark, Hive and Arrow write them, and the extra columns that posts may carry.

use super::*;

fn carrying(names: &[&str]) -> ReadOptions {
    ReadOptions {
        extra_columns: names.iter().map(|name| name.to_string()).collect(),
        ..ReadOptions::default()
    }
}

fn extra(outcome: &Outcome) -> Vec<String> {
    outcome.records.iter().map(|seen| seen.extra.join("|")).collect()
}

#[test]
fn a_data_sets_bookkeeping_is_not_data() {
    let folder = TempDir::new().unwrap();
    for name in
        ["_metadata", "_common_metadata", "_temporary/0/part-1.parquet", "_delta_log/0.json", "_committed_7"]
    {
        write(folder.path(), name, parquet(1, 2));
    }
    write(folder.path(), "part-0.parquet", parquet(1, 1));
    write(folder.path(), "_an_account.jsonl", json_lines(5..6));
    let outcome = try_read(&[folder.path().into()], &ReadOptions::default()).unwrap();
    assert_eq!((outcome.names(), outcome.account.messages()), (vec!["5", "0"], vec![]));
}

#[test]
fn a_delta_table_with_several_versions_is_refused() {
    let folder = TempDir::new().unwrap();
    write(folder.path(), "table/part-0.parquet", parquet(1, 1));
    write(
        folder.path(),
        "table/_delta_log/00000000000000000001.json",
        r#"{"remove":{"path":"part-0.parquet"}}"#,
    );
    let packed = TempDir::new().unwrap();
    let mut tar = tar::Builder::new(Vec::new());
    tar.append_dir_all("table", folder.path().join("table")).unwrap();
    let tar = write(packed.path(), "table.tar", tar.into_inner().unwrap());
    for input in [folder.path().into(), folder.path().join("table"), tar] {
        let Err(error) = try_read(&[input], &ReadOptions::default()) else { panic!("it was read") };
        assert!(error.to_string().contains("Delta table with several versions"), "{error}");
    }
}

#[test]
fn the_names_of_partitions_are_columns() {
    let folder = TempDir::new().unwrap();
    write(folder.path(), "lang=de/date=2024-01-02/a.csv", "id,text\n9,a\n");
    write(folder.path(), "lang=en/date=2024-01-02 10%3A00%3A00/a.csv", "id,text\n1,a\n");
    write(folder.path(), "lang=en/date=__HIVE_DEFAULT_PARTITION__/a.jsonl", json_lines(2..3));
    write(folder.path(), "lang=en/year=2024/month=1/day=2/hour=10/a.jsonl", json_lines(3..4));
    let own_time = write(folder.path(), "lang=en/z=2024-01-02/a.parquet", parquet(1, 1));
    let english =
        ReadOptions { lang: Some("en".into()), target_column: Some("lang".into()), ..carrying(&["LANG"]) };
    let outcome = try_read(&[folder.path().into()], &english).unwrap();
    assert_eq!((outcome.names(), extra(&outcome)), (vec!["1", "2", "3", "0"], vec!["en".to_owned(); 4]));
    let times: Vec<_> = outcome.records.iter().map(|seen| seen.time).collect();
    assert_eq!(times, [Some(1_704_189_600), None, Some(1_704_189_600), Some(0)]);
    assert_eq!(outcome.records[0].target.as_deref(), Some("en"));
    let named = ReadOptions { time_column: Some("z".into()), ..ReadOptions::default() };
    assert_eq!(try_read(&[own_time], &named).unwrap().records[0].time, Some(1_704_153_600));
}

#[test]
fn posts_carry_extra_columns_as_text() {
    let table = "text,User.Name,likes\na,\"x \"\"y\"\"\",5\nb,,true\n";
    let records = [
        json!({"id_str": "1", "text": "a", "user": {"name": "x \"y\""}, "likes": 5}),
        json!({"text": "b", "user": null, "likes": true}),
    ];
    let options = carrying(&["user.name", "likes"]);
    for outcome in [try_read_as("posts.csv", table, &options).unwrap(), read_json_with(&records, &options)] {
        assert_eq!(extra(&outcome), ["x \"y\"|5", "|true"]);
    }
    let typed = try_read_as("posts.parquet", parquet(1, 1), &carrying(&["date", "id", "text"])).unwrap();
    assert_eq!(extra(&typed), ["1970-01-01T00:00:00Z|0|post 0"]);
}

#[test]
fn an_extra_column_that_is_not_there_is_an_error() {
    for (name, bytes) in [("a.csv", b"id,text\n1,a\n".to_vec()), ("a.parquet", parquet(1, 1))] {
        let error =
            try_read_as("posts.zip", zip(&[(name, bytes)]), &carrying(&["party"])).unwrap_err().to_string();
        assert!(
            error.contains(&format!("{name}: there is no column \"party\"; the columns are \"id\"")),
            "{error}"
        );
    }
    let post = [json!({"text": "a", "user": {"name": "x"}, "place": null})];
    assert!(read_json_with(&post, &carrying(&["place.country"])).account.require_posts().is_ok());
    let error = read_json_with(&post, &carrying(&["user.nmae"])).account.require_posts().unwrap_err();
    assert!(error.to_string().contains("\"user.nmae\""));
}
