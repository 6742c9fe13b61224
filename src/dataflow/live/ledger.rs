//! The counts of what became of the posts that were read.

use serde::{Deserialize, Serialize};

/// The most refused deletions that are named.
pub(super) const NAMED_REFUSALS: usize = 20;

/// What became of the posts that were read, beyond what the input's account says.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    /// Records that repeat a post, or a part of it.
    pub duplicates: u64,
    /// Posts that an edit replaced.
    pub edited: u64,
    /// Posts that a notice deleted.
    pub deleted: u64,
    /// Posts that fell out of the window.
    pub expired: u64,
    /// Posts of earlier epochs that were deleted or fell out of the window.
    pub retracted: u64,
    /// Posts that came after an earlier epoch had deleted their id.
    pub kept_out: u64,
    /// Live posts that the window cannot place.
    pub undated: u64,
    /// Different posts that have an id in common.
    pub sharing_an_id: u64,
    /// Deletions that match several different posts.
    pub refused_deletions: u64,
    /// The ids of some of those.
    pub refused_ids: Vec<String>,
}

impl Ledger {
    /// The ledgers of several workers together.
    pub fn sum(ledgers: impl IntoIterator<Item = Ledger>) -> Ledger {
        let mut sum = Ledger::default();
        for ledger in ledgers {
            sum.duplicates += ledger.duplicates;
            sum.edited += ledger.edited;
            sum.deleted += ledger.deleted;
            sum.expired += ledger.expired;
            sum.retracted += ledger.retracted;
            sum.kept_out += ledger.kept_out;
            sum.undated += ledger.undated;
            sum.sharing_an_id += ledger.sharing_an_id;
            sum.refused_deletions += ledger.refused_deletions;
            sum.refused_ids.extend(ledger.refused_ids);
        }
        sum.refused_ids.sort();
        sum.refused_ids.truncate(NAMED_REFUSALS);
        sum
    }
}
