//! A BERT network: from sequences of pieces to the means of their last layer.
//!
//! Whole sequences are packed side by side into tiles of 64 pieces (`tile`), and a tile goes through the
//! layers as one. A sequence's result is the same, bit for bit, in any company and on any processor.
//! Libraries of matrix products promise neither: they scale a whole batch at once, and on AVX2 their
//! 8-bit sums saturate.

mod attention;
mod config;
mod kernels;
mod linear;
mod tensors;
mod tile;

use std::fs::File;
use std::ops::Range;

use bytemuck::Zeroable;
pub use config::Config;
pub use linear::Precision;

use self::attention::attend;
use self::kernels::Inputs;
use self::linear::Linear;
use self::tensors::{Tensor, Tensors};
use self::tile::{Feature, LayerNorm, add_and_normalise, gelu};
use super::Embedding;

/// The most pieces in a sequence.
pub const MAX_PIECES: usize = tile::LANES;
/// The tiles that pass through a layer while its weights are in the cache.
const TILES_TOGETHER: usize = 8;

/// A text as the network reads it.
#[derive(Clone, Debug, PartialEq)]
pub struct Sequence {
    /// From 1 to [`MAX_PIECES`] ids of pieces, the model's opening and closing ones included.
    pub pieces: Vec<u32>,
    /// Which of them are the target. It is never empty.
    pub target: Range<usize>,
}

/// A network's weights. Its errors are causes, without the file's name.
#[derive(Debug)]
pub struct Network {
    config: Config,
    tensors: Tensors,
    pieces: Tensor,
    /// For each position, its embedding plus that of the first segment.
    positions: Vec<Vec<f32>>,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

#[derive(Debug)]
struct Layer {
    /// Queries, keys and values, in one product.
    projections: Linear,
    attention_output: Linear,
    attention_norm: LayerNorm,
    expansion: Linear,
    contraction: Linear,
    output_norm: LayerNorm,
}

/// The names of a layer's queries, keys and values, and then of the other fields of [`Layer`].
const BERT_NAMES: [&str; 8] = [
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
];
const DISTILBERT_NAMES: [&str; 8] = [
    "attention.q_lin",
    "attention.k_lin",
    "attention.v_lin",
    "attention.out_lin",
    "sa_layer_norm",
    "ffn.lin1",
    "ffn.lin2",
    "output_layer_norm",
];

/// The working memory of a tile's trip through a layer.
struct Scratch {
    wide: Vec<Feature>,
    narrow: Vec<Feature>,
    bytes: Vec<Inputs>,
}

impl Network {
    /// Reads the weights from a safetensors file, which stays open for the embeddings of pieces.
    pub fn load(config: Config, file: File, precision: Precision) -> Result<Network, String> {
        let tensors = Tensors::open(file)?;
        let (width, inner) = (config.hidden_size, config.intermediate_size);
        let norm = |name: &str| -> Result<LayerNorm, String> {
            Ok(LayerNorm {
                weights: tensors.whole(&format!("{name}.weight"), &[width])?,
                biases: tensors.whole(&format!("{name}.bias"), &[width])?,
                epsilon: config.layer_norm_eps.unwrap_or(1e-12),
            })
        };
        let linear = |names: &[String], outputs: usize, inputs: usize| -> Result<Linear, String> {
            let (mut weights, mut biases) = (Vec::new(), Vec::new());
            for name in names {
                weights.extend(tensors.whole(&format!("{name}.weight"), &[outputs, inputs])?);
                biases.extend(tensors.whole(&format!("{name}.bias"), &[outputs])?);
            }
            Ok(Linear::new(weights, biases, precision))
        };
        let mut layers = Vec::new();
        for layer in 0..config.num_hidden_layers {
            let names = match &*config.model_type {
                "distilbert" => DISTILBERT_NAMES.map(|name| format!("transformer.layer.{layer}.{name}")),
                _ => BERT_NAMES.map(|name| format!("encoder.layer.{layer}.{name}")),
            };
            layers.push(Layer {
                projections: linear(&names[..3], width, width)?,
                attention_output: linear(&names[3..4], width, width)?,
                attention_norm: norm(&names[4])?,
                expansion: linear(&names[5..6], inner, width)?,
                contraction: linear(&names[6..7], width, inner)?,
                output_norm: norm(&names[7])?,
            });
        }
        Ok(Network {
            pieces: tensors.find("embeddings.word_embeddings.weight", &[config.vocab_size, width])?,
            positions: read_positions(&config, &tensors)?,
            norm: norm("embeddings.LayerNorm")?,
            layers,
            tensors,
            config,
        })
    }

    /// The length of its vectors.
    pub fn width(&self) -> usize {
        self.config.hidden_size
    }

    /// How many pieces it knows.
    pub fn vocabulary_size(&self) -> usize {
        self.config.vocab_size
    }

