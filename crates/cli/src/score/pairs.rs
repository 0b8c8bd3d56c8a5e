//! Pairing a shard of the reference with a hypothesis.

use std::borrow::Cow;

use anyhow::{Context, Result, anyhow};
use yodomi_formats::Shard;
use yodomi_score::{Error, Pairing, Points, WordErrors};
use yodomi_transcript::Utterance;

/// Utterances that correspond by position and have the same tokens.
pub(super) struct Pairs<'a> {
    pub reference: Cow<'a, [Utterance]>,
    pub hypothesis: Vec<Utterance>,
    /// Where each stands in the whole reference.
    pub places: Vec<usize>,
    /// With `--align`: the word errors, and each speaker's points.
    pub alignment: Option<(WordErrors, Vec<Points>)>,
}

impl<'a> Pairs<'a> {
    pub fn matched(
        reference: &'a [Utterance],
        given: &[Utterance],
        pairing: Pairing,
        shard: Shard,
        name: &str,
    ) -> Result<Self> {
        let own = shard.of_utterances(reference);
        let (ours, theirs) = match pairing {
            Pairing::Id => (&reference[own.clone()], given),
            Pairing::Order if given.len() == reference.len() => {
                (&reference[own.clone()], &given[own.clone()])
            }
            Pairing::Order => (reference, given),
        };
        let hypothesis =
            yodomi_score::match_up(ours, theirs, pairing).map_err(|cause| match cause {
                Error::Repeated(_) => anyhow!("{name}: {cause}"),
                _ => anyhow!(
                    "{name}: {cause}; to score other words or other utterances, add --align"
                ),
            })?;
        if let extra @ 1.. = given.len().saturating_sub(reference.len()) {
            log::warn!("{name}: utterances not scored, as the reference lacks them: {extra}");
        }
        Ok(Self { reference: ours.into(), hypothesis, places: own.collect(), alignment: None })
    }

    pub fn aligned(
        reference: &'a [Utterance],
        given: &[Utterance],
        shard: Shard,
        name: &str,
    ) -> Result<Self> {
        let mut aligned = yodomi_score::align_up(reference, given, |all| shard.of_count(all))
            .context(name.to_owned())?;
        if let extra @ 1.. = aligned.unscored {
            log::warn!("{name}: speakers not scored, as the reference lacks them: {extra}");
        }
        aligned.skipped.sort_unstable();
        let is_own = |(place, _): &(usize, _)| aligned.skipped.binary_search(place).is_err();
        let (places, hypothesis): (Vec<_>, _) =
            aligned.utterances.into_iter().enumerate().filter(is_own).unzip();
        let reference = match aligned.skipped.is_empty() {
            true => reference.into(),
            false => places.iter().map(|&place| reference[place].clone()).collect(),
        };
        Ok(Self { reference, hypothesis, places, alignment: Some((aligned.words, aligned.points)) })
    }
}
