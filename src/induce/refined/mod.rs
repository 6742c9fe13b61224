//! The default method: first small, pure topics, then senses as the topics in which the target is used alike.
//!
//! | Step | Modules |
//! |---|---|
//! | A target's sample as terms and vectors | `cues`, `terms`, `panel`, `posts`, `views` |
//! | Groups of posts, from fixed phrases and the medoid loop's clusters of key words | `phrases`, `seeds`, `chance`, `topics` |
//! | Groups joined into topics and senses | `likeness`, `join`, `outline` |
//! | Their names, and the table that labels posts | `names`, `distil`, `confidence`, `scorer` |
//! | With `--encoder`, one more view at each step | `encoded` |
//!
//! `fit` takes the steps in order.

mod chance;
pub mod confidence;
pub(super) mod cues;
mod distil;
pub mod encoded;
mod fit;
pub mod join;
pub mod likeness;
pub(super) mod names;
mod outline;
mod panel;
mod phrases;
mod posts;
mod scorer;
mod seeds;
mod terms;
#[cfg(test)]
mod tests;
mod topics;
pub(super) mod views;

pub use fit::{Fit, Grouping};
pub use posts::Posts;
pub use scorer::Scorer;
use serde::{Deserialize, Serialize};

use self::encoded::EncodedSample;
use self::scorer::TOPICS;
use super::medoids::{Clusters, MAXITER};
use super::{Evidence, Induction, Method, Needs, Settings, Upkeep, settings_of};
use crate::text::{Filter, TextDefaults};
use crate::{Error, Result};

/// The most posts of a target that are read.
pub const SAMPLE: usize = 1024;
/// With an encoder, senses are found in this many of them. The others show how often words leave doubt about a new post.
const ENCODED: usize = 768;
/// The greatest share of the posts beyond the sample that go to the encoder, unless the user gives another.
pub const ENCODER_SHARE: f64 = 0.2;
/// The medoid loop's radius and its nodes, unless the user gives others.
const SIGMA: f64 = 0.7;
const MAX_NODES: usize = 200;

/// How finely senses are told apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Granularity {
    /// Fewer and broader senses.
    Coarse,
    /// The senses that the posts show.
    #[default]
    Normal,
    /// More and narrower senses.
    Fine,
}

/// The options that only the default method has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(rename_all = "kebab-case", default)]
pub struct RefinedOptions {
    /// Find this many senses of each target, from 1 to 16 [default: as many as the posts show]
    #[arg(long, value_name = "N", help_heading = None)]
    pub senses: Option<usize>,
    /// Prefer fewer and broader senses, or more and narrower ones [default: normal]
    #[arg(long, help_heading = "For the default method")]
    pub granularity: Option<Granularity>,
    /// Also read posts with a small pretrained model, for better senses: a Hugging Face name, such as intfloat/e5-small-v2, or a folder
    #[arg(long, value_name = "MODEL", help_heading = None)]
    pub encoder: Option<String>,
    /// At most this share of a target's posts beyond its sample goes to the encoder, the most doubtful first; 1 is all [default: 0.2]
    #[arg(long, value_name = "SHARE", help_heading = "For the default method")]
    pub encoder_share: Option<f64>,
}

/// The options that it shares with the method of Cecchini et al., where the user gave them.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoopOptions {
    /// The medoid loop's radius.
    pub sigma: Option<f64>,
    /// The medoid loop's bound.
    pub maxiter: Option<u32>,
    /// The most key words that the loop clusters.
    pub max_nodes: Option<usize>,
}

/// The default method.
#[derive(Clone, Copy, Debug)]
pub struct Refined {
    senses: Option<usize>,
    granularity: Granularity,
    sigma: f64,
    maxiter: u32,
    max_nodes: usize,
    /// With an encoder, the share of `--encoder-share`.
    encoder_share: Option<f64>,
}

impl Refined {
    /// The method with these options.
    pub fn new(options: &RefinedOptions, shared: LoopOptions) -> Result<Refined> {
        if let Some(senses) = options.senses.filter(|senses| !(1..=TOPICS).contains(senses)) {
            return Err(Error::Usage(format!("--senses must be from 1 to {TOPICS}, not {senses}")));
        }
        if options.senses.is_some() && options.granularity.is_some() {
            let message = "--senses and --granularity both set the number of senses: give only one of them";
            return Err(Error::Usage(message.to_owned()));
        }
        if options.encoder_share.is_some() && options.encoder.is_none() {
            return Err(Error::Usage("--encoder-share needs --encoder MODEL".to_owned()));
        }
        let share = options.encoder_share.unwrap_or(ENCODER_SHARE);
        if !(0.0..=1.0).contains(&share) {
            return Err(Error::Usage(format!("--encoder-share must be from 0 to 1, not {share}")));
        }
        Ok(Refined {
            encoder_share: options.encoder.as_ref().map(|_| share),
            senses: options.senses,
            granularity: options.granularity.unwrap_or_default(),
            sigma: shared.sigma.unwrap_or(SIGMA),
            maxiter: shared.maxiter.unwrap_or(MAXITER),
            max_nodes: shared.max_nodes.unwrap_or(MAX_NODES),
        })
    }
}

impl Method for Refined {
    fn needs(&self) -> Needs {
        let text = TextDefaults { filter: Filter::Stopwords, tags: "N^SZV#", lemmas: false };
        let vectors = self.encoder_share.map(|_| ENCODED);
        Needs { text, graph: None, sample: Some(SAMPLE), thesaurus: true, vectors }
    }

    fn settings(&self) -> Settings {
        let mut settings = settings_of([
            ("senses", serde_json::json!(self.senses)),
            ("granularity", serde_json::json!(self.granularity)),
            ("sigma", self.sigma.into()),
            ("maxiter", self.maxiter.into()),
            ("max-nodes", self.max_nodes.into()),
        ]);
        settings.extend(self.encoder_share.map(|share| ("encoder-share".to_owned(), share.into())));
        settings
    }

    fn upkeep(&self) -> Upkeep {
        if self.senses.is_some() { Upkeep::Keep } else { Upkeep::KeepAndGrow }
    }

    fn induce(&self, evidence: Evidence<'_>) -> Induction {
        let (sample, thesaurus) =
            (evidence.sample.unwrap_or_default(), evidence.thesaurus.unwrap_or_default());
        let fit = match evidence.vectors.zip(self.encoder_share) {
            Some((vectors, share)) => {
                Fit::encoded(*self, EncodedSample { sample, vectors, share: share as f32 }, thesaurus)
            }
            None => Fit::new(*self, sample, thesaurus),
        };
        let spaces = fit.spaces();
        Induction {
            spaces,
            finish: Box::new(move |clusters: &[Clusters]| fit.model(clusters, &join::WEIGHTS)),
        }
    }
}
