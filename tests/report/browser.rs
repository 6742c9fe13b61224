//! Headless Chromium, driven over its DevTools pipe: JSON messages that end in a zero byte.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

/// The helpers and the steps that tests call in the page.
const SCRIPTS: [&str; 3] = [include_str!("driver.js"), include_str!("steps.js"), include_str!("review.js")];

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    /// The tab's session, once there is one.
    session: Option<Value>,
    last_id: u64,
    /// How many pages have loaded.
    loads: usize,
    _profile: tempfile::TempDir,
}

impl Browser {
    /// A browser whose window is `width` pixels wide.
    pub fn new(width: u32) -> Browser {
        let profile = tempfile::tempdir().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // Chromium reads commands from file descriptor 3 and replies on 4.
        let mut process = Command::new("sh")
            .args(["-c", "exec chromium \"$@\" 3<&0 4>&1 >/dev/null 2>&1", "sh"])
            .args(["--headless", "--remote-debugging-pipe", "--disable-background-networking"])
            .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser =
            Browser { process, replies, session: None, last_id: 0, loads: 0, _profile: profile };
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attached =
            browser.call("Target.attachToTarget", json!({ "targetId": tab["targetId"], "flatten": true }));
        browser.session = Some(attached["sessionId"].clone());
        for domain in ["Page", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        let window = json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        browser.call("Emulation.setDeviceMetricsOverride", window);
        browser.call("Page.addScriptToEvaluateOnNewDocument", json!({ "source": SCRIPTS.join("\n") }));
        browser
    }

    /// Loads a page afresh.
    pub fn open(&mut self, address: &str) {
        for url in ["about:blank", address] {
            let loads = self.loads;
            self.call("Page.navigate", json!({ "url": url }));
            while self.loads == loads {
                self.receive();
            }
        }
    }

    /// Runs JavaScript in the page, waits for it, and fails if it throws.
    pub fn run(&mut self, script: &str) -> Value {
        let options = json!({ "expression": script, "awaitPromise": true, "returnByValue": true });
        let outcome = self.call("Runtime.evaluate", options);
        let thrown = &outcome["exceptionDetails"];
        assert!(thrown.is_null(), "{script}: {}", thrown["exception"]["description"]);
        outcome["result"]["value"].clone()
    }

    /// Presses a key for each character, as a keyboard would. A carriage return is Enter.
    pub fn press(&mut self, keys: &str) {
        for text in keys.chars() {
            let key = if text == '\r' { "Enter".to_owned() } else { text.to_string() };
            self.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": key, "text": text }));
            self.call("Input.dispatchKeyEvent", json!({ "type": "keyUp", "key": key }));
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut message = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{message}\0").unwrap();
        loop {
            let reply = self.receive();
            if reply["id"] == self.last_id {
                assert!(reply["error"].is_null(), "{method}: {reply}");
                return reply["result"].clone();
            }
        }
    }

    /// The next message. Fails if the page threw, or broke its security policy.
    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        assert_eq!(bytes.pop(), Some(0), "Chromium has ended, or is not installed");
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        match message["method"].as_str() {
            Some("Page.loadEventFired") => self.loads += 1,
            Some("Runtime.exceptionThrown") => panic!("the page threw: {message}"),
            Some("Log.entryAdded") => {
                assert_eq!(message["params"]["entry"]["source"], "network", "{message}")
            }
            _ => {}
        }
        message
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends when its pipe closes, which waiting does.
        let _ = self.process.wait();
    }
}
