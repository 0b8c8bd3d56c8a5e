//! English words that only look disfluent.

use yodomi_transcript::{Kind, RepairType, Words, is_common_english};

use super::{Finding, prose};
use crate::lexicon::{DANGLING, PREPOSITIONS, SUBJECTS, TITLES, is_capitalised, is_number, stem};

static NEGATIONS: Words = Words::new(
    "no not never none nobody nothing nowhere neither nor cannot without nope dont cant wont didnt \
     doesnt isnt wasnt uh-uh nuh-uh mm-mm",
);
static APOLOGIES: Words = Words::new("sorry apologies apologise apologize pardon excuse forgive");
static ANSWERS: Words = Words::new("uh-huh um-hum mm-hmm mm-hm mhm mmhmm uh-oh yes yeah yep");
/// Words that are said twice on purpose, and halves of words that are written as two.
static DOUBLED: Words = Words::new(
    "very really so too much many far way long big huge little tiny great good bad old deep high \
     hot cold slow slowly fast quick hard super pretty real ever never always lots please no yes \
     bye night knock chop ha hear tut tsk hush blah yada win fifty choo boo pom cha aye ding beep \
     bang tick again more round over down",
);

pub(super) fn loses_meaning(finding: &Finding) -> bool {
    match finding.found.kind {
        Kind::EditingTerm => false,
        Kind::Backchannel => loses_word(finding),
        Kind::Marker => loses_word(finding) || is_name(finding),
        Kind::Filler => {
            loses_word(finding) || is_unit(finding) || is_name(finding) || is_meant(finding)
        }
        Kind::Fragment | Kind::Reparandum => {
            is_suspended(finding)
                || precedes_apology(finding)
                || ends_sentence(finding)
                || spans_sentences(finding)
                || is_doubled_name(finding)
                || finding.interregnum.is_empty() && prose::is_set_apart(finding)
        }
    }
}

/// Whether a fluent speaker or writer could have meant the words of a reparandum or fragment.
pub(super) fn may_be_meant(finding: &Finding) -> bool {
    matches!(finding.found.kind, Kind::Fragment | Kind::Reparandum)
        && (loses_word(finding)
            || is_meant_twice(finding)
            || prose::begins_phrase_with_no(finding)
            || finding.is_in_prose && !prose::shows_break(finding))
}

fn loses_word(finding: &Finding) -> bool {
    finding.loses(is_negation)
        || finding.loses(|word| word.eq_ignore_ascii_case("no"))
        || finding.loses(|word| APOLOGIES.contains(word))
}

