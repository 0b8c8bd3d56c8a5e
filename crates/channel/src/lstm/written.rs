//! Written English as a language model reads it: lower-case words, the marks between them, and
//! the shapes of the words that it does not know.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use yodomi_ngram::{UNKNOWN, Vocabulary};
use yodomi_transcript::{Utterance, normal_form};

/// Opens a text without punctuation, so that the model expects none.
const PLAIN: &str = "<plain>";
const ENDINGS: [(&str, &str); 6] = [
    ("'s", "<-'s>"),
    ("ing", "<-ing>"),
    ("ed", "<-ed>"),
    ("ly", "<-ly>"),
    ("s", "<-s>"),
    ("", "<->"),
];

/// The punctuation between two words, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// `,`
    Comma,
    /// A dash or an ellipsis.
    Dash,
    /// `:` or `;`
    Colon,
    /// `.` or `!`
    Stop,
    /// `?`
    Question,
}

impl Mark {
    /// The strongest mark that follows token `index`.
    pub fn after(utterance: &Utterance, index: usize) -> Option<Self> {
        let next = utterance.tokens.get(index + 1);
        let end = next.map_or(utterance.text.len(), |next| next.bytes.start);
        let gap = utterance.text.get(utterance.tokens[index].bytes.end..end)?;
        let of_character = |character| match character {
            ',' => Some(Self::Comma),
            '-' | '–' | '—' | '…' => Some(Self::Dash),
            ':' | ';' => Some(Self::Colon),
            '.' | '!' => Some(Self::Stop),
            '?' => Some(Self::Question),
            _ => None,
        };
        match gap {
            " " => None,
            _ if gap.contains("..") => Some(Self::Dash),
            _ if gap.starts_with(".,") => Some(Self::Comma),
            _ => gap.chars().filter_map(of_character).max(),
        }
    }

    /// Whether an utterance has any.
    pub fn is_in(utterance: &Utterance) -> bool {
        (0..utterance.tokens.len()).any(|index| Self::after(utterance, index).is_some())
    }

    fn symbol(self) -> &'static str {
        ["<,>", "<—>", "<:>", "<.>", "<?>"][self as usize]
    }
}

/// What stands for a word outside the vocabulary. No word with a digit is inside it.
fn shape(word: &str) -> &'static str {
    if word.contains(|c: char| c.is_ascii_digit()) {
        let is_ordinal = ["st", "nd", "rd", "th"].iter().any(|ending| word.ends_with(ending));
        return if is_ordinal { "<0th>" } else { "<0>" };
    }
    if word.starts_with(char::is_uppercase) {
        return "<Name>";
    }
    ENDINGS.iter().find(|(ending, _)| word.ends_with(ending)).map_or("<->", |(_, shape)| shape)
}

/// How often a word was seen, and how often with a capital inside a sentence and without one.
#[derive(Clone, Copy, Default)]
struct Count {
    all: usize,
    capitalised: usize,
    lower: usize,
}

/// The ids of the words that are names: inside a sentence they mostly have a capital.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Names(Vec<u32>);