    /// The bytes that its weights take, and the bytes that each call of [`Network::embed`] works in.
    pub fn memory(&self) -> (usize, usize) {
        let (width, inner) = (self.width(), self.config.intermediate_size);
        let features = (TILES_TOGETHER + 4) * width + 2 * inner;
        (self.layers.len() * width * (4 * width + 2 * inner), features * size_of::<Feature>())
    }

    /// Each sequence's vectors. Hundreds at a time fill the tiles best.
    pub fn embed(&self, sequences: &[Sequence]) -> Result<Vec<Embedding>, String> {
        let width = self.width();
        let mut scratch = Scratch {
            wide: vec![Feature::zeroed(); self.config.intermediate_size.max(3 * width)],
            narrow: vec![Feature::zeroed(); width],
            bytes: Vec::new(),
        };
        let mut states = vec![Feature::zeroed(); TILES_TOGETHER * width];
        let mut embeddings = vec![Embedding::default(); sequences.len()];
        let lengths: Vec<usize> = sequences.iter().map(|sequence| sequence.pieces.len()).collect();
        for tiles in tile::pack(&lengths).chunks(TILES_TOGETHER) {
            for (tile, state) in tiles.iter().zip(states.chunks_mut(width)) {
                self.look_up(sequences, tile, state, &mut scratch.narrow)?;
            }
            for layer in &self.layers {
                for (tile, state) in tiles.iter().zip(states.chunks_mut(width)) {
                    self.pass(layer, tile, state, &mut scratch);
                }
            }
            for (tile, state) in tiles.iter().zip(states.chunks(width)) {
                for (sequence, lanes) in tile {
                    let target = &sequences[*sequence].target;
                    let target = lanes.start + target.start..lanes.start + target.end;
                    embeddings[*sequence] =
                        Embedding { target: mean(state, target), post: mean(state, lanes.clone()) };
                }
            }
        }
        Ok(embeddings)
    }

    /// Fills a tile's `state` with what enters the first layer.
    fn look_up(
        &self,
        sequences: &[Sequence],
        tile: &[(usize, Range<usize>)],
        state: &mut [Feature],
        positions: &mut [Feature],
    ) -> Result<(), String> {
        state.fill(Feature::zeroed());
        positions.fill(Feature::zeroed());
        for (sequence, lanes) in tile {
            for ((lane, &piece), position) in
                lanes.clone().zip(&sequences[*sequence].pieces).zip(&self.positions)
            {
                let row = self.tensors.rows(self.pieces, piece as usize..piece as usize + 1)?;
                state.iter_mut().zip(row).for_each(|(feature, value)| feature.0[lane] = value);
                positions.iter_mut().zip(position).for_each(|(feature, &value)| feature.0[lane] = value);
            }
        }
        add_and_normalise(state, positions, &self.norm);
        Ok(())
    }

    /// Takes a tile's `state` through one layer.
    fn pass(
        &self,
        layer: &Layer,
        tile: &[(usize, Range<usize>)],
        state: &mut [Feature],
        scratch: &mut Scratch,
    ) {
        let Scratch { wide, narrow, bytes } = scratch;
        let width = self.width();
        let head_width = width / self.config.num_attention_heads;

        layer.projections.apply(state, &mut wide[..3 * width], bytes);
        for (head, output) in narrow.chunks_mut(head_width).enumerate() {
            let [queries, keys, values] =
                [0, 1, 2].map(|part| &wide[part * width + head * head_width..][..head_width]);
            for (_, lanes) in tile {
                attend(queries, keys, values, lanes.clone(), output);
            }
        }
        layer.attention_output.apply(narrow, &mut wide[..width], bytes);
        add_and_normalise(state, &wide[..width], &layer.attention_norm);

        let inner = &mut wide[..self.config.intermediate_size];
        layer.expansion.apply(state, inner, bytes);
        gelu(inner);
        layer.contraction.apply(inner, narrow, bytes);
        add_and_normalise(state, narrow, &layer.output_norm);
    }
}

fn read_positions(config: &Config, tensors: &Tensors) -> Result<Vec<Vec<f32>>, String> {
    let (width, first) = (config.hidden_size, config.first_position());
    let table =
        tensors.find("embeddings.position_embeddings.weight", &[config.max_position_embeddings, width])?;
    let mut positions = tensors.rows(table, first..first + MAX_PIECES)?;
    if let Some(segments) = config.type_vocab_size {
        let table = tensors.find("embeddings.token_type_embeddings.weight", &[segments, width])?;
        let segment = tensors.rows(table, 0..1)?;
        positions.iter_mut().zip(segment.iter().cycle()).for_each(|(position, segment)| *position += segment);
    }
    Ok(positions.chunks(width).map(<[f32]>::to_vec).collect())
}

fn mean(state: &[Feature], lanes: Range<usize>) -> Vec<f32> {
    state.iter().map(|feature| feature.0[lanes.clone()].iter().sum::<f32>() / lanes.len() as f32).collect()
}
