//! Choosing where a reparandum begins, or that there is none.

use std::ops::Range;

use yodomi_channel::lstm::Mark;
use yodomi_channel::rerank::{CandidateList, Reranker, softmax};
use yodomi_channel::{bucket, logit};
use yodomi_model::hash::key;
use yodomi_transcript::{Disfluency, Kind, RepairType, Utterance};

use super::VerifierConfig;
use super::text::{Reading, Text};

/// The most deletions that are compared.
const CANDIDATES: usize = 4;
/// How many tokens before the proposed start another may lie.
const REACH: usize = 16;
/// A start is not worth the model's time below this probability, unless a correction is announced.
const UNLIKELY_START: f32 = 0.04;
/// Keeps the logarithm of a probability in bounds.
const FLOOR: f32 = 1e-4;
/// Ids run from the commonest word, and from this one on they are mostly content words.
const FIRST_CONTENT_ID: u32 = 150;
/// The real-valued features of a candidate, which each [`Class`] weighs in its own way.
const SCORES: usize = 8;
pub(super) const DENSE: usize = SCORES * 2 * Class::COUNT;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    /// An editing term says that something is corrected.
    Announced,
    Repetition,
    Other,
}

impl Class {
    const COUNT: usize = 3;
}

/// A deletion from `start` to the repair, or with no start none at all.
struct Candidate {
    start: Option<usize>,
    /// Those features that do not need the language model's scores.
    tagger_log_p: f32,
    proposer_odds: f32,
    similarity: f32,
    /// About -ln P(the deleted words), out of context.
    information: f32,
    indicators: Vec<u32>,
}

/// A proposed reparandum with its rivals. Ranges are of tokens.
pub(super) struct DeletionSite {
    /// Its index among the findings.
    finding: usize,
    pub reparandum: Range<usize>,
    pub interregnum: Range<usize>,
    class: Class,
    is_punctuated: bool,
    /// The log odds of the least certain token of the interregnum, and of the one after it.
    edge_odds: [f32; 2],
    /// The deletions, from the widest, and last of all none.
    candidates: Vec<Candidate>,
    pub readings: Vec<Reading>,
}

