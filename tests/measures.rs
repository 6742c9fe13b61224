//! The measures against their definitions, computed the slow way, and against published values.

use senseflow::eval::{Example, Table, local_accuracy, mcnemar, supervised_hits};
use senseflow::text::Word;

fn assert_near(found: f64, expected: f64, what: impl std::fmt::Debug) {
    assert!((found - expected).abs() < 1e-9, "{what:?}: {found}, not {expected}");
}

fn random_labels(random: &mut fastrand::Rng, count: usize) -> Vec<u32> {
    let kinds = random.u32(1..6);
    (0..count).map(|_| u32::MAX - random.u32(..kinds) * 1000).collect()
}

/// How many instances have the same label as instance `of` in every one of `sides`.
fn alike(sides: &[&[u32]], of: usize) -> f64 {
    (0..sides[0].len()).filter(|&other| sides.iter().all(|side| side[other] == side[of])).count() as f64
}

fn mean(count: usize, of: impl Fn(usize) -> f64) -> f64 {
    (0..count).map(of).sum::<f64>() / count as f64
}

fn entropy(sides: &[&[u32]]) -> f64 {
    let count = sides[0].len();
    mean(count, |n| (count as f64 / alike(sides, n)).ln())
}

fn information(gold: &[u32], found: &[u32]) -> f64 {
    entropy(&[gold]) + entropy(&[found]) - entropy(&[gold, found])
}

fn pairs(sides: &[&[u32]]) -> f64 {
    mean(sides[0].len(), |n| alike(sides, n) - 1.0)
}

/// The mean of a measure over every order of the labels from `start` on.
fn by_chance(labels: &mut [u32], start: usize, measure: &dyn Fn(&[u32]) -> f64) -> f64 {
    if start == labels.len() {
        return measure(labels);
    }
    let mut sum = 0.0;
    for other in start..labels.len() {
        labels.swap(start, other);
        sum += by_chance(labels, start + 1, measure);
        labels.swap(start, other);
    }
    sum / (labels.len() - start) as f64
}

#[test]
fn adjusted_measures_subtract_the_mean_over_all_shuffles() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..150 {
        let count = random.usize(1..7);
        let (gold, found) = (random_labels(&mut random, count), random_labels(&mut random, count));
        let adjusted = |measure: &dyn Fn(&[u32]) -> f64, best: f64| {
            let chance = by_chance(&mut found.clone(), 0, measure);
            if (best - chance).abs() < 1e-12 { 1.0 } else { (measure(&found) - chance) / (best - chance) }
        };
        let ami =
            adjusted(&|found| information(&gold, found), (entropy(&[&gold]) + entropy(&[&found])) / 2.0);
        let ari = adjusted(&|found| pairs(&[&gold, found]), (pairs(&[&gold]) + pairs(&[&found])) / 2.0);
        let table = Table::new(&gold, &found);
        assert_near(table.ami(), ami, (&gold, &found));
        assert_near(table.ari(), ari, (&gold, &found));
    }
}

#[test]
fn plain_measures_follow_their_definitions() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..100 {
        let count = random.usize(20..50);
        let gold = [&[0, 1][..], &random_labels(&mut random, count - 2)].concat();
        let found = random_labels(&mut random, count);
        let (table, both) = (Table::new(&gold, &found), [&gold[..], &found]);
        let (in_both, in_sense, in_cluster) =
            (|n| alike(&both, n), |n| alike(&[&gold], n), |n| alike(&[&found], n));
        let best_among = |side: &[u32], n: usize, score: &dyn Fn(usize) -> f64| {
            (0..count).filter(|&other| side[other] == side[n]).map(score).fold(0.0, f64::max)
        };
        let (precision, recall) =
            (mean(count, |n| in_both(n) / in_cluster(n)), mean(count, |n| in_both(n) / in_sense(n)));
        let f_of = |n| 2.0 * in_both(n) / (in_sense(n) + in_cluster(n));
        for (name, found, expected) in [
            (
                "v",
                table.v_measure(),
                2.0 * information(&gold, &found) / (entropy(&[&gold]) + entropy(&[&found])),
            ),
            ("paired f", table.paired_f(), 2.0 * pairs(&both) / (pairs(&[&gold]) + pairs(&[&found]))),
            ("b-cubed", table.b_cubed(), 2.0 * precision * recall / (precision + recall)),
            (
                "entropy",
                table.entropy(),
                (entropy(&both) - entropy(&[&found])) / (table.senses() as f64).ln(),
            ),
            ("purity", table.purity(), mean(count, |n| best_among(&found, n, &in_both) / in_cluster(n))),
            ("f", table.f_score(), mean(count, |n| best_among(&gold, n, &f_of))),
        ] {
            assert_near(found, expected, name);
        }
    }
}

#[test]
fn ami_of_many_instances_is_scikit_learns() {
    let gold: Vec<u32> = (0..100_000_u32).map(|n| (n % 1000).isqrt() / 8).collect();
    let found: Vec<u32> = (0..100_000).map(|n| if n % 3 == 0 { n % 499 } else { gold[n as usize] }).collect();
    assert_near(Table::new(&gold, &found).ami(), 0.36341036439, "adjusted_mutual_info_score");
}

#[test]
fn supervised_recall_maps_score_vectors() {
    let example = |senses, scores| Example { senses, scores };
    let train = [
        example(&[0], &[(7, 1.0)]),
        example(&[1], &[(8, 1.0)]),
        example(&[1], &[(9, 1.0)]),
        example(&[2, 0], &[(5, 1.0)]),
    ];
    let cases = [
        (example(&[0], &[(7, 1.0)]), true),
        (example(&[1], &[(7, 1.0)]), false),
        (example(&[1, 0], &[(7, 1.0)]), true),
        // Two weaker clusters of one sense outvote the strongest.
        (example(&[1], &[(7, 0.4), (8, 0.3), (9, 0.3)]), true),
        // No label, an unseen cluster and a tie all go to the most frequent sense.
        (example(&[1], &[]), true),
        (example(&[1], &[(3, 1.0)]), true),
        (example(&[1], &[(7, 0.5), (8, 0.5)]), true),
        (example(&[0], &[(5, 1.0)]), false),
    ];
    assert_eq!(supervised_hits(&train, &cases.map(|case| case.0)), cases.map(|case| case.1));
    assert_eq!(supervised_hits(&[], &train[..1]), [false]);
}

#[test]
fn local_accuracy_maps_by_words_and_not_by_majority() {
    let posts = ["a", "a", "a b c d e f g h", "w x y z"]
        .map(|text| text.split(' ').map(Word::of).collect::<Vec<_>>());
    // Cluster 0 has mostly sense 0, but shares 4 of 5 words with sense 1, and 1 of 12 with sense 0.
    assert_eq!(local_accuracy(&[0, 0, 0, 1], &[0, 0, 1, 0], &posts.each_ref().map(Vec::as_slice)), 0.5);
}

#[test]
fn mcnemars_test_is_the_two_sided_binomial() {
    assert_near(mcnemar(1, 9), 22.0 / 1024.0, "1 against 9");
    assert_near(mcnemar(9, 1), 22.0 / 1024.0, "9 against 1");
    assert_near(mcnemar(0, 0), 1.0, "no evidence");
    assert_near(mcnemar(4900, 5100), 0.04658552770, "scipy.stats.binomtest");
}
