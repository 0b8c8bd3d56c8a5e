//! Varying training examples, so that one model suits the many transcripts and voices that it will meet.

use std::borrow::Cow;

use rand::Rng;
use serde::{Deserialize, Serialize};
use yodomi_ops::{Matrix, Random};
use yodomi_transcript::Kind;

use crate::Example;
use crate::sentence::{Case, Mark, Sentence};

const MEL_BINS: usize = 40;
/// The filterbank, its deltas and its delta-deltas.
const MEL_BLOCKS: usize = 3;

/// How often each variation is made. All are probabilities for an example, unless they say otherwise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Augmentation {
    /// For a word of middling frequency, that it is treated as unknown.
    pub forget_word: f32,
    /// That an utterance without audio runs on into the speaker's next.
    pub join: f32,
    /// That both case and punctuation go.
    pub plain: f32,
    /// That case, all punctuation, or some commas go, each drawn separately.
    pub untidy: f32,
    /// That fragments lose their final hyphen.
    pub hide_hyphens: f32,
    /// That fragments are left out, in an example without audio.
    pub drop_fragments: f32,
    /// That fillers are left out, in an example without audio.
    pub drop_fillers: f32,
    /// That word times go.
    pub drop_times: f32,
    /// That audio goes.
    pub drop_audio: f32,
    /// That audio is played backward, which teaches the network to ignore what it cannot follow.
    pub spoil_audio: f32,
    /// The most mel bins by which the spectrum is shifted and stretched, as by another vocal tract.
    pub warp_bins: f32,
    /// The most mel bins in each of two masked bands.
    pub mask_bins: usize,
    /// The deviation of a random offset to each mel bin, as by another channel.
    pub channel_noise: f32,
}

impl Augmentation {
    /// Varies one example.
    pub fn apply(&self, example: &mut Example<'_>, random: &mut Random) {
        let mut happens = |p: f32| random.random::<f32>() < p;
        if happens(self.drop_audio) {
            example.frames = None;
        }
        self.vary_text(&mut example.sentence, example.frames.is_some(), &mut happens);
        let Some(frames) = &mut example.frames else { return };
        if happens(self.spoil_audio) {
            *frames = frames.select((0..frames.rows()).rev(), 0..frames.cols());
            example.misheard = true;
        }
        // A pretrained encoder's columns are not a spectrum.
        if frames.cols() == 3 * MEL_BINS + 3 {
            self.vary_spectrum(frames, random);
        }
    }

    fn vary_text(
        &self,
        sentence: &mut Sentence<'_>,
        has_audio: bool,
        happens: &mut impl FnMut(f32) -> bool,
    ) {
        for (kind, p) in [(Kind::Fragment, self.drop_fragments), (Kind::Filler, self.drop_fillers)]
        {
            if !has_audio && happens(p) {
                sentence.remove(kind);
            }
        }
        let plain = happens(self.plain);
        let [lower, unpunctuated, few_commas] = [(); 3].map(|()| plain || happens(self.untidy));
        let (bare, untimed) = (happens(self.hide_hyphens), happens(self.drop_times));
        for word in &mut sentence.words {
            if lower {
                word.case = Case::Lower;
            }
            if unpunctuated || few_commas && word.mark == Mark::Comma && happens(0.6) {
                word.mark = Mark::None;
            }
            if bare && word.form.ends_with('-') {
                word.form = Cow::Owned(word.form.trim_end_matches('-').to_owned());
            }
            if untimed {
                word.time = None;
            }
        }
    }

    fn vary_spectrum(&self, frames: &mut Matrix, random: &mut Random) {
        let mut around_zero = |limit: f32| limit * random.random_range(-1.0..1.0);
        let (low_shift, high_shift) = (around_zero(self.warp_bins), around_zero(self.warp_bins));
        // Each new bin is a blend of two neighbouring old ones: (the lower, its weight, the upper's).
        let mut blends: [(usize, f32, f32); MEL_BINS] = std::array::from_fn(|bin| {
            let shift = low_shift + (high_shift - low_shift) * bin as f32 / MEL_BINS as f32;
            let source = (bin as f32 + shift).clamp(0.0, MEL_BINS as f32 - 1.0);
            let lower = (source as usize).min(MEL_BINS - 2);
            (lower, 1.0 - (source - lower as f32), source - lower as f32)
        });
        let offsets: [f32; MEL_BINS] =
            std::array::from_fn(|_| around_zero(self.channel_noise * 3_f32.sqrt()));
        for _ in 0..2 {
            let width = random.random_range(0..=self.mask_bins.min(MEL_BINS));
            blends[random.random_range(0..=MEL_BINS - width)..][..width].fill((0, 0.0, 0.0));
        }
        for frame in 0..frames.rows() {
            let blocks = &mut frames.row_mut(frame).as_chunks_mut::<MEL_BINS>().0[..MEL_BLOCKS];
            for block in blocks.iter_mut() {
                *block = blends.map(|(lower, a, b)| a * block[lower] + b * block[lower + 1]);
            }
            blocks[0].iter_mut().zip(&offsets).for_each(|(value, offset)| *value += offset);
        }
    }
}
