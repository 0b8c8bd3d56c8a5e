//! The last pass: a language model of written text judges what each deletion would leave.
//!
//! ```text
//! tagger, or fusion ─► each reparandum ─► wider, narrower, none ─► LSTM LM ─► probability
//!                      each run of findings ─► no mark, comma, stop ─► LSTM LM ─► seam
//! ```
//!
//! It runs only where there is a finding, and skips the repetitions that the tagger is sure of.

mod deletion;
mod learning;
mod seam;
mod text;

use serde::{Deserialize, Serialize};
use yodomi_channel::Error;
use yodomi_channel::lstm::LanguageModel;
use yodomi_channel::rerank::{FitConfig, Loss, Reranker};
use yodomi_channel::text::covered;
use yodomi_model::{Detector, Hearing, Input, Labelling, ModelFile};
use yodomi_ops::Precision;
use yodomi_tagger::{Analysis, Tagger};
use yodomi_transcript::{Alternative, Disfluency, Kind, Lang, Utterance};

use self::deletion::DeletionSite;
use self::seam::SeamSite;
use self::text::Text;
use crate::Fusion;

const LANGUAGE_MODEL_PART: &str = "verifier-lm";

/// The settings of a [`Verifier`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct VerifierConfig {
    /// A repetition stands when the tagger gives its edges probabilities this near 0 and 1.
    pub sure: f32,
    /// Words that the tagger finds this likely to be a reparandum are judged, even if it marks none.
    pub propose: f32,
    /// A reparandum is withdrawn when every deletion together is less likely than this.
    pub withdraw: f32,
    /// Added to the log odds of deleting, in text with punctuation. Training data is richer in
    /// mistakes than any real text, so these set the balance, on dev.
    pub punctuated: Bias,
    /// The same for bare words.
    pub plain: Bias,
    /// Added to the log odds of leaving a mark at a seam.
    pub mark_bias: f32,
    /// How the weights are trained.
    pub reranker: FitConfig,
}

/// Log odds for each class of reparandum.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bias {
    /// One with an editing term.
    pub announced: f32,
    /// A repetition without one.
    pub repetition: f32,
    /// Any other.
    pub other: f32,
}

impl Default for VerifierConfig {
    fn default() -> Self {
        let reranker = FitConfig { loss: Loss::Log, l2: 3.0, ..FitConfig::default() };
        let (punctuated, plain) = Default::default();
        Self {
            sure: 0.03,
            propose: 0.43,
            withdraw: 0.25,
            punctuated,
            plain,
            mark_bias: 0.0,
            reranker,
        }
    }
}

/// The system whose findings are judged.
pub enum Proposer {
    /// A tagger alone.
    Tagger(Box<Tagger>),
    /// One that is fused with a channel.
    Fusion(Box<Fusion>),
}

impl Proposer {
    /// Reads the fused system in a model file, or else its tagger.
    ///
    /// # Errors
    /// When it has neither, or a part is damaged.
    pub fn load(file: &ModelFile<'_>, precision: Precision) -> Result<Self, Error> {
        let has = |wanted| file.parts().any(|part| part == wanted);
        Ok(if has(Fusion::NAME) && has(Tagger::NAME) {
            Self::Fusion(Box::new(Fusion::load(file, precision)?))
        } else {
            Self::Tagger(Box::new(Tagger::load(file, Tagger::NAME, precision)?))
        })
    }

    fn detector(&self) -> &dyn Detector {
        match self {
            Self::Tagger(tagger) => &**tagger,
            Self::Fusion(fusion) => &**fusion,
        }
    }

