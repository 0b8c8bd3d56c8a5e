//! Deciding a token's fate from a system's labels, by the verdict and rules of `clean`.

use std::ops::Range;

use yodomi_clean::{Fate, plan};
use yodomi_transcript::{Disfluency, Kind, Lang, RepairType, Utterance, repeated_length};

use crate::system::excerpt;
use crate::{Label, Options};

/// How many earlier tokens the verdict sees.
const CONTEXT: usize = 32;
/// A token less likely than this to be of a kind is no part of a span of it.
pub(crate) const UNLIKELY: f32 = 0.3;

/// What a token was emitted as.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Verdict {
    pub kind: Option<Kind>,
    pub is_removed: bool,
}

/// The verdict on the token after the `earlier` ones. `labels` has one for every token of `text`.
pub(crate) fn judge(
    text: &Utterance,
    labels: &[Label],
    earlier: &[Verdict],
    options: &Options,
) -> Verdict {
    let (token, threshold) = (earlier.len(), options.clean.threshold);
    let is_found = labels[token].layers().iter().flatten().any(|found| found.p >= threshold);
    if !is_found && options.clean.fillers.is_empty() {
        return Verdict::default();
    }
    let first = token.saturating_sub(CONTEXT);
    let mut text = excerpt(text, text.tokens[first].bytes.start..text.text.len());
    let is_foreign = options.lang.is_none() && Lang::detect(&text.text) != text.lang;
    end_lines_as_sentences(&mut text, &labels[first..]);
    let case = Case { labels: &labels[first..], earlier: &earlier[first..], options, is_foreign };
    let verdict = case.decide(&mut text, threshold);
    // The verdict can see that a negation or a number is lost only in the whole span.
    let is_vague = |label: &Label| label.reparandum.is_some_and(|found| found.p < threshold);
    let is_doubtful = verdict.is_removed
        && options.guards
        && case.labels.iter().any(is_vague)
        && !case.decide(&mut text, UNLIKELY.min(threshold)).is_removed;
    if is_doubtful { Verdict::default() } else { verdict }
}

/// A line may be an utterance of its own, which the next one does not repair however alike they are.
fn end_lines_as_sentences(text: &mut Utterance, labels: &[Label]) {
    for (token, _) in labels.iter().enumerate().filter(|(_, label)| label.reparandum.is_some()) {
        let end = text.tokens[token].bytes.end;
        if text.text[end..].starts_with('\n') {
            text.text.replace_range(end..=end, ".");
        }
    }
}

struct Case<'a> {
    labels: &'a [Label],
    earlier: &'a [Verdict],
    options: &'a Options,
    is_foreign: bool,
}

impl Case<'_> {
    /// The verdict when spans are made of the tokens whose probability is at least `floor`.
    fn decide(&self, text: &mut Utterance, floor: f32) -> Verdict {
        text.disfluencies.clear();
        if !self.is_foreign {
            text.disfluencies = [0, 1].map(|layer| self.spans(text, layer, floor)).concat();
        }
        text.sort_disfluencies();
        yodomi_clean::judge(text);
        let at = text.tokens[self.earlier.len()].bytes.start;
        let plans = plan(&[text], false, &self.options.clean);
        let is_removed = matches!(plans[0].fate(at), Fate::Drop | Fate::Space);
        // The innermost kind that explains its fate. A kind that goes is never reported as staying.
        let holding = text.disfluencies.iter().rev().filter(|found| found.bytes.contains(&at));
        let mut kinds = holding.map(|found| found.kind);
        let kind = kinds.find(|kind| self.options.clean.remove.contains(kind) == is_removed);
        Verdict { kind: kind.or(is_removed.then_some(Kind::Filler)), is_removed }
    }

    fn spans(&self, text: &Utterance, layer: usize, floor: f32) -> Vec<Disfluency> {
        let part = |label: &Label| label.layers()[layer].filter(|found| found.p >= floor);
        let goes_on = |a: &Label, b: &Label| {
            part(a).zip(part(b)).is_some_and(|(a, b)| a.kind == b.kind && !a.is_last)
        };
        let mut end = 0;
        let spans = self.labels.chunk_by(goes_on).filter_map(|run| {
            let tokens = end..end + run.len();
            end = tokens.end;
            let nearest = self.earlier.len().clamp(tokens.start, end - 1);
            let found = part(&self.labels[nearest])?;
            // What has been emitted is past doubt, like a person's mark.
            let settled = self.earlier.get(end - 1);
            if settled.is_some_and(|verdict| verdict.kind.is_none())
                || !self.options.guards && found.p < self.options.clean.threshold
            {
                return None;
            }
            Some(Disfluency {
                p: (settled.is_none() && self.options.guards).then_some(found.p),
                repair_type: (layer == 0).then(|| self.repair_type(text, &tokens)),
                ..Disfluency::new(found.kind, text.bytes_of(&tokens))
            })
        });
        spans.collect()
    }

    fn repair_type(&self, text: &Utterance, reparandum: &Range<usize>) -> RepairType {
        let words = |tokens: Range<usize>| {
            let is_plain = |&token: &usize| self.labels[token].other.is_none();
            tokens.filter(is_plain).map(|token| text.word(token))
        };
        let said: Vec<_> = words(reparandum.clone()).map(|word| (word, false)).collect();
        let following: Vec<_> = words(reparandum.end..self.labels.len()).take(said.len()).collect();
        let repeats = said.is_empty() || repeated_length(&said, &following).is_some();
        if repeats { RepairType::Repetition } else { RepairType::Correction }
    }
}
