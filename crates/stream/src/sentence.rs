//! Turning labelled words into a written sentence.

use yodomi_clean::{CleanOptions, Fate, Plan, Punctuation, is_number, plan};
use yodomi_transcript::{Disfluency, Kind, Lang, Utterance};

use crate::Label;
use crate::system::gap_after;
use crate::verdict::Verdict;

/// A change to a text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Edit {
    /// The byte at which its character or token begins.
    pub at: usize,
    pub change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Change {
    RemoveToken(Kind),
    RemoveCharacter,
    Capitalise,
    Add(Punctuation),
}

/// The edits that make a sentence of `text`, which has a token that stays.
/// If it `is_punctuated`, its commas are its author's business, and so are its names if it has capitals.
pub(crate) fn edits(
    text: &Utterance,
    labels: &[Label],
    verdicts: &[Verdict],
    is_punctuated: bool,
) -> Vec<Edit> {
    let (mut edits, mut kept) = (Vec::new(), Vec::new());
    for (token, verdict) in verdicts.iter().enumerate() {
        match verdict.kind.filter(|_| verdict.is_removed) {
            Some(kind) => edits.push(Edit {
                at: text.tokens[token].bytes.start,
                change: Change::RemoveToken(kind),
            }),
            None => kept.push(token),
        }
    }
    let is_cased = is_punctuated && text.text.contains(char::is_uppercase);
    for (place, &token) in kept.iter().enumerate() {
        let (label, bytes) = (&labels[token], &text.tokens[token].bytes);
        if text.lang == Some(Lang::En) {
            let spelling = label.spelling.as_deref().filter(|_| !is_cased);
            let capitals = capitals(text.word(token), spelling, place == 0);
            let edit = |at| Edit { at: bytes.start + at, change: Change::Capitalise };
            edits.extend(capitals.into_iter().map(edit));
        }
        let Some(&next) = kept.get(place + 1) else {
            end(text, token, labels[labels.len() - 1].is_question, &mut edits);
            break;
        };
        // A comma among digits would group them as the speaker may not have.
        let has_room = gap_after(text, token).trim().is_empty()
            && !(is_number(text.word(token)) && is_number(text.word(next)));
        if label.has_comma && has_room && !is_punctuated {
            let at = text.text.floor_char_boundary(bytes.end - 1);
            edits.push(Edit { at, change: Change::Add(Punctuation::Comma) });
        }
    }
    edits
}

/// The bytes of `word` at which a letter becomes a capital.
fn capitals(word: &str, spelling: Option<&str>, is_first: bool) -> Vec<usize> {
    let is_link = word.contains(['@', '/']) || word.contains('.') && spelling.is_none();
    if is_link || word.contains(char::is_uppercase) {
        return Vec::new();
    }
    let letters = word.char_indices().zip(spelling.unwrap_or_default().chars());
    let own: Vec<usize> =
        letters.filter(|(_, c)| c.is_uppercase()).map(|((at, _), _)| at).collect();
    let is_pronoun = word.split(['\'', '’']).next() == Some("i");
    if own.is_empty() && (is_first || is_pronoun) { vec![0] } else { own }
}

/// Puts a stop after the `last` token that stays, unless one survives there.
fn end(text: &Utterance, last: usize, is_question: bool, edits: &mut Vec<Edit>) {
    let from = text.tokens[last].bytes.end;
    let plan = follow(text, edits);
    let after = text.text[from..].char_indices().map(|(at, c)| (from + at, c));
    let staying = after.clone().filter(|&(at, _)| plan.fate(at) != Fate::Drop);
    let is_comma = |c: char| ",;、，".contains(c);
    // A comma is the author's own, as in "Dear Ana,", unless it led to something removed.
    let is_final = |c| ".?!…:。？！．".contains(c) || is_comma(c) && last + 1 == text.tokens.len();
    if staying.clone().any(|(_, c)| is_final(c)) {
        return;
    }
    let commas = staying.filter(|&(_, c)| is_comma(c));
    edits.extend(commas.map(|(at, _)| Edit { at, change: Change::RemoveCharacter }));
    // A sign or bracket that touches the word comes before the stop.
    let touching = after.take_while(|&(_, c)| !(c.is_whitespace() || c.is_alphanumeric()));
    let sign = touching.filter(|&(at, c)| plan.fate(at) == Fate::Keep && !is_comma(c)).last();
    let at = sign.map_or(text.text.floor_char_boundary(from - 1), |(at, _)| at);
    let stop = match text.lang {
        Some(Lang::Ja) => Punctuation::JapaneseStop,
        _ if is_question => Punctuation::Question,
        _ => Punctuation::Stop,
    };
    edits.push(Edit { at, change: Change::Add(stop) });
}

/// The plan that makes `edits`, removes the utterance's own disfluencies, and mends the seams.
pub(crate) fn follow(text: &Utterance, edits: &[Edit]) -> Plan {
    let mut marked = text.clone();
    let removed = edits.iter().filter_map(|edit| {
        let Change::RemoveToken(kind) = edit.change else { return None };
        let tokens = text.tokens_in(&(edit.at..edit.at + 1));
        (!tokens.is_empty()).then(|| Disfluency::new(kind, text.bytes_of(&tokens)))
    });
    marked.disfluencies.extend(removed);
    marked.sort_disfluencies();
    let everything = CleanOptions { remove: Kind::ALL.to_vec(), ..CleanOptions::default() };
    let mut plan = plan(&[&marked], false, &everything).swap_remove(0);
    for &Edit { at, change } in edits {
        let fate = match (change, plan.fate(at)) {
            (Change::RemoveCharacter, _) => Fate::Drop,
            (Change::Capitalise, Fate::Keep) => Fate::Upper,
            (Change::Add(mark), Fate::Keep) => Fate::Punctuated(false, mark),
            (Change::Add(mark), Fate::Upper) => Fate::Punctuated(true, mark),
            _ => continue,
        };
        plan.set(&text.text, at, fate);
    }
    plan
}
