//! The settings that a search tries.

use clap::{Args, FromArgMatches};
use serde_json::Value;

use crate::induce::{MethodName, MethodOptions, Settings};
use crate::{Error, Result};

/// The most settings in a grid.
const MAX_SETTINGS: usize = 200_000;

/// Every combination of some values of some options, beside options that stay fixed.
#[derive(Clone, Debug)]
pub struct Grid {
    fixed: Settings,
    axes: Vec<Axis>,
}

#[derive(Clone, Debug)]
struct Axis {
    option: String,
    values: Vec<Value>,
}

/// What is searched when the user does not say.
fn usual_axes(options: &MethodOptions) -> Vec<&'static str> {
    const LOOP: [&str; 2] = ["sigma=0.9,0.95,0.97", "max-nodes=150,300,600"];
    const TIES: [&str; 3] =
        ["min-word-count=1,2,3,4", "min-edge-count=1,2,3", "max-edge-weight=0.3,0.4,0.5,0.6,0.7"];
    const FREQUENCY: &str = "min-hub-frequency=0.0002,0.0003,0.0005,0.0007,0.001,0.002,0.004";
    match options.name() {
        MethodName::Refined if options.refined.senses.is_some() => LOOP.into(),
        MethodName::Refined => [&["granularity=coarse,normal,fine"], &LOOP[..]].concat(),
        MethodName::Aggregative => {
            vec!["edges=global,local", "sigma=0.9,0.91,0.92,0.93,0.94,0.95,0.96,0.97,0.98,0.99"]
        }
        MethodName::Hyperlex => {
            [&TIES[..], &["min-hub-neighbours=1,2,4,6", "max-hub-weight=0.1,0.2,0.4,0.8", FREQUENCY]].concat()
        }
        MethodName::Pagerank if options.hubs.is_some() => TIES.into(),
        MethodName::Pagerank => [&TIES[..], &[FREQUENCY]].concat(),
        MethodName::ChineseWhispers | MethodName::Maxmax => {
            vec!["edges=global,local", "no-pca=false,true", "max-nodes=250,1000,5000"]
        }
    }
}

impl Grid {
    /// The grid with these axes, each `OPTION=VALUE,VALUE,...`; with none, the usual one for the method.
    pub fn new(options: &MethodOptions, axes: &[String]) -> Result<Grid> {
        let mut fixed = options.given();
        fixed.shift_insert(0, "method".to_owned(), options.name().to_string().into());
        let mut axes: Vec<Axis> = axes.iter().map(|axis| Axis::parse(axis)).collect::<Result<_>>()?;
        if axes.is_empty() {
            axes = usual_axes(options).into_iter().map(Axis::parse).collect::<Result<_>>()?;
            axes.retain(|axis| !fixed.contains_key(&axis.option));
        }
        for (index, Axis { option, .. }) in axes.iter().enumerate() {
            if options.given().contains_key(option) || axes[..index].iter().any(|axis| axis.option == *option)
            {
                return Err(Error::Usage(format!(
                    "--{option} is given twice; list its values in one --grid"
                )));
            }
        }
        let size = axes.iter().fold(1_usize, |size, axis| size.saturating_mul(axis.values.len()));
        if size > MAX_SETTINGS {
            return Err(Error::Usage(format!(
                "the grid has {size} settings, and the limit is {MAX_SETTINGS}; search a coarser one first"
            )));
        }
        Ok(Grid { fixed, axes })
    }

    /// Every setting; the last axis changes fastest.
    pub fn settings(&self) -> Vec<MethodOptions> {
        let size = self.axes.iter().map(|axis| axis.values.len()).product();
        let setting = |mut number: usize| {
            let mut options = self.fixed.clone();
            for Axis { option, values } in self.axes.iter().rev() {
                options.insert(option.clone(), values[number % values.len()].clone());
                number /= values.len();
            }
            serde_json::from_value(options.into()).expect("each value came from its option")
        };
        (0..size).map(setting).collect()
    }
}

impl Axis {
    fn parse(axis: &str) -> Result<Axis> {
        let wrong = |cause: &str| Error::Usage(format!("--grid {axis}: {cause}"));
        let (option, values) = axis.split_once('=').ok_or_else(|| wrong("write it like sigma=0.9,0.95"))?;
        let option = option.trim().trim_start_matches('-').replace('_', "-");
        let command = MethodOptions::augment_args(clap::Command::new("grid").no_binary_name(true));
        let Some(known) = command.get_arguments().find(|known| known.get_long() == Some(&option)) else {
            return Err(wrong(&format!("no method has --{option}; see `senseflow tune --help`")));
        };
        // A value is read as the command line would read it.
        let read = |text: &str| -> Option<Value> {
            if !known.get_action().takes_values() {
                return text.parse().ok().map(Value::Bool);
            }
            let matches = command.clone().try_get_matches_from([format!("--{option}={text}")]).ok()?;
            MethodOptions::from_arg_matches(&matches).ok()?.given().remove(&option)
        };
        let values = values.split(',').map(str::trim);
        let values = values
            .map(|text| read(text).ok_or_else(|| wrong(&format!("{text:?} is no value of --{option}"))));
        Ok(Axis { values: values.collect::<Result<_>>()?, option })
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    fn grid(method: MethodName, axes: &[&str]) -> Result<Vec<MethodOptions>> {
        let options = MethodOptions { method: Some(method), ..MethodOptions::default() };
        Ok(Grid::new(&options, &axes.iter().map(|axis| axis.to_string()).collect::<Vec<_>>())?.settings())
    }

    #[test]
    fn every_combination_comes_once() {
        let settings = grid(MethodName::Aggregative, &["no_pca=false,true", "--sigma=0.5, 1"]).unwrap();
        let found: Vec<_> = settings.iter().map(|setting| (setting.no_pca, setting.sigma.unwrap())).collect();
        assert_eq!(found, [(false, 0.5), (false, 1.0), (true, 0.5), (true, 1.0)]);
    }

    #[test]
    fn the_usual_grids_hold_only_valid_settings() {
        for &method in MethodName::value_variants() {
            assert!(grid(method, &[]).unwrap().iter().all(|setting| setting.build().is_ok()), "{method}");
        }
    }

    #[test]
    fn a_fixed_number_of_senses_leaves_granularity_out() {
        let mut options = MethodOptions::default();
        options.refined.senses = Some(3);
        let settings = Grid::new(&options, &[]).unwrap().settings();
        assert!(settings.len() == 9 && settings.iter().all(|setting| setting.build().is_ok()));
    }

    #[test]
    fn a_wrong_axis_is_named() {
        let long = format!("={}1", "1,".repeat(500));
        let (seeds, passes) = (format!("seed{long}"), format!("maxiter{long}"));
        for (axes, message) in [
            (&["sigma"][..], "write it like"),
            (&["sigmas=1"], "no method has --sigmas"),
            (&["maxiter=1,x"], "\"x\" is no value of --maxiter"),
            (&["sigma=NaN"], "is no value of --sigma"),
            (&["sigma=1", "sigma=0.5"], "given twice"),
            (&[&seeds, &passes], "251001 settings"),
        ] {
            let error = grid(MethodName::Aggregative, axes).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
