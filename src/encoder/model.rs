//! A pretrained model, loaded and checked.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::hub::{Repository, checked_hash};
use super::network::{Config, Network, Precision};
use super::pieces::Tokenizer;
use super::{Embedding, ModelId, Passage};
use crate::error::Doing;
use crate::{Error, Result};

/// What to do about a model that cannot be run.
pub(super) const ADVICE: &str = "try intfloat/e5-small-v2 for English, or \
    sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 for other languages";
pub(super) const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";
/// Reading a tokenizer takes up to this many times its file's size in memory.
const TOKENIZER_GROWTH: usize = 36;

/// A model that turns passages into vectors, on any number of threads.
pub struct Encoder {
    id: ModelId,
    tokenizer: Tokenizer,
    tokenizer_bytes: usize,
    network: Network,
}

impl Encoder {
    /// The model in a folder, or else the one with this name on the Hugging Face Hub.
    pub fn open(model: &str, shows_progress: bool) -> Result<Encoder> {
        Encoder::with_precision(model, shows_progress, Precision::Int8)
    }

    /// The same, with a choice of arithmetic.
    pub fn with_precision(model: &str, shows_progress: bool, precision: Precision) -> Result<Encoder> {
        let mut source = Source::of(model, shows_progress)?;
        // The architecture is checked before anything large is downloaded.
        let path = source.fetch(CONFIG)?;
        let config_hash = checked_hash(&path)?;
        let config = Config::parse(&fs::read(&path).doing("read", &path)?)
            .map_err(|cause| Error::Failed(format!("cannot use the model {model}: {cause}; {ADVICE}")))?;

        let (tokenizer_path, weights_path) = (source.fetch(TOKENIZER)?, source.fetch(WEIGHTS)?);
        let json = fs::read(&tokenizer_path).doing("read", &tokenizer_path)?;
        let weights = File::open(&weights_path).doing("read", &weights_path)?;
        let (hashes, tokenizer, network) = std::thread::scope(|scope| {
            let hashes = scope.spawn(|| [&tokenizer_path, &weights_path].map(|path| checked_hash(path)));
            let (tokenizer, network) = (Tokenizer::parse(&json), Network::load(config, weights, precision));
            (hashes.join().expect("hashing does not panic"), tokenizer, network)
        });
        let [tokenizer_hash, weights_hash] = hashes;
        let hashes = [config_hash, tokenizer_hash?, weights_hash?].concat();
        let tokenizer = tokenizer.map_err(|cause| damaged(&tokenizer_path, &cause))?;
        let network = network.map_err(|cause| damaged(&weights_path, &cause))?;
        if tokenizer.vocabulary_size() > network.vocabulary_size() {
            return Err(damaged(
                &tokenizer_path,
                "it has more pieces than the model, so it is another model's",
            ));
        }

        let fingerprint = format!("{:032x}", xxhash_rust::xxh3::xxh3_128(hashes.as_bytes()));
        let (name, revision) = match source {
            Source::Folder(folder) => (folder.display().to_string(), None),
            Source::Hub(repository) => (repository.name().to_owned(), repository.commit().map(str::to_owned)),
        };
        let id = ModelId { name, revision, fingerprint };
        Ok(Encoder { id, tokenizer, tokenizer_bytes: json.len() * TOKENIZER_GROWTH, network })
    }

    /// Exactly which model it is.
    pub fn id(&self) -> &ModelId {
        &self.id
    }

    /// The length of each of its vectors.
    pub fn width(&self) -> usize {
        self.network.width()
    }

    /// The bytes that it takes while this many threads use it.
    pub fn memory(&self, threads: usize) -> usize {
        let (weights, working) = self.network.memory();
        self.tokenizer_bytes + weights + threads * working
    }

    /// Each passage's vectors, which do not depend on the other passages. Hundreds at a time are fastest.
    pub fn embed(&self, passages: &[&Passage]) -> Result<Vec<Embedding>> {
        let failure = |cause| Error::Failed(format!("the model {} failed: {cause}", self.id.name));
        let sequences: Result<Vec<_>, String> =
            passages.iter().map(|passage| self.tokenizer.sequence(passage)).collect();
        self.network.embed(&sequences.map_err(failure)?).map_err(failure)
    }

    /// The ids of the pieces that the network reads for a passage, and which of them are the target.
    pub fn pieces(&self, passage: &Passage) -> Result<(Vec<u32>, std::ops::Range<usize>)> {
        let sequence = self.tokenizer.sequence(passage).map_err(Error::Failed)?;
        Ok((sequence.pieces, sequence.target))
    }
}

/// Where a model's files come from.
enum Source {
    Folder(PathBuf),
    Hub(Repository),
}

impl Source {
    fn of(model: &str, shows_progress: bool) -> Result<Source> {
        if Path::new(model).is_dir() {
            return Ok(Source::Folder(std::path::absolute(model).doing("find", model)?));
        }
        match Repository::named(model, shows_progress) {
            Some(repository) if !Path::new(model).exists() => Ok(Source::Hub(repository)),
            _ => Err(Error::Failed(format!(
                "the model {model:?} is neither a folder nor a name on the Hugging Face Hub; {ADVICE}"
            ))),
        }
    }

    fn fetch(&mut self, file: &str) -> Result<PathBuf> {
        match self {
            Source::Hub(repository) => repository.fetch(file),
            Source::Folder(folder) if folder.join(file).exists() => Ok(folder.join(file)),
            Source::Folder(folder) => Err(Error::Failed(format!(
                "{} has no {file}; a model's folder holds {CONFIG}, {TOKENIZER} and {WEIGHTS}",
                folder.display()
            ))),
        }
    }
}

fn damaged(path: &Path, cause: &str) -> Error {
    Error::Failed(format!("cannot use {}: {cause}; copy or download the model's files again", path.display()))
}
