//! Chooses the posts that stand for a sense.
//!
//! A sense's most typical posts tend to be of its tightest topic, however small that is. So places
//! are given to topics as seats are to parties, and most go to random posts.

use super::Example;

/// How many posts stand for a sense.
const EXAMPLES: usize = 20;
/// The first places go to typical posts.
const TYPICAL_PLACES: usize = 5;

/// One topic of a sense, or the whole sense if the method finds no topics.
pub struct Group {
    /// How many posts it has, copies counted once.
    pub size: u64,
    /// Its most typical posts, the best first.
    pub typical: Vec<Example>,
    /// Random posts of it.
    pub random: Vec<Example>,
}

impl Group {
    fn is_used_up(&self) -> bool {
        self.typical.is_empty() && self.random.is_empty()
    }

    fn take(&mut self, prefer_typical: bool) -> Example {
        let is_typical = self.random.is_empty() || (prefer_typical && !self.typical.is_empty());
        let post = if is_typical { self.typical.remove(0) } else { self.random.remove(0) };
        self.typical.retain(|other| other.text != post.text);
        self.random.retain(|other| other.text != post.text);
        post
    }
}

/// Draws a sense's posts so that every start of the list has its topics in proportion, as far as
/// their posts last. This is the method of Sainte-Laguë.
pub fn draw(mut groups: Vec<Group>) -> Vec<Example> {
    let (mut posts, mut places) = (Vec::new(), vec![0u64; groups.len()]);
    while posts.len() < EXAMPLES {
        let claim = |at: usize| groups[at].size as f64 / (2 * places[at] + 1) as f64;
        let open = (0..groups.len()).filter(|&at| !groups[at].is_used_up());
        let Some(next) = open.min_by(|&a, &b| claim(b).total_cmp(&claim(a))) else { break };
        places[next] += 1;
        posts.push(groups[next].take(posts.len() < TYPICAL_PLACES));
    }
    posts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(topic: u32, size: u64, random: usize) -> Group {
        let posts = |kind: &str, count: usize| {
            let text = |at| format!("{kind} {topic} {at}");
            let post = |at| Example { id: text(at), text: text(at), sense: 1, topic, confidence: 1.0 };
            (0..count).map(post).collect()
        };
        Group { size, typical: posts("typical", 3), random: posts("random", random) }
    }

    fn places(posts: &[Example]) -> [usize; 3] {
        [1, 2, 3].map(|topic| posts.iter().filter(|post| post.topic == topic).count())
    }

    #[test]
    fn topics_get_places_in_proportion_and_most_posts_are_random() {
        let posts = draw(vec![group(1, 29, 20), group(2, 120, 20), group(3, 61, 20)]);
        assert_eq!((places(&posts[..5]), places(&posts)), ([1, 3, 1], [3, 11, 6]));
        assert!(posts[..5].iter().all(|post| post.text.starts_with("typical")));
        assert!(posts[5..].iter().all(|post| post.text.starts_with("random")));
    }

    #[test]
    fn a_topic_that_runs_out_leaves_its_places_to_the_others() {
        let posts = draw(vec![group(1, 900, 1), group(2, 100, 30)]);
        assert_eq!(places(&posts), [4, 16, 0]);
    }
}
