//! A target's posts as the later steps see them.

use std::sync::Arc;

use super::panel::Panel;
use super::terms::Terms;
use crate::graph::Sample;
use crate::induce::thesaurus::Thesaurus;

/// A sample, read as terms, with the corpus's word statistics beside it.
pub struct Posts {
    /// The posts as tokens.
    pub sample: Arc<Sample>,
    /// What the corpus says of words.
    pub thesaurus: Arc<Thesaurus>,
    /// The posts as terms.
    pub terms: Terms,
    /// Those of them that topics are found in. A post's place among these is its seat.
    pub panel: Panel,
}

impl Posts {
    /// Reads a sample.
    pub fn new(sample: Arc<Sample>, thesaurus: Arc<Thesaurus>) -> Posts {
        let terms = Terms::new(&sample, &thesaurus.lexicon);
        Posts { panel: Panel::new(&terms), terms, sample, thesaurus }
    }

    /// The number of seats.
    pub fn seats(&self) -> usize {
        self.panel.posts.len()
    }

    /// The commonest spelling of a term.
    pub fn spelling(&self, term: usize) -> &str {
        self.sample.spellings.get(self.terms.terms[term].word as usize)
    }

    /// The context term of a word of the sample that is in at least this many `seats`, unless it is a stop word.
    /// A stop word can be a context word now and then, as in a hashtag.
    pub fn as_content_word(&self, word: usize, seats: usize) -> Option<usize> {
        let term = self.terms.as_context(word)?;
        if 2 * usize::from(self.panel.counts[term]) >= seats { Some(term) } else { None }
    }

    /// The logarithm of the posts' mean number of context words, which is about 0 for tweets.
    pub fn log_length(&self) -> f32 {
        let words = self.terms.stems.values.len() as f32 / self.terms.stems.len() as f32;
        libm::logf(words.clamp(4.0, 40.0) / 10.0)
    }

    /// The logarithm of the mean keyness of the seats' context words. It is low for a word that goes with any subject.
    pub fn log_keyness(&self) -> f32 {
        let (mut sum, mut uses) = (0.0, 0.0);
        for (&count, keyness) in self.panel.counts.iter().zip(&self.panel.keyness) {
            sum += f32::from(count) * keyness;
            uses += f32::from(count);
        }
        libm::logf((sum + 1.0) / (uses + 1.0))
    }

    /// From 0 to 1: how much of what the corpus knows of these posts' words comes from the target's own posts.
    ///
    /// It is near 0 in a general archive. It is near 1 in posts that were collected for the target,
    /// where no word can stand out as typical of the target.
    pub fn insularity(&self) -> f32 {
        let per_seat = self.terms.population / self.seats() as f32;
        let (mut own, mut all) = (0.0, 0.0);
        for (term, &count) in self.terms.terms.iter().zip(&self.panel.counts) {
            let count = f32::from(count);
            let in_corpus = term.stem.map_or(1, |stem| self.thesaurus.lexicon.counts[usize::from(stem)]);
            // A word that is on the panel once may be in none of the target's other posts.
            let in_target = 1.0 + (count - 1.0) * per_seat;
            own += count * (in_target / in_corpus as f32).clamp(0.0, 1.0);
            all += count;
        }
        (own / all.max(1.0)).sqrt()
    }
}
