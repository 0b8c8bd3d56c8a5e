//! The reranked system: making, training, storing and running it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use yodomi_channel::rerank::Reranker;
use yodomi_channel::text::Sentence;
use yodomi_channel::{ChannelModel, Decider, Error, Judged, Oracle, windows};
use yodomi_model::{Detector, Hearing, Input, Labelling, ModelFile};
use yodomi_ops::Precision;
use yodomi_tagger::{Analysis, Tagger};
use yodomi_transcript::{Alternative, Lang};

use crate::opinion::{Opinion, is_doubtful};
use crate::{Config, Scorer, Trial};

/// Ample for the few indicators of the second pass.
const SLOTS: usize = 1 << 12;

/// The trained models that a [`Fusion`] is made of.
pub struct Parts {
    /// Proposes candidates, and ranks them first.
    pub channel: ChannelModel,
    /// Each scores the fluent words of every candidate.
    pub language_models: Vec<Scorer>,
    /// Finds the other kinds, adds candidates and scores all of them.
    pub tagger: Option<Tagger>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Settings {
    pub config: Config,
    /// The names of their parts.
    language_models: Vec<String>,
    pub reranker: Reranker,
    decider: Decider,
}

/// The noisy channel model, reranked with LSTM language models, a tagger or both.
pub struct Fusion {
    pub(crate) parts: Parts,
    pub(crate) settings: Settings,
    /// `[language models][the channel's ids]`
    pub(crate) language_model_ids: Vec<Vec<u32>>,
}

impl Fusion {
    /// The name of this system, and of its own part in a model file.
    pub const NAME: &str = "fusion";

    /// A system that follows the first pass until it is [fitted](Self::fit).
    ///
    /// # Errors
    /// When a setting is out of range, or the parts do not go together.
    pub fn new(config: Config, parts: Parts) -> Result<Self, Error> {
        let language_models = parts
            .language_models
            .iter()
            .enumerate()
            .map(|(index, model)| model.part(index))
            .collect();
        let (reranker, decider) = (Reranker::new(&[1.0], &[]), Decider::default());
        Self::assemble(Settings { config, language_models, reranker, decider }, parts)
    }

    fn assemble(settings: Settings, parts: Parts) -> Result<Self, Error> {
        settings.config.validate()?;
        let lexicon = parts.channel.lexicon();
        if let Some(tagger) = &parts.tagger {
            if tagger.lang() != parts.channel.lang() {
                return Err(Error::Config(
                    "the tagger and the channel know different languages".into(),
                ));
            }
            let kind = tagger.config().edit_kind();
            if lexicon.kind() != kind || !tagger.config().kinds.contains(&kind) {
                return Err(Error::Config(
                    "the tagger and the channel must both find reparanda, or else fragments".into(),
                ));
            }
            if tagger.dictionary().map(|d| d.checksum())
                != lexicon.dictionary().map(|d| d.checksum())
            {
                return Err(Error::Config(
                    "the tagger and the channel must have the same dictionary, or none".into(),
                ));
            }
        }
        let words = lexicon.vocabulary();
        let translate = |model: &Scorer| {
            (0..words.size() as u32).map(|id| model.vocabulary().id(words.word(id))).collect()
        };
        let language_model_ids = parts.language_models.iter().map(translate).collect();
        Ok(Self { parts, settings, language_model_ids })
    }

    /// Reads a model file. Its tagger, if it has one, is the part [`Tagger::NAME`].
    ///
    /// # Errors
    /// When a part is missing or damaged.
    pub fn load(file: &ModelFile<'_>, precision: Precision) -> Result<Self, Error> {
        let settings: Settings = file.settings(Self::NAME)?;
        let language_model = |part: &String| Scorer::load(file, part, precision);
        let has_tagger = file.parts().any(|part| part == Tagger::NAME);
        let parts = Parts {
            channel: ChannelModel::load(file, ChannelModel::NAME)?,
            language_models: settings
                .language_models
                .iter()
                .map(language_model)
                .collect::<Result<_, _>>()?,
            tagger: has_tagger.then(|| Tagger::load(file, Tagger::NAME, precision)).transpose()?,
        };
        Self::assemble(settings, parts)
    }

    /// Stores it with all its parts.
    ///
    /// # Errors
    /// When their settings have no stored form.
    pub fn store(&self, file: &mut ModelFile<'_>) -> Result<(), Error> {
        self.parts.channel.store(file, ChannelModel::NAME)?;
        for (model, part) in self.parts.language_models.iter().zip(&self.settings.language_models) {
            model.store(file, part)?;
        }
        if let Some(tagger) = &self.parts.tagger {
            tagger.store(file, Tagger::NAME)?;
        }
        Ok(file.put_settings(Self::NAME, &self.settings)?)
    }

