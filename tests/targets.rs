//! Targets of every kind, through whole runs: what they match, and what the results say of them.

mod sandbox;

use sandbox::{Sandbox, post};
use serde_json::{Value, json};

fn with_posts(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("posts.jsonl", (1..).zip(texts).map(|(id, text)| post(id, text.as_ref())));
    sandbox
}

/// `target:id` for each row of the labels.
fn matches(sandbox: &Sandbox, file: &str) -> String {
    let name =
        |row: &std::collections::BTreeMap<String, String>| row["target"].trim_start_matches('\'').to_owned();
    let mut rows: Vec<String> =
        sandbox.rows(file).iter().map(|row| format!("{}:{}", name(row), row["id"])).collect();
    rows.sort();
    rows.join(" ")
}

/// Sixty posts for each list of words: five of them at random, with one of `targets` among them.
fn posts_about(topics: &[&str], targets: &[&str], space: &str) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(1);
    let post = |number: usize| {
        let mut words: Vec<&str> = topics[number % topics.len()].split('|').collect();
        random.shuffle(&mut words);
        words.truncate(5);
        words.insert(random.usize(..=5), targets[random.usize(..targets.len())]);
        words.join(space)
    };
    (0..60 * topics.len()).map(post).collect()
}

/// The words of all senses of the first target.
fn sense_words(sandbox: &Sandbox) -> Vec<String> {
    let file = sandbox.json("out/senses.json");
    let senses = file["targets"][0]["senses"].as_array().unwrap();
    let words = senses.iter().flat_map(|sense| sense["words"].as_array().unwrap());
    words.map(|word| word[0].as_str().unwrap().to_owned()).collect()
}

const POSTS: [&str; 10] = [
    "COVID-19 vaccines arrive",
    "Long covid, and the vaccinated",
    "@acme my parcel is late",
    "The acme of C++",
    "Bought $ALL on 9/11",
    "We all take vitamin C on 9/12",
    "เจ็บตาข้างซ้าย",
    "เดินตามเพื่อนไป",
    "사과를 먹었다 #love",
    "사과나무 love",
];
const TARGETS: &str = "--target covid-19 --target vaccin* --target @acme --target c++ --target $ALL --target 9/11 \
    --target ตา --target 사과 --target #love";
const MATCHES: &str = "#love:9 $all:5 9/11:5 @acme:3 c++:4 covid-19:1 vaccin*:1 vaccin*:2 ตา:7 사과:9";

#[test]
fn a_run_and_its_saved_model_match_the_same_posts() {
    let sandbox = with_posts(POSTS);
    sandbox.ok(&format!("run posts.jsonl {TARGETS} --out out"));
    assert_eq!(matches(&sandbox, "out/labels.csv"), MATCHES);
    sandbox.ok("label posts.jsonl --model out --out again.csv");
    assert_eq!(matches(&sandbox, "again.csv"), MATCHES);
}

#[test]
fn any_target_can_be_added_to_a_state_without_its_files() {
    let sandbox = with_posts(POSTS);
    sandbox.ok("update posts.jsonl --target parcel --state state --out out");
    std::fs::remove_file(sandbox.path("posts.jsonl")).unwrap();
    sandbox.ok(&format!("update {TARGETS} --drop-target parcel --state state --out out"));
    assert_eq!(matches(&sandbox, "out/labels.csv"), MATCHES);
    sandbox.ok("update --target parcels --inflections --state state --out out");
    assert!(matches(&sandbox, "out/labels.csv").contains("parcels:3"));
}

#[test]
fn the_forms_that_a_target_took_are_listed_and_are_no_words_of_its_senses() {
    let topics = ["trial|dose|study|lab|virus|immune|doctor", "law|school|parents|ban|senate|vote|bill"];
    let mut posts = posts_about(&topics, &["vaccine"], " ");
    posts.iter_mut().for_each(|post| *post += " vaccination");
    posts.push("Vaccinated today".into());
    let sandbox = with_posts(posts);
    for method in ["refined", "aggregative", "hyperlex"] {
        let table = sandbox.ok(&format!("run posts.jsonl --target vaccin* --method {method} --out out"));
        assert!(table.contains("as vaccine (120), vaccinated (1)\n"), "{table}");
        let words = sense_words(&sandbox);
        assert!(
            !words.is_empty() && !words.iter().any(|word| word.starts_with("vaccin")),
            "{method}: {words:?}"
        );
    }
    assert_eq!(
        sandbox.json("out/senses.json")["targets"][0]["forms"],
        json!([["vaccine", 120], ["vaccinated", 1]])
    );
}

