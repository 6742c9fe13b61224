//! Labels posts where they lie, and brings the rows and what they add up to to their writers.
//!
//! Where the state has a target's labels and its senses are the same, only the posts that came or
//! went since the last commit are labelled.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::collection::Collection;
use super::instances::Instances;
use super::operator::Operator;
use super::{Context, Found, Stream};
use crate::Result;
use crate::columns::Flat;
use crate::corpus::sampling::Drawn;
use crate::corpus::{Columns, LIVE, Since, Stash};
use crate::label::{Picture, Run, Runs, Tally, TallyChange, TargetFindings};
use crate::senses::Senses;

/// What a target's labels add up to.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tallied {
    /// The target's number.
    pub target: usize,
    /// The findings.
    pub findings: TargetFindings,
    /// Whether its rows amend those of the last commit, and do not replace them.
    pub amends: bool,
}

/// A target's whole tally, and the hash of all that its labels were made with.
pub type KeyedTally = (usize, u64, Tally);

/// An epoch that labels, with the senses that it labels by.
struct Task {
    instances: Rc<Instances>,
    senses: Vec<Arc<Senses>>,
}

/// At a target's owner: the hash of all that its labels are made with, and the stored tally if it can be amended.
type Basis = (usize, u64, Option<Tally>);

/// In an epoch that labels: the rows at each writer, the findings at worker 0, and the tallies at their owners.
pub fn assign<'s>(
    context: &Context<'s>,
    instances: &Stream<'s, Rc<Instances>>,
    senses: &Stream<'s, Arc<Found>>,
    samples: &Collection<'s, usize, Drawn>,
) -> (Stream<'s, Runs>, Stream<'s, Tallied>, Stream<'s, KeyedTally>) {
    let (tasks, ended) = start(context, instances.clone(), senses.clone());
    let (bases, amended) = plan(context, tasks.clone(), ended);
    let (runs, changes) = label(context, tasks.clone(), amended);
    let (findings, tallies) = add_up(context, tasks, bases, changes, samples.clone());
    (collect(context, runs), findings, tallies)
}

/// Records that each belong to a target of the wave.
type ByTarget<'s, T> = Stream<'s, (usize, T)>;

/// Gives an epoch's task, and tells each stored target's owner the text hashes of its posts that have ended.
fn start<'s>(
    context: &Context<'s>,
    instances: Stream<'s, Rc<Instances>>,
    found: Stream<'s, Arc<Found>>,
) -> (Stream<'s, Rc<Task>>, ByTarget<'s, Flat<u64>>) {
    let mut operator = Operator::new("labels", context);
    let (mut instances, mut found) = (operator.input(instances), operator.input(found));
    let (mut task_output, tasks) = operator.output();
    let (mut ended_output, ended) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let instances = instances.one().await;
            let Some(labelling) = instances.request.labelling() else { continue };
            if labelling.amends_stored {
                for (target, keys) in ended_posts(&instances)? {
                    ended_output.send(instances.owner(target), (target, keys));
                }
            }
            let known = instances.request.taught.iter().zip(&instances.request.senses);
            let mut senses: Vec<_> =
                known.map(|(taught, found)| taught.as_ref().or(found.as_ref()).cloned()).collect();
            while let Some(found) = found.next().await {
                senses[found.target] = Some(found.senses.clone());
            }
            let senses = senses.into_iter().map(|senses| senses.expect("a target without senses gets some"));
            task_output.give(Rc::new(Task { senses: senses.collect(), instances }));
        }
    });
    (tasks, ended)
}

/// For each target, the text hashes of its posts that were live at the last commit and are not now.
fn ended_posts(instances: &Instances) -> Result<BTreeMap<usize, Flat<u64>>> {
    let mut ended = BTreeMap::<usize, Flat<u64>>::new();
    for segment in instances.segments().iter().filter(|segment| segment.changed(Since::Commit)) {
        let Some(then) = segment.marks_at(Since::Commit) else { continue };
        let opened = segment.segment.open_only(Columns::Keys)?;
        let (keys, now) = (opened.view().text_keys, segment.marks());
        for (target, rows) in instances.rows_in(segment)?.iter().enumerate() {
            for row in rows.iter().map(|row| *row as usize).filter(|row| then[*row] & !now[*row] & LIVE != 0)
            {
                ended.entry(target).or_default().push(keys[row]);
            }
        }
    }
    Ok(ended)
}

