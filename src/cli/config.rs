//! `--config FILE`: a TOML file's keys become arguments, so options are defined and checked once.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ContextKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, Parser};

use crate::plain_text::read_text;
use crate::{Error, Result};

/// Options that name the same thing in different ways: one on the command line hides all in the file.
const TARGET_OPTIONS: [&str; 4] = ["target", "targets_file", "target_column", "top"];

/// Parses the command line with what its config files add. A fault in a file is told with the file's name,
/// and any other is left to `refuse`.
pub fn parse<P: Parser>(
    arguments: Vec<OsString>,
    refuse: impl FnOnce(clap::Error) -> Error,
) -> Result<(P, ArgMatches)> {
    let cli = P::command();
    let added = additions(&cli, &arguments)?;
    let matches = cli.clone().try_get_matches_from(joined(&arguments, &added));
    matches.and_then(|matches| Ok((P::from_arg_matches(&matches)?, matches))).map_err(|error| {
        let at_fault = |addition: &&Addition<'_>| {
            let named = [ContextKind::InvalidArg, ContextKind::PriorArg].map(|kind| error.get(kind));
            let flag = addition.option.get_long().map(|long| format!("--{long}"));
            named.into_iter().flatten().any(|named| named.to_string().split(' ').next() == flag.as_deref())
        };
        let is_typed =
            P::try_parse_from(&arguments).is_err_and(|typed| typed.to_string() == error.to_string());
        match added.iter().find(at_fault) {
            Some(Addition { file, .. }) if !is_typed => {
                Error::Usage(format!("{}: {}", file.display(), cause(&error)))
            }
            _ => refuse(error),
        }
    })
}

/// An error's message, without the usage that follows it.
pub fn cause(error: &clap::Error) -> String {
    error.to_string().trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().to_owned()
}

/// The arguments that one key of a config file stands for.
struct Addition<'a> {
    file: PathBuf,
    option: &'a Arg,
    arguments: Vec<OsString>,
}

/// What the config files add to the command line, in the order in which the command declares it.
/// A later file wins over an earlier one.
fn additions<'a>(cli: &'a Command, arguments: &[OsString]) -> Result<Vec<Addition<'a>>> {
    let mut added = Vec::new();
    if !arguments.iter().any(|argument| argument.as_encoded_bytes().starts_with(b"--config")) {
        return Ok(added);
    }
    let Ok(matches) = cli.clone().ignore_errors(true).try_get_matches_from(arguments) else {
        return Ok(added);
    };
    let (command, given) = match matches.subcommand() {
        Some((name, given)) => (cli.find_subcommand(name).expect("it was just matched"), given),
        None if cli.has_subcommands() => return Ok(added),
        None => (cli, &matches),
    };
    let mut taken: Vec<&str> = command
        .get_arguments()
        .map(|option| option.get_id().as_str())
        .filter(|id| given.value_source(id) == Some(ValueSource::CommandLine))
        .collect();
    for path in given.get_many::<PathBuf>("config").into_iter().flatten().rev() {
        if taken.iter().any(|id| TARGET_OPTIONS.contains(id)) {
            taken.extend(TARGET_OPTIONS);
        }
        for (key, value) in read(path)? {
            let option = find(command, &key, path)?;
            if !taken.contains(&option.get_id().as_str()) {
                taken.push(option.get_id().as_str());
                let mut arguments = Vec::new();
                spell(option, value, &mut arguments).ok_or_else(|| {
                    Error::Usage(format!("{}: `{key}` cannot take a value of that kind", path.display()))
                })?;
                added.push(Addition { file: path.clone(), option, arguments });
            }
        }
    }
    added.sort_by_key(|addition| command.get_arguments().position(|option| option == addition.option));
    Ok(added)
}

/// The command line with the added options before its `--`, and the added positional arguments after it.
fn joined(typed: &[OsString], added: &[Addition<'_>]) -> Vec<OsString> {
    let spelled = |positional: bool| {
        let added = added.iter().filter(move |addition| addition.option.is_positional() == positional);
        added.flat_map(|addition| &addition.arguments)
    };
    let (options, rest) = typed.split_at(typed.iter().position(|word| word == "--").unwrap_or(typed.len()));
    let needs_dashes = rest.is_empty() && spelled(true).next().is_some();
    let dashes = if needs_dashes { Some(OsString::from("--")) } else { None };
    options.iter().chain(spelled(false)).chain(&dashes).chain(rest).chain(spelled(true)).cloned().collect()
}

fn read(path: &Path) -> Result<toml::Table> {
    read_text(path)?.parse().map_err(|error| Error::Usage(format!("{}: {error}", path.display())))
}

/// The option that a key names, or else the name of one that is spelled nearly so.
pub fn option_named<'a>(command: &'a Command, key: &str) -> Result<&'a Arg, Option<&'a str>> {
    let name = |option: &'a Arg| option.get_long().unwrap_or(option.get_id().as_str());
    let key = key.replace('_', "-");
    let near = || command.get_arguments().map(name).find(|name| strsim::damerau_levenshtein(name, &key) <= 2);
    command.get_arguments().find(|option| name(option) == key).ok_or_else(near)
}

fn find<'a>(command: &'a Command, key: &str, path: &Path) -> Result<&'a Arg> {
    option_named(command, key).map_err(|near| {
        let cure = near.map_or_else(
            || format!("see `senseflow {} --help`", command.get_name()),
            |near| format!("did you mean `{near}`?"),
        );
        Error::Usage(format!("{}: unknown key `{key}`; {cure}", path.display()))
    })
}

/// Appends the arguments that give `option` this value, or returns none if it cannot have it.
pub fn spell(option: &Arg, value: toml::Value, arguments: &mut Vec<OsString>) -> Option<()> {
    let text = match value {
        toml::Value::Array(values) => {
            return values.into_iter().try_for_each(|value| spell(option, value, arguments));
        }
        toml::Value::Table(_) => return None,
        toml::Value::Boolean(on) if !option.get_action().takes_values() => {
            if on {
                arguments.push(format!("--{}", option.get_long()?).into());
            }
            return Some(());
        }
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    arguments.push(option.get_long().map_or(text.clone(), |long| format!("--{long}={text}")).into());
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cli::Cli;

    /// What a command comes to with this config file: its options, or its error.
    fn parsed(command: &str, config: &str) -> String {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("job.toml");
        std::fs::write(&path, config).unwrap();
        let words = ["senseflow"].into_iter().chain(command.split(' ')).chain(["--config"]);
        let arguments = words.map(OsString::from).chain([path.into()]).collect();
        parse::<Cli>(arguments, |error| panic!("{error}"))
            .map_or_else(|error| error.to_string(), |(cli, _)| format!("{cli:?}"))
    }

    #[test]
    fn a_fault_is_told_with_its_file() {
        for (config, cause) in [
            ("sigma = 'wide'", "job.toml: invalid value 'wide' for '--sigma"),
            ("method = 'best'", "job.toml: invalid value 'best' for '--method"),
            ("scores = 'yes'", "job.toml: unexpected value 'yes' for '--scores"),
            ("top = [1, 2]", "job.toml: the argument '--top <N>' cannot be used multiple times"),
            ("hosts = 'hosts'\nprocess = 0", "job.toml: the argument '--processes <N>' cannot be used with"),
        ] {
            let message = parsed("run posts --out out --processes 2", config);
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn positional_arguments_take_their_places_whatever_the_order_of_the_keys() {
        let options = parsed("train-tagger --out out", "inputs = ['-posts']\ntagged = 'gold'");
        assert!(options.contains(r#"tagged: "gold", inputs: ["-posts"]"#), "{options}");
    }
}
