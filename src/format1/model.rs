//! A target's model. Format 1 had no topics, so each sense of the default method becomes its own only topic.

use serde::Deserialize;

use crate::columns::Flat;
use crate::induce::{self, Topic, Votes, refined};

#[derive(Deserialize)]
pub struct Model {
    senses: Vec<Sense>,
    note: Option<String>,
    scorer: Scorer,
}

#[derive(Deserialize)]
struct Sense {
    words: Vec<(String, f32)>,
    medoids: Vec<String>,
    /// The words and the share of each finer cluster. They were only a description: no post was ever given one.
    _parts: Vec<(Vec<(String, f32)>, f32)>,
}

#[derive(Deserialize)]
enum Scorer {
    Refined { senses: usize, prior: [f32; 16], buckets: Flat<[u32; 8]>, rows: Flat<u8> },
    Votes(Votes),
}

impl From<Model> for induce::Model {
    fn from(Model { senses, note, scorer }: Model) -> induce::Model {
        let mut topics = Vec::new();
        let scorer = match scorer {
            Scorer::Refined { senses: count, prior, buckets, rows } => {
                for (index, sense) in senses.iter().enumerate() {
                    topics.push(Topic { sense: index, words: sense.words.clone(), phrase: None });
                }
                induce::Scorer::Refined(refined::Scorer::from_tables(count, prior, buckets, rows))
            }
            Scorer::Votes(votes) => induce::Scorer::Votes(votes),
        };
        let convert =
            |Sense { words, medoids, .. }| induce::Sense { words, medoids, ..induce::Sense::default() };
        induce::Model {
            senses: senses.into_iter().map(convert).collect(),
            topics,
            ambiguity: None,
            note,
            scorer,
        }
    }
}
