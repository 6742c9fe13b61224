//! The default method on small made-up corpora.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;

use super::*;
use crate::columns::Lists;
use crate::graph::Sample;
use crate::graph::tests::sample_of;
use crate::induce::thesaurus::{Classes, Lexicon, Profiles, Prose, StemVectors, Thesaurus};
use crate::induce::{Label, Model};
use crate::text::{Token, Word};

/// `posts` as a sample of the target `it`.
fn sample(posts: &[String]) -> Sample {
    let mut sample = sample_of(posts);
    for token in sample.posts.values.iter_mut().filter(|token| sample.words[token.index()] == Word::of("it"))
    {
        *token = Token::new(token.index(), Token::TARGET);
    }
    sample
}

/// The thesaurus of `posts`, counted in this many `parts`.
fn thesaurus(posts: &[String], parts: usize) -> Thesaurus {
    let corpus = sample_of(posts);
    let mut counts = vec![0; corpus.words.len()];
    corpus.posts.values.iter().for_each(|token| counts[token.index()] += i64::from(token.kept()));
    let lexicon = Lexicon::new(&corpus.words, &corpus.spellings, &counts, posts.len() as u64);
    let mut stems = Lists::default();
    for context in corpus.contexts() {
        stems.push(&context.kept().filter_map(|word| lexicon.id(word)).collect::<Vec<_>>());
    }
    let part = |first: usize| {
        let wanted: Vec<u16> = (first as u16..lexicon.stems() as u16).step_by(parts).collect();
        let prose = Prose::new(&corpus.words, corpus.posts.iter().skip(first).step_by(parts));
        (Profiles::count(&lexicon, &wanted, &stems, &vec![0; posts.len()]), prose)
    };
    let (profiles, prose): (Vec<_>, Vec<_>) = (0..parts).rev().map(part).unzip();
    let vectors = Arc::new(StemVectors::new(&lexicon, &profiles));
    Thesaurus { lexicon: Arc::new(lexicon), vectors, classes: Arc::new(Classes::new(&prose)) }
}

fn fit_with(posts: &[String], thesaurus: Thesaurus, options: &RefinedOptions) -> Model {
    let evidence = Evidence {
        graph: None,
        vectors: None,
        sample: Some(Arc::new(sample(posts))),
        thesaurus: Some(Arc::new(thesaurus)),
    };
    Refined::new(options, LoopOptions::default()).unwrap().induce(evidence).complete()
}

fn fit(posts: &[String]) -> Model {
    fit_with(posts, thesaurus(posts, 1), &RefinedOptions::default())
}

fn labels(model: &Model, posts: &[String]) -> Vec<Option<Label>> {
    sample(posts).contexts().map(|context| model.label(context, &mut Vec::new())).collect()
}

fn senses(model: &Model, posts: &[String]) -> Vec<usize> {
    labels(model, posts).iter().map(|label| label.expect("a label").sense).collect()
}

/// `count` posts on the `topics` in turn: five of a topic's 40 words, and three of 60 that all topics use.
fn posts_on(topics: &[&str], count: usize, random: &mut Rng) -> Vec<String> {
    let post = |index: usize| {
        let mut words: Vec<String> =
            (0..5).map(|_| format!("{}{}", topics[index % topics.len()], random.u8(..40))).collect();
        words.extend((0..3).map(|_| format!("any{}", random.u8(..60))));
        words.push("it".to_owned());
        random.shuffle(&mut words);
        words.join(" ")
    };
    (0..count).map(post).collect()
}

/// Asserts that posts on `topics` topics in turn have a sense for each topic.
fn assert_sense_per_topic(senses: &[usize], topics: usize) {
    assert_eq!(senses[..topics].iter().collect::<BTreeSet<_>>().len(), topics);
    let agreeing = senses.iter().enumerate().filter(|&(post, &sense)| sense == senses[post % topics]).count();
    assert!(agreeing * 100 >= senses.len() * 94, "{agreeing} of {}", senses.len());
}

#[test]
fn finds_as_many_senses_as_were_planted_and_labels_new_posts() {
    let random = &mut Rng::with_seed(1);
    for (topics, count) in [(2, 40), (2, 300), (3, 300), (5, 900)] {
        let topics = &["cat", "car", "os", "nfl", "jet"][..topics];
        let model = fit(&posts_on(topics, count, random));
        assert_eq!((model.senses.len(), &model.note), (topics.len(), &None));
        let found = senses(&model, &posts_on(topics, 200, random));
        assert_sense_per_topic(&found, topics.len());
        for (topic, &sense) in topics.iter().zip(&found) {
            let sense = &model.senses[sense];
            assert!(sense.words[..3].iter().all(|(word, _)| word.starts_with(topic)), "{sense:?}");
            assert!(!sense.medoids.is_empty());
        }
    }
}

/// The model of `posts` in a corpus that is mostly on other matters.
fn fit_in_archive(posts: &[String], random: &mut Rng) -> Model {
    let others =
        posts_on(&["os", "nfl", "pie", "gig", "tax", "bus", "cat", "jet", "ski"], 9 * posts.len(), random);
    let corpus: Vec<String> =
        others.iter().map(|post| post.replace("it", "")).chain(posts.to_vec()).collect();
    fit_with(posts, thesaurus(&corpus, 1), &RefinedOptions::default())
}

