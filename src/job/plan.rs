//! A job with its options checked and its state opened: all that can fail before any work.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use serde_json::{Map, Value};

use super::labels::CHANGES;
use super::{Job, ProgressHook, Settings, StateOptions, removal, vectors};
use crate::cluster::Shape;
use crate::corpus::Memory;
use crate::dataflow::{Analysis, Intake};
use crate::disk::resolved;
use crate::encoder::{CachedEncoder, ModelId, VectorStore};
use crate::induce::MethodName;
use crate::output::{GROUP_FILES, MemoryFolder, Staged};
use crate::senses::{Names, Senses};
use crate::store::{Checkpoint, Manifest, Store};
use crate::sync::lock;
use crate::target::Target;
use crate::teach::{ExamplesFile, Rules, Teaching, questions};
use crate::text::{Reading, TextOptions};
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
        let mut store =
            state.map(|state| Store::<Settings>::open(&state.state, shape.process == 0)).transpose()?;
        let stored = store.as_ref().map(|store| &store.manifest);
        let unset = state.map_or(&[][..], |state| &state.unset);
        let remembered = stored
            .and_then(|manifest| manifest.settings.as_ref())
            .map(|settings| settings.without(unset))
            .transpose()?;
        if let Some(state) = state
            && remembered.is_none()
            && job.inputs.is_empty()
            && job.table.is_none()
            && !(state.remove.is_empty() && state.remove_ids.is_empty())
        {
            return Err(Error::Failed(format!(
                "there is no state in {} to remove posts from",
                state.state.display()
            )));
        }
        let mut notes = Vec::new();
        if let Some(encoding) = remembered.as_ref().and_then(|settings| settings.read.encoding.as_ref())
            && given.read.encoding.is_none()
            && !job.inputs.is_empty()
        {
            notes.push(format!(
                "the input was read as {encoding}, which the state remembers; see --unset encoding"
            ));
        }
        // Whatever goes wrong next may come of an option that this call did not give.
        let blame = |error: Error| match remembered
            .as_ref()
            .filter(|settings| settings.given().any(|option| option.0 != "target"))
        {
            Some(settings) => {
                error.and(format_args!("the state remembers {}; see --unset", settings.spelled()))
            }
            None => error,
        };
        let mut settings = match &remembered {
            Some(remembered) => given.over(remembered)?,
            None => given,
        };
        settings.output.names.clone_from(&job.settings.output.names);
        settings.read.extra_columns = settings.output.carried();
        settings.check_targets()?;

        let method = job.method.clone().map_or_else(|| settings.method.build(), Ok).map_err(blame)?;
        // The stored reading has the content of files that the first call named, which may be gone by now.
        let reads_alike = |stored: &Settings| {
            stored.text == settings.text && stored.method.name() == settings.method.name()
        };
        let reading = match stored.filter(|manifest| manifest.settings.as_ref().is_some_and(reads_alike)) {
            Some(Manifest { reading: Some(reading), .. }) if job.settings.text == TextOptions::default() => {
                reading.current()
            }
            _ => settings.text.resolve(method.needs().text).map_err(blame)?,
        };
        let named = named_targets(&mut settings, state.map_or(&[], |state| &state.drop_target), &reading)?;
        let removed = state
            .iter()
            .flat_map(|state| &state.remove)
            .map(|path| removal::read_ids(path))
            .collect::<Result<Vec<_>>>()?;
        let model =
            vectors::open_model(&mut settings, remembered.as_ref(), shape.process == 0).map_err(blame)?;
        let home = state.map(|state| &state.state).or(job.out.as_ref()).map(PathBuf::as_path);
        let model_bytes = model.as_ref().map_or(0, |model| model.memory(shape.workers));
        let memory = job.resources.memory_beside(model_bytes as u64, shape, home)?;
        if let Some(out) = &job.out
            && (shape.process == 0 || job.resources.parts)
        {
            let mut further = Vec::new();
            further.extend(state.into_iter().flat_map(|_| ["events.jsonl", CHANGES]));
            further.extend(settings.targets.top.map(|_| "ambiguity.csv"));
            if model.is_some() && state.is_none() {
                further.push(VectorStore::FILE);
            }
            further.extend(settings.output.group_column.iter().flat_map(|_| GROUP_FILES));
            let part = job.resources.parts.then_some(shape.process);
            Staged::require_room(out, &settings.output, part, &further, &paths_read(job, state))?;
        }
        let prepared = prepare(&settings, shape).map_err(blame)?;

        if state
            .zip(job.out.as_ref())
            .is_some_and(|(state, out)| resolved(out).starts_with(resolved(&state.state)))
        {
            return Err(Error::Usage("--out must not be the --state folder, or lie inside it".into()));
        }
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
        let mut names = store.as_ref().map(|store| store.manifest.names.clone()).unwrap_or_default();
        let mut rules = store.as_ref().map(|store| store.manifest.rules.clone()).unwrap_or_default();
        if let Some(out) = job.out.as_ref().filter(|_| shape.process == 0)
            && let Some(found) = Names::find(settings.output.names.as_deref(), out)?
        {
            names = found;
            rules = Rules::find(settings.output.names.as_deref(), out)?.unwrap_or_default();
            if previous.is_empty() {
                previous = names
                    .named_senses(&rules, out)?
                    .into_iter()
                    .map(|senses| (senses.target.name.clone(), senses))
                    .collect();
            }
        }
        let mut teaching = Teaching::default();
        if shape.process == 0 {
            teaching = Teaching::read(&settings.output.examples, job.out.as_deref(), &names, rules)
                .map_err(blame)?;
        }
        let in_column = settings.read.target_column.is_some();
        let what =
            (env!("CARGO_PKG_VERSION"), &reading, in_column, settings.method.name(), method.settings());
        let fingerprint = model.as_ref().map(|model| &model.id().fingerprint);
        let evidence_settings = hash_of(&(what, format!("{:?}", method.needs()), fingerprint));
        let settings_key =
            hash_of(&(settings.method.name(), method.settings(), &settings.text, in_column, fingerprint));
        if let Some(Manifest { format: 1, settings: Some(stored), .. }) =
            store.as_ref().map(|store| &store.manifest)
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
        let plan = Plan {
            started,
            analysis: Analysis { settings_key, encoder, ..Analysis::new(method) },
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
            notes,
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
        self.state.iter().for_each(|state| state.store().forget_staged());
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

    /// What the processes of a cluster must agree on, by name.
    pub fn agreement(&self) -> Vec<(String, String)> {
        let mut items = agreement_on(&self.settings);
        items.push(("the stop words or the tagger".into(), digest(&self.reading)));
        let files =
            self.model().map_or("none".into(), |model| format!("files with the hash {}", model.fingerprint));
        items.push(("the model of --encoder".into(), files));
        items.push(("--parts".into(), self.parts.to_string()));
        items.push(("--refit".into(), self.refit.to_string()));
        let commit = |state: &State| {
            let manifest = &state.store().manifest;
            format!("commit {}, {}", manifest.commit, digest(manifest))
        };
        items.push(("the --state folder".into(), self.state.as_ref().map_or("none".into(), commit)));
        items
    }
}

