//! Cuts a passage into the model's pieces, and finds the target among them.

use std::ops::Range;

use tokenizers::{EncodeOptions, Override};

use super::Passage;
use super::network::{MAX_PIECES, Sequence};

/// A model's tokenizer. Its errors are causes, without the file's name.
pub struct Tokenizer {
    tokenizer: tokenizers::Tokenizer,
    /// The pieces that open and close a sequence, such as `[CLS]` and `[SEP]`.
    frame: [u32; 2],
}

impl Tokenizer {
    /// Reads the bytes of a `tokenizer.json`.
    pub fn parse(json: &[u8]) -> Result<Tokenizer, String> {
        let tokenizer = tokenizers::from_bytes(json).map_err(|error| error.to_string())?;
        let frame = cut(&tokenizer, "", true)?.try_into();
        let frame = frame.map_err(|_| "it does not put one piece before a text and one after it")?;
        Ok(Tokenizer { tokenizer, frame })
    }

    /// How many pieces it has.
    pub fn vocabulary_size(&self) -> usize {
        self.tokenizer.get_vocab_size(true)
    }

    /// The pieces around the target. If the passage has no target, all its pieces stand for one.
    pub fn sequence(&self, passage: &Passage) -> Result<Sequence, String> {
        let (text, target) = (passage.text(), passage.target());
        let all = cut(&self.tokenizer, text, false)?;
        // The tokenizer gives no offsets, so the target's ends are found by cutting the text up to each.
        let before = cut(&self.tokenizer, text[..target.start].trim_end(), false)?;
        let through = cut(&self.tokenizer, &text[..target.end], false)?;
        let start = before.iter().zip(&all).take_while(|(a, b)| a == b).count();
        let end = through.len().max(start + 1).min(all.len());

        let kept = window(start..end, all.len());
        let pieces = [&self.frame[..1], &all[kept.clone()], &self.frame[1..]].concat();
        if target.is_empty() || start == end {
            return Ok(Sequence { target: 0..pieces.len(), pieces });
        }
        Ok(Sequence { target: start - kept.start + 1..end.min(kept.end) - kept.start + 1, pieces })
    }
}

fn cut(tokenizer: &tokenizers::Tokenizer, text: &str, framed: bool) -> Result<Vec<u32>, String> {
    let mut options = EncodeOptions::default();
    options.add_special_tokens = framed;
    // A post that says "[SEP]" or "<s>" means those letters.
    options.encode_special_tokens = true;
    (options.padding, options.truncation) = (Override::Off, Override::Off);
    let mut pieces = Vec::new();
    tokenizer.encode_into(text, &options, &mut pieces).map_err(|error| error.to_string())?;
    Ok(pieces.into_iter().map(|piece| piece.id()).collect())
}

/// As many of `length` pieces as the network takes, with the target as near the middle as can be.
fn window(target: Range<usize>, length: usize) -> Range<usize> {
    let size = length.min(MAX_PIECES - 2);
    let start = target.start.saturating_sub(size.saturating_sub(target.len()) / 2).min(length - size);
    start..start + size
}
