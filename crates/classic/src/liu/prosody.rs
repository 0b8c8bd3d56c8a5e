//! The prosody model: how a word boundary sounds, and whether that suggests an interruption.

use serde::{Deserialize, Serialize};
use yodomi_ngram::Vocabulary;

use super::tree::{Forest, TreeConfig};
use crate::Error;
use crate::corpus::Stretch;
use crate::speech::{LONG_SILENCE_S, Sound, Word, pause_after};

/// The features that need only word times come first.
const TIMED: usize = 7;
const FEATURES: usize = TIMED + 11;
/// Below every real value, so that a tree can ask for it.
const MISSING: f32 = f32::MIN;

#[derive(Serialize, Deserialize)]
pub(super) struct Prosody {
    /// `[ids]`: the mean log duration of each word.
    usual: Vec<f32>,
    /// For boundaries with pauses and durations alone,
    timed: Option<Forest>,
    /// and with pitch and energy too.
    heard: Option<Forest>,
}

/// The features after one word.
struct Boundary {
    features: [f32; FEATURES],
    is_heard: bool,
}

fn log_duration(word: &Word) -> Option<f32> {
    word.duration().map(|seconds| (seconds.max(0.01) as f32).ln())
}

impl Prosody {
    pub fn train(
        config: &TreeConfig,
        train: &[Stretch<'_>],
        vocabulary: &Vocabulary,
    ) -> Result<Self, Error> {
        config.validate()?;
        let mut sums = vec![(0.0, 0.0); vocabulary.size()];
        for word in train.iter().flat_map(|stretch| stretch.words.iter()) {
            let (sum, count) = &mut sums[vocabulary.id(&word.form) as usize];
            log_duration(word)
                .inspect(|&log| (*sum, *count) = (*sum + f64::from(log), *count + 1.0));
        }
        let usual = sums
            .into_iter()
            .map(|(sum, count): (f64, f64)| (sum / count.max(1.0)) as f32)
            .collect();
        let mut prosody = Self { usual, timed: None, heard: None };
        let mut examples = Vec::new();
        for Stretch { words, truths } in train {
            let boundary = |at: usize| {
                Some((prosody.boundary(words, at, vocabulary)?, truths[at].is_interrupted))
            };
            examples.extend((0..words.len()).filter_map(boundary));
        }
        prosody.timed = Forest::grow(
            config,
            examples.iter().map(|(at, is_event)| (&at.features[..TIMED], *is_event)),
        );
        let heard = examples.iter().filter(|(at, _)| at.is_heard && config.audio);
        prosody.heard =
            Forest::grow(config, heard.map(|(at, is_event)| (&at.features[..], *is_event)));
        Ok(prosody)
    }

    pub fn is_sound(&self, vocabulary: &Vocabulary) -> bool {
        self.usual.len() == vocabulary.size()
            && self.timed.iter().chain(&self.heard).all(|forest| forest.is_sound(FEATURES))
    }

    pub fn listens(&self) -> bool {
        self.heard.is_some()
    }

    /// `[words]`: the probability of an interruption after each that has a time.
    pub fn probabilities(&self, words: &[Word], vocabulary: &Vocabulary) -> Vec<Option<f32>> {
        let probability = |at: usize| {
            let Boundary { features, is_heard } = self.boundary(words, at, vocabulary)?;
            Some(
                self.heard
                    .as_ref()
                    .filter(|_| is_heard)
                    .or(self.timed.as_ref())?
                    .probability(&features),
            )
        };
        (0..words.len()).map(probability).collect()
    }

    fn boundary(&self, words: &[Word], at: usize, vocabulary: &Vocabulary) -> Option<Boundary> {
        let (word, next, before) = (&words[at], words.get(at + 1), at.checked_sub(1));
        let pause = |at: usize| {
            if at + 1 < words.len() { pause_after(words, at) } else { Some(LONG_SILENCE_S) }
                .map(|s| s as f32)
        };
        let lengthening = |word: &Word| {
            Some(log_duration(word)? - self.usual[vocabulary.id(&word.form) as usize])
        };
        let timed: [Option<f32>; TIMED] = [
            Some(log_duration(word)?),
            pause(at),
            before.and_then(pause),
            pause(at + 1),
            lengthening(word),
            next.and_then(lengthening),
            before.and_then(|before| lengthening(&words[before])),
        ];
        // The level at the word's end, its fall from the word's mean, and the reset after the boundary.
        let contour = |of: fn(Sound) -> [f32; 3]| {
            let (own, next) = (word.sound.map(of), next.and_then(|next| next.sound).map(of));
            [
                own.map(|[.., end]| end),
                own.map(|[_, whole, end]| end - whole),
                own.zip(next).map(|([.., end], [start, ..])| start - end),
                own.zip(next).map(|([_, whole, _], [_, next, _])| next - whole),
            ]
        };
        let voicing = word.sound.map_or([None; 3], |sound| sound.voicing.map(Some));
        let heard = contour(|sound| sound.pitch)
            .into_iter()
            .chain(contour(|sound| sound.energy))
            .chain(voicing);
        let mut values =
            timed.into_iter().chain(heard).map(|value| value.filter(|value| value.is_finite()));
        let features = std::array::from_fn(|_| values.next().flatten().unwrap_or(MISSING));
        Some(Boundary { features, is_heard: word.sound.is_some() })
    }
}
