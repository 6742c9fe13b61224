//! `senseflow review`, from its address to the files that it writes.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::sandbox::{DEMO, Sandbox, id_of, post};
use crate::{JAGUAR, assert_no_request, demo_with, hostile_text};

const REVIEW: &str = "review posts.jsonl --target jaguar --senses 2 --out out";

/// A running `senseflow review`. Dropping it kills it, with no chance to save anything.
struct Server {
    process: Child,
    address: String,
    host: String,
    token: String,
}

impl Server {
    fn start(sandbox: &Sandbox, arguments: &str) -> Server {
        let (mut process, mut line) =
            (sandbox.command(arguments).stdout(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim();
        let (host, token) = address.trim_start_matches("http://").split_once("/?token=").expect("an address");
        Server { process, address: address.to_owned(), host: host.to_owned(), token: token.to_owned() }
    }

    fn browse(&self, target: &str) -> Browser {
        let mut browser = Browser::new(1300);
        browser.open(&format!("{}#target={target}", self.address));
        browser
    }

    /// The status and the body of the response to a request with this first line and these headers.
    fn request(&self, line: &str, headers: &str, body: &Value) -> (u16, String) {
        let (mut stream, body) = (TcpStream::connect(&self.host).unwrap(), body.to_string());
        write!(stream, "{line} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    fn post(&self, path: &str, body: Value) -> (u16, String) {
        self.request(&format!("POST {path}?token={}", self.token), &format!("Host: {}\r\n", self.host), &body)
    }

    fn answer(&self, id: &str, name: &str) -> (u16, String) {
        self.post("/edit", answer(id, name))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

fn answer(id: &str, name: &str) -> Value {
    json!({ "target": "jaguar", "action": "answer", "id": id, "sense": { "name": name } })
}

/// One column of a table in `out`, by id.
fn column(sandbox: &Sandbox, file: &str, name: &str) -> BTreeMap<String, String> {
    sandbox
        .rows(&format!("out/{file}"))
        .into_iter()
        .map(|row| (row["id"].clone(), row[name].clone()))
        .collect()
}

fn id_with(text: &str) -> String {
    id_of(DEMO.lines().find(|line| serde_json::from_str::<Value>(line).unwrap()["text"] == text).unwrap())
}

#[test]
fn requests_without_the_token_or_from_elsewhere_are_refused() {
    let sandbox = Sandbox::with(DEMO);
    let server = Server::start(&sandbox, REVIEW);
    let Server { host, token, .. } = &server;
    let port = host.strip_prefix("127.0.0.1:").unwrap();
    let (own_host, right) = (format!("Host: {host}\r\n"), format!("?token={token}"));
    for (query, headers) in [
        (String::new(), own_host.clone()),
        ("?token=".to_owned(), own_host.clone()),
        (format!("?token={}", &token[..31]), own_host.clone()),
        (format!("?token={}", "0".repeat(32)), own_host.clone()),
        (right.clone(), String::new()),
        (right.clone(), format!("Host: elsewhere.example:{port}\r\n")),
        (right.clone(), format!("{own_host}Origin: http://elsewhere.example\r\n")),
        (right.clone(), format!("{own_host}Origin: http://127.0.0.1:1\r\n")),
        (right.clone(), format!("{own_host}Origin: null\r\n")),
    ] {
        for line in ["GET /", "POST /edit", "POST /posts", "POST /results", "POST /undo", "POST /save"] {
            let (status, body) = server.request(&format!("{line}{query}"), &headers, &answer("1066", "cat"));
            assert!(status == 403 && !body.contains("jaguar"), "{line}{query} {headers}: {status}");
        }
    }
    assert!(!sandbox.path("out/examples.csv").exists());
    let (status, page) = server.request(&format!("GET /{right}"), &own_host, &Value::Null);
    assert!(status == 200 && page.contains("jaguar"));
    assert_eq!(server.answer("1066", "cat").0, 200);
}

#[test]
fn an_edit_that_cannot_stand_is_refused_and_changes_nothing() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.put("gold.csv", "id,target,sense\n1017,jaguar,cat\n");
    let server = Server::start(&sandbox, &format!("{REVIEW} --examples gold.csv"));
    assert_eq!(server.answer("1066", "Cat").0, 200);
    let before = sandbox.read("out/examples.csv");
    assert!(before.contains("1066,jaguar,cat"), "a name keeps its spelling: {before}");
    for ((status, message), cause) in [
        (server.answer("1017", "car"), "gold.csv"),
        (server.answer("nowhere", "car"), "no post"),
        (server.answer("1066", " "), "a name has"),
        (server.answer("1066", "7"), "not a number"),
        (server.post("/edit", json!({ "target": "jaguar" })), "cannot be read"),
    ] {
        assert!(status == 400 && message.contains(cause), "{status} {message}");
        assert_eq!(sandbox.read("out/examples.csv"), before);
    }
    let by_hand = format!("{before}1313,jaguar,car,\n");
    sandbox.put("out/examples.csv", &by_hand);
    assert!(server.post("/undo", Value::Null).1.contains("changed by hand"));
    assert_eq!(server.post("/save", Value::Null).0, 200);
    assert_eq!(
        (sandbox.read("out/examples.csv"), &*column(&sandbox, "labels.csv", "name")["1313"]),
        (by_hand, "car")
    );
}

#[test]
fn a_state_is_taught_and_later_updates_keep_that() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok("update posts.jsonl --target jaguar --state state --out out");
    let server = Server::start(&sandbox, "review --state state --out out");
    assert_eq!([server.answer("1066", "pet").0, server.post("/results", Value::Null).0], [200; 2]);
    sandbox.ok("update --state state --out out");
    assert_eq!(column(&sandbox, "labels.csv", "name")["1066"], "pet");
}

#[test]
fn an_answer_is_learned_as_update_would_even_after_the_state_has_grown() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok("update posts.jsonl --target jaguar --state state --out out");
    let server = Server::start(&sandbox, "review --state state --out out");
    let assert_learns = |id: &str, name: &str, copy: &str| {
        sandbox.copy("state", &format!("{copy}-state"));
        assert_eq!([server.answer(id, name).0, server.post("/results", Value::Null).0], [200; 2]);
        sandbox.ok(&format!("update --state {copy}-state --examples out/examples.csv --out {copy}"));
        sandbox.assert_same_results("out", copy);
    };
    assert_learns("1066", "pet", "first");
    assert_learns("1003", "car", "second");
    // These change what the corpus says of words.
    sandbox.write("more.jsonl", (0..300).map(|id| post(id, &format!("engine jungle river dealer word{id}"))));
    sandbox.ok("update more.jsonl --state state --out out");
    assert_learns("1313", "car", "third");
}

#[test]
fn the_targets_of_earlier_results_are_taken_only_with_their_options() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.ok(JAGUAR);
    sandbox.copy("out", "first");
    sandbox.expect("review posts.jsonl --out out", 2, "were made with --senses 2");
    let server = Server::start(&sandbox, "review posts.jsonl --senses 2 --out out");
    assert_eq!(server.post("/save", Value::Null).0, 200);
    sandbox.assert_same_results("out", "first");
    assert_eq!(sandbox.json("out/summary.json")["input"], sandbox.json("first/summary.json")["input"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_key_answers_and_undoes_and_answers_outlast_a_kill() {
    let sandbox = Sandbox::with(DEMO);
    let server = Server::start(&sandbox, REVIEW);
    let mut browser = server.browse("jaguar");
    let first = browser.run("question()");
    let id = id_with(first.as_str().unwrap());
    assert_eq!(id, sandbox.rows("out/questions.csv")[0]["id"]);
    let found = column(&sandbox, "labels.csv", "sense");
    let contrary = if found[&id] == "1" { "2" } else { "1" };

    browser.press(contrary);
    assert_ne!(browser.run("question()"), first);
    browser.run("saved()");
    assert_eq!(column(&sandbox, "labels.csv", "sense")[&id], contrary);
    browser.press("u");
    assert_eq!(browser.run("saved().then(question)"), first);
    assert_eq!((sandbox.rows("out/examples.csv").len(), column(&sandbox, "labels.csv", "sense")), (0, found));

    // Keys that come faster than the results all count.
    browser.press("12sonband\r");
    browser.run("until(() => senseCalled('band')).then(saved)");
    let answers = column(&sandbox, "examples.csv", "sense");
    let names = column(&sandbox, "labels.csv", "name");
    assert!(answers.len() == 4 && answers.iter().all(|(id, name)| names[id] == *name), "{answers:?}");
    let shown = browser.run("senseNames()");

    drop(server);
    browser.press("1");
    browser.run(
        "until(() => texts('#status')[0] === 'Not saved').then(() => expectText('#problem', /has stopped/))",
    );
    let server = Server::start(&sandbox, REVIEW);
    browser.open(&format!("{}#target=jaguar", server.address));
    browser.run("expectText('#question', /4 answers so far/)");
    assert_eq!(browser.run("senseNames()"), shown);
    drop(server);
    sandbox.ok(JAGUAR);
    assert_eq!(column(&sandbox, "labels.csv", "name"), names);
    assert!(
        sandbox.files("out").keys().all(|path| !path.to_string_lossy().starts_with('.')),
        "a state is left"
    );
}

#[test]
#[ignore = "needs Chromium"]
fn senses_are_read_named_and_merged_and_topics_are_moved() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.put("out/names.toml", "# Mine\n[Jaguar]\n1 = 'car'\n");
    let server = Server::start(&sandbox, REVIEW);
    let mut browser = server.browse("jaguar");
    let names = || column(&sandbox, "labels.csv", "name");
    browser.run(&format!("readAll('car', {})", names().values().filter(|name| *name == "car").count()));
    browser
        .run("searchPosts('WEDDING leather', 1).then(() => expectText('#reader li', /Wedding car booked/))");

    browser.run("choose(all('.sense').find((sense) => sense !== senseCalled('car')), 'Name', 'animal')");
    assert_eq!(browser.run("senseNames()"), json!(["animal", "car"]));
    assert_eq!(names()["1066"], "animal");

    let title = browser.run("senseCalled('car').querySelector('.topics li').title");
    let topic = title.as_str().unwrap().split([' ', ':']).nth(1).unwrap();
    let mut moved = column(&sandbox, "labels.csv", "topic");
    moved.retain(|_, other| other == topic);
    browser.run("choose(senseCalled('car').querySelector('.topics li'), 'Move', 'brand')");
    let after = names();
    assert!(!moved.is_empty() && moved.keys().all(|id| after[id] == "brand"));

    browser.run("choose(senseCalled('brand'), 'Merge', 'animal')");
    assert_eq!(browser.run("senseNames()"), json!(["animal", "car"]));
    let after = names();
    assert!(moved.keys().all(|id| after[id] == "animal"));
    assert!(sandbox.read("out/names.toml").starts_with("# Mine\n[Jaguar]\n1 = 'car'\n"));
}

#[test]
#[ignore = "needs Chromium"]
fn hostile_posts_and_names_stay_text() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let hostile = hostile_text(&listener);
    let sandbox = Sandbox::with(&demo_with(&hostile, &["id", "text"]));
    let server = Server::start(&sandbox, REVIEW);
    let mut browser = server.browse("jaguar");
    let name = format!("=1+1 {hostile}");
    browser.run("searchPosts('wedding', 1)");
    browser.run(&format!("choose(one('#reader li'), 'Answer', {})", json!(name)));
    browser.run("until(() => withText('#reader li', 'your answer'))");
    browser.run("for (const part of ['#question .text', '#question button', '.sense h2', '#reader b']) expectText(part, HOSTILE)");
    browser.run("expectInert()");
    assert!(column(&sandbox, "labels.csv", "name").values().any(|cell| *cell == format!("'{name}")));
    assert_no_request(&listener);
}
