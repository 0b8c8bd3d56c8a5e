//! The pipeline's settings, and the usual features of its three CRFs.

use serde::Deserialize;

use crate::error::check;
use crate::{CrfConfig, Error};

pub(super) const MOST_PASSES: usize = 100;

// Each list begins with the paper's features. The rest are conjunctions of them, and word times.
pub(super) const SIMPLE_TEMPLATES: &[&str] = &[
    "word[0] @-2..2",
    "cluster[0] @-2..2",
    "pos[0] @-2..2",
    "word[0] word[1] @-1..0",
    "word[0] word[1] word[2] @-2..0",
    "pos[-1] word[0] pos[1]",
    "word[0] pos[1] pos[2]",
    "pos[-2] pos[-1] word[0]",
    "silence[-1] word[0] silence[0]",
    "word[0] duration[0]",
];
pub(super) const SENTENCE_TEMPLATES: &[&str] = &[
    "word[0] @-2..2",
    "cluster[0] @-2..2",
    "pos[0] @-2..2",
    "pause[0] @-2..2",
    "phrase[0] @-2..2",
    "word[0] word[1] @-1..1",
    "pos[0] pos[1]",
    "pos[0] pos[1] pos[2] @-2..1",
    "word[1] pos[2] pos[3]",
    "word[0] silence[0]",
    "silence[0] word[1]",
    "word[0] duration[0]",
    "removed[0] silence[0] simple[0]",
    "removed[0] word[0]",
    "removed[0] word[1]",
    "removed[0] pos[0] pos[1]",
];
pub(super) const PUNCTUATION_TEMPLATES: &[&str] = &[
    "word[0] @-2..2",
    "cluster[0] @-2..2",
    "pos[0] @-2..2",
    "word[0] word[1]",
    "pos[0] pos[1] pos[2] @-1..0",
    "word[^0] word[^1] class[1]",
    "class[^0] class[^1] class[^2] class[1]",
];

/// A stage of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// The CRF for filled pauses, discourse markers, conjunctions and editing terms.
    Simple,
    /// The CRF for sentence boundaries.
    Sentences,
    /// In its place, the baseline: a sentence ends at every long pause.
    Pauses,
    /// The CRF for commas, full stops and question marks.
    Punctuation,
    /// The repair detector, again and again.
    Complex,
}

/// The settings of a [`Pipeline`](super::Pipeline).
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct HassanConfig {
    /// The stages, as they are run.
    pub order: Vec<Stage>,
    /// A sentence ends where its probability is above this.
    pub threshold: f32,
    /// For the baseline, it ends at a pause longer than this.
    pub pause_seconds: f64,
    /// The most times that the repair detector reads a sentence.
    pub passes: usize,
    /// The CRF of simple disfluencies.
    pub simple: CrfConfig,
    /// The CRF of sentence boundaries.
    pub sentences: CrfConfig,
    /// The CRF of punctuation.
    pub punctuation: CrfConfig,
}

impl Default for HassanConfig {
    fn default() -> Self {
        let (simple, sentences, punctuation) = Default::default();
        let order = vec![Stage::Simple, Stage::Sentences, Stage::Punctuation, Stage::Complex];
        // F is highest where the threshold is half of F.
        Self {
            order,
            threshold: 0.42,
            pause_seconds: 0.5,
            passes: 8,
            simple,
            sentences,
            punctuation,
        }
    }
}

impl HassanConfig {
    /// Checks the settings.
    ///
    /// # Errors
    /// When one is out of range, a template is faulty, or the order does something twice.
    pub fn validate(&self) -> Result<(), Error> {
        check("threshold", self.threshold, [0.0, 1.0])?;
        check("pause-seconds", self.pause_seconds, [0.0, crate::speech::LONG_SILENCE_S])?;
        check("passes", self.passes, [1, MOST_PASSES])?;
        for config in [&self.simple, &self.sentences, &self.punctuation] {
            config.learner(&[])?;
        }
        let jobs: Vec<Stage> = self
            .order
            .iter()
            .map(|&stage| if stage == Stage::Pauses { Stage::Sentences } else { stage })
            .collect();
        if jobs.is_empty() || (1..jobs.len()).any(|at| jobs[..at].contains(&jobs[at])) {
            let cause =
                "order needs at least one stage, none twice, and not both sentences and pauses";
            return Err(Error::Config(cause.into()));
        }
        Ok(())
    }
}
