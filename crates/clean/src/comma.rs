//! Whether a sentence needs a comma where a filler stood between two.

use yodomi_transcript::{Words, is_common_english};

use crate::lexicon::{
    DANGLING, Line, PREPOSITIONS, SUBJECTS, TITLES, is_capitalised, is_number, stem,
};

/// Words that a comma follows when they open a clause.
static OPENERS: Words = Words::new(
    "actually also alright anyway basically besides finally first hello hey hi honestly however \
     look meanwhile no nope now oh ok okay otherwise personally please right second see so sorry \
     sure thanks therefore unfortunately well yeah yep yes uh-huh mm-hmm",
);
/// Words that a comma comes before.
static FOLLOWERS: Words = Words::new("although but except however please though whereas which");
/// Words that a clause follows without a comma.
static INTRODUCERS: Words = Words::new(
    "after am are assume be before believe bet feel felt guess hope how is knew know maybe mean \
     means once perhaps said say says since so suppose sure that then think thought until was were \
     what when where which while who why wish can could did do does should will would",
);
static SUBORDINATORS: Words = Words::new("although because if once since unless when whenever");

/// Whether a comma belongs between the words `left` and `right`, once those between them are gone.
pub(crate) fn is_needed(line: Line, left: usize, right: usize) -> bool {
    let (before, after) = (line.word(left), line.word(right));
    if DANGLING.contains(before) || PREPOSITIONS.contains(before) {
        return false;
    }
    let opens_clause = |index| !line.is_joined(index);
    let is_subject = |index| SUBJECTS.contains(stem(line.word(index)));
    let is = |word: &str, listed: &[&str]| listed.iter().any(|l| l.eq_ignore_ascii_case(word));
    let is_introduced = INTRODUCERS.contains(before);

    let after_opener = opens_clause(left) && OPENERS.contains(before);
    let starts_clause = is_subject(right) && !is_introduced && !is_subject(left)
        || is(after, &["and", "or", "so"]) && is_subject(right + 1);
    let clause = (left.saturating_sub(12)..=left).rev().find(|&index| opens_clause(index));
    let ends_condition = clause
        .is_some_and(|first| first + 2 <= left && SUBORDINATORS.contains(line.word(first)))
        && !is_introduced
        && is(after, &["the", "then", "just", "this", "that", "don't", "call", "tell"]);
    let is_addressed = opens_clause(left)
        && is_capitalised(before)
        && !is_common_english(stem(before))
        && is(after, &["can", "could", "would", "do", "are", "what", "where", "how", "come"]);
    let continues_list =
        |index: usize| line.gap(index).contains(',') || is(line.word(index), &["and", "or"]);
    let is_list = !is_common_english(before)
        && !before.ends_with("ed")
        && !is_common_english(after)
        && (left > 0 && line.gap(left).contains(',')
            || right + 1 < line.len() && continues_list(right + 1));

    after_opener
        || starts_clause
        || ends_condition
        || is_addressed
        || is_list
        || FOLLOWERS.contains(after)
        || TITLES.contains(line.before(left, 1)) && TITLES.contains(after)
        || is_number(before) && is_number(after)
}
