//! Prints an encoder's pieces and vectors, for scripts/encoder_agreement.py.
//!
//! Usage: `vectors MODEL int8|float`. Each line of standard input is `[before, target, after]`, in JSON.

use std::error::Error;
use std::io::{BufWriter, Write, stdin, stdout};
use std::time::Instant;

use senseflow::encoder::{Encoder, Passage, Precision};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let (model, precision) = match &arguments[1..] {
        [model, precision] if precision == "int8" => (model, Precision::Int8),
        [model, precision] if precision == "float" => (model, Precision::Float),
        _ => return Err("usage: vectors MODEL int8|float".into()),
    };
    let mut passages = Vec::new();
    for line in stdin().lines() {
        let parts: [String; 3] = serde_json::from_str(&line?)?;
        passages.push(Passage::new(&parts.concat(), Some(parts[0].len()..parts[0].len() + parts[1].len())));
    }

    let start = Instant::now();
    let encoder = Encoder::with_precision(model, true, precision)?;
    let loading = start.elapsed();
    let embeddings = encoder.embed(&passages.iter().collect::<Vec<_>>())?;
    let rate = passages.len() as f64 / (start.elapsed() - loading).as_secs_f64();
    eprintln!("loaded in {loading:.2?}, then {rate:.0} posts a second on one thread");

    let mut out = BufWriter::new(stdout());
    for (passage, embedding) in passages.iter().zip(embeddings) {
        let (pieces, target) = encoder.pieces(passage)?;
        let line = serde_json::json!({
            "text": passage.text(),
            "bytes": [passage.target().start, passage.target().end],
            "pieces": pieces,
            "target_pieces": [target.start, target.end],
            "target": embedding.target,
            "post": embedding.post,
        });
        writeln!(out, "{line}")?;
    }
    Ok(out.flush()?)
}
