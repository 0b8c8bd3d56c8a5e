//! Batches of features against the CPU's, signal by signal.

use std::f32::consts::TAU;

use rand::{Rng, SeedableRng};
use yodomi_features::{Kind, cuda, from_samples};
use yodomi_ops::Random;

use crate::GPU;

/// In natural-log units of energy, and in the pitch features' own.
const TOLERANCE: f32 = 2e-3;

/// Harmonics of a gliding pitch over noise, with a quiet stretch.
fn voice(length: usize, rate: u32) -> Vec<f32> {
    let random = &mut Random::seed_from_u64(length as u64);
    let sample = |n: usize| {
        let seconds = n as f32 / rate as f32;
        let phase = TAU * seconds * (110.0 + 70.0 * seconds);
        let loudness = if (0.3..0.4).contains(&seconds) { 0.01 } else { 0.2 };
        loudness * (phase.sin() + 0.5 * (2.0 * phase).sin()) + random.random_range(-0.01..0.01)
    };
    (0..length).map(sample).collect()
}

#[test]
#[ignore = "needs a GPU"]
fn features_match_the_cpu() {
    let cases: [(Kind, u32, &[usize]); 5] = [
        (Kind::Full, 16_000, &[400, 0, 15_001, 399, 1_234]),
        (Kind::Full, 22_050, &[4_000]),
        (Kind::Fbank, 8_000, &[200, 777]),
        (Kind::Pitch, 44_100, &[5_000, 3]),
        (Kind::Full, 8_000, &[10]),
    ];
    for (kind, rate, lengths) in cases {
        let mut signals: Vec<Vec<f32>> =
            lengths.iter().map(|&length| voice(length, rate)).collect();
        signals.push(vec![0.0; rate as usize / 20]);
        let lengths: Vec<usize> = signals.iter().map(Vec::len).collect();
        let actual =
            GPU.run(|| cuda::from_batch(&signals.concat(), &lengths, rate, kind)).unwrap().unwrap();
        let expected: Vec<f32> = signals
            .iter()
            .flat_map(|signal| from_samples(signal, rate, kind).unwrap().into_vec())
            .collect();
        assert_eq!(actual.as_slice().len(), expected.len());
        for (index, (actual, expected)) in actual.as_slice().iter().zip(expected).enumerate() {
            let (frame, column) = (index / kind.columns(), index % kind.columns());
            assert!(
                (actual - expected).abs() < TOLERANCE,
                "{kind:?} at {rate} Hz, frame {frame}, column {column}: {actual} against {expected}"
            );
        }
    }
}
