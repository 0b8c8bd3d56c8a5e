//! The best alignment of every possible reparandum with the tokens that follow it.
//!
//! The tree-adjoining grammar of the original only serves to generate a reparandum in step with
//! its repair. With both bounded, one small table for each interruption point and interregnum
//! does the same.

use std::ops::Range;

use super::model::{ANOTHER_REPAIR, Choices, Stage};
use super::{Edit, MAX_INTERREGNUM, MAX_SPAN, NoisyChannel, Operation, Repair, Symbol};

/// How far the place in a repair can be ahead of the place in its reparandum.
const BAND: usize = 2 * MAX_SPAN + MAX_INTERREGNUM;

/// `[reparandum tokens left][repair tokens used]`: the probability of the best way to finish.
type Table = [[f64; MAX_SPAN + 1]; MAX_SPAN + 1];

/// An interruption point with one of its possible interregna.
struct Interruption {
    at: usize,
    resume: usize,
    /// `[length - 1]`: the log probability of the reparandum of that length and the interregnum.
    scores: [f32; MAX_SPAN],
}

/// The best sequence of repairs from some token up to an interruption.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    pub edit: Edit,
    pub score: f32,
    /// Where its last reparandum begins.
    last_start: usize,
}

/// Every possible repair in one sentence, scored.
pub struct Lattice<'a> {
    pub(super) model: &'a NoisyChannel,
    pub(super) symbols: &'a [Symbol],
    /// `[tokens + 1][BAND + 1]`: at reparandum token i and repair token i + offset.
    in_repair: Vec<Choices>,
    /// `[tokens + 1]`
    places: Vec<super::model::Said>,
    /// Sorted by `at`.
    interruptions: Vec<Interruption>,
    /// The log probabilities that a repair is the last in its sequence, and that it is not.
    another: [f32; 2],
}

impl<'a> Lattice<'a> {
    pub(super) fn new(model: &'a NoisyChannel, symbols: &'a [Symbol]) -> Self {
        let len = symbols.len();
        let places: Vec<_> = (0..=len).map(|at| model.said(symbols, at)).collect();
        let mut in_repair = vec![Choices::default(); (len + 1) * (BAND + 1)];
        for (i, row) in in_repair.chunks_mut(BAND + 1).enumerate() {
            for j in i + 1..=len.min(i + BAND) {
                row[j - i] = model.choices(symbols, &places[i], j, Stage::InRepair);
            }
        }
        let another = model.begins_after(ANOTHER_REPAIR);
        let mut lattice =
            Self { model, symbols, in_repair, places, interruptions: vec![], another };
        let mut table = Table::default();
        for at in 1..=len {
            let hesitation = model.hesitation_odds(symbols.get(at));
            for (resume, phrases) in (at..).zip(model.interregna.scores(&symbols[at..])) {
                if phrases.is_finite() {
                    let starts = lattice.fill(&mut table, at, resume, at.min(MAX_SPAN));
                    let scores = starts.map(|p| p.ln() as f32 + phrases + hesitation);
                    lattice.interruptions.push(Interruption { at, resume, scores });
                }
            }
        }
        lattice
    }

    /// The ways to go on with `left` tokens to go before `at`, and `used` tokens after `resume`
    /// behind: by a pair, an insertion, a deletion or the end, each times the best way to finish.
    #[inline(always)]
    fn options(
        &self,
        table: &Table,
        (at, resume): (usize, usize),
        (left, used): (usize, usize),
        stage: Stage,
    ) -> [f64; 4] {
        let (i, j) = (at - left, resume + used);
        let choices = match stage {
            Stage::InRepair => self.in_repair[i * (BAND + 1) + j - i],
            _ => self.model.choices(self.symbols, &self.places[i], j, stage),
        };
        if left == 0 {
            return [0.0, 0.0, 0.0, choices.end.into()];
        }
        let insert = f64::from(choices.insert) * table[left - 1][used];
        if used == MAX_SPAN {
            return [0.0, insert, 0.0, 0.0];
        }
        // Past the end of the sentence the table is stale, but these choices are zero.
        let pair = f64::from(choices.pair) * table[left - 1][used + 1];
        [pair, insert, f64::from(choices.delete) * table[left][used + 1], 0.0]
    }

