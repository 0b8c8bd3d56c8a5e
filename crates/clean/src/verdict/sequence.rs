//! Numbers and spelled letters, in which saying a thing twice means it twice.

use yodomi_transcript::{Kind, Lang};

use super::finding::{Finding, REACH};
use crate::lexicon::{is_capitalised, is_number};

pub(super) fn loses_number(finding: &Finding) -> bool {
    let Finding { line, tokens, repair, .. } = finding;
    // Among digits, "oh" is zero and "double" repeats the next.
    let is_digit = |index: usize| {
        let word = line.word(index);
        let beside = [line.before(index, 1), line.word(index + 1)].map(is_number);
        let is_zero = word.eq_ignore_ascii_case("oh") || word.eq_ignore_ascii_case("o");
        is_number(word)
            || is_zero
                && (beside[0] && line.is_joined(index) || beside[1] && line.is_joined(index + 1))
            || ["double", "triple"].contains(&word) && beside[1]
    };
    if !tokens.clone().any(is_digit) {
        return false;
    }
    if finding.is_announced() {
        return false;
    }
    if !repair.clone().any(is_digit) {
        return true;
    }
    let follows_digit = tokens.start > 0 && is_digit(tokens.start - 1) && is_digit(tokens.start);
    let precedes_digit = is_digit(tokens.end - 1) && is_digit(repair.start);
    if !tokens.clone().all(is_digit) {
        // Without an editing term, "2 cups, 3 cups" may be a list; a repeat loses nothing.
        let numbers = |range| finding.words(range).filter(|word| is_number(word));
        let is_repeated =
            numbers(tokens).all(|n| numbers(repair).any(|m| m.eq_ignore_ascii_case(n)));
        return follows_digit || precedes_digit || !is_repeated && finding.interregnum.is_empty();
    }
    let is_same = finding.last().eq_ignore_ascii_case(finding.next());
    let is_pronoun = finding.last().eq_ignore_ascii_case("one")
        && is_same
        && !is_digit(repair.start + 1)
        && (line.word(repair.start + 1) == "of" || !line.is_joined(tokens.end));
    let is_lone_correction = tokens.len() == 1
        && !is_same
        && !finding.interregnum.is_empty()
        && !is_digit(repair.start + 1);
    follows_digit || !(is_pronoun || is_lone_correction)
}

pub(super) fn loses_letter(finding: &Finding) -> bool {
    let Finding { line, tokens, .. } = finding;
    let is_letter = |&index: &usize| matches!(line.word(index).as_bytes(), [letter] if letter.is_ascii_alphabetic());
    if finding.is_announced() || !tokens.clone().all(|index| is_letter(&index)) {
        return false;
    }
    let start = tokens.start - (0..tokens.start).rev().take(REACH).take_while(is_letter).count();
    let end = finding.repair.start
        + (finding.repair.start..line.len()).take(REACH).take_while(is_letter).count();
    let letters = || (start..end).filter(is_letter).map(|index| line.word(index));
    let begins_next = |letter: &str| {
        line.word(end).get(..1).is_some_and(|first| first.eq_ignore_ascii_case(letter))
    };
    // "I I think" and "A a b bird" are words, "A A batteries" is not.
    let is_word = |(place, letter): (usize, &str)| {
        ["a", "i", "I"].contains(&letter)
            || letter == "A" && (place == 0 || !line.word(end).contains(char::is_lowercase))
            || !is_capitalised(letter) && begins_next(letter)
    };
    let are_words = line.0.lang != Some(Lang::Ja) && letters().enumerate().all(is_word);
    let is_stutter = (tokens.start..end).filter(is_letter).all(|i| begins_next(line.word(i)));
    let is_lone_sound = letters().count() == 1
        && !is_capitalised(finding.first())
        && finding.found.kind != Kind::Filler;
    !(are_words || is_stutter || is_lone_sound)
}
