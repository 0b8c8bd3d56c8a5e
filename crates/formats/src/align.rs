//! Matching the words of two copies of one text.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use yodomi_transcript::{Lang, normal_form, tokenise};

use crate::source::range_in;

/// The parts of `text` that are compared: its tokens, divided where a recogniser's word list may
/// divide them, as in `well-known` and `3.5`.
pub(crate) fn units(text: &str) -> Vec<Range<usize>> {
    let divides = |c: char| c.is_ascii_punctuation() && c != '\'';
    // The Japanese rules split Latin words too, so they serve a text of both languages.
    let tokens = tokenise(text, Some(Lang::Ja)).into_iter();
    let parts = tokens.flat_map(|token| text[token].split(divides));
    parts.filter(|part| !part.is_empty()).map(|part| range_in(text, part)).collect()
}

/// The text of each of `units`.
pub(crate) fn words<'a>(text: &'a str, units: &[Range<usize>]) -> Vec<&'a str> {
    units.iter().map(|unit| &text[unit.clone()]).collect()
}

/// For each word of `original`, the place of the same word in `copy`, if that has it.
pub(crate) fn partners(original: &[&str], copy: &[&str]) -> Vec<Option<usize>> {
    let is_same = |(a, b): (&&str, &&str)| a.eq_ignore_ascii_case(b);
    if original.len() == copy.len() && original.iter().zip(copy).all(is_same) {
        return (0..copy.len()).map(Some).collect();
    }
    let mut input = InternedInput::default();
    input.update_before(original.iter().map(|word| normal_form(word)));
    input.update_after(copy.iter().map(|word| normal_form(word)));
    let diff = Diff::compute(Algorithm::Myers, &input);
    let mut shared = (0..copy.len()).filter(|&index| !diff.is_added(index as u32));
    (0..original.len() as u32)
        .map(|at| if diff.is_removed(at) { None } else { shared.next() })
        .collect()
}

/// Whether most of the words of `text` come from `original`, in their order.
pub(crate) fn is_taken_from(text: &str, original: &str) -> bool {
    let [own, others] = [text, original].map(|text| words(text, &units(text)));
    3 * partners(&own, &others).iter().flatten().count() >= 2 * own.len()
}
