//! Downloads, from a stand-in for the Hugging Face Hub on loopback.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};

use crate::sandbox::{Ran, Sandbox};
use crate::tiny::Tiny;

const RUN: &str = "run posts.jsonl --target jaguar --out out --encoder";

/// What the Hub holds, and what it was asked.
#[derive(Default)]
struct State {
    /// The files of each commit of `acme/tiny`. The last is that of `main`.
    commits: BTreeMap<String, BTreeMap<&'static str, Vec<u8>>>,
    /// What happens to the weights on their way.
    damage: Option<fn(&mut Vec<u8>)>,
    /// Whether it hangs up without an answer.
    is_down: bool,
    requests: Vec<String>,
}

struct Hub {
    endpoint: String,
    state: Arc<Mutex<State>>,
    sandbox: Sandbox,
}

impl Hub {
    fn new(tiny: &Tiny) -> Hub {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let hub = Hub { endpoint, state: Arc::default(), sandbox: Sandbox::with(&crate::posts(0..60)) };
        hub.publish(tiny);
        let state = hub.state.clone();
        std::thread::spawn(move || {
            listener.incoming().for_each(|stream| answer(stream.unwrap(), &mut state.lock().unwrap()));
        });
        hub
    }

    fn publish(&self, tiny: &Tiny) -> String {
        let commits = &mut self.state.lock().unwrap().commits;
        let commit = format!("{:040}", commits.len() + 1);
        commits.insert(commit.clone(), tiny.files());
        commit
    }

    /// Runs a command that knows no other hub or cache, and returns what it said and how many requests it made.
    fn expect(&self, arguments: &str, variables: &[(&str, &str)], status: i32, message: &str) -> Vec<String> {
        let mut command = self.sandbox.command(arguments);
        command.env_clear().env("HF_ENDPOINT", &self.endpoint).env("HF_HOME", self.sandbox.path("home"));
        let ran = Ran::from(command.envs(variables.iter().copied()).output().unwrap());
        assert!(ran.status == status && ran.errors.contains(message), "{arguments}: {ran:?}");
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Answers as the Hub does: the weights are elsewhere, and a renamed model redirects.
fn answer(mut stream: TcpStream, state: &mut State) {
    let lines = BufReader::new(&stream).lines().map(Result::unwrap);
    let request = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    state.requests.push(request.clone());
    if state.is_down {
        return;
    }
    let [method, path] = *request.split(' ').collect::<Vec<_>>().first_chunk().unwrap();
    let (mut head, mut body) = ("401 Unauthorized".to_owned(), Vec::new());
    match path.split('/').collect::<Vec<_>>()[1..] {
        ["acme", "old", ..] => head = format!("307 Moved\r\nlocation: {}", path.replace("old", "tiny")),
        ["large", commit] => {
            (head, body) = ("200 OK".into(), state.commits[commit]["model.safetensors"].clone())
        }
        ["acme", "tiny", "resolve", revision, file] => {
            let commit = if revision == "main" { state.commits.keys().last().unwrap() } else { revision };
            let bytes = &state.commits[commit][file];
            if file == "model.safetensors" {
                let hash = hex(digest(&SHA256, bytes).as_ref());
                head = format!("302 Found\r\nlocation: /large/{commit}\r\nx-linked-etag: \"{hash}\"");
            } else {
                let blob = [format!("blob {}\0", bytes.len()).as_bytes(), bytes].concat();
                head =
                    format!("200 OK\r\netag: \"{}\"", hex(digest(&SHA1_FOR_LEGACY_USE_ONLY, &blob).as_ref()));
                body = bytes.clone();
            }
            head += &format!("\r\nx-repo-commit: {commit}");
        }
        _ => {}
    }
    // In one write, as a client may hang up on a redirect as soon as it has seen where to go.
    stream
        .write_all(
            format!("HTTP/1.1 {head}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n", body.len())
                .as_bytes(),
        )
        .unwrap();
    if let Some(damage) = state.damage.filter(|_| path.starts_with("/large")) {
        damage(&mut body);
    }
    if method == "GET" {
        stream.write_all(&body).unwrap();
    }
}

#[test]
fn a_model_is_downloaded_once_and_saved_senses_keep_their_revision() {
    let hub = Hub::new(&Tiny::new(1));
    let requests = hub.expect(&format!("{RUN} acme/tiny"), &[("HF_TOKEN", "made-up")], 0, "");
    assert!(requests.iter().all(|request| request.contains("Bearer made-up")));
    let first = format!("{:040}", 1);
    assert_eq!(hub.sandbox.read("home/hub/models--acme--tiny/refs/main"), first);
    assert!(hub.sandbox.read("out/senses.json").contains(&first));
    assert!(hub.expect(&format!("{RUN} acme/tiny"), &[], 0, "").is_empty());

    hub.publish(&Tiny::new(2));
    let label = "label posts.jsonl --model out --out again.csv";
    let requests = hub.expect(label, &[("HF_HUB_CACHE", "another")], 0, "");
    assert!(!requests.is_empty() && requests.iter().all(|request| request.contains(&first)));
    hub.expect(&format!("{label} --encoder acme/old"), &[], 1, "were found with the model acme/tiny@000");
}

#[test]
fn a_failed_download_names_its_cure_and_leaves_nothing_behind() {
    let hub = Hub::new(&Tiny::new(1));
    let run = format!("{RUN} acme/tiny");
    hub.expect(&format!("{RUN} acme/tinny"), &[], 1, "check the name");
    assert!(hub.expect(&format!("{RUN} ../tiny"), &[], 1, "neither a folder nor a name").is_empty());
    assert!(hub.expect(&run, &[("HF_HUB_OFFLINE", "1")], 1, "HF_HUB_OFFLINE is set").is_empty());
    hub.state.lock().unwrap().is_down = true;
    hub.expect(&run, &[], 1, "check the network");
    hub.state.lock().unwrap().is_down = false;
    for damage in [|bytes: &mut Vec<u8>| bytes.truncate(5000), |bytes: &mut Vec<u8>| bytes[5000] ^= 1] {
        hub.state.lock().unwrap().damage = Some(damage);
        hub.expect(&run, &[], 1, "try again");
        assert_eq!(hub.sandbox.files("home/hub/models--acme--tiny/blobs").len(), 2);
    }
    assert!(!hub.sandbox.path("out").exists());
    hub.state.lock().unwrap().damage = None;
    hub.expect(&run, &[], 0, "");
}

#[test]
fn a_file_that_changed_in_the_cache_is_refused_until_it_is_deleted() {
    let hub = Hub::new(&Tiny::new(1));
    let run = format!("{RUN} acme/tiny");
    hub.expect(&run, &[], 0, "");
    for (name, mut bytes) in hub.sandbox.files("home/hub/models--acme--tiny/blobs") {
        let blob = hub.sandbox.path("home/hub/models--acme--tiny/blobs").join(&name);
        *bytes.iter_mut().nth_back(3).unwrap() ^= 1;
        fs::write(&blob, bytes).unwrap();
        hub.expect(&run, &[], 1, &format!("{}, and it will be downloaded again", name.display()));
        fs::remove_file(blob).unwrap();
        hub.expect(&run, &[], 0, "");
    }
}

#[test]
fn the_weights_of_another_architecture_are_not_downloaded() {
    let mut tiny = Tiny::new(1);
    tiny.config["model_type"] = "gpt2".into();
    let requests = Hub::new(&tiny).expect(&format!("{RUN} acme/tiny"), &[], 1, "its architecture is gpt2");
    assert!(requests.iter().all(|request| request.contains("config.json")));
}
