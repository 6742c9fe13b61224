//! `senseflow graph`.

use std::path::PathBuf;

use super::{Outcome, print, say};
use crate::induce::MethodOptions;
use crate::input::ReadOptions;
use crate::job::{GraphOptions, Resources, Settings};
use crate::text::TextOptions;
use crate::{Job, Result};

/// Write the co-occurrence graph, or one target's ego graph
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  senseflow graph tweets/ --min-weight 5 --out graph.csv
  senseflow graph tweets/ --target jaguar --edges local --max-nodes 300 --figures --out jaguar.graphml")]
pub struct Args {
    /// Files or folders of posts, or - for standard input
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// Write this target's ego graph, whose words GraphML gives their senses
    #[arg(long, value_name = "WORD")]
    target: Option<String>,
    #[command(flatten)]
    graph: GraphOptions,
    #[command(flatten)]
    read: ReadOptions,
    #[command(flatten)]
    text: TextOptions,
    #[command(flatten)]
    method: MethodOptions,
    #[command(flatten)]
    resources: Resources,
}

pub fn run(args: Args) -> Result<Outcome> {
    let mut settings =
        Settings { read: args.read, text: args.text, method: args.method, ..Settings::default() };
    settings.targets.target.extend(args.target);
    let job =
        Job { settings, resources: args.resources, progress: super::progress::bar(), ..Job::new(args.input) };
    let report = job.graph(&args.graph)?;
    if args.graph.out.as_os_str() != "-" {
        print(&report.table)?;
    } else if args.graph.figures {
        say(report.table.trim_end());
    }
    Ok(Outcome::of_report(&report))
}
