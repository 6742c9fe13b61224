//! A sample as weighted terms: the stems of context words, and the cues in and beside the target.

use super::cues::{Cue, Role, cues};
use super::thesaurus::{Meaning, Thesaurus};
use crate::columns::Lists;
use crate::graph::{Context, Sample};
use crate::text::{Word, WordMap};

/// The letters of a word that make its stem.
const STEM: usize = 6;
/// A word's rate in the corpus is raised by this many posts in a sample. A sample cannot tell
/// rarer words apart, and without this they would outweigh all others in a large corpus.
const RESOLUTION: f32 = 0.1;

/// What a word's inflections share in most languages that inflect by suffixes: its first letters,
/// without a final s.
pub fn stem(spelling: &str) -> Word {
    let singular = spelling.strip_suffix('s').filter(|rest| rest.len() >= 3).unwrap_or(spelling);
    Word::of(&singular[..singular.char_indices().nth(STEM).map_or(singular.len(), |(end, _)| end)])
}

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
    /// How many posts have it.
    pub count: u32,
    /// Its share of the corpus's posts. This and the next are 0 but for context words.
    pub rate: f32,
    /// More for a stem that is commoner beside the target than elsewhere.
    pub keyness: f32,
}

/// The posts of a sample over their terms.
#[derive(Default)]
pub struct Terms {
    /// The terms, in the order of their first use.
    pub terms: Vec<Term>,
    /// Each post's context words, each stem once, in the order of the text.
    pub stems: Lists<Use>,
    /// Each post's other cues.
    pub beside: Lists<Use>,
    /// Each word of the sample in each role that it has, as its index and its term.
    forms: Vec<(u32, u32)>,
}

/// What is remembered while a sample is read.
struct Reader<'a> {
    sample: &'a Sample,
    read: Terms,
    by_stem: WordMap<u32>,
    by_word: Vec<[u32; Role::COUNT]>,
    uses: Vec<u32>,
    last_posts: Vec<usize>,
}

impl Reader<'_> {
    fn read(&mut self, post: usize, context: Context<'_>, (position, role, weight): Cue) {
        let (word, read) = (context.tokens[position].index(), &mut self.read);
        let index = &mut self.by_word[word][role as usize];
        if *index == u32::MAX {
            *index =
                *self.by_stem.entry(role.key(stem(self.sample.spellings.get(word)))).or_insert_with(|| {
                    read.terms.push(Term { role, word: word as u32, count: 0, rate: 0.0, keyness: 0.0 });
                    self.last_posts.push(usize::MAX);
                    read.terms.len() as u32 - 1
                });
            read.forms.push((word as u32, *index));
        }
        if std::mem::replace(&mut self.last_posts[*index as usize], post) == post {
            return;
        }
        let term = &mut read.terms[*index as usize];
        term.count += 1;
        if role == Role::Context {
            self.uses[word] += 1;
            if self.uses[word] > self.uses[term.word as usize] {
                term.word = word as u32;
            }
        }
        let list = if role == Role::Context { &mut read.stems } else { &mut read.beside };
        list.values.push(Use { term: *index, weight });
    }
}

impl Terms {
    /// Reads every post of `sample`.
    pub fn new(sample: &Sample) -> Terms {
        let words = sample.words.len();
        let mut reader = Reader {
            sample,
            read: Terms::default(),
            by_stem: WordMap::with_capacity(words),
            by_word: vec![[u32::MAX; Role::COUNT]; words],
            uses: vec![0; words],
            last_posts: Vec::new(),
        };
        for (post, context) in sample.contexts().enumerate() {
            let (words, beside) = cues(context);
            words.chain(beside.into_iter().flatten()).for_each(|cue| reader.read(post, context, cue));
            reader.read.stems.close();
            reader.read.beside.close();
        }
        reader.read
    }

    /// Fills in each term's rate and keyness, and returns what the corpus says of it.
    pub fn look_up<'a>(&mut self, sample: &Sample, thesaurus: &'a Thesaurus) -> Vec<Meaning<'a>> {
        let posts = self.posts() as f32;
        let pool = posts.max(thesaurus.lexicon().posts as f32);
        let look_up = |term: &mut Term| {
            if term.role != Role::Context {
                return Meaning::default();
            }
            let meaning = thesaurus.meaning(sample.words[term.word as usize]);
            term.rate = meaning.count.max(term.count) as f32 / pool + RESOLUTION / posts;
            term.keyness = libm::logf(1.0 + term.count as f32 / posts / term.rate);
            meaning
        };
        self.terms.iter_mut().map(look_up).collect()
    }

    /// The number of posts.
    pub fn posts(&self) -> usize {
        self.stems.len()
    }

    /// How much a use says about its post's topic.
    #[inline]
    pub fn strength(&self, used: &Use) -> f32 {
        used.weight * self.terms[used.term as usize].keyness
    }

    /// All of a post's terms.
    #[inline]
    pub fn post(&self, post: usize) -> impl Iterator<Item = &Use> + Clone {
        self.stems.get(post).iter().chain(self.beside.get(post))
    }

    /// What each cue of the sample is looked up by, and its term. The commonest terms come first.
    pub fn keys(&self, sample: &Sample) -> Vec<(Word, u32)> {
        let key = |&(word, term): &(u32, u32)| {
            (self.terms[term as usize].role.key(sample.words[word as usize]), term)
        };
        let mut keys: Vec<_> = self.forms.iter().map(key).collect();
        keys.sort_by_key(|&(_, term)| 3 - self.terms[term as usize].count.min(3));
        keys
    }
}
