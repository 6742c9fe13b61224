//! Compression, containers, folders and limits.

use super::*;

/// A tar file from before the format had a mark.
fn old_tar(text: &str) -> Vec<u8> {
    let (mut builder, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_old());
    header.set_size(text.len() as u64);
    builder.append_data(&mut header, "posts", text.as_bytes()).unwrap();
    builder.into_inner().unwrap()
}

#[test]
fn every_packing_gives_the_same_posts_whatever_its_name() {
    let (first, second) = (json_lines(0..50).into_bytes(), json_lines(50..100).into_bytes());
    let zstd = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    let xz = |bytes: &[u8]| liblzma::encode_all(bytes, 1).unwrap();
    let long_name = "deep/".repeat(40) + "b";
    let members = [("README", b"about\n".to_vec()), ("a", bzip2(&first)), (&*long_name, second.clone())];
    let packings = [
        [gzip(&first), gzip(&second)].concat(),
        [bzip2(&first), bzip2(&second)].concat(),
        [gzip(&first), gzip(&second), vec![0; 10_240]].concat(),
        [bzip2(&first), bzip2(&second), vec![0; 10_240]].concat(),
        old_tar(&json_lines(0..100)),
        [zstd(&first), zstd(&second)].concat(),
        [xz(&first), xz(&second)].concat(),
        tar(&members),
        gzip(tar(&members)),
        [tar(&members[..2]), tar(&members[2..])].concat(),
        zip(&members),
        zip(&[("inner", tar(&members))]),
        xz(&tar(&[("inner", zip(&members))])),
    ];
    let expected = read_as("posts.jsonl", json_lines(0..100)).records;
    for (index, packing) in packings.iter().enumerate() {
        let outcome = read_as("posts.dat", packing);
        assert_eq!((&outcome.records, outcome.account.damaged()), (&expected, false), "packing {index}");
    }
}

#[test]
fn a_zip_member_may_be_deflate64() {
    // The two methods differ only in matches that are very long or very far, and this text has none.
    let mut bytes = zip(&[("a.json", json_lines(0..50).into())]);
    let directory = memchr::memmem::rfind(&bytes, b"PK\x01\x02").unwrap();
    for method in [8, directory + 10] {
        assert_eq!(std::mem::replace(&mut bytes[method], 9), 8);
    }
    assert_eq!(read_as("posts.zip", bytes).records, read_as("posts.jsonl", json_lines(0..50)).records);
}

#[test]
fn a_large_member_of_a_stream_is_read_in_passing() {
    let large = "\n".repeat(17 << 20) + &json_lines(1..2);
    let members =
        [("a.json", json_lines(0..1).into()), ("b.json", large.into()), ("c.json", json_lines(2..3).into())];
    assert_eq!(read_as("posts.tar.gz", gzip(tar(&members))).names(), ["0", "1", "2"]);
}

#[test]
fn damage_costs_only_its_member() {
    let members =
        ["a.json", "b.json", "c.json"].map(|name| (name, json_lines(0..1).replace('0', name).into_bytes()));
    let mut bad_header = tar(&members);
    bad_header[1024] ^= 1;
    let mut bad_data = zip(&members);
    let at = memchr::memmem::find(&bad_data, b"b.json").unwrap() + 6;
    bad_data[at] |= 6;
    for bytes in [gzip(&bad_header), bad_header, bad_data] {
        let outcome = read_as("posts", bytes);
        assert_eq!(
            (outcome.names(), outcome.count("rejected", "damaged_file")),
            (vec!["a.json", "c.json"], 1)
        );
    }
    for cut in [tar(&members)[..1540].to_vec(), gzip(&tar(&members)[..1540])] {
        let outcome = read_as("posts", cut);
        assert_eq!((outcome.names(), outcome.count("rejected", "damaged_file") > 0), (vec!["a.json"], true));
    }
}

