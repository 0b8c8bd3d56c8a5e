//! Matching the words of two copies of one text.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use yodomi_transcript::{Lang, normal_form, tokenise};

use crate::source::range_in;

/// How many words of each copy are compared at once.
const WINDOW: usize = 4096;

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
    // The search takes quadratic time where the two differ, so it sees a window at a time.
    let (mut partners, mut next) = (Vec::with_capacity(original.len()), 0);
    while partners.len() < original.len() {
        let [own, others] = [&original[partners.len()..], &copy[next..]];
        let mut found = search(&own[..own.len().min(WINDOW)], &others[..others.len().min(WINDOW)]);
        if own.len().max(others.len()) > WINDOW {
            // Near its end, a window lacks the true partners.
            let is_late = |at: usize| at >= WINDOW / 2;
            let end =
                found.iter().enumerate().position(|(at, it)| is_late(at.max(it.unwrap_or(0))));
            found.truncate(end.unwrap_or(found.len()));
        }
        let passed = found.iter().flatten().last().map(|last| last + 1);
        partners.extend(found.iter().map(|partner| Some(next + (*partner)?)));
        next += passed.unwrap_or(if found.is_empty() { WINDOW / 2 } else { 0 });
    }
    partners
}

fn search(original: &[&str], copy: &[&str]) -> Vec<Option<usize>> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_copies_stay_in_step_across_windows() {
        let all: Vec<_> = (0..3 * WINDOW).map(|number| number.to_string()).collect();
        let all: Vec<_> = all.iter().map(String::as_str).collect();
        let some: Vec<_> = all.iter().copied().filter(|word| !word.ends_with('7')).collect();
        for (original, copy) in [(&all, &some), (&some, &all)] {
            let found = partners(original, copy);
            let matched =
                original.iter().zip(found).filter_map(|(word, at)| Some((*word, copy[at?])));
            assert!(matched.eq(some.iter().map(|&word| (word, word))));
        }
    }
}
