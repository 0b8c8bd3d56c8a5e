//! Word odds that tell English from other languages in the Latin script. `make.py` has the format.

/// More than the highest number of a language.
pub const LANGUAGES: usize = 32;

static ROWS: &[[u8; 6]] = include_bytes!("odds.bin").as_chunks().0;

/// For a word in lower case: languages, each with the word's log odds against English.
/// Those of language 0 hold for all, and those of any other are added to them.
pub fn odds(word: impl Iterator<Item = u8>) -> impl Iterator<Item = (usize, f32)> {
    let hash = word
        .fold(0x811c_9dc5_u32, |state, byte| (state ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let hash_of = |&[a, b, c, d, ..]: &[u8; 6]| u32::from_le_bytes([a, b, c, d]);
    let first = ROWS.partition_point(|row| hash_of(row) < hash);
    let own = ROWS[first..].iter().take_while(move |row| hash_of(row) == hash);
    own.map(|&[.., language, quarters]| (language.into(), f32::from(quarters.cast_signed()) / 4.0))
}
