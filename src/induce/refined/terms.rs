//! A sample as weighted terms: the stems of context words, and the cues in and beside the target.

use super::cues::{Cue, Role, cues, target_span};
use crate::columns::Lists;
use crate::graph::{Context, Sample};
use crate::induce::thesaurus::Lexicon;
use crate::text::{Word, WordMap};

/// A word's rate in the corpus is raised by this many posts in a sample. A sample cannot tell
/// rarer words apart, and without this they would outweigh all others in a large corpus.
const RESOLUTION: f32 = 0.1;

/// A target is inflected if two of its posts have the same form of it at most this often.
const INFLECTED: f32 = 0.5;

/// A term in a post.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    /// The term, as an index into [`Terms::terms`].
    pub term: u32,
    /// More for a word that is nearer to the target.
    pub weight: f32,
}

/// A stem in one role.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    /// The role.
    pub role: Role,
    /// Its commonest form, as an index into the sample's words.
    pub word: u32,
    /// Its stem's id in the lexicon.
    pub stem: Option<u16>,
    /// How many posts have it.
    pub count: u32,
    /// Its stem's share of the corpus's posts.
    pub rate: f32,
    /// Whether it is a stop word that only tells which grammatical form the target takes.
    pub is_grammar: bool,
}

/// The posts of a sample over their terms.
#[derive(Default)]
pub struct Terms {
    /// The terms, in the order of their first use.
    pub terms: Vec<Term>,
    /// Each post's context words, each stem once, in the order of the text.
    pub stems: Lists<Use>,
    /// Each post's other cues: nothing, or its left side, its right side, and perhaps its letter case.
    pub slots: Lists<Use>,
    /// For each word of the sample, its term in each role, or `u32::MAX`.
    by_word: Vec<[u32; Role::COUNT]>,
    /// About how many posts of the corpus have the target.
    pub population: f32,
}

/// What is remembered while a sample is read.
struct Reader {
    read: Terms,
    /// The stem of each word of the sample, and its id.
    stems: Vec<(Word, Option<u16>)>,
    by_stem: WordMap<u32>,
    uses: Vec<[u32; Role::COUNT]>,
    last_posts: Vec<usize>,
}

impl Reader {
    fn read(&mut self, post: usize, context: Context<'_>, (position, role, weight): Cue) {
        let (word, read) = (context.tokens[position].index(), &mut self.read);
        let index = &mut read.by_word[word][role as usize];
        if *index == u32::MAX {
            // Which of its forms the target has is a matter of grammar, and says nothing of its sense.
            let is_target = !matches!(role, Role::Context | Role::Before | Role::After);
            let (shared, stem) = if is_target { (Word(0), None) } else { self.stems[word] };
            let key = Word(shared.0.wrapping_mul(8).wrapping_add(role as u64));
            *index = *self.by_stem.entry(key).or_insert_with(|| {
                read.terms.push(Term {
                    role,
                    word: word as u32,
                    stem,
                    count: 0,
                    rate: 0.0,
                    is_grammar: false,
                });
                self.last_posts.push(usize::MAX);
                read.terms.len() as u32 - 1
            });
        }
        if std::mem::replace(&mut self.last_posts[*index as usize], post) == post {
            return;
        }
        let term = &mut read.terms[*index as usize];
        term.count += 1;
        self.uses[word][role as usize] += 1;
        if self.uses[word][role as usize] > self.uses[term.word as usize][role as usize] {
            term.word = word as u32;
        }
        let list = if role == Role::Context { &mut read.stems } else { &mut read.slots };
        list.values.push(Use { term: *index, weight });
    }
}

