//! report.html and `senseflow review`, mostly in headless Chromium. Run with `cargo test --test report -- --ignored`.

mod browser;
mod review;
#[path = "../sandbox/mod.rs"]
mod sandbox;

use std::net::TcpListener;

use browser::Browser;
use sandbox::{DEMO, Sandbox};
use serde_json::{Value, json};

const JAGUAR: &str = "run posts.jsonl --target jaguar --senses 2 --out out";

fn address(sandbox: &Sandbox, fragment: &str) -> String {
    format!("file://{}#{fragment}", sandbox.path("out/report.html").display())
}

/// Opens the report at a fragment of its address, in a wide window.
fn open(sandbox: &Sandbox, fragment: &str) -> Browser {
    let mut browser = Browser::new(1300);
    browser.open(&address(sandbox, fragment));
    browser
}

/// The demo's posts, and these.
fn demo_and(posts: impl IntoIterator<Item = Value>) -> Sandbox {
    Sandbox::with(&posts.into_iter().fold(DEMO.to_owned(), |all, post| format!("{all}{post}\n")))
}

/// Markup, placeholders and control codes, with an image that would be fetched from `listener`.
fn hostile_text(listener: &TcpListener) -> String {
    format!(
        "</script><!--<script>document.title='ran'</script><img src=http://{}/ onerror=alert(1)>\
         \"'{{data}}{{nonce}}\u{202e}\u{1b}[2J",
        listener.local_addr().unwrap()
    )
}

/// The demo's posts, with `text` added to each of these fields.
fn demo_with(text: &str, fields: &[&str]) -> String {
    let post = |line: &str| {
        let mut post: Value = serde_json::from_str(line).unwrap();
        for field in fields {
            post[field] = json!(format!("{} {text}", post[field].as_str().unwrap()));
        }
        format!("{post}\n")
    };
    DEMO.lines().map(post).collect()
}

fn assert_no_request(listener: &TcpListener) {
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err(), "the page made a request");
}

#[test]
#[ignore = "needs Chromium"]
fn targets_are_searched_and_switched_in_wide_and_narrow_windows() {
    let sandbox = Sandbox::with(&format!("{DEMO}{{\"text\": \"cut short\n"));
    sandbox.exits(
        3,
        "run posts.jsonl --target jaguar --target mars --target python --senses 2 --target jagaur --out out",
    );
    assert_eq!(sandbox.rows("out/shifts.csv")[0]["target"], "jaguar");
    for width in [1300, 390] {
        let mut browser = Browser::new(width);
        browser.open(&address(&sandbox, ""));
        browser.run("browse()");
    }
}

#[test]
#[ignore = "needs Chromium"]
fn hostile_text_stays_text() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (sandbox, hostile) = (Sandbox::new(), hostile_text(&listener));
    sandbox.put("<img\tsrc=x>.jsonl", demo_with(&hostile, &["id", "text", "target"]));
    sandbox.put("names.toml", format!("[{}]\n1 = {}", json!(format!("jaguar {hostile}")), json!(hostile)));
    let printed = sandbox
        .exits(0, "run <img\tsrc=x>.jsonl --target-column target --senses 2 --names names.toml --out out");
    assert!(printed.contains("</script>") && !printed.contains(['\u{1b}', '\u{202e}']));
    open(&sandbox, "").run("hostile()");
    assert_no_request(&listener);
}

#[test]
#[ignore = "needs Chromium"]
fn a_long_list_grows_on_demand_and_back_returns_to_the_place_in_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "posts.jsonl",
        (0..1100).map(|id| json!({ "id": id, "text": "a post", "word": format!("w{id}") })),
    );
    sandbox.exits(0, "run posts.jsonl --target-column word --out out");
    open(&sandbox, "").run("many()");
}

#[test]
#[ignore = "needs Chromium"]
fn senses_show_their_topics_and_posts_in_proportion_under_their_names() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(JAGUAR);
    let mut browser = open(&sandbox, "target=jaguar");
    browser.run("namesBesideNumbers()");
    browser.run("twoLevels()");
}

#[test]
#[ignore = "needs Chromium"]
fn a_change_of_topic_is_told_apart_from_a_shift_in_meaning() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.put("out/names.toml", "[jaguar]\n1 = 'all'\n2 = 'all'");
    sandbox.ok(JAGUAR);
    let mut browser = open(&sandbox, "");
    browser.run("expect([texts('main h2'), texts('summary')], [[], ['Largest changes of topic']])");
    browser.run("navigate(() => one('#list a').click()).then(() => expectText('.readout', /^The topic .* between .* and /))");
}

