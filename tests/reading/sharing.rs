//! Workers and processes together read every chunk once.

use super::*;

fn read_shared(path: &Path, processes: usize, workers: usize) -> (Outcome, usize) {
    let (mut all, mut busy) = (Outcome::default(), 0);
    for process in 0..processes {
        let share = Share { process, processes, ..Share::default() };
        let inputs = Inputs::open(&[path.into()], &ReadOptions::default(), &share).unwrap();
        let before = all.records.len();
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                (0..workers).map(|_| scope.spawn(|| Outcome::of(&inputs).unwrap())).collect();
            for part in threads.into_iter().map(|thread| thread.join().unwrap()) {
                all.records.extend(part.records);
                all.keys.extend(part.keys);
                all.account.merge(part.account);
            }
        });
        busy += usize::from(all.records.len() > before);
    }
    all.records.sort();
    all.keys.sort();
    (all, busy)
}

#[test]
fn records_keys_and_account_do_not_depend_on_who_reads() {
    let folder = TempDir::new().unwrap();
    let lines = json_lines(0..20_000) + "broken\n";
    let rows: String = (0..80_000).map(|row| format!("\"row\n{row}, \"\"quoted\"\"\",x\n")).collect();
    let mut members: Vec<_> =
        (0..40).map(|part| ("part.json", json_lines(part * 400..(part + 1) * 400).into_bytes())).collect();
    members.push(("large.json", lines.clone().into()));
    write(folder.path(), "many/packed.bz2", bzip2(json_lines(0..5000)));
    write(folder.path(), "many/small.csv", "text\na post\n");
    write(folder.path(), "many/other.jsonl", json_lines(0..9));
    let cases = [
        (write(folder.path(), "lines.jsonl", &lines), 20_000),
        (write(folder.path(), "rows.csv", "text,other\n".to_owned() + &rows), 80_000),
        (write(folder.path(), "members.tar", tar(&members)), 36_000),
        (write(folder.path(), "groups.parquet", parquet(40, 1400)), 48_000),
        (folder.path().join("many"), 5010),
    ];
    for (path, count) in cases {
        let (alone, _) = read_shared(&path, 1, 1);
        assert_eq!(alone.records.len(), count, "{path:?}");
        assert!(alone.keys.windows(2).all(|pair| pair[0] != pair[1]), "{path:?}");
        for (processes, workers) in [(1, 4), (3, 2)] {
            let (shared, busy) = read_shared(&path, processes, workers);
            assert!(shared.records == alone.records, "{path:?}");
            assert_eq!(
                (&shared.keys, &shared.account, busy),
                (&alone.keys, &alone.account, processes),
                "{path:?}"
            );
        }
    }
}

#[test]
fn a_named_pipe_is_read_like_a_file() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
    let inputs =
        Inputs::open(std::slice::from_ref(&path), &ReadOptions::default(), &Share::default()).unwrap();
    std::thread::spawn(move || std::fs::write(path, gzip("one\ntwo\n")));
    assert_eq!(
        (Outcome::of(&inputs).unwrap().names(), inputs.fingerprint()),
        (vec!["pipe:1", "pipe:2"], None)
    );
}

#[test]
fn files_with_wide_windows_are_open_only_as_far_as_there_is_room() {
    let (folder, mut random) = (TempDir::new().unwrap(), fastrand::Rng::with_seed(9));
    for name in ["a", "b"] {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        encoder.window_log(25).unwrap();
        for _ in 0..20_000 {
            let noise: String = (0..100).map(|_| random.alphanumeric()).collect();
            writeln!(encoder, "{name} {noise}").unwrap();
        }
        write(folder.path(), name, encoder.finish().unwrap());
    }
    for (window_room, files) in [(40 << 20, 1), (80 << 20, 2)] {
        let share = Share { window_room, ..Share::default() };
        let inputs = Inputs::open(&[folder.path().into()], &ReadOptions::default(), &share).unwrap();
        let (mut readers, mut seen) = ([inputs.reader(), inputs.reader()], Vec::new());
        for reader in &mut readers {
            let chunk = reader.next_chunk().unwrap().unwrap();
            chunk
                .parse(&mut Account::default(), &mut |record| seen.push(Seen::from(record).text.remove(0)))
                .unwrap();
        }
        let rest = Outcome::of(&inputs).unwrap().records.len();
        assert_eq!(seen.len() + rest, 40_000);
        seen.dedup();
        assert_eq!(seen.len(), files);
    }
}

#[test]
fn processes_that_share_input_compare_its_content() {
    let folder = TempDir::new().unwrap();
    let listing = |bytes: &[u8], size: u64| {
        let path = write(folder.path(), "posts", "");
        let file = std::fs::File::create(&path).unwrap();
        std::os::unix::fs::FileExt::write_all_at(&file, bytes, size - bytes.len() as u64).unwrap();
        let share = Share { processes: 2, ..Share::default() };
        Inputs::open(&[path], &ReadOptions::default(), &share).unwrap().listing()
    };
    for size in [4, 100 << 20] {
        assert_eq!(listing(b"the\n", size), listing(b"the\n", size));
        assert_ne!(listing(b"the\n", size), listing(b"one\n", size));
    }
}