    /// Fills the table backwards from the interruption point, and returns the probability of each
    /// reparandum up to the `longest`. Products of twelve probabilities fit an `f64`.
    fn fill(&self, table: &mut Table, at: usize, resume: usize, longest: usize) -> [f64; MAX_SPAN] {
        let greater = |a: f64, b: f64| if a > b { a } else { b };
        let best = |[a, b, c, d]: [f64; 4]| greater(greater(greater(a, b), d), c);
        let reach = (self.symbols.len() - resume).min(MAX_SPAN);
        let mut starts = [0.0; MAX_SPAN];
        for left in 0..=longest {
            for used in (1..=reach).rev() {
                table[left][used] =
                    best(self.options(table, (at, resume), (left, used), Stage::InRepair));
            }
            table[left][0] =
                best(self.options(table, (at, resume), (left, 0), Stage::BeforeRepair));
            if left > 0 {
                starts[left - 1] = best(self.options(table, (at, resume), (left, 0), Stage::Start));
            }
        }
        starts
    }

    /// Replaces `chains` by the best one from `span.start` to each interruption up to `span.end`.
    /// Their scores include the end of the sequence, but not its beginning.
    pub(super) fn chains(&self, span: Range<usize>, chains: &mut Vec<Chain>, open: &mut Vec<f32>) {
        // open[t - start]: the best score of repairs that leave the next to begin at token t.
        let start = span.start;
        open.clear();
        open.resize(span.len() + MAX_INTERREGNUM + 1, f32::NEG_INFINITY);
        open[0] = 0.0;
        chains.clear();
        let later = &self.interruptions[self.interruptions.partition_point(|i| i.at <= start)..];
        for &Interruption { at, resume, ref scores } in
            later.iter().take_while(|i| i.at <= span.end)
        {
            let (mut score, mut last_start) = (f32::NEG_INFINITY, start);
            for (length, (before, own)) in (1..).zip(open[..at - start].iter().rev().zip(scores)) {
                if before + own > score {
                    (score, last_start) = (before + own, at - length);
                }
            }
            open[resume - start] = open[resume - start].max(score + self.another[1]);
            let edit = Edit { start, end: at, resume };
            chains.push(Chain { edit, score: score + self.another[0], last_start });
        }
    }

    /// The repairs that make up an edit of one of this lattice's analyses, in order.
    pub fn repairs(&self, edit: Edit) -> Vec<Repair> {
        let mut chains = Vec::new();
        self.chains(edit.start..edit.end, &mut chains, &mut Vec::new());
        let mut repairs = Vec::new();
        let mut next = chains.iter().find(|chain| chain.edit == edit);
        while let Some(&Chain { edit, last_start, .. }) = next {
            repairs.push(self.trace(last_start..edit.end, edit.resume));
            let before = chains.iter().filter(|chain| chain.edit.resume == last_start);
            next = before.max_by(|a, b| a.score.total_cmp(&b.score));
        }
        repairs.reverse();
        repairs
    }

    fn trace(&self, reparandum: Range<usize>, resume: usize) -> Repair {
        let at = reparandum.end;
        let mut table = Table::default();
        self.fill(&mut table, at, resume, reparandum.len());
        let (mut left, mut used, mut stage) = (reparandum.len(), 0, Stage::Start);
        let mut operations = Vec::with_capacity(left);
        while left > 0 {
            let [pair, insert, delete, _] = self.options(&table, (at, resume), (left, used), stage);
            let operation = if insert >= pair.max(delete) {
                Operation::Insert
            } else if delete > pair {
                Operation::Delete
            } else if self.symbols[at - left].form == self.symbols[resume + used].form {
                Operation::Copy
            } else {
                Operation::Substitute
            };
            let (down, across) = operation.consumes();
            (left, used) = (left - down, used + across);
            stage = if used > 0 { Stage::InRepair } else { Stage::BeforeRepair };
            operations.push(operation);
        }
        Repair { reparandum, repair: resume..resume + used, operations }
    }
}
