//! What the live tagger is told about each word: the tagger's cues, divided into past and future.
//!
//! Stored models depend on these rows, which follow the tagger's in the tables of cues.

use std::ops::Range;

use yodomi_ops::Bags;
use yodomi_tagger::reading::{CUE_ROWS, MATCH_REACH, Word, add_cues, add_spelling};

use crate::{Ahead, Window};

/// The upper edges, in seconds, of the classes of silence. The first class is as good as none.
const SILENCES: [f64; 6] = [0.1, 0.2, 0.4, 0.7, 1.2, 2.5];
const LINE_START: usize = CUE_ROWS;
const END: usize = LINE_START + 1;
const SILENCE: usize = END + 1;
pub(super) const ALL_CUE_ROWS: usize = SILENCE + SILENCES.len() + 1;

/// Consecutive words of one speaker.
#[derive(Default)]
pub(super) struct Passage<'a> {
    pub words: Vec<Word<'a>>,
    pub starts_line: Vec<bool>,
}

impl<'a> Passage<'a> {
    /// The waiting words and those that they are compared with, and the first one's token.
    pub fn of(window: Window<'a>) -> (Self, usize) {
        let waiting = window.waiting();
        let tokens = waiting.start.saturating_sub(MATCH_REACH)..waiting.end;
        let words = tokens.clone().map(|token| Word::new(window.utterance, token)).collect();
        let starts_line = tokens.clone().map(|token| window.starts_line(token)).collect();
        (Self { words, starts_line }, tokens.start)
    }
}

/// Rows of the embedding tables, for each word of a batch.
#[derive(Default)]
pub(super) struct Inputs {
    pub words: Bags,
    pub spelling: Bags,
    pub past: Bags,
    pub ahead: Bags,
}

impl Inputs {
    /// Adds what is known of a word when it arrives. `number` is its place in the vocabulary.
    pub fn add_past(&mut self, passage: &Passage<'_>, word: usize, number: u32) {
        self.words.push(number);
        add_spelling(&passage.words[word].form, &mut self.spelling);
        let first = word.saturating_sub(MATCH_REACH);
        add_cues(&passage.words[first..=word], word - first, &mut self.past);
        if passage.starts_line[word] {
            self.past.push(LINE_START as u32);
        }
        [&mut self.words, &mut self.spelling, &mut self.past].into_iter().for_each(Bags::close);
    }

    /// Adds what the later words of a window show about each of its words.
    pub fn add_window(&mut self, passage: &Passage<'_>, window: Range<usize>, ahead: Ahead) {
        for word in window.clone() {
            let seen = &passage.words[word..window.end.min(word + MATCH_REACH + 1)];
            add_cues(seen, 0, &mut self.ahead);
            if word + 1 == window.end {
                self.ahead.push(match ahead {
                    Ahead::Unknown => SILENCE,
                    Ahead::Silence(time) => SILENCE + SILENCES.partition_point(|&edge| edge < time),
                    Ahead::End => END,
                } as u32);
            }
            self.ahead.close();
        }
    }
}
