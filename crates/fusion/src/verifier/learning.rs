//! Fitting the verifier's weights.

use yodomi_channel::Error;
use yodomi_channel::lstm::Mark;
use yodomi_channel::rerank::{CandidateList, Example, Outcome, Reranker};
use yodomi_channel::text::covered;
use yodomi_model::Input;
use yodomi_transcript::{Disfluency, Kind, SeamMark, Utterance};

use super::deletion::{self, DeletionSite};
use super::seam::{self, SeamSite};
use super::{Verifier, text};

const DELETION_SLOTS: usize = 1 << 12;
const SEAM_SLOTS: usize = 1 << 15;

impl Verifier {
    /// The choices of deletion in a batch of annotated inputs, which no part may have learnt from.
    pub fn deletion_examples(&self, inputs: &[Input<'_>]) -> Vec<Example> {
        let proposals = self.proposer.propose(inputs, self.settings.config.propose);
        let sites = self.deletion_sites(inputs, &proposals);
        let examples = sites.into_iter().map(|(index, site)| {
            let right =
                right_start(&site, inputs[index].utterance, &proposals[index].0.disfluencies);
            example(site.list(), site.candidate_starts().map(|start| start == right))
        });
        examples.collect()
    }

    /// The choices of punctuation in annotated utterances, each beside an editor's clean version.
    /// A pair whose fluent words are not as many teaches nothing.
    pub fn seam_examples(&self, pairs: &[(Utterance, Utterance)]) -> Vec<Example> {
        let mut sites = Vec::new();
        for (verbatim, edited) in pairs {
            let is_noise = covered(verbatim, &verbatim.disfluencies, Kind::is_noise);
            let fluent_before =
                |token: usize| is_noise[..token].iter().filter(|&&noise| !noise).count();
            if fluent_before(is_noise.len()) != edited.tokens.len() {
                continue;
            }
            for site in SeamSite::all(verbatim, &verbatim.disfluencies, &self.language_model) {
                let right = match Mark::after(edited, fluent_before(site.tokens.start) - 1) {
                    None => SeamMark::None,
                    Some(Mark::Stop | Mark::Question) => SeamMark::Stop,
                    Some(_) => SeamMark::Comma,
                };
                if !site.readings.is_empty() && site.marks().any(|mark| mark == right) {
                    sites.push((site, right));
                }
            }
        }
        text::score(&self.language_model, sites.iter_mut().map(|(site, _)| &mut site.readings));
        let examples = sites
            .iter()
            .map(|(site, right)| example(site.list(), site.marks().map(|mark| mark == *right)));
        examples.collect()
    }

    /// Learns the weights.
    ///
    /// # Errors
    /// When there are no examples of one of the two choices.
    pub fn fit(&mut self, deletions: &[Example], seams: &[Example]) -> Result<(), Error> {
        if deletions.is_empty() {
            return Err(Error::NothingToLearn(Kind::Reparandum));
        }
        if seams.is_empty() {
            return Err(Error::Config(
                "no pair in parts.seams has a filler between punctuation".into(),
            ));
        }
        log::info!("{} deletions and {} seams", deletions.len(), seams.len());
        let config = &self.settings.config.reranker;
        self.settings.deletions =
            Reranker::fit(deletions, &[0.0; deletion::DENSE], DELETION_SLOTS, config);
        self.settings.seams = Reranker::fit(seams, &[0.0; seam::DENSE], SEAM_SLOTS, config);
        Ok(())
    }
}

fn example(list: CandidateList, are_right: impl Iterator<Item = bool>) -> Example {
    let outcomes = are_right.map(|is_right| Outcome { proposed: 1, correct: is_right.into() });
    Example { list, outcomes: outcomes.collect(), gold: 1 }
}

/// The widest deletion that takes no fluent word. That of a correction must also leave nothing
/// of the slip or the cue behind; if none does, it is right to delete nothing.
fn right_start(
    site: &DeletionSite,
    utterance: &Utterance,
    findings: &[Disfluency],
) -> Option<usize> {
    let may_go = covered(utterance, &utterance.disfluencies, |_| true);
    let is_edit = |kind| matches!(kind, Kind::Reparandum | Kind::Fragment);
    let is_reparandum = covered(utterance, &utterance.disfluencies, is_edit);
    let must_go =
        covered(utterance, &utterance.disfluencies, |kind| kind.is_noise() && kind != Kind::Filler);
    let is_found = covered(utterance, findings, Kind::is_noise);
    let (own, repair) = (site.reparandum.start, site.interregnum.end);
    let is_left_behind = |token: usize| {
        let is_deleted_otherwise = is_found[token] && !(own..repair).contains(&token);
        must_go[token] && !is_deleted_otherwise
    };
    site.candidate_starts().flatten().find(|&start| {
        let mut neighbours =
            start.checked_sub(1).into_iter().chain((repair < may_go.len()).then_some(repair));
        is_reparandum[start]
            && may_go[start..repair].iter().all(|&goes| goes)
            && !(site.is_announced() && neighbours.any(is_left_behind))
    })
}