#[test]
fn plain_text_is_read_only_where_there_is_nothing_structured() {
    let prose = [("README.md", b"about\n".to_vec()), ("day1.txt", b"a post\n".to_vec())];
    assert_eq!(read_as("posts.zip", zip(&prose)).names(), ["posts.zip/day1.txt:1"]);
    let beside =
        |other: &str| read_as("posts.zip", zip(&[prose[1].clone(), ("other", other.into())])).records.len();
    assert_eq!((beside(""), beside("<lexelt></lexelt>")), (1, 0));
    let mixed = read_as("posts.zip", zip(&[prose[1].clone(), ("z", json_lines(0..1).into())]));
    assert_eq!((mixed.names(), mixed.count("skipped_files", "plain_text")), (vec!["0"], 1));
}

#[test]
fn a_folder_yields_each_file_once_and_never_results() {
    let folder = TempDir::new().unwrap();
    let posts = write(folder.path(), "posts.jsonl", json_lines(0..1));
    write(folder.path(), "state/log.jsonl", json_lines(1..2));
    write(folder.path(), "old/senses.json", json_lines(2..3));
    write(folder.path(), "old/events.jsonl", json_lines(3..4));
    write(folder.path(), ".git/x.json", json_lines(4..5));
    write(folder.path(), "users.csv", "name,followers\nzq,5\n");
    for (target, link) in [
        (folder.path(), "loop"),
        (&posts, "again.jsonl"),
        (Path::new("self"), "self"),
        (Path::new("gone"), "dangling"),
    ] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    let share = Share { exclude: vec![folder.path().join("state")], ..Share::default() };
    let inputs = Inputs::open(&[folder.path().into(), posts], &ReadOptions::default(), &share).unwrap();
    let outcome = Outcome::of(&inputs).unwrap();
    assert_eq!((outcome.names(), outcome.count("skipped_files", "no_text_column")), (vec!["0"], 1));
}

#[test]
fn equal_names_in_two_folders_stay_apart() {
    let folder = TempDir::new().unwrap();
    let paths =
        ["a/day.txt", "b/day.txt"].map(|name| write(folder.path(), name, name).parent().unwrap().to_owned());
    let records = try_read(&paths, &ReadOptions::default()).unwrap().records;
    assert!(records[0].name.ends_with("a/day.txt:1") && records[1].name.ends_with("b/day.txt:1"));
    assert_ne!(records[0].position, records[1].position);
}

#[test]
fn input_past_a_limit_is_rejected_and_the_rest_is_read() {
    let post = |text: String| format!("{{\"text\":\"{text}\"}}");
    let cases = [
        (post("a ".repeat(10_001)), "text_too_long"),
        (post("語".repeat(10_001)), "text_too_long"),
        (post("a".repeat(33 << 20)), "record_too_large"),
        (format!("{{\"text\":\"a\",\"deep\":{}}}", "[".repeat(100_000)), "nested_too_deep"),
        (format!("{{\"text\":\"a\",\"id\":\"{}\"}}", "7".repeat(2000)), "name_too_long"),
    ];
    for (record, cause) in cases {
        let outcome = read_as("posts.jsonl", json_lines(0..1) + &record + "\n" + &json_lines(1..2));
        assert_eq!((outcome.names(), outcome.count("rejected", cause)), (vec!["0", "1"], 1), "{cause}");
    }
    assert_eq!(read_as("posts.jsonl", post("word ".repeat(10_000))).records.len(), 1);
    let onion = (0..9).fold(json_lines(0..1).into_bytes(), |bytes, _| gzip(bytes));
    assert_eq!(read_as("posts.gz", onion).count("rejected", "refused_file"), 1);
}

#[test]
fn empty_input_is_no_fault() {
    for (name, bytes) in [
        ("a.jsonl", vec![]),
        ("a.csv", vec![]),
        ("a.gz", gzip("")),
        ("a.zip", zip(&[])),
        ("a.json", b"[]".to_vec()),
    ] {
        assert_eq!(read_as(name, bytes).account, Account::default(), "{name}");
    }
}
