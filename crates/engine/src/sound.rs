//! Where the frames of an utterance come from.

use yodomi_ops::Matrix;
use yodomi_transcript::{Interval, Utterance};

use crate::Error;

pub(crate) const FRAMES_PER_SECOND: f64 = 100.0;

/// The audio behind some utterances, as features at the model's sample rate.
pub trait Sound: Sync {
    /// The stretch of the utterance's recording that there are frames for, if any.
    ///
    /// # Errors
    /// When the features cannot be read.
    fn extent(&self, utterance: &Utterance) -> Result<Option<Interval>, Error>;

    /// Whether each utterance's extent is a segment cut for it alone.
    fn is_segmented(&self) -> bool;

    /// Whether its frames are a pretrained encoder's, with 768 columns.
    fn is_pretrained(&self) -> bool {
        false
    }

    /// `[frames, 123]` for a part of the extent, normalised for the utterance's speaker.
    ///
    /// # Errors
    /// When the features cannot be read.
    fn frames(&self, utterance: &Utterance, time: Interval) -> Result<Matrix, Error>;
}

/// The time of a run of frames that are counted from `origin`, to the millisecond.
pub(crate) fn time_of(frames: &std::ops::Range<usize>, origin: f64) -> Interval {
    let seconds =
        |frame: usize| ((origin + frame as f64 / FRAMES_PER_SECOND) * 1000.0).round() / 1000.0;
    Interval { start: seconds(frames.start), end: seconds(frames.end) }
}

/// The part of `time` that lies within `limits`.
pub(crate) fn within(time: Interval, limits: Interval) -> Interval {
    let clamp = |seconds: f64| seconds.min(limits.end).max(limits.start);
    Interval { start: clamp(time.start), end: clamp(time.end.max(time.start)) }
}
