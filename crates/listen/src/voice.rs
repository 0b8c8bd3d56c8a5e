//! The loudness, pitch and vowel quality of each *tick* of 10 ms.

use std::array::from_fn;
use std::f32::consts::{LN_2, LN_10, PI};
use std::sync::LazyLock;

use yodomi_features::Kind;
use yodomi_ops::vector;

use crate::{Error, SAMPLE_RATE};

pub(crate) const TICKS_PER_SECOND: usize = 100;
const BANDS: usize = Kind::Fbank.columns();
const DECIBELS: f32 = 10.0 / LN_10;
/// The cosines that describe a spectrum's shape: enough for formants, too few for harmonics.
const SHAPE: usize = 6;
/// The share of a piece's ticks that is taken to be its background.
const QUIET_SHARE: usize = 10;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Voice {
    /// In decibels.
    pub level: f32,
    /// The level of the background in the seconds around.
    pub floor: f32,
    /// The correlation of one pitch period with the next.
    pub periodicity: f32,
    /// In semitones from the mean of the second around.
    pub pitch: f32,
    pub shape: [f32; SHAPE],
}

impl Voice {
    pub const SILENT: Voice =
        Voice { level: -100.0, floor: 0.0, periodicity: 0.0, pitch: 0.0, shape: [0.0; SHAPE] };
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
    let tick = |row: &[f32]| {
        let (bands, [voicing, pitch]) = (&row[..BANDS], [row[3 * BANDS], row[3 * BANDS + 1]]);
        Voice {
            level: DECIBELS * bands.iter().map(|band| band.exp()).sum::<f32>().ln(),
            floor: 0.0,
            // These undo Kaldi's warping and scaling.
            periodicity: 1.0 - (voicing / 2.0 + 1.0).powf(1.0 / 0.15),
            pitch: pitch / 2.0 * 12.0 / LN_2,
            shape: COSINES.map(|cosine| vector::dot(&cosine, bands)),
        }
    };
    let ticks: Vec<Voice> = features.rows().map(tick).collect();
    let floor = percentile(ticks.iter().map(|tick| tick.level), QUIET_SHARE);
    Ok(ticks.into_iter().map(|tick| Voice { floor, ..tick }).collect())
}
