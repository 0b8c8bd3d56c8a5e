//! The hash behind stored tables and feature weights. Changing it invalidates every model file.

/// The hash of the values so far and one more.
#[inline]
pub fn extend(hash: u64, value: u32) -> u64 {
    (hash.rotate_left(29) ^ u64::from(value)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Mixes integers into one, whose high bits are as good as its low ones.
#[inline]
pub fn digest(values: impl Iterator<Item = u32>) -> u32 {
    (values.fold(0x243f_6a88_85a3_08d3, extend) >> 32) as u32
}

/// The hash of an indicator feature or a context.
#[inline]
pub fn key(values: &[u32]) -> u32 {
    digest(values.iter().copied())
}

/// The hash of some bytes.
pub fn checksum(bytes: &[u8]) -> u32 {
    let (words, rest) = bytes.as_chunks();
    let words = words.iter().map(|&word| u32::from_le_bytes(word));
    digest(words.chain(rest.iter().map(|&byte| byte.into())))
}
