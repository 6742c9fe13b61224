//! A sample as weighted terms: stems of context words, and the words on either side of the target.

use super::cues::{Role, each_cue};
use super::thesaurus::{Meaning, Thesaurus};
use crate::columns::Lists;
use crate::graph::Sample;
use crate::text::{Word, WordMap};

/// The letters of a word that make its stem.
const STEM: usize = 6;
const PLURAL: usize = 1;
/// The count that the corpus is assumed to have of a word before it is seen.
const UNSEEN: f32 = 5.0;
const SIDES: f32 = 1.0;

/// What a word's inflections share in most languages that inflect by suffixes: its first letters.
pub fn stem(spelling: &str) -> Word {
    let singular =
        spelling.strip_suffix('s').filter(|rest| rest.len() >= 3 && PLURAL > 0).unwrap_or(spelling);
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

/// A stem, or a word on one side of the target.
#[derive(Clone, Copy, Debug)]
pub struct Term<'a> {
    /// Which of those it is.
    pub role: Role,
    /// Its commonest form, as an index into the sample's words.
    pub word: usize,
    /// How many posts have it.
    pub count: u32,
    /// What the corpus says of it.
    pub meaning: Meaning<'a>,
    /// More for a stem that the corpus seldom has.
    pub rarity: f32,
    /// More for a stem that is commoner beside the target than elsewhere.
    pub keyness: f32,
}

/// The posts of a sample over their terms.
pub struct Terms<'a> {
    /// The terms, in the order of their first use.
    pub terms: Vec<Term<'a>>,
    /// Each post's stems, each once, in the order of the text.
    pub stems: Lists<Use>,
    /// Each post's words on either side of the target.
    pub sides: Lists<Use>,
    /// What each word of the sample is looked up by in each of its roles, and its term.
    pub keys: Vec<(Word, u32)>,
}

impl<'a> Terms<'a> {
    /// Reads every post of `sample`.
    pub fn new(sample: &Sample, thesaurus: &'a Thesaurus) -> Terms<'a> {
        let mut read =
            Terms { terms: Vec::new(), stems: Lists::default(), sides: Lists::default(), keys: Vec::new() };
        let mut by_key = WordMap::with_capacity(sample.words.len());
        let mut by_word = vec![[u32::MAX; 3]; sample.words.len()];
        let (mut uses, mut last_posts) = (vec![0_u32; sample.words.len()], Vec::new());
        for (post, context) in sample.contexts().enumerate() {
            each_cue(context, |position, role, weight| {
                let word = context.tokens[position].index();
                let index = &mut by_word[word][role as usize];
                if *index == u32::MAX {
                    *index = *by_key.entry(role.key(stem(sample.spellings.get(word)))).or_insert_with(|| {
                        let meaning = Meaning::default();
                        read.terms.push(Term { role, word, count: 0, meaning, rarity: 0.0, keyness: 0.0 });
                        last_posts.push(usize::MAX);
                        read.terms.len() as u32 - 1
                    });
                    read.keys.push((role.key(sample.words[word]), *index));
                }
                let term = &mut read.terms[*index as usize];
                if std::mem::replace(&mut last_posts[*index as usize], post) == post {
                    return;
                }
                term.count += 1;
                if role == Role::Context {
                    uses[word] += 1;
                    if uses[word] > uses[term.word] {
                        term.word = word;
                    }
                    read.stems.values.push(Use { term: *index, weight });
                } else {
                    read.sides.values.push(Use { term: *index, weight: weight * SIDES });
                }
            });
            read.stems.close();
            read.sides.close();
        }
        read.look_up(sample, thesaurus);
        read
    }

    fn look_up(&mut self, sample: &Sample, thesaurus: &'a Thesaurus) {
        let (posts, pool) = (self.posts() as f32, thesaurus.lexicon().posts as f32);
        for term in self.terms.iter_mut().filter(|term| term.role == Role::Context) {
            term.meaning = thesaurus.meaning(sample.words[term.word]);
            let elsewhere =
                (term.meaning.stem_count.max(term.count) as f32 + UNSEEN) / (pool.max(posts) + 2.0 * UNSEEN);
            term.rarity = -libm::logf(elsewhere);
            term.keyness = libm::logf(1.0 + term.count as f32 / posts / elsewhere);
        }
    }

    /// The number of posts.
    pub fn posts(&self) -> usize {
        self.stems.len()
    }

    /// The term of a use.
    #[inline]
    pub fn of(&self, used: &Use) -> &Term<'a> {
        &self.terms[used.term as usize]
    }

    /// All of a post's terms.
    #[inline]
    pub fn post(&self, post: usize) -> impl Iterator<Item = &Use> + Clone {
        self.stems.get(post).iter().chain(self.sides.get(post))
    }
}
