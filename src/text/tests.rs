//! What users see of the analyzer, and its agreement with a reading that caches nothing.

use super::lexeme::lexemes;
use super::stopwords::{Reasons, StopList};
use super::*;

fn reading(options: TextOptions) -> Reading {
    options.resolve(TextDefaults::default()).unwrap()
}

fn pos(tags: &str, lemmas: bool) -> Reading {
    reading(TextOptions { tags: Some(tags.into()), lemmas: Some(lemmas), ..TextOptions::default() })
}

/// Each token's surface, the word that it counts as, and its flags.
fn read(analyzer: &mut Analyzer, text: &str) -> Vec<(String, String, u32)> {
    let mut tokens = Vec::new();
    analyzer.analyze(text, &mut tokens);
    let Vocabulary { surfaces, lemmas, .. } = analyzer.vocabulary();
    let counted = if lemmas.is_empty() { surfaces } else { lemmas };
    let spell = |token: &Token| {
        (surfaces.get(token.index()).into(), counted.get(token.index()).into(), token.flags())
    };
    tokens.iter().map(spell).collect()
}

fn surfaces(text: &str) -> Vec<String> {
    read(&mut Analyzer::new(&reading(TextOptions::default())), text)
        .into_iter()
        .map(|token| token.0)
        .collect()
}

fn kept(reading: &Reading, text: &str) -> String {
    let tokens = read(&mut Analyzer::new(reading), text).into_iter();
    tokens.filter(|token| token.2 & Token::KEPT != 0).map(|token| token.1).collect::<Vec<_>>().join(" ")
}

#[test]
fn text_splits_into_these_tokens() {
    let cases = [
        ("Milan's #milan MILAN’S #MilanFashion #a#b", "milan milan milan milanfashion a b"),
        ("don't DON’T who's shouldn't've O'Brien 'quoted'", "don't don't who shouldn't o'brien quoted"),
        ("l'orange d’été dell'Italia c'mon İstanbul'da", "l' orange d' été dell' italia c'mon istanbul"),
        (
            "well-known and/or note:pear end.Start wait…what",
            "well known and or note pear end start wait what",
        ),
        (
            "$AAPL mp3 B52 3D AT&T U.S. rock&roll _very_ #big_data",
            "aapl mp3 b52 3d at&t u.s rock roll very big_data",
        ),
        ("2016 3.5 1,000 $5 10:30pm 21st 80s ２０ 1️⃣ #2016", "0 0 0 0 0 0 0 0 0 0 0 0"),
        ("@apple .@apple: @a_b's @me@host.example ＠apple “@apple pie", "pie"),
        ("https://t.co/apple HTTP://X.ORG/a?b=c pie,http://a.example/b", "pie"),
        ("apple.com www.apple.de pic.twitter.com/apple bit.ly/x me@apple.example", ""),
        ("grass.Plain/simple U.S/Mexico", "grass plain simple u.s mexico"),
        ("seehttps://t.co/x…here", "see here"),
        (":D ;-p :) xD XDDD o_O T_T o.O <3", "0"),
        ("apple🍎pie 😂😂 👩🏾‍🌾 🇵🇹🇮🇹 ❤️ ❤ Apple™", "apple 🍎 pie 😂 😂 👩‍🌾 🇵🇹 🇮🇹 ❤ ❤ apple"),
        (
            "ａｐｐｌｅ 𝐀𝐩𝐩𝐥𝐞 ﬁsh cafe\u{301} CAFÉ Straße ap\u{ad}ple",
            "apple apple fish café café strasse apple",
        ),
        ("Привет,\u{a0}МИР! «Ёлка» ΟΔΟΣ", "привет мир елка οδοσ"),
        ("आम का पेड़। जमीन", "आम का पेड़ जमीन"),
        ("今日はｱｯﾌﾟﾙの新製品", "今日 は アップル の 新 製品"),
        ("น้ำปลากับต้มยำ 사과를 먹었다", "น้ำปลา กับ ต้มยำ 사과를 먹었다"),
        ("", ""),
    ];
    for (text, expected) in cases {
        assert_eq!(surfaces(text).join(" "), expected, "{text}");
    }
}

