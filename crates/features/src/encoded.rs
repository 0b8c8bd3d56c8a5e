//! The frames of a pretrained encoder, as features.

use std::ops::Range;
use std::sync::Arc;

use crate::{Frames, Kind};

/// From samples at 16 kHz to 768 values for every 20 ms of them, as wav2vec2 gives.
pub type SpeechEncoder = Arc<dyn Fn(&[f32]) -> Vec<f32> + Send + Sync>;

pub(crate) const SAMPLE_RATE: u32 = 16_000;
const SHIFT: u64 = 320;
const LENGTH: u64 = 400;
/// The encoder hears this many samples at a time, and this many more on each side.
const CORE: u64 = 700 * SHIFT;
const CONTEXT: u64 = 50 * SHIFT;

/// Each of the encoder's frames is given twice, so that there are 100 a second as in other kinds.
pub(crate) fn frame_count(samples: u64) -> u64 {
    samples.checked_sub(LENGTH).map_or(0, |rest| 2 * (rest / SHIFT + 1))
}

/// An encoder on its way through a signal.
pub(crate) struct Encoding {
    pub encoder: SpeechEncoder,
    pub samples: u64,
    pub done: u64,
}

impl Encoding {
    /// The samples that it needs next.
    pub fn wanted(&self) -> Option<Range<u64>> {
        let end = self.samples.min(self.done + CORE + CONTEXT);
        (self.done < self.samples).then_some(self.done.saturating_sub(CONTEXT)..end)
    }

    pub fn push(&mut self, wanted: &[f32], frames: &mut Frames) {
        let values = (self.encoder)(wanted);
        let rows = values.chunks_exact(Kind::Wav2vec2.columns());
        for row in
            rows.skip((self.done.min(CONTEXT) / SHIFT) as usize).take((CORE / SHIFT) as usize)
        {
            frames.extend(row);
            frames.extend(row);
        }
        self.done += CORE;
    }
}

#[test]
fn windows_give_each_frame_once() {
    for samples in [0, 399, 400, CORE, CORE + 80, 2 * CORE + 5000] {
        let first_samples = |signal: &[f32]| {
            signal
                .windows(LENGTH as usize)
                .step_by(SHIFT as usize)
                .flat_map(|w| [w[0]; 768])
                .collect()
        };
        let mut encoding = Encoding { encoder: Arc::new(first_samples), samples, done: 0 };
        let mut frames = Frames::new(768);
        while let Some(wanted) = encoding.wanted() {
            encoding.push(&wanted.map(|sample| sample as f32).collect::<Vec<_>>(), &mut frames);
        }
        let expected = (0..frame_count(samples)).map(|frame| (frame / 2 * SHIFT) as f32);
        assert!(frames.rows().map(|row| row[0]).eq(expected), "{samples}");
    }
}
