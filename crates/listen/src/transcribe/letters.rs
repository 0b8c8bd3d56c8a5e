//! Steering Whisper's search by the letters that wav2vec2 heard.
//!
//! The two make different mistakes: Whisper writes fluent words that were not said, and wav2vec2
//! misspells the ones that were. A path pays for its edit distance from the letters.

use yodomi_pretrained::Guide;

/// In nats: for a letter that is heard as another, that is not heard, and that is not written.
const CHANGED: f32 = 0.6;
const UNHEARD: f32 = 0.36;
const UNWRITTEN: f32 = 0.48;
/// A match earns a little, or the path that has written least would lead.
const MATCHED: f32 = -0.15;
/// A digit may stand for this many letters of any kind.
const LETTERS_PER_DIGIT: usize = 6;

/// A path's distance from some letters.
#[derive(Clone)]
pub(super) struct Distance<'a> {
    letters: &'a [char],
    /// From each of their beginnings, the empty one first.
    costs: Vec<f32>,
}

impl<'a> Distance<'a> {
    /// Without `letters` it has no opinion.
    pub fn new(letters: &'a [char]) -> Self {
        Self { letters, costs: (0..=letters.len()).map(|count| UNWRITTEN * count as f32).collect() }
    }

    /// One more row of the table: `unheard` is the cost of leaving a written letter unmatched, and
    /// `paired` that of pairing it with a heard one.
    fn advance(&mut self, unheard: f32, paired: impl Fn(char) -> f32) {
        let mut diagonal = self.costs[0];
        self.costs[0] += unheard;
        for (at, &heard) in self.letters.iter().enumerate() {
            let best = (diagonal + paired(heard)).min(self.costs[at] + UNWRITTEN);
            diagonal = self.costs[at + 1];
            self.costs[at + 1] = best.min(diagonal + unheard);
        }
    }
}

impl Guide for Distance<'_> {
    fn read(&mut self, text: &str) {
        for written in text.chars().map(|letter| letter.to_ascii_lowercase()) {
            if written.is_ascii_digit() {
                (0..LETTERS_PER_DIGIT).for_each(|_| self.advance(0.0, |_| 0.0));
            } else if written.is_ascii_alphabetic() && !self.letters.is_empty() {
                self.advance(UNHEARD, |heard| if heard == written { MATCHED } else { CHANGED });
            }
        }
    }

    fn cost(&self, is_finished: bool) -> f32 {
        let reached = if is_finished { self.letters.len() } else { 0 };
        self.costs[reached..].iter().copied().fold(f32::MAX, f32::min)
    }
}

#[test]
fn the_words_that_were_heard_cost_least() {
    let letters: Vec<char> = "icaledthetenthtime".chars().collect();
    let cost = |text: &str, is_finished| {
        let mut distance = Distance::new(&letters);
        distance.read(text);
        distance.cost(is_finished)
    };
    assert!(cost("I called", false) < cost("I applaud", false));
    assert!(cost("I called the 10th time.", true) < cost("I called the time.", true));
    assert!(cost("I called", false) < 0.0 && cost("I called", true) > 0.0);
}