/// The files and folders that a job is told to read.
fn paths_read<'a>(job: &'a Job, state: Option<&'a StateOptions>) -> Vec<&'a Path> {
    let Settings { targets, text, output, .. } = &job.settings;
    let options = targets.targets_file.iter().chain(&text.tagger).chain(&output.names);
    let paths = job
        .inputs
        .iter()
        .chain(options)
        .chain(state.into_iter().flat_map(|state| &state.remove))
        .map(PathBuf::as_path);
    // The answers in the results' own questions are kept before those are replaced.
    let own_questions = job.out.as_ref().map(|out| resolved(&out.join(questions::FILE)));
    let examples = output.examples.iter().filter(|path| Some(resolved(path)) != own_questions);
    paths.chain(text.stopwords.iter().map(Path::new)).chain(examples.map(PathBuf::as_path)).collect()
}

/// Each group of settings, an option a line. `--names` and `--examples` are left out, as only process 0 reads them,
/// and so is `--encoder`, as each process may keep the model in another folder.
pub fn agreement_on(settings: &Settings) -> Vec<(String, String)> {
    let lines = settings
        .given()
        .filter(|(name, _)| !["target", "names", "examples", "encoder"].contains(&name.as_str()));
    let lines: Vec<String> = lines.map(|(name, value)| format!("--{name} {value}")).collect();
    vec![("the options".into(), lines.join("\n")), ("the targets".into(), settings.targets.target.join("\n"))]
}

/// A hash of a value.
pub fn hash_of(value: &impl serde::Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(value).expect("plain data"))
}

fn digest(value: &impl serde::Serialize) -> String {
    format!("hash {:016x}", hash_of(value))
}

/// The named targets less the dropped ones. The settings are left with their names, sorted.
fn named_targets(settings: &mut Settings, dropped: &[String], reading: &Reading) -> Result<Vec<Target>> {
    let mut named = Target::parse_all(&settings.targets.target, reading)?;
    for dropped in Target::parse_all(dropped, reading)? {
        let at = named.iter().position(|target| target.name == dropped.name);
        named.remove(at.ok_or_else(|| {
            Error::Usage(format!("--drop-target {}: the state has no such target", dropped.name))
        })?);
    }
    settings.targets.target = named.iter().map(|target| target.name.clone()).collect();
    settings.check_targets().map(|()| named)
}
