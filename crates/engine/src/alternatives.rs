//! Gathering each utterance's n-best list from those of its windows.

use std::collections::BTreeMap;
use std::ops::Range;

use yodomi_model::n_best;
use yodomi_transcript::{Alternative, Disfluency, Kind, Utterance};

use crate::passage::Passage;
use crate::window::Window;

/// An analysis of a window, in its passage's token numbers.
pub(crate) struct Ranked {
    log_p: f32,
    spans: Vec<(Kind, Range<usize>)>,
}

impl Ranked {
    /// `excerpt` is what the window saw.
    pub fn new(alternative: Alternative, excerpt: &Utterance, window: &Window) -> Self {
        let spans = alternative.disfluencies.iter().map(|span| {
            let tokens = excerpt.tokens_in(&span.bytes);
            (span.kind, window.tokens.start + tokens.start..window.tokens.start + tokens.end)
        });
        Self { log_p: alternative.log_p, spans: spans.collect() }
    }
}

/// By utterance: the list of each window that labels some of it.
#[derive(Default)]
pub(crate) struct Lists(BTreeMap<usize, Vec<Vec<Alternative>>>);

impl Lists {
    pub fn add(
        &mut self,
        utterances: &[Utterance],
        passage: &Passage,
        window: &Window,
        list: &[Ranked],
    ) {
        if list.is_empty() {
            return;
        }
        let mut first = window.core.start;
        for (index, own) in passage.split(window.core.clone()) {
            let end = first + own.len();
            let cut = |(kind, tokens): &(Kind, Range<usize>)| {
                let [start, end] =
                    [tokens.start, tokens.end].map(|at| own.start + at.clamp(first, end) - first);
                (start < end)
                    .then(|| Disfluency::new(*kind, utterances[index].bytes_of(&(start..end))))
            };
            let piece = list.iter().map(|Ranked { log_p, spans }| Alternative {
                disfluencies: spans.iter().filter_map(cut).collect(),
                log_p: *log_p,
            });
            self.0.entry(index).or_default().push(piece.collect());
            first = end;
        }
    }

    pub fn apply(self, utterances: &mut [Utterance], count: usize) {
        for (index, pieces) in self.0 {
            utterances[index].alternatives = n_best::combine(pieces, count);
        }
    }
}
