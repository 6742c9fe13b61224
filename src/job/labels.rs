//! Has every target's posts labelled, and passes the rows on: to `--out`, to the state and to the caller.

mod pieces;

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};
use std::sync::Arc;

use self::pieces::{Encoders, Piece, Stored, Task};
use super::Progress;
use super::driver::Driver;
use super::folder::ResultsFolder;
use crate::Result;
use crate::corpus::spelling::Counts;
use crate::corpus::{LIVE, Since};
use crate::dataflow::{Goal, Labelling, Meter, Saved, Tallied};
use crate::error::Doing;
use crate::label::{Extras, LabelColumns, RowLabeller, Runs, TargetFindings};
use crate::output::{LabelEncoder, LabelWriter};
use crate::senses::Names;
use crate::store::{Checkpoint, Extent, Pack};
use crate::target::Target;

/// The file of the rows that an update changed.
pub const CHANGES: &str = "changes.csv";

/// How one target's labels differ from those of the last commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct LabelChanges {
    /// Rows that are new.
    pub added: u64,
    /// Rows that are gone.
    pub removed: u64,
    /// Rows that differ in any column.
    pub changed: u64,
    /// Those of them that have another sense.
    pub moved: u64,
}

impl std::ops::AddAssign for LabelChanges {
    fn add_assign(&mut self, other: LabelChanges) {
        self.added += other.added;
        self.removed += other.removed;
        self.changed += other.changed;
        self.moved += other.moved;
    }
}

/// What labelling leaves. All but `saved` is at worker 0 alone.
#[derive(Default)]
pub struct Labelled {
    /// The findings, sorted by name.
    pub findings: Vec<TargetFindings>,
    /// The counts of each named target's spellings, in the same order.
    pub spellings: Vec<Counts>,
    /// Where this worker has saved evidence.
    pub saved: Vec<Saved>,
    /// Where the state has each target's blocks of labels.
    pub blocks: BTreeMap<String, Vec<Extent>>,
    /// How each target's labels differ from those of the last commit, if the state keeps labels.
    pub changes: Option<BTreeMap<String, LabelChanges>>,
    /// Whether any target's labels were made afresh, or dropped.
    pub replaced_any: bool,
    /// The labels, if the caller wants them.
    pub columns: Option<LabelColumns>,
}

/// The worker that writes this worker's labels.
pub fn writer(driver: &Driver<'_>) -> usize {
    let shape = driver.plan.shape;
    if driver.plan.parts { shape.process * shape.workers } else { 0 }
}

/// Labels all targets, wave by wave.
pub fn label_all(driver: &mut Driver<'_>, names: &Names, folder: &mut ResultsFolder) -> Result<Labelled> {
    let (plan, targets) = (driver.plan, driver.targets(true)?);
    let options = &plan.settings.output;
    let extras =
        Extras { scores: options.scores, text: options.with_text, carried: !options.carried().is_empty() };
    // With --parts no writer sees all the rows, so the state keeps none.
    let stored = if plan.parts { None } else { driver.known.checkpoint.clone() };
    let labelling = Labelling {
        rows: Arc::new(
            RowLabeller::new(extras, names)
                .grouping(options.group())
                .with_encoder(driver.plan.analysis.encoder.clone()),
        ),
        writer: writer(driver),
        amends_stored: stored.is_some(),
    };
    let rewrites_all = (extras.text || extras.carried) && any_post_ended(driver)?;
    let mut output = None;
    if driver.engine.index() == labelling.writer {
        output = Some(Output::start(driver, names, folder, stored.as_deref(), rewrites_all)?);
    }
    let (mut labelled, mut result_bytes) = (Labelled::default(), 0);
    driver.show(Progress::Analysing { done: 0, total: targets.len() });
    driver.analyse(&targets, &Goal::Labels(labelling), |driver, done| {
        let (since, mut tallied) = (Meter::clock(), driver.outputs.findings.take());
        tallied.sort_by_key(|tallied| tallied.target);
        if let Some(output) = &mut output {
            let runs = driver.outputs.labels.take().pop().unwrap_or_default();
            output.rename(&driver.known.all_names(names), &driver.known.committed_names);
            output.write_wave(&driver.known.wave.targets.list, &tallied, &runs, &mut labelled)?;
            driver.engine.meter().charge("writing", since);
        }
        labelled.saved.extend(driver.outputs.saved.take());
        for Tallied { findings, amends, .. } in tallied {
            result_bytes += bincode::serialized_size(&findings).expect("plain data");
            labelled.replaced_any |= !amends;
            labelled.findings.push(findings);
        }
        driver.show(Progress::Analysing { done, total: targets.len() });
        plan.require_room_for_results(result_bytes, done, targets.len())
    })?;
    if let Some(output) = output {
        output.finish(&targets, &mut labelled)?;
    }
    Ok(labelled)
}

/// Whether any worker has a row that was live at the last commit and is not now.
fn any_post_ended(driver: &mut Driver<'_>) -> Result<bool> {
    let live = driver.engine.live();
    let mut committed =
        live.shard.segments.iter().filter(|segment| segment.marks_at(Since::Commit).is_some());
    let ours = committed.any(|segment| !segment.changes(LIVE, Since::Commit)[1].is_empty());
    Ok(driver.engine.share(&ours)?.contains(&true))
}