#[test]
fn markup_and_escapes_are_not_words() {
    let cases = [
        ("hi @my-jaguar.bsky.social, @bob@red-panda.example. me@red-panda.example", "hi"),
        ("@acme-great job @acme-thanks.Bye", "great job thanks bye"),
        ("one&#x200B;two&amp;nbsp;three don&amp;#39;t R&D;", "one two three don't r&d"),
        ("![gif](giphy|l0Ab|downsized) [the manual](/r/cars/wiki) [VIDEO](funny)", "the manual video funny"),
        ("r/cars /u/some\\_user (u/a-b-c) w/the and/or u/me", "w the and or u me"),
        (
            "a<U+0001F602>b <U+1F602> caf<e9> caf<U+00E9> it<e2><80><99>s <b> <U+>",
            "a 😂 b 😂 café café it b u",
        ),
        ("<ed><U+00A0><U+00BD><ed><U+00B8><U+0082> <f0><U+009F><U+0098><U+0082> <ed><a0><bd>", "😂 😂"),
        (
            r"pie\u002capple \ud83c\udf4e \U0001f34e don\u2019t one\\ntwo\r\nthree",
            "pie apple 🍎 🍎 don't one two three",
        ),
        (r"b'Good\napple \xf0\x9f\x8d\x8e \xe2\x80\x9cit\'s \xf0\x9f'", "good apple 🍎 it"),
        (r#"b"Plain words""#, "plain words"),
        (r"b'day this\that \m/ \xyz \u12 ¯\_(ツ)_/¯ \U00110000", "day this that m xyz u12 ツ"),
        ("b'day wishes", "b'day wishes"),
    ];
    for (text, expected) in cases {
        assert_eq!(surfaces(text).join(" "), expected, "{text}");
    }
}

#[test]
fn a_reading_of_the_first_revision_gives_the_tokens_that_it_gave() {
    let (reading, mut random) = (Reading { revision: 1, ..pos("N^V#", true) }, fastrand::Rng::with_seed(3));
    let mut analyzer = Analyzer::new(&reading);
    let mut tokens: Vec<_> =
        (0..500).map(|_| read(&mut analyzer, &random_text_of(PARTS, &mut random))).collect();
    tokens.iter_mut().flatten().for_each(|token| token.2 &= !(Token::BREAK | Token::UPPER));
    let digest = Word::of(&serde_json::json!([tokens, reading.tagger().fingerprint()]).to_string());
    assert_eq!(digest, Word(0x1264693ae9871c67));
}

#[test]
fn a_break_is_anything_between_words_but_space_or_a_hyphen() {
    let text =
        "one two, three four-five - six @ann seven… eight\u{a0}nine 😂 ten “eleven” 12 https://t.co/x end";
    for reading in [reading(TextOptions::default()), pos("N", false)] {
        let tokens = read(&mut Analyzer::new(&reading), text);
        let broken: Vec<_> =
            tokens.iter().filter(|token| token.2 & Token::BREAK != 0).map(|token| &*token.0).collect();
        assert_eq!(broken.join(" "), "one three six seven eight 😂 ten eleven 0 end");
    }
}

#[test]
fn flags_tell_how_a_word_is_written_and_keep_it_once() {
    let tokens = read(&mut Analyzer::new(&reading(TextOptions::default())), "#Apple apple THE Яблоко “#pie”");
    let (kept, capital, hashtag) = (Token::KEPT, Token::CAPITAL, Token::HASHTAG);
    let (upper, broken) = (Token::UPPER, Token::BREAK);
    let flags: Vec<u32> = tokens.iter().map(|token| token.2).collect();
    assert_eq!(
        flags,
        [kept | capital | hashtag | broken, 0, capital | upper, kept | capital, kept | hashtag | broken]
    );
}

#[test]
fn a_post_loses_the_stop_words_of_its_own_language() {
    let cases = [
        ("RT the war will die with my son's hat on Mars, fan", "war die son hat mars fan"),
        ("Man, son die: war hat", "man son die war hat"),
        ("Door size comment w/ Allen", "door size comment allen"),
        ("Los Angeles man wins car war", "angeles man wins car war"),
        ("Die Bank war nicht mehr da und hat zu", "bank"),
        ("Le chat et son maître sont dans l'avion, but marqué", "chat maître avion but marqué"),
        ("los gatos son muy grandes y no come", "gatos grandes come"),
        ("eu não gosto de manga", "gosto manga"),
        ("la pesca è molto buona", "pesca buona"),
        ("ik zit op de bank met een boek", "zit bank boek"),
        ("bu yüz çok güzel ve at", "yüz güzel at"),
        ("saya tidak suka apel yang itu", "suka apel"),
        ("это был замок на горе and the lake", "замок горе lake"),
        ("ذهب إلى السوق في الصباح", "ذهب السوق الصباح"),
        ("आम का पेड़ और आम आदमी", "आम पेड़ आदमी"),
        ("私はアップルの株を買った", "アップル 株 買"),
        ("我的苹果非常新鲜", "苹果 新鲜"),
        ("ฉันไม่ชอบมะนาวเลยครับ", "ชอบ มะนาว"),
        ("그리고 사과가 너무 비싸다", "사과가 비싸다"),
    ];
    for (text, expected) in cases {
        assert_eq!(kept(&reading(TextOptions::default()), text), expected);
    }
}

#[test]
fn chosen_stop_words_replace_the_vote() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}# the colours\r\nRED, \"Green\"\r\n\r\n").unwrap();
    let file = file.path().to_str().unwrap();
    let cases: [(&[&str], _); 4] = [
        (&["none"], "rt the red green war"),
        (&["DE"], "the red green"),
        (&[file], "rt the war"),
        (&["en", file], "war"),
    ];
    let options = |lists: &[&str]| TextOptions {
        stopwords: lists.iter().map(|&list| list.into()).collect(),
        ..TextOptions::default()
    };
    for (lists, expected) in cases {
        assert_eq!(kept(&reading(options(lists)), "RT the red green war"), expected);
    }
    let error = options(&["english"]).resolve(TextDefaults::default()).unwrap_err();
    assert!(error.to_string().contains("no such file or language"));
}