    /// What there is to rerank in a batch of annotated inputs.
    pub fn trials(&self, inputs: &[Input<'_>]) -> Vec<Trial> {
        let mut trials = Vec::new();
        self.each_doubtful(inputs, |input, sentence, opinion| {
            let Input { utterance, .. } = input;
            let gold = sentence.flags(
                utterance,
                &utterance.disfluencies,
                self.parts.channel.lexicon().kind(),
            );
            for window in windows::for_training(&gold) {
                if self.sure_opinion(opinion.as_ref(), &window).is_none() {
                    let (candidates, list, names) =
                        self.shortlist(&sentence.symbols, &window, opinion.as_ref());
                    trials.push(Trial { candidates, list, names, gold: gold[window].to_vec() });
                }
            }
            Labelling::default()
        });
        trials
    }

    /// Learns the weights from `train`, which no part may have been trained on, and calibrates
    /// them on `dev`.
    ///
    /// # Errors
    /// When `train` has nothing to learn from.
    pub fn fit(&mut self, train: Vec<Trial>, dev: Vec<Trial>) -> Result<(), Error> {
        let Some(trial) = train.iter().find(|trial| trial.gold.contains(&true)) else {
            return Err(Error::NothingToLearn(self.parts.channel.lexicon().kind()));
        };
        let names = trial.names.clone();
        let examples: Vec<_> =
            train.into_iter().map(|t| t.candidates.example(t.list, &t.gold)).collect();
        log::info!("train: {}", Oracle::of(&examples));
        let start: Vec<f32> = (0..names.len()).map(|score| f32::from(score == 0)).collect();
        let reranker = Reranker::fit(&examples, &start, SLOTS, &self.settings.config.reranker);
        for (name, weight) in names.iter().zip(reranker.score_weights()) {
            log::info!("weight of {name}: {weight:.3}");
        }
        let judge = |t: Trial| Judged {
            totals: reranker.rank(&t.list),
            candidates: t.candidates,
            gold: t.gold,
        };
        (self.settings.decider, _) = Decider::fit(&dev.into_iter().map(judge).collect::<Vec<_>>());
        self.settings.reranker = reranker;
        Ok(())
    }

    fn sure_opinion<'a>(
        &self,
        opinion: Option<&'a Opinion<'a>>,
        window: &Range<usize>,
    ) -> Option<&'a Opinion<'a>> {
        opinion.filter(|opinion| opinion.is_sure(window, self.settings.config.sure))
    }

    /// Labels each input by the tagger if that is sure of all of it, and else by `rerank`.
    fn each_doubtful(
        &self,
        inputs: &[Input<'_>],
        mut rerank: impl FnMut(&Input<'_>, &Sentence, Option<Opinion<'_>>) -> Labelling,
    ) -> Vec<Labelling> {
        let lexicon = self.parts.channel.lexicon();
        let Some(tagger) = &self.parts.tagger else {
            let label = |input: &Input<'_>| {
                let hesitations = lexicon.hesitations(input.utterance);
                let mut labelling =
                    rerank(input, &Sentence::new(lexicon, input.utterance, &hesitations), None);
                labelling.disfluencies.extend(hesitations);
                labelling
            };
            return inputs.iter().map(label).collect();
        };
        let label = |(input, analysis)| self.if_doubtful(input, analysis, &mut rerank);
        inputs.iter().zip(&tagger.analyse(inputs)).map(label).collect()
    }

    fn if_doubtful(
        &self,
        input: &Input<'_>,
        analysis: &Analysis<'_>,
        mut rerank: impl FnMut(&Input<'_>, &Sentence, Option<Opinion<'_>>) -> Labelling,
    ) -> Labelling {
        let (labelling, marginals) = (analysis.labelling(), analysis.edit_probabilities());
        let Config { sure, longest, .. } = self.settings.config;
        if longest.is_some_and(|longest| marginals.len() > longest)
            || !marginals.iter().any(|&p| is_doubtful(p, sure))
        {
            return labelling;
        }
        let lexicon = self.parts.channel.lexicon();
        let sentence = Sentence::new(lexicon, input.utterance, &labelling.disfluencies);
        let opinion = Opinion::new(analysis, labelling, &marginals, input.utterance, &sentence);
        rerank(input, &sentence, Some(opinion))
    }

    /// The labels of an input that its tagger has analysed.
    pub(crate) fn rerank_analysis(&self, input: &Input<'_>, analysis: &Analysis<'_>) -> Labelling {
        self.if_doubtful(input, analysis, |input, sentence, opinion| {
            self.rerank(input, sentence, opinion)
        })
    }

    fn rerank(
        &self,
        input: &Input<'_>,
        sentence: &Sentence,
        opinion: Option<Opinion<'_>>,
    ) -> Labelling {
        let Settings { reranker, decider, .. } = &self.settings;
        let chosen = windows::decide(sentence.symbols.len(), |window| {
            if let Some(opinion) = self.sure_opinion(opinion.as_ref(), &window) {
                return opinion.edits(&window);
            }
            let (candidates, list, _) =
                self.shortlist(&sentence.symbols, &window, opinion.as_ref());
            let mut totals = reranker.rank(&list);
            if let Some(opinion) = &opinion {
                opinion.veto(&window, &candidates.analyses, self.settings.config.sure, &mut totals);
            }
            decider.choose(&candidates, &totals, window)
        });
        let Some(opinion) = opinion else {
            let kind = self.parts.channel.lexicon().kind();
            let spans = chosen.iter().flat_map(|edit| sentence.spans(input.utterance, edit, kind));
            return Labelling { disfluencies: spans.collect(), ..Labelling::default() };
        };
        opinion.conclude(&chosen)
    }
}

impl Detector for Fusion {
    fn lang(&self) -> Lang {
        self.parts.channel.lang()
    }

    fn detect(&self, inputs: &[Input<'_>]) -> Vec<Labelling> {
        self.each_doubtful(inputs, |input, sentence, opinion| self.rerank(input, sentence, opinion))
    }

    fn alternatives(&self, inputs: &[Input<'_>], count: usize) -> Vec<Vec<Alternative>> {
        self.n_best(inputs, count)
    }

    fn hearing(&self) -> Option<&dyn Hearing> {
        self.parts.tagger.as_ref()?.hearing()
    }
}
