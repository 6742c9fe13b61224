//! Keyword arguments become a command line, as the keys of a config file do. So every option has one definition.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, Command, CommandFactory, Parser};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList};

use super::objects::text_of;
use crate::cli::config;
use crate::cli::label::LabelOptions;
use crate::cli::run::JobOptions;
use crate::job::StateOptions;
use crate::{Error, Job};

/// The options of a cluster. Its other processes would have to run the caller's program, and have no results to return.
const CLUSTER_OPTIONS: [&str; 9] = [
    "processes",
    "hosts",
    "process",
    "child",
    "secret_file",
    "connect_timeout",
    "peer_timeout",
    "local_input",
    "parts",
];

#[derive(Parser)]
#[command(name = "run")]
pub struct Run {
    input: Vec<PathBuf>,
    /// Also write the results into this folder, and read the examples.csv and names.toml there
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Take options from a TOML file, under their long names; keyword arguments win
    #[arg(long, value_name = "FILE")]
    config: Vec<PathBuf>,
    #[command(flatten)]
    options: JobOptions,
}

#[derive(Parser)]
#[command(name = "update")]
pub struct Update {
    #[command(flatten)]
    pub run: Run,
    #[command(flatten)]
    pub state: StateOptions,
}

#[derive(Parser)]
#[command(name = "review", mut_arg("out", |out| out.required(true)))]
pub struct Review {
    #[command(flatten)]
    pub run: Run,
    /// Review the corpus that `update` keeps in this folder, to which any posts are added
    #[arg(long, value_name = "DIR")]
    pub state: Option<PathBuf>,
    /// The port to listen at, on 127.0.0.1 [default: any free one]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    pub port: u16,
}

#[derive(Default, Parser)]
#[command(name = "label")]
pub struct Label {
    pub input: Vec<PathBuf>,
    #[command(flatten)]
    pub options: LabelOptions,
}

impl Run {
    pub fn into_job(self) -> PyResult<Job> {
        let job = Job { out: self.out, ..self.options.on(self.input) };
        let cluster = &job.resources.cluster;
        if cluster.processes.is_some_and(|count| count != 1) || cluster.hosts.is_some() || job.resources.parts
        {
            let message = "a call runs in this process, on --workers threads, so it takes no --processes, --hosts \
                           or --parts; run a cluster with the `senseflow` command, and `load` its results";
            return Err(Error::Usage(message.into()).into());
        }
        Ok(job)
    }
}

/// Checks the `paths` and keyword arguments of a call. Each value is a string, a flag or a list of strings.
pub fn parse<P: Parser>(paths: Vec<PathBuf>, keywords: &Bound<'_, PyDict>) -> PyResult<P> {
    let command = P::command();
    let mut arguments = vec![OsString::from(command.get_name())];
    for (keyword, value) in keywords {
        let keyword: String = keyword.extract()?;
        let option = match config::option_named(&command, &keyword) {
            Ok(option) if !option.is_positional() => option,
            Ok(_) => return Err(unknown_keyword(&command, &keyword, None)),
            Err(near) => return Err(unknown_keyword(&command, &keyword, near)),
        };
        let mut value = toml_value(&value)?;
        if let toml::Value::Array(items) = &value
            && !matches!(option.get_action(), ArgAction::Append)
        {
            // Such as `lang=["en", "de"]`.
            value = items.iter().filter_map(toml::Value::as_str).collect::<Vec<_>>().join(",").into();
        }
        if matches!(value, toml::Value::Boolean(_))
            && option.get_action().takes_values()
            && !is_switch(option)
        {
            return Err(PyTypeError::new_err(format!("`{keyword}` takes a value, not True or False")));
        }
        config::spell(option, value, &mut arguments).expect("it has a long name, and this is no table");
    }
    if !paths.is_empty() {
        arguments.push("--".into());
        arguments.extend(paths.into_iter().map(OsString::from));
    }
    Ok(config::parse(arguments, |error| Error::Usage(config::cause(&error)))?.0)
}

/// Whether an option takes `true` or `false`.
fn is_switch(option: &Arg) -> bool {
    option.get_possible_values().iter().any(|value| value.get_name() == "true")
}

fn unknown_keyword(command: &Command, keyword: &str, near: Option<&str>) -> PyErr {
    let hint = near.map(|near| format!("; did you mean '{}'?", keyword_of(near))).unwrap_or_default();
    PyTypeError::new_err(format!(
        "{}() got an unexpected keyword argument '{keyword}'{hint}",
        command.get_name()
    ))
}

fn toml_value(value: &Bound<'_, PyAny>) -> PyResult<toml::Value> {
    if let Ok(flag) = value.cast::<PyBool>() {
        Ok(flag.is_true().into())
    } else if let Ok(list) = value.cast::<PyList>() {
        list.iter().map(|item| toml_value(&item)).collect::<PyResult<_>>().map(toml::Value::Array)
    } else {
        Ok(text_of(&value.str()?)?.as_ref().into())
    }
}

/// What Python calls the option with this long name.
fn keyword_of(long: &str) -> String {
    if long == "target" { "targets".into() } else { long.replace('-', "_") }
}

/// The keyword arguments of `run`, `update`, `review` or `label`, each with its help.
#[pyfunction]
pub fn keywords(call: &str) -> Vec<(String, String)> {
    let command = match call {
        "run" => Run::command(),
        "update" => Update::command(),
        "review" => Review::command(),
        _ => Label::command(),
    };
    let describe = |option: &Arg| {
        let mut help = option.get_help()?.to_string().replace("(repeatable)", "(one, or a list)");
        let choices: Vec<_> =
            option.get_possible_values().iter().map(|value| format!("{:?}", value.get_name())).collect();
        if !choices.is_empty() && !is_switch(option) {
            help += &format!(". One of {}", choices.join(", "));
        }
        Some((keyword_of(option.get_long()?), help))
    };
    let options =
        command.get_arguments().filter(|option| !CLUSTER_OPTIONS.contains(&option.get_id().as_str()));
    options.filter_map(describe).collect()
}
