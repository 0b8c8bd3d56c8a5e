//! What the network is told about each word, as rows of three embedding tables.
//!
//! Stored models depend on these numbers: add new cues after the last, in a table of their own.

use yodomi_ops::{Bags, Matrix, Random, Sequences};

use crate::sentence::{Mark, Sentence, Word};
use crate::vocabulary::Vocabulary;
use crate::{Config, TokenInput};

/// How many words to either side are compared with each word.
pub const MATCH_REACH: usize = 12;
/// The size of the table of spellings.
pub const SPELLING_ROWS: usize = 4096;

/// The upper edges, in seconds, of the classes of pauses and of durations.
const PAUSES: [f64; 7] = [0.01, 0.05, 0.12, 0.25, 0.5, 1.0, 2.0];
const DURATIONS: [f64; 11] = [0.06, 0.09, 0.12, 0.16, 0.2, 0.25, 0.31, 0.38, 0.47, 0.6, 0.8];
const LENGTH_CLASSES: usize = 8;

/// A fact about a word that has a few possible values, each with a row in the table of cues.
#[derive(Clone, Copy)]
enum Cue {
    Case,
    MarkBefore,
    MarkAfter,
    PauseBefore,
    PauseAfter,
    /// By the word's length, since a duration is long or short only for its word.
    Duration,
    /// The rest are by the offset of the other word.
    SameWord,
    SameWordPair,
    BeginsOther,
    BeginsLikeOther,
}

const CUE_VALUES: [usize; 10] = {
    let (pauses, offsets) = (PAUSES.len() + 1, 2 * MATCH_REACH + 1);
    [
        3,
        6,
        6,
        pauses,
        pauses,
        (DURATIONS.len() + 1) * LENGTH_CLASSES,
        offsets,
        offsets,
        offsets,
        offsets,
    ]
};

const FIRST_ROWS: [usize; CUE_VALUES.len() + 1] = {
    let (mut rows, mut cue) = ([0; _], 0);
    while cue < CUE_VALUES.len() {
        rows[cue + 1] = rows[cue] + CUE_VALUES[cue];
        cue += 1;
    }
    rows
};

/// The size of the table of cues.
pub const CUE_ROWS: usize = FIRST_ROWS[CUE_VALUES.len()];

impl Cue {
    fn row(self, value: usize) -> u32 {
        (FIRST_ROWS[self as usize] + value) as u32
    }
}

/// A batch of words, ready to embed.
pub(crate) struct TokenInputs {
    pub sequences: Sequences,
    pub words: Bags,
    pub spelling: Bags,
    pub cues: Bags,
    /// Filled by the tagger's core features, if it has any.
    pub core: Bags,
    /// Filled from the tagger's dictionary, if it has one.
    pub readings: Bags,
    /// `[words, scores]`, from the tagger's text encoder if it has one.
    pub scores: Option<Matrix>,
}