#[test]
fn the_tagger_keeps_the_named_parts_of_speech() {
    let text = "@user Milan's old banks quickly opened two new offices in Texas 😂 https://t.co/x";
    assert_eq!(kept(&pos("N^V#", false), text), "milan banks opened offices texas");
    assert_eq!(kept(&pos("n,^", true), text), "milan bank office texas");
    assert_eq!(kept(&pos("AE", false), text), "old new 😂");
    assert_eq!(kept(&pos("N", false), "I want to book a flight"), "flight");
    assert_eq!(kept(&pos("N", true), "I read a book about books"), "book");
    assert_eq!(kept(&pos("N", false), "it 's a bank , but we do n't like the fees ."), "bank fees");
    assert_eq!(kept(&pos("A", false), "los gatos son muy grandes"), "gatos grandes");
    assert_eq!(kept(&pos("A", false), "это старый замок"), "старый замок");
}

#[test]
fn a_reading_with_its_own_tagger_survives_both_stored_forms() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = TextOptions { tagger: Some(file.path().into()), ..TextOptions::default() };
    let mut bytes = tagger::Tagger::built_in().file().to_vec();
    std::fs::write(&file, &bytes).unwrap();
    let own = reading(options.clone());
    assert_eq!(serde_json::from_slice::<Reading>(&serde_json::to_vec(&own).unwrap()).unwrap(), own);
    assert_eq!(bincode::deserialize::<Reading>(&bincode::serialize(&own).unwrap()).unwrap(), own);

    bytes[5_000] ^= 1;
    std::fs::write(&file, &bytes).unwrap();
    assert!(options.resolve(TextDefaults::default()).unwrap_err().to_string().contains("damaged"));
}

