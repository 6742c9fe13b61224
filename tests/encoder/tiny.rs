//! A tiny BERT that the tests make, and a plain implementation of it to compare with.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};

/// No size is a multiple of a vector's or a kernel's.
const WIDTH: usize = 44;
const INNER: usize = 50;
const HEADS: usize = 2;
const LAYERS: usize = 2;
const POSITIONS: usize = 70;

/// For each of two meanings, its words in English and in Spanish. The words of a meaning get like embeddings.
pub const MEANINGS: [[&str; 2]; 2] = [
    [
        "car engine drive wheel brake dealer road speed diesel garage",
        "coche motor conducir rueda freno taller calle velocidad gasolina garaje",
    ],
    [
        "cat jungle prey hunt claw river cub wild spots forest",
        "gato selva presa cazar garra rio cachorro salvaje manchas bosque",
    ],
];

pub const STOP_WORDS: [&str; 2] = ["the and with this is", "el que con una los"];

pub struct Tiny {
    pub config: Value,
    pub pieces: Vec<String>,
    pub tensors: BTreeMap<String, (Vec<usize>, Vec<f32>)>,
}

impl Tiny {
    pub fn new(seed: u64) -> Tiny {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut noise = |length: usize, size: f32| -> Vec<f32> {
            (0..length).map(|_| (random.f32() * 2.0 - 1.0) * size).collect()
        };
        let mut pieces: Vec<String> =
            "[PAD] [UNK] [CLS] [SEP] jag ##uar ( )".split(' ').map(Into::into).collect();
        pieces.extend(('a'..='z').flat_map(|letter| [letter.to_string(), format!("##{letter}")]));
        let mut embeddings = noise(pieces.len() * WIDTH, 1.0);
        for [english, spanish] in MEANINGS.into_iter().chain([STOP_WORDS]) {
            let meaning = noise(WIDTH, 1.0);
            for translations in english.split(' ').zip(spanish.split(' ')) {
                let concept = sum(&meaning, &noise(WIDTH, 0.8));
                for word in <[&str; 2]>::from(translations) {
                    pieces.push(word.to_owned());
                    embeddings.extend(sum(&concept, &noise(WIDTH, 0.1)));
                }
            }
        }

        let mut tensors = BTreeMap::new();
        tensors.insert("embeddings.word_embeddings.weight".into(), (vec![pieces.len(), WIDTH], embeddings));
        for (table, rows) in [("position", POSITIONS), ("token_type", 2)] {
            let name = format!("embeddings.{table}_embeddings.weight");
            tensors.insert(name, (vec![rows, WIDTH], noise(rows * WIDTH, 0.2)));
        }
        let mut norms = vec!["embeddings".to_owned()];
        for layer in (0..LAYERS).map(|layer| format!("encoder.layer.{layer}")) {
            for (name, outputs, inputs) in [
                ("attention.self.query", WIDTH, WIDTH),
                ("attention.self.key", WIDTH, WIDTH),
                ("attention.self.value", WIDTH, WIDTH),
                ("attention.output.dense", WIDTH, WIDTH),
                ("intermediate.dense", INNER, WIDTH),
                ("output.dense", WIDTH, INNER),
            ] {
                tensors.insert(
                    format!("{layer}.{name}.weight"),
                    (vec![outputs, inputs], noise(outputs * inputs, 0.3)),
                );
                tensors.insert(format!("{layer}.{name}.bias"), (vec![outputs], noise(outputs, 0.1)));
            }
            norms.extend([format!("{layer}.attention.output"), format!("{layer}.output")]);
        }
        for name in norms {
            let weights = noise(WIDTH, 0.2).iter().map(|noise| 1.0 + noise).collect();
            tensors.insert(format!("{name}.LayerNorm.weight"), (vec![WIDTH], weights));
            tensors.insert(format!("{name}.LayerNorm.bias"), (vec![WIDTH], noise(WIDTH, 0.1)));
        }
        let config = json!({
            "model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "intermediate_size": INNER,
            "num_attention_heads": HEADS, "num_hidden_layers": LAYERS, "vocab_size": pieces.len(),
            "max_position_embeddings": POSITIONS, "type_vocab_size": 2,
        });
        Tiny { config, pieces, tensors }
    }

