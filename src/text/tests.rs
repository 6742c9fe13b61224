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
        ("2016 3.5 1,000 $5 10:30pm 21st 80s ２０ 1️⃣ #2016", ""),
        ("@apple .@apple: @a_b's @me@host.example ＠apple “@apple pie", "pie"),
        ("https://t.co/apple HTTP://X.ORG/a?b=c pie,http://a.example/b", "pie"),
        ("apple.com www.apple.de pic.twitter.com/apple bit.ly/x me@apple.example", ""),
        ("grass.Plain/simple U.S/Mexico", "grass plain simple u.s mexico"),
        ("seehttps://t.co/x…here", "see here"),
        (":D ;-p :) xD XDDD o_O T_T o.O <3", ""),
        ("apple🍎pie 😂😂 👩🏾‍🌾 🇵🇹🇮🇹 ❤️ ❤ Apple™", "apple 🍎 pie 😂 😂 👩‍🌾 🇵🇹 🇮🇹 ❤ ❤ apple"),
        (
            "ａｐｐｌｅ 𝐀𝐩𝐩𝐥𝐞 ﬁsh cafe\u{301} CAFÉ Straße ap\u{ad}ple",
            "apple apple fish café café strasse apple",
        ),
        ("Привет,\u{a0}МИР! «Ёлка» ΟΔΟΣ", "привет мир ёлка οδοσ"),
        ("आम का पेड़। जमीन", "आम का पेड़ जमीन"),
        ("今日はｱｯﾌﾟﾙの新製品", "今 今日 日 は アップル の 新 新製 製 製品 品"),
        ("", ""),
    ];
    for (text, expected) in cases {
        assert_eq!(surfaces(text).join(" "), expected, "{text}");
    }
}

#[test]
fn a_target_in_unspaced_text_is_a_run_of_its_tokens() {
    let cases = [
        ("アップル", "今日はアップルの新製品を見た", true),
        ("アップル", "パイナップルとアップルパイ", false),
        ("りんご", "あのりんごを食べた", true),
        ("橋", "大きな橋梁を渡る", true),
        ("苹果", "我喜欢吃苹果和香蕉", true),
        ("目的", "他的目的是什么", true),
        ("苹果", "苹，果", false),
        ("iPhone", "新しいiPhoneを買った", true),
        ("사과", "나는 사과를 먹었다", true),
        ("ข้าว", "ฉันกินข้าวแล้ว", true),
    ];
    for (target, text, found) in cases {
        let target = surfaces(target);
        assert_eq!(surfaces(text).windows(target.len()).any(|run| run == target), found, "{text}");
    }
}

#[test]
fn flags_tell_how_a_word_is_written_and_keep_it_once() {
    let tokens = read(&mut Analyzer::new(&reading(TextOptions::default())), "#Apple apple The Яблоко “#pie”");
    let (kept, capital, hashtag) = (Token::KEPT, Token::CAPITAL, Token::HASHTAG);
    let flags: Vec<u32> = tokens.iter().map(|token| token.2).collect();
    assert_eq!(flags, [kept | capital | hashtag, 0, capital, kept | capital, kept | hashtag]);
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
        ("我的苹果很甜", "苹果 甜"),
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

/// Text made to meet every rule at every offset of a block.
pub fn random_text(random: &mut fastrand::Rng) -> String {
    const PARTS: &str = "a D h H s l x X I i \u{307} ｘ 7 _ . . ' ’ @ @ # & : ; - / / :// http https com www the die und nicht Bank banks \
        internationalisation ! ) \" \0 \x7f é É \u{301} \u{200d} \u{fe0f} … “ 😂 🇵 🏾 я Я 的 苹 果 の ア ー ก ้ ＃ ＠ ﷺ \u{a0}";
    let parts: Vec<&str> = PARTS.split(' ').collect();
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
    let (lexemes, stop) = (lexemes(text), StopList::new(None));
    let mut post = Vec::new();
    for (lexeme, tag) in lexemes.iter().zip(reading.tagger().tag_lexemes(&lexemes)) {
        let surface = lexeme.spelling();
        let unwanted = reading.tags.is_some_and(|tags| !tags.with_possessives().contains(tag));
        let reasons =
            stop.reasons(&surface, Word::of(&surface)).with(Reasons::ALWAYS, lexeme.kind == Kind::Character);
        let reasons = reasons.with(Reasons::TAG, unwanted && !lexeme.is_foreign(&surface));
        post.extend(lexeme.kind.is_token().then_some((lexeme, surface, reasons)));
    }
    let (rule, mut seen) = (stop.rule(post.iter().map(|token| token.2)), WordSet::new());
    let flagged = post.into_iter().map(|(lexeme, surface, reasons)| {
        assert!(!surface.is_empty() && !surface.contains(' '), "{text:?}");
        let kept = rule.passes(reasons) && seen.insert(Word::of(&surface));
        let flags =
            [(kept, Token::KEPT), (lexeme.capital(), Token::CAPITAL), (lexeme.hashtag, Token::HASHTAG)];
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
        (Some(1), Word(0x1264693ae9871c67)),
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
