//! What goes into a stream, and what comes out.

use serde::Serialize;
use yodomi_transcript::{Interval, Kind};

use crate::sentence::Edit;

/// A word from a recogniser.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Word {
    /// The word, with any punctuation. Empty, it only withdraws the waiting words from `index` on.
    pub text: String,
    /// When it began, in seconds.
    pub start: Option<f64>,
    /// When it ended.
    pub end: Option<f64>,
    /// Who said it.
    pub speaker: Option<String>,
    /// Its number among its speaker's words; by default the next. An earlier one is a revision.
    pub index: Option<u64>,
    /// Whether it begins a line or segment, which hints at a new sentence.
    pub starts_line: bool,
}

impl Word {
    /// A word of which nothing else is known.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The same word, said at `time`.
    pub fn at(self, time: Option<Interval>) -> Self {
        Self { start: time.map(|time| time.start), end: time.map(|time| time.end), ..self }
    }

    pub(crate) fn time(&self) -> Option<Interval> {
        let (start, end) = self.start.zip(self.end)?;
        (start <= end).then_some(Interval { start, end })
    }

    /// The earliest of its times.
    pub(crate) fn began(&self) -> Option<f64> {
        self.start.into_iter().chain(self.end).reduce(f64::min)
    }

    /// The latest of its times.
    pub(crate) fn ended(&self) -> Option<f64> {
        self.start.into_iter().chain(self.end).reduce(f64::max)
    }
}

/// Something that a stream has decided for good.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Event {
    /// A word has stopped waiting.
    Word(LabelledWord),
    /// A sentence is complete. It follows its last word.
    Sentence(Sentence),
    /// A line of input was refused.
    Error {
        /// Its number, from 1.
        line: u64,
        /// Why.
        message: String,
    },
}

/// A word with its label.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LabelledWord {
    /// Its number among its speaker's words.
    pub index: u64,
    /// The word as it came.
    pub text: String,
    /// Its kind of disfluency; `None` for a fluent word.
    pub kind: Option<Kind>,
    /// Who said it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// When it began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<f64>,
    /// When it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<f64>,
}

/// A clean sentence.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sentence {
    /// Its text, punctuated and capitalised.
    pub text: String,
    /// The number of its first word, removed or not.
    pub first: u64,
    /// The number of its last word.
    pub last: u64,
    /// Who said it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// When its first word began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<f64>,
    /// When its last word ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<f64>,
    /// Each change with its word's number, and with its place in that word.
    #[serde(skip)]
    pub(crate) edits: Vec<(u64, Edit)>,
}
