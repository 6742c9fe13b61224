//! Labelled targets, with the evidence that a run would gather for them.

use std::collections::{BTreeMap, HashSet};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use senseflow::columns::Lists;
use senseflow::encoder::Passage;
use senseflow::graph::Sample;
use senseflow::induce::thesaurus::{Classes, Lexicon, Profiles, Prose, StemVectors, Thesaurus};
use senseflow::target::Target;
use senseflow::text::{Analyzer, TextDefaults, TextOptions, Token, Word, WordMap};
use serde::Deserialize;

/// The most labelled posts of a target that are used.
const LABELLED: usize = 500;

#[derive(Deserialize)]
pub struct Record {
    pub text: String,
    #[serde(default)]
    pub target: String,
    #[serde(default)]
    pub sense: String,
}

/// The records of a JSON Lines file, which may be gzipped.
pub fn read(path: &Path) -> Vec<Record> {
    let file = std::fs::File::open(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let is_packed = path.extension().is_some_and(|extension| extension == "gz");
    let bytes: Box<dyn Read> =
        if is_packed { Box::new(flate2::read::MultiGzDecoder::new(file)) } else { Box::new(file) };
    let parse = |line: std::io::Result<String>| {
        serde_json::from_str(&line.expect("text")).expect("a record with a text")
    };
    BufReader::new(bytes).lines().map(parse).collect()
}

/// One target.
pub struct Case {
    pub thesaurus: Arc<Thesaurus>,
    /// Its labelled posts.
    pub labelled: Sample,
    /// Their senses, numbered. A one-meaning word has a sample of its posts, all with sense 0.
    pub gold: Vec<u32>,
    /// Samples that start with the labelled posts, each with the place among those of its first posts.
    pub training: Vec<(Arc<Sample>, Vec<usize>)>,
    /// Samples drawn as a run draws them.
    pub testing: Vec<Arc<Sample>>,
    /// Whether it is a one-meaning word.
    pub is_plain: bool,
}

/// How a target's samples are drawn.
#[derive(Clone, Copy)]
pub struct Sampling {
    /// The samples of each target that are fitted on, and the others that are scored.
    pub draws: usize,
    /// The most posts of a sample.
    pub posts: usize,
    /// Whether a sample has the passages that an encoder reads.
    pub with_passages: bool,
}

/// A post, with the target's tokens marked.
#[derive(Clone)]
struct Post<'a> {
    text: &'a str,
    tokens: Vec<Token>,
}

/// Posts as tokens.
pub struct Corpus<'a> {
    sampling: Sampling,
    analyzer: Analyzer,
    texts: Vec<&'a str>,
    posts: Lists<Token>,
    thesaurus: Arc<Thesaurus>,
}

impl<'a> Corpus<'a> {
    pub fn new(texts: Vec<&'a str>, sampling: Sampling) -> Corpus<'a> {
        let reading =
            TextOptions::default().resolve(TextDefaults::default()).expect("the defaults are valid");
        let (mut analyzer, mut posts) = (Analyzer::new(&reading), Lists::default());
        for text in &texts {
            analyzer.analyze(text, &mut posts.values);
            posts.close();
        }
        let mut corpus = Corpus { sampling, analyzer, texts, posts, thesaurus: Arc::default() };
        corpus.count_thesaurus();
        corpus
    }

    /// Counts the thesaurus as the dataflow does.
    fn count_thesaurus(&mut self) {
        let vocabulary = self.analyzer.vocabulary();
        let kept = |post: &'_ [Token]| {
            post.iter().filter(|token| token.kept()).map(|token| token.index()).collect::<Vec<_>>()
        };
        let mut counts = vec![0; vocabulary.words().len()];
        self.posts.values.iter().filter(|token| token.kept()).for_each(|token| counts[token.index()] += 1);
        let mut totals = WordMap::<(i64, usize)>::default();
        for (entry, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
            totals.entry(vocabulary.words()[entry]).or_insert((0, entry)).0 += count;
        }
        let mut ranked: Vec<(Word, (i64, usize))> = totals.into_iter().collect();
        ranked.sort_by_key(|&(word, (count, _))| (std::cmp::Reverse(count), word));
        ranked.truncate(Lexicon::SIZE);
        let (words, (counts, entries)): (Vec<_>, (Vec<_>, Vec<_>)) = ranked.into_iter().unzip();
        let spellings = entries.iter().map(|&entry| vocabulary.surfaces.get(entry)).collect();
        let lexicon = Lexicon::new(&words, &spellings, &counts, self.posts.len() as u64);

        let ids: Vec<Option<u16>> = vocabulary.words().iter().map(|&word| lexicon.id(word)).collect();
        let mut numbered = Lists::default();
        for post in self.posts.iter() {
            numbered.values.extend(kept(post).into_iter().filter_map(|entry| ids[entry]));
            numbered.close();
        }
        let mut random = fastrand::Rng::with_seed(0);
        let draws: Vec<u32> = (0..numbered.len()).map(|_| random.u32(..)).collect();
        let profiles =
            Profiles::count(&lexicon, &Vec::from_iter(0..lexicon.stems() as u16), &numbered, &draws);
        let mut prose: Vec<&[Token]> = self.posts.iter().collect();
        random.shuffle(&mut prose);
        prose.truncate(Prose::POSTS as usize);
        let classes = Arc::new(Classes::new(&[Prose::new(vocabulary.words(), prose)]));
        let vectors = Arc::new(StemVectors::new(&lexicon, &[profiles]));
        self.thesaurus = Arc::new(Thesaurus { lexicon: Arc::new(lexicon), vectors, classes });
    }

