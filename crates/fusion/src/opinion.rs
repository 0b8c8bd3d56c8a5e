//! The tagger's view of an utterance, in terms of the channel's symbols.

use std::cell::OnceCell;
use std::ops::Range;

use yodomi_channel::ChosenEdit;
use yodomi_channel::noisy::Analysis;
use yodomi_channel::text::{Sentence, covered};
use yodomi_model::Labelling;
use yodomi_model::n_best::{self, runs};
use yodomi_transcript::{Alternative, Kind, Utterance};

/// The tokens above each of these probabilities are a candidate. Likely paths often differ only
/// in their repair states, so these add more variety, and cost nothing.
const THRESHOLDS: [f32; 6] = [0.05, 0.15, 0.3, 0.5, 0.7, 0.9];

/// Whether a probability is further than `sure` from both 0 and 1.
pub(crate) fn is_doubtful(p: f32, sure: f32) -> bool {
    p.min(1.0 - p) >= sure
}

pub(crate) struct Opinion<'a> {
    analysis: &'a yodomi_tagger::Analysis<'a>,
    utterance: &'a Utterance,
    sentence: &'a Sentence,
    labelling: Labelling,
    /// `[tokens]`: the edits of its best labelling,
    best: Vec<bool>,
    /// and its fragments.
    fragments: Vec<bool>,
    /// `[symbols]`: the probability of an edit.
    pub marginals: Vec<f32>,
    /// `[paths][tokens]`
    n_best: OnceCell<Vec<Vec<bool>>>,
}

impl<'a> Opinion<'a> {
    /// `labelling` and the tokens' `marginals` are those of `analysis`.
    pub fn new(
        analysis: &'a yodomi_tagger::Analysis<'a>,
        labelling: Labelling,
        marginals: &[f32],
        utterance: &'a Utterance,
        sentence: &'a Sentence,
    ) -> Self {
        let flags = |wanted| covered(utterance, &labelling.disfluencies, |kind| kind == wanted);
        Self {
            best: flags(analysis.edit_kind()),
            fragments: flags(Kind::Fragment),
            marginals: sentence.tokens.iter().map(|&token| marginals[token]).collect(),
            n_best: OnceCell::new(),
            analysis,
            utterance,
            sentence,
            labelling,
        }
    }

    pub fn is_sure(&self, window: &Range<usize>, sure: f32) -> bool {
        !self.marginals[window.clone()].iter().any(|&p| is_doubtful(p, sure))
    }

    /// Rules out the analyses of a window that contradict it where it is sure, unless all do.
    /// The channel sees no punctuation and nothing outside the window, which can mislead it badly.
    pub fn veto(
        &self,
        window: &Range<usize>,
        analyses: &[Analysis],
        sure: f32,
        totals: &mut [f32],
    ) {
        let marginals = &self.marginals[window.clone()];
        let sure_edits = marginals.iter().filter(|&&p| p > 1.0 - sure).count();
        let contradicts = |analysis: &Analysis| {
            let marked = || analysis.marked().flatten().map(|at| marginals[at]);
            marked().any(|p| p < sure) || marked().filter(|&p| p > 1.0 - sure).count() < sure_edits
        };
        if !analyses.iter().all(contradicts) {
            let vetoed =
                totals.iter_mut().zip(analyses).filter(|(_, analysis)| contradicts(analysis));
            vetoed.for_each(|(total, _)| *total = f32::NEG_INFINITY);
        }
    }

    fn runs_in(&self, window: &Range<usize>, edits: &[bool]) -> Vec<Range<usize>> {
        runs(self.sentence.tokens[window.clone()].iter().map(|&token| edits[token]))
    }

    /// Its own edits in a window, without probabilities.
    pub fn edits(&self, window: &Range<usize>) -> Vec<ChosenEdit> {
        let edit = |run: Range<usize>| ChosenEdit {
            run: window.start + run.start..window.start + run.end,
            repairs: Vec::new(),
            p: Vec::new(),
        };
        self.runs_in(window, &self.best).into_iter().map(edit).collect()
    }

