//! The indicator features of one edit.
//!
//! They depend only on the edit and the observed tokens, so candidates share them. What fires
//! for fluent tokens alone would be the same for all candidates, and is left out. The first
//! number of each feature names its template; models depend on these numbers.

use std::ops::Range;

use crate::noisy::{Edit, Operation, Repair, Symbol};
use crate::text::Lexicon;
use yodomi_model::hash::{digest, key};

/// Stands for a token outside the sentence.
const OUTSIDE: u32 = u32::MAX;

/// A sentence, as features see it.
pub(super) struct Surface<'a> {
    pub symbols: &'a [Symbol],
    /// `[tokens + 1]`: how much likelier the observed context makes each token and the end,
    /// as a logarithm, by the word model and by the pattern model.
    pub cohesion: [Vec<f32>; 2],
}

/// Whether a repair copies all, copies the beginning, copies something, substitutes or restarts.
pub fn category(repair: &Repair) -> u32 {
    let copies = repair.operations.iter().filter(|&&op| op == Operation::Copy).count();
    match () {
        () if copies == repair.operations.len() => 0,
        () if repair.operations[0] == Operation::Copy => 1,
        () if copies > 0 => 2,
        () if !repair.repair.is_empty() => 3,
        () => 4,
    }
}

/// Exact up to 4, and then ever coarser.
pub fn bucket(count: usize) -> u32 {
    [1, 2, 3, 4, 5, 7, 10, 15].partition_point(|&bound| bound <= count) as u32
}

