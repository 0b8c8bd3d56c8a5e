//! The settings of the second pass.

use serde::{Deserialize, Serialize};
use yodomi_channel::Error;
use yodomi_channel::rerank::FitConfig;

const MAX_PATHS: usize = 1000;

/// How much work the second pass does, and how it is trained.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// The tagger's labels stand when it gives every token a probability this near 0 or 1.
    pub sure: f32,
    /// How many of the tagger's best paths add their edits to the candidates. Its best, and the
    /// tokens above each of several probabilities, always do.
    pub paths: usize,
    /// Whether the tagger's log-posterior of each candidate is a feature, besides its marginals.
    pub posteriors: bool,
    /// How many of the first pass's best candidates go on, besides the tagger's.
    pub shortlist: usize,
    /// The tagger's labels stand in an utterance of more tokens than this.
    pub longest: Option<usize>,
    /// How the weights are trained.
    pub reranker: FitConfig,
}

impl Default for Config {
    fn default() -> Self {
        let reranker = FitConfig::default();
        Self { sure: 0.005, paths: 10, posteriors: true, shortlist: 10, longest: None, reranker }
    }
}

impl Config {
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let Self { sure, paths, shortlist, .. } = *self;
        let fault = if !(0.0..0.5).contains(&sure) {
            format!("sure is {sure}, not at least 0 and below 0.5")
        } else if paths > MAX_PATHS {
            format!("paths is {paths}, but the limit is {MAX_PATHS}")
        } else if shortlist == 0 {
            "shortlist is 0, but must be 1 or more".to_owned()
        } else {
            return self.reranker.validate();
        };
        Err(Error::Config(fault))
    }
}
