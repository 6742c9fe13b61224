//! A job with its options checked and its state opened: all that can fail before any work.

mod agreement;
mod out_folder;
mod remembered;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use serde_json::{Map, Value};

pub use self::agreement::agreement_on;
use self::remembered::Remembered;
use super::{Job, ProgressHook, Settings, StateOptions, removal, vectors};
use crate::cluster::Shape;
use crate::corpus::Memory;
use crate::dataflow::{Analysis, Intake};
use crate::encoder::{CachedEncoder, ModelId, VectorStore};
use crate::induce::MethodName;
use crate::output::{MemoryFolder, Staged};
use crate::senses::{Names, Senses};
use crate::store::{Checkpoint, Manifest, Store};
use crate::sync::lock;
use crate::target::Target;
use crate::teach::{ExamplesFile, Rules, Teaching};
use crate::text::Reading;
use crate::{Error, Result};

/// The memory that the results of a target take until they are written, however few posts it has.
const LEAST_RESULT_BYTES: u64 = 6 << 10;
/// How many times their serialised size the results take in memory while they are written.
const RESULT_COPIES: u64 = 3;

/// What all the workers of a process know of a job that finds senses.
pub struct Plan {
    pub started: Instant,
    pub settings: Settings,
    pub reading: Reading,
    pub analysis: Analysis,
    /// The targets that the user named.
    pub named: Vec<Target>,
    pub shape: Shape,
    pub memory: Arc<Memory>,
    pub out: Option<PathBuf>,
    pub in_memory: Option<MemoryFolder>,
    pub parts: bool,
    pub refit: bool,
    pub keeps_labels: bool,
    pub progress: Option<ProgressHook>,
    /// The senses whose ids are to carry over, by target.
    pub previous: BTreeMap<String, Arc<Senses>>,
    /// At process 0: the names in the user's file, or else those that the state remembers.
    pub names: Names,
    /// At process 0: what the user teaches.
    pub teaching: Teaching,
    /// What the user should be told of the options.
    pub notes: Vec<String>,
    pub state: Option<State>,
    /// A hash of the settings that decide the evidence and the senses.
    evidence_settings: u64,
    /// Proves that `out` can be written, and keeps the folder there for temporary files.
    _reserved: Option<Staged>,
}

/// The state folder of an `update` or `watch`.
pub struct State {
    store: Mutex<Store<Settings>>,
    pub folder: PathBuf,
    /// What the state had of each target when it was opened.
    pub checkpoint: Checkpoint,
    /// The ids of `--remove`.
    pub removed: Vec<String>,
    pub force: bool,
}

impl State {
    pub fn store(&self) -> MutexGuard<'_, Store<Settings>> {
        lock(&self.store)
    }
}