const PARTS: &str = "a D h H s l x X I i \u{307} ｘ 7 _ . . ' ’ @ @ # & : ; - / / :// http https com www the die und nicht Bank banks \
    internationalisation ! ) \" \0 \x7f é É \u{301} \u{200d} \u{fe0f} … “ 😂 🇵 🏾 я Я 的 苹 果 の ア ー ก ้ ＃ ＠ ﷺ \u{a0}";
const MORE_PARTS: &str = r"\ \n \u00e9 \xf0 <U+0020> <ed> < > &amp; ]( r/ u - b' $ + ё ı أ ά 사 를 น้ำ ‐";

/// Text made to meet every rule at every offset of a block.
pub fn random_text(random: &mut fastrand::Rng) -> String {
    // Markup sends a block to the plain loop, so half of the texts have little of it.
    let parts = if random.bool() { PARTS.to_owned() } else { [PARTS, MORE_PARTS].join(" ") };
    random_text_of(&parts, random)
}

fn random_text_of(parts: &str, random: &mut fastrand::Rng) -> String {
    let parts: Vec<&str> = parts.split(' ').collect();
    let spaces = random.u8(0..120);
    let part = |_| {
        if random.u8(..) < spaces {
            [" ", "\n"][random.usize(..2)]
        } else {
            parts[random.usize(..parts.len())]
        }
    };
    (0..parts.len() + usize::from(spaces % 3) * 30).map(part).skip(usize::from(spaces % 61)).collect()
}

/// What [`read`] gives without lemmas, a lexeme at a time and with nothing remembered.
fn read_plainly(reading: &Reading, text: &str) -> Vec<(String, String, u32)> {
    let text = &*clean(text);
    let (lexemes, stop) = (lexemes(text), StopList::new(None, Rules::Current));
    let is_letter = |byte: Option<u8>| {
        byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 128)
    };
    let (mut post, mut broken) = (Vec::new(), true);
    for (lexeme, tag) in lexemes.iter().zip(reading.tagger().tag_lexemes(&lexemes)) {
        let (before, after) = text.split_at(lexeme.range_in(text).start);
        let is_dash = lexeme.stem == "-"
            && !(is_letter(before.bytes().last()) && is_letter(after.as_bytes().get(1).copied()));
        broken |= lexeme.breaks() || is_dash;
        if !lexeme.kind.is_token(Rules::Current) {
            continue;
        }
        let surface = if lexeme.kind == Kind::Number { Word::NUMBER.into() } else { lexeme.spelling() };
        let unwanted = reading.tags.is_some_and(|tags| !tags.with_possessives().contains(tag));
        let reasons = stop.reasons(&surface, Word::of(&surface));
        let reasons = reasons.with(Reasons::ALWAYS, matches!(lexeme.kind, Kind::Character | Kind::Number));
        let reasons = reasons.with(Reasons::TAG, unwanted && !lexeme.is_foreign(&surface));
        post.push((lexeme, surface, reasons, std::mem::replace(&mut broken, lexeme.breaks())));
    }
    let (rule, mut seen) = (stop.rule(post.iter().map(|token| token.2)), WordSet::new());
    let flagged = post.into_iter().map(|(lexeme, surface, reasons, broken)| {
        assert!(!surface.is_empty() && !surface.contains(' '), "{text:?}");
        let flags = [
            (rule.passes(reasons) && seen.insert(Word::of(&surface)), Token::KEPT),
            (lexeme.capital(), Token::CAPITAL),
            (lexeme.upper(), Token::UPPER),
            (lexeme.hashtag, Token::HASHTAG),
            (broken, Token::BREAK),
        ];
        (surface.clone(), surface, flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum())
    });
    flagged.collect()
}

