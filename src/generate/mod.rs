//! Synthetic archives with planted senses.
//!
//! Every post is a function of the options and its own number, and of nothing before it. So an
//! archive of any size needs no memory, any batch of it can be made alone, and a retweet finds its
//! original by making it again.

mod lexicon;
mod options;
mod records;
mod script;

use std::io::{self, Write};
use std::sync::mpsc;
use std::thread;

use fastrand::Rng;
use lexicon::{AliasTable, Lexicon, fraction};
pub use options::{Format, GenerateOptions};
use records::Block;
pub use script::Script;
use script::Speller;

use crate::Result;

/// Topics that belong to no sense.
const BACKGROUND_TOPICS: usize = 200;
/// How many posts back a retweet reaches.
const RETWEET_REACH: u64 = 10_000;
/// How many posts after its own a deletion comes, in all but small archives.
const DELETION_LAG: u64 = 1000;
/// The words that a thread writes at a time.
const BLOCK_WORDS: u64 = 1 << 15;

/// The independent streams of random numbers that each post has.
#[derive(Clone, Copy)]
enum Choice {
    Text,
    Retweet,
    Deletion,
}

/// A synthetic archive, or a batch of one.
///
/// ```
/// use senseflow::generate::{Archive, GenerateOptions};
///
/// let archive = Archive::new(GenerateOptions { posts: 500, share: 1.0, ..Default::default() })?;
/// let (mut posts, mut gold) = (Vec::new(), Vec::new());
/// archive.write(&mut posts, Some(&mut gold))?;
/// assert_eq!(String::from_utf8(posts)?.matches(&archive.targets()[0]).count(), 500);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Archive {
    options: GenerateOptions,
    lexicon: Lexicon,
    targets: Vec<String>,
    senses: AliasTable,
    topics: AliasTable,
}

/// What an original post is about, and the random generator that draws its words.
struct Plan {
    number: u64,
    /// A target and its sense.
    planted: Option<(usize, usize)>,
    topic: usize,
    random: Rng,
}

impl Archive {
    /// Checks the options and spells the vocabulary.
    pub fn new(options: GenerateOptions) -> Result<Archive> {
        options.check()?;
        let speller = Speller::new(options.script);
        let topics = BACKGROUND_TOPICS + options.targets * options.senses;
        // Senses' topics also occur without their targets, as cars do without "jaguar".
        let weights: Vec<f64> =
            (0..topics).map(|topic| 1.0 / (10 + topic % BACKGROUND_TOPICS) as f64).collect();
        Ok(Archive {
            targets: (0..options.targets as u64).map(|number| speller.target(number)).collect(),
            lexicon: Lexicon::new(speller, topics),
            senses: AliasTable::zipf(options.senses),
            topics: AliasTable::new(&weights),
            options,
        })
    }

    /// The planted words. `share` and `shift` apply to the first.
    pub fn targets(&self) -> &[String] {
        &self.targets
    }

    /// Writes the records as JSON lines, on all cores, and to `gold` the senses of the live posts.
    pub fn write(&self, records: &mut dyn Write, mut gold: Option<&mut dyn Write>) -> io::Result<()> {
        let GenerateOptions { first, posts, words, .. } = self.options;
        let (size, with_gold) = (BLOCK_WORDS.div_ceil(words.into()), gold.is_some());
        let blocks = posts.div_ceil(size);
        let threads = thread::available_parallelism().map_or(1, usize::from).min(blocks as usize);
        thread::scope(|scope| {
            let start_thread = |thread: usize| {
                let (sender, receiver) = mpsc::sync_channel(4);
                scope.spawn(move || {
                    (thread as u64..blocks).step_by(threads).try_for_each(|index| {
                        let mut block = Block::default();
                        let numbers = first + index * size..first + posts.min((index + 1) * size);
                        numbers.for_each(|number| block.add(self, number, with_gold));
                        sender.send(block).ok()
                    })
                });
                receiver
            };
            let receivers: Vec<mpsc::Receiver<Block>> = (0..threads).map(start_thread).collect();
            for block in receivers.iter().cycle().map_while(|receiver| receiver.recv().ok()) {
                records.write_all(&block.records)?;
                if let Some(gold) = &mut gold {
                    gold.write_all(&block.gold)?;
                }
            }
            records.flush().and(gold.map_or(Ok(()), Write::flush))
        })
    }

    fn random_for(&self, number: u64, choice: Choice) -> Rng {
        let key = [self.options.seed, number << 2 | choice as u64];
        Rng::with_seed(xxhash_rust::xxh3::xxh3_64(bytemuck::bytes_of(&key)))
    }

    /// The post that `number` retweets, or itself.
    fn original(&self, mut number: u64) -> u64 {
        while number > 0 && self.options.retweets > 0.0 {
            let mut random = self.random_for(number, Choice::Retweet);
            if fraction(&mut random) >= self.options.retweets {
                break;
            }
            // Rounding down to a multiple of a power of two makes a few posts far more popular.
            let earlier = number - 1 - random.u64(..) % number.min(RETWEET_REACH);
            number = earlier & (u64::MAX << (random.u64(..) % 12));
        }
        number
    }

    fn deletion_lag(&self) -> u64 {
        DELETION_LAG.min(self.options.total() / 10)
    }

    /// Whether the whole archive holds a deletion of this post.
    fn is_deleted(&self, number: u64) -> bool {
        self.options.deletions > 0.0
            && number + self.deletion_lag() < self.options.total()
            && fraction(&mut self.random_for(number, Choice::Deletion)) < self.options.deletions
    }

    /// The post whose deletion follows post `number`.
    fn deletion_after(&self, number: u64) -> Option<u64> {
        number.checked_sub(self.deletion_lag()).filter(|&earlier| self.is_deleted(earlier))
    }

    /// Seconds since 1970. Posts are evenly spread.
    fn time(&self, number: u64) -> i64 {
        let progress = (number as f64 / self.options.total() as f64).min(1.0);
        self.options.start.as_second() + (progress * self.options.seconds() as f64) as i64
    }

    fn plan(&self, number: u64) -> Plan {
        let GenerateOptions { targets, senses, share, others_share, shift, .. } = self.options;
        let mut random = self.random_for(number, Choice::Text);
        let sense = self.senses.draw(&mut random);
        let planted = if fraction(&mut random) < share {
            let shifted = shift.is_some_and(|shift| self.time(number) >= shift.as_second());
            Some((0, if shifted { senses - 1 - sense } else { sense }))
        } else if targets > 1 && fraction(&mut random) < others_share {
            Some((1 + (random.u64(..) % (targets as u64 - 1)) as usize, sense))
        } else {
            None
        };
        let topic = match planted {
            Some((target, sense)) => BACKGROUND_TOPICS + target * senses + sense,
            None => self.topics.draw(&mut random),
        };
        Plan { number, planted, topic, random }
    }

    fn write_text(&self, plan: &Plan, text: &mut Vec<u8>) {
        let (mut random, mean) = (plan.random.clone(), self.options.words);
        let mut words = mean - mean / 2 + random.u64(..) as u32 % (mean / 2 * 2 + 1);
        if let Some((target, _)) = plan.planted {
            let before = random.u64(..) as u32 % words;
            self.lexicon.write(before, plan.topic, &mut random, text);
            text.extend(self.targets[target].as_bytes());
            text.extend(self.lexicon.speller.joint(plan.number).as_bytes());
            words -= before + 1;
        }
        self.lexicon.write(words, plan.topic, &mut random, text);
        text.pop_if(|last| *last == b' ');
    }
}
