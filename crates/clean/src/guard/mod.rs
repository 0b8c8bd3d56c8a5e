//! Dropping the findings that would lose meaning. The guards never find anything themselves.

pub(crate) mod doubt;
mod english;
mod japanese;
mod prose;
mod sequence;

use std::ops::Range;

use yodomi_transcript::{Disfluency, Kind, Lang, Utterance};

use crate::lexicon::{Line, is_link};
use crate::passage::Passage;

/// How far a guard looks for the end of a run of words, in tokens.
const REACH: usize = 32;
/// A reparandum this likely is reported even if the text cannot prove it.
const SURE: f32 = 0.92;

/// What the guards say of a finding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Sound,
    /// In speech it is usually a repair, but the same words can be meant.
    Unproven,
    LosesMeaning,
}

/// Drops the findings of a model that would lose meaning if they were deleted: units and acronyms
/// taken for fillers, repeated digits, a negation that the repair lacks, and the like.
/// A person's marks stay. The disfluencies must be in their documented order.
pub fn guard(utterance: &mut Utterance) {
    let mut stays = are_reported(utterance).into_iter();
    utterance.disfluencies.retain(|_| stays.next() == Some(true));
}

/// Applies [`guard`] to a document. In running speech, a speaker's utterances that
/// [continue](Utterance::continues) each other are judged together, as they were labelled.
pub fn guard_all(utterances: &mut [Utterance], is_running: bool) {
    if !is_running {
        return utterances.iter_mut().for_each(guard);
    }
    let mut by_speaker: Vec<_> = utterances.iter_mut().filter(|u| !u.tokens.is_empty()).collect();
    by_speaker.sort_by(|a, b| a.speaker.cmp(&b.speaker));
    for parts in by_speaker.chunk_by_mut(|earlier, later| later.continues(earlier)) {
        let passage = Passage::of(&parts.iter().map(|part| &**part).collect::<Vec<_>>());
        let stays = are_reported(&passage.joined);
        let mut stays = passage.findings.iter().map(|&index| stays[index]);
        for part in parts {
            part.disfluencies.retain(|_| stays.next() == Some(true));
        }
    }
}

/// Whether each disfluency stays.
fn are_reported(utterance: &Utterance) -> Vec<bool> {
    let is_reported = |(found, verdict): (&Disfluency, Verdict)| match verdict {
        Verdict::Sound => true,
        Verdict::Unproven => found.kind == Kind::Reparandum && found.p >= Some(SURE),
        Verdict::LosesMeaning => false,
    };
    let all = &utterance.disfluencies;
    let mut stays: Vec<bool> = all.iter().zip(judge(utterance)).map(is_reported).collect();
    // An editing term is one only inside a repair.
    let mut repair_end = None;
    for (found, stays) in all.iter().zip(&mut stays) {
        let tokens = utterance.tokens_in(&found.bytes);
        let is_inside = repair_end.is_some_and(|end| tokens.start <= end);
        *stays &= found.kind != Kind::EditingTerm || found.p.is_none() || is_inside;
        if *stays && (is_inside || is_repaired(found)) {
            repair_end = repair_end.max(Some(tokens.end));
        }
    }
    stays
}

/// Whether a model's repair is in words that a fluent speaker could have meant. Cleaning keeps it,
/// however sure the model is. `asides` has the kind of each token of a filler, editing term or the like.
pub(crate) fn may_be_meant(line: Line<'_>, found: &Disfluency, asides: &[Option<Kind>]) -> bool {
    let tokens = line.0.tokens_in(&found.bytes);
    is_repaired(found)
        && found.p.is_some()
        && !tokens.is_empty()
        && line.0.lang != Some(Lang::Ja)
        && english::may_be_meant(&Finding::new(line, found, tokens, asides))
}

pub(crate) fn is_repaired(found: &Disfluency) -> bool {
    matches!(found.kind, Kind::Reparandum | Kind::Fragment)
}

