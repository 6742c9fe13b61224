//! The model alone: pieces, vectors, and folders that it refuses.

use std::fs;

use senseflow::encoder::{Encoder, Passage, Precision};

use crate::tiny::{MEANINGS, Tiny, dot, sum};

fn load(tiny: &Tiny, precision: Precision) -> Encoder {
    let folder = tempfile::tempdir().unwrap();
    tiny.save(folder.path());
    Encoder::with_precision(folder.path().to_str().unwrap(), false, precision).unwrap()
}

fn passage(text: &str) -> Passage {
    Passage::new(text, text.find("jaguar").map(|start| start..start + 6))
}

/// Passages of every length, from one word to more than the network reads.
fn passages() -> Vec<Passage> {
    let words: Vec<&str> = MEANINGS.as_flattened().iter().flat_map(|words| words.split(' ')).collect();
    let mut random = fastrand::Rng::with_seed(3);
    let post = |length| {
        let mut post: Vec<&str> = (0..length).map(|_| *random.choice(&words).unwrap()).collect();
        post.insert(random.usize(..=length), "jaguar");
        passage(&post.join(" "))
    };
    (0..70).map(post).collect()
}

#[test]
fn vectors_agree_with_the_textbook() {
    let (tiny, passages) = (Tiny::new(1), passages());
    for (precision, least) in [(Precision::Float, 0.99999), (Precision::Int8, 0.995)] {
        let encoder = load(&tiny, precision);
        for (passage, found) in passages.iter().zip(encoder.embed(&Vec::from_iter(&passages)).unwrap()) {
            let (pieces, target) = encoder.pieces(passage).unwrap();
            let states = tiny.last_layer(&pieces);
            for (found, states) in [(found.target, &states[target]), (found.post, &states[..])] {
                let exact = states.iter().cloned().reduce(|a, b| sum(&a, &b)).unwrap();
                let cosine = dot(&found, &exact) / (dot(&found, &found) * dot(&exact, &exact)).sqrt();
                assert!(cosine > least, "{precision:?}, {passage:?}: {cosine}");
            }
        }
    }
}

#[test]
fn a_passage_has_the_same_bits_in_any_company() {
    let (encoder, passages) = (load(&Tiny::new(1), Precision::Int8), passages());
    let together = encoder.embed(&Vec::from_iter(&passages)).unwrap();
    for (passage, found) in passages.iter().zip(together) {
        assert_eq!(encoder.embed(&[passage]).unwrap(), [found]);
    }
}

#[test]
fn the_window_holds_the_target_wherever_it_stands() {
    let tiny = Tiny::new(1);
    let encoder = load(&tiny, Precision::Int8);
    let filler = "road ".repeat(10_000);
    for (text, length, start) in [
        ("a (jaguar)".to_owned(), 7, 3),
        (format!("{filler}jaguar {filler}"), 64, 31),
        (format!("{filler}jaguar"), 64, 61),
        (format!("jaguar {filler}"), 64, 1),
    ] {
        let (pieces, target) = encoder.pieces(&passage(&text)).unwrap();
        assert_eq!((pieces.len(), target.start), (length, start));
        assert!(pieces[target].iter().map(|&piece| &tiny.pieces[piece as usize]).eq(["jag", "##uar"]));
    }
    for without_target in ["", "a wild cat", "\u{200b}", &filler] {
        let found = encoder.embed(&[&passage(without_target)]).unwrap().remove(0);
        assert!(found.target == found.post && found.post.iter().all(|value| value.is_finite()));
    }
}

#[test]
fn a_model_saved_with_a_head_and_older_names_is_the_same_model() {
    let (plain, mut renamed) = (Tiny::new(1), Tiny::new(1));
    let rename = |name: &str| {
        format!("bert.{}", name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"))
    };
    renamed.tensors = plain.tensors.iter().map(|(name, tensor)| (rename(name), tensor.clone())).collect();
    let embed = |tiny| load(tiny, Precision::Int8).embed(&[&passage("a wild jaguar")]).unwrap();
    assert_eq!(embed(&plain), embed(&renamed));
}

#[test]
fn a_bad_folder_is_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = || Encoder::open(folder.path().to_str().unwrap(), false).err().unwrap().to_string();
    type Change = fn(&mut Tiny);
    let changes: [(Change, &str); 8] = [
        (|tiny| tiny.config["model_type"] = "mpnet".into(), "its architecture is mpnet"),
        (|tiny| tiny.config["hidden_act"] = "relu".into(), "its activation is relu"),
        (|tiny| tiny.config["num_attention_heads"] = 0.into(), "do not fit together"),
        (|tiny| tiny.config["max_position_embeddings"] = 32.into(), "fewer than 64"),
        (|tiny| tiny.config["num_hidden_layers"] = u32::MAX.into(), "no tensor encoder.layer.2"),
        (|tiny| tiny.config["hidden_size"] = 4_000_000_000u32.into(), "where config.json says"),
        (|tiny| tiny.tensors.values_mut().last().unwrap().1[0] = f32::NAN, "not numbers"),
        (|tiny| tiny.pieces.push("extra".into()), "another model's"),
    ];
    for (change, cause) in changes {
        let mut tiny = Tiny::new(1);
        change(&mut tiny);
        tiny.save(folder.path());
        assert!(refusal().contains(cause), "{}", refusal());
    }
    for (name, bytes) in Tiny::new(1).files() {
        Tiny::new(1).save(folder.path());
        let pointer = b"version https://git-lfs.github.com/spec/v1\n";
        for damaged in [&bytes[..0], &bytes[..bytes.len() / 2], &bytes[..bytes.len() - 1], pointer] {
            fs::write(folder.path().join(name), damaged).unwrap();
            assert!(refusal().contains(name), "{}", refusal());
        }
        fs::remove_file(folder.path().join(name)).unwrap();
        assert!(refusal().contains(&format!("has no {name}")), "{}", refusal());
    }
}
