//! The words of scripts that put no spaces between them, by ICU's dictionaries.

use std::sync::LazyLock;

use icu_provider::prelude::*;
use icu_segmenter::provider::{Baked, DictionaryBreakData, SegmenterDictionaryAutoV2};
use icu_segmenter::{WordSegmenter, WordSegmenterBorrowed};

use super::letters::{Class, class};

static SEGMENTER: LazyLock<WordSegmenterBorrowed<'static>> =
    LazyLock::new(|| WordSegmenter::new_dictionary(Default::default()));

/// Chinese and Japanese words, each with a cost that is lower the commoner it is.
static COSTS: LazyLock<&'static DictionaryBreakData<'static>> = LazyLock::new(|| {
    let id = DataIdentifierBorrowed::for_marker_attributes(DataMarkerAttributes::from_str_or_panic("cjdict"));
    let response =
        DataProvider::<SegmenterDictionaryAutoV2>::load(&Baked, DataRequest { id, ..Default::default() });
    response.ok().and_then(|response| response.payload.get_static()).expect("it is compiled in")
});

/// The cost of a character that is no word: that of the rarest words.
const UNKNOWN_COST: u32 = 255;

/// Calls `emit` with each word of a run of Thai, Lao, Khmer or Myanmar.
pub fn southeast_asian_words<'a>(run: &'a str, mut emit: impl FnMut(&'a str)) {
    let mut start = 0;
    for end in SEGMENTER.segment_str(run).skip(1) {
        emit(&run[start..end]);
        start = end;
    }
}

/// Calls `emit` with each word of a run of Chinese characters and hiragana.
///
/// ICU4X's segmenter always takes the longest word, and so reads 和服务 ("and service") as 和服
/// ("kimono") and a leftover. This takes the cheapest sequence of words in the same dictionary.
pub fn chinese_and_japanese_words<'a>(run: &'a str, mut emit: impl FnMut(&'a str)) {
    let DictionaryBreakData::Char16Trie(dictionary) = *COSTS else {
        unreachable!("the pinned version stores this dictionary as a Char16Trie")
    };
    // Marks stay with their character.
    let letters: Vec<(usize, char)> =
        run.char_indices().filter(|&(_, letter)| class(letter) != Class::Mark).collect();
    // For each position: the least cost of the rest of the run, and where its first word then ends.
    let mut best = vec![(0, letters.len()); letters.len() + 1];
    for start in (0..letters.len()).rev() {
        let mut cheapest = (UNKNOWN_COST + best[start + 1].0, start + 1);
        let mut cursor = dictionary.cursor();
        for (end, &(_, letter)) in (start + 1..).zip(&letters[start..]) {
            cursor.step(letter);
            if let Some(cost) = cursor.value() {
                cheapest = cheapest.min((cost as u32 + best[end].0, end));
            }
            if cursor.is_empty() {
                break;
            }
        }
        best[start] = cheapest;
    }
    let offset = |position: usize| letters.get(position).map_or(run.len(), |&(offset, _)| offset);
    let mut start = 0;
    while start < letters.len() {
        let end = best[start].1;
        emit(&run[offset(start)..offset(end)]);
        start = end;
    }
}
