//! What is said about input that cannot be read.

use super::*;

#[test]
fn a_thousand_bad_lines_are_located_without_their_words() {
    let cut = |id: usize| json_lines(id..id + 1) + &format!("{{\"id\":\"{id}\",\"text\":\"a secret\n");
    let outcome = read_as("posts.jsonl", (0..1200).map(cut).collect::<String>());
    let summary = outcome.account.summary();
    let lines = summary["rejected_lines"].as_array().unwrap();
    assert!(lines.iter().map(|bad| bad["line"].as_u64().unwrap()).eq((1..=1000).map(|at| 2 * at)));
    assert_eq!(
        (&lines[7]["excerpt"], &lines[7]["cause"]),
        (&json!(r#"{"id":"7","text":"…"#), &json!("invalid_json"))
    );
    let messages = outcome.account.messages().join("\n");
    assert!(
        messages.contains("posts.jsonl:16: {\"id\":\"7\"")
            && !format!("{summary}{messages}").contains("secret")
    );
}

#[test]
fn a_format_that_is_not_read_is_named() {
    let files: [(&[u8], &str); 4] = [
        (b"\x3A\xA2\x65roots\x81\xD8\x2A", "CAR"),
        (b"SQLite format 3\0", "SQLite"),
        (b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", ".xls"),
        (&gzip("X\n\0\0\0\x03"), "RDS"),
    ];
    for (bytes, name) in files {
        let message = read_as("posts", bytes).account.require_posts().unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
    }
}
