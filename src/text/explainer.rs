//! Tells what becomes of each lexeme of a text, for people who want to see how their posts are read.

use std::sync::Arc;

use hashbrown::HashMap;

use super::lexeme::{self, Kind, Lexeme};
use super::memo::Key;
use super::tagger::{Scores, Tagger};
use super::{Analyzer, Reading, Rules, Token, markup};

/// The words met so far are forgotten when they take this much memory.
const KNOWN_BYTES: usize = 64 << 20;

/// A lexeme and what became of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Explained<'a> {
    /// The text as written, without `#`.
    pub text: &'a str,
    /// What it is.
    pub kind: Kind,
    /// Its ARK part-of-speech tag, were the text English.
    pub tag: char,
    /// What a target matches, if it is a token.
    pub token: Option<&'a str>,
    /// The context word that it adds to the post, if any.
    pub kept: Option<&'a str>,
}

/// Explains texts, one after another.
pub struct Explainer {
    analyzer: Analyzer,
    tagger: Arc<Tagger>,
    /// The place in `scores` of each written form met so far, by its [`Lexeme::key`].
    forms: HashMap<Key, u32>,
    scores: Vec<Scores>,
}

impl Explainer {
    /// An explainer of texts that are read in this way.
    pub fn new(reading: &Reading) -> Explainer {
        let (analyzer, tagger) = (Analyzer::new(reading), reading.tagger());
        Explainer { analyzer, tagger, forms: HashMap::new(), scores: Vec::new() }
    }

    /// Calls `each` with every lexeme of `text`, those that are no tokens too.
    pub fn explain(&mut self, text: &str, mut each: impl FnMut(Explained<'_>)) {
        let Explainer { analyzer, tagger, forms, scores } = self;
        if analyzer.bytes() + size_of_val(&scores[..]) > KNOWN_BYTES {
            analyzer.take_vocabulary();
            forms.clear();
            scores.clear();
        }
        let mut tokens = Vec::with_capacity(64);
        analyzer.analyze(text, &mut tokens);

        let text = markup::clean(text);
        let lexemes = lexeme::lexemes(&text);
        let form_of = |lexeme: &Lexeme| {
            *forms.entry(lexeme.key()).or_insert_with(|| {
                scores.push(tagger.scores(lexeme, &lexeme.spelling()));
                scores.len() as u32 - 1
            })
        };
        let post: Vec<u32> = lexemes.iter().map(form_of).collect();
        let mut tags = Vec::with_capacity(post.len());
        tagger.tag(scores, post.into_iter(), &mut tags);

        let vocabulary = analyzer.vocabulary();
        let counted = if vocabulary.lemmas.is_empty() { &vocabulary.surfaces } else { &vocabulary.lemmas };
        let (mut tokens, mut written) = (tokens.into_iter(), String::new());
        for (lexeme, tag) in lexemes.iter().zip(tags) {
            let token: Option<Token> =
                if lexeme.kind.is_token(Rules::Current) { tokens.next() } else { None };
            written.clear();
            written.extend([lexeme.stem, lexeme.clitic]);
            each(Explained {
                text: &written,
                kind: lexeme.kind,
                tag: tag.letter(),
                token: token.map(|token| vocabulary.surfaces.get(token.index())),
                kept: token.filter(|token| token.kept()).map(|token| counted.get(token.index())),
            });
        }
    }
}
