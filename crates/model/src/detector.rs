//! The trait through which commands, formats and scorers see a system.

use std::ops::Range;

use yodomi_ops::Matrix;
use yodomi_transcript::{Alternative, Disfluency, Lang, Utterance};

/// An utterance, and perhaps its sound.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// Its text, tokens and word times. Any disfluencies are ignored.
    pub utterance: &'a Utterance,
    /// `[frames, 123]`: the normalised features of the stretch of audio in which it is spoken,
    /// which begins at the start of the utterance's time, or else at zero.
    pub frames: Option<&'a Matrix>,
}

/// What a system finds in an [`Input`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labelling {
    /// The disfluencies, with their probabilities and without times.
    pub disfluencies: Vec<Disfluency>,
    /// The input frames of each token; empty without audio.
    pub token_frames: Vec<Range<usize>>,
    /// The last token of each sentence, from a system that looks for sentences.
    pub sentence_ends: Option<Vec<usize>>,
}

/// A system that finds disfluencies.
///
/// An input's result never depends on the other inputs. Attention and reranking cost more than
/// linear time, so callers cut long utterances into windows.
pub trait Detector: Send + Sync {
    /// The language that it knows.
    fn lang(&self) -> Lang;

    /// Labels a batch.
    fn detect(&self, inputs: &[Input<'_>]) -> Vec<Labelling>;

    /// Each input's likeliest analyses: at most `count`, the best first, and none from a system
    /// that ranks none.
    fn alternatives(&self, inputs: &[Input<'_>], _count: usize) -> Vec<Vec<Alternative>> {
        vec![Vec::new(); inputs.len()]
    }

    /// Its ear, if it uses audio.
    fn hearing(&self) -> Option<&dyn Hearing> {
        None
    }
}

/// The part of a system that listens.
pub trait Hearing: Sync {
    /// The rate, in hertz, of the audio that its features are computed from.
    fn sample_rate(&self) -> u32;

    /// Whether its frames are a pretrained encoder's 768 columns, in place of the 123 features.
    fn is_pretrained(&self) -> bool {
        false
    }

    /// `[tokens, frames]`: where it looks for each token. Without frames there are no columns.
    fn attention(&self, input: Input<'_>) -> Matrix;

    /// The frames of each token of `utterances`, which are spoken in order in `frames`.
    /// The frames come in consecutive pieces, so that a recording of any length fits in memory.
    /// `None` when they are too few for so much text.
    fn align(
        &self,
        utterances: &[&Utterance],
        frames: &mut dyn Iterator<Item = Matrix>,
    ) -> Option<Vec<Range<usize>>>;
}
