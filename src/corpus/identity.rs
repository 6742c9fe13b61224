//! What becomes of the records that share an id: duplicates, truncations, edits and deletions.

use std::cmp::Reverse;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::keys::RowKey;
use super::partition::Keyed;
use super::row::key_of;
use super::{Ending, NO_TIME, Place, Row};

/// An id with more different texts than this is taken to name no post, so that judging it needs bounded memory.
const MOST_VERSIONS: usize = 10_000;

/// What a row says, for the worker that judges its id.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    /// The id's key.
    pub key: u64,
    /// The worker that holds the row.
    pub worker: u16,
    /// The row.
    pub place: Place,
    /// Whether the id is not its own, but that of the post that it retweets or edits.
    is_reference: bool,
    /// Whether it arrived in this epoch.
    fresh: bool,
    flags: u8,
    time: i64,
    revision: u128,
    id_key: u64,
    origin_key: u64,
    /// The id, or `FILE:RECORD`.
    pub id: String,
    text: String,
    target: String,
    /// A hash of its carried values, so that which of two repeats is kept does not depend on their order.
    carried_key: u64,
}

impl Claim {
    /// The claim of `row` about the id with this key.
    pub fn new(RowKey { key, worker, place, .. }: RowKey, fresh: bool, row: Row<'_>) -> Claim {
        let Row { flags, time, revision, id_key, origin_key, .. } = row;
        let is_reference = key != id_key;
        let [id, text, target] =
            [row.id, row.text, row.target].map(|text| if is_reference { "" } else { text }.to_owned());
        let carried_key = key_of(row.carried);
        Claim {
            key,
            worker,
            place,
            is_reference,
            fresh,
            flags,
            time,
            revision,
            id_key,
            origin_key,
            id,
            text,
            target,
            carried_key,
        }
    }

    /// Whether its row is a post, and not a notice.
    pub fn is_post(&self) -> bool {
        !self.is(Row::NOTICE)
    }

    fn is(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// The key of another version of the same post, if the row ties one to this id by an edit.
    fn other_version(&self) -> Option<u64> {
        let key = if self.is_reference { self.id_key } else { self.origin_key };
        if self.is(Row::RETWEET) || key == 0 || key == self.key { None } else { Some(key) }
    }

    /// The same claim, under a key that only rows with its id, its text and its target share.
    #[must_use]
    pub fn keyed_by_text(&self) -> Claim {
        Claim { key: self.key ^ key_of(&self.text) ^ key_of(&self.target).rotate_left(1), ..self.clone() }
    }

    fn version(&self) -> (&str, &str) {
        (&self.text, &self.target)
    }

    fn is_same_row(&self, other: &Claim) -> bool {
        (self.worker, self.place) == (other.worker, other.place)
    }

    /// Among rows that say the same, the least is kept. Only full ties fall to the order of arrival.
    fn precedence(&self) -> impl Ord {
        let what = (self.time == NO_TIME, self.time, Reverse(self.origin_key), self.flags, self.carried_key);
        (Reverse(self.revision), what, self.fresh, self.id.len(), &self.id, self.worker, self.place)
    }

    /// Among notices about one id, the least is kept.
    fn notice_precedence(&self) -> impl Ord {
        (!self.is(Row::DELETED), self.origin_key == 0, self.fresh, self.worker, self.place)
    }
}

impl Keyed for Vec<Claim> {
    type Item = Claim;

    fn items(&self) -> &[Claim] {
        self
    }

    fn key(claim: &Claim) -> u64 {
        claim.key
    }

    fn weight(&self) -> usize {
        let bytes =
            |claim: &Claim| size_of::<Claim>() + claim.id.len() + claim.text.len() + claim.target.len();
        2 * self.iter().map(bytes).sum::<usize>()
    }
}

/// One text of an id: the row that is kept for it, and why even that row ends, if it does.
struct Version {
    best: Box<Claim>,
    ending: Option<Ending>,
}

/// The live rows that have one key.
///
/// There may be millions, so it keeps only one for each different text. Every claim goes through
/// [`Group::add`], then [`Group::judge`] is called, and then [`Group::ending`] answers for each claim.
#[derive(Default)]
pub struct Group {
    /// Sorted by text and target.
    versions: Vec<Version>,
    notice: Option<Box<Claim>>,
    has_fresh: bool,
    crowded: bool,
    posts: usize,
}

impl Group {
    /// Takes note of a claim.
    pub fn add(&mut self, claim: &Claim) {
        self.has_fresh |= claim.fresh;
        if claim.is_reference {
            return;
        }
        if !claim.is_post() {
            if self
                .notice
                .as_ref()
                .is_none_or(|notice| claim.notice_precedence() < notice.notice_precedence())
            {
                self.notice = Some(Box::new(claim.clone()));
            }
            return;
        }
        if self.crowded {
            return;
        }
        match self.position(claim) {
            Ok(at) if claim.precedence() < self.versions[at].best.precedence() => {
                *self.versions[at].best = claim.clone();
            }
            Ok(_) => {}
            Err(_) if self.versions.len() == MOST_VERSIONS => {
                (self.crowded, self.versions) = (true, Vec::new())
            }
            Err(at) => self.versions.insert(at, Version { best: Box::new(claim.clone()), ending: None }),
        }
    }

    fn position(&self, claim: &Claim) -> Result<usize, usize> {
        self.versions.binary_search_by(|version| version.best.version().cmp(&claim.version()))
    }