    /// The runs that it would mark in a window, counted from there; its best comes first.
    pub fn candidates(&self, window: &Range<usize>, paths: usize) -> Vec<Vec<Range<usize>>> {
        let n_best = self.n_best.get_or_init(|| match paths {
            0 | 1 => Vec::new(),
            _ => self.analysis.n_best_edits(paths),
        });
        let marginals = &self.marginals[window.clone()];
        let above = THRESHOLDS.map(|threshold| runs(marginals.iter().map(|&p| p > threshold)));
        let on_paths = [&self.best].into_iter().chain(n_best);
        on_paths.map(|edits| self.runs_in(window, edits)).chain(above).collect()
    }

    /// The log-posterior of each analysis of a window, with its own edits elsewhere.
    pub fn log_posteriors(&self, window: &Range<usize>, analyses: &[Analysis]) -> Vec<f32> {
        let edits = |analysis: &Analysis| {
            self.token_edits(window, analysis.marked().flatten().map(|at| window.start + at))
        };
        let candidates: Vec<Vec<bool>> = analyses.iter().map(edits).collect();
        self.analysis.log_posteriors(candidates.iter().map(Vec::as_slice))
    }

    /// An analysis of a window as spans, with the hidden tokens that would go with its edits.
    pub fn alternative(
        &self,
        window: &Range<usize>,
        analysis: &Analysis,
        log_p: f32,
    ) -> Alternative {
        let edits =
            self.token_edits(window, analysis.marked().flatten().map(|at| window.start + at));
        let token =
            |symbol: usize| self.sentence.tokens.get(symbol).copied().unwrap_or(edits.len());
        let own = if window.start == 0 { 0 } else { token(window.start) }..token(window.end);
        let marked =
            runs(edits.iter().enumerate().map(|(token, &edit)| edit && own.contains(&token)));
        n_best::marking(self.utterance, marked, self.analysis.edit_kind(), log_p)
    }

    /// `[tokens]`: its edits, except that in `window` only the `marked` symbols are.
    fn token_edits(&self, window: &Range<usize>, marked: impl Iterator<Item = usize>) -> Vec<bool> {
        let shown = &self.sentence.tokens;
        let mut edits = self.best.clone();
        shown[window.clone()].iter().for_each(|&token| edits[token] = false);
        marked.for_each(|symbol| edits[shown[symbol]] = true);
        // Hidden tokens follow a neighbour that changed: a fragment ends a reparandum, and a filler
        // belongs to one only when it lies inside.
        for symbol in window.clone() {
            let (left, right) = (shown[symbol], shown.get(symbol + 1).copied());
            let changed = |token: usize| edits[token] != self.best[token];
            if changed(left) || right.is_some_and(changed) {
                let is_inside = self.analysis.edit_kind() == Kind::Reparandum
                    && right.is_some_and(|right| edits[right]);
                for hidden in left + 1..right.unwrap_or(edits.len()) {
                    edits[hidden] = match (edits[left], self.best[left]) {
                        (true, _) => is_inside || self.fragments[hidden],
                        (false, true) => false,
                        (false, false) => self.best[hidden] && self.fragments[hidden],
                    };
                }
            }
        }
        edits
    }

    /// Its best labelling with the `chosen` edits, which carry their probabilities if reranked.
    pub fn conclude(self, chosen: &[ChosenEdit]) -> Labelling {
        let everything = 0..self.sentence.symbols.len();
        let edits = self.token_edits(&everything, chosen.iter().flat_map(|edit| edit.run.clone()));
        let mut labelling = match edits == self.best {
            true => self.labelling,
            false => self.analysis.labelling_with(&edits),
        };
        let mut reranked = vec![None; everything.len()];
        for (symbol, &p) in chosen.iter().flat_map(|edit| edit.run.clone().zip(&edit.p)) {
            reranked[symbol] = Some(p);
        }
        labelling.disfluencies.retain_mut(|span| {
            let symbols = self.sentence.symbols_in(&self.utterance.tokens_in(&span.bytes));
            if span.kind == self.analysis.edit_kind() && !symbols.is_empty() {
                let sum: Option<f32> = reranked[symbols.clone()].iter().copied().sum();
                span.p = sum.map(|sum| sum / symbols.len() as f32).or(span.p);
            }
            // Without its reparandum, "I mean" or "sorry" is part of the sentence.
            let before = symbols.start.checked_sub(1).map(|symbol| self.sentence.tokens[symbol]);
            span.kind != Kind::EditingTerm
                || before.is_none_or(|token| edits[token] || !self.best[token])
        });
        labelling
    }
}
