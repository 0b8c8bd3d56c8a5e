//! Long utterances, a window at a time.
//!
//! A list of 25 analyses cannot hold the combinations of many repairs. Windows overlap, since
//! the models take the edges of a window for those of a sentence.

use std::ops::Range;

use yodomi_model::n_best;
use yodomi_transcript::Alternative;

use crate::ChosenEdit;
use crate::noisy::Analysis;
use crate::rerank::softmax;

/// The most symbols in a window; almost every sentence is shorter.
pub(crate) const WIDTH: usize = 56;
/// How many symbols at the start of a window were decided by the one before.
const LOOK_BACK: usize = 4;
/// How many at its end are left to the next.
const LOOK_AHEAD: usize = 14;

/// Calls `choose` on windows that cover `len` symbols, and keeps each edit from the window that
/// has it in its middle.
pub fn decide(
    len: usize,
    mut choose: impl FnMut(Range<usize>) -> Vec<ChosenEdit>,
) -> Vec<ChosenEdit> {
    let mut kept = Vec::new();
    let mut decided = 0;
    while decided < len {
        let start = decided.saturating_sub(LOOK_BACK);
        let end = len.min(start + WIDTH);
        let cut = if end == len { len } else { end - LOOK_AHEAD };
        // An edit just past the cut is taken too: the next window might begin it a little earlier.
        let owned = decided..cut + LOOK_BACK;
        decided = cut;
        for edit in choose(start..end).into_iter().filter(|edit| owned.contains(&edit.run.start)) {
            decided = decided.max(edit.run.end);
            kept.push(edit);
        }
    }
    kept
}

/// The `count` best analyses of `len` symbols. `rank` gives a window's candidates with their
/// totals, and `place` puts one of them, with its log probability, in the utterance.
pub fn alternatives(
    len: usize,
    count: usize,
    rank: impl Fn(&Range<usize>) -> (Vec<Analysis>, Vec<f32>),
    place: impl Fn(&Range<usize>, &Analysis, f32) -> Alternative,
) -> Vec<Alternative> {
    let of_window = |window: Range<usize>| {
        let (analyses, totals) = rank(&window);
        let ranked = analyses.iter().zip(softmax(&totals));
        ranked.map(|(analysis, p)| place(&window, analysis, p.ln() as f32)).collect()
    };
    n_best::combine(for_training(&vec![false; len]).into_iter().map(of_window).collect(), count)
}

/// Windows without overlap for a sentence whose edited symbols are flagged, cut at a fluent
/// stretch wherever there is one.
pub fn for_training(gold: &[bool]) -> Vec<Range<usize>> {
    let mut windows = Vec::new();
    let mut start = 0;
    while start < gold.len() {
        let is_calm = |&cut: &usize| !gold[cut - 2 * LOOK_BACK..=cut].contains(&true);
        let end = match start + WIDTH {
            limit if limit >= gold.len() => gold.len(),
            limit => (limit - WIDTH / 2..=limit).rev().find(is_calm).unwrap_or(limit),
        };
        windows.push(start..end);
        start = end;
    }
    windows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_edit_of_a_long_line_is_kept_once() {
        for period in 4..20 {
            let runs: Vec<_> = (0..40).map(|n| n * period..n * period + 3).collect();
            let found = decide(40 * period, |window| {
                assert!(window.len() <= WIDTH);
                let inside =
                    runs.iter().filter(|run| window.start <= run.start && run.end <= window.end);
                inside
                    .map(|run| ChosenEdit { run: run.clone(), repairs: vec![], p: vec![] })
                    .collect()
            });
            assert_eq!(found.into_iter().map(|edit| edit.run).collect::<Vec<_>>(), runs);
        }
    }

    #[test]
    fn training_windows_cover_a_line_and_spare_its_repairs() {
        let gold: Vec<bool> = (0..500).map(|at| at % 27 < 3).collect();
        let windows = for_training(&gold);
        assert!(windows.iter().cloned().flatten().eq(0..500));
        assert!(windows[1..].iter().all(|window| !gold[window.start - 1] && window.len() <= WIDTH));
    }
}
