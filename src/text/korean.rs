//! Korean writes a noun and its particles as one word: 사과, 사과를, 사과에서는.
//!
//! Whether a last syllable is a particle cannot be told from the word alone (사과 ends as if with
//! 과, "and"), so the tokeniser leaves words whole, and a target looks for particles after itself.

/// What the syllable before a particle must end in. Many particles have one form for each.
#[derive(Clone, Copy)]
enum After {
    Any,
    Consonant,
    Vowel,
    /// A vowel or ㄹ.
    VowelOrL,
}

/// The particles and forms of the copula that follow a noun or its plural in 들.
const PARTICLES: [(After, &str); 4] = [
    (
        After::Any,
        "의 에 에서 에게 에게서 에겐 에선 엔 께 께서 한테 한테서 도 만 까지 부터 보다 처럼 만큼 마다 조차 마저 밖에 뿐 \
         대로 하고 끼리 입니다 입니까 인 인데 인가 인지 이다 임",
    ),
    (
        After::Consonant,
        "이 은 을 과 으로 으로서 으로써 이나 이랑 이라 이라고 이라는 이라도 이란 이며 이고 이야 이에요 이었다 이었어 이든 이면 이네 이지",
    ),
    (After::Vowel, "가 는 를 와 나 랑 라 라고 라는 라도 란 며 야 예요 였다 였어 든 다 네"),
    (After::VowelOrL, "로 로서 로써"),
];

/// The particles that may follow another, as in 에서는.
const SECOND_PARTICLES: &str = "은 는 도 만 의 이 가 을 를 부터 까지 요";

/// Whether `word` is `noun`, with or without particles.
pub fn is_form_of(word: &str, noun: &str) -> bool {
    let Some(ending) = word.strip_prefix(noun) else { return false };
    let (noun, ending) = match ending.strip_prefix('들') {
        Some(rest) => ("들", rest),
        None => (noun, ending),
    };
    ending.is_empty() || noun.chars().next_back().is_some_and(|last| is_particles(ending, last))
}

fn is_particles(ending: &str, last_syllable: char) -> bool {
    // Syllables are numbered so that this remainder is the final consonant: 0 for none, 8 for ㄹ.
    let consonant = u32::from(last_syllable).wrapping_sub(0xac00) % 28;
    let fits = |after| match after {
        After::Any => true,
        After::Consonant => consonant != 0,
        After::Vowel => consonant == 0,
        After::VowelOrL => consonant == 0 || consonant == 8,
    };
    let is_ending = |particle: &str| match ending.strip_prefix(particle) {
        None => false,
        Some("") => true,
        // Nothing follows the marks of subject, object, topic and owner: 배가 and 배의 end there.
        Some(_) if "이 가 은 는 을 를 의 도".split(' ').any(|last| last == particle) => false,
        Some(second) => SECOND_PARTICLES.split(' ').any(|known| known == second),
    };
    PARTICLES.iter().any(|&(after, particles)| fits(after) && particles.split(' ').any(is_ending))
}

/// A guess at a word without its particles. It keeps two syllables at least, as few nouns have one.
pub fn stem(word: &str) -> &str {
    let mut nouns = word.char_indices().skip(2).map(|(end, _)| &word[..end]);
    nouns.find(|noun| is_form_of(word, noun)).unwrap_or(word)
}