#[test]
#[ignore = "needs Chromium"]
fn groups_show_their_shares_with_intervals() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(&format!("{JAGUAR} --group-column target"));
    let shares = r"expectText('.groups li', /^jaguar\d+ posts.*\d+% \d+–\d+%/)";
    open(&sandbox, "target=jaguar").run(shares);
}

#[test]
#[ignore = "needs Chromium"]
fn the_bars_and_the_sentence_count_copies_alike() {
    let text = "A wild jaguar and her cubs hunt by the river in the rainforest";
    let copy = |id| json!({ "id": format!("copy{id}"), "text": text, "created_at": "2025-03-10T10:00:00Z" });
    let sandbox = demo_and((0..600).map(copy));
    sandbox.ok(JAGUAR);
    open(&sandbox, "target=jaguar").run("copies()");
}

#[test]
#[ignore = "needs Chromium"]
fn early_posts_are_charted_and_those_with_no_time_or_no_sense_are_told_of() {
    let text = "A wild jaguar hunts by the river in the rainforest";
    let sandbox = demo_and([
        json!({ "id": "early", "text": text, "created_at": "2022-02-01T10:00:00Z" }),
        json!({ "id": "undated", "text": text }),
        json!({ "id": "bare", "text": "jaguar" }),
    ]);
    sandbox.put("out/names.toml", "[jaguar]\n77 = 'band'");
    sandbox.ok("run posts.jsonl --target jaguar --method aggregative --out out");
    let mut browser = open(&sandbox, "");
    browser.run("expectText('.note', /\"band\" is unused/)");
    browser.open(&address(&sandbox, "target=jaguar"));
    browser
        .run("expectText('.title', /2 with no time/); expectText('.card', /^Posts with no sense.*id bare/)");
    browser.run("one('.timeline').focus(); press('Home'); expectText('.readout b', /Feb 2022/)");
}

#[test]
#[ignore = "needs Chromium"]
fn the_topics_of_merged_senses_have_shares_by_size() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.put("out/names.toml", "[jaguar]\n1 = 'all'\n2 = 'all'");
    sandbox.ok(JAGUAR);
    let labels = sandbox.rows("out/labels.csv");
    let count = |topic: &str| labels.iter().filter(|row| row["topic"] == topic).count() as f64;
    let share = (100.0 * count("1") / (labels.len() as f64 - count(""))).round();
    let shown =
        open(&sandbox, "target=jaguar").run("one('.topics [title^=\"Topic 1:\"] .aside').textContent");
    assert_eq!(shown, format!("{share}%"));
}

#[test]
#[ignore = "needs Chromium"]
fn keys_work_after_a_search_and_an_address_finds_its_target_or_says_that_there_is_none() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok("run posts.jsonl --target jaguar --target mars --out out");
    let mut browser = open(&sandbox, "");
    browser.press("/a\r");
    browser.run("until(() => texts('h1')[0] === 'jaguar')");
    browser.press("j");
    browser.run("expect(one('#search').value, 'a'); until(() => texts('h1')[0] === 'mars')");

    browser.open(&address(&sandbox, "target=Jaguar"));
    browser.run("expect(texts('h1'), ['jaguar'])");
    browser.open(&address(&sandbox, "target=Ford"));
    browser.run("expectText('.note', /no target called “Ford”/)");
}

#[test]
#[ignore = "needs Chromium"]
fn the_theme_is_remembered_and_badges_are_legible_in_both() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(JAGUAR);
    assert!(!sandbox.read("out/report.html").contains("light-dark("), "older browsers lack it");
    let mut browser = open(&sandbox, "");
    for theme in ["light", "dark"] {
        assert_eq!(browser.run("getComputedStyle(document.body).colorScheme"), theme);
        assert!(browser.run("leastContrast()").as_f64().unwrap() >= 4.5, "{theme}");
        browser.run("one('#theme').click()");
        browser.open(&address(&sandbox, ""));
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_post_runs_in_the_direction_of_its_words() {
    let sandbox = Sandbox::new();
    let texts = [
        "@ali عين الماء في الصحراء",
        "RT @ali: عين الطفل جميلة https://t.co/abc",
        "عين is a word for an eye",
    ];
    sandbox.write("posts.jsonl", texts.iter().enumerate().map(|(id, text)| sandbox::post(id, text)));
    sandbox.ok("run posts.jsonl --target عين --out out");
    let directions =
        "all('.text').map((post) => [post.textContent[0], getComputedStyle(post).direction]).sort()";
    assert_eq!(
        open(&sandbox, "target=عين").run(directions),
        json!([["@", "rtl"], ["R", "rtl"], ["ع", "ltr"]])
    );
}
