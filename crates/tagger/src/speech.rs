//! From frames to the encoder's steps, and from steps back to the times of words.

use std::ops::Range;

use rayon::prelude::*;
use yodomi_ops::{Matrix, Sequences, Var, ctc, vector};

use crate::SpeechConfig;
use crate::sentence::Sentence;
use crate::vocabulary::Vocabulary;

/// Below this share of a word's strongest attention, a step counts as a pause.
const PAUSE_LEVEL: f32 = 0.3;

/// Makes a step of each run of `stack` frames, and pads each sentence's last step with zeros.
pub(crate) fn stack(speech: &SpeechConfig, batch: &[Option<&Matrix>]) -> (Matrix, Sequences) {
    let columns = speech.column_range();
    let sequences = Sequences::new(
        batch.iter().map(|frames| frames.map_or(0, |frames| frames.rows().div_ceil(speech.stack))),
    );
    let (width, mut steps) = (speech.step_width(), Vec::new());
    let side_by_side = width / columns.len();
    let weight = side_by_side as f32 / speech.stack as f32;
    // A GPU waits for this, and its batches are tens of megabytes.
    steps.par_extend(rayon::iter::repeat_n(0.0, sequences.total() * width).with_min_len(1 << 20));
    let mut rest = &mut steps[..];
    let parts = sequences.iter().map(|rows| rest.split_off_mut(..rows.len() * width));
    let parts: Vec<_> = parts.zip(batch).filter_map(|(part, &frames)| part.zip(frames)).collect();
    parts.into_par_iter().with_min_len(4).for_each(|(steps, frames)| {
        for frame in 0..frames.rows() {
            let first = frame / speech.stack * width + frame % side_by_side * columns.len();
            let out = &mut steps[first..][..columns.len()];
            vector::add_scaled(out, weight, &frames.row(frame)[columns.clone()]);
        }
    });
    (Matrix::new(sequences.total(), width, steps), sequences)
}

/// The characters of a word that stand for sounds.
pub(crate) fn letters_of(form: &str) -> impl Iterator<Item = &str> {
    form.matches(char::is_alphanumeric)
}

/// A transcript as the CTC target.
#[derive(Default)]
pub(crate) struct Spelling {
    /// Each letter's number plus one, since unit 0 is the blank.
    pub units: Vec<u32>,
    /// The units of each word; never empty.
    words: Vec<Range<usize>>,
}

impl Spelling {
    pub fn push(&mut self, sentence: &Sentence<'_>, letters: &Vocabulary) {
        for word in &sentence.words {
            let mut units: Vec<u32> =
                letters_of(&word.form).map(|letter| letters.number(letter) + 1).collect();
            // A doubled letter is one sound, and would cost three steps.
            units.dedup();
            units.resize(units.len().max(1), 1);
            self.words.push(self.units.len()..self.units.len() + units.len());
            self.units.extend(units);
        }
    }

    /// The steps of each word under the letters' probabilities `p`, `[steps, units]`.
    pub fn align(&self, p: &Matrix) -> Option<Vec<Range<usize>>> {
        Some(self.word_steps(&ctc::align_at_pace(p, &self.units)?))
    }

    /// The steps of each word, from those of each unit.
    pub fn word_steps(&self, steps: &[Range<usize>]) -> Vec<Range<usize>> {
        self.words.iter().map(|word| steps[word.start].start..steps[word.end - 1].end).collect()
    }
}

/// The steps of the words in `rows`: the best path, in order, through the directions' attention.
pub(crate) fn attended_steps(
    attention: &[Var],
    rows: Range<usize>,
    steps: usize,
) -> Option<Vec<Range<usize>>> {
    // Each word is a CTC unit and a pause is the blank, so the forced alignment finds the path.
    let words = rows.len();
    let mut p = Matrix::repeat(steps, &vec![PAUSE_LEVEL; words + 1]);
    for (word, row) in rows.enumerate() {
        let both: Vec<f32> = (0..steps)
            .map(|step| attention.iter().map(|weights| weights.row(row)[step]).sum())
            .collect();
        let peak = both.iter().copied().fold(0.0, f32::max);
        for (step, weight) in both.iter().enumerate() {
            p.row_mut(step)[word + 1] = weight / peak + 1e-3;
        }
    }
    ctc::align(&p, &(1..=words as u32).collect::<Vec<_>>(), words, |_| 0)
}
