//! Fits the constants of the default method's join and confidence, and scores them on targets that the fit did not see.
//!
//! docs/refined.md has the command. Paste what it prints into `join.rs` and `confidence.rs`.

mod cases;
mod logistic;
mod method;
mod scoring;
mod sets;
mod training;

use std::path::PathBuf;

use clap::Parser;

use self::method::Method;
use self::scoring::score;
use self::training::FOLDS;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    files: sets::Files,
    /// The samples of each target that are fitted on, and the others that are scored
    #[arg(long, default_value_t = 3)]
    draws: usize,
    /// Fit the constants of the join with this encoder, and keep those of the words
    #[arg(long, value_name = "MODEL")]
    encoder: Option<String>,
    /// Keep the encoder's vectors in this folder, for the next fit
    #[arg(long, value_name = "DIR", requires = "encoder")]
    vectors: Option<PathBuf>,
}

fn main() -> std::io::Result<()> {
    let Arguments { files, draws, encoder, vectors } = Arguments::parse();
    let method = Method::new(encoder, vectors.as_deref());
    let sets = sets::load(&files, method.sampling(draws));
    let (weights, by_fold) = training::train(&method, &sets);
    println!(
        "| Set | Targets | AMI | B-cubed F | Whole | Held out: AMI | B-cubed F | Whole |\n|{}",
        "---|".repeat(8)
    );
    let mut labels = Vec::new();
    for set in &sets {
        let (mut figures, mut held_out_labels) = (Vec::new(), Vec::new());
        for (number, case) in set.cases.iter().enumerate() {
            for grouped in case.testing.iter().map(|sample| method.group(case, sample)) {
                let seen = score(&method, case, &grouped, &weights, &mut Vec::new());
                figures.push([
                    seen,
                    score(&method, case, &grouped, &by_fold[number % FOLDS], &mut held_out_labels),
                ]);
            }
        }
        let mean = |column: usize| {
            figures.iter().map(|row| row.as_flattened()[column]).sum::<f64>() / figures.len() as f64
        };
        let cells: String = (0..6).map(|column| format!(" {:.3} |", mean(column))).collect();
        println!("| {} | {} |{cells}", set.name, set.cases.len());
        if set.is_natural {
            labels.append(&mut held_out_labels);
        }
    }
    println!("\n{weights:.2?}");
    if !labels.is_empty() {
        println!(
            "confidence, with the probability's weight last: {:.2?}",
            logistic::fit(&Vec::from_iter(&labels))
        );
    }
    match vectors {
        Some(folder) => method.save_vectors(&folder),
        None => Ok(()),
    }
}