    fn sample(&self, posts: &[&Post<'_>]) -> Sample {
        let vocabulary = self.analyzer.vocabulary();
        let word = |token: &Token| vocabulary.words()[token.index()];
        let entries: WordMap<usize> =
            posts.iter().flat_map(|post| &post.tokens).map(|token| (word(token), token.index())).collect();
        let mut words: Vec<Word> = entries.keys().copied().collect();
        words.sort();
        let spellings = words.iter().map(|word| vocabulary.surfaces.get(entries[word])).collect();
        let (places, mut lists): (WordMap<usize>, _) =
            (words.iter().copied().zip(0..).collect(), Lists::default());
        for post in posts {
            lists
                .values
                .extend(post.tokens.iter().map(|token| Token::new(places[&word(token)], token.flags())));
            lists.close();
        }
        let mut passages = Vec::new();
        if self.sampling.with_passages {
            passages.extend(posts.iter().map(|post| Passage::of_post(post.text, &post.tokens)));
        }
        Sample { words, spellings, posts: lists, passages }
    }

    /// The case of a target with these `labelled` posts, or of a one-meaning word if there are none.
    /// Its samples are drawn from the posts with these `texts`.
    pub fn case(&mut self, name: &str, labelled: &[&Record], texts: &[&str]) -> Case {
        let target = Target::of_column(name, &mut self.analyzer);
        let mut read = |text| {
            let mut tokens = Vec::new();
            self.analyzer.analyze(text, &mut tokens);
            let end = tokens.len() as u32;
            target.mark(&mut tokens, &[end], self.analyzer.vocabulary());
            Post { text, tokens }
        };
        let mut known: Vec<Post<'_>> =
            labelled.iter().take(LABELLED).map(|record| read(&record.text)).collect();
        let mut posts: Vec<Post<'_>> = texts.iter().map(|text| read(text)).collect();
        // The first draws of a target in different corpora then share most posts, which are encoded only once.
        posts.sort_by_cached_key(|post| xxhash_rust::xxh3::xxh3_64(post.text.as_bytes()));
        let mut senses: Vec<&str> = labelled.iter().map(|record| record.sense.as_str()).collect();
        if known.is_empty() {
            known = posts.iter().take(LABELLED).cloned().collect();
            senses = vec![""; known.len()];
        }
        let numbers: BTreeMap<&str, u32> = senses.iter().copied().zip(0..).collect();
        let gold = senses[..known.len()].iter().map(|sense| numbers[sense]).collect();

        let (mut training, mut testing, mut random) = (Vec::new(), Vec::new(), fastrand::Rng::with_seed(0));
        for _ in 0..self.sampling.draws {
            let mut order: Vec<usize> = (0..known.len()).collect();
            random.shuffle(&mut order);
            let others = || posts.iter().map(|post| (None, post));
            let (places, drawn) = self.draw(order.iter().map(|&at| (Some(at), &known[at])).chain(others()));
            training.push((drawn, places));
            testing.push(self.draw(others()).1);
            random.shuffle(&mut posts);
        }
        Case {
            thesaurus: self.thesaurus.clone(),
            labelled: self.sample(&Vec::from_iter(&known)),
            gold,
            training,
            testing,
            is_plain: labelled.is_empty(),
        }
    }

    /// The sample of the first posts that differ in their context words, and the places that came with them.
    fn draw<'p>(
        &self,
        posts: impl Iterator<Item = (Option<usize>, &'p Post<'p>)>,
    ) -> (Vec<usize>, Arc<Sample>) {
        let (words, mut seen) = (self.analyzer.vocabulary().words(), HashSet::new());
        let key = |post: &Post<'_>| {
            post.tokens.iter().filter(|token| token.kept()).fold(0, |key, token| key ^ words[token.index()].0)
        };
        let (places, drawn): (Vec<_>, Vec<_>) =
            posts.filter(|(_, post)| seen.insert(key(post))).take(self.sampling.posts).unzip();
        (places.into_iter().flatten().collect(), Arc::new(self.sample(&drawn)))
    }

    /// The texts of the posts that have a word.
    pub fn texts_with(&self, word: &str) -> Vec<&'a str> {
        let (word, words) = (Word::of(word), self.analyzer.vocabulary().words());
        let is_form: Vec<bool> = words.iter().map(|&other| other == word).collect();
        let has_word = |tokens: &[Token]| tokens.iter().any(|token| is_form[token.index()]);
        self.posts
            .iter()
            .zip(&self.texts)
            .filter(|(tokens, _)| has_word(tokens))
            .map(|(_, &text)| text)
            .collect()
    }
}
