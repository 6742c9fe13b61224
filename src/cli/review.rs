//! `senseflow review`.

pub mod server;

use std::path::PathBuf;

use self::server::Server;
use super::run::JobArgs;
use super::{Outcome, print, say};
use crate::Result;
use crate::review::Review;

/// Read, answer and name in the browser, and see the labels follow
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  senseflow review tweets/ --target jaguar --out out
  senseflow review tweets/ --out out           (the targets of the results in out)
  senseflow review --state corpus --out out")]
pub struct Args {
    /// Files or folders of posts, or - for standard input
    #[arg(required_unless_present = "state")]
    input: Vec<PathBuf>,
    /// Review the corpus that `update` keeps in this folder; any INPUT is added to it
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// The port to listen at, on 127.0.0.1 [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    #[command(flatten)]
    job: JobArgs,
}

pub fn run(args: Args) -> Result<Outcome> {
    // A port that is taken should not be learned of only after the input is read.
    let server = Server::listen(args.port.unwrap_or(0))?;
    let review = Review::open(args.job.on(args.input), args.state)?;
    let outcome = Outcome::of_report(&review.results().report);
    say("open this address in a browser; every answer is saved at once, and Ctrl-C stops");
    print(server.address() + "\n")?;
    server.serve(&review).map(|()| outcome)
}