#[test]
fn tokens_depend_on_the_text_alone() {
    let mut random = fastrand::Rng::with_seed(2);
    for reading in [reading(TextOptions::default()), pos("N^V#", false)] {
        let mut analyzer = Analyzer::new(&reading);
        for _ in 0..4_000 {
            let text = random_text(&mut random);
            assert_eq!(read(&mut analyzer, &text), read_plainly(&reading, &text), "{text:?}");
            if random.u16(..1_000) == 0 {
                analyzer.take_vocabulary();
            }
        }
    }
}

#[test]
fn what_stands_before_a_link_is_no_empty_word_and_changes_no_later_post() {
    assert_eq!(surfaces("see #bit.ly/abc now"), ["see", "now"]);
    let reading = pos("N^V#", false);
    let mut analyzer = Analyzer::new(&reading);
    for mark in (b'!'..=b'~').map(char::from) {
        for text in [format!("see {mark}bit.ly/abc now"), format!("see {mark} now")] {
            assert_eq!(read(&mut analyzer, &text), read(&mut Analyzer::new(&reading), &text), "{text:?}");
        }
    }
}

#[test]
fn every_character_is_read_alike_with_and_without_the_memo() {
    let reading = reading(TextOptions::default());
    let mut analyzer = Analyzer::new(&reading);
    for letter in '\0'..='\u{1ffff}' {
        let text = format!("{letter} A{letter} a{letter} #{letter}'s");
        assert_eq!(read(&mut analyzer, &text), read_plainly(&reading, &text), "{letter:?}");
    }
}

#[test]
fn a_change_to_the_tokens_comes_with_a_new_revision() {
    let (reading, mut random) = (pos("N^V#", true), fastrand::Rng::with_seed(3));
    let mut analyzer = Analyzer::new(&reading);
    let tokens: Vec<_> = (0..500).map(|_| read(&mut analyzer, &random_text(&mut random))).collect();
    let digest = Word::of(&serde_json::json!([tokens, reading.tagger().fingerprint()]).to_string());
    let revision = reading.settings()["tokeniser"].as_u64();
    assert_eq!(
        (revision, digest),
        (Some(2), Word(10184646393934833183)),
        "raise REVISION, so that stored tokens are redone"
    );
}

#[test]
fn a_word_is_kept_again_after_the_post_counter_wraps() {
    let (mut analyzer, mut tokens) = (Analyzer::new(&reading(TextOptions::default())), Vec::new());
    for post in 0..=2 * u32::from(u16::MAX) {
        analyzer.analyze(if post % u32::from(u16::MAX) == 0 { "rare" } else { "common" }, &mut tokens);
    }
    assert!(tokens.iter().all(|token| token.kept()));
}

/// Quadratic work on any of these would take hours.
#[test]
fn huge_posts_of_one_repeated_part_are_read() {
    let cases = [
        ("a", 0),
        ("!", 0),
        ("#", 0),
        ("@", 0),
        ("h", 0),
        (":/", 0),
        ("\u{301}", 0),
        ("e\u{301}", 0),
        ("👩\u{200d}", 0),
        ("a.", 0),
        ("ab.", 1),
        ("ab/", 1),
        ("ab&c", 1),
        ("#ab", 1),
        ("ab…", 1),
        ("🇵🇹", 1),
        ("の", 1),
        ("苹果", 1),
        ("ตา", 1),
        ("\\", 0),
        ("\\n", 0),
        ("&", 0),
        ("](", 0),
        ("@-", 0),
        ("ア", 0),
    ];
    let mut analyzer = Analyzer::new(&pos("N", true));
    for (part, tokens_each) in cases {
        let mut tokens = Vec::new();
        analyzer.analyze(&part.repeat(200_000), &mut tokens);
        assert_eq!(tokens.len() / 200_000, tokens_each, "{part:?}");
    }
    let different: Vec<String> = (0..100_000).map(|number| format!("w{number}")).collect();
    assert_eq!(kept(&reading(TextOptions::default()), &different.join(" ")), different.join(" "));
}
