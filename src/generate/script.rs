//! How a word's number becomes its spelling.

/// The letters that an archive is written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Script {
    /// Made-up words among English stop words.
    #[default]
    Latin,
    /// Made-up words among Russian stop words.
    Cyrillic,
    /// Kanji and katakana words joined by particles, with no spaces.
    Japanese,
}

/// Every script has this many syllables for ordinary words.
const SYLLABLES: u64 = 60;
/// A prime. Multiplying by it shuffles the words of one length, so neighbours do not look alike.
const SHUFFLE: u128 = 2_654_435_761;

/// A script's building blocks.
pub(super) struct Speller {
    /// The syllables of the shortest words, and of the others.
    syllables: [Vec<String>; 2],
    /// A syllable that only targets have, so that no other word equals or contains a target.
    target_mark: &'static str,
    /// What follows a word.
    joints: &'static [&'static str],
    /// Commonest first, each with what follows it.
    pub stop_words: Vec<String>,
    /// The code of the language that it imitates.
    pub language: &'static str,
}

impl Speller {
    pub fn new(script: Script) -> Speller {
        let spaced = |consonants: &str, vowels: &str, target_mark, stop_words: &str, language| {
            let with_vowels = |consonant| vowels.chars().map(move |vowel| format!("{consonant}{vowel}"));
            let syllables: Vec<String> = consonants.chars().flat_map(with_vowels).collect();
            let stop_words = stop_words.split(' ').map(|word| format!("{word} ")).collect();
            Speller {
                syllables: [syllables.clone(), syllables],
                target_mark,
                joints: &[" "],
                stop_words,
                language,
            }
        };
        let letters = |all: &str| all.chars().map(String::from).collect();
        match script {
            Script::Latin => {
                let stop_words = "the to a of and in is for i you on it that with this at my be are was";
                spaced("bdfgklmnprtv", "aeiou", "zo", stop_words, "en")
            }
            Script::Cyrillic => {
                let stop_words = "и в не на я что с он а как это по но к у из за от так же";
                spaced("бвгдклмнпрст", "аеиоу", "зо", stop_words, "ru")
            }
            Script::Japanese => Speller {
                syllables: [
                    letters(
                        "山川田花海空雨風雪星森林石金木水火土光音道町村国家店車電学校\
                         会社食飲茶米魚鳥犬猫春夏秋冬朝夜東西南北白黒赤青新古高安長語",
                    ),
                    letters(
                        "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホ\
                         マミムメモヤユヨラリルレロワガギグゲゴダデドバビブベボパピポ",
                    ),
                ],
                target_mark: "ゾ",
                joints: &["の", "は", "が", "を", "に", "と", "で", "も"],
                stop_words: "です、 この その ます。 これは という また それが"
                    .split(' ')
                    .map(String::from)
                    .collect(),
                language: "ja",
            },
        }
    }

    /// Appends word `number` and what follows it. No two numbers give the same word, and lower
    /// numbers give shorter ones.
    pub fn word(&self, number: u64, text: &mut Vec<u8>) {
        let (mut place, mut length, mut words_of_length) = (number, 2, SYLLABLES * SYLLABLES);
        while place >= words_of_length {
            (place, length, words_of_length) =
                (place - words_of_length, length + 1, words_of_length * SYLLABLES);
        }
        let mut digits = (u128::from(place + 1) * SHUFFLE % u128::from(words_of_length)) as u64;
        for _ in 0..length {
            text.extend(self.syllables[usize::from(length > 2)][(digits % SYLLABLES) as usize].bytes());
            digits /= SYLLABLES;
        }
        text.extend(self.joint(number).bytes());
    }

    /// The name of target `number`.
    pub fn target(&self, number: u64) -> String {
        let mut name = self.target_mark.as_bytes().to_vec();
        let number = number + SYLLABLES * SYLLABLES;
        self.word(number, &mut name);
        name.truncate(name.len() - self.joint(number).len());
        String::from_utf8(name).expect("whole syllables")
    }

    /// What follows word `number`.
    pub fn joint(&self, number: u64) -> &'static str {
        self.joints[number as usize & (self.joints.len() - 1)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_words_are_spelled_alike() {
        for script in [Script::Latin, Script::Cyrillic, Script::Japanese] {
            let speller = Speller::new(script);
            let spell = |number| {
                let mut word = Vec::new();
                speller.word(number, &mut word);
                word.truncate(word.len() - speller.joint(number).len());
                word
            };
            let words: hashbrown::HashSet<Vec<u8>> = (0..230_000).map(spell).collect();
            assert_eq!(words.len(), 230_000, "{script:?}");
        }
    }
}
