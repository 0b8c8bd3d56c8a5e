//! One pass over a recording: wav2vec2's letters every 20 ms, and the voice every 10 ms.

use std::ops::Range;

use rayon::prelude::*;
use yodomi_features::{Channel, Recording, Selection};
use yodomi_ops::vector;
use yodomi_pretrained::Wav2Vec2;
use yodomi_transcript::Lang;

use crate::align::Hypothesis;
use crate::spelling::Sound;
use crate::voice::{self, Texture, Voice};
use crate::{Error, SAMPLE_RATE, progress};

pub(crate) const FRAMES_PER_SECOND: usize = 50;
/// wav2vec2 hears this many frames at once, about the length of what it was trained on,
const CORE: usize = 14 * FRAMES_PER_SECOND;
/// and this many more on each side, whose letters are thrown away.
const CONTEXT: usize = FRAMES_PER_SECOND;
/// Speech has a dozen letters for each second of sound, and wav2vec2 invents fewer than this for music.
const FEWEST_LETTERS_PER_SECOND: f32 = 2.5;
/// They are counted over this many frames on each side, if this many of those have sound.
const SURROUNDINGS: usize = 4 * FRAMES_PER_SECOND;
const LEAST_SOUND: usize = 3 * FRAMES_PER_SECOND;
const LETTERS: usize = 26;
const WIDTH: usize = 768;

/// How much less likely than the likeliest each unit is, in nats.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub letters: [f32; LETTERS],
    /// Of no letter: a blank, a space or an apostrophe.
    pub blank: f32,
    /// Whether a space is likeliest. A run of them comes as a word ends.
    pub is_space: bool,
    pub texture: Texture,
}

impl Frame {
    pub const SILENT: Frame = Frame {
        letters: [f32::MAX; LETTERS],
        blank: 0.0,
        is_space: false,
        texture: Texture::Quiet,
    };

    pub fn cost(&self, sound: Sound) -> f32 {
        sound.letters().map(|letter| self.letters[letter]).fold(f32::MAX, f32::min)
    }

    /// The letter, if one is likelier than none.
    pub fn letter(&self) -> Option<char> {
        let best = || self.letters.iter().position(|&cost| cost == 0.0);
        (self.blank > 0.0).then(best).flatten().map(|letter| char::from(b'a' + letter as u8))
    }
}

/// wav2vec2, and the columns of its units.
pub(crate) struct Speller {
    model: Wav2Vec2,
    letters: [usize; LETTERS],
    blanks: Vec<usize>,
    space: Option<usize>,
}

impl Speller {
    pub fn new(model: Wav2Vec2) -> Result<Self, Error> {
        if model.encode(&[]).cols() != WIDTH {
            return Err(yodomi_pretrained::Error::Unsupported(
                "a wav2vec2 of another size than base".into(),
            )
            .into());
        }
        let mut letters = [0; LETTERS];
        for (column, letter) in letters.iter_mut().zip('A'..='Z') {
            let missing = || {
                yodomi_pretrained::Error::Unsupported(format!(
                    "a wav2vec2 without the letter {letter}"
                ))
            };
            *column = model.unit(&letter.to_string()).ok_or_else(missing)?;
        }
        let blanks = ["<pad>", "|", "'"].iter().filter_map(|unit| model.unit(unit)).collect();
        Ok(Self { space: model.unit("|"), model, letters, blanks })
    }

    pub fn encode(&self, samples: &[f32]) -> Vec<f32> {
        self.model.encode(&samples.iter().copied().map(tamed).collect::<Vec<_>>()).values().to_vec()
    }

    fn frames(&self, samples: &[f32]) -> Vec<Frame> {
        if samples.iter().all(|&sample| sample == samples[0]) {
            return Vec::new();
        }
        let logits = self.model.spell(&self.model.encode(samples));
        let frame = |row: usize| {
            let logits = logits.row(row);
            let letters = self.letters.map(|column| logits[column]);
            let blank = self.blanks.iter().map(|&column| logits[column]).fold(f32::MIN, f32::max);
            let best = vector::max(&letters).max(blank);
            Frame {
                letters: letters.map(|logit| best - logit),
                blank: best - blank,
                is_space: self.space.is_some_and(|space| logits[space] == best),
                texture: Texture::Changing,
            }
        };
        (0..logits.rows()).map(frame).collect()
    }
}

/// What is known of a whole recording: 10 kB a second.
#[derive(Default)]
pub(crate) struct Heard {
    pub frames: Vec<Frame>,
    /// Two for each frame.
    pub voice: Vec<Voice>,
    pub seconds: f64,
}