#[test]
fn a_common_other_spelling_is_named_and_not_matched() {
    let mut posts: Vec<String> = (0..30).map(|number| format!("año café covid-19 w{number}")).collect();
    posts.extend(["ano uno", "ano ano dos", "cafe", "#covid19 a", "COVID19 b"].map(String::from));
    let sandbox = with_posts(posts);
    sandbox.ok("run posts.jsonl --target año --target café --target covid-19 --out out");
    let file = sandbox.json("out/senses.json");
    let notes: Vec<&str> =
        (0..3).map(|at| file["targets"][at]["note"].as_str().unwrap_or_default()).collect();
    assert!(notes[0].contains("ano (2)") && notes[0].contains("año|ano"), "{notes:?}");
    assert!(!notes[1].contains("other spelling") && notes[2].contains("covid19 (2)"), "{notes:?}");
    assert_eq!(file["targets"][0]["posts"], 30);
}

#[test]
fn senses_that_are_languages_are_told_so_and_the_cure_works() {
    let sandbox = with_posts(posts_about(
        &[
            "in the forest|with the people|this morning|watching it|by the river|every week|a great day|my friend|\
             at the zoo|so beautiful|the photos|was hunting|at night|their children|an old tree|very fast",
            "en el bosque|con la gente|esta mañana|mirando las fotos|por el río|cada semana|un día genial|mi amigo|\
             en el zoológico|tan hermoso|estaba cazando|por la noche|sus hijos|un árbol viejo|muy rápido|las garras",
        ],
        &["jaguar"],
        " ",
    ));
    let note = |options: &str| -> Value {
        sandbox.ok(&format!("run posts.jsonl --target jaguar --out out {options}"));
        sandbox.json("out/senses.json")["targets"][0]["note"].clone()
    };
    for method in ["refined", "chinese-whispers"] {
        let note = note(&format!("--method {method}")).to_string();
        assert!(note.contains("follow the language") && note.contains("--lang en"), "{method}: {note}");
    }
    assert!(!note("--lang es").to_string().contains("language"));
    let ids: Vec<u32> = sandbox.rows("out/labels.csv").iter().map(|row| row["id"].parse().unwrap()).collect();
    assert!(ids.len() >= 55 && ids.iter().all(|id| id % 2 == 0), "{ids:?}");
}

#[test]
fn senses_are_named_in_words_as_their_posts_write_them() {
    let cases = [
        ("yüz", " ", ["sıkıntı|ışık|kırmızı|göz|burun|yanak|dudak", "sayı|lira|fiyat|yıl|puan|metre|altın"]),
        (
            "κόλπος",
            " ",
            ["θάλασσα|ωκεανός|λιμάνι|πλοίο|ακτή|νησί|κύμα", "καρδιά|γιατρός|αίμα|σφυγμός|φλέβα|σώμα|πόνος"],
        ),
        ("ตา", "", ["แว่น|หมอ|ร้านกาแฟ|น้ำ|แสง|เจ็บ|ตรวจ", "ยาย|หลาน|ฤดูหนาว|บ้าน|นิทาน|สวน|ข้าว"]),
    ];
    for (target, space, topics) in cases {
        let sandbox = with_posts(posts_about(&topics, &[target], space));
        sandbox.ok(&format!("run posts.jsonl --target {target} --out out"));
        let (words, written) = (sense_words(&sandbox), topics.join("|"));
        assert!(
            words.len() >= 10 && words.iter().all(|word| written.split('|').any(|known| known == word)),
            "{words:?}"
        );
    }
}

#[test]
fn updates_keep_the_counts_of_forms_and_near_spellings_current() {
    let (sandbox, targets) = (Sandbox::new(), "--target vaccin* --target cafe --target zebra --target okapi");
    let posts = [
        "vaccines at the café",
        "a vaccine and a zebro",
        "vaccinated okapis",
        "the cafe",
        "vaccines",
        "café zebra",
    ];
    let post = |id: usize| sandbox::post(id, posts[id]);
    sandbox.write("first.jsonl", (0..4).map(post));
    sandbox.write("second.jsonl", [post(4), post(5), sandbox::deletion(2)]);
    for step in ["first", "second"] {
        sandbox.ok(&format!("update {step}.jsonl {targets} --state state --out steps"));
    }
    sandbox.ok(&format!("run first.jsonl second.jsonl {targets} --out once"));
    let said = |out: &str| {
        let targets = sandbox.json(&format!("{out}/senses.json"))["targets"].as_array().unwrap().clone();
        targets
            .iter()
            .map(|target| format!("{} {}", target["forms"], target["note"]))
            .collect::<Vec<_>>()
            .join("\n")
    };
    for (said, out) in [(said("steps"), "steps"), (said("once"), "once")] {
        assert!(
            said.contains(r#"[["vaccines",2],["vaccine",1]]"#) && said.contains("café (2)"),
            "{out}: {said}"
        );
        assert!(!said.contains("okapis") && !said.contains("zebro"), "{out}: {said}");
    }
}
