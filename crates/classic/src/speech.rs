//! Words as a recogniser gives them, and how each sounds.

use std::ops::Range;

use yodomi_model::Input;
use yodomi_ops::Matrix;
use yodomi_transcript::{Disfluency, Interval, Kind, Utterance, normal_form};

/// The words on either side of such a silence, in seconds, are labelled apart.
pub(crate) const LONG_SILENCE_S: f64 = 3.0;
const FRAMES_PER_SECOND: f64 = 100.0;
/// A word's beginning and end are this many frames long.
const EDGE_FRAMES: usize = 6;
const FILTERBANK: Range<usize> = 0..40;
const VOICING: Range<usize> = 120..121;
const PITCH: Range<usize> = 121..122;

#[derive(Clone)]
pub(crate) struct Word {
    /// In normal form.
    pub form: String,
    pub time: Option<Interval>,
    pub sound: Option<Sound>,
}

/// Means of the speaker's normalised features over a word's beginning, its whole and its end.
#[derive(Clone, Copy)]
pub(crate) struct Sound {
    pub pitch: [f32; 3],
    pub energy: [f32; 3],
    pub voicing: [f32; 3],
}

impl Word {
    pub fn all(Input { utterance, frames }: Input<'_>) -> Vec<Word> {
        let origin = utterance.time.map_or(0.0, |time| time.start);
        let words = utterance.tokens.iter().enumerate().map(|(index, token)| Word {
            form: normal_form(utterance.word(index)).into_owned(),
            time: token.time,
            sound: frames
                .zip(token.time)
                .and_then(|(frames, time)| Sound::of(frames, time, origin)),
        });
        words.collect()
    }

    pub fn is_fragment(&self) -> bool {
        self.form.ends_with('-')
    }

    pub fn duration(&self) -> Option<f64> {
        self.time.map(|time| (time.end - time.start).max(0.0))
    }
}

impl Sound {
    fn of(frames: &Matrix, time: Interval, origin: f64) -> Option<Self> {
        let [start, end] = [time.start, time.end]
            .map(|at| (((at - origin) * FRAMES_PER_SECOND).round() as usize).min(frames.rows()));
        if start >= end || frames.cols() < PITCH.end {
            return None;
        }
        let edge = EDGE_FRAMES.min(end - start);
        let means = |columns: Range<usize>| {
            [start..start + edge, start..end, end - edge..end].map(|rows| {
                let count = (rows.len() * columns.len()) as f32;
                rows.flat_map(|row| &frames.row(row)[columns.clone()]).sum::<f32>() / count
            })
        };
        Some(Self { pitch: means(PITCH), energy: means(FILTERBANK), voicing: means(VOICING) })
    }
}

/// The seconds between a word and the next, if both have times.
pub(crate) fn pause_after(words: &[Word], at: usize) -> Option<f64> {
    Some((words.get(at + 1)?.time?.start - words[at].time?.end).max(0.0))
}

/// The runs of words between long silences.
pub(crate) fn stretches(words: &[Word]) -> Vec<Range<usize>> {
    runs_ending(words.len(), |at| {
        pause_after(words, at).is_some_and(|pause| pause >= LONG_SILENCE_S)
    })
}

/// Divides `0..len` after each place that `is_last`.
pub(crate) fn runs_ending(len: usize, is_last: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut start = 0;
    let ends = (1..=len).filter(|&end| end == len || is_last(end - 1));
    ends.map(|end| std::mem::replace(&mut start, end)..end).collect()
}

/// A disfluency in terms of words.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Span {
    /// Its kind, type and probability.
    pub found: Disfluency,
    pub words: Range<usize>,
    pub repair: Option<Range<usize>>,
}

impl Span {
    pub fn new(kind: Kind, words: Range<usize>, p: f32) -> Self {
        Self {
            found: Disfluency { p: Some(p), ..Disfluency::new(kind, 0..0) },
            words,
            repair: None,
        }
    }

    /// The words that are written as broken off.
    pub fn fragments(words: &[Word]) -> impl Iterator<Item = Self> {
        (0..words.len())
            .filter(|&at| words[at].is_fragment())
            .map(|at| Self::new(Kind::Fragment, at..at + 1, 1.0))
    }

    /// The same in an utterance, where its words are counted from token `first`.
    pub fn place(self, utterance: &Utterance, first: usize) -> Disfluency {
        let bytes =
            |words: Range<usize>| utterance.bytes_of(&(first + words.start..first + words.end));
        Disfluency { bytes: bytes(self.words), repair: self.repair.map(bytes), ..self.found }
    }
}

/// Untimed words for tests.
#[cfg(test)]
pub(crate) fn words_of(text: &str) -> Vec<Word> {
    Word::all(Input { utterance: &Utterance::new("", text, None), frames: None })
}
