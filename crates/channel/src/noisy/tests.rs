//! The search against an enumeration of every derivation. Tokens are letters.

use std::collections::BTreeMap;
use std::ops::Range;

use super::model::{ANOTHER_REPAIR, Stage, id_at};
use super::*;

const TOLERANCE_NATS: f32 = 1e-3;

fn symbols(text: &str) -> Vec<Symbol> {
    let symbol = |letter: u8| {
        let id = u32::from(letter.to_ascii_lowercase() - b'a') + 3;
        Symbol {
            id,
            form: id,
            class: (id % 3) as u8,
            after_hesitation: letter.is_ascii_uppercase(),
        }
    };
    text.bytes().map(symbol).collect()
}

/// The interregnum phrases are "x" and "yz"; a capital follows a hesitation.
fn model() -> NoisyChannel {
    let sentence = |text, repairs: &[(Range<usize>, usize, usize)]| AnnotatedSentence {
        symbols: symbols(text),
        tags: Vec::new(),
        repairs: (repairs.iter().cloned())
            .map(|(reparandum, phrase_len, repair_len)| {
                let phrase = reparandum.end..reparandum.end + phrase_len;
                let phrases = [phrase].into_iter().filter(|phrase| !phrase.is_empty()).collect();
                AnnotatedRepair { reparandum, phrases, repair_len }
            })
            .collect(),
    };
    let sentences = [
        sentence("abcd", &[]),
        sentence("abdce", &[]),
        sentence("xabyzd", &[]),
        sentence("aAbcd", &[(0..1, 0, 1)]),
        sentence("abxabcd", &[(0..2, 1, 2)]),
        sentence("abcyzbde", &[(1..3, 2, 2)]),
        sentence("axaabce", &[(0..1, 1, 1), (2..3, 0, 1)]),
        sentence("edyzabc", &[(0..2, 2, 0)]),
        sentence("acabcd", &[(0..2, 0, 3)]),
    ];
    NoisyChannel::estimate(&sentences.iter().collect::<Vec<_>>(), 29)
}

struct Enumeration<'a> {
    model: &'a NoisyChannel,
    symbols: &'a [Symbol],
    /// The best score of each set of marked tokens.
    best: BTreeMap<u32, f32>,
}

impl Enumeration<'_> {
    /// Goes on at token `at`; `run` is where the sequence of repairs that ends there began.
    fn visit(&mut self, at: usize, fluent: u32, run: Option<usize>, marked: u32, score: f32) {
        let [stop, begin] = self.model.begins_after(run.map_or(fluent, |_| ANOTHER_REPAIR));
        let id = id_at(self.symbols, at);
        let with_token = score + stop + self.model.bigrams.bigram(fluent, id);
        if at == self.symbols.len() {
            let best = self.best.entry(marked).or_insert(with_token);
            *best = best.max(with_token);
            return;
        }
        self.visit(at + 1, id, None, marked, with_token);
        let start = run.unwrap_or(at);
        for end in at + 1..=self.symbols.len() {
            let score = score + begin + self.model.hesitation_odds(self.symbols.get(end));
            let marked = marked | ((1 << end) - (1 << start));
            for (resume, phrases) in (end..).zip(self.model.interregna.scores(&self.symbols[end..]))
            {
                if phrases.is_finite() {
                    let alignment = self.alignment(at, end, resume, Stage::Start).ln() as f32;
                    self.visit(resume, fluent, Some(start), marked, score + phrases + alignment);
                }
            }
        }
    }

    fn alignment(&self, i: usize, end: usize, j: usize, stage: Stage) -> f64 {
        let choices = self.model.choices(self.symbols, &self.model.said(self.symbols, i), j, stage);
        if i == end {
            return choices.end.into();
        }
        let inserted = if stage == Stage::InRepair { stage } else { Stage::BeforeRepair };
        let mut best = f64::from(choices.insert) * self.alignment(i + 1, end, j, inserted);
        if j < self.symbols.len() {
            for (p, i) in [(choices.pair, i + 1), (choices.delete, i)] {
                best = best.max(f64::from(p) * self.alignment(i, end, j + 1, Stage::InRepair));
            }
        }
        best
    }
}

#[test]
fn finds_what_enumeration_finds() {
    let model = model();
    for text in ["", "a", "aab", "abxAbc", "axxayzab", "qrqsyzx", "xxxxxx"] {
        let symbols = symbols(text);
        let mut all = Enumeration { model: &model, symbols: &symbols, best: BTreeMap::new() };
        all.visit(0, yodomi_ngram::BEGIN, None, 0, 0.0);
        assert_eq!(all.best.len(), 1 << text.len());
        let mut ranked: Vec<f32> = all.best.values().copied().collect();
        ranked.sort_by(|a, b| b.total_cmp(a));

        let lattice = model.lattice(&symbols);
        for count in [1, 25, 1000] {
            let found = lattice.best(count);
            assert_eq!(found.len(), count.min(ranked.len()), "{text}");
            for (analysis, expected) in found.iter().zip(&ranked) {
                let runs: Vec<_> = analysis.marked().collect();
                let marked = runs.iter().map(|run| (1 << run.end) - (1 << run.start)).sum::<u32>();
                for score in [*expected, all.best[&marked], lattice.analyse(&runs).score()] {
                    assert!((analysis.score() - score).abs() < TOLERANCE_NATS, "{text} {runs:?}");
                }
                let fluent = analysis.fluent(symbols.len()).map(|at| symbols[at].id);
                assert!(
                    (analysis.language - model.bigrams.sentence(fluent)).abs() < TOLERANCE_NATS
                );
            }
        }
    }
}

#[test]
fn links_each_reparandum_to_its_repair() {
    let (model, symbols) = (model(), symbols("abxababcd"));
    let lattice = model.lattice(&symbols);
    let edit = Edit { start: 0, end: 5, resume: 5 };
    assert!(lattice.best(5).iter().any(|analysis| analysis.edits == [edit]));
    let copy =
        |reparandum, repair| Repair { reparandum, repair, operations: vec![Operation::Copy; 2] };
    assert_eq!(lattice.repairs(edit), [copy(0..2, 3..5), copy(3..5, 5..7)]);
}

#[test]
fn scores_a_run_longer_than_the_search_covers() {
    let (model, symbols) = (model(), symbols(&"qrs".repeat(MAX_EDIT)));
    let lattice = model.lattice(&symbols);
    let run = 1..2 * MAX_EDIT;
    let analysis = lattice.analyse(std::slice::from_ref(&run));
    assert!(analysis.score().is_finite());
    let repairs = lattice.repairs(analysis.edits[0]);
    assert!(repairs.into_iter().flat_map(|repair| repair.reparandum).eq(run));
}
