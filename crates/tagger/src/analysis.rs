//! The network's scores for one utterance, and the questions that they answer.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use yodomi_model::{Labelling, n_best};
use yodomi_ops::crf::{Chain, Decoded};
use yodomi_ops::{Matrix, Var};
use yodomi_transcript::{Alternative, Disfluency, Kind, Utterance};

use crate::Decoder;
use crate::labels::{Scheme, link_repairs};
use crate::sentence::{Probabilities, Sentence, Span};
use crate::tagger::Settings;

/// F is highest where the threshold on a probability is half of F.
const EDIT_THRESHOLD: f32 = 0.43;

/// One scheme's scores for a whole batch.
pub(crate) struct Scores<'a> {
    pub scheme: &'a Scheme,
    pub chain: Chain,
    /// `[words, states]`
    pub emissions: Var,
    /// From a GPU. A CPU decodes each utterance when asked, and so skips most marginals.
    pub decoded: Option<Decoded>,
}

impl Scores<'_> {
    /// The probability that a word is part of a span of `kind`.
    fn probability(&self, marginals: &Matrix, word: usize, kind: Kind) -> f32 {
        let states = marginals.row(word).iter().enumerate();
        states.filter(|&(state, _)| self.scheme.kind(state) == Some(kind)).map(|(_, p)| p).sum()
    }
}

/// The tagger's view of one utterance. An *edit* is a token of its [`edit_kind`].
///
/// [`edit_kind`]: crate::Config::edit_kind
pub struct Analysis<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) utterance: &'a Utterance,
    pub(crate) sentence: Sentence<'a>,
    pub(crate) scores: Arc<[Scores<'a>]>,
    /// Its rows of the batch.
    pub(crate) rows: Range<usize>,
    pub(crate) token_frames: Vec<Range<usize>>,
    /// Each scheme's `[tokens, states]`, once something has asked for them.
    pub(crate) marginals: [OnceCell<Matrix>; 2],
}

