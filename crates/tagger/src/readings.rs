//! What a dictionary tells the network about each Japanese character: the word that it is part of,
//! how well that word fits its place, and whether its sound recurs in what follows.
//!
//! Stored models depend on these rows: add new cues after the last.

use yodomi_dictionary::{Character, Dictionary, Kana, LONGEST_OMISSION, Reading, Word};
use yodomi_model::hash::digest;
use yodomi_ops::Bags;

use crate::Sentence;
use crate::sentence::Mark;

pub(crate) const READING_ROWS: usize = 2048;

/// Rarer ones share the last row.
const PARTS_OF_SPEECH: usize = 48;
const INFLECTIONS: usize = 24;
/// Short words in kana, which are most of the grammar and all of the fillers, are hashed into these.
const WORD_ROWS: usize = 1024;
const SHORT_WORD: usize = 4;
/// How many characters ahead a sound is looked for.
const ECHO_REACH: usize = 16;

// The lower edges of classes, after the first.
const COSTS: [i32; 7] = [20, 30, 38, 44, 50, 56, 64];
const LINKS: [i32; 9] = [-55, -40, -28, -18, -10, -3, 3, 10, 20];
const SAVINGS: [i32; 11] = [-40, -20, -5, 8, 20, 32, 44, 56, 70, 85, 105];
const GAPS: [i32; 4] = [1, 2, 4, 8];

fn class(edges: &[i32], value: i32) -> usize {
    edges.partition_point(|&edge| edge <= value)
}

/// A run of characters whose sounds begin something later, as きょ begins 今日.
#[derive(Clone, Copy)]
struct Echo {
    end: usize,
    sounds: usize,
    /// Where the same sounds come again.
    again: usize,
}

impl Echo {
    /// Its length and its distance, as one of [`Echo::SHAPES`].
    fn shape(&self) -> usize {
        (self.sounds.min(4) - 1) * (GAPS.len() + 1) + class(&GAPS, (self.again - self.end) as i32)
    }

    const SHAPES: usize = 4 * (GAPS.len() + 1);
}

/// Gives each cue of a character the next rows of the table.
struct Cues<'a> {
    bags: &'a mut Bags,
    first_row: usize,
}

impl Cues<'_> {
    fn add(&mut self, values: usize, value: impl Into<Option<usize>>) {
        if let Some(value) = value.into() {
            self.bags.push((self.first_row + value.min(values - 1)) as u32);
        }
        self.first_row += values;
        debug_assert!(self.first_row <= READING_ROWS);
    }
}

/// The rows of each character of each sentence.
pub(crate) fn bags(dictionary: &Dictionary, sentences: &[&Sentence<'_>]) -> Bags {
    let mut bags = Bags::default();
    for sentence in sentences {
        let text: Vec<Character<'_>> = (sentence.words.iter())
            .map(|word| Character {
                form: &word.form,
                is_before_punctuation: word.mark != Mark::None,
            })
            .collect();
        let reading = dictionary.read(&text);
        let words =
            reading.words.iter().flat_map(|word| word.characters.clone().map(move |_| word));
        Context { text: &text, reading: &reading, words: words.collect() }.describe(&mut bags);
    }
    bags
}

struct Context<'a> {
    text: &'a [Character<'a>],
    reading: &'a Reading,
    /// `[characters]`: the word of each.
    words: Vec<&'a Word>,
}