    /// Each input's labels, and the probability that each of its tokens is noise. Those are
    /// left out where nothing is found.
    fn propose(&self, inputs: &[Input<'_>], least: f32) -> Vec<(Labelling, Vec<f32>)> {
        let (tagger, fusion) = match self {
            Self::Tagger(tagger) => (Some(&**tagger), None),
            Self::Fusion(fusion) => (fusion.parts.tagger.as_ref(), Some(fusion)),
        };
        let analyses = tagger.map(|tagger| tagger.analyse(inputs)).unwrap_or_default();
        let proposals = inputs.iter().zip(&analyses).map(|(input, analysis)| {
            let mut labelling = match fusion {
                Some(fusion) => fusion.rerank_analysis(input, analysis),
                None => analysis.labelling(),
            };
            add_near_misses(input.utterance, analysis, least, &mut labelling.disfluencies);
            labelling.disfluencies.sort_by_key(Disfluency::order);
            let is_fluent = labelling.disfluencies.is_empty();
            (labelling, if is_fluent { Vec::new() } else { analysis.noise_probabilities() })
        });
        proposals.collect()
    }
}

/// Adds the reparanda whose words are likelier than `least`, where none has been found.
fn add_near_misses(
    utterance: &Utterance,
    analysis: &Analysis<'_>,
    least: f32,
    findings: &mut Vec<Disfluency>,
) {
    let is_marked = covered(utterance, findings, |kind| kind == Kind::Reparandum);
    let edits = Vec::from_iter(analysis.edit_probabilities().into_iter().map(|p| p > least));
    if edits.iter().zip(&is_marked).all(|(&is_edit, &is_marked)| is_marked || !is_edit) {
        return;
    }
    let is_new = |found: &Disfluency| {
        found.kind == Kind::Reparandum
            && !is_marked[utterance.tokens_in(&found.bytes)].contains(&true)
    };
    findings.extend(analysis.labelling_with(&edits).disfluencies.into_iter().filter(is_new));
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Settings {
    config: VerifierConfig,
    deletions: Reranker,
    seams: Reranker,
}

/// A system whose deletions must leave language behind.
pub struct Verifier {
    proposer: Proposer,
    language_model: LanguageModel,
    settings: Settings,
}

impl Verifier {
    /// The name of this system, and of its own part in a model file.
    pub const NAME: &str = "verifier";

    /// One that knows nothing until it is [fitted](Self::fit).
    ///
    /// # Errors
    /// When a setting is out of range, or the parts do not go together.
    pub fn new(
        config: VerifierConfig,
        proposer: Proposer,
        language_model: LanguageModel,
    ) -> Result<Self, Error> {
        let [deletions, seams] = [(); 2].map(|()| Reranker::new(&[], &[]));
        Self { proposer, language_model, settings: Settings { config, deletions, seams } }.checked()
    }

    fn checked(self) -> Result<Self, Error> {
        let (config, language_model) = (&self.settings.config, self.language_model.config());
        let fault = if !(0.0..0.5).contains(&config.sure) {
            "sure must be at least 0 and below 0.5"
        } else if ![config.propose, config.withdraw].iter().all(|p| (0.0..=1.0).contains(p)) {
            "propose and withdraw must be from 0 to 1"
        } else if !language_model.written || language_model.backward {
            "the language model must be a forward one with written = true"
        } else if self.lang() != Lang::En {
            "a verifier reads only English"
        } else {
            return config.reranker.validate().map(|()| self);
        };
        Err(Error::Config(fault.into()))
    }

    /// Reads a model file.
    ///
    /// # Errors
    /// When a part is missing or damaged.
    pub fn load(file: &ModelFile<'_>, precision: Precision) -> Result<Self, Error> {
        let verifier = Self {
            proposer: Proposer::load(file, precision)?,
            language_model: LanguageModel::load(file, LANGUAGE_MODEL_PART, precision)?,
            settings: file.settings(Self::NAME)?,
        };
        verifier.checked()
    }

    /// Adds its own parts to its proposer's file.
    ///
    /// # Errors
    /// When their settings have no stored form.
    pub fn store(&self, file: &mut ModelFile<'_>) -> Result<(), Error> {
        self.language_model.store(file, LANGUAGE_MODEL_PART)?;
        Ok(file.put_settings(Self::NAME, &self.settings)?)
    }

    /// The doubtful reparanda of a batch, each with its input's index and its scores.
    fn deletion_sites(
        &self,
        inputs: &[Input<'_>],
        proposals: &[(Labelling, Vec<f32>)],
    ) -> Vec<(usize, DeletionSite)> {
        let mut sites = Vec::new();
        for (index, (input, (labelling, noise))) in inputs.iter().zip(proposals).enumerate() {
            let found = &labelling.disfluencies;
            let text = || Text::new(input.utterance, found, &self.language_model);
            let own =
                DeletionSite::all(input.utterance, found, noise, self.settings.config.sure, text);
            sites.extend(own.into_iter().map(|site| (index, site)));
        }
        text::score(&self.language_model, sites.iter_mut().map(|(_, site)| &mut site.readings));
        sites
    }

    fn add_seams(&self, inputs: &[Input<'_>], labellings: &mut [Labelling]) {
        let mut sites = Vec::new();
        for (index, (input, labelling)) in inputs.iter().zip(&*labellings).enumerate() {
            let own = SeamSite::all(input.utterance, &labelling.disfluencies, &self.language_model);
            sites.extend(own.into_iter().map(|site| (index, site)));
        }
        text::score(&self.language_model, sites.iter_mut().map(|(_, site)| &mut site.readings));
        for (index, site) in sites {
            let seam = site.decide(&self.settings.seams, self.settings.config.mark_bias);
            labellings[index].disfluencies[site.finding].seam = Some(seam);
        }
    }
}

impl Detector for Verifier {
    fn lang(&self) -> Lang {
        self.proposer.detector().lang()
    }

    fn detect(&self, inputs: &[Input<'_>]) -> Vec<Labelling> {
        let proposals = self.proposer.propose(inputs, self.settings.config.propose);
        let sites = self.deletion_sites(inputs, &proposals);
        let mut labellings: Vec<_> = proposals.into_iter().map(|(found, _)| found).collect();
        // From the last, so that a withdrawal moves no finding that is still to come.
        for (index, site) in sites.iter().rev() {
            let (utterance, found) =
                (inputs[*index].utterance, &mut labellings[*index].disfluencies);
            site.decide(&self.settings.deletions, &self.settings.config, utterance, found);
        }
        for labelling in &mut labellings {
            labelling.disfluencies.sort_by_key(Disfluency::order);
        }
        self.add_seams(inputs, &mut labellings);
        labellings
    }

    fn alternatives(&self, inputs: &[Input<'_>], count: usize) -> Vec<Vec<Alternative>> {
        self.proposer.detector().alternatives(inputs, count)
    }

    fn hearing(&self) -> Option<&dyn Hearing> {
        self.proposer.detector().hearing()
    }
}