impl Analysis<'_> {
    /// The best labels.
    pub fn labelling(&self) -> Labelling {
        // A reparandum's probability is spread over the many paths that differ in its ends and its
        // repair, so the single best path too often has none.
        if self.edit_kind() == Kind::Reparandum && self.settings.config.decoder == Decoder::Crf {
            let edits: Vec<bool> =
                self.edit_probabilities().iter().map(|&p| p > EDIT_THRESHOLD).collect();
            return self.decode(Some(&edits));
        }
        self.decode(None)
    }

    /// The best labels among those whose edits are exactly `edits`.
    pub fn labelling_with(&self, edits: &[bool]) -> Labelling {
        self.decode(Some(edits))
    }

    /// The probability that each token is an edit.
    pub fn edit_probabilities(&self) -> Vec<f32> {
        let scores = self.edit_scores();
        let marginals = self.marginals(scores);
        (0..self.rows.len())
            .map(|word| scores.probability(marginals, word, self.edit_kind()))
            .collect()
    }

    /// For each token, the probability of each kind.
    pub fn probabilities(&self) -> Vec<Probabilities> {
        let of_word = |word: usize| {
            Kind::ALL.map(|kind| {
                let schemes = self.scores.iter();
                schemes.map(|scores| scores.probability(self.marginals(scores), word, kind)).sum()
            })
        };
        (0..self.rows.len()).map(of_word).collect()
    }

    /// The probability that each token is [noise](Kind::is_noise) of some kind.
    pub fn noise_probabilities(&self) -> Vec<f32> {
        let of_word = |word: Probabilities| {
            let [filler, fragment, reparandum, editing_term, ..] = word;
            // The two schemes share one network, so their doubts go together.
            reparandum.max(filler + fragment + editing_term)
        };
        self.probabilities().into_iter().map(of_word).collect()
    }

    /// The different sets of edits on the `count` best paths, the best first.
    pub fn n_best_edits(&self, count: usize) -> Vec<Vec<bool>> {
        let mut sets: Vec<Vec<bool>> = Vec::new();
        let scores = self.edit_scores();
        for path in scores.chain.n_best(self.emissions(scores), count) {
            let edits = path.states.iter().map(|&state| self.is_edit(state.into())).collect();
            if !sets.contains(&edits) {
                sets.push(edits);
            }
        }
        sets
    }

    /// For each candidate, the log-probability of all the paths that have exactly its edits.
    pub fn log_posteriors<'c>(&self, candidates: impl Iterator<Item = &'c [bool]>) -> Vec<f32> {
        let scores = self.edit_scores();
        let log_partition = |emissions: &[f32]| scores.chain.posterior(emissions).log_partition;
        let all = log_partition(self.emissions(scores));
        candidates
            .map(|edits| (log_partition(&self.restricted(scores, edits)) - all) as f32)
            .collect()
    }

    /// Up to `count` different sets of edits, the likeliest first.
    pub fn alternatives(&self, count: usize) -> Vec<Alternative> {
        // Many paths differ only in their repair states.
        const PATHS_PER_SET: usize = 4;
        let sets = self.n_best_edits(PATHS_PER_SET * count);
        let log_posteriors = self.log_posteriors(sets.iter().map(Vec::as_slice));
        let all = sets.into_iter().zip(log_posteriors).map(|(edits, log_p)| {
            n_best::marking(self.utterance, n_best::runs(edits), self.edit_kind(), log_p)
        });
        n_best::combine(vec![all.collect()], count)
    }

    /// The kind of its edits.
    pub fn edit_kind(&self) -> Kind {
        self.settings.config.edit_kind()
    }

    /// Repairs come last, and without them there is only one scheme.
    fn edit_scores(&self) -> &Scores<'_> {
        &self.scores[self.scores.len() - 1]
    }

    fn is_edit(&self, state: usize) -> bool {
        self.edit_scores().scheme.kind(state) == Some(self.edit_kind())
    }

    fn emissions<'s>(&self, scores: &'s Scores<'_>) -> &'s [f32] {
        scores.emissions.slice(self.rows.clone())
    }

    fn marginals(&self, scores: &Scores<'_>) -> &Matrix {
        let known = &self.marginals[usize::from(matches!(scores.scheme, Scheme::Repairs(_)))];
        known.get_or_init(|| match &scores.decoded {
            Some(all) => all.marginals.select(self.rows.clone(), 0..scores.scheme.states()),
            None => scores.chain.posterior(self.emissions(scores)).marginals,
        })
    }

    /// The emissions, with the states that disagree with `edits` ruled out.
    fn restricted(&self, scores: &Scores<'_>, edits: &[bool]) -> Vec<f32> {
        let states = scores.scheme.states();
        let is_edit: Vec<bool> = (0..states).map(|state| self.is_edit(state)).collect();
        let mut emissions = self.emissions(scores).to_vec();
        for (row, edit) in emissions.chunks_exact_mut(states).zip(edits) {
            for (score, is_edit) in row.iter_mut().zip(&is_edit) {
                *score = if is_edit == edit { *score } else { -1e4 };
            }
        }
        emissions
    }

    fn decode(&self, edits: Option<&[bool]>) -> Labelling {
        let (mut spans, mut probabilities): (Vec<Span>, Vec<f32>) = Default::default();
        for scores in self.scores.iter() {
            let path = match (edits, &scores.decoded) {
                (Some(edits), _) if std::ptr::eq(scores, self.edit_scores()) => {
                    scores.chain.viterbi(&self.restricted(scores, edits)).states
                }
                (_, Some(all)) => all.paths[self.rows.clone()].to_vec(),
                (_, None) => scores.chain.viterbi(self.emissions(scores)).states,
            };
            let found = scores.scheme.decode(&path);
            if found.is_empty() {
                continue;
            }
            let marginals = self.marginals(scores);
            probabilities.extend(found.iter().map(|span| {
                let sum: f32 = span
                    .words
                    .clone()
                    .map(|word| scores.probability(marginals, word, span.kind))
                    .sum();
                let calibration =
                    self.settings.calibration.get(&span.kind).copied().unwrap_or_default();
                calibration.apply(sum / span.words.len() as f32)
            }));
            spans.extend(found);
            if let Scheme::Repairs(states) = scores.scheme {
                link_repairs(&mut spans, &self.sentence, &path, *states);
            }
        }
        let disfluencies = spans.into_iter().zip(probabilities).map(|(span, p)| Disfluency {
            repair_type: span.repair_type,
            repair: span.repair.map(|repair| self.utterance.bytes_of(&repair)),
            p: Some(p),
            ..Disfluency::new(span.kind, self.utterance.bytes_of(&span.words))
        });
        Labelling {
            disfluencies: disfluencies.collect(),
            token_frames: self.token_frames.clone(),
            ..Labelling::default()
        }
    }
}