/// The symbols of `text` with at most `limit` words, the commonest first, and its names.
pub(super) fn vocabulary<'a>(
    text: impl Iterator<Item = &'a Utterance>,
    limit: usize,
) -> (Vocabulary, Names) {
    let mut words: FxHashMap<&str, Count> = FxHashMap::default();
    let mut symbols: FxHashMap<String, Count> = FxHashMap::default();
    let mut marks: FxHashMap<&str, usize> = FxHashMap::default();
    for utterance in text {
        let is_punctuated = Mark::is_in(utterance);
        *marks.entry(PLAIN).or_default() += usize::from(!is_punctuated);
        let mut is_inside = false;
        for index in 0..utterance.tokens.len() {
            let (word, mark) = (utterance.word(index), Mark::after(utterance, index));
            let count = words.entry(word).or_default();
            count.all += 1;
            if is_inside && word.starts_with(char::is_uppercase) {
                count.capitalised += 1;
            } else if is_inside {
                count.lower += 1;
            }
            is_inside = is_punctuated && mark.is_none();
            if let Some(mark) = mark {
                *marks.entry(mark.symbol()).or_default() += 1;
            }
        }
    }
    for (word, count) in words.iter().filter(|(word, _)| !shape(word).starts_with("<0")) {
        let sum = symbols.entry(normal_form(word).into_owned()).or_default();
        sum.all += count.all;
        sum.capitalised += count.capitalised;
        sum.lower += count.lower;
    }
    let counts = || symbols.iter().map(|(form, count)| (form.as_str(), count.all));
    let mut common = Vocabulary::default();
    common.extend(counts(), limit, 2);
    for (word, count) in words.iter().filter(|(word, _)| common.id(&normal_form(word)) == UNKNOWN) {
        *marks.entry(shape(word)).or_default() += count.all;
    }

    let mut vocabulary = Vocabulary::default();
    let known = counts().filter(|(form, _)| common.id(form) != UNKNOWN);
    vocabulary.extend(known.chain(marks), usize::MAX, 1);
    let is_name = |&id: &u32| {
        symbols.get(vocabulary.word(id)).is_some_and(|count| count.capitalised > count.lower)
    };
    let names = (0..vocabulary.size() as u32).filter(is_name).collect();
    (vocabulary, Names(names))
}

/// Turns written text into a language model's ids.
#[derive(Clone, Copy)]
pub struct Speller<'a> {
    pub(super) vocabulary: &'a Vocabulary,
    pub(super) names: &'a Names,
}

impl Speller<'_> {
    /// The id of a word, or of its shape.
    pub fn word(self, word: &str) -> u32 {
        match self.vocabulary.id(&normal_form(word)) {
            UNKNOWN => self.vocabulary.id(shape(word)),
            known => known,
        }
    }

    /// The id of a mark.
    pub fn mark(self, mark: Mark) -> u32 {
        self.vocabulary.id(mark.symbol())
    }

    /// What comes before a text's first word.
    pub fn opening(self, is_punctuated: bool) -> Option<u32> {
        (!is_punctuated).then(|| self.vocabulary.id(PLAIN))
    }

    /// Whether `word` is known, and has no capital inside a sentence.
    pub fn is_common_word(self, word: &str) -> bool {
        let id = self.vocabulary.id(&normal_form(word));
        id != UNKNOWN && self.names.0.binary_search(&id).is_err()
    }

    /// The ids of a whole utterance.
    pub fn utterance(self, utterance: &Utterance) -> Vec<u32> {
        let mut ids = Vec::from_iter(self.opening(Mark::is_in(utterance)));
        for index in 0..utterance.tokens.len() {
            ids.push(self.word(utterance.word(index)));
            ids.extend(Mark::after(utterance, index).map(|mark| self.mark(mark)));
        }
        ids
    }
}

#[cfg(test)]
mod tests {
    use yodomi_transcript::Lang;

    use super::*;

    #[test]
    fn rare_words_become_shapes_and_names_are_remembered() {
        let lines = ["We saw Oslo, then we left.", "We like Oslo at 9.", "we kept walking"];
        let text = lines.map(|line| Utterance::new("", line, Some(Lang::En)));
        let (vocabulary, names) = vocabulary(text.iter(), 10);
        let speller = Speller { vocabulary: &vocabulary, names: &names };
        let spelled = text.map(|line| {
            Vec::from_iter(speller.utterance(&line).into_iter().map(|id| vocabulary.word(id)))
        });
        assert_eq!(spelled[1].join(" "), "we <-> oslo <-> <0> <.>");
        assert_eq!(spelled[2].join(" "), "<plain> we <-> <-ing>");
        assert_eq!(
            ["We", "Oslo", "Rare"].map(|word| speller.is_common_word(word)),
            [true, false, false]
        );
    }
}
