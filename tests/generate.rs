//! Synthetic archives hold what their options say.

mod sandbox;

use std::collections::{BTreeMap, BTreeSet};

use sandbox::Sandbox;
use senseflow::generate::{Archive, Format, GenerateOptions, Script};
use serde_json::Value;

/// The records and the gold labels.
fn bytes(options: &GenerateOptions) -> (Vec<u8>, Vec<u8>) {
    let (mut records, mut gold) = (Vec::new(), Vec::new());
    Archive::new(options.clone()).unwrap().write(&mut records, Some(&mut gold)).unwrap();
    (records, gold)
}

fn parse(lines: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(lines).into_iter().map(Result::unwrap).collect()
}

fn field<'a>(record: &'a Value, name: &str) -> &'a str {
    record[name].as_str().unwrap()
}

fn busy(posts: u64) -> GenerateOptions {
    GenerateOptions { posts, retweets: 0.3, deletions: 0.1, ..Default::default() }
}

#[test]
fn batches_add_up_to_the_whole() {
    let batch = |first, posts| bytes(&GenerateOptions { first, total: Some(9000), ..busy(posts) });
    let (whole, early, late) = (bytes(&busy(9000)), batch(0, 3333), batch(3333, 5667));
    assert!(whole == ([early.0, late.0].concat(), [early.1, late.1].concat()));
    assert!(whole.0 != bytes(&GenerateOptions { seed: 1, ..busy(9000) }).0);
}

#[test]
fn gold_labels_are_those_of_the_live_posts() {
    for (format, script, words) in [
        (Format::Plain, Script::Latin, 1),
        (Format::Full, Script::Cyrillic, 30),
        (Format::Full, Script::Japanese, 14),
    ] {
        let options = GenerateOptions { format, script, words, share: 0.5, ..busy(1500) };
        let (records, gold) = bytes(&options);
        let read = Sandbox::with(str::from_utf8(&records).unwrap()).ok("posts posts.jsonl");
        let archive = Archive::new(options).unwrap();
        let (live, gold) = (parse(read.as_bytes()), parse(&gold));
        let mut uses = BTreeSet::new();
        for post in &live {
            let present = archive.targets().iter().filter(|&target| field(post, "text").contains(target));
            uses.extend(present.map(|target| (field(post, "id"), target.as_str())));
        }
        assert!((1100..1420).contains(&live.len()), "{} live posts", live.len());
        assert!(uses == gold.iter().map(|row| (field(row, "id"), field(row, "target"))).collect());
    }
}

#[test]
fn full_records_are_as_large_as_real_ones() {
    let (records, _) = bytes(&GenerateOptions { format: Format::Full, deletions: 0.0, ..busy(500) });
    assert!(String::from_utf8(records).unwrap().lines().all(|line| (2000..5000).contains(&line.len())));
}

#[test]
fn the_first_target_has_its_share_and_shifts_on_its_date() {
    let shift = "2024-01-16T00:00:00Z";
    let options =
        GenerateOptions { posts: 30_000, share: 0.2, shift: shift.parse().ok(), ..Default::default() };
    let (records, gold) = bytes(&options);
    let (records, target) = (parse(&records), Archive::new(options).unwrap().targets()[0].clone());
    let times: BTreeMap<&str, &str> =
        records.iter().map(|post| (field(post, "id"), field(post, "created_at"))).collect();
    let mut counts = [[0.0_f64; 3]; 2];
    for row in parse(&gold).iter().filter(|row| row["target"] == target) {
        counts[usize::from(times[field(row, "id")] >= shift)]
            [field(row, "sense").parse::<usize>().unwrap()] += 1.0;
    }
    for (count, elevenths) in counts.as_flattened().iter().zip([6.0, 3.0, 2.0, 2.0, 3.0, 6.0]) {
        assert!((count / (3000.0 * elevenths / 11.0) - 1.0).abs() < 0.15, "{counts:?}");
    }
}

#[test]
fn the_vocabulary_keeps_growing() {
    let distinct = |posts| {
        let records = String::from_utf8(bytes(&GenerateOptions { posts, ..Default::default() }).0).unwrap();
        let texts = records.lines().map(|line| line.split('"').nth(7).unwrap());
        texts.flat_map(|text| text.split(' ')).collect::<hashbrown::HashSet<_>>().len() as f64
    };
    let growth = distinct(160_000) / distinct(40_000);
    assert!((1.5..3.0).contains(&growth), "{growth}");
}

#[test]
fn every_script_spells_the_largest_vocabulary() {
    for script in [Script::Latin, Script::Cyrillic, Script::Japanese] {
        let options = GenerateOptions { posts: 50, targets: 1000, senses: 16, script, ..Default::default() };
        assert_eq!(parse(&bytes(&options).0).len(), 50, "{script:?}");
    }
}

#[test]
fn impossible_options_are_refused() {
    for options in [
        GenerateOptions { share: f64::NAN, ..busy(1) },
        GenerateOptions { retweets: 1.0, ..busy(1) },
        GenerateOptions { senses: 0, ..busy(1) },
        GenerateOptions { total: Some(5), ..busy(6) },
        GenerateOptions { first: u64::MAX, ..busy(6) },
        GenerateOptions { shift: "2030-01-01T00:00:00Z".parse().ok(), ..busy(1) },
    ] {
        assert!(matches!(Archive::new(options), Err(senseflow::Error::Usage(_))));
    }
}
