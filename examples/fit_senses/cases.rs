//! Labelled targets, with the evidence that a run would gather for them.

use std::collections::{BTreeMap, HashSet};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use senseflow::columns::Lists;
use senseflow::graph::Sample;
use senseflow::induce::refined::SAMPLE;
use senseflow::induce::thesaurus::{Classes, Lexicon, Profiles, Prose, StemVectors, Thesaurus};
use senseflow::target::Target;
use senseflow::text::{Analyzer, TextDefaults, TextOptions, Token, Word, WordMap};
use serde::Deserialize;

/// The most labelled posts of a target that are used.
const LABELLED: usize = 500;
/// The samples of each target that are fitted on, and the others that are scored.
const DRAWS: usize = 3;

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

/// Posts as tokens.
pub struct Corpus {
    analyzer: Analyzer,
    posts: Lists<Token>,
    thesaurus: Arc<Thesaurus>,
}

impl Corpus {
    pub fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Corpus {
        let reading =
            TextOptions::default().resolve(TextDefaults::default()).expect("the defaults are valid");
        let (mut analyzer, mut posts) = (Analyzer::new(&reading), Lists::default());
        for text in texts {
            analyzer.analyze(text, &mut posts.values);
            posts.close();
        }
        let mut corpus = Corpus { analyzer, posts, thesaurus: Arc::default() };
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

    fn sample(&self, posts: &[impl AsRef<[Token]>]) -> Sample {
        let vocabulary = self.analyzer.vocabulary();
        let word = |token: &Token| vocabulary.words()[token.index()];
        let entries: WordMap<usize> =
            posts.iter().flat_map(AsRef::as_ref).map(|token| (word(token), token.index())).collect();
        let mut words: Vec<Word> = entries.keys().copied().collect();
        words.sort();
        let spellings = words.iter().map(|word| vocabulary.surfaces.get(entries[word])).collect();
        let (places, mut lists): (WordMap<usize>, _) =
            (words.iter().copied().zip(0..).collect(), Lists::default());
        for post in posts {
            lists
                .values
                .extend(post.as_ref().iter().map(|token| Token::new(places[&word(token)], token.flags())));
            lists.close();
        }
        Sample { words, spellings, posts: lists, ..Sample::default() }
    }

    /// The case of a target with these `labelled` posts, or of a one-meaning word if there are none.
    /// Its other posts are those of the corpus that have it if `search` is set, and else the labelled ones.
    pub fn case(&mut self, name: &str, labelled: &[&Record], search: bool) -> Case {
        let target = Target::of_column(name, &mut self.analyzer);
        let analyze = |record: &&Record| {
            let mut tokens = Vec::new();
            self.analyzer.analyze(&record.text, &mut tokens);
            tokens
        };
        let mut known: Vec<Vec<Token>> = labelled.iter().map(analyze).collect();
        let mut posts = known.clone();
        if search {
            posts = self.rows_with(name).into_iter().map(|row| self.posts.get(row).to_vec()).collect();
        }
        for post in known.iter_mut().chain(&mut posts) {
            let end = post.len() as u32;
            target.mark(post, &[end], self.analyzer.vocabulary());
        }
        let mut random = fastrand::Rng::with_seed(0);
        let mut senses: Vec<&str> = labelled.iter().map(|record| record.sense.as_str()).collect();
        if known.is_empty() {
            known = random.choose_multiple(posts.iter().cloned(), LABELLED);
            senses = vec![""; known.len()];
        }
        known.truncate(LABELLED);
        let numbers: BTreeMap<&str, u32> = senses.iter().copied().zip(0..).collect();
        let gold = senses[..known.len()].iter().map(|sense| numbers[sense]).collect();

        let (mut training, mut testing) = (Vec::new(), Vec::new());
        for _ in 0..DRAWS {
            let mut order: Vec<usize> = (0..known.len()).collect();
            random.shuffle(&mut order);
            random.shuffle(&mut posts);
            let first = order.iter().map(|&at| (Some(at), &known[at]));
            let (places, drawn): (Vec<_>, Vec<_>) =
                self.distinct(first.chain(posts.iter().map(|post| (None, post)))).into_iter().unzip();
            training.push((Arc::new(self.sample(&drawn)), places.into_iter().flatten().collect()));
            let drawn: Vec<_> =
                self.distinct(posts.iter().map(|post| ((), post))).into_iter().map(|pair| pair.1).collect();
            testing.push(Arc::new(self.sample(&drawn)));
        }
        Case {
            thesaurus: self.thesaurus.clone(),
            labelled: self.sample(&known),
            gold,
            training,
            testing,
            is_plain: labelled.is_empty(),
        }
    }

    /// The first of the posts that differ in their context words, as many as a sample has.
    fn distinct<'a, T>(&self, posts: impl Iterator<Item = (T, &'a Vec<Token>)>) -> Vec<(T, &'a Vec<Token>)> {
        let (words, mut seen) = (self.analyzer.vocabulary().words(), HashSet::new());
        let key = |post: &[Token]| {
            post.iter().filter(|token| token.kept()).fold(0, |key, token| key ^ words[token.index()].0)
        };
        posts.filter(|(_, post)| seen.insert(key(post))).take(SAMPLE).collect()
    }

    /// The numbers of the posts that have a word.
    pub fn rows_with(&self, word: &str) -> Vec<usize> {
        let (word, words) = (Word::of(word), self.analyzer.vocabulary().words());
        let entries: Vec<usize> = (0..words.len()).filter(|&entry| words[entry] == word).collect();
        (0..self.posts.len())
            .filter(|&row| self.posts.get(row).iter().any(|token| entries.contains(&token.index())))
            .collect()
    }
}