impl Surface<'_> {
    /// Appends the features of an edit that consists of `repairs`.
    pub fn describe(&self, edit: Edit, repairs: &[Repair], out: &mut Vec<u32>) {
        let mut add = |values: &[u32]| out.push(key(values));
        self.copy_flags(edit, &mut add);
        self.words_flags(edit, &mut add);
        self.sentence_edge_flags(edit, &mut add);
        for repair in repairs {
            self.alignment(repair, &mut add);
        }
        if let Some(last) = repairs.last() {
            self.boundaries(edit, category(last), repairs.len(), &mut add);
        }
    }

    fn at(&self, at: isize, view: impl Fn(&Symbol) -> u32) -> u32 {
        self.symbols.get(at as usize).map_or(OUTSIDE, view)
    }

    fn word(&self, at: isize) -> u32 {
        self.at(at, |symbol| symbol.id)
    }

    fn class(&self, at: isize) -> u32 {
        self.at(at, |symbol| symbol.class.into())
    }

    fn pattern(&self, at: isize) -> u32 {
        self.at(at, Lexicon::pattern)
    }

    fn alike(&self, a: isize, b: isize) -> bool {
        let form = |at: isize| self.symbols.get(at as usize).map(|symbol| symbol.form);
        form(a).is_some() && form(a) == form(b)
    }

    /// One bit for each place in the window, set if the edit marks it.
    fn flags(edit: Edit, window: Range<isize>) -> u32 {
        let marked = edit.start as isize..edit.end as isize;
        window.fold(1, |bits, at| bits << 1 | u32::from(marked.contains(&at)))
    }

    /// The thesis's CopyFlags: the flags on an exact copy of 1 to 3 tokens, 0 to 3 tokens later.
    fn copy_flags(&self, edit: Edit, add: &mut impl FnMut(&[u32])) {
        for (length, gap) in (1..=3).flat_map(|length| (0..=3).map(move |gap| (length, gap))) {
            let width = 2 * length + gap;
            for first in (edit.start as isize + 1 - width).max(0)..edit.end as isize {
                if (first..first + length).all(|at| self.alike(at, at + length + gap)) {
                    add(&[0, length as u32, gap as u32, Self::flags(edit, first..first + width)]);
                }
            }
        }
    }

    /// The thesis's WordsFlags: 1 to 3 words with their flags, alone and with a flag on each side.
    fn words_flags(&self, edit: Edit, add: &mut impl FnMut(&[u32])) {
        for length in 1..=3 {
            for first in edit.start as isize - length..=edit.end as isize {
                let words = digest((first..first + length).map(|at| self.word(at)));
                add(&[1, words, Self::flags(edit, first - 1..first + length + 1)]);
                if first + length > edit.start as isize && first < edit.end as isize {
                    add(&[2, words, Self::flags(edit, first..first + length)]);
                }
            }
        }
    }

    /// The thesis's SentenceEdgeFlags: the first and the last 1 to 3 flags.
    fn sentence_edge_flags(&self, edit: Edit, add: &mut impl FnMut(&[u32])) {
        let len = self.symbols.len() as isize;
        for length in 1..=3 {
            if (edit.start as isize) < length {
                add(&[3, Self::flags(edit, 0..length)]);
            }
            if edit.end as isize > len - length {
                add(&[4, Self::flags(edit, len - length..len)]);
            }
        }
    }

    /// How a reparandum differs from its repair.
    fn alignment(&self, repair: &Repair, add: &mut impl FnMut(&[u32])) {
        let signed = |run: &Range<usize>| run.start as isize..run.end as isize;
        let (said, meant) = (signed(&repair.reparandum), signed(&repair.repair));
        let kind = category(repair);
        let shape = digest(repair.operations.iter().map(|&operation| operation as u32));
        let classes = |run: &Range<isize>| digest(run.clone().map(|at| self.class(at)));
        add(&[10, shape]);
        add(&[11, shape, self.pattern(said.start)]);
        add(&[12, shape, self.pattern(said.end - 1)]);
        add(&[13, shape, classes(&said)]);
        add(&[14, classes(&said), classes(&meant)]);
        add(&[15, kind, digest(said.clone().map(|at| self.word(at)))]);
        add(&[16, kind, digest(said.clone().map(|at| self.pattern(at)))]);
        add(&[17, kind, self.class(said.end - 1), self.class(meant.end)]);
        let (mut i, mut j, mut previous) = (said.start, meant.start, Operation::End as u32);
        for &operation in &repair.operations {
            let is_last = u32::from(i + 1 == said.end);
            match operation {
                Operation::Copy => add(&[18, self.pattern(i), previous, kind]),
                Operation::Substitute => {
                    add(&[19, self.word(i), self.word(j)]);
                    add(&[20, self.class(i), self.class(j), previous, is_last]);
                }
                Operation::Insert => add(&[21, self.pattern(i), previous, is_last]),
                Operation::Delete | Operation::End => add(&[22, self.pattern(j), previous]),
            }
            let (down, across) = operation.consumes();
            (i, j, previous) = (i + down as isize, j + across as isize, operation as u32);
        }
    }

    /// What stands where the edit begins, where it breaks off and where speech resumes.
    fn boundaries(&self, edit: Edit, kind: u32, repairs: usize, add: &mut impl FnMut(&[u32])) {
        let (first, end, next) = (edit.start as isize, edit.end as isize, edit.resume as isize);
        let (before, last) = (first - 1, end - 1);
        let length = bucket(edit.end - edit.start);
        let hesitates = |at| self.at(at, |symbol| symbol.after_hesitation.into());
        let pause = hesitates(end).min(2) + 3 * u32::from(next > end);
        let exact = u32::from(kind == 0);

        add(&[30, kind, length, bucket(repairs)]);
        add(&[31, kind, length, pause]);
        add(&[
            32,
            kind,
            digest((end..next).map(|at| self.word(at))),
            hesitates(end),
            hesitates(next),
        ]);
        add(&[33, kind, hesitates(first), hesitates(last), bucket(edit.start).min(3)]);
        add(&[34, kind, length, bucket(self.symbols.len() - edit.resume)]);
        for (number, view) in (0..).zip([Self::word, Self::pattern, Self::class]) {
            let v = |at| view(self, at);
            add(&[40, number, exact, v(last), v(next)]);
            add(&[41, number, exact, v(first), v(next)]);
            add(&[42, number, exact, v(before), v(first)]);
            add(&[43, number, v(before), v(next)]);
            add(&[44, number, exact, pause, v(last)]);
            add(&[45, number, exact, pause, v(next)]);
            add(&[46, number, exact, v(last - 1), v(last), v(next)]);
            add(&[47, number, exact, v(last), v(next), v(next + 1)]);
            add(&[48, number, v(first), v(first + 1), v(next), v(next + 1)]);
            add(&[49, number, exact, v(before), v(first), v(last), v(next)]);
        }

        let span = end - first;
        let leading = |same: &dyn Fn(isize, isize) -> bool| {
            bucket((0..span).take_while(|k| same(first + k, next + k)).count())
        };
        let same_words = leading(&|a, b| self.alike(a, b));
        add(&[50, length, same_words, leading(&|a, b| self.class(a) == self.class(b))]);
        let recurs =
            |at: &isize| (next..next + span.min(12) + 4).any(|later| self.alike(*at, later));
        add(&[51, length, bucket((first..end).filter(recurs).count()), recurs(&last).into()]);
        let echoes =
            [(before, last), (before, next), (next, next + 1), (last, next), (before, first)];
        add(&[52, kind, digest(echoes.into_iter().map(|(a, b)| self.alike(a, b).into()))]);

        for (number, cohesion) in (0..).zip(&self.cohesion) {
            let level = |at: usize| {
                cohesion.get(at).map_or(OUTSIDE, |c| c.clamp(-6.0, 5.0).floor() as i32 as u32)
            };
            add(&[60, number, exact, pause, level(edit.end)]);
            add(&[61, number, exact, level(edit.end), level(edit.end + 1)]);
            add(&[62, number, exact, level(edit.start)]);
            add(&[63, number, exact, level(edit.end - 1)]);
        }
    }
}
