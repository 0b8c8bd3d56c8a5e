//! Classes of words that both the verdict and the seams need.

use std::ops::Range;

use yodomi_transcript::{Lang, Utterance, Words};

/// Words that need another after them, so that no phrase ends with one.
pub(crate) static DANGLING: Words = Words::new(
    "a an the my your our their its and but or nor of than because if whether very i i'm i'll \
     i've i'd we're we'll we've they're you're it's",
);

pub(crate) static PREPOSITIONS: Words =
    Words::new("about as at by for from in into like on onto to with without");

pub(crate) static SUBJECTS: Words = Words::new("i you he she it we they there let");

pub(crate) static TITLES: Words = Words::new("mr mrs ms dr prof professor st");

static NUMBERS: Words = Words::new(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
     sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety \
     hundred thousand million billion trillion dozen half niner \
     〇 零 一 二 三 四 五 六 七 八 九 十 百 千 万 億",
);

/// Whether `word` is a number, in digits or words.
pub fn is_number(word: &str) -> bool {
    let first_part =
        word.split_once('-').filter(|(_, rest)| !rest.is_empty()).map_or(word, |p| p.0);
    word.contains(char::is_numeric) || NUMBERS.contains(first_part)
}

pub(crate) fn is_function_word(word: &str) -> bool {
    static AUXILIARIES: Words =
        Words::new("am is are was were have has had will would can could should do does did");
    [&DANGLING, &PREPOSITIONS, &SUBJECTS, &AUXILIARIES]
        .iter()
        .any(|class| class.contains(word) || class.contains(stem(word)))
}

pub(crate) fn is_link(word: &str) -> bool {
    word.contains("://")
        || word.contains('@')
        || word.split_once('.').is_some_and(|(name, rest)| {
            name.len() > 1 && rest.len() > 1 && rest.starts_with(char::is_alphabetic)
        })
}

pub(crate) fn is_capitalised(word: &str) -> bool {
    // A recogniser's code for a filler begins with a sign.
    word.trim_start_matches(['[', '<']).starts_with(char::is_uppercase)
}

/// `word` without its clitic: the `we` of `we'll`.
pub(crate) fn stem(word: &str) -> &str {
    word.split(['\'', '’']).next().unwrap_or(word)
}

/// An utterance's words and the text between them, with nothing beyond either end.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a>(pub &'a Utterance);

impl<'a> Line<'a> {
    pub fn len(self) -> usize {
        self.0.tokens.len()
    }

    pub fn word(self, index: usize) -> &'a str {
        if index < self.len() { self.0.word(index) } else { "" }
    }

    /// The word `distance` places before word `index`.
    pub fn before(self, index: usize, distance: usize) -> &'a str {
        index.checked_sub(distance).map_or("", |index| self.word(index))
    }

    /// Where the spaces and punctuation before word `index` stand.
    pub fn gap_bytes(self, index: usize) -> Range<usize> {
        let (tokens, end) = (&self.0.tokens, self.0.text.len());
        let start = index.checked_sub(1).map_or(0, |i| tokens.get(i).map_or(end, |t| t.bytes.end));
        start..tokens.get(index).map_or(end, |token| token.bytes.start)
    }

    pub fn gap(self, index: usize) -> &'a str {
        &self.0.text[self.gap_bytes(index)]
    }

    /// Whether word `index` follows another with no punctuation between.
    pub fn is_joined(self, index: usize) -> bool {
        (1..self.len()).contains(&index) && self.gap(index).trim().is_empty()
    }

    /// A Japanese length mark cannot stay without the sound that it lengthens.
    pub fn with_length_marks(self, tokens: Range<usize>) -> Range<usize> {
        if self.0.lang != Some(Lang::Ja) || tokens.is_empty() {
            return tokens;
        }
        let is_mark = |&index: &usize| matches!(self.word(index), "ー" | "ｰ" | "〜" | "～");
        tokens.start..tokens.end + (tokens.end..self.len()).take_while(is_mark).count()
    }

    /// Whether a sentence ends before word `index`.
    pub fn follows_stop(self, index: usize) -> bool {
        let gap = self.gap(index);
        let has_full_stop = gap.contains('.') && !gap.contains("..") && !gap.contains(".,");
        gap.contains(['?', '!', '。', '？', '！', '．'])
            || has_full_stop && !is_abbreviation(self.before(index, 1))
    }
}

/// Whether a full stop after `word` is part of it.
pub(crate) fn is_abbreviation(word: &str) -> bool {
    let is_initials = word.contains('.') && word.split('.').all(|part| part.len() == 1);
    is_initials && !is_number(word) || TITLES.contains(word)
}
