//! One speaker's stretch of speech.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Alternative, Disfluency, tokenise};

/// A language that Yodomi has rules for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lang {
    /// English, whose tokens are words.
    En,
    /// Japanese, whose tokens are characters.
    Ja,
}

/// A stretch of a recording, in seconds from its beginning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// When it begins.
    pub start: f64,
    /// When it ends.
    pub end: f64,
}

impl Interval {
    /// The shortest interval that holds both.
    pub fn union(self, other: Interval) -> Interval {
        Interval { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// A word or a character. Punctuation lies between tokens; a fragment's final hyphen is part of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    /// Where it stands in [`Utterance::text`].
    pub bytes: Range<usize>,
    /// When it was said, if known.
    pub time: Option<Interval>,
}

/// A line of a transcript, with what is known about it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Utterance {
    /// Its name, unique within a file or data directory.
    pub id: String,
    /// Who spoke.
    pub speaker: Option<String>,
    /// The recording that the times refer to.
    pub recording: Option<String>,
    /// Where a file's layout tells which lines are read together, a number that they share.
    pub paragraph: Option<usize>,
    /// Its language; `None` for any other than English and Japanese.
    pub lang: Option<Lang>,
    /// The text as it came.
    pub text: String,
    /// When it was said, if known.
    pub time: Option<Interval>,
    /// Its tokens, in order.
    pub tokens: Vec<Token>,
    /// Its disfluencies, by start and with the longer first. They can nest.
    pub disfluencies: Vec<Disfluency>,
    /// Where in the text each sentence's last token ends, if a model has looked for sentences.
    pub sentence_ends: Option<Vec<usize>>,
    /// A model's likeliest analyses, the best first, if they were asked for.
    pub alternatives: Vec<Alternative>,
}

impl Utterance {
    /// Tokenises `text`, and leaves everything else unknown.
    pub fn new(id: impl Into<String>, text: impl Into<String>, lang: Option<Lang>) -> Self {
        let text = text.into();
        let tokens =
            tokenise(&text, lang).into_iter().map(|bytes| Token { bytes, time: None }).collect();
        Self { id: id.into(), lang, text, tokens, ..Self::default() }
    }

    /// The text of token `index`.
    pub fn word(&self, index: usize) -> &str {
        &self.text[self.tokens[index].bytes.clone()]
    }

    /// The indices of the tokens that overlap a range of the text.
    pub fn tokens_in(&self, bytes: &Range<usize>) -> Range<usize> {
        let first = self.tokens.partition_point(|token| token.bytes.end <= bytes.start);
        let count = self.tokens[first..].partition_point(|token| token.bytes.start < bytes.end);
        first..first + count
    }

    /// The range of the text that a non-empty run of tokens covers.
    pub fn bytes_of(&self, tokens: &Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].bytes.start..self.tokens[tokens.end - 1].bytes.end
    }

    /// When a run of tokens was said, if its first and last have times.
    pub fn time_of(&self, tokens: &Range<usize>) -> Option<Interval> {
        let run = &self.tokens[tokens.clone()];
        Some(Interval { start: run.first()?.time?.start, end: run.last()?.time?.end })
    }

    /// When it was said: by its own time, else by its tokens'.
    pub fn stated_time(&self) -> Option<Interval> {
        self.time.or_else(|| self.time_of(&(0..self.tokens.len())))
    }

    /// When one of its disfluencies was said: by its own time, else by its tokens'.
    pub fn time_of_disfluency(&self, disfluency: &Disfluency) -> Option<Interval> {
        disfluency.time.or_else(|| self.time_of(&self.tokens_in(&disfluency.bytes)))
    }

    /// Whether, in running speech, this goes on from `earlier`: the same speaker, recording,
    /// paragraph and language, and no long silence between them.
    pub fn continues(&self, earlier: &Utterance) -> bool {
        const LONGEST_SILENCE_S: f64 = 3.0;
        let is_near = |(before, time): (Interval, Interval)| {
            (before.start..before.end + LONGEST_SILENCE_S).contains(&time.start)
        };
        (&self.speaker, &self.recording, self.paragraph, self.lang)
            == (&earlier.speaker, &earlier.recording, earlier.paragraph, earlier.lang)
            && earlier.time.zip(self.time).is_none_or(is_near)
    }

    /// Its speaker. As in Kaldi, an utterance without one is its own.
    pub fn speaker_or_id(&self) -> &str {
        self.speaker.as_ref().unwrap_or(&self.id)
    }

    /// Its recording. As in Kaldi, an utterance without one is its own.
    pub fn recording_or_id(&self) -> &str {
        self.recording.as_ref().unwrap_or(&self.id)
    }

    /// The last token of each sentence. Until a model has looked, the utterance is one sentence.
    pub fn last_tokens_of_sentences(&self) -> Vec<usize> {
        let ends = self.sentence_ends.clone().unwrap_or(vec![self.text.len()]);
        let tokens_before = |end| self.tokens.partition_point(|token| token.bytes.start < end);
        let mut last: Vec<_> =
            ends.into_iter().filter_map(|end| tokens_before(end).checked_sub(1)).collect();
        last.dedup();
        last
    }

    /// Puts the disfluencies in their documented order.
    pub fn sort_disfluencies(&mut self) {
        self.disfluencies.sort_by_key(Disfluency::order);
    }
}
