//! Times the analyzer on one core, under each filter, on JSON lines with a `text` field:
//!
//!     senseflow posts archive/ | cargo run --release --example text_speed

use std::time::Instant;

use senseflow::columns::Strings;
use senseflow::text::{Analyzer, Filter, TextDefaults, TextOptions};

/// The allocator of the program, whose huge pages matter to a large table.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// About as many posts as share a vocabulary in a run, which decides how often a word is new.
const SEGMENT: usize = 260_000;

/// Each batch of posts counts with its fastest round, as other work on the machine only adds time.
const BATCH: usize = 1_000;
const ROUNDS: usize = 3;

#[derive(serde::Deserialize)]
struct Post {
    text: String,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut texts = Strings::default();
    for line in std::io::stdin().lines() {
        texts.push(&serde_json::from_str::<Post>(&line?)?.text);
    }
    let texts: Vec<&str> = texts.iter().collect();
    println!("{} posts, {} bytes", texts.len(), texts.iter().map(|text| text.len()).sum::<usize>());
    for (name, filter, lemmas) in [
        ("stopwords", Filter::Stopwords, false),
        ("pos", Filter::Pos, false),
        ("pos, lemmas", Filter::Pos, true),
    ] {
        let reading =
            TextOptions::default().resolve(TextDefaults { filter, lemmas, ..TextDefaults::default() })?;
        let (mut analyzer, mut tokens) = (Analyzer::new(&reading), Vec::new());
        let mut best = vec![f64::MAX; texts.len().div_ceil(BATCH)];
        for _ in 0..ROUNDS {
            for (number, (batch, best)) in texts.chunks(BATCH).zip(&mut best).enumerate() {
                let start = Instant::now();
                if (number * BATCH).is_multiple_of(SEGMENT) {
                    tokens.clear();
                    analyzer.take_vocabulary();
                }
                batch.iter().for_each(|text| analyzer.analyze(text, &mut tokens));
                *best = best.min(start.elapsed().as_secs_f64());
            }
        }
        let each = best.iter().sum::<f64>() / texts.len() as f64;
        println!("{name:<12} {:>6.0} ns a post {:>10.0} posts a second", each * 1e9, 1.0 / each);
    }
    Ok(())
}
