//! Posts whose tokens carry tags, to train on and to test on.

use std::path::Path;

use super::{Tag, TagSet, Tagger};
use crate::error::Doing;
use crate::plain_text::for_each_line;
use crate::text::lexeme::{Kind, Lexeme, lexemes};
use crate::{Error, Result};

/// Tagged posts.
pub struct Tagged {
    posts: Vec<Vec<(String, Tag)>>,
}

/// A tagged post as the tokeniser reads it, which may split a token such as `well-known`.
pub(super) struct Aligned<'a> {
    pub lexemes: Vec<Lexeme<'a>>,
    /// Each lexeme's tag.
    pub tags: Vec<Tag>,
    /// For each token of the file, its tag and the lexeme that stands for it: its last word, or else its first.
    heads: Vec<(Tag, Option<usize>)>,
}

/// How well a tagger does on a file, by the file's own tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Accuracy {
    /// All tokens.
    pub tokens: usize,
    /// Those with the right tag.
    pub tags: usize,
    /// Those whose tag is rightly kept or rightly dropped.
    pub decisions: usize,
}

impl Tagged {
    /// Reads a file with a token and its tag on each line, and an empty line after each post.
    pub fn read(path: &Path) -> Result<Tagged> {
        const LAYOUT: &str =
            "expected a token, a tab and a tag on each line, and an empty line after each post";
        let mut posts = vec![Vec::new()];
        for_each_line(std::fs::File::open(path).doing("read", path)?, path, |line, number| {
            let fault = |cause: &str| Error::Failed(format!("{}:{number}: {cause}", path.display()));
            match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
                [] => posts.push(Vec::new()),
                [token, tag] => {
                    let known = tag.to_ascii_uppercase().parse().ok().and_then(Tag::of);
                    let tag = known.ok_or_else(|| fault(&Tag::unknown(tag)))?;
                    posts.last_mut().expect("there is always one").push((token.to_owned(), tag));
                }
                _ => return Err(fault(LAYOUT)),
            }
            Ok(())
        })?;
        posts.retain(|post| !post.is_empty());
        if posts.is_empty() {
            return Err(Error::Failed(format!("{}: no tagged tokens; {LAYOUT}", path.display())));
        }
        Ok(Tagged { posts })
    }

    pub(super) fn aligned(&self) -> impl Iterator<Item = Aligned<'_>> {
        self.posts.iter().map(|post| {
            let mut aligned = Aligned { lexemes: Vec::new(), tags: Vec::new(), heads: Vec::new() };
            for (token, tag) in post {
                let parts = lexemes(token);
                let head = parts.iter().rposition(|part| part.kind != Kind::Symbol);
                let is_punctuation = |part: &Lexeme| head.is_some() && part.kind == Kind::Symbol;
                let tag_of = |part| if is_punctuation(part) { Tag::of(',').unwrap_or(*tag) } else { *tag };
                let head_at =
                    if parts.is_empty() { None } else { Some(aligned.lexemes.len() + head.unwrap_or(0)) };
                aligned.heads.push((*tag, head_at));
                aligned.tags.extend(parts.iter().map(tag_of));
                aligned.lexemes.extend(parts);
            }
            aligned
        })
    }

    /// Tags the posts afresh and counts what is right, where a filter would keep the tags of `kept`.
    pub fn test(&self, tagger: &Tagger, kept: TagSet) -> Accuracy {
        let (mut accuracy, kept) = (Accuracy::default(), kept.with_possessives());
        for post in self.aligned() {
            let found = tagger.tag_lexemes(&post.lexemes);
            for (gold, head) in post.heads {
                let tag = head.map(|head| found[head]);
                accuracy.tokens += 1;
                accuracy.tags += usize::from(tag == Some(gold));
                accuracy.decisions +=
                    usize::from(tag.is_some_and(|tag| kept.contains(tag)) == kept.contains(gold));
            }
        }
        accuracy
    }
}