#[test]
fn topics_that_share_the_words_typical_of_the_target_are_one_sense() {
    let random = &mut Rng::with_seed(10);
    let mut posts = posts_on(&["cat", "ski", "jet"], 450, random);
    posts.iter_mut().for_each(|post| *post += &[(); 4].map(|()| format!(" own{}", random.u8(..40))).concat());
    let model = fit_in_archive(&posts, random);
    assert_eq!(model.senses.len(), 1);
    let topic_of = |post: usize| labels(&model, &posts[post..=post])[0].and_then(|label| label.topic);
    assert_eq!((0..3).filter_map(topic_of).collect::<BTreeSet<_>>().len(), 3);
    assert_eq!(labels(&model, &["bash it scripts".to_owned()]), [None]);
}

#[test]
fn a_rare_phrase_stays_whole_and_names_its_sense() {
    let random = &mut Rng::with_seed(11);
    let mut posts = posts_on(&["car"], 490, random);
    posts.extend(posts_on(&["gig"], 10, random).iter().map(|post| post.replace("it", "harrison it")));
    let model = fit_in_archive(&posts, random);
    let found = senses(&model, &[&posts[490..], &["car1 harrison it car2".to_owned()]].concat());
    assert!(found.iter().all(|&sense| model.senses[sense].name() == "harrison it"), "{:?}", model.senses);
    assert!(senses(&model, &posts[..490]).iter().filter(|&&sense| sense == found[0]).count() < 5);
}

#[test]
fn rare_unrelated_uses_are_one_mixed_sense_with_a_low_confidence() {
    let random = &mut Rng::with_seed(12);
    let mut posts = posts_on(&["cat", "jet"], 400, random);
    posts.extend(posts_on(&["os", "nfl", "pie", "gig", "tax", "bus"], 48, random));
    let model = fit_in_archive(&posts, random);
    assert_eq!(model.senses.iter().map(|sense| sense.mixed).collect::<Vec<_>>(), [false, false, true]);
    let in_mixed =
        |posts: &[String]| labels(&model, posts).into_iter().flatten().filter(|label| label.sense == 2);
    let confidences: Vec<f32> = in_mixed(&posts[400..]).map(|label| label.confidence).collect();
    assert!(
        confidences.len() >= 10 && confidences.iter().all(|&confidence| confidence < 0.7),
        "{confidences:?}"
    );
    assert_eq!(in_mixed(&posts[..400]).count(), 0);
}

#[test]
fn words_dealt_at_random_have_one_sense() {
    for seed in 0..10 {
        let posts = posts_on(&["cat"], 300, &mut Rng::with_seed(seed));
        let mut words: Vec<&str> = posts.iter().flat_map(|post| post.split(' ')).collect();
        Rng::with_seed(seed).shuffle(&mut words);
        let posts: Vec<String> = words.chunks(9).map(|words| words.join(" ")).collect();
        let model = fit(&posts);
        assert!(model.note.as_ref().is_some_and(|note| note.contains("by chance")), "seed {seed}");
        assert_eq!(senses(&model, &["unheard of".to_owned()]), [0]);
    }
}

#[test]
fn near_copies_do_not_become_a_sense() {
    let random = &mut Rng::with_seed(2);
    let real = posts_on(&["cat", "car"], 200, random);
    let mut posts = real.clone();
    posts.extend((0..600).map(|copy| format!("win big with it today click here now code{copy}")));
    random.shuffle(&mut posts);
    let model = fit(&posts);
    assert_eq!(model.senses.len(), 2);
    assert_sense_per_topic(&senses(&model, &real), 2);
    assert!(model.senses.iter().all(|sense| sense.words[0].0.starts_with("ca")), "{:?}", model.senses);
}

#[test]
fn the_corpus_links_posts_that_share_no_word() {
    let random = &mut Rng::with_seed(3);
    let posts: Vec<String> =
        (0..40).map(|post| format!("it {}{}", ["cat", "car"][post % 2], post / 2)).collect();
    let corpus = posts_on(&["cat", "car"], 1000, random);
    let two = RefinedOptions { senses: Some(2), ..RefinedOptions::default() };
    assert_sense_per_topic(&senses(&fit_with(&posts, thesaurus(&corpus, 1), &two), &posts), 2);
}

#[test]
fn the_number_of_senses_can_be_forced() {
    let random = &mut Rng::with_seed(4);
    for (topics, count) in [(&["cat"][..], 100), (&["cat", "car", "os"], 300), (&["cat", "car"], 20)] {
        let posts = posts_on(topics, count, random);
        for wanted in [1, 2, 5, 16] {
            let options = RefinedOptions { senses: Some(wanted), ..RefinedOptions::default() };
            let model = fit_with(&posts, thesaurus(&posts, 1), &options);
            assert_eq!(model.senses.len(), wanted);
            assert_eq!(senses(&model, &posts).iter().collect::<BTreeSet<_>>().len(), wanted, "{count} posts");
        }
    }
}

