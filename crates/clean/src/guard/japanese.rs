//! Japanese words that only look disfluent.

use std::ops::Range;

use yodomi_transcript::{Kind, Words};

use super::Finding;

static ANSWERS: Words =
    Words::new("はい はーい いいえ いえ いや ええ うん ううん そう そうです そうですね");
static DEMONSTRATIVES: Words = Words::new("この その あの どの これ それ あれ こう");
/// Two-kana words whose repetition is no word.
static NEVER_DOUBLED: Words = Words::new(
    "この その あの どの これ それ あれ そこ えと えー あー うー んー でも から まだ もう",
);
const NEGATIONS: [&str; 4] = ["ない", "なかっ", "なく", "ません"];
const APOLOGIES: [&str; 5] = ["すみません", "すいません", "ごめん", "申し訳", "失礼"];

pub(super) fn loses_meaning(finding: &Finding) -> bool {
    let text = |tokens: &Range<usize>| finding.words(tokens).collect::<String>();
    let (own, repair) = (text(&finding.tokens), text(&finding.repair));
    let loses = |words: &[&str]| {
        words.iter().any(|word| own.contains(word))
            && !words.iter().any(|word| repair.contains(word))
    };
    let is_word = match finding.found.kind {
        Kind::EditingTerm => return false,
        Kind::Backchannel => return loses(&APOLOGIES),
        Kind::Filler | Kind::Marker => ANSWERS.contains(&own) || is_pointing(finding, &own),
        Kind::Fragment | Kind::Reparandum => {
            !repair.starts_with(&own) && (ANSWERS.contains(&own) || is_pointing(finding, &own))
        }
    };
    is_word || loses(&NEGATIONS) || loses(&APOLOGIES) || is_in_double(finding)
}

/// あの人 points at someone; あのー、 and あの私は do not.
fn is_pointing(finding: &Finding, own: &str) -> bool {
    let (line, end) = (finding.line, finding.tokens.end);
    let following: String = finding.words(&(end..end + 2)).collect();
    let cannot_be_pointed_at = following.starts_with(['ー', '〜', '～', '私', '僕', '俺'])
        || DEMONSTRATIVES.contains(&following)
        || ["えー", "えっ", "えと", "まあ"].contains(&following.as_str());
    DEMONSTRATIVES.contains(own) && line.is_joined(end) && !cannot_be_pointed_at
}

/// Whether it is part of a word made by doubling: いろいろ, ときどき, 人々, 毎日毎日.
fn is_in_double(finding: &Finding) -> bool {
    let Finding { line, tokens, .. } = finding;
    let is_double = |start: usize| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|offset| line.word(start + offset));
        let is_kana = |word: &str| word.starts_with(|c| ('ぁ'..='ヺ').contains(&c));
        (start + 1..start + 4).all(|index| line.is_joined(index))
            && (is_kana(a) || a == "毎")
            && a != b
            && b == d
            && (a == c || is_voiced_form(c, a))
            && !NEVER_DOUBLED.contains(&[a, b].concat())
    };
    let repeats = finding.first() == "々" || line.word(tokens.end) == "々";
    repeats || (tokens.end.saturating_sub(4)..=tokens.start).any(is_double)
}

/// In Unicode, a voiced kana follows its plain form.
fn is_voiced_form(voiced: &str, plain: &str) -> bool {
    let code = |kana: &str| kana.chars().next().map_or(0, u32::from);
    "かきくけこさしすせそたちつてとはひふへほ".contains(plain) && code(voiced) == code(plain) + 1
}
