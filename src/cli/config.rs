//! `--config FILE`: a TOML file's keys become arguments, so options are defined and checked once.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, Command};

use crate::plain_text::read_text;
use crate::{Error, Result};

/// Options that name the same thing in different ways: one on the command line hides all in the file.
const TARGET_OPTIONS: [&str; 4] = ["target", "targets_file", "target_column", "top"];

/// The arguments, with those that config files add. A later file wins over an earlier one.
pub fn expand(cli: Command, mut arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    let Ok(matches) = cli.clone().ignore_errors(true).try_get_matches_from(&arguments) else {
        return Ok(arguments);
    };
    let Some((name, given)) = matches.subcommand() else { return Ok(arguments) };
    let command = cli.find_subcommand(name).expect("it was just matched");
    let mut taken: Vec<&str> = command
        .get_arguments()
        .map(|option| option.get_id().as_str())
        .filter(|id| given.value_source(id) == Some(ValueSource::CommandLine))
        .collect();
    let (mut options, mut positionals) = (Vec::new(), Vec::new());
    for path in given.get_many::<PathBuf>("config").into_iter().flatten().rev() {
        if taken.iter().any(|id| TARGET_OPTIONS.contains(id)) {
            taken.extend(TARGET_OPTIONS);
        }
        for (key, value) in read(path)? {
            let option = find(command, &key, path)?;
            if !taken.contains(&option.get_id().as_str()) {
                taken.push(option.get_id().as_str());
                let list = if option.is_positional() { &mut positionals } else { &mut options };
                spell(option, value, list).ok_or_else(|| {
                    Error::Usage(format!("{}: `{key}` cannot take a value of that kind", path.display()))
                })?;
            }
        }
    }
    let end_of_options = arguments.iter().position(|argument| argument == "--").unwrap_or(arguments.len());
    arguments.splice(end_of_options..end_of_options, options);
    arguments.extend(positionals);
    Ok(arguments)
}

fn read(path: &Path) -> Result<toml::Table> {
    read_text(path)?.parse().map_err(|error| Error::Usage(format!("{}: {error}", path.display())))
}

fn find<'a>(command: &'a Command, key: &str, path: &Path) -> Result<&'a Arg> {
    let name = |option: &'a Arg| option.get_long().unwrap_or(option.get_id().as_str());
    let key = key.replace('_', "-");
    command.get_arguments().find(|option| name(option) == key).ok_or_else(|| {
        let near =
            command.get_arguments().map(name).find(|name| strsim::damerau_levenshtein(name, &key) <= 2);
        let cure = near.map_or_else(
            || format!("see `senseflow {} --help`", command.get_name()),
            |near| format!("did you mean `{near}`?"),
        );
        Error::Usage(format!("{}: unknown key `{key}`; {cure}", path.display()))
    })
}

/// Appends the arguments that give `option` this value, or returns none if it cannot have it.
fn spell(option: &Arg, value: toml::Value, arguments: &mut Vec<OsString>) -> Option<()> {
    let text = match value {
        toml::Value::Array(values) => {
            return values.into_iter().try_for_each(|value| spell(option, value, arguments));
        }
        toml::Value::Table(_) => return None,
        toml::Value::Boolean(on) if !option.get_action().takes_values() => {
            arguments.extend(on.then_some(format!("--{}", option.get_long()?).into()));
            return Some(());
        }
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    arguments.push(option.get_long().map_or(text.clone(), |long| format!("--{long}={text}")).into());
    Some(())
}
