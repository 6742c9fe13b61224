//! report.html in headless Chromium. Run with `cargo test --test report -- --ignored`.

mod sandbox;

use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use sandbox::{DEMO, Sandbox};
use serde_json::json;

/// Opens the report with `steps` run after its own script, and fails on a failed step or a console message.
fn drive(sandbox: &Sandbox, window: &str, steps: &str) {
    let page = sandbox.read("out/report.html");
    let nonce = page.split("'nonce-").nth(1).unwrap().split('\'').next().unwrap();
    let driver = include_str!("report/driver.js");
    let script = format!("<script type=module nonce={nonce}>{driver}\nawait drive({steps});</script>");
    sandbox.put("driven.html", page.replace("</body>", &script));

    let is_root = sandbox.path("driven.html").metadata().unwrap().uid() == 0;
    let output = Command::new("chromium")
        .args(["--headless", "--dump-dom", "--virtual-time-budget=20000", "--enable-logging=stderr"])
        .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--window-size={window}"))
        .arg(format!("--user-data-dir={}", sandbox.path("profile").display()))
        .arg(sandbox.path("driven.html"))
        .output()
        .expect("chromium is installed");
    let (dom, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert_eq!(log.lines().filter(|line| line.contains(":CONSOLE")).collect::<Vec<_>>(), [""; 0]);
    assert!(dom.contains("data-driven=\"to the end\""), "the steps did not end: {}", output.status);
}

#[test]
#[ignore = "needs Chromium"]
fn targets_are_searched_and_switched() {
    let sandbox = Sandbox::with(&format!("{DEMO}{{\"text\": \"cut short\n"));
    sandbox.exits(
        3,
        "run posts.jsonl --target jaguar --target mars --target python --senses 2 --target jagaur --out out",
    );
    assert_eq!(sandbox.rows("out/shifts.csv")[0]["target"], "jaguar");
    drive(&sandbox, "1300,900", "browse");
    drive(&sandbox, "500,800", "browse");
}

#[test]
#[ignore = "needs Chromium"]
fn hostile_text_stays_text() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let hostile = format!(
        "</script><!--<script>document.title='ran'</script><img src=http://{address}/ onerror=alert(1)>\
         \"'{{data}}{{nonce}}\u{202e}\u{1b}[2J"
    );
    let post = |line: &str| {
        let mut post: serde_json::Value = serde_json::from_str(line).unwrap();
        for field in ["id", "text", "target"] {
            post[field] = json!(format!("{} {hostile}", post[field].as_str().unwrap()));
        }
        format!("{post}\n")
    };
    let sandbox = Sandbox::with("");
    sandbox.put("<img\tsrc=x>.jsonl", DEMO.lines().map(post).collect::<String>());
    sandbox.put("names.toml", format!("[{}]\n1 = {}", json!(format!("jaguar {hostile}")), json!(hostile)));
    let printed = sandbox
        .exits(0, "run <img\tsrc=x>.jsonl --target-column target --senses 2 --names names.toml --out out");
    assert!(printed.contains("</script>") && !printed.contains(['\u{1b}', '\u{202e}']));
    drive(&sandbox, "1300,900", "hostile");
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err(), "the page made a request");
}

#[test]
#[ignore = "needs Chromium"]
fn a_long_list_of_targets_grows_on_demand() {
    let sandbox = Sandbox::with(DEMO);
    sandbox.exits(0, "run posts.jsonl --top 1100 --out out");
    drive(&sandbox, "1300,900", "many");
}