impl Heard {
    pub fn of(
        recording: &mut Recording,
        channel: Channel,
        speller: &Speller,
    ) -> Result<Self, Error> {
        const SHIFT: usize = Wav2Vec2::FRAME_SHIFT;
        let bar = progress("listening", recording.duration()? as usize * FRAMES_PER_SECOND);
        let mut stream = recording.stream(&Selection {
            channel,
            seconds: None,
            sample_rate: Some(SAMPLE_RATE),
        })?;
        let mut heard = Self::default();
        // The samples from frame `origin` on.
        let (mut samples, mut origin, mut has_ended) = (Vec::new(), 0, false);
        while !has_ended {
            let done = heard.frames.len();
            let mut end = done + CORE * crate::pieces_at_once();
            while !has_ended && samples.len() < (end + CONTEXT - origin) * SHIFT {
                match stream.next_chunk()? {
                    Some(chunk) => samples.extend(chunk.iter().map(|&sample| tamed(sample))),
                    None => has_ended = true,
                }
            }
            if has_ended {
                end = origin + samples.len() / SHIFT;
            }
            let hear = |first: usize| {
                let from = first.saturating_sub(CONTEXT);
                let piece = &samples[(from - origin) * SHIFT..];
                let piece = &piece[..piece.len().min((first + CORE + CONTEXT - from) * SHIFT)];
                let core = first - from..end.min(first + CORE) - from;
                let (mut frames, voice) = (speller.frames(piece), voice::measure(piece)?);
                frames
                    .iter_mut()
                    .zip(voice::textures(&voice))
                    .for_each(|(frame, texture)| frame.texture = texture);
                let ticks = 2 * core.start..2 * core.end;
                Ok((padded(&frames, core, Frame::SILENT), padded(&voice, ticks, Voice::SILENT)))
            };
            let pieces: Result<Vec<_>, Error> =
                (done..end).into_par_iter().step_by(CORE).map(hear).collect();
            for (frames, voice) in pieces? {
                heard.frames.extend(frames);
                heard.voice.extend(voice);
            }
            heard.seconds = (origin * SHIFT + samples.len()) as f64 / f64::from(SAMPLE_RATE);
            samples.drain(..(end.saturating_sub(CONTEXT) - origin) * SHIFT);
            origin = end.saturating_sub(CONTEXT);
            bar.set_position(end as u64);
        }
        heard.mark_wordless();
        Ok(heard)
    }

    /// Finds the music and other long sounds that are not speech.
    pub fn mark_wordless(&mut self) {
        let all = 0..self.frames.len();
        let letters: Vec<usize> = self.letters(all.clone()).map(|(frame, _)| frame).collect();
        let sounds: Vec<usize> =
            all.filter(|&frame| self.frames[frame].texture != Texture::Quiet).collect();
        for (at, frame) in self.frames.iter_mut().enumerate() {
            let [letters, sounds] = [&letters, &sounds].map(|frames| {
                frames.partition_point(|&frame| frame < at + SURROUNDINGS)
                    - frames.partition_point(|&frame| frame + SURROUNDINGS < at)
            });
            let seconds = sounds as f32 / FRAMES_PER_SECOND as f32;
            if sounds >= LEAST_SOUND && (letters as f32) < FEWEST_LETTERS_PER_SECOND * seconds {
                frame.texture = Texture::Wordless;
            }
        }
    }

    /// The letters in some frames, each with the frame in which it begins.
    pub fn letters(&self, frames: Range<usize>) -> impl Iterator<Item = (usize, char)> {
        let mut last = None;
        frames.filter_map(move |frame| {
            let letter = self.frames[frame].letter();
            let is_new = std::mem::replace(&mut last, letter) != letter;
            letter.filter(|_| is_new).map(|letter| (frame, letter))
        })
    }

    /// How many of some frames have a voice that stands out from the background. Unlike wav2vec2's
    /// letters, this holds up in noise, but music can have it too.
    pub fn voiced(&self, frames: Range<usize>) -> usize {
        frames.filter(|&frame| self.voice[2 * frame].is_spoken()).count()
    }

    /// The English that wav2vec2 would write by itself.
    pub fn hypothesis(&self) -> Hypothesis {
        let letters = self.letters(0..self.frames.len());
        let (frames, characters) =
            letters.map(|(frame, letter)| (frame..frame + 1, letter)).unzip();
        Hypothesis { characters, frames, ..Hypothesis::new(Lang::En) }
    }

    /// The samples of some frames. In a compressed recording, later calls should ask for later ones.
    pub fn samples(
        &self,
        recording: &mut Recording,
        channel: Channel,
        frames: &Range<usize>,
    ) -> Result<Vec<f32>, Error> {
        let seconds = |frame: usize| frame as f64 / FRAMES_PER_SECOND as f64;
        let seconds = Some(seconds(frames.start)..seconds(frames.end).min(self.seconds));
        let samples =
            recording.read(&Selection { channel, seconds, sample_rate: Some(SAMPLE_RATE) })?;
        Ok(samples.into_iter().map(tamed).collect())
    }
}

/// A file of floats can hold anything, and some hold 16-bit values.
fn tamed(sample: f32) -> f32 {
    if sample.is_nan() { 0.0 } else { sample.clamp(-32_768.0, 32_768.0) }
}

/// The last frame or two of a recording are too short to be measured.
fn padded<T: Copy>(values: &[T], range: Range<usize>, silent: T) -> Vec<T> {
    range.map(|index| values.get(index).copied().unwrap_or(silent)).collect()
}
