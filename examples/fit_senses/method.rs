//! The default method, with or without an encoder, taken in steps that a fit can repeat.

use std::path::Path;
use std::sync::Arc;

use senseflow::encoder::{CachedEncoder, Encoder, VectorStore};
use senseflow::graph::Sample;
use senseflow::induce::medoids::Space;
use senseflow::induce::refined::encoded::EncodedSample;
use senseflow::induce::refined::{ENCODER_SHARE, Fit, Grouping, LoopOptions, Refined, RefinedOptions};
use senseflow::induce::{Label, Method as _, Model, SampleVectors};

use crate::cases::{Case, Sampling};

pub struct Method {
    refined: Refined,
    pub encoder: Option<CachedEncoder>,
}

impl Method {
    /// The method with the encoder of this name, if there is one. It knows the vectors that were saved in `folder`.
    pub fn new(encoder: Option<String>, folder: Option<&Path>) -> Method {
        let open = |name: &str| {
            let model = Encoder::open(name, true).unwrap_or_else(|error| panic!("{error}"));
            let store = VectorStore::open(folder, model.id(), model.width());
            CachedEncoder::new(
                Arc::new(model),
                store.growing_in(&std::env::temp_dir()).expect("a temporary file"),
            )
        };
        let options = RefinedOptions { encoder, ..RefinedOptions::default() };
        let refined = Refined::new(&options, LoopOptions::default()).expect("the defaults are valid");
        Method { refined, encoder: options.encoder.as_deref().map(open) }
    }

    /// Saves the encoder's vectors in `folder`.
    pub fn save_vectors(&self, folder: &Path) -> std::io::Result<()> {
        let Some(encoder) = &self.encoder else { return Ok(()) };
        // The store reads from the old file, so that is replaced only at the end.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        encoder.store.write(&mut file)?;
        file.persist(folder.join(VectorStore::FILE))?;
        Ok(())
    }

    /// Samples as a run draws them.
    pub fn sampling(&self, draws: usize) -> Sampling {
        let posts = self.refined.needs().sample.expect("the method reads a sample");
        Sampling { draws, posts, with_passages: self.encoder.is_some() }
    }

    /// Takes the method as far as its groups.
    pub fn group(&self, case: &Case, sample: &Arc<Sample>) -> (Fit, Grouping) {
        let (sample, thesaurus) = (sample.clone(), case.thesaurus.clone());
        let fit = match self.encoder.as_ref().zip(self.refined.needs().vectors) {
            Some((encoder, most)) => {
                let posts =
                    encoder.vectors(&sample.passages[..most.min(sample.posts.len())]).expect("vectors");
                let vectors = Arc::new(SampleVectors { model: encoder.model.id().clone(), posts });
                let encoded = EncodedSample { sample, vectors, share: ENCODER_SHARE as f32 };
                Fit::encoded(self.refined, encoded, thesaurus)
            }
            None => Fit::new(self.refined, sample, thesaurus),
        };
        let grouping = fit.group(&fit.spaces().iter().map(Space::cluster).collect::<Vec<_>>());
        (fit, grouping)
    }

    /// The label of each of a case's labelled posts, with its sense's probability.
    pub fn label(&self, case: &Case, model: &Model) -> Vec<Option<(Label, f32)>> {
        let (mut labels, mut scores) = (Vec::new(), Vec::new());
        for (post, context) in case.labelled.contexts().enumerate() {
            let label = match &self.encoder {
                Some(encoder) if model.needs_vectors(context) => {
                    let vectors = encoder.vectors(&case.labelled.passages[post..=post]).expect("vectors");
                    model.label_with(context, &vectors[0], &mut scores)
                }
                _ => model.label(context, &mut scores),
            };
            labels.push(label.map(|label| (label, scores[label.sense])));
        }
        labels
    }
}