impl Terms {
    /// Reads every post of `sample`.
    pub fn new(sample: &Sample, lexicon: &Lexicon) -> Terms {
        let (words, spelled) = (sample.words.len(), sample.words.iter().zip(sample.spellings.iter()));
        let mut reader = Reader {
            read: Terms { by_word: vec![[u32::MAX; Role::COUNT]; words], ..Terms::default() },
            stems: spelled.map(|(&word, spelling)| lexicon.stem_of(word, spelling)).collect(),
            by_stem: WordMap::with_capacity(words),
            uses: vec![[0; Role::COUNT]; words],
            last_posts: Vec::new(),
        };
        for (post, context) in sample.contexts().enumerate() {
            let (words, slot) = cues(context, true);
            let slot = slot.sides.into_iter().chain([slot.case]).flatten();
            words.chain(slot).for_each(|cue| reader.read(post, context, cue));
            reader.read.stems.close();
            reader.read.slots.close();
        }
        let (mut terms, posts) = (reader.read, sample.posts.len() as f32);
        let count = |stem: Option<u16>| stem.map_or(0, |stem| lexicon.counts[usize::from(stem)]);
        for term in &mut terms.terms {
            let pool = posts.max(lexicon.posts as f32);
            term.rate = count(term.stem).max(term.count) as f32 / pool + RESOLUTION / posts;
        }
        terms.mute_grammar(sample);
        terms.population = posts;
        // A smaller sample has all of the target's posts.
        if sample.posts.len() >= super::ENCODED {
            // A target of several words is in no more posts than the rarest of them.
            let spelled = |post| target_span(post).map(|(first, last)| &post[first..=last]);
            let tokens = sample.posts.iter().find_map(spelled).unwrap_or_default();
            let rarest = tokens.iter().filter_map(|token| reader.stems[token.index()].1).max();
            terms.population = posts.max(count(rarest) as f32);
        }
        terms
    }

    /// Finds the stop words beside the target that go with one of its forms, as a Russian preposition
    /// goes with a case, and takes their weight away. Posts would otherwise be grouped by grammar.
    fn mute_grammar(&mut self, sample: &Sample) {
        let (mut all, mut beside) = (Vec::new(), Vec::new());
        for (post, tokens) in sample.posts.iter().enumerate() {
            if let (Some((first, _)), Some(sides)) = (target_span(tokens), self.sides(post)) {
                all.push((0, tokens[first].index()));
                beside.extend(sides.map(|term| (term, tokens[first].index())));
            }
        }
        all.sort_unstable();
        let chance = same_form(&all);
        if chance > INFLECTED {
            return;
        }
        beside.sort_unstable();
        for uses in beside.chunk_by(|a, b| a.0 == b.0) {
            let Term { role, word, .. } = self.terms[uses[0].0];
            let is_stop_word =
                matches!(role, Role::Before | Role::After) && self.as_context(word as usize).is_none();
            self.terms[uses[0].0].is_grammar = is_stop_word && same_form(uses) > chance.midpoint(1.0);
        }
        for used in self.slots.values.iter_mut().filter(|used| self.terms[used.term as usize].is_grammar) {
            used.weight = 0.0;
        }
    }

    /// All of a post's terms.
    #[inline]
    pub fn post(&self, post: usize) -> impl Iterator<Item = &Use> + Clone {
        self.stems.get(post).iter().chain(self.slots.get(post))
    }

    /// The terms on the target's left and right, if the post spells the target out.
    #[inline]
    pub fn sides(&self, post: usize) -> Option<[usize; 2]> {
        self.slots.get(post).first_chunk().map(|sides: &[Use; 2]| sides.map(|used| used.term as usize))
    }

    /// The term that a word of the sample is as a context word, if it ever is one.
    pub fn as_context(&self, word: usize) -> Option<usize> {
        let term = self.by_word[word][Role::Context as usize];
        (term != u32::MAX).then_some(term as usize)
    }

    /// What each cue of the sample is looked up by, and its term.
    pub fn keys(&self, sample: &Sample) -> Vec<(Word, u32)> {
        let mut keys = Vec::with_capacity(self.terms.len() * 5 / 4);
        for (&word, terms) in sample.words.iter().zip(&self.by_word) {
            for &term in terms.iter().filter(|&&term| term != u32::MAX) {
                keys.push((self.terms[term as usize].role.key(word), term));
            }
        }
        keys
    }
}

/// The share of the pairs among some sorted uses, each a term and a form of the target, that are equal.
fn same_form(uses: &[(usize, usize)]) -> f32 {
    let pairs = |count: usize| (count * count.saturating_sub(1)) as f32;
    uses.chunk_by(|a, b| a == b).map(|same| pairs(same.len())).sum::<f32>() / pairs(uses.len()).max(1.0)
}
