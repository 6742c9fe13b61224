//! What each kind of target matches, and what it leaves to its contexts.

use std::convert::Infallible;

use super::*;
use crate::text::tests::random_text;
use crate::text::{TextDefaults, TextOptions};

fn analyzer(inflections: Option<&str>) -> Analyzer {
    let options = TextOptions { inflections: inflections.map(String::from), ..TextOptions::default() };
    Analyzer::new(&options.resolve(TextDefaults::default()).unwrap())
}

/// The numbers of the targets that a matcher finds in a text.
fn found(matcher: &Matcher, analyzer: &mut Analyzer, text: &str) -> Vec<u32> {
    let (mut tokens, mut found) = (Vec::new(), Vec::new());
    analyzer.analyze(text, &mut tokens);
    let table = analyzer.vocabulary();
    let starts = (0..tokens.len()).filter(|&at| matcher.may_start(tokens[at].index(), table));
    let Ok(()) = matcher.find(&tokens, starts, table, || Ok::<_, Infallible>(text), &mut found);
    found
}

/// Each case is a target, the posts that have it and the posts that do not, with ` ; ` between posts.
fn check(inflections: Option<&str>, cases: &[(&str, &str, &str)]) {
    let (mut analyzer, mut wrong) = (analyzer(inflections), Vec::new());
    for (target, with, without) in cases {
        let matcher = Matcher::new([(0, &Target::parse(target, &mut analyzer).unwrap())]);
        for (posts, has) in [(with, true), (without, false)] {
            let is_wrong = |text: &&str| found(&matcher, &mut analyzer, text).is_empty() == has;
            wrong.extend(
                posts.split(" ; ").filter(is_wrong).map(|text| format!("{target} in {text:?}: not {has}")),
            );
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn words_match_whatever_stands_beside_them() {
    check(
        None,
        &[
            ("5g", "a 5G mast", "a 4G mast"),
            ("ps5", "my #PS5", "my PS4"),
            ("web3", "Web3's fans", "the web"),
            ("at&t", "AT&T's network ; AT&amp;T", "at t"),
            ("love", "#love ; $LOVE ; love!", "@love ; lovely"),
            ("wi-fi", "Wi-Fi ; wi fi", "wifi"),
            ("new york", "New York's ; #new #york", "new 5 york"),
            ("🍎", "an🍎", "🍏"),
        ],
    );
}

#[test]
fn numbers_and_symbols_match_as_written() {
    check(
        None,
        &[
            (
                "covid-19",
                "COVID-19. ; #Covid‑19 ; covid-19-related ; covid-19's ; ＣＯＶＩＤ－１９",
                "covid ; covid 19 ; covid-190 ; covid-20",
            ),
            ("gpt-4", "GPT-4, then ; gpt-4-turbo", "gpt-4o ; gpt-4.5 ; chatgpt-4"),
            (
                "iphone 15",
                "iPhone  15 Pro ; iphone\n15 ; 新しいiPhone 15を",
                "iphone 14 ; iphone 150 ; iphone, 15",
            ),
            ("c++", "in C++. ; (c++) ; C++11 ; 学C++了 ; C/C++", "vitamin c ; c+ ; c ++ ; abc++"),
            ("c#", "C# is ; C#/.NET ; C#开发", "c #health"),
            (".net", "the .NET team ; C#/.NET", "net ; wait...net ; example.net"),
            ("9/11", "after 9/11, ; #9/11 ; ٩/١١", "19/11 ; 1/9/11 ; 9/11/2021 ; 9 11 ; 9/110"),
            ("100", "100% ; $100", "100,000 ; 1,100 ; 1000 ; 100.5"),
            ("1,000", "1,000 times", "1,000,000"),
            ("4k", "in 4K", "14k ; 4 k"),
            ("yahoo!", "Yahoo!!! news", "yahoo"),
            ("node.js", "Node.js 20", "node js"),
            ("booking.com", "on Booking.com's site", "booking ; mybooking.com"),
            ("disney+", "Disney+ has", "Disney has + more"),
            (":)", "nice :)", "nice :("),
            ("코로나19", "코로나19가 끝났다", "코로나가"),
        ],
    );
}

#[test]
fn tags_and_handles_match_only_those() {
    check(
        None,
        &[
            ("#love", "#LOVE! ; “#love” ; #a#love ; ＃love", "love ; #lovely ; $love ; @love"),
            ("#2020", "bye #2020", "bye 2020"),
            ("#東京", "#東京 です ; #東京#", "東京 ; #東京オリンピック"),
            ("$ALL", "bought $all. ; $AAPL$ALL ; 买$ALL了", "we all went ; #all ; $ALLY ; $ all"),
            ("$brk.b", "$BRK.B rose", "$BRK.A"),
            (
                "@acme",
                ".@Acme: hi ; @acme's ; @acme’s ; “@acme” ; ＠acme ; @acme-great job ; @acme.Thanks ; @acmeさん",
                "acme ; #acme ; @acme_help ; @acme.bsky.social ; me@acme.com ; @my-acme.bsky.social ; https://x.com/@acme",
            ),
            ("@my-cat.bsky.social", "hi @my-cat.bsky.social.", "@cat.bsky.social"),
            ("r/cars", "see /r/cars", "cars ; r/carsales"),
        ],
    );
}

#[test]
fn a_star_matches_by_prefix() {
    check(
        None,
        &[
            ("vaccin*", "Vaccines ; #vaccinated ; vaccin", "unvaccinated ; vacc ; @vaccine"),
            ("climate chang*", "climate changes", "climate ; changes"),
            ("#vote*", "#VoteBlue", "voters"),
            ("@acme*", "@acme_help ; @acme", "acme"),
            ("gpt-4*", "gpt-4o ; gpt-4", "gpt-3"),
            ("sars-*", "SARS-CoV", "sars"),
            ("вакцин*", "Вакцинация", "вакса"),
            ("研究*", "他是研究生", "研"),
        ],
    );
}

#[test]
fn ordinary_spellings_are_one_word() {
    check(
        None,
        &[
            ("أسد", "اسد ; أَسَد ; أســد", "أسود"),
            ("مدرسة", "مدرسه", "مدرس"),
            ("ایران", "ايران ; إيران", "ایرانی"),
            ("کتاب", "كتاب", "كاتب"),
            ("שלום", "שָׁלוֹם", "שלם"),
            ("ёлка", "ЕЛКА", "белка"),
            ("замок", "за́мок", "замка"),
            ("мой", "МОЙ", "мои"),
            ("KIRMIZI", "kırmızı ; Kırmızı", "kirmiz"),
            ("İzmir", "izmir ; IZMIR ; İZMİR'de", "izmirli"),
            ("οδός", "ΟΔΟΣ ; Οδός ; ὁδός", "οδοί"),
            ("țară", "ţară", "tara"),
            ("año", "AÑO ; an\u{303}o", "ano"),
        ],
    );
}

#[test]
fn an_unspaced_target_starts_and_ends_with_a_word() {
    check(
        None,
        &[
            ("アップル", "今日はアップルの新製品を見た", "パイナップルとアップルパイ"),
            ("りんご", "あのりんごを食べた", "りんどう"),
            ("橋", "大きな橋を渡る", "橋梁を渡る"),
            ("京都", "京都に行きました", "東京都に住んでいます"),
            ("消しゴム", "消しゴムを買った", "ゴムを消した"),
            ("香蕉", "我喜欢吃苹果和香蕉", "香，蕉"),
            ("服务", "产品和服务", "衣服务必洗干净"),
            ("苹果手机", "苹果手机很贵", "苹果，手机"),
            ("花", "这朵花很美", "我爱吃花生"),
            ("蘋果", "我喜歡吃蘋果", "如果"),
            ("iPhone", "新しいiPhoneを買った", "iPhoneX"),
            ("ตา", "เจ็บตาข้างซ้าย", "เดินตามเพื่อนไป ; ต้นไม้ตายแล้ว"),
            ("ร้านอาหาร", "ไปร้านอาหารกัน", "ร้านกาแฟ"),
            ("ມັກ", "ຂ້ອຍມັກກິນເຂົ້າ", "ຂ້ອຍກິນເຂົ້າ"),
            ("ខ្ញុំ", "ខ្ញុំចូលចិត្តញ៉ាំបាយ", "ចូលចិត្ត"),
            ("စာ", "စာ ရေးတယ်", "ထမင်းစားတယ်"),
        ],
    );
}

#[test]
fn a_korean_target_matches_with_its_particles() {
    check(
        None,
        &[
            (
                "사과",
                "사과를 먹었다 ; 사과 ; 사과에서는 ; 사과들이 ; #사과 ; 사과입니다",
                "사과나무 ; 풋사과를 ; 사과문",
            ),
            ("배", "배가 고프다 ; 배를 탔다 ; 배로", "배우 ; 배추를 ; 선배가 ; 배달 ; 배은"),
            ("눈", "눈이 온다 ; 눈으로", "눈물이 ; 눈가"),
            ("서울", "서울로 ; 서울에서", "서울대"),
        ],
    );
}

#[test]
fn inflected_forms_match_on_request() {
    check(None, &[("ключ", "ключ", "ключом"), ("bank", "bank", "banks")]);
    check(
        Some("true"),
        &[
            ("ключ", "ключом ; ключей ; Ключами", "включи ; ключица"),
            ("замок", "замка ; замками", "замер"),
            ("канал", "канала ; каналы ; каналом", "канат"),
            ("пытка", "пыток ; пыткой", "пытался"),
            ("universe", "universes", "university ; universal"),
            ("run", "runs ; running", "runner"),
            ("city", "cities", "citing"),
            ("woman", "women", "womb"),
            ("كتاب", "الكتاب ; بالكتاب", "كاتب"),
            ("#bank", "#bank", "#banks"),
        ],
    );
    check(Some("es"), &[("banco", "bancos", "bando"), ("ключ", "ключом", "клюв")]);
    check(Some("de"), &[("bank", "Banken ; Bänke", "Bankett")]);
    check(Some("tr"), &[("ışık", "ışıklar ; ışığı", "iş"), ("kitap", "kitabı ; kitapları", "kira")]);
}

/// A post's tokens as a context of the target: `[word]` is the target, and `(word)` is not kept.
fn marked(target: &Target, analyzer: &mut Analyzer, text: &str) -> String {
    let mut tokens = Vec::new();
    analyzer.analyze(text, &mut tokens);
    let (ends, table) = ([tokens.len() as u32], analyzer.vocabulary());
    target.mark(&mut tokens, &ends, table);
    let show = |token: &Token| match (table.surface(token.index()), token.is(Token::TARGET), token.kept()) {
        (word, true, false) => format!("[{word}]"),
        (word, false, false) => format!("({word})"),
        (word, _, true) => word.to_owned(),
    };
    tokens.iter().map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn no_form_of_a_target_is_a_context_word() {
    let analyzer = &mut analyzer(None);
    for (target, text, expected) in [
        ("vaccin*", "vaccines help vaccination", "[vaccines] help [vaccination]"),
        ("covid-19", "bad COVID-19 wave", "bad [covid] [0] wave"),
        ("ключ", "ключ двери ключом", "[ключ] двери (ключом)"),
        ("사과", "사과를 주스 사과가", "[사과를] 주스 [사과가]"),
        ("苹果手机", "苹果手机价格", "[苹果] [手机] 价格"),
    ] {
        assert_eq!(marked(&Target::parse(target, analyzer).unwrap(), analyzer, text), expected);
    }
    for (name, text, expected) in [
        ("замок", "стены замка и замки", "стены [замка] (и) [замки]"),
        ("bank.n", "river banks", "river [banks]"),
        ("bank.n", "banking bank", "banking [bank]"),
        ("iphone 15", "new iPhone case", "new [iphone] case"),
    ] {
        assert_eq!(marked(&Target::of_column(name, analyzer), analyzer, text), expected);
    }
}

#[test]
fn a_target_that_would_match_something_else_is_refused() {
    for (target, cause) in [
        ("apple|", "an empty form"),
        ("\u{200b}", "an empty form"),
        ("*", "may only end"),
        ("*ing", "may only end"),
        ("covid* 19", "may only end"),
        ("apple,pear", "looks like a list"),
    ] {
        let error = Target::parse(target, &mut analyzer(None)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// The index and the needles are only shortcuts to trying every form at every token.
#[test]
fn the_matcher_finds_what_trying_every_target_finds() {
    let (mut random, mut analyzer) = (fastrand::Rng::with_seed(1), analyzer(Some("true")));
    let texts: Vec<String> = (0..300).map(|_| random_text(&mut random)).collect();
    let mut targets = Vec::new();
    for word in texts.iter().filter_map(|text| text.split_whitespace().find(|word| word.len() < 10)) {
        targets.extend(Target::parse(&format!("{word}{}", ["", "", "*"][random.usize(..3)]), &mut analyzer));
    }
    let matcher = Matcher::new((0..).zip(&targets));
    let mut matches = 0;
    for text in &texts {
        let (found, mut tokens) = (found(&matcher, &mut analyzer, text), Vec::new());
        analyzer.analyze(text, &mut tokens);
        let (table, spelled) = (analyzer.vocabulary(), NormalText::new(text));
        let is_there = |form: &Form| {
            let has_tokens = (0..=tokens.len()).any(|at| form.length_at(&tokens[at..], table).is_some());
            let Some(literal) = &form.literal else { return has_tokens };
            // Without tokens, a form is found only where it is written in its normal spelling.
            let has_needle = crate::text::clean(text).to_ascii_lowercase().contains(literal.needle());
            has_tokens && literal.find(&spelled).is_some() && (has_needle || !form.patterns.is_empty())
        };
        let expected = (0..).zip(&targets).filter(|(_, target)| target.forms.iter().any(is_there));
        assert_eq!(found, expected.map(|(number, _)| number).collect::<Vec<u32>>(), "{text:?}");
        matches += found.len();
    }
    assert!(matches > texts.len());
}
