//! The second pass's candidates as an n-best list.

use std::ops::Range;

use yodomi_channel::text::Sentence;
use yodomi_channel::windows;
use yodomi_model::Input;
use yodomi_transcript::{Alternative, Utterance};

use crate::Fusion;
use crate::opinion::Opinion;

impl Fusion {
    /// Reranks every input, even one that the tagger is sure of.
    pub(crate) fn n_best(&self, inputs: &[Input<'_>], count: usize) -> Vec<Vec<Alternative>> {
        let lexicon = self.parts.channel.lexicon();
        let analyses = self.parts.tagger.as_ref().map(|tagger| tagger.analyse(inputs));
        let list = |(index, &Input { utterance, .. }): (usize, &Input<'_>)| {
            let Some(analysis) = analyses.as_ref().map(|analyses| &analyses[index]) else {
                let sentence = Sentence::new(lexicon, utterance, &lexicon.hesitations(utterance));
                return self.ranked(utterance, &sentence, None, count);
            };
            let (labelling, marginals) = (analysis.labelling(), analysis.edit_probabilities());
            let sentence = Sentence::new(lexicon, utterance, &labelling.disfluencies);
            let opinion = Opinion::new(analysis, labelling, &marginals, utterance, &sentence);
            self.ranked(utterance, &sentence, Some(&opinion), count)
        };
        inputs.iter().enumerate().map(list).collect()
    }

    fn ranked(
        &self,
        utterance: &Utterance,
        sentence: &Sentence,
        opinion: Option<&Opinion<'_>>,
        count: usize,
    ) -> Vec<Alternative> {
        let rank = |window: &Range<usize>| {
            let (candidates, list, _) = self.shortlist(&sentence.symbols, window, opinion);
            (candidates.analyses, self.settings.reranker.rank(&list))
        };
        let kind = self.parts.channel.lexicon().kind();
        windows::alternatives(sentence.symbols.len(), count, rank, |window, analysis, log_p| {
            match opinion {
                Some(opinion) => opinion.alternative(window, analysis, log_p),
                None => sentence.alternative(utterance, (window.start, analysis), kind, log_p),
            }
        })
    }
}
