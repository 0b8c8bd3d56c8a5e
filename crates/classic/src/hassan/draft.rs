//! A stretch of words on its way through the stages.

use std::ops::Range;

use yodomi_model::{Detector, hash};
use yodomi_transcript::Kind;

use super::labels::{Mark, Simple};
use super::{Pipeline, Stage, Step, complex};
use crate::labeller::Labeller;
use crate::sheet::{Column, Ending, Sheet, View};
use crate::speech::{Span, Word, pause_after, runs_ending};

/// How many of the removed words after a word the column `removed` stands for.
const REMOVED_WORDS: usize = 2;

/// Each list but `spans` is `[words]`.
pub(super) struct Draft<'a> {
    pub words: &'a [Word],
    sheet: Sheet,
    ending: Ending,
    /// The seconds of silence after the last word.
    silence: f64,
    pub simple: Vec<Simple>,
    /// Whether a stage has taken it out.
    pub removed: Vec<bool>,
    /// The same with the conjunctions, which only the search for sentences looks past.
    passed_over: Vec<bool>,
    pub ends: Vec<bool>,
    pub marks: Vec<Mark>,
    pub spans: Vec<Span>,
}

impl Pipeline {
    pub(super) fn draft<'a>(&self, words: &'a [Word], waiting: Option<(Ending, f64)>) -> Draft<'a> {
        let mut sheet = self.lexicon.sheet(words, waiting);
        if let Some(phrases) = &self.phrases {
            sheet.set(Column::Phrase, phrases.across(sheet.column(Column::Word)));
        }
        let ((ending, silence), none) =
            (waiting.unwrap_or((Ending::Closed, 0.0)), vec![false; words.len()]);
        Draft {
            words,
            sheet,
            ending,
            silence,
            simple: vec![Simple::Fluent; words.len()],
            removed: none.clone(),
            passed_over: none.clone(),
            ends: none,
            marks: vec![Mark::None; words.len()],
            spans: Span::fragments(words).collect(),
        }
    }
}

impl Draft<'_> {
    /// The sentences, or all the words if no stage has looked for any.
    pub fn pieces(&self) -> Vec<Range<usize>> {
        runs_ending(self.words.len(), |at| self.ends[at])
    }

    /// Whether a piece is known to be complete.
    pub fn is_closed(&self, piece: &Range<usize>) -> bool {
        self.ends[piece.end - 1] || self.ending == Ending::Closed
    }

    /// The sequences that a stage's CRF labels.
    pub fn views(&self, stage: Stage) -> impl Iterator<Item = View<'_>> {
        self.pieces().into_iter().map(move |piece| {
            let ending = if self.is_closed(&piece) { Ending::Closed } else { self.ending };
            let mut view = self.sheet.part(piece, ending);
            view.hidden = if stage == Stage::Sentences { &self.passed_over } else { &self.removed };
            view
        })
    }

    pub fn apply(&mut self, step: &Step, repairs: Option<&dyn Detector>) {
        match step {
            Step::Simple(crf) => self.remove_simple(crf),
            Step::Sentences { crf, threshold } => {
                let p = self.views(Stage::Sentences).flat_map(|view| {
                    Labeller::probabilities(&crf.scores(&view), |_, label| label == 1)
                });
                self.ends = p.map(|p| p > *threshold).collect();
            }
            Step::Pauses { seconds } => {
                let last = (self.ending == Ending::Silent).then_some(self.silence);
                let pause = |at: usize| {
                    if at + 1 < self.words.len() { pause_after(self.words, at) } else { last }
                };
                self.ends = (0..self.words.len())
                    .map(|at| pause(at).is_some_and(|pause| pause > *seconds))
                    .collect();
            }
            Step::Punctuation(crf) => {
                let labels =
                    self.views(Stage::Punctuation).flat_map(|view| crf.scores(&view).best());
                self.marks = labels.map(|label| Mark::ALL[usize::from(label)]).collect();
            }
            Step::Complex { passes } => {
                repairs.inspect(|&detector| complex::remove(self, detector, *passes));
                self.note_removals();
            }
        }
    }

    fn remove_simple(&mut self, crf: &Labeller) {
        let (mut classes, mut p) = (Vec::new(), Vec::new());
        for view in self.views(Stage::Simple) {
            let scores = crf.scores(&view);
            let best = scores.best();
            p.extend(Labeller::probabilities(&scores, |row, label| label == best[row]));
            classes.extend(best.into_iter().map(|label| Simple::ALL[usize::from(label)]));
        }
        // Markers and editing terms can be phrases; a sound is a span of its own.
        let is_last = |at: usize| {
            self.ends[at]
                || classes[at] != classes[at + 1]
                || !matches!(classes[at], Simple::Marker | Simple::EditingTerm)
        };
        for run in runs_ending(classes.len(), is_last) {
            let is_free =
                |_: &Kind| run.clone().all(|at| !self.words[at].is_fragment() && !self.removed[at]);
            let Some(kind) = classes[run.start].kind().filter(is_free) else { continue };
            let mean = p[run.clone()].iter().sum::<f32>() / run.len() as f32;
            self.removed[run.clone()].fill(classes[run.start].is_disfluency());
            self.spans.push(Span::new(kind, run, mean));
        }
        self.sheet.set(Column::Simple, classes.iter().map(|&class| class as u32));
        self.simple = classes;
        self.note_removals();
    }

    /// Lets later stages know what has gone: it often tells where a sentence begins.
    pub fn note_removals(&mut self) {
        let classes = self.removed.iter().zip(&self.simple);
        self.passed_over =
            classes.map(|(&removed, &class)| removed || class == Simple::Conjunction).collect();
        let words = self.sheet.column(Column::Word);
        let following = |at: usize| {
            let gone = (at + 1..words.len())
                .take(REMOVED_WORDS)
                .take_while(|&next| self.passed_over[next]);
            hash::digest(gone.map(|next| words[next]))
        };
        let column: Vec<u32> = (0..words.len()).map(following).collect();
        self.sheet.set(Column::Removed, column);
    }
}
