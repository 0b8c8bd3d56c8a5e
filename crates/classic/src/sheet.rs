//! What is known about a stretch of words, as columns of numbers for templates to read.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use yodomi_model::hash;

use crate::template::{Place, REACH, Template, Term};

/// A cell that gives no feature.
pub(crate) const ABSENT: u32 = u32::MAX;
/// A cell beyond either end of the words.
const EDGE: u32 = u32::MAX - 1;
/// A cell that is not known yet.
const AWAITED: u32 = u32::MAX - 2;
/// A pause beside a word without a time.
pub(crate) const UNTIMED: u32 = u32::MAX - 3;

/// A property of each word. `docs/classic.md` describes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Column {
    Word,
    Suffix1,
    Suffix2,
    Suffix3,
    Cluster,
    Class,
    Pos,
    Pause,
    Silence,
    Duration,
    Fragment,
    Repeat,
    Cue,
    Prosody,
    Phrase,
    Simple,
    Removed,
}

/// `[columns][words]`. A column that is empty gives no features.
#[derive(Default)]
pub(crate) struct Sheet([Vec<u32>; Column::Removed as usize + 1]);

impl Sheet {
    pub fn len(&self) -> usize {
        self.column(Column::Word).len()
    }

    pub fn column(&self, column: Column) -> &[u32] {
        &self.0[column as usize]
    }

    pub fn set(&mut self, column: Column, values: impl IntoIterator<Item = u32>) {
        self.0[column as usize] = values.into_iter().collect();
    }

    /// All of it as one sequence.
    pub fn view(&self, ending: Ending) -> View<'_> {
        self.part(0..self.len(), ending)
    }

    /// Some rows as a sequence of their own.
    pub fn part(&self, rows: Range<usize>, ending: Ending) -> View<'_> {
        View { sheet: self, first: rows.start, rows, ending, hidden: &[] }
    }
}

/// What follows the last word of a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// Nothing.
    Closed,
    /// More words may, after at least the pause in the sheet.
    Silent,
    /// More words may, at any time.
    Open,
}

/// A sequence to label.
#[derive(Clone)]
pub(crate) struct View<'a> {
    sheet: &'a Sheet,
    pub rows: Range<usize>,
    /// The earliest row that templates can see.
    first: usize,
    ending: Ending,
    /// By row: the words that templates look past, though each gets a label. It can be empty.
    pub hidden: &'a [bool],
}

impl<'a> View<'a> {
    /// Pieces of at most `length` rows that cannot see past their ends, as in a stream.
    pub fn cut(self, length: usize) -> impl Iterator<Item = View<'a>> {
        self.rows.clone().step_by(length).map(move |start| {
            let end = self.rows.end.min(start + length);
            let ending = if end < self.rows.end { Ending::Open } else { self.ending };
            // Looking back over a bounded run keeps the cost of a long sequence linear.
            let first = self.first.max(start.saturating_sub(4 * length));
            View { rows: start..end, first, ending, ..self }
        })
    }

    /// Hands `take` each row with its features.
    pub fn features(&self, templates: &[Template], mut take: impl FnMut(usize, &[u64])) {
        let shown: Vec<usize> = (self.first..self.rows.end)
            .filter(|&row| self.hidden.get(row) != Some(&true))
            .collect();
        let beyond = if self.ending == Ending::Closed { EDGE } else { AWAITED };
        let mut keys = Vec::with_capacity(templates.len());
        for row in self.rows.clone() {
            let before = shown.partition_point(|&other| other < row);
            let after = before + usize::from(shown.get(before) == Some(&row));
            // Each neighbour's row, or else the value of all its cells.
            let near: [Result<usize, u32>; 2 * REACH as usize + 1] =
                std::array::from_fn(|at| match at.checked_sub(REACH as usize) {
                    None => {
                        (before + at).checked_sub(REACH as usize).map(|at| shown[at]).ok_or(EDGE)
                    }
                    Some(0) => Ok(row),
                    Some(ahead) => shown.get(after + ahead - 1).copied().ok_or(beyond),
                });
            let value = |term: &Term| {
                let place = match term.place {
                    Place::Near(offset) => near[(offset + REACH) as usize],
                    Place::Opening(index) => shown.get(usize::from(index)).copied().ok_or(beyond),
                };
                match (self.cell(term.column, place), term.above) {
                    (ABSENT, _) => None,
                    (value, None) => Some(value),
                    (value, Some(limit)) => (limit < value && value < UNTIMED).then_some(1),
                }
            };
            keys.clear();
            keys.extend((1..).zip(templates).filter_map(|(number, terms)| {
                terms.iter().try_fold(hash::extend(0, number), |key, term| {
                    Some(hash::extend(key, value(term)?))
                })
            }));
            take(row, &keys);
        }
    }

    fn cell(&self, column: Column, place: Result<usize, u32>) -> u32 {
        let values = self.sheet.column(column);
        let looks_ahead =
            matches!(column, Column::Pause | Column::Silence | Column::Phrase | Column::Removed);
        match place {
            _ if values.is_empty() => ABSENT,
            Ok(row) if looks_ahead && row + 1 == self.rows.end && self.ending == Ending::Open => {
                AWAITED
            }
            Ok(row) => values[row],
            Err(outside) => outside,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::template::parse;

    fn features(words: &[u32], hidden: &[bool], ending: Ending) -> Vec<Vec<u64>> {
        let (mut sheet, mut all) = (Sheet::default(), Vec::new());
        sheet.set(Column::Word, words.iter().copied());
        let templates = parse(["word[0] @-2..2", "pos[0]", "word[0]>6"]).unwrap();
        View { hidden, ..sheet.view(ending) }
            .features(&templates, |_, keys| all.push(keys.to_vec()));
        all
    }

    #[test]
    fn templates_look_past_hidden_words_and_tell_an_end_from_a_cut() {
        let plain = features(&[5, 6, 7], &[], Ending::Closed);
        assert!(plain.iter().map(Vec::len).eq([6, 6, 7]));
        let mut with_hidden = features(&[5, 9, 6, 7], &[false, true, false, false], Ending::Closed);
        with_hidden.remove(1);
        assert_eq!(with_hidden, plain);
        let open = features(&[5, 6, 7], &[], Ending::Open);
        assert!(open[0] == plain[0] && open[1] != plain[1]);
    }
}
