//! Keeps a target's senses from day to day, until its posts call for others.
//!
//! Fitting afresh after every update would move some labels by noise alone. So senses remember the
//! sample that they were found in, and today's sample is compared with it:
//!
//! - If the posts that are new to it bring no words of their own, nothing happens.
//! - If they do, a model is fitted afresh, and any sense of it that is made of new posts is *added*.
//! - Once half of the sample is other than it was, the fresh model takes over, unless the user has named a sense.

use hashbrown::HashSet;
use serde::{Deserialize, Serialize};

use super::Senses;
use super::matching::{Change, Event};
use crate::columns::Flat;
use crate::corpus::sampling::Drawn;
use crate::induce::Model;
use crate::induce::taught::first_questions;

/// Fewer new posts than this, or than this share of the sample, cannot make a sense.
const FEWEST_POSTS: usize = 8;
const LEAST_SHARE: f64 = 0.02;
/// A group of posts is made of new ones if at least this share of it is new.
const NEW_SHARE: f64 = 0.8;
/// Chance alone must give it that share less often than this.
const CHANCE: f64 = 1e-4;
/// A model grows at most this often. After that it is refitted or, if it has names, left as it is.
const MOST_GROWTHS: usize = 6;

/// What a target's senses were found from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    /// A hash of the settings that they were found with. Under any others they are found afresh.
    pub settings: u64,
    /// The posts of the sample at that time, as the hashes of their sets of words, sorted. Empty if they are not known.
    fitted: Flat<u32>,
    /// The same, when new senses were last looked for.
    reviewed: Flat<u32>,
}

impl Basis {
    /// The basis of senses that are found in this sample.
    pub fn new(settings: u64, drawn: &Drawn) -> Basis {
        Basis { settings, fitted: keys(drawn), reviewed: keys(drawn) }
    }
}

fn keys(drawn: &Drawn) -> Flat<u32> {
    drawn.ranks.iter().map(|[set_key, _]| *set_key as u32).collect()
}

/// Which posts of a sample were not in an earlier one.
struct News {
    is_new: Vec<bool>,
    new: usize,
}

impl News {
    fn since(earlier: &[u32], drawn: &Drawn) -> News {
        let is_new: Vec<bool> = keys(drawn).iter().map(|key| earlier.binary_search(key).is_err()).collect();
        News { new: is_new.iter().filter(|is_new| **is_new).count(), is_new }
    }

    fn old(&self) -> usize {
        self.is_new.len() - self.new
    }

    /// Whether this many posts are enough for a sense.
    fn are_enough(&self, posts: usize) -> bool {
        posts >= FEWEST_POSTS && posts as f64 >= LEAST_SHARE * self.is_new.len() as f64
    }

    /// Whether a group of `all` posts, `new` of them new, is made of new posts, and not just by chance.
    fn make_up(&self, new: usize, all: usize) -> bool {
        let (share, expected) = (new as f64 / all as f64, self.new as f64 / self.is_new.len() as f64);
        if share < NEW_SHARE || share <= expected {
            return false;
        }
        // Chernoff's bound on the binomial tail.
        let term =
            |seen: f64, expected: f64| if seen > 0.0 { seen * libm::log(seen / expected) } else { 0.0 };
        all as f64 * (term(share, expected) + term(1.0 - share, 1.0 - expected)) > -libm::log(CHANCE)
    }

    /// Whether enough of the new posts have a word that the old ones hardly have.
    fn bring_words(&self, drawn: &Drawn) -> bool {
        if !self.are_enough(self.new) {
            return false;
        }
        let (sample, posts) = (&drawn.sample, || drawn.sample.posts.iter().zip(&self.is_new));
        let mut counts = vec![(0, 0); sample.words.len()];
        for (tokens, is_new) in posts() {
            for token in tokens.iter().filter(|token| token.kept()) {
                let (new, all) = &mut counts[token.index()];
                (*new, *all) = (*new + usize::from(*is_new), *all + 1);
            }
        }
        let is_theirs: Vec<bool> =
            counts.into_iter().map(|(new, all)| new > 1 && self.make_up(new, all)).collect();
        let having = posts()
            .filter(|(tokens, is_new)| **is_new && tokens.iter().any(|token| is_theirs[token.index()]));
        self.are_enough(having.count())
    }
}

/// Whether half of the sample, as it was or as it is, is other than it was.
fn has_turned_over(basis: &Basis, news: &News) -> bool {
    2 * news.old() <= news.is_new.len().max(basis.fitted.len())
}

/// Whether a model must be fitted afresh, to replace the senses or to look for new ones.
pub fn need_a_fit(senses: &Senses, drawn: &Drawn, named: bool) -> bool {
    let basis = &senses.basis;
    if senses.model.senses.is_empty() {
        return !drawn.ranks.is_empty();
    }
    if basis.fitted.is_empty() {
        return !named;
    }
    has_turned_over(basis, &News::since(&basis.fitted, drawn))
        || News::since(&basis.reviewed, drawn).bring_words(drawn)
}