/// The verdict on each disfluency.
fn judge(utterance: &Utterance) -> Vec<Verdict> {
    if utterance.disfluencies.is_empty() {
        return Vec::new();
    }
    let line = Line(utterance);
    // A unit such as "mm" is no interregnum, so the asides are judged before the repairs.
    let mut asides = vec![None; line.len()];
    let mut verdicts = vec![Verdict::Sound; utterance.disfluencies.len()];
    for is_repair in [false, true] {
        for (found, verdict) in utterance.disfluencies.iter().zip(&mut verdicts) {
            if is_repair != is_repaired(found) {
                continue;
            }
            let tokens = utterance.tokens_in(&found.bytes);
            if found.bytes.is_empty() || tokens.is_empty() {
                continue;
            }
            if found.p.is_some() {
                *verdict = Finding::new(line, found, tokens.clone(), &asides).verdict();
            }
            if *verdict == Verdict::Sound && !is_repair {
                asides[tokens].fill(Some(found.kind));
            }
        }
    }
    verdicts
}

/// A finding in its context. Ranges are of tokens.
struct Finding<'a> {
    line: Line<'a>,
    found: &'a Disfluency,
    tokens: Range<usize>,
    /// The fillers and editing terms that follow it.
    interregnum: Range<usize>,
    has_editing_term: bool,
    /// Whether it is a repair in what reads as edited English.
    is_in_prose: bool,
    /// Where its repair is to be looked for; empty for a kind that has none.
    repair: Range<usize>,
}

impl<'a> Finding<'a> {
    fn new(
        line: Line<'a>,
        found: &'a Disfluency,
        tokens: Range<usize>,
        asides: &[Option<Kind>],
    ) -> Self {
        let is_repaired = is_repaired(found);
        let following = asides[tokens.end..].iter().take(REACH);
        let start = tokens.end + following.take_while(|kind| is_repaired && kind.is_some()).count();
        let marked_end = found.repair.as_ref().map_or(0, |repair| line.0.tokens_in(repair).end);
        let end = marked_end.max(start + tokens.len() + 1).min(line.len());
        // What a later sentence says replaces nothing.
        let end = (start + 1..end).find(|&index| line.follows_stop(index)).unwrap_or(end);
        Self {
            line,
            found,
            has_editing_term: asides[tokens.end..start].contains(&Some(Kind::EditingTerm)),
            is_in_prose: is_repaired
                && line.0.lang != Some(Lang::Ja)
                && prose::is_edited(line, &tokens, asides),
            interregnum: tokens.end..start,
            repair: start..if is_repaired { end } else { start },
            tokens,
        }
    }

    fn verdict(&self) -> Verdict {
        if self.loses(is_link) || sequence::loses_number(self) || sequence::loses_letter(self) {
            return Verdict::LosesMeaning;
        }
        match self.line.0.lang {
            Some(Lang::Ja) if japanese::loses_meaning(self) => Verdict::LosesMeaning,
            Some(Lang::Ja) => Verdict::Sound,
            _ if english::loses_meaning(self) => Verdict::LosesMeaning,
            _ if english::may_be_meant(self) => Verdict::Unproven,
            _ => Verdict::Sound,
        }
    }

    fn words(&self, tokens: &Range<usize>) -> impl Iterator<Item = &'a str> {
        let line = self.line;
        tokens.clone().map(move |index| line.word(index))
    }

    fn first(&self) -> &'a str {
        self.line.word(self.tokens.start)
    }

    fn last(&self) -> &'a str {
        self.line.word(self.tokens.end - 1)
    }

    /// The word before it.
    fn previous(&self) -> &'a str {
        self.line.before(self.tokens.start, 1)
    }

    /// The word after it and its interregnum.
    fn next(&self) -> &'a str {
        self.line.word(self.repair.start)
    }

    /// Whether it holds a word of some class, and its repair holds none.
    fn loses(&self, is_of_class: impl Fn(&str) -> bool) -> bool {
        self.words(&self.tokens).any(&is_of_class) && !self.words(&self.repair).any(&is_of_class)
    }
}
