//! The GPU against the CPU. The tests that need one are ignored, and fail without one; run them
//! with `cargo test --features cuda --test cuda -- --include-ignored`.

mod commands;
#[cfg(feature = "cuda")]
mod features;
mod operations;

use yodomi_ops::Device;

const GPU: Device = Device::Cuda(0);

/// Asserts that no error is above `tolerance` times the largest expected value. A NaN fails.
#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32, what: &str) {
    assert_eq!(actual.len(), expected.len(), "{what}");
    // The floor is for results that are zero but for rounding.
    let largest = expected.iter().fold(1e-3_f32, |largest, value| largest.max(value.abs()));
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let is_close = (actual - expected).abs() <= tolerance * largest;
        assert!(
            is_close,
            "{what}[{index}]: {actual} against {expected}, among values to {largest}"
        );
    }
}