impl DeletionSite {
    /// The sites of the reparanda that are not `sure` repetitions. `noise` is the tagger's
    /// probability for each token.
    pub fn all<'a>(
        utterance: &Utterance,
        findings: &[Disfluency],
        noise: &[f32],
        sure: f32,
        text: impl Fn() -> Text<'a>,
    ) -> Vec<Self> {
        let (mut sites, mut known_text) = (Vec::new(), None);
        // No deletion reaches back into the repair before it.
        let mut earliest = 0;
        for (index, found) in findings.iter().enumerate() {
            if found.kind != Kind::Reparandum {
                continue;
            }
            let tokens = utterance.tokens_in(&found.bytes);
            let is_sure = found.repair_type == Some(RepairType::Repetition)
                && noise[tokens.clone()].iter().all(|&p| p > 1.0 - sure)
                && (tokens.start <= earliest || noise[tokens.start - 1] < sure);
            let end = tokens.end;
            if !is_sure {
                let text = known_text.get_or_insert_with(&text);
                sites.push(Self::new(text, findings, index, noise, earliest));
            }
            earliest = end;
        }
        sites
    }

    fn new(
        text: &Text,
        findings: &[Disfluency],
        index: usize,
        noise: &[f32],
        earliest: usize,
    ) -> Self {
        let (found, kinds) = (&findings[index], &text.kinds);
        let reparandum = text.utterance.tokens_in(&found.bytes);
        let is_between =
            |kind: &&Option<Kind>| matches!(kind, Some(Kind::Filler | Kind::EditingTerm));
        let repair = reparandum.end + kinds[reparandum.end..].iter().take_while(is_between).count();
        let interregnum = reparandum.end..repair;
        let class = if kinds[interregnum.clone()].contains(&Some(Kind::EditingTerm)) {
            Class::Announced
        } else if found.repair_type == Some(RepairType::Repetition) {
            Class::Repetition
        } else {
            Class::Other
        };
        let weakest = noise[interregnum.clone()].iter().copied().fold(1.0, f32::min);
        let beyond = noise.get(repair).filter(|_| kinds[repair].is_none()).map_or(0.0, |&p| p);
        let mut site = Self {
            finding: index,
            reparandum,
            interregnum,
            class,
            is_punctuated: text.is_punctuated,
            edge_odds: [weakest, beyond].map(|p| logit(p).clamp(-5.0, 5.0)),
            candidates: Vec::new(),
            readings: Vec::new(),
        };
        let starts = site.starts(text, findings, noise, earliest);
        let proposer_odds = logit(found.p.unwrap_or(0.5));
        let (context, right) = (text.before(starts[0].0), text.from(repair));
        let none = (None, 1.0 - noise[site.reparandum.end - 1]);
        for (start, p) in starts.iter().map(|&(start, p)| (Some(start), p)).chain([none]) {
            let mut left = context.clone();
            let said = (starts[0].0..start.unwrap_or(repair)).filter(|&at| is_said(text, at));
            text.spell(said, &mut left);
            site.readings.push(Reading::new(left, &right));
            let mut candidate = site.candidate(text, start, p);
            candidate.proposer_odds =
                proposer_odds * f32::from(start == Some(site.reparandum.start));
            site.candidates.push(candidate);
        }
        site
    }

    /// The likeliest starts in order, each with the tagger's probability. Marginals rise towards
    /// the interruption point, so P(start = t) ≈ P(t goes) − P(t − 1 goes).
    fn starts(
        &self,
        text: &Text,
        findings: &[Disfluency],
        noise: &[f32],
        earliest: usize,
    ) -> Vec<(usize, f32)> {
        let own = self.reparandum.start;
        let near =
            earliest.max(own.saturating_sub(REACH)).min(own)..self.reparandum.end.min(own + REACH);
        let divides = |token: usize| {
            let at = text.utterance.tokens[token].bytes.start;
            let holds = |found: &Disfluency| found.bytes.start < at && at < found.bytes.end;
            findings.iter().any(|found| found.kind != Kind::Reparandum && holds(found))
        };
        let is_word = |&token: &usize| match text.kinds[token] {
            None | Some(Kind::Reparandum) => !divides(token),
            Some(_) => false,
        };
        let (mut starts, mut below) = (Vec::new(), 0.0);
        for token in near.filter(|token| *token == own || is_word(token)) {
            let p = (noise[token] - below).max(0.0);
            below = noise[token];
            let is_neighbour = self.class == Class::Announced && token.abs_diff(own) == 1;
            if token == own || is_neighbour || p > UNLIKELY_START {
                starts.push((token, p));
            }
        }
        starts.sort_by(|a, b| (b.0 == own).cmp(&(a.0 == own)).then(b.1.total_cmp(&a.1)));
        starts.truncate(CANDIDATES);
        starts.sort_by_key(|&(token, _)| token);
        starts
    }

    fn candidate(&self, text: &Text, start: Option<usize>, tagger_p: f32) -> Candidate {
        let group = self.group() as u32;
        let indicator = |name: u32, value: u32| key(&[name, group, value]);
        let mark = |token| Mark::after(text.utterance, token).map_or(0, |mark| mark as u32 + 1);
        let (end, repair) = (self.reparandum.end, self.interregnum.end);
        let mut candidate = Candidate {
            start,
            tagger_log_p: tagger_p.max(FLOOR).ln(),
            proposer_odds: 0.0,
            similarity: 0.0,
            information: 0.0,
            indicators: Vec::new(),
        };
        let Some(start) = start else {
            let is_filler = |token: usize| text.kinds[token] == Some(Kind::Filler);
            let cue = self.interregnum.clone().filter(|&token| !is_filler(token));
            let fillers = (0..text.kinds.len()).filter(|&token| is_filler(token)).count();
            let last_mark = Mark::after(text.utterance, text.kinds.len() - 1);
            let is_timed = text.utterance.tokens[end - 1].time.is_some();
            candidate.indicators = vec![
                indicator(0, mark(end - 1)),
                indicator(1, key(&cue.map(|token| text.id(token)).collect::<Vec<_>>())),
                indicator(2, self.interregnum.clone().any(is_filler).into()),
                indicator(3, fillers.min(2) as u32),
                indicator(4, is_timed.into()),
                indicator(11, (last_mark == Some(Mark::Question)).into()),
                indicator(12, key(&[mark(end - 1), mark(repair - 1)])),
                indicator(5, (text.id(end - 1) + 1).ilog2()),
                indicator(6, text.utterance.word(end - 1).ends_with('-').into()),
            ];
            return candidate;
        };
        let ids = |tokens: &mut dyn Iterator<Item = usize>| {
            tokens.map(|at| text.id(at)).collect::<Vec<_>>()
        };
        let deleted = ids(&mut (start..end).filter(|&token| is_said(text, token)));
        let following = ids(&mut text.fluent(repair..text.kinds.len()).take(deleted.len() + 3));
        let is_lost = |id: &&u32| **id >= FIRST_CONTENT_ID && !following.contains(id);
        let same_first = deleted.first().is_some_and(|first| following.first() == Some(first));
        let same_last = deleted.last().is_some_and(|last| following.contains(last));
        if let Some((&first, &next)) = deleted.first().zip(following.first()) {
            candidate.similarity = text.model.similarity(first, next);
        }
        let all = ids(&mut (start..repair).filter(|&token| is_said(text, token)));
        // By Zipf's law, an id's probability is about 0.1 over its rank.
        candidate.information = all.iter().map(|&id| (10.0 * (id + 1) as f32).ln()).sum();
        // In quarters, how much of it the repair says again. A plain cue needs less of that.
        let copied =
            4 * deleted.iter().filter(|id| following.contains(id)).count() / deleted.len().max(1);
        let cue_length = (all.len() - deleted.len()).min(2) as u32;
        let shape = [copied as u32, same_first.into(), deleted.len().min(3) as u32, cue_length];
        candidate.indicators = vec![
            indicator(13, key(&shape)),
            indicator(7, bucket(end - start)),
            indicator(8, 2 * u32::from(same_first) + u32::from(same_last)),
            indicator(9, start.checked_sub(1).map_or(9, mark)),
            indicator(10, deleted.iter().filter(is_lost).count().min(3) as u32),
        ];
        candidate
    }

    fn group(&self) -> usize {
        2 * self.class as usize + usize::from(self.is_punctuated)
    }

    pub fn is_announced(&self) -> bool {
        self.class == Class::Announced
    }

    /// The start of each candidate.
    pub fn candidate_starts(&self) -> impl Iterator<Item = Option<usize>> {
        self.candidates.iter().map(|candidate| candidate.start)
    }

    /// The features, once the readings are scored.
    pub fn list(&self) -> CandidateList {
        let mut list = CandidateList::default();
        let undeleted = &self.readings[self.readings.len() - 1];
        for (candidate, reading) in self.candidates.iter().zip(&self.readings) {
            let [weakest, beyond] =
                self.edge_odds.map(|odds| odds * f32::from(candidate.start.is_none()));
            // How much better the words after it fit, and how well the deleted words fitted.
            let gain = reading.right_log_p - undeleted.right_log_p;
            let fit = undeleted.left_log_p - reading.left_log_p + candidate.information;
            let own: [f32; SCORES] = [
                candidate.tagger_log_p,
                candidate.proposer_odds,
                gain.clamp(-15.0, 15.0),
                fit.clamp(-15.0, 15.0),
                candidate.similarity,
                weakest,
                beyond,
                candidate.tagger_log_p.exp(),
            ];
            let mut scores = [0.0; DENSE];
            scores[SCORES * self.group()..][..SCORES].copy_from_slice(&own);
            let part = list.add_part(|indicators| indicators.extend(&candidate.indicators));
            list.add_candidate(&scores, [part]);
        }
        list
    }

    /// Moves, rescores or withdraws the finding.
    pub fn decide(
        &self,
        reranker: &Reranker,
        config: &VerifierConfig,
        utterance: &Utterance,
        findings: &mut Vec<Disfluency>,
    ) {
        let bias = if self.is_punctuated { config.punctuated } else { config.plain };
        let mut totals = reranker.rank(&self.list());
        totals[self.candidates.len() - 1] -= match self.class {
            Class::Announced => bias.announced,
            Class::Repetition => bias.repetition,
            Class::Other => bias.other,
        };
        let shares = softmax(&totals);
        let (start, p) = self.choose(&shares[..shares.len() - 1]);
        let tokens = start..self.reparandum.end;
        let found = &mut findings[self.finding];
        if tokens != self.reparandum && found.repair_type == Some(RepairType::Repetition) {
            found.repair_type = Some(RepairType::Correction);
        }
        (found.bytes, found.p) = (utterance.bytes_of(&tokens), Some(p));

        // An editing term, or a fragment without its hyphen, is one only if the repair is.
        let whole = utterance.bytes_of(&(start..self.interregnum.end));
        let depends = |found: &Disfluency| {
            let is_bare =
                found.kind == Kind::Fragment && !utterance.text[found.bytes.clone()].ends_with('-');
            whole.contains(&found.bytes.start) && (is_bare || found.kind == Kind::EditingTerm)
        };
        let mut later = findings.split_off(self.finding + 1);
        if shares[shares.len() - 1] > f64::from(1.0 - config.withdraw) {
            findings.pop();
            later.retain(|found| !depends(found));
        }
        for dependent in later.iter_mut().filter(|found| depends(found)) {
            dependent.p = dependent.p.map(|own| own.min(p));
        }
        findings.append(&mut later);
    }

    /// A start and its probability. A correction goes whole or not at all, so its probability is
    /// that of exactly those words. Otherwise it is that none of the words is fluent.
    fn choose(&self, shares: &[f64]) -> (usize, f32) {
        let starts = self.candidate_starts().flatten();
        let (start, p) = if self.is_announced() {
            starts.zip(shares.iter().copied()).max_by(|a, b| a.1.total_cmp(&b.1))
        } else {
            let enough = 0.7 * shares.iter().sum::<f64>();
            let sums = shares.iter().scan(0.0, |sum, share| {
                *sum += share;
                Some(*sum)
            });
            starts.zip(sums).find(|&(_, sum)| sum >= enough)
        }
        .unwrap_or((self.reparandum.start, 0.0));
        (start, p as f32)
    }
}

/// Whether a token would stay if its reparandum did.
fn is_said(text: &Text, token: usize) -> bool {
    text.kinds[token] != Some(Kind::Filler) && !text.utterance.word(token).ends_with('-')
}
