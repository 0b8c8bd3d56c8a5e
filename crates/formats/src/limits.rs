//! The limits on a transcript file. `docs/robustness.md` lists them.

use yodomi_transcript::Utterance;
use yodomi_transcript::bracket::MAX_DEPTH;

/// The most bytes of a file that is held whole, after decompression.
pub(crate) const LARGEST_FILE: u64 = 1 << 30;
/// The most bytes in a line of a file that is read in parts.
pub(crate) const LONGEST_LINE: usize = 1 << 27;
/// How many times its size the first megabyte of a gzip file may expand to. Text does 3 to 30.
pub(crate) const MOST_EXPANSION: u64 = 256;
/// The most copies of the words in a recogniser's JSON.
pub(crate) const MOST_LAYERS: usize = 256;

pub(crate) const TOO_DEEP: &str = "disfluencies nest more than 256 deep";

/// A speaker's name, cut short: each of the speaker's utterances gets a copy.
pub(crate) fn name(raw: &str) -> &str {
    const LONGEST_NAME: usize = 1024;
    &raw[..raw.floor_char_boundary(LONGEST_NAME)]
}

/// Whether its spans cover the text so many times over that work on them would be quadratic.
pub(crate) fn nests_too_deep(utterance: &Utterance) -> bool {
    let ranked = utterance.alternatives.iter().map(|alternative| &alternative.disfluencies);
    ranked.chain([&utterance.disfluencies]).any(|all| {
        let spans = all.iter().flat_map(|found| found.repair.iter().chain([&found.bytes]));
        spans.map(|bytes| bytes.len()).sum::<usize>() > MAX_DEPTH * utterance.text.len()
    })
}
