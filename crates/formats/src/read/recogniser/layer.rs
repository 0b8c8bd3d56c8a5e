//! A layer is one copy of a transcript's words: all the strings at one path, such as
//! `segments[].words[].word`.

use std::cmp::Reverse;

use super::fields::{Field, Role};
use super::tree::Value;
use crate::escape::Escape;
use crate::read::words::Word;

/// One step of a path.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step<'a> {
    Key(&'a str),
    /// Any item of a list, or any member of an object that serves as one.
    Item,
    /// The hypothesis of this rank, from 0.
    Alternative(usize),
    /// The last of Google's results, which lists the words of all the others again.
    Summary,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Channel<'a> {
    Number(usize),
    Name(&'a str),
}

/// One string of a layer.
pub(super) struct Item<'a> {
    pub value: Value<'a>,
    /// Its speaker is only one that its own object names.
    pub word: Word<'a>,
    /// The item of a list that it is the text of, or else the root.
    pub holder: Value<'a>,
    /// Whether no other text of its object is preferred.
    pub is_main: bool,
    pub start: Option<f64>,
    /// The speaker that is named for its whole list.
    pub outer_speaker: Option<&'a str>,
    pub channel: Option<Channel<'a>>,
    /// Whether it has become part of an utterance.
    pub is_read: bool,
}

pub(super) struct Layer<'a> {
    pub path: Vec<Step<'a>>,
    pub field: Field,
    /// The key of the list that holds its items.
    pub list: Field,
    /// How many steps lead to that list, if there is one.
    pub list_depth: Option<usize>,
    /// Whether that list lies in a timed object, as a segment's words do.
    pub is_nested: bool,
    /// Whether its strings are words or pieces of words, and not phrases.
    pub is_words: bool,
    pub items: Vec<Item<'a>>,
}

/// What a string holds.
#[derive(Default)]
pub(super) struct Census {
    pub letters: usize,
    pub marks: usize,
}

impl Census {
    pub fn of(items: &[Item]) -> Self {
        let mut census = Self::default();
        for (_, character) in items.iter().flat_map(|item| Escape::Json.characters(item.word.raw)) {
            census.letters += usize::from(character.is_alphanumeric());
            census.marks += usize::from(!character.is_alphanumeric() && !character.is_whitespace());
        }
        census
    }
}

impl<'a> Layer<'a> {
    /// Decides, once it has all its items, whether they are words and how they join.
    pub fn settle(&mut self) {
        let begins_word = |item: &&Item| item.word.raw.starts_with(' ') && item.word.raw.len() > 1;
        let is_spaced = 4 * self.items.iter().filter(begins_word).count() >= self.items.len();
        self.is_words = self.list_depth.is_some() && self.holds_words(is_spaced);
        // Where words bring their spaces, a piece without one continues its word.
        if self.is_words && (is_spaced || self.list.is(Role::Letters) || self.key() == "char") {
            for list in self.items.chunk_by_mut(|a, b| a.holder.parent() == b.holder.parent()) {
                list[1..].iter_mut().for_each(|item| item.word.is_attached = true);
            }
        }
    }

    fn holds_words(&self, is_spaced: bool) -> bool {
        const LONGEST_MEAN_WORD: usize = 12;
        let is_ranked = matches!(self.path[..], [.., Step::Alternative(_), _]);
        let is_listed = self.list.is_any(&[Role::Words, Role::Letters]);
        if self.field.is(Role::Word) || self.field.is(Role::VagueText) && is_ranked {
            return true;
        }
        let texts = || self.items.iter().map(|item| Escape::Json.decode(item.word.raw));
        let is_single = |text: &String| !text.trim().contains(' ');
        if is_listed {
            return 2 * texts().take(100).filter(is_single).count() > self.items.len().min(100);
        }
        let has_pieces =
            || is_spaced && texts().skip(1).any(|it| it.starts_with(char::is_lowercase));
        self.items.len() > 1
            && !is_ranked
            && self.items[0].word.recording.is_none()
            && texts().all(|text| is_single(&text))
            && texts().map(|text| text.len()).sum::<usize>() <= LONGEST_MEAN_WORD * self.items.len()
            && (!self.list.is(Role::Phrases) || has_pieces())
    }

    pub fn key(&self) -> &'a str {
        self.items[0].value.key()
    }

    /// Whether it is the best hypothesis, and says anything.
    pub fn can_be_read(&self) -> bool {
        !self.path.iter().any(|step| matches!(step, Step::Alternative(1..)))
            && self.items.iter().any(|item| !item.word.raw.trim().is_empty())
    }

    /// Whether the table knows every key of its path.
    pub fn is_known(&self) -> bool {
        self.path
            .iter()
            .all(|step| !matches!(step, Step::Key(key) if !Field::named(key).is_known()))
    }

    /// How well it would serve as the transcript. The greatest is read.
    pub fn merit(&self) -> impl Ord + use<> {
        let is_timed = self.items.iter().any(|item| item.word.time.is_some());
        let speaker = self.items[0].word.speaker;
        let has_turns = self.items.iter().any(|item| item.word.speaker != speaker);
        let rank = Reverse(self.field.rank);
        let fitness = match self.is_words {
            true => {
                let is_whole = !self.list.is(Role::Letters) && self.key() != "char";
                let is_punctuated = self.field.rank < Field::named("text").rank;
                [is_whole, is_punctuated, !self.is_nested].map(usize::from)
            }
            false => [has_turns.into(), self.list.is(Role::Segments).into(), self.items.len()],
        };
        (self.is_known(), is_timed, fitness, rank, Reverse(self.path.len()), has_turns)
    }

    /// How many steps lead to the values within which it and `other` say the same.
    pub fn common_depth(&self, other: &Layer) -> usize {
        let shared = self.path.iter().zip(&other.path).take_while(|(a, b)| a == b).count();
        // A single word is too little to compare.
        let lists = [self, other].map(|layer| layer.list_depth.filter(|_| layer.is_words));
        lists.into_iter().flatten().fold(shared, usize::min)
    }

    /// Its items, in runs that lie in one value at `depth`.
    pub fn scopes(&self, depth: usize) -> Vec<(Value<'a>, std::ops::Range<usize>)> {
        let mut scopes: Vec<(Value, std::ops::Range<usize>)> = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            let scope = (depth..self.path.len()).fold(item.value, |value, _| value.parent());
            match scopes.last_mut() {
                Some((last, items)) if *last == scope => items.end = index + 1,
                _ => scopes.push((scope, index..index + 1)),
            }
        }
        scopes
    }
}
