//! What an annotated utterance teaches about each of its words.

use yodomi_clean::{CleanOptions, Fate, plan};
use yodomi_tagger::reading::{Case, Mark, Word};
use yodomi_transcript::{Kind, Utterance};

use crate::Label;

/// The kinds that cannot overlap each other, numbered from 1.
pub(super) const OTHER_KINDS: [Kind; 5] =
    [Kind::Filler, Kind::Fragment, Kind::EditingTerm, Kind::Marker, Kind::Backchannel];

/// A word's part in a repair.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Outside,
    Inside,
    /// The last word of a reparandum.
    Last,
    Repair,
}

/// The right answers about a word. `None` is an answer that the text does not give.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Answers {
    pub kind: Option<Kind>,
    pub role: Role,
    pub boundary: Option<bool>,
    pub comma: Option<bool>,
    pub question: Option<bool>,
    pub capital: Option<bool>,
}

/// An utterance to learn from, which is taken to be one sentence.
pub struct Lesson<'a> {
    pub(super) utterance: &'a Utterance,
    pub(super) words: Vec<(Word<'a>, Answers)>,
}

impl<'a> Lesson<'a> {
    /// An utterance with its disfluencies, and the part of speech of each token if known.
    pub fn new(utterance: &'a Utterance, pos: Vec<&'a str>) -> Self {
        let count = utterance.tokens.len();
        let mut words: Vec<_> =
            (0..count).map(|token| (Word::new(utterance, token), Answers::default())).collect();
        words.iter_mut().zip(pos).for_each(|((word, _), pos)| word.pos = Some(pos));
        let question = match words.last().map(|(word, _)| word.mark) {
            Some(Mark::Question) => Some(true),
            Some(Mark::Stop) => Some(false),
            _ => None,
        };
        for repair in utterance.disfluencies.iter().filter_map(|found| found.repair.as_ref()) {
            words[utterance.tokens_in(repair)].iter_mut().for_each(|(_, a)| a.role = Role::Repair);
        }
        let labels = Label::of_spans(utterance, &utterance.disfluencies);
        for (token, ((word, answers), label)) in words.iter_mut().zip(labels).enumerate() {
            answers.kind = label.other.map(|found| found.kind);
            if let Some(found) = label.reparandum {
                answers.role = if found.is_last { Role::Last } else { Role::Inside };
            }
            // A stop inside an utterance may or may not end a sentence.
            let is_unclear = word.mark >= Mark::Stop && label.reparandum.is_none();
            answers.boundary =
                if token + 1 == count { Some(true) } else { (!is_unclear).then_some(false) };
            answers.question = question;
        }
        let mut lesson = Self { utterance, words };
        lesson.add_writing();
        lesson
    }

    /// Commas and capitals are those of the clean text, which has none for a filler's sake.
    fn add_writing(&mut self) {
        let mut sure = self.utterance.clone();
        sure.disfluencies.iter_mut().for_each(|found| found.p = None);
        let plan = plan(&[&sure], false, &CleanOptions::default()).swap_remove(0);
        let clean = plan.apply_to_utterance(&sure);
        let tokens = sure.tokens.iter().zip(&mut self.words);
        let kept =
            tokens.filter(|(t, _)| !matches!(plan.fate(t.bytes.start), Fate::Drop | Fate::Space));
        let mut may_begin = true;
        for (token, (_, (_, answers))) in (0..clean.tokens.len()).zip(kept) {
            let Word { case, mark, .. } = Word::new(&clean, token);
            answers.capital = (!may_begin).then_some(case != Case::Lower);
            answers.comma = (token + 1 < clean.tokens.len()).then_some(mark == Mark::Comma);
            may_begin = !matches!(mark, Mark::None | Mark::Comma);
        }
    }

    /// Its number of words.
    pub fn tokens(&self) -> usize {
        self.words.len()
    }
}
