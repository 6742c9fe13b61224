//! `--encoder`, with a tiny model that the tests make.

mod commands;
#[path = "../hosts/mod.rs"]
mod hosts;
mod hub;
#[path = "../sandbox/mod.rs"]
mod sandbox;
mod tiny;
mod vectors;

/// Posts about a jaguar, as JSON Lines. Those with even ids have one meaning, and languages alternate in pairs.
fn posts(ids: std::ops::Range<usize>) -> String {
    let post = |id: usize| {
        let mut random = fastrand::Rng::with_seed(id as u64);
        let mut words = random.choose_multiple(tiny::MEANINGS[id % 2][id / 2 % 2].split(' '), 5);
        words.extend(random.choose_multiple(tiny::STOP_WORDS[id / 2 % 2].split(' '), 3));
        words.push("jaguar");
        random.shuffle(&mut words);
        sandbox::post(id, &words.join(" ")).to_string() + "\n"
    };
    ids.map(post).collect()
}
