//! The language of a post that has no tag.

use whatlang::{Lang, Script};

use super::lexeme::{Kind, Lexeme, lexemes};
use super::stopwords::likeliest_language;
use super::{Word, markup};

/// Each language's ISO 639-3 code, as the detectors give it, and its ISO 639-1 code, as platforms do.
const CODES: &str = "afr:af aka:ak amh:am ara:ar aze:az bel:be ben:bn bul:bg cat:ca ces:cs cmn:zh cym:cy dan:da deu:de \
    ell:el eng:en epo:eo est:et fin:fi fra:fr guj:gu heb:he hin:hi hrv:hr hun:hu hye:hy ind:id ita:it jav:jv jpn:ja \
    kan:kn kat:ka khm:km kor:ko lat:la lav:lv lit:lt mal:ml mar:mr mkd:mk mya:my nep:ne nld:nl nob:no ori:or pan:pa \
    pes:fa pol:pl por:pt ron:ro rus:ru sin:si slk:sk slv:sl sna:sn spa:es srp:sr swe:sv tam:ta tel:te tgl:tl tha:th \
    tuk:tk tur:tr ukr:uk urd:ur uzb:uz vie:vi yid:yi zul:zu";

/// The confidence that whatlang needs to name a language that whichlang does not know. Its wrong
/// guesses seldom reach it.
const SURE: f64 = 0.2;

/// The ISO 639-1 code of a text's language, or none if it has no words.
///
/// ```
/// assert_eq!(senseflow::text::detect_language("@ann Der Jaguar schläft im Wald https://t.co/x"), Some("de"));
/// ```
pub fn detect_language(text: &str) -> Option<&'static str> {
    let words = words_of(text);
    let prose = words.join(" ");
    if prose.starts_with(|letter| matches!(letter, '\u{e80}'..='\u{eff}')) {
        // Neither library knows Lao, which has a script of its own.
        return Some("lo");
    }
    let guess = whichlang::detect_language(&prose);
    // whatlang takes forty times as long, and is spared the posts that are plainly English.
    if guess == whichlang::Lang::Eng && is_plainly_english(words.iter().map(String::as_str)) {
        return Some("en");
    }
    let second = whatlang::detect(&prose)?;
    let is_shared_script =
        matches!(second.script(), Script::Latin | Script::Cyrillic | Script::Arabic | Script::Devanagari);
    let is_beyond_guess = !is_known_to_whichlang(second.lang()) && second.confidence() >= SURE;
    let code =
        if !is_shared_script || is_beyond_guess { second.lang().code() } else { guess.three_letter_code() };
    CODES.split(' ').find_map(|pair| pair.strip_prefix(code)?.strip_prefix(':'))
}

/// A quick test, which a few posts in other languages pass too.
pub fn looks_english(text: &str) -> bool {
    let prose =
        text.split(' ').filter(|word| !word.starts_with(['@', '#', '$']) && !word.starts_with("http"));
    let prose: Vec<&str> = prose.take(30).collect();
    is_plainly_english(prose.iter().copied())
        || whichlang::detect_language(&prose.join(" ")) == whichlang::Lang::Eng
}

/// Whether two or more of these words in lower case are English stop words, and no other language has more.
fn is_plainly_english<'a>(words: impl Iterator<Item = &'a str>) -> bool {
    matches!(likeliest_language(words.map(Word::of)), ("en", 2..))
}

fn is_known_to_whichlang(language: Lang) -> bool {
    whichlang::LANGUAGES.iter().any(|known| known.three_letter_code() == language.code())
}

/// The words that tell a text's language, in lower case. Hashtags count only where there is nothing
/// else, and Latin letters only where they are most of the text, as every language has English names.
fn words_of(text: &str) -> Vec<String> {
    let text = markup::clean(text);
    let mut words = lexemes(&text);
    words.retain(|lexeme| matches!(lexeme.kind, Kind::Word | Kind::Character));
    if words.iter().any(|word| !word.hashtag) {
        words.retain(|word| !word.hashtag);
    }
    let is_foreign = |word: &Lexeme| word.is_foreign(word.stem) || word.kind == Kind::Character;
    let bytes = |foreign| -> usize {
        words.iter().filter(|word| is_foreign(word) == foreign).map(|word| word.stem.len()).sum()
    };
    let is_mostly_foreign = bytes(true) >= bytes(false);
    words.retain(|word| is_foreign(word) == is_mostly_foreign);
    words.iter().map(|word| [word.stem, word.clitic].concat().to_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_posts_get_their_language() {
        let cases = [
            ("@ann can't wait for the weekend #TGIF https://t.co/x", "en"),
            ("Police arrest suspect after downtown shooting", "en"),
            ("no puedo creer que ya sea lunes otra vez #MondayMotivation", "es"),
            ("não acredito que já é segunda-feira de novo", "pt"),
            ("je n'arrive pas à croire qu'on est déjà lundi", "fr"),
            ("aku tidak percaya sekarang sudah hari senin lagi", "id"),
            ("nie mogę uwierzyć, że znowu jest poniedziałek", "pl"),
            ("Купил новый iPhone и очень доволен", "ru"),
            ("Не можу повірити, що знову понеділок і треба їхати", "uk"),
            ("لا أصدق أن اليوم هو الاثنين مرة أخرى", "ar"),
            ("新しいiPhone Proを買った", "ja"),
            ("我不敢相信又是星期一了", "zh"),
            ("또 월요일이라니", "ko"),
            ("วันจันทร์อีกแล้ว", "th"),
            ("ຂ້ອຍມັກກິນເຂົ້າ", "lo"),
        ];
        for (text, language) in cases {
            assert_eq!(detect_language(text), Some(language), "{text}");
        }
        assert_eq!(detect_language("@ann 123 😂 https://t.co/x"), None);
    }

    #[test]
    fn every_language_has_a_code_of_two_letters() {
        for language in Lang::all() {
            assert!(CODES.contains(&format!("{}:", language.code())), "{language}");
        }
    }
}
