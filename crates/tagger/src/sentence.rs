//! An utterance as the tagger sees it: words and spans of words, free of the text's bytes.

use std::borrow::Cow;
use std::ops::Range;

use yodomi_transcript::{Interval, Kind, Lang, RepairType, Utterance, normal_form};

/// How a word is capitalised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    /// It does not begin with a capital.
    Lower,
    /// It does.
    Initial,
    /// It has several letters, all capitals.
    Upper,
}

/// The strongest punctuation between two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// Only space.
    None,
    /// Any but those below.
    Other,
    /// A comma.
    Comma,
    /// A dash or an ellipsis.
    Dash,
    /// A full stop or an exclamation mark.
    Stop,
    /// A question mark.
    Question,
}

impl Mark {
    fn of(gap: &str) -> Mark {
        let of_char = |c: char| match c {
            '?' | '？' => Mark::Question,
            '.' | '!' | '。' | '．' | '｡' | '！' => Mark::Stop,
            ',' | '、' | '，' | '､' => Mark::Comma,
            '-' | '–' | '—' | '…' => Mark::Dash,
            _ if c.is_whitespace() => Mark::None,
            _ => Mark::Other,
        };
        if gap.len() >= 3 && gap.contains("...") {
            Mark::Dash
        } else {
            gap.chars().map(of_char).max().unwrap_or(Mark::None)
        }
    }
}

/// A token as a network sees it.
#[derive(Clone, Debug)]
pub struct Word<'a> {
    /// Its normal form.
    pub form: Cow<'a, str>,
    /// How it is capitalised.
    pub case: Case,
    /// The punctuation after it.
    pub mark: Mark,
    /// When it was said, if known.
    pub time: Option<Interval>,
    /// Its part of speech, in training.
    pub pos: Option<&'a str>,
}

impl<'a> Word<'a> {
    /// Token `index` of an utterance.
    pub fn new(utterance: &'a Utterance, index: usize) -> Self {
        let (token, text) = (&utterance.tokens[index], utterance.word(index));
        let next =
            utterance.tokens.get(index + 1).map_or(utterance.text.len(), |next| next.bytes.start);
        let case = match text.chars().next() {
            Some(first) if !first.is_uppercase() => Case::Lower,
            _ if text.len() > 1 && !text.contains(char::is_lowercase) => Case::Upper,
            _ => Case::Initial,
        };
        let mark = Mark::of(utterance.text.get(token.bytes.end..next).unwrap_or_default());
        Word { form: normal_form(text), case, mark, time: token.time, pos: None }
    }

    /// Roughly as it was written, with the punctuation after it.
    pub(crate) fn written(&self) -> String {
        let capitals = match self.case {
            Case::Lower => 0,
            Case::Initial => self.form.chars().next().map_or(0, char::len_utf8),
            Case::Upper => self.form.len(),
        };
        let is_wide = self.form.ends_with(|c| !char::is_ascii(&c) && Lang::Ja.has_character(c));
        let mark = match (self.mark, is_wide) {
            (Mark::None | Mark::Other, _) => "",
            (Mark::Comma, false) => ",",
            (Mark::Comma, true) => "、",
            (Mark::Dash, _) => "...",
            (Mark::Stop, false) => ".",
            (Mark::Stop, true) => "。",
            (Mark::Question, _) => "?",
        };
        self.form[..capitals].to_uppercase() + &self.form[capitals..] + mark
    }
}

/// A disfluency, in indices of words.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Span {
    pub kind: Kind,
    pub words: Range<usize>,
    pub repair_type: Option<RepairType>,
    pub repair: Option<Range<usize>>,
}

impl Span {
    pub fn new(kind: Kind, words: Range<usize>) -> Self {
        Self { kind, words, repair_type: None, repair: None }
    }

    fn moved(&self, to: impl Fn(usize) -> usize) -> Self {
        let moved = |range: &Range<usize>| to(range.start)..to(range.end);
        Self {
            words: moved(&self.words),
            repair: self.repair.as_ref().map(moved).filter(|repair| !repair.is_empty()),
            ..*self
        }
    }
}

/// The probability that a word is part of each kind of disfluency, in the order of [`Kind::ALL`].
pub type Probabilities = [f32; Kind::ALL.len()];

/// The words of one or more utterances, with their annotations when it is for training.
#[derive(Clone, Debug, Default)]
pub struct Sentence<'a> {
    pub(crate) words: Vec<Word<'a>>,
    pub(crate) spans: Vec<Span>,
    /// A teacher's probabilities for each word, or none at all.
    pub(crate) soft: Vec<Probabilities>,
    /// Whether nobody has marked its spans, so that only `soft` can be learnt from.
    pub(crate) unmarked: bool,
}

impl<'a> Sentence<'a> {
    pub(crate) fn new(utterance: &'a Utterance) -> Self {
        let word = |index| Word::new(utterance, index);
        Self { words: (0..utterance.tokens.len()).map(word).collect(), ..Self::default() }
    }

    /// An utterance with its disfluencies, and the part of speech of each token if known.
    pub fn annotated(utterance: &'a Utterance, pos: Vec<&'a str>) -> Self {
        let mut sentence = Self::new(utterance);
        for (word, pos) in sentence.words.iter_mut().zip(pos) {
            word.pos = Some(pos);
        }
        let spans = utterance.disfluencies.iter().map(|disfluency| Span {
            kind: disfluency.kind,
            words: utterance.tokens_in(&disfluency.bytes),
            repair_type: disfluency.repair_type,
            repair: disfluency.repair.as_ref().map(|repair| utterance.tokens_in(repair)),
        });
        sentence.spans = spans.filter(|span| !span.words.is_empty()).collect();
        sentence
    }

    /// Adds a teacher's probabilities, each with its word's index. Unless the sentence is `marked`,
    /// they are all that is known of it.
    pub fn teach(&mut self, labels: impl Iterator<Item = (usize, Kind, f32)>, marked: bool) {
        (self.soft, self.unmarked) = (vec![Probabilities::default(); self.words.len()], !marked);
        labels.for_each(|(word, kind, p)| self.soft[word][kind as usize] = p);
    }

    /// Adds the next utterance, as a transcript without sentence boundaries would have it.
    pub fn append(&mut self, next: Sentence<'a>) {
        let offset = self.words.len();
        self.spans.extend(next.spans.iter().map(|span| span.moved(|index| index + offset)));
        self.words.extend(next.words);
        self.unmarked |= next.unmarked;
        self.soft.extend(next.soft);
        if self.soft.len() < self.words.len() {
            self.soft.clear();
        }
    }

    /// Removes the words of every span of `kind`.
    pub(crate) fn remove(&mut self, kind: Kind) {
        let mut keep = vec![true; self.words.len()];
        self.spans
            .iter()
            .filter(|span| span.kind == kind)
            .for_each(|span| keep[span.words.clone()].fill(false));
        let kept_before = |index: usize| keep[..index].iter().filter(|&&kept| kept).count();
        self.spans = self
            .spans
            .iter()
            .map(|span| span.moved(kept_before))
            .filter(|span| !span.words.is_empty())
            .collect();
        let (mut words, mut soft) = (keep.iter(), keep.iter());
        self.words.retain(|_| words.next() == Some(&true));
        self.soft.retain(|_| soft.next() == Some(&true));
    }
}
