//! Puts a call's options together with those that its state remembers.

use crate::job::{Job, Settings, StateOptions};
use crate::store::Manifest;
use crate::target::Target;
use crate::text::{Reading, TextDefaults, TextOptions};
use crate::{Error, Result};

/// The settings of a state's last commit, less those of `--unset`. There are none without a state, or in a new one.
pub struct Remembered(pub Option<Settings>);

impl Remembered {
    /// Fails if the call only removes posts, and the state is new.
    pub fn of(
        job: &Job,
        state: Option<&StateOptions>,
        stored: Option<&Manifest<Settings>>,
    ) -> Result<Remembered> {
        let Some(state) = state else { return Ok(Remembered(None)) };
        if let Some(Manifest { settings: Some(settings), .. }) = stored {
            return Ok(Remembered(Some(settings.without(&state.unset)?)));
        }
        let removes = !state.remove.is_empty() || !state.remove_ids.is_empty();
        if removes && job.inputs.is_empty() && job.table.is_none() {
            let folder = state.state.display();
            return Err(Error::Failed(format!("there is no state in {folder} to remove posts from")));
        }
        Ok(Remembered(None))
    }

    /// The settings in force: those that the call has `given`, over the remembered ones.
    pub fn under(&self, given: Settings) -> Result<Settings> {
        let names = given.output.names.clone();
        let mut settings = match &self.0 {
            Some(remembered) => given.over(remembered)?,
            None => given,
        };
        settings.output.names = names;
        settings.read.extra_columns = settings.output.carried();
        settings.check_targets()?;
        Ok(settings)
    }

    /// A note if the job's files are read in an encoding that this call did not ask for.
    pub fn note_on_encoding(&self, job: &Job) -> Option<String> {
        let encoding = self.0.as_ref()?.read.encoding.as_ref()?;
        if job.settings.read.encoding.is_some() || job.inputs.is_empty() {
            return None;
        }
        Some(format!("the input was read as {encoding}, which the state remembers; see --unset encoding"))
    }

    /// Adds the remembered options to an error, as one of them may be its cause.
    pub fn explain(&self, error: Error) -> Error {
        match &self.0 {
            Some(settings) if settings.given().any(|(name, _)| name != "target") => {
                error.and(format_args!("the state remembers {}; see --unset", settings.spelled()))
            }
            _ => error,
        }
    }
}

/// How text is read. Unless the call changes that, it is as the state has it, with the content of any
/// files that the first call named, which may be gone by now.
pub fn reading(
    job: &Job,
    settings: &Settings,
    defaults: TextDefaults,
    stored: Option<&Manifest<Settings>>,
) -> Result<Reading> {
    if let Some(Manifest { settings: Some(stored), reading: Some(reading), .. }) = stored
        && job.settings.text == TextOptions::default()
        && stored.text == settings.text
        && stored.method.name() == settings.method.name()
    {
        return Ok(reading.current());
    }
    settings.text.resolve(defaults)
}

/// The named targets less the dropped ones. The settings are left with their names, sorted.
pub fn named_targets(settings: &mut Settings, dropped: &[String], reading: &Reading) -> Result<Vec<Target>> {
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