    /// Its three files, by name.
    pub fn files(&self) -> BTreeMap<&'static str, Vec<u8>> {
        let vocabulary: BTreeMap<&String, usize> = self.pieces.iter().zip(0..).collect();
        let tokenizer = json!({
            "version": "1.0", "truncation": null, "padding": null, "added_tokens": [], "decoder": null,
            "normalizer": {"type": "Lowercase"},
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
            "model": {
                "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100, "vocab": vocabulary,
            },
        });
        let views = self.tensors.iter().map(|(name, (shape, values))| {
            (name, TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(values)).unwrap())
        });
        BTreeMap::from([
            ("config.json", self.config.to_string().into_bytes()),
            ("tokenizer.json", tokenizer.to_string().into_bytes()),
            ("model.safetensors", safetensors::serialize(views, None).unwrap()),
        ])
    }

    pub fn save(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        self.files().into_iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
    }

    /// The last layer's vector for each piece, by the textbook.
    pub fn last_layer(&self, pieces: &[u32]) -> Vec<Vec<f32>> {
        let row = |table: &str, row: usize| {
            &self.tensors[&format!("embeddings.{table}_embeddings.weight")].1[row * WIDTH..][..WIDTH]
        };
        let embed = |(position, &piece): (usize, &u32)| {
            let place = sum(row("position", position), row("token_type", 0));
            self.norm("embeddings", &sum(row("word", piece as usize), &place))
        };
        let mut states: Vec<Vec<f32>> = pieces.iter().enumerate().map(embed).collect();
        for layer in (0..LAYERS).map(|layer| format!("encoder.layer.{layer}")) {
            let dense = |name: &str, inputs: &[f32]| self.dense(&format!("{layer}.{name}"), inputs);
            let project = |name| states.iter().map(|state| dense(name, state)).collect::<Vec<_>>();
            let (keys, values) = (project("attention.self.key"), project("attention.self.value"));
            for state in &mut states {
                let attended = attend(&dense("attention.self.query", state), &keys, &values);
                let update = dense("attention.output.dense", &attended);
                *state = self.norm(&format!("{layer}.attention.output"), &sum(state, &update));
                let gelu = |x: f32| x * 0.5 * (1.0 + libm::erff(x / 2f32.sqrt()));
                let inner: Vec<f32> = dense("intermediate.dense", state).into_iter().map(gelu).collect();
                *state = self.norm(&format!("{layer}.output"), &sum(state, &dense("output.dense", &inner)));
            }
        }
        states
    }

    fn dense(&self, name: &str, inputs: &[f32]) -> Vec<f32> {
        let [weights, biases] = ["weight", "bias"].map(|part| &self.tensors[&format!("{name}.{part}")].1);
        weights.chunks(inputs.len()).zip(biases).map(|(row, bias)| dot(row, inputs) + bias).collect()
    }

    fn norm(&self, name: &str, inputs: &[f32]) -> Vec<f32> {
        let [weights, biases] =
            ["weight", "bias"].map(|part| &self.tensors[&format!("{name}.LayerNorm.{part}")].1);
        let mean = inputs.iter().sum::<f32>() / WIDTH as f32;
        let deviation = (inputs.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / WIDTH as f32).sqrt();
        (0..WIDTH).map(|n| (inputs[n] - mean) / deviation * weights[n] + biases[n]).collect()
    }
}

fn attend(query: &[f32], keys: &[Vec<f32>], values: &[Vec<f32>]) -> Vec<f32> {
    let mut result = Vec::new();
    for head in (0..HEADS).map(|head| head * WIDTH / HEADS..(head + 1) * WIDTH / HEADS) {
        let score =
            |key: &Vec<f32>| dot(&query[head.clone()], &key[head.clone()]) / (head.len() as f32).sqrt();
        let weights: Vec<f32> = keys.iter().map(|key| score(key).exp()).collect();
        for feature in head {
            let column: Vec<f32> = values.iter().map(|value| value[feature]).collect();
            result.push(dot(&weights, &column) / weights.iter().sum::<f32>());
        }
    }
    result
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn sum(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}
