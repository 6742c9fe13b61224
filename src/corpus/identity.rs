//! What becomes of the records that share an id: duplicates, truncations, edits and deletions.

use std::cmp::Reverse;

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::{Fate, NO_TIME, Place, Row};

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
    echo: bool,
    /// Whether it arrived in this epoch.
    pub fresh: bool,
    flags: u8,
    time: i64,
    revision: u128,
    origin_key: u64,
    /// The id, or `FILE:RECORD`.
    pub id: String,
    text: String,
    target: String,
}

impl Claim {
    /// The claim of `row` about the id with this key.
    pub fn new(key: u64, worker: u16, place: Place, fresh: bool, row: Row<'_>) -> Claim {
        let echo = key != row.id_key;
        let Row { flags, time, revision, origin_key, .. } = row;
        let [id, text, target] =
            [row.id, row.text, row.target].map(|text| if echo { "" } else { text }.to_owned());
        Claim { key, worker, place, echo, fresh, flags, time, revision, origin_key, id, text, target }
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Claim>() + self.id.len() + self.text.len() + self.target.len()
    }

    /// Whether its row has this flag.
    pub fn is(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// Among rows that say the same, the least is kept. Only full ties fall to the order of arrival.
    fn precedence(&self) -> impl Ord {
        let what = (self.time == NO_TIME, self.time, Reverse(self.origin_key), self.flags, &self.id);
        (Reverse(self.revision), what, self.fresh, self.worker, self.place)
    }
}

/// The judgement on one id.
#[derive(Debug, Default)]
pub struct Verdict<'a> {
    /// The rows that stop being live.
    pub ended: Vec<(&'a Claim, Fate)>,
    /// How many different posts have the id.
    pub posts: usize,
}

/// Judges all the live rows that have one key.
pub fn judge(claims: &[Claim]) -> Verdict<'_> {
    let (mut notices, rows): (Vec<_>, Vec<_>) = claims.iter().partition(|claim| claim.is(Row::NOTICE));
    let (echoes, mut versions): (Vec<_>, Vec<_>) = rows.into_iter().partition(|claim| claim.echo);
    let mut ended = Vec::new();
    versions.sort_by(|a, b| (&a.text, &a.target, a.precedence()).cmp(&(&b.text, &b.target, b.precedence())));

    let latest = versions.iter().max_by_key(|claim| (claim.revision, !claim.is(Row::TRUNCATED), &claim.text));
    if let Some(&latest) = latest.filter(|claim| claim.revision > 0) {
        ended.extend(
            versions.extract_if(.., |claim| claim.text != latest.text).map(|claim| (claim, Fate::Edited)),
        );
    }
    let mut previous = None;
    let repeats = versions.extract_if(.., |&mut claim| {
        previous.replace((&claim.text, &claim.target)) == Some((&claim.text, &claim.target))
    });
    ended.extend(repeats.map(|claim| (claim, Fate::Repeated)));
    let all = versions.clone();
    let truncations: Vec<_> = versions.extract_if(.., |claim| is_cut_from_another(claim, &all)).collect();
    let posts = versions.chunk_by(|a, b| a.text == b.text).count();
    // A cut text stays if it alone makes the post an instance of its target.
    let mut targets: HashSet<&str> = versions.iter().map(|claim| claim.target.as_str()).chain([""]).collect();
    for claim in truncations {
        if targets.insert(&claim.target) { versions.push(claim) } else { ended.push((claim, Fate::Repeated)) }
    }
    notices.sort_by_key(|notice| (!notice.is(Row::DELETED), notice.fresh, notice.worker, notice.place));
    if let Some((&notice, repeats)) = notices.split_first() {
        ended.extend(repeats.iter().map(|&repeat| (repeat, Fate::Repeated)));
        if posts > 1 {
            ended.push((notice, Fate::Refused));
        } else {
            let (fate, echoes) =
                if notice.is(Row::DELETED) { (Fate::Deleted, echoes) } else { (Fate::Edited, Vec::new()) };
            ended.iter_mut().filter(|(claim, _)| !claim.is(Row::NOTICE)).for_each(|earlier| earlier.1 = fate);
            ended.extend(versions.into_iter().chain(echoes).map(|claim| (claim, fate)));
        }
    }
    Verdict { ended, posts }
}

/// What is left of a text that looks cut short, without the ellipsis and the link that platforms add.
fn stem(claim: &Claim) -> Option<&str> {
    let text = claim.text.trim_end();
    let unlinked =
        text.rsplit_once(' ').filter(|(_, last)| last.starts_with("http")).map_or(text, |(rest, _)| rest);
    let cut =
        [text, unlinked].into_iter().find_map(|text| text.strip_suffix('…').or(text.strip_suffix("...")));
    cut.or(claim.is(Row::TRUNCATED).then_some(text)).map(str::trim_end).filter(|stem| !stem.is_empty())
}

/// Whether one of `sorted`, which are in the order of their texts, goes on where this text breaks off.
fn is_cut_from_another(claim: &Claim, sorted: &[&Claim]) -> bool {
    let Some(head) = stem(claim) else { return false };
    let fuller = |other: &&Claim| {
        other.text != claim.text
            && (stem(other).map_or(usize::MAX, str::len), &other.text) > (head.len(), &claim.text)
    };
    // A platform may cut inside a link or an entity, so its word is taken where only one text can be meant.
    if claim.is(Row::TRUNCATED) && sorted.len() == 2 {
        return sorted.iter().any(fuller);
    }
    let first = sorted.partition_point(|other| other.text.as_str() < head);
    sorted[first..].iter().take_while(|other| other.text.starts_with(head)).any(fuller)
}
