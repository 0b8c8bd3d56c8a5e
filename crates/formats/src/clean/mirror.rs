//! Making a second copy of some words follow the plan for the first.

use std::ops::Range;

use yodomi_clean::{CleanOptions, Fate, Plan};
use yodomi_transcript::{Disfluency, Kind, Lang, Utterance, normal_form};

use crate::align;
use crate::layout::{Likeness, Mirror};

/// How far apart a word and its repetition can be, in tokens.
const REACH: usize = 16;

/// A text, its tokens, and the fate of each byte.
struct Side<'a> {
    text: &'a str,
    tokens: Vec<Range<usize>>,
    fates: Vec<Fate>,
}

impl<'a> Side<'a> {
    fn new(text: &'a str, fates: Vec<Fate>) -> Self {
        Self { text, tokens: align::units(text), fates }
    }

    fn goes(&self, index: usize) -> bool {
        matches!(self.fates[self.tokens[index].start], Fate::Drop | Fate::Space)
    }

    /// Token `index - 1` with the gap after it; for 0, the gap before the first token.
    fn stretch(&self, index: usize) -> Range<usize> {
        let start = index.checked_sub(1).map_or(0, |token| self.tokens[token].start);
        start..self.tokens.get(index).map_or(self.text.len(), |next| next.start)
    }
}

/// The plan for `mirror`, given the text and plan of each utterance that it copies.
pub(super) fn plan(mirror: &Mirror, originals: &[(&str, &Plan)]) -> Plan {
    if originals.iter().all(|(_, plan)| plan.is_unchanged()) {
        return Plan::default();
    }
    let (text, fates) = joined(originals);
    let original = Side::new(&text, fates);
    let mut copy = Side::new(&mirror.excerpt.text, vec![Fate::Keep; mirror.excerpt.text.len()]);
    let pairs = align(&original, &copy);
    if mirror.likeness == Likeness::Unknown {
        let is_copy = pairs.len() * 4 >= original.tokens.len().max(copy.tokens.len()) * 3;
        let gone = pairs.iter().filter(|&&(from, _)| is_copy && original.goes(from));
        return mend_apart(copy.text, gone.map(|&(_, to)| copy.tokens[to].clone()));
    }
    transfer(&original, 0, &mut copy, 0);
    for (from, to) in pairs {
        transfer(&original, from + 1, &mut copy, to + 1);
    }
    if mirror.likeness == Likeness::Uncased {
        let is_written =
            |fate: &&mut Fate| matches!(fate, Fate::Upper | Fate::Lower | Fate::Punctuated(..));
        let recased = copy.fates.iter_mut().filter(is_written);
        recased.for_each(|fate| *fate = Fate::Keep);
    }
    close_gaps(&mut copy);
    copy.fates.into()
}

/// Whether `stranger` says at least half of the words again, among them one that goes.
pub(super) fn keeps_deleted_word(stranger: &Mirror, originals: &[(&str, &Plan)]) -> bool {
    const FEWEST_WORDS: usize = 3;
    let (text, fates) = joined(originals);
    let original = Side::new(&text, fates);
    let pairs = align(&original, &Side::new(&stranger.excerpt.text, Vec::new()));
    pairs.len() >= FEWEST_WORDS.max(original.tokens.len() / 2)
        && pairs.iter().any(|&(from, _)| original.goes(from))
}

/// The texts as one, and the fate of each of its bytes.
fn joined(originals: &[(&str, &Plan)]) -> (String, Vec<Fate>) {
    let (mut text, mut fates) = (String::new(), Vec::new());
    for (part, plan) in originals {
        text.extend([part, "\n"]);
        fates.extend((0..=part.len()).map(|at| plan.fate(at)));
    }
    (text, fates)
}

/// Another tier has punctuation and capitals of its own, so it needs its own seams.
fn mend_apart(text: &str, gone: impl Iterator<Item = Range<usize>>) -> Plan {
    let mut tier = Utterance::new("", text, Lang::detect(text));
    tier.disfluencies = gone.map(|bytes| Disfluency::new(Kind::Filler, bytes)).collect();
    yodomi_clean::plan(&[&tier], false, &CleanOptions::default()).pop().unwrap_or_default()
}

/// The pairs of tokens that are the same word on both sides.
fn align(original: &Side, copy: &Side) -> Vec<(usize, usize)> {
    let count = original.tokens.len();
    let [words, others] = [original, copy].map(|side| align::words(side.text, &side.tokens));
    let mut partners = align::partners(&words, &others);
    // A copy that has a repeated word only once has the one that stays.
    for index in (0..count).filter(|&index| !original.goes(index)) {
        let is_twin = |&other: &usize| {
            partners[other].is_some()
                && original.goes(other)
                && normal_form(words[other]) == normal_form(words[index])
        };
        if partners[index].is_none()
            && let Some(twin) =
                (index.saturating_sub(REACH)..count.min(index + REACH)).find(is_twin)
        {
            partners.swap(index, twin);
        }
    }
    partners.into_iter().enumerate().filter_map(|(from, to)| Some((from, to?))).collect()
}

/// Gives each visible character of one stretch the fate of its like in the other.
fn transfer(original: &Side, from: usize, copy: &mut Side, to: usize) {
    let (source, target) = (original.stretch(from), copy.stretch(to));
    let mut likes = original.text[source.clone()].char_indices();
    let unmatched = if from > 0 && original.goes(from - 1) { Fate::Drop } else { Fate::Keep };
    for (at, character) in
        copy.text[target.clone()].char_indices().filter(|(_, c)| !c.is_whitespace())
    {
        let mut ahead = likes.clone();
        let like = ahead.by_ref().take(REACH).find(|(_, c)| c.eq_ignore_ascii_case(&character));
        copy.fates[target.start + at] =
            like.map_or(unmatched, |(at, _)| original.fates[source.start + at]);
        if like.is_some() {
            likes = ahead;
        }
    }
}

/// Leaves at most one run of spaces between two characters that now meet.
fn close_gaps(copy: &mut Side) {
    let text = copy.text;
    let stay: Vec<_> = text
        .char_indices()
        .filter(|&(at, c)| !c.is_whitespace() && copy.fates[at] != Fate::Drop)
        .collect();
    for pair in stay.windows(2) {
        let [(left_at, left), (right_at, _)] = [pair[0], pair[1]];
        let start = left_at + left.len_utf8();
        let gap = &text[start..right_at];
        if gap.trim().is_empty() {
            continue;
        }
        copy.fates[start..right_at].fill(Fate::Drop);
        let left_opens = gap.starts_with(char::is_alphanumeric)
            && !left.is_alphanumeric()
            && !",.?!:;".contains(left);
        if left_opens
            || copy.fates[left_at] == Fate::JoinRight
            || copy.fates[right_at] == Fate::JoinLeft
        {
            continue;
        }
        let runs = gap.split(|c: char| !c.is_whitespace()).filter(|run| !run.is_empty());
        if let Some(run) = runs.min_by_key(|run| !run.contains('\n')) {
            copy.fates[crate::source::range_in(text, run)].fill(Fate::Keep);
        }
    }
}