impl TokenInputs {
    /// With `forget`, each word is unknown with that probability, and rare words more often,
    /// which teaches the network to manage without them.
    pub fn new(
        config: &Config,
        vocabulary: &Vocabulary,
        sentences: &[&Sentence<'_>],
        mut forget: Option<(f32, &mut Random)>,
    ) -> Self {
        let sequences = Sequences::new(sentences.iter().map(|sentence| sentence.words.len()));
        let mut inputs = Self {
            sequences,
            words: Bags::default(),
            spelling: Bags::default(),
            cues: Bags::default(),
            core: Bags::default(),
            readings: Bags::default(),
            scores: None,
        };
        for Sentence { words, .. } in sentences {
            let stems: Vec<Stem<'_>> = words.iter().map(Stem::new).collect();
            for (index, word) in words.iter().enumerate() {
                let form = config.visible(&word.form);
                let number = vocabulary.number(form);
                let forgotten = forget
                    .as_mut()
                    .is_some_and(|(rate, random)| vocabulary.forgets(number, *rate, random));
                inputs.words.push(if forgotten { 0 } else { number });
                if config.uses(TokenInput::Spelling) {
                    add_spelling(form, &mut inputs.spelling);
                }
                if config.uses(TokenInput::Surface) {
                    add_surface(words, index, &mut inputs.cues);
                }
                if config.uses(TokenInput::Times) {
                    add_times(words, index, &mut inputs.cues);
                }
                if config.uses(TokenInput::Matches) {
                    add_matches(&stems, index, &mut inputs.cues);
                }
                [&mut inputs.words, &mut inputs.spelling, &mut inputs.cues]
                    .into_iter()
                    .for_each(Bags::close);
            }
        }
        inputs
    }
}

/// A step of FNV-1a, which unlike the standard hasher is the same in every release.
fn hash(state: u32, c: char) -> u32 {
    (state ^ u32::from(c)).wrapping_mul(0x0100_0193)
}

/// Adds the rows for the first and last letters of a word, and for its length.
pub fn add_spelling(form: &str, bag: &mut Bags) {
    let mut add_growing = |seed: char, letters: &mut dyn Iterator<Item = char>| {
        let mut state = hash(0x811c_9dc5, seed);
        for letter in letters {
            state = hash(state, if letter.is_ascii_digit() { '0' } else { letter });
            bag.push((state ^ (state >> 15)) % SPELLING_ROWS as u32);
        }
    };
    add_growing('<', &mut form.chars().take(3));
    add_growing('>', &mut form.chars().rev().take(4));
    // Code points near each other belong to one script, which is all that an unseen character shows.
    let script = form.chars().next().map_or(0, |first| u32::from(first).min(0x4e00) / 0x20);
    add_growing(
        '#',
        &mut char::from_u32(script * 16 + form.chars().count().min(12) as u32).into_iter(),
    );
}

/// Adds the rows for all that `words` show about one of them: its surface, times and matches.
pub fn add_cues(words: &[Word<'_>], index: usize, bag: &mut Bags) {
    add_surface(words, index, bag);
    add_times(words, index, bag);
    add_matches(&words.iter().map(Stem::new).collect::<Vec<_>>(), index, bag);
}

fn add_surface(words: &[Word<'_>], index: usize, bag: &mut Bags) {
    bag.push(Cue::Case.row(words[index].case as usize));
    bag.push(
        Cue::MarkBefore
            .row(index.checked_sub(1).map_or(Mark::None, |before| words[before].mark) as usize),
    );
    bag.push(Cue::MarkAfter.row(words[index].mark as usize));
}

fn add_times(words: &[Word<'_>], index: usize, bag: &mut Bags) {
    let Some(time) = words[index].time else { return };
    let class = |edges: &[f64], seconds: f64| edges.partition_point(|&edge| edge < seconds);
    if let Some(before) = index.checked_sub(1).and_then(|before| words[before].time) {
        bag.push(Cue::PauseBefore.row(class(&PAUSES, time.start - before.end)));
    }
    if let Some(after) = words.get(index + 1).and_then(|after| after.time) {
        bag.push(Cue::PauseAfter.row(class(&PAUSES, after.start - time.end)));
    }
    let length = words[index].form.chars().count().clamp(1, LENGTH_CLASSES) - 1;
    bag.push(Cue::Duration.row(class(&DURATIONS, time.end - time.start) * LENGTH_CLASSES + length));
}

/// A word without a fragment's hyphen.
struct Stem<'a> {
    text: &'a str,
    /// Most pairs of words differ here already.
    first: Option<char>,
}

impl<'a> Stem<'a> {
    fn new(word: &'a Word<'_>) -> Self {
        Self { text: word.form.trim_end_matches('-'), first: word.form.chars().next() }
    }
}

fn add_matches(stems: &[Stem<'_>], index: usize, bag: &mut Bags) {
    let word = &stems[index];
    for other in index.saturating_sub(MATCH_REACH)..stems.len().min(index + MATCH_REACH + 1) {
        if other == index || stems[other].first != word.first {
            continue;
        }
        let (offset, text) = (other + MATCH_REACH - index, stems[other].text);
        if text == word.text {
            bag.push(Cue::SameWord.row(offset));
            if stems.get(index + 1).zip(stems.get(other + 1)).is_some_and(|(a, b)| a.text == b.text)
            {
                bag.push(Cue::SameWordPair.row(offset));
            }
        } else if text.starts_with(word.text) {
            bag.push(Cue::BeginsOther.row(offset));
        } else if word.text.starts_with(text)
            || text.as_bytes().get(..3).is_some_and(|start| word.text.as_bytes().starts_with(start))
        {
            bag.push(Cue::BeginsLikeOther.row(offset));
        }
    }
}