fn is_one_of(word: &str, listed: &[&str]) -> bool {
    listed.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

pub(super) fn is_negation(word: &str) -> bool {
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

/// Pre- and post-war; two-, three- or four-year.
fn is_suspended(finding: &Finding) -> bool {
    static PREFIXES: Words =
        Words::new("pre post over under micro macro inter intra hyper hypo pro anti up in sub");
    static JOINERS: Words = Words::new("and or nor to through versus vs but than");
    let (line, end) = (finding.line, finding.tokens.end);
    let Some(half) = finding.last().strip_suffix(['-', '\u{2010}', '\u{2011}']) else {
        return false;
    };
    let is_listed =
        |&index: &usize| line.word(index).ends_with('-') && line.gap(index).contains(',');
    let joiner = end
        + (end..end + 4).take_while(is_listed).count()
        + usize::from(line.word(end) == "rather");
    let is_joiner = JOINERS.contains(line.word(joiner));
    let is_retried = |index: usize| {
        line.word(index).get(..half.len()).is_some_and(|start| start.eq_ignore_ascii_case(half))
    };
    let is_compound =
        |index: usize| line.word(index).trim_end_matches('-').contains('-') && !is_retried(index);
    !is_retried(end)
        && (is_joiner && (PREFIXES.contains(half) || (joiner + 1..joiner + 3).any(is_compound))
            || line.gap(joiner).contains(['/', '&']) && is_compound(joiner))
}

/// "Sorry" announces a repair in "Monday, sorry, Friday", but not in "I'm late, sorry about that".
fn precedes_apology(finding: &Finding) -> bool {
    let line = finding.line;
    let Some(apology) = finding.interregnum.clone().find(|&i| APOLOGIES.contains(line.word(i)))
    else {
        return false;
    };
    let is_retraced = finding.first().eq_ignore_ascii_case(finding.next());
    let is_felt = line.is_joined(apology)
        && is_one_of(
            line.before(apology, 1),
            &["am", "so", "very", "really", "is", "was", "are", "feel"],
        );
    let has_object = line.is_joined(finding.repair.start)
        && is_one_of(finding.next(), &["for", "about", "to", "that", "if"]);
    let starts_anew = finding.repair.is_empty()
        || finding.found.repair_type == Some(RepairType::Restart)
        || SUBJECTS.contains(stem(finding.next())) && !SUBJECTS.contains(stem(finding.first()));
    is_felt || !is_retraced && (has_object || starts_anew)
}

/// Walla Walla.
fn is_doubled_name(finding: &Finding) -> bool {
    let word = finding.first();
    finding.interregnum.is_empty()
        && finding.line.is_joined(finding.tokens.end)
        && finding.words(&finding.tokens).chain([finding.next()]).all(|other| other == word)
        && is_capitalised(word)
        && word.contains(char::is_lowercase)
        && stem(word) == word
        && !is_common_english(word)
}

/// Very, very; had had; step by step.
fn is_meant_twice(finding: &Finding) -> bool {
    let Finding { line, tokens, .. } = finding;
    let (word, previous) = (finding.first(), finding.previous());
    let is_broken_off =
        line.gap(tokens.end).contains(['-', '—', '–', '…']) || line.gap(tokens.end).contains("..");
    if !finding.interregnum.is_empty()
        || is_broken_off
        || !word.eq_ignore_ascii_case(finding.next())
    {
        return false;
    }
    if !finding.words(tokens).all(|other| other.eq_ignore_ascii_case(word)) {
        let is_linked =
            tokens.len() == 2 && is_one_of(finding.last(), &["and", "by", "to", "after"]);
        // "Just to just to go" repeats the link too; "on and on and on" goes on to a third.
        let [link, third] = [1, 2].map(|ahead| line.word(finding.repair.start + ahead));
        let is_repeated_whole =
            link.eq_ignore_ascii_case(finding.last()) && !third.eq_ignore_ascii_case(word);
        return is_linked
            && !is_repeated_whole
            && !DANGLING.contains(word)
            && !SUBJECTS.contains(stem(word))
            && !is_one_of(word, &["have", "want", "going", "need", "used", "got", "had", "went"]);
    }
    let is_mid_clause = line.is_joined(tokens.start) && !DANGLING.contains(previous);
    let is_grammatical = line.is_joined(tokens.end)
        && match word.to_ascii_lowercase().as_str() {
            "had" => true,
            "that" => is_mid_clause && may_point(finding),
            "her" => is_mid_clause,
            "do" => SUBJECTS.contains(previous),
            "you" => is_one_of(previous, &["tell", "told", "telling", "promise", "assure", "bet"]),
            "is" | "was" => {
                (2..6).any(|back| is_one_of(line.before(tokens.start, back), &["what", "all"]))
            }
            _ => false,
        };
    let is_conjunction = is_one_of(word, &["so"]) && !is_mid_clause;
    is_grammatical || DOUBLED.contains(word) && !is_conjunction
}

/// Whether the second word of "that that" can be a demonstrative, as in "she knew that that was all".
fn may_point(finding: &Finding) -> bool {
    static NO_CLAUSE_AFTER: Words = Words::new("so well yeah oh that now even uh um mean do");
    static NO_DEMONSTRATIVE_BEFORE: Words =
        Words::new("a an the there that this these those my your his her our their if when");
    let after = stem(finding.line.word(finding.repair.start + 1));
    !(NO_CLAUSE_AFTER.contains(finding.previous())
        || SUBJECTS.contains(after)
        || NO_DEMONSTRATIVE_BEFORE.contains(after))
}

/// "I like it. It works" has no repair, though "to the. To the station" has.
fn ends_sentence(finding: &Finding) -> bool {
    let last = finding.last();
    let is_retraced =
        finding.tokens.len() > 1 && finding.first().eq_ignore_ascii_case(finding.next());
    let is_unfinished = finding.found.kind == Kind::Fragment
        || last.ends_with('-')
        || DANGLING.contains(last)
        || PREPOSITIONS.contains(last) && (is_retraced || last.eq_ignore_ascii_case("to"))
        || is_retraced && is_one_of(last, &["is", "was", "are", "were", "have", "will"])
        || !finding.line.is_joined(finding.tokens.start) && SUBJECTS.contains(stem(last));
    finding.line.follows_stop(finding.tokens.end) && !is_unfinished && !finding.has_editing_term
}

/// Nobody takes back the end of one sentence together with the start of the next.
fn spans_sentences(finding: &Finding) -> bool {
    (finding.tokens.start + 1..finding.tokens.end).any(|index| finding.line.follows_stop(index))
        && !finding.has_editing_term
}
