//! An utterance without its hesitations.

use std::ops::Range;

use yodomi_transcript::{Alternative, Disfluency, Kind, RepairType, Utterance, normal_form};

use super::{Lexicon, sounds};
use crate::ChosenEdit;
use crate::noisy::{Analysis, Operation, Repair, Symbol};
use yodomi_model::hash::checksum;
use yodomi_model::n_best;

/// The tokens of an utterance that the channel is shown.
///
/// Fillers and fragments are easy to find, and only stand between a reparandum and its copy or
/// between a word and its context. Each leaves just a flag on the next symbol.
#[derive(Clone, Debug, Default)]
pub struct Sentence {
    /// One for each token shown.
    pub symbols: Vec<Symbol>,
    /// `[symbols]`: the index of each among the utterance's tokens.
    pub tokens: Vec<usize>,
}

/// `[tokens]`: whether each lies in one of the `spans` of a wanted kind.
pub fn covered(
    utterance: &Utterance,
    spans: &[Disfluency],
    wanted: impl Fn(Kind) -> bool,
) -> Vec<bool> {
    let mut flags = vec![false; utterance.tokens.len()];
    for span in spans.iter().filter(|span| wanted(span.kind)) {
        flags[utterance.tokens_in(&span.bytes)].fill(true);
    }
    flags
}

impl Sentence {
    /// Reads an utterance, and hides the fillers and fragments among the `known` disfluencies.
    pub fn new(lexicon: &Lexicon, utterance: &Utterance, known: &[Disfluency]) -> Self {
        let is_hesitation =
            |kind| matches!(kind, Kind::Filler | Kind::Fragment) && kind != lexicon.kind();
        let hidden = covered(utterance, known, is_hesitation);
        let tokens: Vec<usize> = (0..hidden.len()).filter(|&token| !hidden[token]).collect();
        let symbol = |&token: &usize| {
            let word = normal_form(utterance.word(token));
            let id = lexicon.vocabulary().id(&word);

            let after_hesitation = token > 0 && hidden[token - 1];
            Symbol {
                id,
                form: checksum(word.as_bytes()),
                class: lexicon.class(id),
                after_hesitation,
            }
        };
        let mut sentence = Self { symbols: tokens.iter().map(symbol).collect(), tokens };
        if let Some(dictionary) = lexicon.dictionary() {
            sounds::apply(dictionary, utterance, &mut sentence);
        }
        sentence
    }

    /// The symbols among a run of tokens.
    pub fn symbols_in(&self, tokens: &Range<usize>) -> Range<usize> {
        let place = |token| self.tokens.partition_point(|&shown| shown < token);
        place(tokens.start)..place(tokens.end)
    }

    /// The tokens from the first to the last of a non-empty run of symbols.
    pub fn tokens_of(&self, symbols: &Range<usize>) -> Range<usize> {
        self.tokens[symbols.start]..self.tokens[symbols.end - 1] + 1
    }

    /// `[symbols]`: whether each lies in one of the `spans` of a kind.
    pub fn flags(&self, utterance: &Utterance, spans: &[Disfluency], kind: Kind) -> Vec<bool> {
        let flags = covered(utterance, spans, |found| found == kind);
        self.tokens.iter().map(|&token| flags[token]).collect()
    }

    /// An analysis of the symbols from `first` on, as spans of the utterance.
    pub fn alternative(
        &self,
        utterance: &Utterance,
        (first, analysis): (usize, &Analysis),
        kind: Kind,
        log_p: f32,
    ) -> Alternative {
        let runs =
            analysis.marked().map(|run| self.tokens_of(&(first + run.start..first + run.end)));
        n_best::marking(utterance, runs, kind, log_p)
    }

    /// The spans of a sequence of repairs. Each reparandum holds those before it, as in
    /// `[ [ a + a ] + a ]`, so that the last covers every edited token.
    pub fn spans(&self, utterance: &Utterance, edit: &ChosenEdit, kind: Kind) -> Vec<Disfluency> {
        let bytes = |symbols: Range<usize>| utterance.bytes_of(&self.tokens_of(&symbols));
        let span = |Repair { reparandum, repair, operations }: &Repair| {
            let start = if kind == Kind::Reparandum { edit.run.start } else { reparandum.start };
            let p = &edit.p[start - edit.run.start..reparandum.end - edit.run.start];
            let mut span = Disfluency::new(kind, bytes(start..reparandum.end));
            span.p = Some(p.iter().sum::<f32>() / p.len() as f32);
            if kind != Kind::Reparandum {
                return span;
            }
            span.repair = (!repair.is_empty()).then(|| bytes(repair.clone()));
            span.repair_type = Some(if repair.is_empty() {
                RepairType::Restart
            } else if operations.iter().all(|&operation| operation == Operation::Copy) {
                RepairType::Repetition
            } else {
                RepairType::Correction
            });
            span
        };
        edit.repairs.iter().map(span).collect()
    }
}
