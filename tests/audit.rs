//! Audits, through the binary.

mod sandbox;

use sandbox::Sandbox;

/// Labels of 1,000 posts. Those below 600 are labelled `car`, and those below 500 truly are cars.
fn labelled() -> Sandbox {
    let sandbox = Sandbox::new();
    let row = |id| format!("{id},jaguar,{},post {id}", if id < 600 { "1,car" } else { "2,cat" });
    sandbox
        .write("labels.csv", ["id,target,sense,name,text".to_owned()].into_iter().chain((0..1000).map(row)));
    sandbox
}

#[test]
fn an_audit_corrects_a_share_even_where_ids_were_rounded() {
    let sandbox = labelled();
    sandbox.ok("audit labels.csv --draw 200 --out sheet.csv");
    let rows = sandbox.rows("sheet.csv");
    assert!(rows.len() == 200 && rows.iter().all(|row| row["sense"].is_empty()));
    assert!(sandbox.read("sheet.csv").starts_with(&sandbox.ok("audit labels.csv --draw 20")));
    assert!(!sandbox.read("sheet.csv").starts_with(&sandbox.ok("audit labels.csv --draw 20 --seed 1")));

    let answer = |(at, row): (usize, &std::collections::BTreeMap<String, String>)| {
        let sense = if row["id"].parse::<u32>().unwrap() < 500 { "Car" } else { "cat" };
        format!("{},jaguar,{},{sense}", if at % 2 == 0 { &row["id"] } else { "1.5E+18" }, row["text"])
    };
    sandbox.write(
        "sheet.csv",
        ["id,target,text,sense".to_owned()].into_iter().chain(rows.iter().enumerate().map(answer)),
    );
    sandbox.expect("audit labels.csv --draw 200 --out sheet.csv", 2, "may hold answers");
    let report = sandbox.ok_json("audit labels.csv --answers sheet.csv --json");
    let car = report["senses"].as_array().unwrap().iter().find(|sense| sense["sense"] == "car").unwrap();
    assert!(car["checked"] == 200 && car["labelled_share"] == 0.6 && car["recall"]["value"] == 1.0, "{car}");
    let [low, high] = ["low", "high"].map(|end| car["corrected_share"][end].as_f64().unwrap());
    assert!(0.4 < low && low < 0.5 && 0.5 < high && high < 0.6, "{car}");
    assert!(sandbox.ok("audit labels.csv --answers sheet.csv").starts_with("jaguar: 200 posts checked"));
}

#[test]
fn what_would_spoil_an_audit_is_named() {
    let sandbox = labelled();
    for (rows, status, message) in [
        ("1,jaguar,", 1, "has no answer"),
        ("1,jaguar,car\n5000,jaguar,cat", 0, "sheet.csv:3: the labels have no such post"),
        ("1,jaguar,\n2,jaguar,car\n3,jaguar,", 0, "1 rows were passed over"),
        ("1,jaguar,vehicle", 0, "answer with their names"),
    ] {
        sandbox.put("sheet.csv", format!("id,target,sense\n{rows}\n"));
        sandbox.expect("audit labels.csv --answers sheet.csv", status, message);
    }
    sandbox.expect("audit sheet.csv --draw 5", 2, "--with-text");
    sandbox.expect("audit labels.csv --draw 5 --target mars", 2, "no row of the target \"mars\"");
}
