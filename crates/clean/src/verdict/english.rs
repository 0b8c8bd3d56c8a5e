//! The invariants of English: no negation, name or finished sentence is lost unless a correction
//! replaces it, and no word goes because it is spelled like a filler or ends in a hyphen.

use yodomi_transcript::{Keep, Kind, Words, is_common_english};

use super::Verdict;
use super::finding::{Finding, REACH};
use crate::lexicon::{
    DANGLING, PREPOSITIONS, SUBJECTS, TITLES, is_capitalised, is_function_word, is_number, stem,
};

/// How many words ahead a word that was cut off may be tried again.
const RETRY_REACH: usize = 5;

static NEGATIONS: Words = Words::new(
    "no not never none nobody nothing nowhere neither nor cannot without nope non- dont cant wont \
     didnt doesnt isnt wasnt uh-uh nuh-uh mm-mm",
);
static ANSWERS: Words = Words::new("uh-huh um-hum mm-hmm mm-hm mhm mmhmm uh-oh yes yeah yep");

pub(super) fn verdict(finding: &Finding) -> Verdict {
    match finding.found.kind {
        Kind::EditingTerm => Verdict::Safe,
        // A recogniser's code, such as [UM], can be nothing else.
        Kind::Filler if finding.first().starts_with(['[', '<', '%']) => Verdict::Safe,
        Kind::Filler if is_unit(finding) || is_meant(finding) => Verdict::Withdraw,
        Kind::Filler if may_be_subject(finding) || is_misspelled(finding.first()) => {
            Verdict::Keep(Keep::Word)
        }
        Kind::Filler | Kind::Marker if is_name(finding) => Verdict::Withdraw,
        _ if loses_negation(finding) => Verdict::Keep(Keep::Negation),
        Kind::Filler | Kind::Marker | Kind::Backchannel => Verdict::Safe,
        _ if is_cued_by_negation(finding) || moves_negation(finding) => {
            Verdict::Keep(Keep::Negation)
        }
        _ if is_whole_word(finding) => Verdict::Keep(Keep::Word),
        _ if splits_run(finding, is_number) => Verdict::Keep(Keep::Number),
        _ if splits_run(finding, is_proper) => Verdict::Keep(Keep::Name),
        _ if strands_function_word(finding) => Verdict::Keep(Keep::Grammar),
        _ if finding.is_announced() => Verdict::Safe,
        _ if loses_name(finding) => Verdict::Keep(Keep::Name),
        _ if loses_sentence_end(finding) => Verdict::Keep(Keep::Sentence),
        Kind::Fragment | Kind::Reparandum => Verdict::Safe,
    }
}