/// Tells every worker the targets whose stored labels need only be amended.
fn plan<'s>(
    context: &Context<'s>,
    tasks: Stream<'s, Rc<Task>>,
    ended: Stream<'s, (usize, Flat<u64>)>,
) -> (Stream<'s, Basis>, Stream<'s, Vec<usize>>) {
    let mut operator = Operator::new("labels", context);
    let (mut tasks, mut ended) = (operator.input(tasks), operator.input(ended));
    let (mut basis_output, bases) = operator.output();
    let (mut amended_output, amended) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let task = tasks.one().await;
            let request = &task.instances.request;
            let labelling = request.labelling().expect("only then is there a task");
            let (mut bases, Some(checkpoint)) = (BTreeMap::new(), &request.checkpoint) else { continue };
            for target in task.instances.owned() {
                let key = labelling.rows.key(&task.senses[target]);
                let mut tally = None;
                if let Some(stored) = request.stored(target)
                    && labelling.amends_stored
                    && stored.labels_key == Some(key)
                {
                    tally = Some(checkpoint.read::<Tally>(&stored.tally)?);
                }
                bases.insert(target, (key, tally));
            }
            while let Some((target, keys)) = ended.next().await {
                // Only labelling all posts can tell which is to be shown in place of one that has gone.
                let (_, tally) = bases.get_mut(&target).expect("it goes to the target's owner");
                tally.take_if(|tally| tally.shows_any(&keys));
            }
            amended_output.broadcast(
                bases.iter().filter(|(_, basis)| basis.1.is_some()).map(|(target, _)| *target).collect(),
            );
            bases.into_iter().for_each(|(target, (key, tally))| basis_output.give((target, key, tally)));
        }
    });
    (bases, amended)
}

/// Sends the writer sorted runs of rows, and each target's owner what they change in its tally.
fn label<'s>(
    context: &Context<'s>,
    tasks: Stream<'s, Rc<Task>>,
    amended: Stream<'s, Vec<usize>>,
) -> (ByTarget<'s, Run>, ByTarget<'s, TallyChange>) {
    let mut operator = Operator::new("labels", context);
    let (mut tasks, mut amended) = (operator.input(tasks), operator.input(amended));
    let (mut run_output, runs) = operator.exchange();
    let (mut change_output, changes) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let task = tasks.one().await;
            let Task { instances, senses } = &*task;
            let labelling = instances.request.labelling().expect("only then is there a task");
            let mut since = vec![Since::Start; senses.len()];
            amended.all().await.into_iter().flatten().for_each(|target| since[target] = Since::Commit);
            let mut changes = vec![TallyChange::default(); senses.len()];
            for segment in instances.segments() {
                let changed_since_commit = segment.changed(Since::Commit);
                let is_due = |target: &usize| since[*target] == Since::Start || changed_since_commit;
                let due: Vec<usize> = (0..senses.len()).filter(is_due).collect();
                if due.is_empty() {
                    continue;
                }
                let (found, opened) = (instances.rows_in(segment)?, segment.segment.open()?);
                let mut view = opened.view();
                view.ids.expect_reads(due.iter().map(|target| found.of(*target).len()).sum());
                for target in due {
                    let (marks, rows) =
                        ((segment.marks_at(since[target]), segment.marks()), found.of(target));
                    let run =
                        labelling.rows.label(&senses[target], &view, marks, rows, &mut changes[target])?;
                    if !run.is_empty() {
                        epochs.count(run.len());
                        run_output.send(labelling.writer, (target, run));
                    }
                }
                drop(opened);
                epochs.pause().await;
            }
            for (target, change) in changes.into_iter().enumerate().filter(|(_, change)| !change.is_empty()) {
                change_output.send(instances.owner(target), (target, change));
            }
        }
    });
    (runs, changes)
}

/// Keeps an epoch's runs until the driver merges them, on disk where memory is short.
fn collect<'s>(context: &Context<'s>, runs: Stream<'s, (usize, Run)>) -> Stream<'s, Runs> {
    let mut stash = Stash::new(&context.memory);
    let mut operator = Operator::new("labels", context);
    let mut runs = operator.input(runs);
    let (mut output, collected) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let mut all = Runs::default();
            while let Some((target, run)) = runs.next().await {
                all.add(target, run, &mut stash)?;
            }
            output.give(all);
        }
    });
    collected
}

fn add_up<'s>(
    context: &Context<'s>,
    tasks: Stream<'s, Rc<Task>>,
    bases: Stream<'s, Basis>,
    changes: Stream<'s, (usize, TallyChange)>,
    samples: Collection<'s, usize, Drawn>,
) -> (Stream<'s, Tallied>, Stream<'s, KeyedTally>) {
    let mut operator = Operator::new("findings", context);
    let (mut tasks, mut bases, mut changes) =
        (operator.input(tasks), operator.input(bases), operator.input(changes));
    let mut samples = operator.reader(samples);
    let (mut findings_output, findings) = operator.exchange();
    let (mut tally_output, tallies) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            samples.update().await;
            let Some(task) = tasks.next().await else { continue };
            let (mut keys, mut tallies) = (BTreeMap::new(), BTreeMap::new());
            while let Some((target, key, stored)) = bases.next().await {
                keys.insert(target, (key, stored.is_some()));
                tallies.insert(target, stored.unwrap_or_default());
            }
            while let Some((target, change)) = changes.next().await {
                tallies.entry(target).or_default().apply(change);
            }
            for target in task.instances.owned() {
                let (tally, senses): (Tally, _) =
                    (tallies.remove(&target).unwrap_or_default(), task.senses[target].clone());
                let mut amends = false;
                if let Some(&(key, was_stored)) = keys.get(&target) {
                    tally_output.give((target, key, tally.clone()));
                    amends = was_stored;
                }
                let sample = &samples.get(target).expect("every owned target has a sample").sample;
                let picture = Picture::new(&senses, sample);
                findings_output
                    .send(0, Tallied { target, findings: tally.findings(senses, picture), amends });
            }
        }
    });
    (findings, tallies)
}
