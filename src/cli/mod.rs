//! A file per command: parse, call the library, print.

mod audit;
mod bench;
pub(crate) mod config;
mod eval;
mod generate;
mod graph;
mod interruptible;
pub(crate) mod label;
mod overwrite;
mod posts;
mod progress;
pub(crate) mod review;
pub(crate) mod run;
mod signals;
mod tokens;
mod train_tagger;
mod tune;
mod update;
mod watch;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser, Subcommand};

use crate::cluster::is_parents_failure;
use crate::disk::check_close;
use crate::error::Doing;
use crate::output::Destination;
use crate::terminal::{STANDARD_OUTPUT, is_closed_output, say};
use crate::{Error, Result, scratch};

/// Finds the senses of words in archives of tweets, and labels every post
#[derive(Debug, Parser)]
#[command(name = "senseflow", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Take options from a TOML file, under their long names; the command line wins
    #[arg(long, global = true, value_name = "FILE", help_heading = None, display_order = 900)]
    config: Vec<PathBuf>,
}

#[derive(Debug, Subcommand)]
enum Command {
    Run(Box<run::Args>),
    Update(Box<update::Args>),
    Watch(Box<watch::Args>),
    Review(Box<review::Args>),
    Label(Box<label::Args>),
    Posts(Box<posts::Args>),
    Tokens(Box<tokens::Args>),
    Graph(Box<graph::Args>),
    Audit(Box<audit::Args>),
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
        folder: PathBuf,
    },
}

/// How a command that finished went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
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
    out.write_all(text.as_ref()).and_then(|()| out.flush()).doing("write", STANDARD_OUTPUT)
}

/// Writes the man pages of `command` and its subcommands.
fn write_man_pages(command: &clap::Command, folder: &Path) -> Result<()> {
    let (page, mut text) = (clap_mangen::Man::new(command.clone()), Vec::new());
    page.render(&mut text).expect("memory takes any write");
    Destination::write(&folder.join(page.get_filename()), &text)?;
    command.get_subcommands().try_for_each(|command| write_man_pages(command, folder))
}

fn dispatch(arguments: Vec<OsString>) -> Result<Outcome> {
    let (Cli { command, .. }, matches) = config::parse(arguments, |error| error.exit())?;
    overwrite::require_inputs_spared(&matches)?;
    if !matches!(command, Command::Watch(_)) {
        signals::clean_up_first()?;
    }
    match command {
        Command::Run(args) => run::run(*args),
        Command::Update(args) => update::run(*args),
        Command::Watch(args) => watch::run(*args),
        Command::Review(args) => review::run(*args),
        Command::Label(args) => label::run(*args),
        Command::Posts(args) => posts::run(*args),
        Command::Tokens(args) => tokens::run(*args),
        Command::Graph(args) => graph::run(*args),
        Command::Audit(args) => audit::run(*args),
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
            let mut command = Cli::command().disable_help_subcommand(true);
            command.build();
            write_man_pages(&command, &folder).map(|()| Outcome::Done)
        }
    }
}

/// Runs the command that the process's `arguments` name, and returns the status that it must then exit with.
pub fn main(arguments: Vec<OsString>) -> u8 {
    crate::input::silence_decoder_panics();
    signals::report_unreadable_maps();
    let outcome =
        std::panic::catch_unwind(|| dispatch(arguments.clone())).unwrap_or_else(|_| Err(Error::internal()));
    let outcome = outcome.and_then(|outcome| {
        // Standard output may be a file on a network, whose write errors come only at its close.
        check_close(std::io::stdout()).doing("write", STANDARD_OUTPUT)?;
        Ok(outcome)
    });
    let status = match outcome {
        Ok(Outcome::Done) => 0,
        Ok(Outcome::Damaged) => 3,
        Err(error) if is_closed_output(&error) => 0,
        Err(error) if is_parents_failure(&arguments, &error) => 1,
        Err(error) => {
            say(&error);
            if matches!(error, Error::Usage(_)) { 2 } else { 1 }
        }
    };
    // After a failure, a worker that was left behind may still hold some.
    scratch::remove_all();
    status
}
