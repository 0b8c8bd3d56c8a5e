//! One pass that says of each finding whether it is safe to remove, and if not, why.
//!
//! The models tell a repair from fluent words. What stands here are the invariants that must hold
//! even when they err.

mod english;
mod finding;
mod japanese;
mod sequence;

use yodomi_transcript::{Disfluency, Keep, Kind, Lang, Utterance};

use self::finding::Finding;
use crate::CleanOptions;
use crate::lexicon::{Line, is_link};
use crate::passage::Passage;

/// How far back, in bytes, inline code may have begun.
const CODE_REACH: usize = 200;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Safe,
    Keep(Keep),
    /// It is no disfluency at all, but a unit, a name or the like.
    Withdraw,
}

/// Gives each of a model's findings its [`keep`](Disfluency::keep), and withdraws those that are
/// plainly words, such as the "mm" of "8 mm". A person's marks are always safe.
/// The disfluencies must be in their documented order.
pub fn judge(utterance: &mut Utterance) {
    let verdicts = verdicts(utterance);
    record(utterance, &mut verdicts.into_iter());
}

/// Applies [`judge`] to a document. In running speech, a speaker's utterances that
/// [continue](Utterance::continues) each other are judged together, as they were labelled.
pub fn judge_all(utterances: &mut [Utterance], is_running: bool) {
    if !is_running {
        return utterances.iter_mut().for_each(judge);
    }
    let mut by_speaker: Vec<_> = utterances.iter_mut().filter(|u| !u.tokens.is_empty()).collect();
    by_speaker.sort_by(|a, b| a.speaker.cmp(&b.speaker));
    for parts in by_speaker.chunk_by_mut(|earlier, later| later.continues(earlier)) {
        let passage = Passage::of(&parts.iter().map(|part| &**part).collect::<Vec<_>>());
        let verdicts = verdicts(&passage.joined);
        let mut verdicts = passage.findings.iter().map(|&index| verdicts[index]);
        parts.iter_mut().for_each(|part| record(part, &mut verdicts));
    }
}

fn record(utterance: &mut Utterance, verdicts: &mut impl Iterator<Item = Verdict>) {
    utterance.disfluencies.retain_mut(|found| {
        let verdict = verdicts.next();
        found.keep = if let Some(Verdict::Keep(reason)) = verdict { Some(reason) } else { None };
        verdict != Some(Verdict::Withdraw)
    });
}

pub(crate) fn is_repaired(found: &Disfluency) -> bool {
    matches!(found.kind, Kind::Reparandum | Kind::Fragment)
}

/// The verdict on each disfluency.
fn verdicts(utterance: &Utterance) -> Vec<Verdict> {
    let (line, all) = (Line(utterance), &utterance.disfluencies);
    let mut verdicts = vec![Verdict::Safe; all.len()];
    let mut asides = vec![None; if all.is_empty() { 0 } else { line.len() }];
    // A unit such as "mm" is no interregnum, so the asides are judged before the repairs.
    for is_repair in [false, true] {
        for (found, verdict) in all.iter().zip(&mut verdicts) {
            let tokens = utterance.tokens_in(&found.bytes);
            if is_repair != is_repaired(found) || found.bytes.is_empty() || tokens.is_empty() {
                continue;
            }
            if found.p.is_some() {
                *verdict = on(&Finding::new(line, found, tokens.clone(), &asides));
            }
            if *verdict != Verdict::Withdraw && !is_repair {
                asides[tokens].fill(Some(found.kind));
            }
        }
    }
    follow_repairs(utterance, &mut verdicts);
    verdicts
}

fn on(finding: &Finding) -> Verdict {
    let own = match finding.line.0.lang {
        Some(Lang::Ja) => japanese::verdict(finding),
        Some(Lang::En) | None => english::verdict(finding),
    };
    let is_doubtful = finding.found.p < Some(CleanOptions::DEFAULT_THRESHOLD);
    match own {
        Verdict::Withdraw => own,
        _ if is_in_link(finding) => Verdict::Keep(Keep::Link),
        _ if is_in_code(finding) => Verdict::Keep(Keep::Code),
        _ if sequence::loses_number(finding) => Verdict::Keep(Keep::Number),
        _ if sequence::loses_letter(finding) => Verdict::Keep(Keep::Spelling),
        Verdict::Safe if is_doubtful => Verdict::Keep(Keep::Doubt),
        _ => own,
    }
}

/// A repair goes whole or not at all: an editing term shares the verdict on its reparandum, and
/// nothing is kept inside a reparandum that goes.
fn follow_repairs(utterance: &Utterance, verdicts: &mut [Verdict]) {
    // The verdict on the latest repair, and where its reparandum and its interregnum end.
    let mut open: Option<(Verdict, usize, usize)> = None;
    for (found, verdict) in utterance.disfluencies.iter().zip(verdicts) {
        let tokens = utterance.tokens_in(&found.bytes);
        open = open.filter(|&(.., end)| tokens.start <= end);
        match open {
            _ if found.p.is_none() || *verdict == Verdict::Withdraw => {}
            Some((Verdict::Safe, end, _)) if tokens.end <= end => *verdict = Verdict::Safe,
            Some((repair, ..)) if found.kind == Kind::EditingTerm => *verdict = repair,
            None if found.kind == Kind::EditingTerm => *verdict = Verdict::Withdraw,
            _ => {}
        }
        open = match open {
            _ if *verdict == Verdict::Withdraw => open,
            Some((repair, own, end)) if tokens.end <= own || !is_repaired(found) => {
                Some((repair, own, end.max(tokens.end)))
            }
            _ => is_repaired(found).then_some((*verdict, tokens.end, tokens.end)),
        };
    }
}

/// A link that nothing replaces, or a part of a path.
fn is_in_link(finding: &Finding) -> bool {
    let Finding { line, tokens, .. } = finding;
    let is_separator = |c| matches!(c, '/' | '\\' | '=');
    let is_part = line.gap(tokens.start).ends_with(is_separator)
        || line.gap(tokens.end).starts_with(is_separator);
    is_part || finding.loses(is_link)
}

/// Between Markdown's backticks.
fn is_in_code(finding: &Finding) -> bool {
    let before = &finding.line.0.text[..finding.found.bytes.start];
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(CODE_REACH))..];
    near.matches('`').count() % 2 == 1
}
