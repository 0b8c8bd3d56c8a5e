//! The loudness, pitch and vowel quality of each *tick* of 10 ms.

use std::array::from_fn;
use std::f32::consts::{LN_2, LN_10, PI};
use std::ops::Range;
use std::sync::LazyLock;

use yodomi_features::Kind;
use yodomi_ops::vector;

use crate::{Error, SAMPLE_RATE};

pub(crate) const TICKS_PER_SECOND: usize = 100;
const BANDS: usize = Kind::Fbank.columns();
const DECIBELS: f32 = 10.0 / LN_10;
/// The cosines that describe a spectrum's shape: enough for formants, too few for harmonics.
const SHAPE: usize = 6;
/// The quietest ticks of a piece, this many in a hundred, are its background,
const QUIET_SHARE: usize = 10;
/// which is taken to be no more than this many decibels under its peak, as after a noise gate.
const DEEPEST_BACKGROUND: f32 = 60.0;
/// Samples no larger than a 16-bit file's dither, for this many ticks, are an editor's silence.
const DITHER: f32 = 1.5 / 32_768.0;
const SHORTEST_SILENCE: usize = TICKS_PER_SECOND;
/// The bands of an open vowel's formants, 350 to 1,500 Hz, and those of breath and hiss.
const FORMANTS: Range<usize> = 5..18;
const HISS: Range<usize> = 22..BANDS;
/// A sound is this many decibels above the background.
pub(crate) const AUDIBLE: f32 = 5.0;
/// A vowel is held if it changes by less than this many decibels over this many ticks.
const HELD_CHANGE: f32 = 2.5;
const HELD: usize = 24;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Voice {
    /// Decibels above the background, band by band, so that hiss and hum hide nothing else.
    pub level: f32,
    /// The correlation of one pitch period with the next.
    pub periodicity: f32,
    /// Whether it is strongest where a vowel is. Fillers often creak, and then have no pitch.
    pub is_vowel: bool,
    /// In semitones from the mean of the second around.
    pub pitch: f32,
    pub shape: [f32; SHAPE],
}

impl Voice {
    pub const SILENT: Voice =
        Voice { level: 0.0, periodicity: 0.0, is_vowel: false, pitch: 0.0, shape: [0.0; SHAPE] };

    pub fn has_pitch(&self) -> bool {
        self.periodicity > 0.6
    }

    pub fn is_voiced(&self) -> bool {
        self.has_pitch() || self.is_vowel
    }

    pub fn is_spoken(&self) -> bool {
        self.level > AUDIBLE && self.is_voiced()
    }
}

/// What the voice is doing in a frame, whatever its letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Texture {
    Quiet,
    /// One sound for longer than running speech holds any.
    Held,
    Changing,
    /// Seconds of sound with hardly a letter, such as music.
    Wordless,
}

/// The texture of each pair of ticks.
pub(crate) fn textures(ticks: &[Voice]) -> Vec<Texture> {
    let quiet =
        |pair: &[Voice]| if peak(pair) < AUDIBLE { Texture::Quiet } else { Texture::Changing };
    let mut textures: Vec<Texture> = ticks.chunks(2).map(quiet).collect();
    for (frame, run) in ticks.windows(HELD).step_by(2).enumerate() {
        let voiced = run.iter().filter(|tick| tick.is_spoken()).count();
        let thirds = || run.chunks(HELD / 3).map(mean_shape);
        if 10 * voiced >= 9 * HELD
            && thirds().all(|a| thirds().all(|b| distance(&a, &b) < HELD_CHANGE))
        {
            textures[frame..frame + HELD / 2].fill(Texture::Held);
        }
    }
    textures
}

/// The root mean square difference of two spectral shapes, in decibels.
pub(crate) fn distance(a: &[f32; SHAPE], b: &[f32; SHAPE]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
}

pub(crate) fn mean_shape(ticks: &[Voice]) -> [f32; SHAPE] {
    from_fn(|k| ticks.iter().map(|tick| tick.shape[k]).sum::<f32>() / ticks.len().max(1) as f32)
}

pub(crate) fn peak(ticks: &[Voice]) -> f32 {
    ticks.iter().map(|tick| tick.level).fold(Voice::SILENT.level, f32::max)
}

