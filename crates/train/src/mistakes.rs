//! Finding the annotated utterances that a tagger gets wrong, to train it on those.

use yodomi_model::{Input, hash};
use yodomi_tagger::{Analysis, Tagger};
use yodomi_transcript::{Disfluency, Kind, Utterance, bracket};

/// A word is a mistake when the probability that it goes is this far from the truth.
/// Near misses are many more than errors, and teach as much.
const TOLERANCE: f32 = 0.3;

/// What [`Teacher::mine`](crate::Teacher::mine) counted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mistakes {
    /// All the words.
    pub words: usize,
    /// The fluent words that the tagger finds likelier than not to be disfluent.
    pub false_words: usize,
    /// The disfluent words that it does not.
    pub missed_words: usize,
    /// The utterances with a mistake or a near miss.
    pub utterances: usize,
}

impl std::iter::Sum for Mistakes {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            words: a.words + b.words,
            false_words: a.false_words + b.false_words,
            missed_words: a.missed_words + b.missed_words,
            utterances: a.utterances + b.utterances,
        })
    }
}

impl std::fmt::Display for Mistakes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { words, false_words, missed_words, utterances } = self;
        write!(f, "{words} words, {false_words} false, {missed_words} missed, ")?;
        write!(f, "{utterances} utterances with a mistake or near miss")
    }
}

/// The utterances of a batch that are worth learning from: all the mistakes, and the share
/// `others` of the rest.
pub(crate) fn mine(
    tagger: &Tagger,
    batch: &[&Utterance],
    others: f32,
) -> (Vec<Utterance>, Mistakes) {
    let inputs: Vec<_> = batch.iter().map(|utterance| Input { utterance, frames: None }).collect();
    let (mut kept, mut counts) = (Vec::new(), Vec::new());
    for (utterance, analysis) in batch.iter().zip(tagger.analyse(&inputs)) {
        let own = counts.push_mut(count(utterance, &analysis));
        if own.utterances > 0 || draw(utterance) < others {
            kept.push(with_markers(utterance, &analysis));
        }
    }
    (kept, counts.into_iter().sum())
}

fn count(utterance: &Utterance, analysis: &Analysis<'_>) -> Mistakes {
    let mut is_disfluent = vec![false; utterance.tokens.len()];
    for span in utterance.disfluencies.iter().filter(|span| span.kind.is_noise()) {
        is_disfluent[utterance.tokens_in(&span.bytes)].fill(true);
    }
    let mut counts = Mistakes { words: is_disfluent.len(), ..Mistakes::default() };
    for (p, is_disfluent) in analysis.noise_probabilities().into_iter().zip(is_disfluent) {
        let error = (p - f32::from(is_disfluent)).abs();
        counts.utterances |= usize::from(error > TOLERANCE);
        counts.missed_words += usize::from(error > 0.5 && is_disfluent);
        counts.false_words += usize::from(error > 0.5 && !is_disfluent);
    }
    counts
}

/// A number from 0 to 1 that depends on the utterance alone, and so not on the shard.
fn draw(utterance: &Utterance) -> f32 {
    let bytes = utterance.id.bytes().chain(utterance.text.bytes());
    let hashed = bytes.fold(0, |state, byte| hash::extend(state, byte.into()));
    (hashed >> 40) as f32 / (1 << 24) as f32
}

/// Fluent text has its "well" and "you know", which nobody has marked. Without the tagger's own
/// view of those, it would unlearn them.
fn with_markers(utterance: &Utterance, analysis: &Analysis<'_>) -> Utterance {
    let is_free = |found: &Disfluency| {
        let overlaps = |span: &Disfluency| {
            span.bytes.start < found.bytes.end && found.bytes.start < span.bytes.end
        };
        !utterance.disfluencies.iter().any(overlaps)
    };
    let found = analysis.labelling().disfluencies.into_iter();
    let markers = found.filter(|found| matches!(found.kind, Kind::Marker | Kind::Backchannel));
    let mut marked = utterance.clone();
    marked.disfluencies.extend(markers.filter(is_free));
    bracket::settle(&mut marked);
    marked
}
