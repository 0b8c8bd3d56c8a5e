//! Choosing the punctuation and the capital where a run of findings goes.

use std::ops::Range;

use yodomi_channel::lstm::{LanguageModel, Mark};
use yodomi_channel::rerank::{CandidateList, Reranker, softmax};
use yodomi_clean::{CleanOptions, is_number};
use yodomi_model::hash::key;
use yodomi_transcript::{Disfluency, Kind, Seam, SeamMark, Utterance, is_common_english};

use super::text::{Reading, Text};

pub(super) const MARKS: [SeamMark; 3] = [SeamMark::None, SeamMark::Comma, SeamMark::Stop];
/// For each mark, the log probabilities of the mark and of the words after it.
pub(super) const DENSE: usize = 2 * MARKS.len();
/// The log odds against making a stop where the text has none, or dropping one that it has twice.
const OVERRULE: f32 = -3.0;
/// Those against running two names or two numbers together.
const MERGE: f32 = -8.0;

/// A run of deleted tokens between two words.
pub(super) struct SeamSite {
    /// The index of its first finding.
    pub finding: usize,
    pub tokens: Range<usize>,
    /// One for each of [`MARKS`], or none if the text's own mark stands.
    pub readings: Vec<Reading>,
    /// The marks that it may have.
    pub is_allowed: [bool; MARKS.len()],
    /// For each mark, what it costs if it is wrong, as log odds.
    prior: [f32; MARKS.len()],
    /// The values of the indicators, which each mark weighs in its own way.
    facts: Vec<u32>,
    /// Whether the next word has a capital even inside a sentence.
    precedes_name: bool,
}

impl SeamSite {
    /// The runs of `findings` that leave a choice.
    pub fn all(utterance: &Utterance, findings: &[Disfluency], model: &LanguageModel) -> Vec<Self> {
        let goes = |found: &&Disfluency| {
            found.kind.is_noise() && found.p.is_none_or(|p| p >= CleanOptions::DEFAULT_THRESHOLD)
        };
        if !findings.iter().any(|found| goes(&found)) || !Mark::is_in(utterance) {
            return Vec::new();
        }
        let text = Text::new(utterance, findings.iter().filter(goes), model);
        let (mut sites, mut end) = (Vec::new(), 0);
        for run in text.kinds.chunk_by(|a, b| a.is_some() == b.is_some()) {
            let tokens = end..end + run.len();
            end = tokens.end;
            if run[0].is_some() && tokens.start > 0 && end < text.kinds.len() {
                let at = utterance.tokens[tokens.start].bytes.start;
                let finding = findings.partition_point(|found| found.bytes.start < at);
                sites.extend(Self::new(&text, finding, tokens));
            }
        }
        sites
    }

