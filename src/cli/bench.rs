//! `senseflow bench`.

use std::path::{Path, PathBuf};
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

/// How many batches of each size are timed. The median is shown.
const TRIES: usize = 5;

/// Measure how the main job and its updates scale, on a generated archive
#[derive(Debug, clap::Args)]
#[command(after_help = "Work is processor time, so the balance is meaningful with more workers than cores.

Examples:
  senseflow bench --posts 10000000 --workers 2,4,8,16,32
  senseflow bench --workers 1,2 --batches 1,100,10000,100000 --method aggregative")]
pub struct Args {
    /// The posts in the archive, which is written to the system's temporary folder
    #[arg(long, value_name = "N", default_value_t = 2_000_000)]
    posts: u64,
    /// The numbers of workers to try
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_value = "1,2,4,8")]
    workers: Vec<usize>,
    /// The sizes of the batches that are added to a hundredth, a tenth and all of the archive
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_value = "100,1000,10000")]
    batches: Vec<u64>,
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
    let Args { posts, workers, batches, targets, share, archive_seed: seed, method } = args;
    method.build()?;
    let others_share = GenerateOptions::default().others_share.min(1.0 - share).max(0.0);
    let options = GenerateOptions { posts, targets, share, others_share, seed, ..Default::default() };
    let mut job = Job::default();
    job.settings.targets.target = Archive::new(options.clone())?.targets().to_vec();
    job.settings.method = method;
    let folder = Scratch::new(Kind::Folder, || Ok(tempfile::tempdir()?.keep()))
        .doing("make a folder in", std::env::temp_dir())?;
    let total = posts.saturating_add(batches.iter().sum::<u64>().saturating_mul(TRIES as u64));
    let files = Files { folder, options: GenerateOptions { total: Some(total), ..options } };

    let archive = files.write(0, posts)?;
    time_runs(&job, &archive, posts, &files.folder.path().join("out"), &workers)?;
    time_batches(&job, &files, archive, &batches, &workers)?;
    Ok(Outcome::Done)
}

/// Stretches of one generated archive, as temporary files.
struct Files {
    folder: Scratch,
    options: GenerateOptions,
}

impl Files {
    fn write(&self, first: u64, posts: u64) -> Result<PathBuf> {
        let archive = Archive::new(GenerateOptions { first, posts, ..self.options.clone() })?;
        let path = self.folder.path().join(format!("{first}+{posts}.jsonl"));
        let mut file = self.folder.undisturbed(|_| std::fs::File::create(&path)).doing("create", &path)?;
        archive.write(&mut file, None).doing("write", &path)?;
        Ok(path)
    }
}

/// Prints the time, balance and traffic of a whole run on each number of workers.
fn time_runs(job: &Job, archive: &Path, posts: u64, out: &Path, workers: &[usize]) -> Result<()> {
    let mut job = Job { inputs: vec![archive.into()], out: Some(out.into()), ..job.clone() };
    print(
        "| Workers | Seconds | Work, CPU s | Busiest / mean | Bytes a post / ((n-1)/n) | Bounded traffic, MB |\n\
         |---|---|---|---|---|---|\n",
    )?;
    for &count in workers {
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
    Ok(())
}

/// Prints the latency of a batch by its size, the corpus's size and the number of workers.
fn time_batches(job: &Job, files: &Files, archive: PathBuf, sizes: &[u64], workers: &[usize]) -> Result<()> {
    let (posts, mut batches) = (files.options.posts, Vec::new());
    let mut first = posts;
    for &size in sizes {
        for _ in 0..TRIES {
            batches.push(files.write(first, size)?);
            first += size;
        }
    }
    let headings: String = sizes.iter().map(|size| format!(" {size} new posts, ms |")).collect();
    print(format!("\n| Corpus | Workers |{headings}\n|---|---|{}\n", "---|".repeat(sizes.len())))?;
    let mut corpora = Vec::new();
    for part in [posts / 100, posts / 10].into_iter().filter(|&part| part > 0) {
        corpora.push((part, files.write(0, part)?));
    }
    corpora.push((posts, archive));
    for (posts, corpus) in corpora {
        let mut job = Job { inputs: vec![corpus], ..job.clone() };
        for &count in workers {
            job.resources.cluster.workers = Some(count);
            let mut row = format!("| {posts} | {count} |");
            for tries in job.time_batches(&batches)?.chunks_mut(TRIES) {
                tries.sort_unstable();
                row += &format!(" {:.1} |", tries[TRIES / 2].as_secs_f64() * 1000.0);
            }
            print(row + "\n")?;
        }
    }
    Ok(())
}