impl Plan {
    /// Checks the job. `prepare` is called once the settings are known, before any folder is made.
    pub fn new<T>(
        job: &Job,
        state: Option<&StateOptions>,
        prepare: impl FnOnce(&Settings, Shape) -> Result<T>,
    ) -> Result<(Plan, T)> {
        let (started, shape) = (Instant::now(), job.resources.cluster.shape()?);
        let given = job.settings.with_files_read()?;
        let mut store = match state {
            Some(state) => Some(Store::<Settings>::open(&state.state, shape.process == 0)?),
            None => None,
        };
        let stored = store.as_ref().map(|store| &store.manifest);
        let remembered = Remembered::of(job, state, stored)?;
        let explain = |error| remembered.explain(error);
        let mut settings = remembered.under(given)?;
        let method = match &job.method {
            Some(method) => method.clone(),
            None => settings.method.build().map_err(explain)?,
        };
        let reading = remembered::reading(job, &settings, method.needs().text, stored).map_err(explain)?;
        let dropped = state.map_or(&[][..], |state| &state.drop_target);
        let named = remembered::named_targets(&mut settings, dropped, &reading)?;
        let removed = state
            .iter()
            .flat_map(|state| &state.remove)
            .map(|path| removal::read_ids(path))
            .collect::<Result<Vec<_>>>()?;
        let model = vectors::open_model(&mut settings, remembered.0.as_ref(), &job.warm, shape.process == 0)
            .map_err(explain)?;
        let home = state.map(|state| &state.state).or(job.out.as_ref()).map(PathBuf::as_path);
        let model_bytes = model.as_ref().map_or(0, |model| model.memory(shape.workers));
        let memory = job.resources.memory_beside(model_bytes as u64, shape, home)?;
        out_folder::require_room(job, state, &settings, shape)?;
        let prepared = prepare(&settings, shape).map_err(explain)?;
        out_folder::require_apart_from_state(job, state)?;

        let checkpoint = store.as_ref().map(Store::checkpoint).transpose()?;
        if let Some(store) = &mut store {
            store.events()?;
            store.begin()?;
        }
        let mut previous = store.as_ref().map(Store::senses).transpose()?.unwrap_or_default();
        if let Some(model) = &model
            && !job.refit
        {
            vectors::require_same_model(model, &previous)?;
        }
        let stored = store.as_ref().map(|store| &store.manifest);
        let mut names = stored.map(|manifest| manifest.names.clone()).unwrap_or_default();
        let mut teaching = Teaching::default();
        if shape.process == 0 {
            let rules = stored.map(|manifest| manifest.rules.clone()).unwrap_or_default();
            let rules = read_names(job, &mut names, &mut previous)?.unwrap_or(rules);
            let examples = &settings.output.examples;
            teaching = Teaching::read(examples, job.out.as_deref(), &names, rules).map_err(explain)?;
        }

        let in_column = settings.read.target_column.is_some();
        let what =
            (env!("CARGO_PKG_VERSION"), &reading, in_column, settings.method.name(), method.settings());
        let fingerprint = model.as_ref().map(|model| &model.id().fingerprint);
        let evidence_settings = hash_of(&(what, format!("{:?}", method.needs()), fingerprint));
        let settings_key =
            hash_of(&(settings.method.name(), method.settings(), &settings.text, in_column, fingerprint));
        if let Some(Manifest { format: 1, settings: Some(stored), .. }) = stored
            && (&stored.method, &stored.text) == (&settings.method, &settings.text)
        {
            // Senses of format 1 do not say how they were found, but their state does.
            for target in &named {
                if let Some(senses) = previous.get_mut(&target.name).map(Arc::make_mut) {
                    (senses.basis.settings, senses.target) = (settings_key, target.clone());
                }
            }
        }
        let reserved = job.out.as_deref().map(Staged::begin).transpose()?;
        let mut encoder = None;
        if let Some(model) = model {
            let store = VectorStore::open(home, model.id(), model.width()).growing_in(memory.folder())?;
            encoder = Some(Arc::new(CachedEncoder::new(model, store)));
        }
        let thesaurus = job.warm.thesaurus_at(store.as_ref().map(|store| store.manifest.commit));
        let plan = Plan {
            started,
            analysis: Analysis { settings_key, encoder, thesaurus, ..Analysis::new(method) },
            settings,
            reading,
            named,
            shape,
            memory,
            _reserved: reserved,
            out: job.out.clone(),
            in_memory: job.in_memory.clone(),
            parts: job.resources.parts,
            refit: job.refit,
            keeps_labels: job.keep_labels,
            progress: job.progress.clone(),
            evidence_settings,
            previous,
            names,
            teaching,
            notes: remembered.note_on_encoding(job).into_iter().collect(),
            state: state.zip(store).zip(checkpoint).map(|((options, store), checkpoint)| State {
                checkpoint,
                store: store.into(),
                folder: options.state.clone(),
                removed: [removed.concat(), options.remove_ids.clone()].concat(),
                force: options.force,
            }),
        };
        plan.require_room_for(plan.named.len())?;
        Ok((plan, prepared))
    }

    /// How chunks become posts, where all come at once.
    pub fn intake(&self) -> Intake {
        Intake { reading: Some(self.reading.clone()), window: self.settings.window, ..Intake::default() }
    }

