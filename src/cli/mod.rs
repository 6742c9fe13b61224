//! A file per command: parse, call the library, print.

mod bench;
mod config;
mod eval;
mod generate;
mod graph;
mod interruptible;
mod label;
mod posts;
mod run;
mod tokens;
mod train_tagger;
mod tune;
mod update;
mod watch;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::Doing;
use crate::terminal::say;
use crate::{Error, Result};

/// Finds the senses of words in archives of tweets, and labels every post
#[derive(Debug, Parser)]
#[command(name = "senseflow", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Take options from a TOML file, under their long names; the command line wins
    #[arg(long, global = true, value_name = "FILE", help_heading = "Options")]
    config: Vec<std::path::PathBuf>,
}

#[derive(Debug, Subcommand)]
enum Command {
    Run(Box<run::Args>),
    Update(Box<update::Args>),
    Watch(Box<watch::Args>),
    Label(Box<label::Args>),
    Posts(Box<posts::Args>),
    Tokens(Box<tokens::Args>),
    Graph(Box<graph::Args>),
    Eval(Box<eval::Args>),
    Tune(Box<tune::Args>),
    TrainTagger(Box<train_tagger::Args>),
    Generate(Box<generate::Args>),
    Bench(Box<bench::Args>),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  senseflow completions bash > ~/.local/share/bash-completion/completions/senseflow"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a folder
    #[command(after_help = "Example:\n  senseflow man ~/.local/share/man/man1")]
    Man {
        /// The folder
        folder: std::path::PathBuf,
    },
}

/// How a command that finished went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    /// Exit status 0.
    Done,
    /// Exit status 3: some input was damaged or rejected.
    Damaged,
}

impl Outcome {
    /// Prints what a job has to say, and tells whether its input was whole.
    fn of_report(report: &crate::Report) -> Outcome {
        let outcome = Outcome::of(&report.account);
        report.notes.iter().for_each(say);
        if report.refused > 0 { Outcome::Damaged } else { outcome }
    }

    /// Prints what the account has to say, and tells whether the input was whole.
    fn of(account: &crate::input::Account) -> Outcome {
        account.messages().iter().for_each(say);
        if account.damaged() { Outcome::Damaged } else { Outcome::Done }
    }
}

/// Prints text on standard output; a closed pipe is an error, not a panic.
fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut out = std::io::stdout().lock();
    out.write_all(text.as_ref()).and_then(|()| out.flush()).doing("write", "standard output")
}

fn dispatch() -> Result<Outcome> {
    let arguments = config::expand(Cli::command(), std::env::args_os().collect())?;
    match Cli::parse_from(arguments).command {
        Command::Run(args) => run::run(*args),
        Command::Update(args) => update::run(*args),
        Command::Watch(args) => watch::run(*args),
        Command::Label(args) => label::run(*args),
        Command::Posts(args) => posts::run(*args),
        Command::Tokens(args) => tokens::run(*args),
        Command::Graph(args) => graph::run(*args),
        Command::Eval(args) => eval::run(*args),
        Command::Tune(args) => tune::run(*args),
        Command::TrainTagger(args) => train_tagger::run(*args),
        Command::Generate(args) => generate::run(*args),
        Command::Bench(args) => bench::run(*args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "senseflow", &mut script);
            print(script).map(|()| Outcome::Done)
        }
        Command::Man { folder } => {
            std::fs::create_dir_all(&folder).doing("create", &folder)?;
            clap_mangen::generate_to(Cli::command(), &folder).doing("write", &folder)?;
            Ok(Outcome::Done)
        }
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    match dispatch() {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::Damaged) => ExitCode::from(3),
        Err(error) => {
            say(&error);
            ExitCode::from(if matches!(error, Error::Usage(_)) { 2 } else { 1 })
        }
    }
}
