//! The words of scripts that put no spaces between them, by the dictionaries of ICU's segmenter.
//!
//! The segmenter's own iterator always takes the longest word, and so reads 和服务 ("and service")
//! as 和服 ("kimono") and a leftover. Its time is also quadratic in the length of a run. This takes
//! the cheapest sequence of words in the same dictionaries, in linear time.

use std::cell::RefCell;
use std::sync::LazyLock;

use icu_collections::char16trie::{Char16TrieIterator, TrieResult};
use icu_provider::prelude::*;
use icu_segmenter::provider::{
    Baked, SegmenterDictionaryAutoV1, SegmenterDictionaryExtendedV1, UCharDictionaryBreakData,
};

use super::letters::{Class, class};
use super::memo::SCATTER;

type Dictionary = &'static UCharDictionaryBreakData<'static>;

/// Chinese and Japanese words, each with a cost that is lower the commoner it is.
static CHINESE_AND_JAPANESE: LazyLock<Dictionary> =
    LazyLock::new(|| load::<SegmenterDictionaryAutoV1>("cjdict"));

/// Thai, Lao, Myanmar and Khmer words, without costs.
static SOUTHEAST_ASIAN: LazyLock<[Dictionary; 4]> = LazyLock::new(|| {
    ["thaidict", "laodict", "burmesedict", "khmerdict"].map(load::<SegmenterDictionaryExtendedV1>)
});

/// The cost of a character that is no word: that of the rarest words.
const UNKNOWN_COST: u32 = 255;
/// The cost of every word in a dictionary that has none, so that the fewest words win.
const WORD_COST: u32 = 100;

fn load<M>(name: &'static str) -> Dictionary
where
    M: DataMarker<DataStruct = UCharDictionaryBreakData<'static>>,
    Baked: DataProvider<M>,
{
    let id = DataIdentifierBorrowed::for_marker_attributes(DataMarkerAttributes::from_str_or_panic(name));
    let response = Baked.load(DataRequest { id, ..DataRequest::default() });
    response.ok().and_then(|response| response.payload.get_static()).expect("it is compiled in")
}

/// The dictionary of the words that start with a letter, and what they all cost if it does not say.
#[inline]
fn dictionary(letter: char) -> (Dictionary, Option<u32>) {
    let script = match letter {
        '\u{e00}'..='\u{e7f}' => 0,
        '\u{e80}'..='\u{eff}' => 1,
        '\u{1000}'..='\u{109f}' => 2,
        '\u{1780}'..='\u{17ff}' => 3,
        _ => return (*CHINESE_AND_JAPANESE, None),
    };
    (SOUTHEAST_ASIAN[script], Some(WORD_COST))
}

/// Where the first letters of a word lead in its dictionary.
#[derive(Clone)]
struct Step {
    /// A hash of those letters, or 0 for none.
    key: u64,
    trie: Char16TrieIterator<'static>,
    result: TrieResult,
}

/// A direct-mapped cache of steps through the dictionaries. Searching a trie's node for a letter
/// would take most of the time, and real text keeps taking the same few thousand steps.
struct Steps(Vec<Step>);

thread_local! {
    static STEPS: RefCell<Steps> = RefCell::new(Steps::new());
}

impl Steps {
    const BITS: u32 = 15;

    fn new() -> Steps {
        let trie = Char16TrieIterator::new(&CHINESE_AND_JAPANESE.trie_data);
        Steps(vec![Step { key: 0, trie, result: TrieResult::NoMatch }; 1 << Self::BITS])
    }

    /// Follows `letter` from the step in slot `from`, or else from the start of a dictionary. Returns the new step's slot.
    #[inline]
    fn take(&mut self, from: Option<usize>, dictionary: Dictionary, letter: char) -> usize {
        let before = from.map_or(0, |slot| self.0[slot].key);
        let key = (before.rotate_left(32) ^ u64::from(letter)).wrapping_mul(SCATTER);
        let slot = (key >> (64 - Self::BITS)) as usize;
        if self.0[slot].key != key {
            let mut trie = match from {
                Some(slot) => self.0[slot].trie.clone(),
                None => Char16TrieIterator::new(&dictionary.trie_data),
            };
            let result = trie.next(letter);
            self.0[slot] = Step { key, trie, result };
        }
        slot
    }
}

/// Whether a word may end between two characters: not before a mark, and not inside a written syllable.
#[inline]
fn may_cut(before: char, after: char) -> bool {
    // The vowels that Thai and Lao write before their consonant, and the signs that stack the next one.
    let leads = matches!(before, '\u{e40}'..='\u{e44}' | '\u{ec0}'..='\u{ec4}' | '\u{1039}' | '\u{17d2}');
    let follows = matches!(after, '\u{e30}' | '\u{e32}' | '\u{e33}' | '\u{eb0}' | '\u{eb2}' | '\u{eb3}');
    let is_common = matches!(after, '\u{4e00}'..='\u{9fff}' | '\u{e01}'..='\u{e2e}');
    !leads && (is_common || !follows && class(after) != Class::Mark)
}

/// The place before a character of a run, or its end.
#[derive(Clone, Copy)]
struct Boundary {
    letter: char,
    offset: u32,
    /// The least cost of the rest of the run, or none if no word may start here.
    cost: Option<u32>,
    /// The place at which the first word of that rest ends.
    word_end: u32,
}

/// Calls `emit` with each word of a run of Chinese characters and hiragana, or of Thai, Lao, Myanmar or Khmer.
pub fn words<'a>(run: &'a str, mut emit: impl FnMut(&'a str)) {
    let place =
        |(offset, letter): (usize, char)| Boundary { letter, offset: offset as u32, cost: None, word_end: 0 };
    let mut places = Vec::with_capacity(run.len() / 3 + 1);
    places.extend(run.char_indices().map(place));
    let last = places.len();
    places.push(Boundary { cost: Some(0), ..place((run.len(), ' ')) });

    STEPS.with_borrow_mut(|steps| find_cheapest(&mut places, steps));
    let mut start = 0;
    while start < last {
        let end = places[start].word_end as usize;
        emit(&run[places[start].offset as usize..places[end].offset as usize]);
        start = end;
    }
}

/// Fills in the places of a run, from its end to its start.
fn find_cheapest(places: &mut [Boundary], steps: &mut Steps) {
    let last = places.len() - 1;
    let (mut next_cut, mut cost_from_there) = (last, 0);
    for start in (0..last).rev() {
        if start > 0 && !may_cut(places[start - 1].letter, places[start].letter) {
            continue;
        }
        let (mut least, mut word_end) = (UNKNOWN_COST + cost_from_there, next_cut);
        let (dictionary, fixed_cost) = dictionary(places[start].letter);
        let mut step = None;
        for end in start + 1..=last {
            let slot = steps.take(step, dictionary, places[end - 1].letter);
            step = Some(slot);
            let (cost, goes_on) = match steps.0[slot].result {
                TrieResult::NoMatch => break,
                TrieResult::NoValue => continue,
                TrieResult::Intermediate(cost) => (cost, true),
                TrieResult::FinalValue(cost) => (cost, false),
            };
            // The longer word wins a tie.
            if let Some(total) = places[end].cost.map(|rest| rest + fixed_cost.unwrap_or(cost as u32))
                && total <= least
            {
                (least, word_end) = (total, end);
            }
            if !goes_on {
                break;
            }
        }
        (places[start].cost, places[start].word_end) = (Some(least), word_end as u32);
        (next_cut, cost_from_there) = (start, least);
    }
}
