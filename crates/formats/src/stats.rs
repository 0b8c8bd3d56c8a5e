//! Counting disfluencies.

use serde::{Deserialize, Serialize};
use yodomi_transcript::{Kind, Lang, Utterance};

/// Lengths are whole numbers of these, so that their sums are exact and the same in any order.
const TICKS_PER_SECOND: f64 = (1 << 20) as f64;

/// The counts of one speaker in one language.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    /// Who spoke.
    pub speaker: Option<String>,
    /// The language, which says whether tokens are words or characters.
    pub lang: Option<Lang>,
    /// The utterances that have a token.
    pub utterances: usize,
    /// The tokens, disfluent ones included.
    pub tokens: usize,
    /// The total length of the utterances, if all have times.
    pub seconds: Option<f64>,
    /// The disfluencies of each of [`Kind::ALL`].
    pub disfluencies: [usize; Kind::ALL.len()],
}

impl Counts {
    /// The disfluencies of each kind per hundred tokens.
    pub fn rates(&self) -> [f64; Kind::ALL.len()] {
        self.disfluencies.map(|count| 100.0 * count as f64 / self.tokens.max(1) as f64)
    }

    /// What its tokens are.
    pub fn unit(&self) -> &'static str {
        if self.lang == Some(Lang::Ja) { "characters" } else { "words" }
    }
}

/// The counts of each speaker and language.
#[derive(Clone, Debug, Default)]
pub struct Tally(std::collections::BTreeMap<(Option<String>, Option<&'static str>), Counts>);

impl Tally {
    /// Counts more utterances under their speakers.
    pub fn add(&mut self, utterances: &[Utterance]) {
        for utterance in utterances.iter().filter(|utterance| !utterance.tokens.is_empty()) {
            let mut disfluencies = [0; Kind::ALL.len()];
            utterance.disfluencies.iter().for_each(|found| disfluencies[found.kind as usize] += 1);
            self.merge(Counts {
                speaker: utterance.speaker.clone(),
                lang: utterance.lang,
                utterances: 1,
                tokens: utterance.tokens.len(),
                seconds: utterance.time.map(|time| {
                    ((time.end - time.start) * TICKS_PER_SECOND).round() / TICKS_PER_SECOND
                }),
                disfluencies,
            });
        }
    }

    /// The rows, by speaker.
    pub fn speakers(&self) -> impl Iterator<Item = &Counts> {
        self.0.values()
    }

    /// The same counts with the speakers taken together: a row for each language.
    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        self.speakers().for_each(|counts| total.merge(Counts { speaker: None, ..*counts }));
        total
    }

    /// Adds counts to those of their speaker and language.
    pub fn merge(&mut self, more: Counts) {
        let key = (more.speaker.clone(), more.lang.map(Lang::code));
        let empty = Counts {
            speaker: more.speaker,
            lang: more.lang,
            seconds: Some(0.0),
            ..Counts::default()
        };
        let counts = self.0.entry(key).or_insert(empty);
        counts.utterances += more.utterances;
        counts.tokens += more.tokens;
        counts.seconds = counts.seconds.zip(more.seconds).map(|(a, b)| a + b);
        counts
            .disfluencies
            .iter_mut()
            .zip(more.disfluencies)
            .for_each(|(count, more)| *count += more);
    }
}
