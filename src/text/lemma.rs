//! The singular of an English noun, by rules and lists.

use std::borrow::Cow;
use std::sync::LazyLock;

use hashbrown::HashMap;

/// Words in -s that are no plurals, or whose sense is not their singular's.
const INVARIANT: &str = "news mars paris texas series species means headquarters lens gas yes chaos atlas alias bias \
    canvas christmas xmas pancreas dallas vegas kansas arkansas thomas hamas athens wales naples brussels ethos \
    cosmos kudos diabetes measles herpes rabies clothes jeans pants scissors thanks odds whereabouts barracks \
    crossroads aids ios sas windows politics economics physics mathematics ethics athletics electronics genetics \
    statistics linguistics gymnastics analytics logistics dynamics olympics sometimes overseas \
    subspecies blues itunes";

/// Plurals that no rule gives.
const IRREGULAR: &str = "men:man women:woman children:child feet:foot teeth:tooth geese:goose mice:mouse lice:louse \
    oxen:ox criteria:criterion phenomena:phenomenon fungi:fungus cacti:cactus nuclei:nucleus stimuli:stimulus \
    alumni:alumnus indices:index matrices:matrix vertices:vertex appendices:appendix analyses:analysis \
    crises:crisis theses:thesis hypotheses:hypothesis diagnoses:diagnosis emphases:emphasis lives:life wives:wife \
    knives:knife leaves:leaf loaves:loaf thieves:thief halves:half calves:calf shelves:shelf wolves:wolf \
    selves:self elves:elf scarves:scarf hooves:hoof quizzes:quiz policemen:policeman firemen:fireman \
    chairmen:chairman spokesmen:spokesman businessmen:businessman gentlemen:gentleman fishermen:fisherman \
    gunmen:gunman congressmen:congressman grandchildren:grandchild";

/// Singulars that take a bare -s, though a rule would cut more or nothing.
const TAKE_S: &str = "movie cookie zombie selfie calorie rookie hippie hoodie brownie smoothie goalie prairie \
    freebie newbie genie indie veggie auntie aussie shoe toe foe canoe oboe woe hoe ache headache niche cache \
    moustache mustache avalanche cliche axe menu guru emu bureau plateau taxi ski safari bikini emoji alibi rabbi";

/// Singulars that take -es, though a rule would leave the e.
const TAKE_ES: &str =
    "bus gas virus bonus campus census status focus genius chorus circus lens atlas bias alias canvas";

static EXCEPTIONS: LazyLock<HashMap<Cow<str>, &str>> = LazyLock::new(|| {
    let suffixed =
        |words: &'static str, ending| words.split(' ').map(move |word| (Cow::from(word) + ending, word));
    let irregular = IRREGULAR.split(' ').filter_map(|pair| pair.split_once(':'));
    let regular = suffixed(INVARIANT, "").chain(suffixed(TAKE_S, "s")).chain(suffixed(TAKE_ES, "es"));
    regular.chain(irregular.map(|(plural, singular)| (plural.into(), singular))).collect()
});

/// The lemma of a word in its normal spelling, were it an English noun.
pub fn lemma(word: &str) -> Cow<'_, str> {
    if let Some(&singular) = EXCEPTIONS.get(word) {
        return singular.into();
    }
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    let less = |bytes| &word[..word.len() - bytes];
    if word.len() <= 3
        || !word.ends_with('s')
        || ends(&["ss", "us", "is"])
        || !word.bytes().all(|b| b.is_ascii_lowercase())
    {
        word.into()
    } else if word.len() > 4 && word.ends_with("ies") {
        Cow::from(less(3)) + "y"
    } else if ends(&["sses", "xes", "ches", "shes", "zzes", "oes"]) {
        less(2).into()
    } else {
        less(1).into()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn plurals_lose_their_endings_and_other_words_stay() {
        let plurals = "banks:bank cities:city ties:tie movies:movie classes:class boxes:box churches:church \
            headaches:headache heroes:hero shoes:shoe houses:house buses:bus wolves:wolf waves:wave women:woman \
            crises:crisis ideas:idea menus:menu topics:topic";
        for (plural, singular) in plurals.split(' ').filter_map(|pair| pair.split_once(':')) {
            assert_eq!(super::lemma(plural), singular);
        }
        for word in "news mars paris texas bus class series analysis politics gas bank mp3s cafés".split(' ')
        {
            assert_eq!(super::lemma(word), word);
        }
    }
}