/// Everywhere that a writer's rows go.
struct Output<'a> {
    encoders: Encoders<'a>,
    threads: usize,
    folder: &'a mut ResultsFolder,
    labels: Option<LabelWriter>,
    changes: Option<BufWriter<Box<dyn Write + Send>>>,
    pack: Option<Pack>,
}

impl<'a> Output<'a> {
    fn start(
        driver: &Driver<'_>,
        names: &Names,
        folder: &'a mut ResultsFolder,
        stored: Option<&'a Checkpoint>,
        rewrites_all: bool,
    ) -> Result<Output<'a>> {
        let (plan, options) = (driver.plan, &driver.plan.settings.output);
        let encoder = LabelEncoder::new(options, names).naming(!driver.known.lessons.is_empty());
        let labels = folder.write(|staged| {
            staged.expect_parts(options, if plan.parts { plan.shape.processes } else { 0 });
            staged.labels(options, encoder.clone(), if plan.parts { Some(plan.shape.process) } else { None })
        })?;
        let old_names = &driver.known.committed_names;
        let encoders = Encoders {
            labels: labels.as_ref().map(LabelWriter::encoder),
            new_rows: encoder.in_csv(),
            old_rows: encoder.in_csv().renamed(old_names),
            renamed: false,
            stored,
            rewrites_all: rewrites_all || stored.is_some_and(Checkpoint::labels_are_scattered),
            keeps_columns: plan.keeps_labels,
        };
        let (mut changes, mut pack) = (None, None);
        if let Some(checkpoint) = stored {
            pack = Some(checkpoint.new_pack()?);
            changes = folder.write(|staged| {
                let mut file = BufWriter::with_capacity(1 << 16, staged.create(CHANGES)?);
                writeln!(file, "{},change", encoders.new_rows.header().trim_end()).doing("write", CHANGES)?;
                Ok(file)
            })?;
        }
        Ok(Output { encoders, threads: plan.shape.workers, folder, labels, changes, pack })
    }

    /// Has the next rows written with these names. Those of taught senses are known only once they are learned.
    fn rename(&mut self, names: &Names, old_names: &Names) {
        let encoders = &mut self.encoders;
        encoders.labels = encoders.labels.as_ref().map(|encoder| encoder.renamed(names));
        encoders.new_rows = encoders.new_rows.renamed(names);
        encoders.renamed = names != old_names;
    }

    fn write_wave(
        &mut self,
        targets: &[Target],
        tallied: &[Tallied],
        runs: &Runs,
        labelled: &mut Labelled,
    ) -> Result<()> {
        let task = |(number, target): (usize, &'_ Target)| Task {
            target: target.name.clone(),
            number,
            amends: tallied.get(number).is_some_and(|tallied| tallied.amends),
        };
        self.write(&targets.iter().enumerate().map(task).collect::<Vec<_>>(), runs, labelled)
    }

    fn write(&mut self, tasks: &[Task], runs: &Runs, labelled: &mut Labelled) -> Result<()> {
        let Output { encoders, threads, folder, labels, changes, pack } = self;
        encoders.in_order(tasks, runs, *threads, |target, piece| {
            let Piece { rows, changed_rows, counts, stored, block } = piece;
            if let Some(file) = labels {
                folder.write(|_| file.write_encoded(&rows))?;
            }
            if let Some(file) = changes {
                folder.write(|_| file.write_all(&changed_rows).doing("write", CHANGES))?;
            }
            if let Some(pack) = pack {
                *labelled.changes.get_or_insert_default().entry(target.to_owned()).or_default() += counts;
                let extent = match stored {
                    Some(Stored::Kept(extent)) => Some(extent),
                    Some(Stored::New(bytes)) => Some(pack.append_encoded(&bytes)?),
                    None => None,
                };
                labelled.blocks.entry(target.to_owned()).or_default().extend(extent);
            }
            if let Some(block) = block {
                labelled.columns.get_or_insert_default().add(target, &block);
            }
            Ok(())
        })
    }

    /// Reports the rows of the targets that are no longer followed as removed, and ends the files.
    fn finish(mut self, targets: &[Target], labelled: &mut Labelled) -> Result<()> {
        let stored = self.encoders.stored.iter().flat_map(|checkpoint| checkpoint.targets.keys());
        let dropped =
            stored.filter(|name| targets.binary_search_by_key(name, |target| &target.name).is_err());
        let dropped: Vec<Task> =
            dropped.map(|name| Task { target: name.clone(), number: 0, amends: false }).collect();
        labelled.replaced_any |= !dropped.is_empty();
        self.write(&dropped, &Runs::default(), labelled)?;
        if let Some(file) = self.labels {
            self.folder.write(|_| file.finish())?;
        }
        if let Some(mut file) = self.changes {
            self.folder.write(|_| file.flush().doing("write", CHANGES))?;
        }
        if let Some(pack) = self.pack {
            labelled.saved.push(Saved { targets: Vec::new(), file: pack.finish()? });
        }
        Ok(())
    }
}
