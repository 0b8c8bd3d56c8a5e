//! Findings that are usually right in speech, and so are reported, but that the text cannot prove.
//! Deleting one wrongly would change the meaning, so cleaning keeps them.

use std::ops::Range;

use yodomi_transcript::{Disfluency, Kind, Lang, RepairType, Words, is_common_english};

use super::{english, is_repaired, japanese, prose};
use crate::lexicon::{DANGLING, Line, PREPOSITIONS, SUBJECTS, is_number, stem};

/// How many words ahead a word that was cut off may be tried again.
const RETRY_REACH: usize = 5;
/// How many words away a hesitation shows that the text is speech.
const SPEECH_REACH: usize = 16;
/// A Japanese filler that runs into kana must be this likely, or it may be the start of a word.
const SURE_JOINED_FILLER: f32 = 0.9;
/// How far back, in bytes, inline code may have begun.
const CODE_REACH: usize = 200;

/// Whether cleaning keeps a model's finding.
pub(crate) fn is_unproven(line: Line<'_>, found: &Disfluency, tokens: &Range<usize>) -> bool {
    if found.p.is_none() || tokens.is_empty() {
        return false;
    }
    if line.0.lang == Some(Lang::Ja) {
        return found.kind != Kind::Reparandum && japanese::may_point(line, tokens)
            || may_be_japanese_word(line, found, tokens)
            || is_in_syllabary(line, tokens);
    }
    is_code(line, found)
        || found.kind == Kind::Filler && may_be_subject(line, tokens)
        || is_repaired(found)
            && (ends_in_whole_word(line, found.kind, tokens)
                || may_be_particle(line, tokens)
                || may_be_clause(line, found, tokens)
                || may_be_refrain(line, found, tokens))
}

/// Whether a finding of one of `kinds` begins within `reach` tokens after `tokens`.
fn precedes(line: Line<'_>, tokens: &Range<usize>, kinds: &[Kind], reach: usize) -> bool {
    let (from, to) = (line.gap_bytes(tokens.end).start, line.gap_bytes(tokens.end + reach).start);
    let all = &line.0.disfluencies;
    let later = &all[all.partition_point(|found| found.bytes.start < from)..];
    later.iter().take_while(|found| found.bytes.start < to).any(|found| kinds.contains(&found.kind))
}

/// Between Markdown's backticks.
fn is_code(line: Line<'_>, found: &Disfluency) -> bool {
    let before = &line.0.text[..found.bytes.start];
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(CODE_REACH))..];
    near.matches('`').count() % 2 == 1
}

/// Er is the symbol for erbium; uh means nothing. No comma sets it off, and no question follows.
fn may_be_subject(line: Line<'_>, tokens: &Range<usize>) -> bool {
    static VERBS: Words = Words::new("is was means stands");
    let reach = line.len().min(tokens.end + SPEECH_REACH);
    let end = (tokens.end..reach).find(|&index| line.follows_stop(index)).unwrap_or(reach);
    (tokens.start == 0 || line.follows_stop(tokens.start))
        && line.is_joined(tokens.end)
        && VERBS.contains(line.word(tokens.end))
        && !SUBJECTS.contains(line.word(tokens.end + 1))
        && !line.gap(end).contains('?')
        && prose::is_punctuated(line, tokens)
}

/// Non- refundable, step one- open it, an A- in maths, sugar- free: the word is never tried again.
/// Without a hyphen, only trying it again shows a fragment.
fn ends_in_whole_word(line: Line<'_>, kind: Kind, tokens: &Range<usize>) -> bool {
    let last = line.word(tokens.end - 1);
    let word = last.trim_end_matches('-');
    let is_grade =
        word != "I" && !word.contains(char::is_lowercase) && line.is_joined(tokens.end - 1);
    let is_retried = (tokens.end..tokens.end + RETRY_REACH).any(|index| {
        let start = line.word(index).get(..word.len());
        start.is_some_and(|start| start == word || !is_grade && start.eq_ignore_ascii_case(word))
    });
    if word == last {
        return kind == Kind::Fragment && !is_retried;
    }
    let negates = english::is_negation(word) || word.eq_ignore_ascii_case("non");
    let is_word = is_number(word) || is_grade || word.len() >= 4;
    !is_retried && (negates || is_word && !precedes(line, tokens, &[Kind::EditingTerm], 2))
}

/// Sign in in order to pay; turn it on on Monday.
fn may_be_particle(line: Line<'_>, tokens: &Range<usize>) -> bool {
    static PARTICLES: Words = Words::new("in on off by over");
    static HOSTS: Words = Words::new(
        "it them him her me us sign signed log logged check checked come came comes move moved go went goes \
         going get got give gave join joined drop stop call fill carry pass hold is was",
    );
    let word = line.word(tokens.start);
    tokens.len() == 1
        && line.is_joined(tokens.end)
        && PARTICLES.contains(word)
        && word == line.word(tokens.end)
        && HOSTS.contains(line.before(tokens.start, 1))
}

