//! The posts that began or ceased to count for each target.

use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::operator::Operator;
use super::{Context, LivePosts, Request, Stream};
use crate::Result;
use crate::corpus::instances::TargetRows;
use crate::corpus::{LEADS, LiveSegment, Since};
use crate::target::Target;

/// Rows of one segment that began or ceased to count for one target.
pub struct Change {
    /// The segment's position in the shard.
    pub segment: usize,
    /// The target's number.
    pub target: usize,
    /// The rows.
    pub rows: Vec<u32>,
    /// 1 if they began, -1 if they ceased.
    pub sign: i32,
}

/// What happened to a target's posts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Activity {
    /// Nothing.
    #[default]
    Quiet,
    /// Some began to count, and none ceased to.
    Grew,
    /// Some ceased to count.
    Lost,
}

/// An epoch's instances of the targets. Each worker has one such record in every epoch.
pub struct Instances {
    /// The posts.
    pub live: Rc<LivePosts>,
    /// The targets, and what is to be done with them.
    pub request: Rc<Request>,
    /// What changed in this worker's shard [since](Request::since) each target's evidence, by segment.
    pub changes: Vec<Change>,
    /// What happened to each target, on all workers together.
    pub activity: Vec<Activity>,
    index: usize,
    owners: Vec<usize>,
}

impl Instances {
    /// This worker's segments.
    pub fn segments(&self) -> &[LiveSegment] {
        &self.live.shard.segments
    }

    /// The target with this number.
    pub fn target(&self, target: usize) -> &Target {
        &self.request.wave.targets.list[target]
    }

    /// The rows of a segment that have each target, live or not.
    pub fn rows_in(&self, segment: &LiveSegment) -> Result<TargetRows> {
        self.request.wave.rows_in(segment)
    }

    /// The worker that finds a target's senses.
    pub fn owner(&self, target: usize) -> usize {
        self.owners[target]
    }

    /// The targets that this worker owns.
    pub fn owned(&self) -> impl Iterator<Item = usize> {
        owned(&self.owners, self.index)
    }
}

/// The targets that have `worker` among their `owners`.
pub fn owned(owners: &[usize], worker: usize) -> impl Iterator<Item = usize> {
    (0..owners.len()).filter(move |target| owners[*target] == worker)
}

/// Finds the instances of the requested targets among the live posts.
pub fn find<'s>(
    context: &Context<'s>,
    live: Stream<'s, Rc<LivePosts>>,
    requests: Stream<'s, Rc<Request>>,
) -> Stream<'s, Rc<Instances>> {
    let (index, peers) = (context.index, context.peers);
    let mut operator = Operator::new("instances", context);
    let (mut live, mut requests) = (operator.input(live), operator.input(requests));
    let (mut local_output, local) = operator.output();
    let (mut activity_output, activity) = operator.exchange();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let (live, request) = (live.one().await, requests.one().await);
            let since: Vec<Since> = (0..request.targets()).map(|target| request.since(target)).collect();
            let (mut changes, mut activity) = (Vec::new(), vec![Activity::Quiet; since.len()]);
            for (position, segment) in live.shard.segments.iter().enumerate() {
                if add_changes(position, segment, &request, &since, &mut changes)? {
                    epochs.pause().await;
                }
            }
            for change in &changes {
                let happened = if change.sign > 0 { Activity::Grew } else { Activity::Lost };
                activity[change.target] = activity[change.target].max(happened);
                epochs.count(change.rows.len());
            }
            activity_output.broadcast(Arc::new(activity.clone()));
            let owners = request.wave.owners(peers);
            local_output.give(Instances { live, request, changes, activity, index, owners });
        }
    });

    let mut operator = Operator::new("instances", context);
    let (mut local, mut activity) = (operator.input(local), operator.input(activity));
    let (mut output, instances) = operator.output();
    operator.run(async move |epochs| {
        loop {
            epochs.next().await;
            let mut instances = local.one().await;
            for theirs in activity.all().await {
                instances
                    .activity
                    .iter_mut()
                    .zip(&*theirs)
                    .for_each(|(ours, theirs)| *ours = (*ours).max(*theirs));
            }
            output.give(Rc::new(instances));
        }
    });
    instances
}

/// Adds what one segment changes for each target, and tells whether it had to be looked at.
fn add_changes(
    position: usize,
    segment: &LiveSegment,
    request: &Request,
    since: &[Since],
    changes: &mut Vec<Change>,
) -> Result<bool> {
    let moments = [Since::Start, Since::Commit, Since::LastEpoch].into_iter();
    let changed: Vec<Since> =
        moments.filter(|moment| since.contains(moment) && segment.changed(*moment)).collect();
    if changed.is_empty() {
        return Ok(false);
    }
    let (instances, now) = (request.wave.rows_in(segment)?, segment.marks());
    for (target, rows) in instances.iter().enumerate().filter(|(target, _)| changed.contains(&since[*target]))
    {
        let then = segment.marks_at(since[target]);
        let (mut began, mut ceased) = (Vec::new(), Vec::new());
        for &row in rows {
            match (then.is_some_and(|then| then[row as usize] & LEADS != 0), now[row as usize] & LEADS != 0) {
                (false, true) => began.push(row),
                (true, false) => ceased.push(row),
                _ => {}
            }
        }
        for (rows, sign) in [(began, 1), (ceased, -1)] {
            if !rows.is_empty() {
                changes.push(Change { segment: position, target, rows, sign });
            }
        }
    }
    Ok(true)
}