    /// A hash of all that decides a target's evidence but the posts.
    pub fn evidence_key(&self, target: &Target) -> u64 {
        hash_of(&(self.evidence_settings, target))
    }

    /// The settings that later calls on the state need not repeat.
    pub fn settings_to_remember(&self) -> Settings {
        let mut settings = self.settings.clone();
        settings.output.names = None;
        // A later call may have another output folder, or run from another place.
        let own_file = self.out.as_ref().map(|out| out.join(ExamplesFile::NAME)).filter(|path| path.exists());
        let examples = &mut settings.output.examples;
        *examples = examples.iter().chain(&own_file).filter_map(|path| path.canonicalize().ok()).collect();
        examples.retain(|path| path.is_file() && path.to_str().is_some());
        examples.sort();
        examples.dedup();
        settings
    }

    /// Fails if the results of this many targets cannot fit in memory, whatever their posts.
    pub fn require_room_for(&self, targets: usize) -> Result<()> {
        self.require_room_for_results(0, targets, targets)
    }

    /// Fails if the results of all `total` targets will not fit in memory, given the size of the first `done`.
    /// They may have half of it.
    pub fn require_room_for_results(&self, serialised: u64, done: usize, total: usize) -> Result<()> {
        let each = LEAST_RESULT_BYTES + RESULT_COPIES * serialised / done.max(1) as u64;
        let needed = 2 * each * total as u64;
        if needed <= self.memory.limit() as u64 {
            return Ok(());
        }
        let at_least = if serialised == 0 { "at least" } else { "about" };
        Err(Error::Failed(format!(
            "the results of {total} targets are held in memory, and need --memory of {at_least} {}; \
             raise it, or share the targets out among several runs",
            bytesize::ByteSize(needed)
        )))
    }

    /// The error for input that must not enter the state, which then keeps none of it for another try.
    pub fn refuse(&self, why: String) -> Error {
        if let Some(state) = &self.state {
            state.store().forget_staged();
        }
        Error::Failed(why)
    }

    /// The encoder's model, if there is one.
    fn model(&self) -> Option<&ModelId> {
        self.analysis.encoder.as_ref().map(|encoder| encoder.model.id())
    }

    /// The settings that decided the senses, with the defaults filled in.
    pub fn shown_settings(&self) -> Map<String, Value> {
        let name: MethodName = self.settings.method.name();
        let mut shown = Map::from_iter([("method".to_owned(), name.to_string().into())]);
        shown.extend(self.analysis.method.settings());
        if let Some(ModelId { name, revision, fingerprint }) = self.model() {
            shown.insert("encoder".into(), name.as_str().into());
            shown.insert("encoder-revision".into(), revision.as_deref().into());
            shown.insert("encoder-fingerprint".into(), fingerprint.as_str().into());
        }
        shown.extend(self.reading.settings());
        shown.extend(
            self.settings
                .given()
                .filter(|(name, _)| ["top", "window", "lang", "since", "until"].contains(&name.as_str())),
        );
        shown
    }
}

/// If the user has a names file, it replaces `names`, and its rules are returned. Where there are no
/// `previous` senses, those that it names in `--out` take their place.
fn read_names(
    job: &Job,
    names: &mut Names,
    previous: &mut BTreeMap<String, Arc<Senses>>,
) -> Result<Option<Rules>> {
    let (Some(out), file) = (&job.out, job.settings.output.names.as_deref()) else { return Ok(None) };
    let Some(found) = Names::find(file, out)? else { return Ok(None) };
    *names = found;
    let rules = Rules::find(file, out)?.unwrap_or_default();
    if previous.is_empty() {
        let named = names.named_senses(&rules, out)?;
        previous.extend(named.into_iter().map(|senses| (senses.target.name.clone(), senses)));
    }
    Ok(Some(rules))
}

/// A hash of a value.
pub fn hash_of(value: &impl serde::Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(value).expect("plain data"))
}