fn is_one_of(word: &str, listed: &[&str]) -> bool {
    listed.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

fn is_negation(word: &str) -> bool {
    let ends_with = |suffix: &str| {
        word.len()
            .checked_sub(suffix.len())
            .and_then(|at| word.get(at..))
            .is_some_and(|end| end.eq_ignore_ascii_case(suffix))
    };
    NEGATIONS.contains(word) || ends_with("n't") || ends_with("n’t")
}

/// 8 mm, 12 Ah, a 0.2 um filter, measured in mm.
fn is_unit(finding: &Finding) -> bool {
    let (word, previous, next) = (finding.first(), finding.previous(), finding.next());
    if !finding.line.is_joined(finding.tokens.start) {
        return false;
    }
    let has_digits = previous.ends_with(char::is_numeric);
    if is_one_of(word, &["um"]) {
        let is_measure =
            !is_common_english(stem(next)) && !is_number(next) || is_one_of(next, &["in"]);
        let is_set_off = finding.line.gap(finding.tokens.end).contains(',');
        return has_digits
            && (previous.contains('.') || previous.len() < 4 && is_measure && !is_set_off);
    }
    let is_counted = is_number(previous)
        || is_one_of(previous, &["in", "per", "few", "many", "square", "cubic"]);
    (word == "Ah" || is_one_of(word, &["mm"])) && is_counted
        || is_one_of(word, &["ah", "mah", "hm", "em"]) && has_digits
}

/// The ER, Dr. Um, the Like button.
fn is_name(finding: &Finding) -> bool {
    let Finding { line, tokens, .. } = finding;
    let (word, previous, next) = (finding.first(), finding.previous(), finding.next());
    let follows_article = line.is_joined(tokens.start) && is_one_of(previous, &["the", "an"]);
    if word.len() > 1 && !word.contains(char::is_lowercase) && is_capitalised(word) {
        let nearby = tokens.start.saturating_sub(4)..tokens.end + 4;
        let stands_out = finding.words(&nearby).any(|word| word.contains(char::is_lowercase));
        let is_set_off = !line.is_joined(tokens.start) && line.gap(tokens.end).contains(',');
        let is_hesitation = is_set_off && is_one_of(word, &["um", "uh"]);
        return stands_out && !is_hesitation || follows_article && word == "ER";
    }
    // A recogniser may write no capitals, and then "to the er" is as often the place.
    if word == "er" && follows_article && PREPOSITIONS.contains(line.before(tokens.start, 2)) {
        let is_hesitation = is_one_of(next, &["the", "er", "erm", "um", "uh"]);
        return !is_hesitation && !line.0.text.starts_with(char::is_uppercase);
    }
    let begins_name = line.is_joined(tokens.start)
        && line.is_joined(tokens.end)
        && is_capitalised(next)
        && !is_common_english(stem(next));
    is_capitalised(word)
        && stem(word) != "I"
        && (TITLES.contains(previous) || follows_article || begins_name)
}

/// An answer, "uh oh", "to err", or a filler that is quoted rather than used.
fn is_meant(finding: &Finding) -> bool {
    let Finding { line, tokens, .. } = finding;
    let is_pair = |index: usize| {
        let pair = [line.before(index, 1), line.word(index)];
        let is =
            |[a, b]: [&str; 2]| a.eq_ignore_ascii_case(pair[0]) && b.eq_ignore_ascii_case(pair[1]);
        line.is_joined(index)
            && [["uh", "oh"], ["uh", "huh"], ["mm", "hmm"], ["to", "err"]].into_iter().any(is)
    };
    let closing = line.gap(tokens.end).trim_start_matches([',', '.']);
    let is_quoted = line.gap(tokens.start).ends_with(['"', '“', '\'', '‘'])
        && closing.starts_with(['"', '”', '\'', '’']);
    let is_set_off = !line.is_joined(tokens.start) && !line.is_joined(tokens.end)
        || is_one_of(finding.next(), &["i", "no", "sorry", "um", "uh"]);
    // No hesitation is spelled with these, though a rare word such as "sorghum" can end like one.
    let is_word =
        |word: &str| word.contains(|c: char| "bcdfjklpqstvxz".contains(c.to_ascii_lowercase()));
    finding.words(tokens).any(|word| ANSWERS.contains(word) || word.len() > 4 && is_word(word))
        || (tokens.start..=tokens.end).any(is_pair)
        || is_quoted
        || finding.first().eq_ignore_ascii_case("err") && !is_set_off
}

/// Umar, Emma, mare: the letters of a hesitation, but not one however long it is drawn out.
fn is_misspelled(word: &str) -> bool {
    static SOUNDS: Words = Words::new("a e u m ah eh uh am em um er ur hm ahm ehm uhm erm urm");
    let mut sound: Vec<u8> = word.bytes().map(|letter| letter.to_ascii_lowercase()).collect();
    sound.dedup();
    sound.iter().all(|letter| b"aehmru".contains(letter))
        && !str::from_utf8(&sound).is_ok_and(|sound| SOUNDS.contains(sound))
}

/// Er is the symbol for erbium. No comma sets it off, and no question follows.
fn may_be_subject(finding: &Finding) -> bool {
    let Finding { line, tokens, .. } = finding;
    let end = (tokens.end..tokens.end + REACH).find(|&index| line.follows_stop(index));
    is_capitalised(finding.first())
        && line.is_joined(tokens.end)
        && is_one_of(finding.next(), &["is", "was", "means", "stands"])
        && !SUBJECTS.contains(line.word(tokens.end + 1))
        && end.is_some_and(|end| !line.gap(end).contains('?'))
}

/// Only a cue of several words, such as "scratch that", is plain enough to take a negation back.
fn loses_negation(finding: &Finding) -> bool {
    let cue = finding.interregnum.clone().filter(|&index| !finding.is_filler(index));
    let is_explicit = finding.is_announced() && cue.count() > 1;
    let loses_no = finding.loses(|word| word.eq_ignore_ascii_case("no"));
    !is_explicit && (loses_no || finding.loses(is_negation))
}

/// Whether a negation would come to govern other words, as in "don't use that -- use this" and
/// "some can, some can't".
fn moves_negation(finding: &Finding) -> bool {
    let Finding { line, tokens, .. } = finding;
    let pairs = || finding.words(tokens).zip(finding.words(&finding.repair));
    let is_repeated =
        pairs().all(|(said, again)| again.eq_ignore_ascii_case(said) || said.ends_with('-'));
    let follows_negation = line.is_joined(tokens.start) && is_negation(finding.previous());
    let gains_negation = line.gap(tokens.end).contains(',')
        && pairs().any(|(_, again)| is_negation(again))
        && !finding.words(tokens).any(is_negation);
    // In "tea no coffee" the "no" begins another item, and replaces nothing.
    let precedes_no =
        finding.next().eq_ignore_ascii_case("no") && !is_function_word(finding.last());
    let moves = precedes_no || (follows_negation || gains_negation) && tokens.len() > 1;
    moves
        && !is_repeated
        && !finding.is_announced()
        && (precedes_no || finding.interregnum.is_empty())
}

/// Whether a correction would leave behind an article or preposition that its repair cannot
/// follow: "on Monday, I mean today".
fn strands_function_word(finding: &Finding) -> bool {
    static ADVERBS: Words = Words::new("today tomorrow tonight yesterday now");
    static DETERMINERS: Words = Words::new("a an the my your his our their its");
    let (previous, next) = (finding.previous(), finding.next());
    let needs_noun =
        is_one_of(previous, &["on", "in", "at"]) && !PREPOSITIONS.contains(finding.first());
    let is_stranded = needs_noun
        && (ADVERBS.contains(next) || PREPOSITIONS.contains(next))
        && !ADVERBS.contains(finding.first())
        || DETERMINERS.contains(previous) && DETERMINERS.contains(next);
    finding.is_announced() && finding.line.is_joined(finding.tokens.start) && is_stranded
}

/// Whether it is only the end of a name or number, all of which the repair replaces: the "Lund"
/// of "Peter Lund, I mean Karen Moss".
fn splits_run(finding: &Finding, is_of_class: fn(&str) -> bool) -> bool {
    let Finding { line, tokens, repair, .. } = finding;
    let is_inside = |index: usize| line.is_joined(index) && is_of_class(line.word(index));
    let opens_sentence = tokens.start < 2 || line.follows_stop(tokens.start - 1);
    let own = tokens.clone().take_while(|&index| is_inside(index)).count();
    finding.is_announced()
        && own > 0
        && is_of_class(finding.previous())
        && (is_number(finding.previous()) || !opens_sentence)
        && is_of_class(finding.next())
        && (repair.start + 1..=repair.start + own).all(is_inside)
}

fn is_proper(word: &str) -> bool {
    let is_whole = word.contains(char::is_lowercase) && !word.ends_with('-');
    is_capitalised(word) && is_whole && !is_common_english(stem(word))
}

/// Whether its editing term ends in a "no" that can negate the next word, as in "found no errors".
/// In "from Leeds no from York" it cannot, and in "to Leeds no York" it stands between two alike.
fn is_cued_by_negation(finding: &Finding) -> bool {
    static OPENERS: Words =
        Words::new("what which who whom whose when where why how this that these those his her");
    let (line, next) = (finding.line, finding.next());
    let Some(no) = finding.editing_term.filter(|&at| line.word(at).eq_ignore_ascii_case("no"))
    else {
        return false;
    };
    let is_set_off = !line.is_joined(no + 1) && !finding.is_filler(no + 1);
    let replaces = |is_of_class: fn(&str) -> bool| {
        is_of_class(next) && finding.words(&finding.tokens).any(is_of_class)
    };
    !(is_set_off
        || is_function_word(next)
        || OPENERS.contains(next)
        || next.eq_ignore_ascii_case(finding.first())
        || replaces(is_number)
        || replaces(is_capitalised))
}

/// Gluten- free, pre- and post-war, an A- in maths, "throw it out-": the word is never tried again.
/// Without a hyphen, only trying it again shows a fragment.
fn is_whole_word(finding: &Finding) -> bool {
    static JOINERS: Words = Words::new("and or nor to through versus vs but than rather");
    let Finding { line, tokens, .. } = finding;
    let word = finding.last().trim_end_matches(['-', '\u{2010}', '\u{2011}']);
    let is_grade =
        word != "I" && !word.contains(char::is_lowercase) && line.is_joined(tokens.end - 1);
    let is_retried = (tokens.end..finding.repair.start + RETRY_REACH).any(|index| {
        let start = line.word(index).get(..word.len());
        start.is_some_and(|start| start == word || !is_grade && start.eq_ignore_ascii_case(word))
    });
    if word == finding.last() {
        return finding.found.kind == Kind::Fragment && !is_retried;
    }
    let ends_text = finding.repair.is_empty() || line.follows_stop(tokens.end);
    let is_word = is_number(word)
        || is_negation(word)
        || is_grade
        || word.len() >= 4
        || word.len() > 1 && (JOINERS.contains(finding.next()) || ends_text);
    !is_retried && !finding.is_announced() && is_word
}

/// A name that the repair lacks, or one that is written twice: Walla Walla.
fn loses_name(finding: &Finding) -> bool {
    let Finding { line, tokens, repair, .. } = finding;
    let is_lost = |index: usize| {
        let word = line.word(index);
        let is_inside = index > 0 && !line.follows_stop(index);
        is_inside
            && is_proper(word)
            && !finding.words(repair).any(|again| again.starts_with(stem(word)))
    };
    let first = finding.first();
    let is_doubled =
        tokens.len() == 1 && line.is_joined(tokens.end) && line.word(tokens.end) == first;
    tokens.clone().any(is_lost) || is_doubled && is_proper(first) && stem(first) == first
}

/// "I like it. It works" has no repair, though "to the. To the station" has.
fn loses_sentence_end(finding: &Finding) -> bool {
    let (Finding { line, tokens, .. }, last) = (finding, finding.last());
    let is_retraced = tokens.len() > 1 && finding.first().eq_ignore_ascii_case(finding.next());
    let is_unfinished = finding.found.kind == Kind::Fragment
        || last.ends_with('-')
        || DANGLING.contains(last)
        || last.eq_ignore_ascii_case("to")
        || is_retraced && is_function_word(last) && !SUBJECTS.contains(last)
        || !line.is_joined(tokens.start) && SUBJECTS.contains(stem(last));
    (tokens.start + 1..tokens.end).any(|index| line.follows_stop(index))
        || line.follows_stop(tokens.end) && !is_unfinished
}
