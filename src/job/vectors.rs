//! A job's encoder: which model it is, and the vectors that outlast the job.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;

use super::driver::Driver;
use super::{Settings, Warm};
use crate::corpus::{Columns, LIVE};
use crate::disk::{Access, sync_file, sync_folder};
use crate::encoder::{Encoder, VectorStore};
use crate::error::Doing;
use crate::senses::Senses;
use crate::{Error, Result};

/// The vectors that one worker sends to process 0 at a time.
const BATCH: usize = 2048;

/// Opens the model that the settings name, and leaves its exact revision in them.
///
/// A state keeps the revision that it `remembered` for as long as it is given the same name.
pub fn open_model(
    settings: &mut Settings,
    remembered: Option<&Settings>,
    warm: &Warm,
    shows_progress: bool,
) -> Result<Option<Arc<Encoder>>> {
    let Some(name) = &mut settings.method.refined.encoder else { return Ok(None) };
    if let Some(exact) = remembered.and_then(|settings| settings.method.refined.encoder.as_ref())
        && exact.split('@').next() == Some(name)
    {
        name.clone_from(exact);
    }
    let model = match &warm.model {
        Some(model) if model.id().to_string() == *name => model.clone(),
        _ => Arc::new(Encoder::open(name, shows_progress)?),
    };
    *name = model.id().to_string();
    Ok(Some(model))
}

/// Fails if the senses in a state were found with another model.
pub fn require_same_model(model: &Encoder, stored: &BTreeMap<String, Arc<Senses>>) -> Result<()> {
    let saved: Vec<_> = stored.values().filter_map(|senses| senses.model.encoder()).collect();
    // Targets that were dropped may be of an earlier model still.
    if saved.is_empty() || saved.iter().any(|saved| saved.fingerprint == model.id().fingerprint) {
        return Ok(());
    }
    let refusal = saved[0].require_same(model.id());
    refusal.map_err(|error: Error| error.and("or add --refit to find the senses afresh"))
}

/// Brings the vectors that other processes have made to process 0, and has all forget those of posts that are gone.
pub fn settle(driver: &mut Driver<'_>) -> Result<()> {
    let Driver { plan, engine, .. } = driver;
    let Some(encoder) = &plan.analysis.encoder else { return Ok(()) };
    // The threads of a process share a store, so none may start while another still labels.
    engine.share(&())?;
    loop {
        let ours = if plan.shape.process == 0 { Vec::new() } else { encoder.store.take_new(BATCH) };
        engine.report(&ours)?.iter().flatten().try_for_each(|stored| encoder.store.add(stored))?;
        if engine.share(&ours.len())?.iter().all(|&sent| sent == 0) {
            break;
        }
    }

    let stored: HashSet<u64> = engine.announce(&encoder.store.post_keys())?;
    let mut live = Vec::new();
    for segment in &engine.live().shard.segments {
        let opened = segment.segment.open_only(Columns::Keys)?;
        let keys = opened.view().text_keys;
        live.extend(segment.rows(LIVE).map(|row| keys[row]).filter(|key| stored.contains(key)));
    }
    let live: HashSet<u64> = engine.share(&live)?.into_iter().flatten().collect();
    encoder.store.retain(|post_key| live.contains(&post_key));
    Ok(())
}

/// Replaces the vectors in a state's folder if they have changed. Without a `store`, it removes them.
///
/// They are no part of a commit, as a vector that is missing is only made again. They are written
/// before it, so that those of a deleted post never outlast the post.
pub fn save(store: Option<&VectorStore>, folder: &Path, access: Access) -> Result<()> {
    let path = folder.join(VectorStore::FILE);
    let draft = path.with_extension("draft");
    remove(&draft)?;
    let Some(store) = store else { return remove(&path) };
    if !store.has_changed() {
        return Ok(());
    }
    let write = || {
        let mut out = BufWriter::with_capacity(1 << 18, access.and(&path).create(&draft)?);
        store.write(&mut out)?;
        out.flush()?;
        sync_file(out.get_ref())?;
        fs::rename(&draft, &path)?;
        sync_folder(folder)
    };
    write().doing("write", &path)
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed.doing("remove", path),
    }
}
