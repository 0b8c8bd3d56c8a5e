//! The hash behind stored tables and feature weights. Changing it invalidates every model file.

/// Mixes a few integers into one whose high bits are uniform.
#[inline]
pub(crate) fn mix(values: &[u32]) -> u64 {
    values.iter().fold(0x243f_6a88_85a3_08d3, |hash, &value| extend(hash, value))
}

/// The hash of the values so far and one more.
#[inline]
pub(crate) fn extend(hash: u64, value: u32) -> u64 {
    (hash.rotate_left(29) ^ u64::from(value)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The best 32 bits of [`mix`].
#[inline]
pub(crate) fn key(values: &[u32]) -> u32 {
    (mix(values) >> 32) as u32
}
