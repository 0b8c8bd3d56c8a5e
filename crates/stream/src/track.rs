//! One speaker's recent words as a text, and emitting them.

use std::ops::Range;
use std::sync::Arc;

use yodomi_transcript::{Interval, Kind, Lang, Token, Utterance, tokenise};

use crate::sentence::{self, Edit};
use crate::system::{excerpt, gap_after};
use crate::verdict::{Verdict, judge};
use crate::{
    Ahead, Event, LONGEST_SENTENCE, Label, LabelledWord, Note, Options, Sentence, System, Window,
    Word,
};

/// How many words before the open sentence are remembered.
const MEMORY: usize = 32;

/// A word that a speaker has accepted.
pub(crate) struct Heard {
    pub index: u64,
    pub word: Word,
    /// When it arrived, by each [`Clock`](crate::speaker::Clock).
    pub stamps: [Option<f64>; 2],
}

pub(crate) struct Track {
    pub system: Arc<dyn System>,
    text: Utterance,
    /// The remembered words, the open sentence, and the waiting words.
    words: Vec<Heard>,
    /// Where each stands in the text.
    places: Vec<Range<usize>>,
    sentence_start: usize,
    first_waiting: usize,
    /// For each emitted token.
    labels: Vec<Label>,
    verdicts: Vec<Verdict>,
    notes: Vec<Note>,
}

impl Track {
    pub fn new(system: Arc<dyn System>) -> Self {
        let text = Utterance { lang: Some(system.lang()), ..Utterance::default() };
        let (words, places, labels, verdicts, notes) = Default::default();
        let (sentence_start, first_waiting) = (0, 0);
        Self { system, text, words, places, sentence_start, first_waiting, labels, verdicts, notes }
    }

    pub fn waiting(&self) -> &[Heard] {
        &self.words[self.first_waiting..]
    }

    /// The words of the open sentence, and those that wait.
    pub fn unfinished(&self) -> &[Heard] {
        &self.words[self.sentence_start..]
    }

    pub fn last(&self) -> Option<&Heard> {
        self.words.last()
    }

    pub fn push(&mut self, heard: Heard) {
        let (text, word) = (&mut self.text, heard.word.text.trim());
        let is_latin = |c: Option<char>| c.is_some_and(|c| c.is_ascii_alphanumeric());
        let needs_space = text.lang != Some(Lang::Ja)
            || is_latin(text.text.chars().next_back()) && is_latin(word.chars().next());
        if !text.text.is_empty() && (needs_space || heard.word.starts_line) {
            text.text.push(if heard.word.starts_line { '\n' } else { ' ' });
        }
        let (start, tokens) = (text.text.len(), tokenise(word, text.lang));
        text.text.push_str(word);
        // The tokens of a word share its time evenly.
        let count = tokens.len() as f64;
        let share = |place: usize| {
            let Interval { start, end } = heard.word.time()?;
            let at = |place: usize| start + (end - start) * place as f64 / count;
            Some(Interval { start: at(place), end: at(place + 1) })
        };
        text.tokens.extend(tokens.into_iter().enumerate().map(|(place, bytes)| Token {
            bytes: start + bytes.start..start + bytes.end,
            time: share(place),
        }));
        self.places.push(start..text.text.len());
        self.words.push(heard);
    }

    /// Takes back the last `count` waiting words.
    pub fn withdraw(&mut self, count: usize) -> Vec<Heard> {
        let kept = self.words.len() - count;
        self.places.truncate(kept);
        let end = self.places.last().map_or(0, |place| place.end);
        self.text.text.truncate(end);
        self.text.tokens.truncate(self.text.tokens_in(&(0..end)).end);
        self.notes.truncate(self.text.tokens.len());
        self.words.split_off(kept)
    }

    /// Emits the first `count` waiting words, and the sentences that they complete.
    pub fn release(&mut self, count: usize, ahead: Ahead, options: &Options, out: &mut Vec<Event>) {
        let window = Window { utterance: &self.text, settled: &self.labels, ahead };
        if count > 0 && !window.waiting().is_empty() {
            let labels = self.system.label(window, &mut self.notes);
            self.labels.extend(labels);
        }
        for _ in 0..count {
            let tokens = self.text.tokens_in(&self.places[self.first_waiting]);
            for _ in tokens.clone() {
                self.verdicts.push(judge(&self.text, &self.labels, &self.verdicts, options));
            }
            out.push(Event::Word(self.labelled(self.first_waiting, &tokens)));
            self.first_waiting += 1;
            let ends = tokens.clone().last().is_some_and(|last| self.ends_sentence(last))
                || self.first_waiting - self.sentence_start >= LONGEST_SENTENCE;
            if let Some(last) = tokens.last() {
                self.labels[last].ends_sentence = ends;
            }
            if ends {
                self.close_sentence(out);
            }
        }
        self.labels.truncate(self.verdicts.len());
        self.forget();
    }