/// Senses that stay without a fit, if anything about them changes all the same.
///
/// Where posts have been `lost`, the words that the sample no longer has stop being shown, as only a
/// deleted post may have had them. No label changes by that.
pub fn kept(senses: &Senses, drawn: &Drawn, lost: bool) -> Option<Senses> {
    let learns_basis = senses.basis.fitted.is_empty() && !drawn.ranks.is_empty();
    if !lost && !learns_basis {
        return None;
    }
    let mut kept = senses.clone();
    if learns_basis {
        kept.basis = Basis::new(senses.basis.settings, drawn);
    }
    if lost {
        forget_absent_words(&mut kept.model, drawn);
    }
    renew_questions(&mut kept, drawn);
    if kept == *senses { None } else { Some(kept) }
}

/// Chooses other questions once half of them have left the sample. It is not done sooner, as all posts are then labelled again.
fn renew_questions(senses: &mut Senses, drawn: &Drawn) {
    let left = drawn.ranks.iter().filter(|[_, text_key]| senses.first_questions.contains(text_key)).count();
    if 2 * left <= senses.first_questions.len() {
        senses.first_questions = first_questions(&senses.model, drawn);
    }
}

fn forget_absent_words(model: &mut Model, drawn: &Drawn) {
    let present: HashSet<&str> = drawn.sample.spellings.iter().collect();
    model.retain_words(|word| present.contains(word));
}

/// What becomes of senses when a model has been fitted afresh beside them.
pub enum Revision {
    /// They stay, perhaps with more.
    Kept(Box<Senses>, Vec<Event>),
    /// The fresh model takes their place.
    Replaced(Box<Model>),
}

/// Weighs `senses` against a `fresh` model of today's sample. They gain its new senses if they `may_grow`.
pub fn revise(senses: &Senses, fresh: Model, drawn: &Drawn, named: bool, may_grow: bool) -> Revision {
    let news = News::since(&senses.basis.fitted, drawn);
    let (added, explained) =
        if may_grow { new_senses(&senses.model, &fresh, drawn, &news) } else { Default::default() };
    let is_worn_out = !added.is_empty() && senses.model.growths() >= MOST_GROWTHS;
    let turned_over = has_turned_over(&senses.basis, &news);
    // A large newcomer does not outdate the senses that were there before it.
    let is_outdated = turned_over && (added.is_empty() || news.new - explained >= news.old());
    if senses.model.senses.is_empty() || (!named && (is_outdated || is_worn_out)) {
        return Revision::Replaced(Box::new(fresh));
    }
    let (mut kept, mut events) = (senses.clone(), Vec::new());
    kept.basis.reviewed = keys(drawn);
    if turned_over {
        kept.basis.fitted = keys(drawn);
    }
    if !added.is_empty() && !is_worn_out {
        kept.model = senses.model.grown(fresh, &added);
        // The posts of the new senses are accounted for. The other new posts still count towards a refit.
        let mut scores = Vec::new();
        for (key, post) in keys(drawn).iter().zip(drawn.sample.contexts()) {
            if kept.model.label(post, &mut scores).is_some_and(|label| label.sense >= senses.ids.len()) {
                kept.basis.fitted.push(*key);
            }
        }
        kept.basis.fitted.sort_unstable();
        kept.basis.fitted.dedup();
        while kept.ids.len() < kept.model.senses.len() {
            events.push(Event {
                target: senses.target.name.clone(),
                sense: kept.next_id,
                change: Change::Birth,
            });
            kept.ids.push(kept.next_id);
            kept.next_id += 1;
        }
        while kept.topic_ids.len() < kept.model.topics.len() {
            kept.topic_ids.push(kept.next_topic_id);
            kept.next_topic_id += 1;
        }
    }
    // Posts may have been deleted in the same update.
    forget_absent_words(&mut kept.model, drawn);
    renew_questions(&mut kept, drawn);
    Revision::Kept(Box::new(kept), events)
}

/// The senses of `fresh` that `old` lacks, and how many new posts they have.
///
/// Such a sense is made of new posts, or mostly of posts that the old model has no sense for.
fn new_senses(old: &Model, fresh: &Model, drawn: &Drawn, news: &News) -> (Vec<usize>, usize) {
    #[derive(Clone, Default)]
    struct Posts {
        all: usize,
        new: usize,
        new_without_sense: usize,
    }
    let (mut posts, mut scores) = (vec![Posts::default(); fresh.senses.len()], Vec::new());
    for (post, &is_new) in drawn.sample.contexts().zip(&news.is_new) {
        let Some(label) = fresh.label(post, &mut scores) else { continue };
        let has_sense = old.label(post, &mut scores).is_some_and(|label| !old.senses[label.sense].mixed);
        let posts = &mut posts[label.sense];
        posts.all += 1;
        posts.new += usize::from(is_new);
        posts.new_without_sense += usize::from(is_new && !has_sense);
    }
    let is_added = |&sense: &usize| {
        let Posts { all, new, new_without_sense } = posts[sense];
        !fresh.senses[sense].mixed
            && news.are_enough(new)
            && (news.make_up(new, all) || 2 * new_without_sense > all)
    };
    let added: Vec<usize> = (0..posts.len()).filter(is_added).collect();
    let explained = added.iter().map(|sense| posts[*sense].new).sum();
    (added, explained)
}
