//! The user's choice of method and its parameters.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Method;
use super::refined::RefinedOptions;
use crate::Result;

/// The methods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum MethodName {
    /// The default.
    #[default]
    Refined,
}

/// A method and its parameters. A field left unset takes the method's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", default)]
#[command(next_help_heading = "Method")]
pub struct MethodOptions {
    /// How senses are found [default: refined]
    #[arg(long)]
    pub method: Option<MethodName>,
    /// The default method's own options.
    #[command(flatten)]
    #[serde(flatten)]
    pub refined: RefinedOptions,
}

impl MethodOptions {
    /// The method, or a usage error for a value out of range or an option that it does not have.
    pub fn build(&self) -> Result<Arc<dyn Method>> {
        todo!()
    }
}