    /// Emits everything, and starts afresh.
    pub fn flush(&mut self, options: &Options, out: &mut Vec<Event>) {
        self.release(self.waiting().len(), Ahead::End, options, out);
        self.close_sentence(out);
        *self = Self::new(self.system.clone());
    }

    fn labelled(&self, word: usize, tokens: &Range<usize>) -> LabelledWord {
        let Heard { index, word: Word { text, start, end, speaker, .. }, .. } = &self.words[word];
        // A word of several tokens, such as b-b-but, is fluent if any of them is.
        let verdicts = &self.verdicts[tokens.clone()];
        let staying = verdicts.iter().filter(|verdict| !verdict.is_removed);
        let deciding = staying.min_by_key(|verdict| verdict.kind).or(verdicts.last());
        let (text, kind) = (text.clone(), deciding.and_then(|verdict| verdict.kind));
        LabelledWord {
            index: *index,
            text,
            kind,
            speaker: speaker.clone(),
            start: *start,
            end: *end,
        }
    }

    /// Whether the recogniser itself writes English punctuation near `token`.
    fn is_punctuated(&self, token: usize) -> bool {
        (token.saturating_sub(MEMORY)..self.labels.len()).any(|token| {
            let gap = gap_after(&self.text, token);
            gap.contains([',', '?', '!']) || gap.contains('.') && self.labels[token].ends_sentence
        })
    }

    fn ends_sentence(&self, token: usize) -> bool {
        let is_replaced = self.verdicts[token].kind == Some(Kind::Reparandum);
        let has_stop = || gap_after(&self.text, token).contains(['.', '?', '!', '…']);
        self.labels[token].ends_sentence
            && !is_replaced
            && (self.text.lang == Some(Lang::Ja) || has_stop() || !self.is_punctuated(token))
    }

    fn close_sentence(&mut self, out: &mut Vec<Event>) {
        let mut words = self.sentence_start..self.first_waiting;
        self.sentence_start = words.end;
        // Punctuation that came as a word of its own belongs to the sentence before.
        let is_stray =
            |heard: &&Heard| heard.word.text.trim().chars().all(|c| ".,?!。、".contains(c));
        words.start += self.words[words.clone()].iter().take_while(is_stray).count();
        let (places, words) = (&self.places[words.clone()], &self.words[words]);
        let Some((first, last)) = words.first().zip(words.last()) else { return };
        let bytes = places[0].start..places[places.len() - 1].end;
        let tokens = self.text.tokens_in(&bytes);
        let verdicts = &self.verdicts[tokens.clone()];
        if verdicts.iter().all(|verdict| verdict.is_removed) {
            return;
        }
        let (text, is_punctuated) =
            (excerpt(&self.text, bytes.clone()), self.is_punctuated(tokens.start));
        let edits = sentence::edits(&text, &self.labels[tokens], verdicts, is_punctuated);
        let space = if text.lang == Some(Lang::Ja) { "" } else { " " };
        let in_word = |&Edit { at, change }: &Edit| {
            let word = places.partition_point(|place| place.end <= bytes.start + at);
            (words[word].index, Edit { at: bytes.start + at - places[word].start, change })
        };
        out.push(Event::Sentence(Sentence {
            text: sentence::follow(&text, &edits).apply(&text.text).replace('\n', space),
            first: first.index,
            last: last.index,
            speaker: first.word.speaker.clone(),
            start: first.word.start,
            end: last.word.end,
            edits: edits.iter().map(in_word).collect(),
        }));
    }

    /// Drops old words, many at a time.
    fn forget(&mut self) {
        if self.sentence_start < 2 * MEMORY {
            return;
        }
        let words = self.sentence_start - MEMORY;
        let bytes = self.places[words].start;
        let tokens = self.text.tokens_in(&(0..bytes)).end;
        self.text = excerpt(&self.text, bytes..self.text.text.len());
        self.words.drain(..words);
        self.places.drain(..words);
        self.places.iter_mut().for_each(|place| *place = place.start - bytes..place.end - bytes);
        self.labels.drain(..tokens);
        self.verdicts.drain(..tokens);
        self.notes.drain(..tokens.min(self.notes.len()));
        self.sentence_start -= words;
        self.first_waiting -= words;
    }
}