    fn new(text: &Text, finding: usize, tokens: Range<usize>) -> Option<Self> {
        let Text { utterance, model, kinds, .. } = text;
        let (left, right) = (tokens.start - 1, tokens.end);
        let fillers =
            kinds[tokens.clone()].iter().take_while(|&&kind| kind == Some(Kind::Filler)).count();
        // The marks after a reparandum are its own; those after the fillers before it may not be.
        let [before, after] = [left, left + fillers].map(|token| Mark::after(utterance, token));
        let next = utterance.word(right);
        let is_capital = next.starts_with(char::is_uppercase);
        let follows_stop = Mark::after(utterance, right - 1) >= Some(Mark::Stop);
        let precedes_name = is_capital && !(follows_stop && model.speller().is_common_word(next));
        let mut site = Self {
            finding,
            tokens,
            readings: Vec::new(),
            is_allowed: [true; 3],
            prior: [0.0; 3],
            facts: Vec::new(),
            precedes_name,
        };

        let has = |mark| [before, after].contains(&Some(mark));
        // "Fine. Um, go on" plainly begins a new sentence, and "Fine. Um. Go on" may not.
        let is_settled = before == Some(Mark::Stop) && after != before;
        if fillers == 0 || is_settled || !has(Mark::Comma) && !has(Mark::Stop) {
            let is_recased = is_capital && !precedes_name && fillers == 0;
            return is_recased.then_some(site);
        }
        let has_comma_and_case =
            before == Some(Mark::Comma) && utterance.text.contains(char::is_uppercase);
        site.is_allowed = [true, has(Mark::Comma), has(Mark::Stop) || has_comma_and_case];
        let (speller, word) = (model.speller(), utterance.word(left));
        let is_name = |word: &str| {
            word.starts_with(char::is_uppercase)
                && !speller.is_common_word(word)
                && !is_common_english(word)
        };
        let are_alike = is_name(word) && is_name(next) || is_number(word) && is_number(next);
        site.prior[SeamMark::None as usize] = match before {
            Some(_) if are_alike => MERGE,
            Some(Mark::Stop) => OVERRULE,
            _ => 0.0,
        };
        site.prior[SeamMark::Stop as usize] = if has(Mark::Stop) { 0.0 } else { OVERRULE };

        let (mut context, following) = (text.before(left + 1), text.from(right));
        context.pop_if(|_| text.mark(left).is_some());
        for mark in [None, Some(Mark::Comma), Some(Mark::Stop)] {
            let left = context.iter().copied().chain(mark.map(|mark| speller.mark(mark)));
            site.readings.push(Reading::new(left.collect(), &following));
        }
        let code = |mark: Option<Mark>| mark.map_or(0, |mark| mark as u32 + 1);
        let is_marked = |token: &usize| Mark::after(utterance, *token).is_some();
        let since = (0..left).rev().take(8).take_while(|token| !is_marked(token)).count();
        let until = (right..kinds.len()).take(8).take_while(|token| !is_marked(token)).count();
        let earlier = left.checked_sub(since + 1).and_then(|token| Mark::after(utterance, token));
        site.facts = vec![
            key(&[code(before), code(after)]),
            text.id(left),
            text.id(right),
            key(&[since as u32, code(earlier)]),
            until as u32,
            text.id(left - since),
            u32::from(precedes_name)
                + 2 * u32::from(utterance.word(left).starts_with(char::is_uppercase)),
        ];
        Some(site)
    }

    /// The features of the marks that are allowed, once the readings are scored.
    pub fn list(&self) -> CandidateList {
        let mut list = CandidateList::default();
        let unmarked = &self.readings[0];
        for (mark, reading) in
            self.readings.iter().enumerate().filter(|&(mark, _)| self.is_allowed[mark])
        {
            let mut scores = [0.0; DENSE];
            scores[2 * mark] = (reading.left_log_p - unmarked.left_log_p).max(-15.0);
            scores[2 * mark + 1] = (reading.right_log_p - unmarked.right_log_p).clamp(-15.0, 15.0);
            let indicators =
                self.facts.iter().zip(0..).map(|(&value, name)| key(&[mark as u32, name, value]));
            let part = list.add_part(|part| part.extend(indicators));
            list.add_candidate(&scores, [part]);
        }
        list
    }

    /// The marks that are allowed, in the order of the list.
    pub fn marks(&self) -> impl Iterator<Item = SeamMark> {
        MARKS.into_iter().zip(self.is_allowed).filter_map(|(mark, allowed)| allowed.then_some(mark))
    }

    /// First whether there is a mark at all, and then which.
    pub fn decide(&self, reranker: &Reranker, mark_bias: f32) -> Seam {
        let mut mark = SeamMark::None;
        if !self.readings.is_empty() {
            let mut totals = reranker.rank(&self.list());
            for (total, mark) in totals.iter_mut().zip(self.marks()) {
                *total += self.prior[mark as usize] + mark_bias * f32::from(mark != SeamMark::None);
            }
            let shares = softmax(&totals);
            let best = self.marks().zip(&shares).skip(1).max_by(|a, b| a.1.total_cmp(b.1));
            mark = best.filter(|_| shares[0] < 0.5).map_or(mark, |(mark, _)| mark);
        }
        Seam { mark, capital: self.precedes_name || mark == SeamMark::Stop }
    }
}
