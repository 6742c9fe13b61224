//! What a shard's segments change for the targets.

use hashbrown::HashSet;

use super::instances::{Instances, Targets};
use super::{Held, LEADS};
use crate::Result;
use crate::columns::Lists;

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

impl Targets {
    /// What the `segment`th segment changes for each target; everything in it, if `from_nothing`.
    pub fn changes(&self, segment: usize, held: &mut Held, from_nothing: bool) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        let mut record = |lists: &Lists<u32>, sign, counts: &dyn Fn(&u32) -> bool| {
            for (target, rows) in lists.iter().enumerate() {
                let rows: Vec<u32> = rows.iter().copied().filter(counts).collect();
                changes.extend((!rows.is_empty()).then_some(Change { segment, target, rows, sign }));
            }
        };
        if held.instances.as_ref().is_none_or(|instances| instances.key != self.key) {
            let rows = self.find(&held.segment.open()?.view());
            held.instances = Some(Instances { key: self.key, rows });
        }
        if let Some(instances) = held.instances.as_ref().filter(|_| from_nothing || held.fresh) {
            record(&instances.rows, 1, &|row| held.marks()[*row as usize] & LEADS != 0);
        } else if let Some(instances) = held.instances.as_ref().filter(|_| held.changed()) {
            for (rows, sign) in held.changes(LEADS).into_iter().zip([1, -1]) {
                let rows: HashSet<u32> = rows.into_iter().collect();
                record(&instances.rows, sign, &|row| rows.contains(row));
            }
        }
        Ok(changes)
    }
}