impl Context<'_> {
    fn describe(&self, bags: &mut Bags) {
        let onsets: Vec<Option<Kana>> = (0..self.text.len())
            .map(|at| self.reading.sounds(at..at + 1).first().copied())
            .collect();
        let echoes: Vec<_> = (0..self.text.len()).map(|at| self.echo(at, &onsets)).collect();
        let mut open: Option<Echo> = None;
        for (at, &echo) in echoes.iter().enumerate() {
            let cues = &mut Cues { bags, first_row: 0 };
            self.add_word(at, cues);
            self.add_savings(at, cues);
            cues.add(Kana::COUNT, onsets[at].map(Kana::number));
            for ahead in 1..=3 {
                let begins = onsets[at].is_some_and(|s| self.reading.could_begin(at + ahead, s));
                cues.add(1, begins.then_some(0));
            }

            // The end of an echo is an echo too, and adds nothing.
            open = open.filter(|open| at < open.end);
            let new = echo.filter(|echo| open.is_none_or(|open| echo.end > open.end));
            open = new.or(open);
            cues.add(Echo::SHAPES, new.map(|echo| echo.shape()));
            cues.add(2 * Echo::SHAPES, open.map(|e| 2 * e.shape() + usize::from(at + 1 == e.end)));
            cues.add(96, open.map(|echo| self.fit(at, &echo)));
            let is_resumed = |echo: &&Echo| echo.again == at;
            let resumed =
                echoes[at.saturating_sub(ECHO_REACH)..at].iter().flatten().find(is_resumed);
            cues.add(Echo::SHAPES, resumed.map(Echo::shape));
            bags.close();
        }
    }

    fn begins_word(&self, at: usize) -> bool {
        self.words.get(at).is_none_or(|word| word.characters.start == at)
    }

    fn add_word(&self, at: usize, cues: &mut Cues<'_>) {
        let word = self.words[at];
        let (is_first, is_last) = (self.begins_word(at), self.begins_word(at + 1));
        let place = 2 * usize::from(is_first) + usize::from(is_last);
        let part_of_speech = usize::from(word.part_of_speech).min(PARTS_OF_SPEECH - 1);
        cues.add(4 * PARTS_OF_SPEECH, 4 * part_of_speech + place);
        cues.add(INFLECTIONS, is_last.then_some(word.inflection.into()));
        cues.add(4 * 6, 4 * (word.characters.len() - 1).min(5) + place);
        cues.add(COSTS.len() + 2, word.cost.map_or(0, |cost| 1 + class(&COSTS, cost.into())));
        for (is_there, link) in [is_first, is_last].into_iter().zip(word.links) {
            cues.add(LINKS.len() + 1, is_there.then(|| class(&LINKS, link.into())));
        }
        let letters = &self.text[word.characters.clone()];
        let is_short = letters.len() <= SHORT_WORD && letters.iter().all(|c| c.kana().is_some());
        let sounds = self.reading.sounds(word.characters.clone()).iter();
        let hash = || digest(sounds.map(|sound| sound.number() as u32)) as usize % WORD_ROWS;
        cues.add(WORD_ROWS, (is_short && letters.len() > 1).then(hash));
    }

    /// For each run of kana that it is part of.
    fn add_savings(&self, at: usize, cues: &mut Cues<'_>) {
        for last in 0..LONGEST_OMISSION {
            for offset in 0..=last {
                let saving = at.checked_sub(offset).and_then(|at| self.reading.savings[at][last]);
                cues.add(SAVINGS.len() + 1, saving.map(|saving| class(&SAVINGS, saving)));
            }
        }
    }

    /// The best echo of a run that begins at `start`: a long one, and near.
    fn echo(&self, start: usize, onsets: &[Option<Kana>]) -> Option<Echo> {
        let onset = onsets[start]?;
        let echo_at = |again: usize| {
            onsets[again].filter(|other| other.sounds_like(onset))?;
            let later = self.reading.sounds(again..self.text.len());
            let recurs = |&end: &usize| {
                let said = self.reading.sounds(start..end);
                (end == start + 1 || !self.text[end - 2].is_before_punctuation)
                    && said.len() <= later.len()
                    && said.iter().zip(later).all(|(said, later)| said.sounds_like(*later))
            };
            let end = (start + 1..=again).take_while(recurs).last()?;
            let sounds = self.reading.sounds(start..end).len();
            (end == again || self.begins_word(again)).then_some(Echo { end, sounds, again })
        };
        let echoes = (start + 1..self.text.len().min(start + 1 + ECHO_REACH)).filter_map(echo_at);
        echoes.min_by_key(|echo| (echo.again - echo.end) as i32 - 5 * echo.sounds.min(4) as i32)
    }

    /// How an echo lies among the words, as a number below 96.
    fn fit(&self, at: usize, echo: &Echo) -> usize {
        let resumed = self.reading.sounds(echo.again..self.words[echo.again].characters.end);
        let facts = [
            echo.again == echo.end,
            self.begins_word(echo.again),
            self.text[echo.again].kana().is_some(),
            echo.sounds < resumed.len(),
            self.begins_word(echo.end) && self.words[at].characters.end <= echo.end,
        ];
        facts.into_iter().fold(echo.sounds.min(3) - 1, |bits, fact| 2 * bits + usize::from(fact))
    }
}
