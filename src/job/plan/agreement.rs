//! What the processes of a cluster compare before they start.

use super::{Plan, State, hash_of};
use crate::job::Settings;

impl Plan {
    /// What the processes of a cluster must agree on, by name.
    pub fn agreement(&self) -> Vec<(String, String)> {
        let mut items = agreement_on(&self.settings);
        items.push(("the stop words or the tagger".into(), digest(&self.reading)));
        let files =
            self.model().map_or("none".into(), |model| format!("files with the hash {}", model.fingerprint));
        items.push(("the model of --encoder".into(), files));
        items.push(("--parts".into(), self.parts.to_string()));
        items.push(("--refit".into(), self.refit.to_string()));
        let commit = |state: &State| {
            let manifest = &state.store().manifest;
            format!("commit {}, {}", manifest.commit, digest(manifest))
        };
        items.push(("the --state folder".into(), self.state.as_ref().map_or("none".into(), commit)));
        items
    }
}

/// Each group of settings, an option a line. `--names` and `--examples` are left out, as only process 0 reads them,
/// and so is `--encoder`, as each process may keep the model in another folder.
pub fn agreement_on(settings: &Settings) -> Vec<(String, String)> {
    let lines = settings
        .given()
        .filter(|(name, _)| !["target", "names", "examples", "encoder"].contains(&name.as_str()));
    let lines: Vec<String> = lines.map(|(name, value)| format!("--{name} {value}")).collect();
    vec![("the options".into(), lines.join("\n")), ("the targets".into(), settings.targets.target.join("\n"))]
}

fn digest(value: &impl serde::Serialize) -> String {
    format!("hash {:016x}", hash_of(value))
}
