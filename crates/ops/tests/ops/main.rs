//! The fused operations against plain references, finite differences, enumeration and PyTorch.

mod enumeration;
mod factored;
mod gradients;
mod plain;
mod pytorch;

use yodomi_ops::{AttentionShape, Builder, Direction, Lstm, Matrix, Scoring};

const SCORINGS: [Scoring; 3] = [
    Scoring::Uniform,
    Scoring::Content { size: 5 },
    Scoring::Location { size: 5, channels: 2, reach: 3 },
];

/// Irregular values within ±1.
fn wave(rows: usize, cols: usize, step: f32) -> Matrix {
    Matrix::new(rows, cols, (0..rows * cols).map(|i| ((i * i % 101) as f32 * step).sin()).collect())
}

fn blstm(
    builder: &mut Builder,
    name: &str,
    inputs: usize,
    units: usize,
    attention: Option<AttentionShape>,
) -> [Lstm; 2] {
    [("forward", Direction::Forward), ("backward", Direction::Backward)].map(|(side, direction)| {
        Lstm::new(builder, &format!("{name}.{side}"), direction, inputs, units, attention).unwrap()
    })
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32, what: &str) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!(
            (actual - expected).abs() <= tolerance,
            "{what}[{index}]: {actual} against {expected}"
        );
    }
}
