use super::*;

/// Results whose files all hold `text`.
fn staged(out: &Path, names: &[&str], text: &str) -> Staged {
    let mut staged = Staged::begin(out).unwrap();
    for name in names {
        staged.file(name, |out| out.write_all(text.as_bytes())).unwrap();
    }
    staged.summary(&Value::Null).unwrap();
    staged
}

/// Everything in the folder but the summary, as `name=text`.
fn contents(out: &Path) -> Vec<String> {
    let paths = fs::read_dir(out).unwrap().map(|entry| entry.unwrap().path());
    let show = |path: PathBuf| {
        format!("{}={}", path.file_name().unwrap().display(), fs::read_to_string(&path).unwrap_or_default())
    };
    BTreeSet::from_iter(paths.filter(|path| !path.ends_with(SUMMARY)).map(show)).into_iter().collect()
}

#[test]
fn stale_files_go_and_the_users_stay() {
    let out = tempfile::tempdir().unwrap();
    fs::write(out.path().join("labels.jsonl"), "mine").unwrap();
    staged(out.path(), &["labels.csv", "trends.csv"], "old").publish().unwrap();
    staged(out.path(), &["labels.parquet"], "new").publish().unwrap();
    assert_eq!(contents(out.path()), ["labels.jsonl=mine", "labels.parquet=new"]);
}

#[test]
fn a_run_that_fails_changes_nothing() {
    let parent = tempfile::tempdir().unwrap();
    let out = parent.path().join("out");
    drop(staged(&out, &["a"], "failed"));
    assert!(!out.exists());
    staged(&out, &["a"], "old").publish().unwrap();
    drop(staged(&out, &["a"], "failed"));
    assert_eq!(contents(&out), ["a=old"]);
}

#[test]
fn a_file_of_the_users_that_appears_during_the_work_is_not_replaced() {
    let out = tempfile::tempdir().unwrap();
    let mut staged = Staged::begin(out.path()).unwrap();
    fs::write(out.path().join("a"), "mine").unwrap();
    assert!(staged.file("a", |_| Ok(())).unwrap_err().to_string().contains("would overwrite"));
}

#[test]
fn a_lost_peers_hidden_folder_goes_when_the_job_ends() {
    let out = tempfile::tempdir().unwrap();
    let survivor = Staged::begin(out.path()).unwrap();
    assert!(contents(out.path()).is_empty());
    let peer = staged(out.path(), &["a"], "lost");
    // A copy has the lease's file and not its lock, which is what a killed process leaves.
    let hidden = fs::read_dir(out.path()).unwrap().next().unwrap().unwrap().path();
    let left = hidden.with_extension("left");
    fs::create_dir(&left).unwrap();
    fs::copy(hidden.join(".alive"), left.join(".alive")).unwrap();
    drop(survivor);
    assert!(hidden.exists() && !left.exists());
    drop(peer);
}

#[test]
fn a_commit_that_is_cut_short_is_completed() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path();
    staged(out, &["a", "b", "c"], "old").publish().unwrap();
    let mut cut = staged(out, &["a", "b"], "new");
    cut.folder.take().unwrap().move_out(|folder| fs::rename(folder, out.join(READY))).unwrap();
    fs::rename(out.join(READY).join("a"), out.join("a")).unwrap();
    drop(Staged::begin(out).unwrap());
    assert_eq!(contents(out), ["a=new", "b=new"]);
}

#[test]
fn of_two_runs_at_once_the_later_to_finish_wins_whole() {
    let out = tempfile::tempdir().unwrap();
    let (slow, quick) = (staged(out.path(), &["a"], "slow"), staged(out.path(), &["a", "b"], "quick"));
    quick.publish().unwrap();
    slow.publish().unwrap();
    assert_eq!(contents(out.path()), ["a=slow"]);
}

#[test]
fn parts_of_the_labels_stay_until_a_run_has_fewer() {
    let (out, options) = (tempfile::tempdir().unwrap(), OutputOptions::default());
    for parts in [3, 2] {
        let mut first = Staged::begin(out.path()).unwrap();
        for part in 0..parts {
            let mut other = Staged::begin(out.path()).unwrap();
            other
                .labels(&options, LabelEncoder::new(&options, &Default::default()), Some(part))
                .unwrap()
                .finish()
                .unwrap();
            other.publish().unwrap();
        }
        first.expect_parts(&options, parts);
        first.summary(&Value::Null).unwrap();
        first.publish().unwrap();
        assert_eq!(contents(out.path()).len(), parts);
    }
}
