//! `senseflow bench`.

use std::time::Instant;

use super::{Outcome, print};
use crate::dataflow::Meter;
use crate::error::Doing;
use crate::generate::{Archive, GenerateOptions};
use crate::induce::MethodOptions;
use crate::scratch::{Kind, Scratch};
use crate::{Job, Result};

/// The stages whose traffic grows with the posts. The others' is bounded by the targets and the lexicon.
const PER_POST_STAGES: [&str; 3] = ["ids", "copies", "labels"];

/// Measure how the main job scales with workers, on a generated archive
#[derive(Debug, clap::Args)]
#[command(after_help = "Work is processor time, so the balance is meaningful with more workers than cores.

Example:
  senseflow bench --posts 10000000 --workers 2,4,8,16,32")]
pub struct Args {
    /// The posts in the archive, which is written to the system's temporary folder
    #[arg(long, value_name = "N", default_value_t = 2_000_000)]
    posts: u64,
    /// The numbers of workers to try
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_value = "1,2,4,8")]
    workers: Vec<usize>,
    /// The planted targets
    #[arg(long, value_name = "N", default_value_t = 100)]
    targets: usize,
    /// The share of all posts that have the first target
    #[arg(long, default_value_t = 0.2)]
    share: f64,
    /// The seed of the archive
    #[arg(long, value_name = "N", default_value_t = 0)]
    archive_seed: u64,
    #[command(flatten)]
    method: MethodOptions,
}

pub fn run(args: Args) -> Result<Outcome> {
    let Args { posts, workers, targets, share, archive_seed: seed, method } = args;
    method.build()?;
    let others_share = GenerateOptions::default().others_share.min(1.0 - share).max(0.0);
    let archive =
        Archive::new(GenerateOptions { posts, targets, share, others_share, seed, ..Default::default() })?;
    let folder = Scratch::new(Kind::Folder, || Ok(tempfile::tempdir()?.keep()))
        .doing("make a folder in", std::env::temp_dir())?;
    let input = folder.path().join("posts.jsonl");
    let mut file = folder.undisturbed(|_| std::fs::File::create(&input)).doing("create", &input)?;
    archive.write(&mut file, None).doing("write", &input)?;

    let mut job = Job { out: Some(folder.path().join("out")), ..Job::new([&input]) };
    job.settings.targets.target = archive.targets().iter().map(ToString::to_string).collect();
    job.settings.method = method;
    print(
        "| Workers | Seconds | Work, CPU s | Busiest / mean | Bytes a post / ((n-1)/n) | Bounded traffic, MB |\n\
         |---|---|---|---|---|---|\n",
    )?;
    for count in workers {
        job.resources.cluster.workers = Some(count);
        let started = Instant::now();
        let meters = job.run()?.meters;
        let seconds = started.elapsed().as_secs_f64();
        let all = Meter::sum(&meters);
        let work = all.busy().as_secs_f64();
        let busiest =
            meters.iter().map(Meter::busy).max().unwrap_or_default().as_secs_f64() * count as f64 / work;
        let bytes = |per_post: bool| {
            let stages =
                all.0.iter().filter(|(stage, _)| PER_POST_STAGES.contains(&stage.as_str()) == per_post);
            stages.map(|(_, cost)| cost.bytes).sum::<u64>() as f64
        };
        let per_post = bytes(true) / posts.max(1) as f64 * count as f64 / (count - 1).max(1) as f64;
        let bounded = bytes(false) / 1e6;
        print(format!(
            "| {count} | {seconds:.2} | {work:.2} | {busiest:.2} | {per_post:.1} | {bounded:.0} |\n"
        ))?;
    }
    Ok(Outcome::Done)
}