/// Some do, some don't; if it is, it is a bug. Only a comma marks the break, and a clause could end there.
fn may_be_clause(line: Line<'_>, found: &Disfluency, tokens: &Range<usize>) -> bool {
    static SUBORDINATORS: Words = Words::new("if when whenever unless as once whatever wherever");
    static NOMINATIVES: Words = Words::new("i he she we they");
    let last = line.word(tokens.end - 1);
    if found.kind != Kind::Reparandum
        || line.gap(tokens.end).trim() != ","
        || precedes(line, tokens, &[Kind::Filler, Kind::EditingTerm, Kind::Marker], 1)
    {
        return false;
    }
    if found.repair_type == Some(RepairType::Repetition) {
        let previous = line.before(tokens.start, 1);
        // The thing is, is it true?
        let opens_question = tokens.len() == 1
            && line.is_joined(tokens.start)
            && ["thing", "question", "point", "issue", "problem"].contains(&previous)
            && SUBJECTS.contains(line.word(tokens.end + 1));
        return (SUBORDINATORS.contains(previous) || opens_question)
            && prose::AUXILIARIES.contains(last);
    }
    let is_contraction = SUBJECTS.contains(stem(last)) && last != stem(last);
    !(DANGLING.contains(last)
        || NOMINATIVES.contains(last)
        || is_contraction
        || last.ends_with('-'))
}

/// Piri piri sauce; rain, rain, go away; in half, in half again. In punctuated text with no
/// hesitation near, a rare word or a whole phrase is said twice on purpose as often as not.
fn may_be_refrain(line: Line<'_>, found: &Disfluency, tokens: &Range<usize>) -> bool {
    let last = line.word(tokens.end - 1);
    let is_rare = tokens.len() == 1
        && last.len() > 2
        && !is_common_english(stem(last))
        && !last.ends_with('-');
    let is_whole = || {
        tokens.len() > 1
            && (!line.is_joined(tokens.end + tokens.len())
                || line.word(tokens.end + tokens.len()) == "again")
            && !line.is_joined(tokens.end)
    };
    let from = tokens.start.saturating_sub(SPEECH_REACH);
    let hesitations = [Kind::Filler, Kind::Fragment, Kind::EditingTerm];
    found.repair_type == Some(RepairType::Repetition)
        && matches!(line.gap(tokens.end).trim(), "" | ",")
        && (is_rare || is_whole())
        && (!prose::is_function_word(last) || tokens.len() > 1 && PREPOSITIONS.contains(last))
        && !precedes(line, &(from..from), &hesitations, tokens.end - from + SPEECH_REACH)
        && prose::is_punctuated(line, tokens)
}

/// あ、い、う、え、お: one of four or more different kana that each stand alone.
fn is_in_syllabary(line: Line<'_>, tokens: &Range<usize>) -> bool {
    let is_alone =
        |index: usize| index < line.len() && !line.is_joined(index) && !line.is_joined(index + 1);
    let is_list = |first: usize| {
        (first..first + 4).all(|index| {
            is_alone(index) && (first..index).all(|other| line.word(other) != line.word(index))
        })
    };
    tokens.len() == 1 && (tokens.start.saturating_sub(3)..=tokens.start).any(is_list)
}

fn may_be_japanese_word(line: Line<'_>, found: &Disfluency, tokens: &Range<usize>) -> bool {
    static NUMERALS: Words =
        Words::new("いち に さん し よん ご ろく なな しち はち きゅう じゅう");
    let text = |tokens: Range<usize>| tokens.map(|index| line.word(index)).collect::<String>();
    let (own, following) = (text(tokens.clone()), text(tokens.end..tokens.end + 3));
    let is_joined = line.is_joined(tokens.end);
    let is_hiragana = |c: char| ('ぁ'..='ゖ').contains(&c);
    match found.kind {
        // A fragment has something after it. One kana inside a run of kana may be any word's.
        Kind::Fragment => {
            let is_inside = tokens.len() == 1
                && is_joined
                && line.is_joined(tokens.start)
                && !following.starts_with(&own);
            let follows_kana = line.before(tokens.start, 1).starts_with(is_hiragana);
            // In a list of words in kana, nothing tries it again.
            let is_item = tokens.len() >= 3
                && !is_joined
                && !line.is_joined(tokens.start)
                && following.starts_with(is_hiragana)
                && !following.starts_with(line.word(tokens.start))
                && !precedes(line, tokens, &[Kind::Filler], 1);
            tokens.end == line.len()
                || line.follows_stop(tokens.end)
                || NUMERALS.contains(&own) && !is_joined
                || is_inside && follows_kana
                || is_item
        }
        // エー型, あーちゃん, あーあ, うんと安く, えのき.
        Kind::Filler if is_joined => {
            ["エー", "アー", "うんと", "うーんと"].contains(&&*own)
                || found.p < Some(SURE_JOINED_FILLER)
                    && tokens.len() <= 2
                    && own.ends_with(is_hiragana)
                    && following.starts_with(is_hiragana)
                || ["ちゃん", "くん", "さん"].iter().any(|title| following.starts_with(title))
                || own == "あー" && line.word(tokens.end) == "あ" && !line.is_joined(tokens.end + 1)
        }
        _ => false,
    }
}
