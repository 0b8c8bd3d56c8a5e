//! Edited English, where a repair is so unlikely that the text itself must show the break.
//!
//! Prose is full of what looks like a rough copy to a model of conversation: parallel clauses,
//! single letters, a word and then its plural.

use std::ops::Range;

use yodomi_transcript::{Kind, RepairType, Words};

use super::{Finding, REACH};
use crate::lexicon::{DANGLING, Line, PREPOSITIONS, SUBJECTS, is_capitalised, stem};

static AUXILIARIES: Words =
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
    let near = tokens.start.saturating_sub(REACH)..line.len().min(tokens.end + REACH);
    near.clone().any(|index| {
        is_capitalised(line.word(index)) && (index == 0 || stem(line.word(index)) != "I")
    }) && near.clone().any(|index| line.gap(index + 1).contains([',', '.', '?', '!', ':']))
        && !sentence.into_iter().any(is_spoken)
}

/// Whether the words and punctuation show that the speaker broke off after the finding.
pub(super) fn shows_break(finding: &Finding) -> bool {
    let Finding { line, tokens, .. } = finding;
    let gap = line.gap(tokens.end).trim();
    let is_cut = finding
        .words(&(tokens.end..tokens.end + RETRACE_REACH))
        .take(if finding.found.kind == Kind::Fragment { RETRACE_REACH } else { tokens.len() })
        .any(|word| {
            let start = finding.last();
            start.len() > 1
                && word.len() > start.len()
                && word.get(..start.len()).is_some_and(|other| other.eq_ignore_ascii_case(start))
        });
    if is_cut || finding.found.kind == Kind::Fragment {
        return is_cut && matches!(gap, "" | ",");
    }
    if finding.has_editing_term {
        // "No" also begins a phrase: it stores no values.
        let is_bare_no =
            finding.interregnum.len() == 1 && line.word(tokens.end).eq_ignore_ascii_case("no");
        return !is_bare_no || line.gap(finding.repair.start).contains(',');
    }
    let last = finding.last();
    let is_unfinished = [&DANGLING, &PREPOSITIONS, &SUBJECTS, &AUXILIARIES]
        .iter()
        .any(|class| class.contains(last) || class.contains(stem(last)));
    finding.found.repair_type == Some(RepairType::Repetition)
        || gap.contains("..")
        || !gap.is_empty() && gap.chars().all(|c| DASHES.contains(&c))
        || is_unfinished && gap == ","
}

/// Whether a colon, a quote, a bracket or the like stands where the speaker would have broken off.
pub(super) fn is_set_apart(finding: &Finding) -> bool {
    finding
        .line
        .gap(finding.tokens.end)
        .contains([':', ';', '"', '“', '”', '(', ')', '/', '&', '<', '>', '='])
}
