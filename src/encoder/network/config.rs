//! The shape of a network, from its `config.json`.

use serde::Deserialize;

use super::attention::BLOCK;
use super::tile::LANES;

/// The architectures that differ from BERT only in the names of their tensors and in their first position.
const SUPPORTED: [&str; 5] = ["bert", "distilbert", "roberta", "xlm-roberta", "camembert"];

/// What the network needs of `config.json`. The aliases are DistilBERT's.
#[derive(Debug, Deserialize)]
pub struct Config {
    pub(super) model_type: String,
    #[serde(alias = "dim")]
    pub(super) hidden_size: usize,
    #[serde(alias = "hidden_dim")]
    pub(super) intermediate_size: usize,
    #[serde(alias = "n_layers")]
    pub(super) num_hidden_layers: usize,
    #[serde(alias = "n_heads")]
    pub(super) num_attention_heads: usize,
    pub(super) vocab_size: usize,
    pub(super) max_position_embeddings: usize,
    pub(super) type_vocab_size: Option<usize>,
    pub(super) layer_norm_eps: Option<f32>,
    pad_token_id: Option<u16>,
    #[serde(alias = "activation")]
    hidden_act: String,
    position_embedding_type: Option<String>,
    #[serde(default)]
    is_decoder: bool,
}

impl Config {
    /// Reads the file's bytes, or says why the model cannot be run.
    pub fn parse(json: &[u8]) -> Result<Config, String> {
        let value: serde_json::Value =
            serde_json::from_slice(json).map_err(|error| format!("config.json is not JSON: {error}"))?;
        let kind = value["model_type"].as_str().unwrap_or("not stated");
        if !SUPPORTED.contains(&kind) {
            return Err(format!("its architecture is {kind}, and not one of {}", SUPPORTED.join(", ")));
        }
        let config = Config::deserialize(&value).map_err(|error| format!("config.json: {error}"))?;
        let positions = config.position_embedding_type.as_deref().unwrap_or("absolute");
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        if config.hidden_act != "gelu" {
            Err(format!("its activation is {}, and not gelu", config.hidden_act))
        } else if positions != "absolute" {
            Err(format!("its positions are {positions}, and not absolute"))
        } else if config.is_decoder {
            Err("it is a decoder".to_owned())
        } else if config.max_position_embeddings < config.first_position() + LANES {
            Err(format!("it reads fewer than {LANES} pieces"))
        } else if heads == 0 || width % heads != 0 || width / heads < BLOCK || config.intermediate_size == 0 {
            Err("the sizes in config.json do not fit together".to_owned())
        } else {
            Ok(config)
        }
    }

    /// The position of a sequence's first piece. RoBERTa and its kin count from after the id of padding.
    pub(super) fn first_position(&self) -> usize {
        match &*self.model_type {
            "bert" | "distilbert" => 0,
            _ => usize::from(self.pad_token_id.unwrap_or(1)) + 1,
        }
    }
}