#[test]
fn granularity_gives_more_senses_or_fewer() {
    let random = &mut Rng::with_seed(5);
    let (broad, narrow) =
        (posts_on(&["cat", "car"], 400, random), posts_on(&["a", "b", "c", "d"], 400, random));
    let posts: Vec<String> =
        broad.iter().zip(&narrow).map(|(broad, narrow)| format!("{broad} {narrow}")).collect();
    let count = |granularity| {
        let options =
            RefinedOptions { granularity: Some(granularity), senses: None, ..RefinedOptions::default() };
        fit_with(&posts, thesaurus(&posts, 1), &options).senses.len()
    };
    assert!(matches!([Granularity::Normal, Granularity::Fine].map(count), [2, 3..=4]));
    let posts = posts_on(&["cat", "car", "os", "jet"], 300, random);
    let coarse =
        RefinedOptions { granularity: Some(Granularity::Coarse), senses: None, ..RefinedOptions::default() };
    assert!((2..4).contains(&fit_with(&posts, thesaurus(&posts, 1), &coarse).senses.len()));
}

#[test]
fn contradictory_options_are_refused() {
    for (senses, granularity) in [(0, None), (17, None), (2, Some(Granularity::Fine))] {
        let made = Refined::new(
            &RefinedOptions { senses: Some(senses), granularity, ..RefinedOptions::default() },
            LoopOptions::default(),
        );
        assert!(matches!(made, Err(Error::Usage(_))));
    }
}

#[test]
fn tiny_samples_have_one_sense_or_none() {
    let none = fit(&[]);
    assert!(none.senses.is_empty() && none.note.is_some());
    assert_eq!(labels(&none, &["it cat1".to_owned()]), [None]);
    let random = &mut Rng::with_seed(6);
    for posts in [vec!["it".to_owned()], posts_on(&["cat"], 1, random), posts_on(&["cat", "car"], 5, random)]
    {
        let model = fit(&posts);
        assert!(model.senses.len() == 1 && model.note.as_ref().is_some_and(|note| note.contains("Too few")));
        assert_eq!(senses(&model, &posts), vec![0; posts.len()]);
    }
}

#[test]
fn huge_posts_are_read_around_the_target() {
    let random = &mut Rng::with_seed(7);
    let near = posts_on(&["cat", "car"], 20, random);
    let mut filler = || (0..5000).map(|_| format!("x{} ", random.u16(..400))).collect::<String>();
    let posts: Vec<String> = near.iter().map(|post| format!("{}{post} {}", filler(), filler())).collect();
    let model = fit(&posts);
    let context = sample(&posts[..1]);
    let positions = model.explain(context.contexts().next().unwrap(), senses(&model, &posts[..1])[0]);
    assert!(!positions.is_empty() && positions.iter().all(|(position, _)| position.abs_diff(5004) < 70));
}

#[test]
fn the_model_does_not_depend_on_how_the_thesaurus_was_counted() {
    let random = &mut Rng::with_seed(8);
    let mut posts = posts_on(&["cat", "car", "os"], 300, random);
    posts.push(
        (0..500).map(|word| format!("{}{} ", ["cat", "car", "os", "any", "x"][word % 5], word / 5)).collect(),
    );
    let mut shuffled = posts.clone();
    random.shuffle(&mut shuffled);
    let model = fit(&posts);
    assert_eq!(model, fit_with(&posts, thesaurus(&shuffled, 3), &RefinedOptions::default()));
    assert_eq!(model, bincode::deserialize(&bincode::serialize(&model).unwrap()).unwrap());
}

#[test]
fn labels_tell_how_plain_the_evidence_is() {
    let model = fit(&posts_on(&["cat", "car"], 300, &mut Rng::with_seed(9)));
    let posts = ["any1 it cat1 cat2 cat3", "any1 it cat1 cat2 car3", "unheard it of"].map(str::to_owned);
    let [Some(plain), Some(mixed), None] = labels(&model, &posts)[..] else { panic!("two labels") };
    assert!(plain.confidence > mixed.confidence && plain.typicality > mixed.typicality);
    let mixed_post = sample(&posts[1..2]);
    let reasons = model.explain(mixed_post.contexts().next().unwrap(), plain.sense);
    let strong: Vec<usize> = reasons.iter().filter(|reason| reason.1 > 1.0).map(|reason| reason.0).collect();
    assert_eq!(strong, [2, 3]);
}

#[test]
fn thresholds_bound_the_work_and_spare_rare_words() {
    let counts = (1..=30_000).map(|rank| 2_000_000 / rank).collect();
    let mut lexicon = Lexicon::default();
    lexicon.counts = counts;
    let shares = lexicon.thresholds().into_iter().map(|threshold| f64::from(threshold) / f64::from(u32::MAX));
    let visits: Vec<f64> =
        shares.zip(lexicon.counts.iter()).map(|(share, &count)| share * f64::from(count)).collect();
    assert!((2.9e6..=3e6).contains(&visits.iter().sum::<f64>()));
    assert_eq!(visits[29_999], 66.0);
}
