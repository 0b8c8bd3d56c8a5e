//! The candidates of the second pass, and their features.

use std::ops::Range;

use yodomi_channel::noisy::{Analysis, Symbol};
use yodomi_channel::rerank::{CandidateList, softmax};
use yodomi_channel::{Candidates, bucket, category, logit};
use yodomi_model::hash::key;

use crate::Fusion;
use crate::opinion::Opinion;

/// Candidates this far below the first pass's best, in nats, are not worth a network's time.
const BEAM: f32 = 12.0;
/// The tagger's log-posteriors are held above this, so that one outlier cannot set their weight.
const LOG_POSTERIOR_FLOOR: f32 = -30.0;

/// The second pass's view of a stretch of annotated speech, for training it.
pub struct Trial {
    pub(crate) candidates: Candidates,
    pub(crate) list: CandidateList,
    pub(crate) names: Vec<&'static str>,
    pub(crate) gold: Vec<bool>,
}

/// One real-valued feature of every candidate.
struct Column {
    name: &'static str,
    values: Vec<f32>,
}

impl Fusion {
    /// The candidates for a window of a sentence's `symbols`. Their first score is the first
    /// pass's total; the names of all come back too.
    pub(crate) fn shortlist(
        &self,
        symbols: &[Symbol],
        window: &Range<usize>,
        opinion: Option<&Opinion<'_>>,
    ) -> (Candidates, CandidateList, Vec<&'static str>) {
        let (channel, config) = (&self.parts.channel, &self.settings.config);
        let symbols = &symbols[window.clone()];
        let from_tagger = opinion.map(|o| o.candidates(window, config.paths)).unwrap_or_default();
        let (mut candidates, first_list) = channel.propose(symbols, &from_tagger);
        let totals = channel.reranker().rank(&first_list);

        let mut kept: Vec<usize> = (0..totals.len()).collect();
        kept.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));
        let (floor, mut rank) = (totals[kept[0]] - BEAM, 0);
        kept.retain(|&index| {
            rank += 1;
            (rank <= config.shortlist && totals[index] >= floor)
                || from_tagger.iter().any(|runs| candidates.analyses[index].marks(runs))
        });
        candidates.analyses =
            kept.iter().map(|&index| candidates.analyses[index].clone()).collect();
        let analyses = &candidates.analyses;

        let first_scores: Vec<&[f32]> = first_list.scores().collect();
        let of_kept = |name, value: &dyn Fn(usize) -> f32| Column {
            name,
            values: kept.iter().map(|&i| value(i)).collect(),
        };
        let mut columns = vec![of_kept("first pass", &|index| totals[index])];
        for (score, name) in channel.score_names().enumerate() {
            columns.push(of_kept(name, &|index| first_scores[index][score]));
        }
        for (model, ids) in self.parts.language_models.iter().zip(&self.language_model_ids) {
            let fluent = |analysis: &Analysis| -> Vec<u32> {
                analysis.fluent(symbols.len()).map(|at| ids[symbols[at].id as usize]).collect()
            };
            let values = model.score(&analyses.iter().map(fluent).collect::<Vec<_>>());
            columns.push(Column { name: "a language model", values });
        }
        let marginals = opinion.map(|opinion| &opinion.marginals[window.clone()]);
        if let (Some(opinion), Some(marginals)) = (opinion, marginals) {
            let sum = |name, value: fn(f32) -> f32| {
                let sum = |a: &Analysis| a.marked().flatten().map(|at| value(marginals[at])).sum();
                Column { name, values: analyses.iter().map(sum).collect() }
            };
            columns.push(sum("the tagger's marginals", |p| p));
            columns.push(sum("the tagger's log odds", logit));
            let values = analyses.iter().map(|a| a.marks(&from_tagger[0]).into()).collect();
            columns.push(Column { name: "the tagger's best", values });
            if config.posteriors {
                let mut values = opinion.log_posteriors(window, analyses);
                values.iter_mut().for_each(|value| *value = value.max(LOG_POSTERIOR_FLOOR));
                columns.push(Column { name: "the tagger's log-posterior", values });
            }
        }
        let list = features(&candidates, &columns, marginals);
        (candidates, list, columns.iter().map(|column| column.name).collect())
    }
}

/// Adds to the scores a few indicators for each edit, which tell whom to trust about what.
fn features(
    candidates: &Candidates,
    columns: &[Column],
    marginals: Option<&[f32]>,
) -> CandidateList {
    let first_pass = softmax(&columns[0].values);
    let level = |p: f32| (logit(p).clamp(-4.5, 4.4) / 1.5).floor() as i32 as u32;
    let mut list = CandidateList::default();
    for (index, analysis) in candidates.analyses.iter().enumerate() {
        let mut parts = Vec::new();
        for edit in &analysis.edits {
            let kind = candidates.repairs[edit].last().map_or(0, category);
            let sharing =
                candidates.analyses.iter().zip(&first_pass).filter(|(a, _)| a.edits.contains(edit));
            let support = level(sharing.map(|(_, p)| p).sum::<f64>() as f32);
            parts.push(list.add_part(|out| {
                out.extend([
                    key(&[0, kind, bucket(edit.end - edit.start)]),
                    key(&[1, kind, support]),
                ]);
                if let Some(marginals) = marginals {
                    let weakest =
                        marginals[edit.start..edit.end].iter().copied().fold(1.0, f32::min);
                    out.extend([
                        key(&[2, kind, level(weakest)]),
                        key(&[3, support, level(weakest)]),
                    ]);
                }
            }));
        }
        let scores: Vec<f32> = columns.iter().map(|column| column.values[index]).collect();
        list.add_candidate(&scores, parts);
    }
    list
}
