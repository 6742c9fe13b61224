//! What a target's entry tells its reader beyond the method's findings: how its words are written,
//! and what may have gone wrong, with the cure.

use std::collections::{BTreeMap, BTreeSet};

use super::senses_file::TargetEntry;
use crate::label::TargetFindings;
use crate::text::{Word, Written, detect_language, looks_english};

/// A sense's language is judged from this many of its typical posts or more.
const LEAST_POSTS: usize = 3;
/// The share of those posts that must be in one language.
const MOST_POSTS: f32 = 0.7;
/// Another spelling is named if it has this share of the target's number of posts.
const COMMON_SPELLING: f64 = 0.05;
/// Only the start of a long post is read.
const MOST_BYTES: usize = 1000;

/// The target's note: why it has no posts, or what the method and the checks here have to say.
pub(super) fn note(found: &TargetFindings) -> Option<String> {
    if found.posts == 0 {
        return Some(absence(found));
    }
    let notes: Vec<String> = [found.senses.model.note.clone(), languages(found), other_spellings(found)]
        .into_iter()
        .flatten()
        .collect();
    if notes.is_empty() { None } else { Some(notes.join(" ")) }
}

/// Words with their counts: `vaccine (120), vaccines (31)`.
pub(super) fn counted(words: &[(String, u64)]) -> String {
    words.iter().map(|(word, count)| format!("{word} ({count})")).collect::<Vec<_>>().join(", ")
}

fn absence(found: &TargetFindings) -> String {
    match &found.spellings.near[..] {
        [] => "It never occurs in the input. A target matches whole words; `senseflow tokens` shows how text is read."
            .into(),
        near => format!("It never occurs in the input. These near spellings do: {}.", counted(near)),
    }
}

fn other_spellings(found: &TargetFindings) -> Option<String> {
    let others = &found.spellings.near;
    let common =
        &others[..others.partition_point(|other| other.1 as f64 >= COMMON_SPELLING * found.posts as f64)];
    let (commonest, _) = common.first()?;
    Some(format!(
        "It does not match this other spelling: {}. If that is the same word, name both: {}|{commonest}",
        counted(common),
        found.senses.target.name
    ))
}

fn start(text: &str) -> &str {
    &text[..text.floor_char_boundary(MOST_BYTES)]
}

/// Says so if the target's senses are in different languages. Words of two languages seldom meet in
/// a post, so every method parts them, whatever the target means there.
fn languages(found: &TargetFindings) -> Option<String> {
    let mut senses = BTreeMap::<u32, Vec<&str>>::new();
    found.examples.iter().for_each(|post| senses.entry(post.sense).or_default().push(start(&post.text)));
    senses.retain(|_, texts| texts.len() >= LEAST_POSTS);
    if senses.len() < 2 {
        return None;
    }
    // Detection is slow, so single posts are judged only if the senses as wholes differ.
    let guesses: Vec<_> = senses.values().map(|texts| language_of_all(texts)).collect();
    if guesses.iter().all(|guess| *guess == guesses[0]) {
        return None;
    }
    let mut languages = BTreeMap::<&str, Vec<String>>::new();
    for ((id, texts), guess) in senses.iter().zip(guesses) {
        if let Some(language) = guess
            && is_mostly_in(language, texts)
        {
            languages.entry(language).or_default().push(id.to_string());
        }
    }
    if languages.len() < 2 {
        return None;
    }
    let (example, _) = languages.first_key_value()?;
    let list: Vec<String> =
        languages.iter().map(|(code, ids)| format!("{code}: {}", ids.join(", "))).collect();
    Some(format!(
        "Its senses follow the language of the posts ({}), so one meaning may be several senses. \
         Run once for each language, as with --lang {example}, or give --encoder a multilingual model.",
        list.join("; ")
    ))
}

/// The language of some posts taken together.
fn language_of_all(texts: &[&str]) -> Option<&'static str> {
    // Most runs are in English alone, which two posts of the first five are enough to tell.
    if texts.iter().take(5).filter(|text| looks_english(text)).nth(1).is_some() {
        return Some("en");
    }
    detect_language(&texts.join("\n"))
}

fn is_mostly_in(language: &str, texts: &[&str]) -> bool {
    let agrees =
        |text: &str| language == "en" && looks_english(text) || detect_language(text) == Some(language);
    let allowed = ((1.0 - MOST_POSTS) * texts.len() as f32) as usize;
    texts.iter().filter(|text| !agrees(text)).nth(allowed).is_none()
}

/// Rewrites the words of an entry as the target's posts write them. A name that the user gave stays.
pub(super) fn respell(entry: &mut TargetEntry, found: &TargetFindings, is_named: impl Fn(u32) -> bool) {
    let texts: BTreeSet<&str> = found
        .examples
        .iter()
        .chain(&found.least_certain)
        .map(|post| start(&post.text))
        .filter(|text| !text.is_ascii())
        .collect();
    let written = Written::new(texts.into_iter());
    if written.is_empty() {
        return;
    }
    let is_target = |word: &str| found.senses.target.owns_spelling(Word::of(word), word);
    let spell = |word: &str| written.spell(word, is_target).into_owned();
    let spell_all = |words: &mut Vec<String>| {
        let mut seen = BTreeSet::new();
        words.iter_mut().for_each(|word| *word = spell(word));
        // The parts of a compound all come to the same.
        words.retain(|word| seen.insert(word.clone()));
    };
    let spell_name = |name: &mut String| {
        let phrase = |phrase: &str| phrase.split(' ').map(spell).collect::<Vec<_>>().join(" ");
        let mut phrases: Vec<String> = name.split(", ").map(phrase).collect();
        spell_all(&mut phrases);
        *name = phrases.join(", ");
    };
    for sense in &mut entry.senses {
        let mut seen = BTreeSet::new();
        sense.words.iter_mut().for_each(|(word, _)| *word = spell(word));
        sense.words.retain(|(word, _)| seen.insert(word.clone()));
        spell_all(&mut sense.medoids);
        if !is_named(sense.id) {
            spell_name(&mut sense.name);
        }
        for topic in &mut sense.topics {
            spell_all(&mut topic.words);
            spell_name(&mut topic.name);
        }
    }
}