    /// Decides which texts are edited away or cut from another.
    pub fn judge(&mut self) {
        let claims: Vec<&Claim> = self.versions.iter().map(|version| &*version.best).collect();
        let mut endings = vec![None; claims.len()];
        let latest =
            claims.iter().max_by_key(|claim| (claim.revision, !claim.is(Row::TRUNCATED), &claim.text));
        let is_current =
            |claim: &Claim| latest.is_none_or(|latest| latest.revision == 0 || claim.text == latest.text);
        let current: Vec<&Claim> = claims.iter().copied().filter(|claim| is_current(claim)).collect();
        let (mut whole, mut cut) = (Vec::new(), Vec::new());
        for (at, claim) in claims.iter().enumerate() {
            if !is_current(claim) {
                endings[at] = Some(Ending::Edited);
            } else if is_cut_from_another(claim, &current) {
                cut.push(at);
            } else {
                whole.push(*claim);
            }
        }
        self.posts = whole.chunk_by(|a, b| a.text == b.text).count();
        if !cut.is_empty() {
            // A cut text stays if it alone makes the post an instance of its target.
            let mut targets: HashSet<&str> =
                whole.iter().map(|claim| claim.target.as_str()).chain([""]).collect();
            for at in cut {
                if !targets.insert(&claims[at].target) {
                    endings[at] = Some(Ending::Repeated);
                }
            }
        }
        self.versions.iter_mut().zip(endings).for_each(|(version, ending)| version.ending = ending);
    }

    /// Whether any of its rows is new. If none is, it was judged in an earlier epoch.
    pub fn has_fresh_rows(&self) -> bool {
        self.has_fresh
    }

    /// How many different posts have the id; 0 if they are too many to tell apart.
    pub fn posts(&self) -> usize {
        self.posts
    }

    /// Whether the claim is one of too many different posts, among which only exact repeats are to end.
    pub fn is_crowded_out(&self, claim: &Claim) -> bool {
        self.crowded && claim.is_post() && !claim.is_reference
    }

    /// The notice, unless there is none or it matches several different posts.
    fn notice_in_force(&self) -> Option<&Claim> {
        if self.crowded || self.posts > 1 { None } else { self.notice.as_deref() }
    }

    /// Whether the id is deleted.
    pub fn is_deleted(&self) -> bool {
        self.notice_in_force().is_some_and(|notice| notice.is(Row::DELETED))
    }

    /// Whether an earlier epoch had deleted the id already.
    pub fn was_deleted(&self) -> bool {
        self.is_deleted() && self.notice.as_ref().is_some_and(|notice| !notice.fresh)
    }

    /// The notice that follows from the end of a claim's row, as its flags, its id's key and its origin's key.
    ///
    /// Edits, and copies of a status on several servers, give one post several ids. Deleting one of
    /// them deletes the next, and a repeat that alone knew another id leaves a notice that ties the two.
    pub fn implied_notice(&self, claim: &Claim) -> Option<(u8, u64, u64)> {
        let other = claim.other_version()?;
        if self.is_deleted() {
            return Some((Row::DELETED, other, 0));
        }
        let is_known =
            self.versions.iter().any(|kept| kept.ending.is_none() && kept.best.origin_key == other);
        if !claim.is_post() || is_known || self.notice.is_some() {
            return None;
        }
        Some((Row::SUPERSEDED, other, claim.key))
    }

    /// Why the row of a claim stops being live, if it does.
    pub fn ending(&self, claim: &Claim) -> Option<Ending> {
        if self.is_deleted() && (claim.is_reference || claim.is_post()) {
            return Some(Ending::Deleted);
        }
        if claim.is_reference {
            return None;
        }
        if !claim.is_post() {
            if !self.notice.as_ref()?.is_same_row(claim) {
                return Some(Ending::Repeated);
            }
            return if self.notice_in_force().is_some() { None } else { Some(Ending::Refused) };
        }
        if self.notice_in_force().is_some() {
            return Some(Ending::Edited);
        }
        let version = &self.versions[self.position(claim).ok()?];
        if version.best.is_same_row(claim) {
            version.ending
        } else {
            version.ending.or(Some(Ending::Repeated))
        }
    }
}

/// What is left of a text that looks cut short, without the ellipsis and the link that platforms add.
fn stem(claim: &Claim) -> Option<&str> {
    let text = claim.text.trim_end();
    let unlinked =
        text.rsplit_once(' ').filter(|(_, last)| last.starts_with("http")).map_or(text, |(rest, _)| rest);
    let cut =
        [text, unlinked].into_iter().find_map(|text| text.strip_suffix('…').or(text.strip_suffix("...")));
    let stem = match cut {
        Some(cut) => cut.trim_end(),
        None if claim.is(Row::TRUNCATED) => text,
        None => return None,
    };
    if stem.is_empty() { None } else { Some(stem) }
}

/// Whether one of `sorted`, which are in the order of their texts, goes on where this text breaks off.
fn is_cut_from_another(claim: &Claim, sorted: &[&Claim]) -> bool {
    let Some(head) = stem(claim) else { return false };
    let fuller = |other: &&Claim| {
        other.text != claim.text
            && (stem(other).map_or(usize::MAX, str::len), &other.text) > (head.len(), &claim.text)
    };
    // A platform may cut inside a link or an entity, and the texts then differ before the cut.
    // So where it marks a text as cut and there is only one other, the two are not compared.
    if claim.is(Row::TRUNCATED) && sorted.len() == 2 {
        return sorted.iter().any(fuller);
    }
    let first = sorted.partition_point(|other| other.text.as_str() < head);
    sorted[first..].iter().take_while(|other| other.text.starts_with(head)).any(fuller)
}
