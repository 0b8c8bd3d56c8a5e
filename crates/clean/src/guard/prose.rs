//! Edited English, where a repair is so unlikely that the text itself must show the break.
//!
//! Prose is full of what looks like a rough copy to a model of conversation: parallel clauses,
//! single letters, a word and then its plural.

use std::ops::Range;

use yodomi_transcript::{Kind, RepairType, Words, is_common_english};

use super::{Finding, REACH};
use crate::lexicon::{DANGLING, Line, PREPOSITIONS, SUBJECTS, is_capitalised, is_number, stem};

pub(super) static AUXILIARIES: Words =
    Words::new("am is are was were have has had will would can could should do does did");
const DASHES: [char; 4] = ['-', '–', '—', '…'];
/// How many words ahead the whole word of a fragment may stand.
const RETRACE_REACH: usize = 4;

/// Whether the sentence around `tokens` has capitals and punctuation, and no plain sign of speech:
/// a filler, a word cut off with a hyphen, or a word said twice.
pub(super) fn is_edited(line: Line, tokens: &Range<usize>, asides: &[Option<Kind>]) -> bool {
    let earlier =
        (0..tokens.start).rev().take(REACH).take_while(|&index| !line.follows_stop(index + 1));
    let later = (tokens.end..line.len()).take(REACH).take_while(|&index| !line.follows_stop(index));
    let sentence = tokens.start - earlier.count()..tokens.end + later.count();
    let is_spoken = |index: usize| {
        let word = line.word(index);
        asides[index] == Some(Kind::Filler)
            || word.ends_with('-')
            || word.eq_ignore_ascii_case(line.word(index + 1))
    };
    is_punctuated(line, tokens) && !sentence.into_iter().any(is_spoken)
}

/// Whether the text around `tokens` has capitals and punctuation.
pub(super) fn is_punctuated(line: Line, tokens: &Range<usize>) -> bool {
    let near = tokens.start.saturating_sub(3 * REACH)..line.len().min(tokens.end + 3 * REACH);
    near.clone().any(|index| {
        is_capitalised(line.word(index)) && (index == 0 || stem(line.word(index)) != "I")
    }) && near.into_iter().any(|index| line.gap(index + 1).contains([',', '.', '?', '!', ':']))
}

/// Whether the words and punctuation show that the speaker broke off after the finding.
pub(super) fn shows_break(finding: &Finding) -> bool {
    let Finding { line, tokens, .. } = finding;
    let gap = line.gap(tokens.end).trim();
    if finding.has_editing_term {
        return true;
    }
    if finding.found.kind == Kind::Fragment || is_cut_off(finding, tokens.len()) {
        return is_cut_off(finding, RETRACE_REACH) && matches!(gap, "" | ",");
    }
    finding.found.repair_type == Some(RepairType::Repetition)
        || gap.contains("..")
        || !gap.is_empty() && gap.chars().all(|c| DASHES.contains(&c))
        || is_function_word(finding.last()) && gap == ","
}

/// Whether the last word is the start of one of the next `reach`, and no common word itself.
fn is_cut_off(finding: &Finding, reach: usize) -> bool {
    let (start, from) = (finding.last(), finding.repair.start);
    let begins = |word: &str| {
        word.len() > start.len()
            && word.get(..start.len()).is_some_and(|other| other.eq_ignore_ascii_case(start))
    };
    start.len() > 1 && !is_common_english(start) && finding.words(&(from..from + reach)).any(begins)
}

/// "It stores no values" and "No. 12" announce no repair, as "from Leeds no from York" does.
pub(super) fn begins_phrase_with_no(finding: &Finding) -> bool {
    static OPENERS: Words =
        Words::new("what which who whom whose when where why how this that these those his her");
    let Finding { line, interregnum, .. } = finding;
    let (next, gap) = (finding.next(), line.gap(interregnum.end));
    let can_follow_no = !(is_capitalised(next)
        || is_function_word(next)
        || OPENERS.contains(next)
        || is_number(next));
    interregnum.len() == 1
        && line.word(interregnum.start).eq_ignore_ascii_case("no")
        && (gap.contains('.')
            || !gap.contains(',') && can_follow_no && !next.eq_ignore_ascii_case(finding.first()))
}

pub(super) fn is_function_word(word: &str) -> bool {
    [&DANGLING, &PREPOSITIONS, &SUBJECTS, &AUXILIARIES]
        .iter()
        .any(|class| class.contains(word) || class.contains(stem(word)))
}

/// Whether a colon, a quote, a bracket or the like stands where the speaker would have broken off.
pub(super) fn is_set_apart(finding: &Finding) -> bool {
    finding
        .line
        .gap(finding.tokens.end)
        .contains([':', ';', '"', '“', '”', '(', ')', '/', '&', '<', '>', '='])
}