/// The value that `percent` in a hundred are below; zero of none.
pub(crate) fn percentile(values: impl Iterator<Item = f32>, percent: usize) -> f32 {
    let mut values: Vec<f32> = values.collect();
    let place = values.len() * percent / 100;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(place, f32::total_cmp).1 }
}

pub(crate) fn measure(samples: &[f32]) -> Result<Vec<Voice>, Error> {
    static COSINES: LazyLock<[[f32; BANDS]; SHAPE]> = LazyLock::new(|| {
        let scale = DECIBELS * 2_f32.sqrt() / BANDS as f32;
        from_fn(|k| {
            from_fn(|band| scale * (PI * (k + 1) as f32 * (band as f32 + 0.5) / BANDS as f32).cos())
        })
    });
    let features = yodomi_features::from_samples(samples, SAMPLE_RATE, Kind::Full)?;
    let energies: Vec<[f32; BANDS]> =
        features.rows().map(|row| from_fn(|band| row[band].exp())).collect();
    let background = background(&without_silence(&energies, samples));
    let tick = |(row, energies): (&[f32], &[f32; BANDS])| {
        let level = |bands: Range<usize>| {
            let sum: f32 = bands.clone().map(|band| energies[band] / background[band]).sum();
            DECIBELS * (sum / bands.len() as f32).max(1.0).ln()
        };
        Voice {
            level: level(0..BANDS),
            is_vowel: level(FORMANTS) > level(HISS).max(AUDIBLE) + 2.0,
            // These undo Kaldi's warping and scaling.
            periodicity: 1.0 - (row[3 * BANDS] / 2.0 + 1.0).powf(1.0 / 0.15),
            pitch: row[3 * BANDS + 1] / 2.0 * 12.0 / LN_2,
            shape: COSINES.map(|cosine| vector::dot(&cosine, &row[..BANDS])),
        }
    };
    Ok(features.rows().zip(&energies).map(tick).collect())
}

/// The ticks that were recorded, if any were. Beside silence that an editor put in, the noise of
/// the room would pass for a voice.
fn without_silence<T: Copy>(ticks: &[T], samples: &[f32]) -> Vec<T> {
    let is_silent = (samples.chunks(SAMPLE_RATE as usize / TICKS_PER_SECOND))
        .map(|tick| tick.iter().all(|sample| sample.abs() <= DITHER));
    let marked: Vec<(bool, &T)> = is_silent.zip(ticks).collect();
    let runs = marked.chunk_by(|a, b| a.0 == b.0);
    let recorded: Vec<T> = (runs.filter(|run| !run[0].0 || run.len() < SHORTEST_SILENCE))
        .flat_map(|run| run.iter().map(|&(_, &tick)| tick))
        .collect();
    if recorded.is_empty() { ticks.to_vec() } else { recorded }
}

/// Each band's mean energy in the quietest ticks.
fn background(energies: &[[f32; BANDS]]) -> [f32; BANDS] {
    let loudness = |tick: &[f32; BANDS]| tick.iter().map(|energy| energy.ln()).sum::<f32>();
    let limit = percentile(energies.iter().map(loudness), QUIET_SHARE);
    let quiet: Vec<_> = energies.iter().filter(|tick| loudness(tick) <= limit).collect();
    let least = vector::max(energies.as_flattened()) * (-DEEPEST_BACKGROUND / DECIBELS).exp();
    from_fn(|band| {
        (quiet.iter().map(|tick| tick[band]).sum::<f32>() / quiet.len() as f32).max(least)
    })
}

#[test]
fn inserted_silence_does_not_make_the_room_audible() {
    use rand::{Rng, SeedableRng};

    let mut random = yodomi_ops::Random::seed_from_u64(1);
    let mut samples = vec![0.0; 2 * SAMPLE_RATE as usize];
    samples.extend((0..SAMPLE_RATE).map(|_| random.random_range(-0.01_f32..0.01)));
    let room = &measure(&samples).unwrap()[2 * TICKS_PER_SECOND..];
    assert!(peak(room) < AUDIBLE, "{}", peak(room));
}
