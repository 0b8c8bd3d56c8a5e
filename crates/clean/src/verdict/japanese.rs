//! Japanese words that only look disfluent.

use std::ops::Range;

use yodomi_transcript::{Keep, Kind, Words, normal_form};

use super::{Finding, Verdict, sequence};
use crate::lexicon::Line;

static ANSWERS: Words =
    Words::new("はい はーい いいえ いえ いや ええ うん ううん そう そうです そうですね");
static DEMONSTRATIVES: Words = Words::new("この その あの どの これ それ あれ こう");
/// Two-kana words whose repetition is no word.
static NEVER_DOUBLED: Words =
    Words::new("この その あの どの これ それ あれ えと えー あー うー んー でも から もう");
/// Beginnings of words that no demonstrative can stand before.
const NEVER_POINTED_AT: &str = "ー ｰ 〜 ～ 私 わたし 僕 俺 自分 今日 明日 昨日 最近 この その あの どの \
    これ それ あれ えー えっ えと まあ まー やっぱ ちょっと なんか";
/// Without their length marks and ッ.
static KATAKANA_FILLERS: Words = Words::new("ア アノ ウ ウン エ エエト エト ソノ マ マア ン ント");
const NEGATIONS: [&str; 4] = ["ない", "なかっ", "なく", "ません"];
const APOLOGIES: [&str; 5] = ["すみません", "すいません", "ごめん", "申し訳", "失礼"];

/// A filler that runs into kana must be this likely, or it may be the start of a word.
const SURE_JOINED_FILLER: f32 = 0.9;

pub(super) fn verdict(finding: &Finding) -> Verdict {
    let (line, tokens) = (finding.line, &finding.with_length_marks());
    if is_word(finding) || sequence::loses_number(finding) || sequence::loses_letter(finding) {
        return Verdict::Withdraw;
    }
    let is_unproven = finding.found.kind != Kind::Reparandum && may_point(line, tokens)
        || may_be_word(finding)
        || is_in_syllabary(line, tokens);
    if is_unproven { Verdict::Keep(Keep::Word) } else { Verdict::Safe }
}

fn is_word(finding: &Finding) -> bool {
    let text = |tokens: &Range<usize>| finding.words(tokens).collect::<String>();
    let (own, repair) = (text(&finding.tokens), text(&finding.repair));
    let loses = |words: &[&str]| {
        words.iter().any(|word| own.contains(word))
            && !words.iter().any(|word| repair.contains(word))
    };
    let is_word = match finding.found.kind {
        Kind::EditingTerm => return false,
        Kind::Backchannel => return loses(&APOLOGIES),
        Kind::Filler | Kind::Marker => ANSWERS.contains(&own),
        Kind::Fragment | Kind::Reparandum => {
            !repair.starts_with(&own)
                && (ANSWERS.contains(&own) || may_point(finding.line, &finding.tokens))
        }
    };
    is_word
        || loses(&NEGATIONS)
        || loses(&APOLOGIES)
        || is_in_double(finding)
        || is_loanword(finding)
        || lengthens_particle(finding)
        || is_particle_of_quotation(finding)
}

/// The last vowel of ですねえ or いいなあ.
fn lengthens_particle(finding: &Finding) -> bool {
    let Finding { line, tokens, .. } = finding;
    let particles = match finding.first() {
        "あ" | "ぁ" => "かさなゃわ",
        "え" | "ぇ" => "ね",
        "お" | "ぉ" => "よ",
        _ => return false,
    };
    tokens.len() == 1
        && line.is_joined(tokens.start)
        && !line.is_joined(tokens.end)
        && particles.contains(finding.previous())
}

/// Katakana spells words that no dictionary has, so it goes only on good evidence: a fragment
/// must begin again at once, and a filler must look like one and continue no word.
fn is_loanword(finding: &Finding) -> bool {
    let is_katakana = |word: &str| word.starts_with(|c| matches!(c, 'ァ'..='ヺ' | 'ｦ'..='ﾝ'));
    let Finding { line, tokens, .. } = finding;
    if !is_katakana(finding.first()) {
        return false;
    }
    if finding.found.kind == Kind::Filler {
        let letters = finding.words(tokens).map(normal_form).collect::<String>();
        return line.is_joined(tokens.start) && is_katakana(finding.previous())
            || !KATAKANA_FILLERS.contains(&letters.replace(['ー', '〜', 'ッ'], ""));
    }
    finding.next() != finding.first()
}

/// The と of 「はい」と言う follows no word, but is no fragment.
fn is_particle_of_quotation(finding: &Finding) -> bool {
    let gap = finding.line.gap(finding.tokens.start).trim_end();
    finding.tokens.len() == 1
        && gap.ends_with(['」', '』', '）', ')', '"', '”'])
        && "はがをにでとのもやへかまし".contains(finding.first())
}

/// Whether some tokens could be a demonstrative, as in あの人 but not あのー、 or あの私は.
fn may_point(line: Line<'_>, tokens: &Range<usize>) -> bool {
    let text = |tokens: Range<usize>| tokens.map(|index| line.word(index)).collect::<String>();
    if !DEMONSTRATIVES.contains(&text(tokens.clone())) {
        return false;
    }
    let following = text(tokens.end..tokens.end + 4);
    line.is_joined(tokens.end)
        && !NEVER_POINTED_AT.split(' ').any(|start| following.starts_with(start))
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

fn may_be_word(finding: &Finding) -> bool {
    static NUMERALS: Words =
        Words::new("いち に さん し よん ご ろく なな しち はち きゅう じゅう");
    let (line, found, tokens) = (finding.line, finding.found, &finding.with_length_marks());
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
                && !finding.is_filler(tokens.end);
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
