//! Fitting a trained model to a little new data, and changing nothing else about it.

use std::collections::BTreeMap;

use yodomi_corpus::SoftLabel;
use yodomi_features::Settings as FeatureSettings;
use yodomi_fusion::{Fusion, Verifier};
use yodomi_model::{Card, Detector, ModelFile};
use yodomi_ops::Precision;
use yodomi_tagger::{Probabilities, Tagger};
use yodomi_transcript::{Kind, Utterance};

use super::learner::TaggerLearner;
use super::{Settings, sentences};
use crate::checkpoint::Fingerprint;
use crate::data::{self, Set};
use crate::fit::{Evaluation, Learner, fit};
use crate::{Error, Job, Recipe};

/// The value of `system` that asks for it.
pub(crate) const NAME: &str = "fine-tune";
const DEFAULTS: &str = include_str!("fine-tune.toml");
/// How many marks of a kind weigh as much as the start's own view of it.
const START_WORTH: f32 = 50.0;
/// With fewer findings of a kind on dev, the start's calibration is the better guess.
const FEWEST_TO_CALIBRATE: usize = 200;

/// The features that the job's directories must have for their audio, if it fine-tunes a model that listens.
///
/// # Errors
/// When the model to start from is unusable.
pub fn features_needed(recipe: &Recipe, job: &Job) -> Result<Option<FeatureSettings>, Error> {
    if recipe.system()? != NAME {
        return Ok(None);
    }
    let tagger = load(&start_file(recipe, job)?)?;
    Ok(tagger.hearing().map(|ear| FeatureSettings {
        kind: if ear.is_pretrained() {
            yodomi_features::Kind::Wav2vec2
        } else {
            yodomi_features::Kind::Full
        },
        sample_rate: ear.sample_rate(),
    }))
}

fn start_file<'a>(recipe: &Recipe, job: &'a Job) -> Result<ModelFile<'a>, Error> {
    let bytes = job
        .init
        .as_deref()
        .ok_or_else(|| recipe.error("--init must name the model to start from"))?;
    let file = ModelFile::parse(bytes).map_err(Error::Init)?;
    if !file.parts().any(|part| part == Tagger::NAME) {
        let system = &file.system;
        return Err(recipe.error(format!("the model to start from is a \"{system}\", with no tagger; train it from its recipe's file")));
    }
    Ok(file)
}

fn load(file: &ModelFile<'_>) -> Result<Tagger, Error> {
    Tagger::load(file, Tagger::NAME, Precision::default()).map_err(Error::Init)
}

pub(crate) fn train<'a>(recipe: &Recipe, job: &'a Job) -> Result<ModelFile<'a>, Error> {
    let mut file = start_file(recipe, job)?;
    let start = load(&file)?;
    let recipe = &recipe.over(DEFAULTS, start.config())?;
    let settings = Settings::of(recipe, job)?;
    let (mut train, dev) = (open(&job.train, &start)?, open(&job.dev, &start)?);
    let taught = teach(&mut train, &start, &settings.tagger.kinds)?;

    let continued = |start: Tagger| {
        start
            .continued(settings.tagger.clone(), sentences(&train))
            .map_err(|cause| recipe.error(cause))
    };
    let (gains_head, kept) =
        (start.config().kinds != settings.tagger.kinds, continued(load(&file)?)?);
    let mut learner = TaggerLearner {
        tagger: continued(start)?,
        settings: &settings,
        train: &train,
        dev: &dev,
        kinds: &taught,
        pooled: true,
    };
    learner.tagger.params_mut().set_precision(settings.training.precision);
    let before = learner.evaluate()?;
    log::info!("before: {before}");

    let fingerprint = Fingerprint::new(recipe, job, train.iter().chain(&dev));
    fit(
        &mut learner,
        &settings.training,
        &job.output.join(crate::checkpoint::FILE_NAME),
        fingerprint,
    )?;
    // A new output layer has no trained weights to go back to.
    if !gains_head {
        learner.tagger.params_mut().blend(kept.params(), settings.keep_init);
    }
    let after = learner.evaluate()?;
    log::info!("after: {after}");
    if after.score < before.score {
        log::warn!(
            "on dev this model is worse than the one it started from; annotate more, or keep to that one"
        );
    }
    learner.calibrate(FEWEST_TO_CALIBRATE)?;

    file.card = card(&file.card, &settings.card, &train, [before, after]);
    learner.tagger.store(&mut file, Tagger::NAME).map_err(|cause| recipe.error(cause))?;
    let is_unusable = match file.system.as_str() {
        Fusion::NAME => Fusion::load(&file, Precision::Int8).is_err(),
        Verifier::NAME => Verifier::load(&file, Precision::Int8).is_err(),
        _ => false,
    };
    if is_unusable {
        log::warn!(
            "the reranker of the model to start from does not suit these kinds, and is not used"
        );
        file.system = Tagger::NAME.into();
    }
    Ok(file)
}

/// Annotated directories, without the utterances that this model would never be given.
fn open(paths: &[std::path::PathBuf], start: &Tagger) -> Result<Vec<Set>, Error> {
    let mut sets = Set::open_all(paths, start.hearing().is_some())?;
    for set in &mut sets {
        let all = set.data.utterances.len();
        set.data.utterances.retain(|utterance| utterance.lang == Some(start.lang()));
        let (foreign, lang) = (all - set.data.utterances.len(), start.lang().code());
        if 2 * foreign > all {
            return Err(Error::file(
                &set.path,
                format!("most of it is not in the language of the model to start from, {lang}"),
            ));
        } else if foreign > 0 {
            log::info!(
                "{}: utterances left out, as their language is not {lang}: {foreign}",
                set.name()
            );
        }
        set.check_features(start.hearing().is_some_and(|ear| ear.is_pretrained()))?;
    }
    let wanted = start.hearing().map(|ear| ear.sample_rate());
    match (wanted, data::sample_rate(sets.iter())?) {
        (Some(wanted), Some(rate)) if wanted != rate => Err(Error::file(
            &paths[0],
            format!("the model to start from needs features made with --sample-rate {wanted}"),
        )),
        _ => Ok(sets),
    }
}

/// Turns the annotations into soft labels, and returns the `kinds` that somebody has marked.
///
/// A soft label fixes a word's kind and leaves the repair open, which few people mark. A kind that a
/// set never marks is not absent from it, so there the start's own probabilities are the targets.
/// They fade as marks grow many; a few would only teach the model that the kind is rare.
/// A set that marks nothing at all is fluent text.
fn teach(sets: &mut [Set], start: &Tagger, kinds: &[Kind]) -> Result<Vec<Kind>, Error> {
    let mut taught = Vec::new();
    for set in sets {
        let spans = || set.data.utterances.iter().flat_map(|utterance| &utterance.disfluencies);
        let counts = Kind::ALL.map(|kind| spans().filter(|span| span.kind == kind).count());
        let mut is_marked = counts.map(|count| count > 0);
        let mut kept = counts.map(|count| START_WORTH / (START_WORTH + count as f32));
        let is_fluent = !is_marked.contains(&true);
        if is_fluent {
            log::info!("{}: it marks nothing, so it is learnt as fluent", set.name());
            for &kind in kinds.iter().filter(|kind| kind.is_noise()) {
                (is_marked[kind as usize], kept[kind as usize]) = (true, 0.0);
            }
        }
        let listed = |marked: bool| -> Vec<&str> {
            let all = Kind::ALL.into_iter().filter(|&kind| {
                is_marked[kind as usize] == marked && kinds.contains(&kind) != marked
            });
            all.map(Kind::name).collect()
        };
        if let kinds @ [_, ..] = &listed(false)[..] {
            log::info!(
                "{}: it marks no {}, so the model keeps its own view of those",
                set.name(),
                kinds.join(", ")
            );
        }
        if let kinds @ [_, ..] = &listed(true)[..] {
            log::warn!(
                "{}: this model does not find {}, so those marks are not learnt",
                set.name(),
                kinds.join(", ")
            );
        }
        let own: Vec<_> = kinds.iter().filter(|&&kind| is_marked[kind as usize]).collect();
        if own.is_empty() {
            return Err(Error::file(&set.path, "it marks nothing that this model finds"));
        }
        taught.extend(own);
        let soft = set.map_batches(|inputs| {
            let analyses = inputs.iter().zip(start.analyse(inputs));
            let labels = analyses.map(|(input, analysis)| {
                (
                    input.utterance.id.clone(),
                    targets(input.utterance, analysis.probabilities(), kept),
                )
            });
            labels.collect()
        })?;
        set.data.soft = soft.into_iter().collect();
    }
    taught.sort();
    taught.dedup();
    Ok(taught)
}

/// `kept` is the share of the start's probabilities, `words`, that stays where nothing is marked.
fn targets(
    utterance: &Utterance,
    mut words: Vec<Probabilities>,
    kept: Probabilities,
) -> Vec<SoftLabel> {
    for word in &mut words {
        word.iter_mut().zip(kept).for_each(|(p, kept)| *p *= kept);
    }
    // Spans come longest first. A word has one kind, besides being in a reparandum.
    for span in &utterance.disfluencies {
        for word in &mut words[utterance.tokens_in(&span.bytes)] {
            if span.kind != Kind::Reparandum {
                *word = Kind::ALL
                    .map(|kind| if kind == Kind::Reparandum { word[kind as usize] } else { 0.0 });
            }
            word[span.kind as usize] = 1.0;
        }
    }
    let labels = words.iter().enumerate().flat_map(|(token, word)| {
        Kind::ALL.into_iter().zip(*word).map(move |(kind, p)| SoftLabel { token, kind, p })
    });
    labels.filter(|label| label.p >= 0.01).collect()
}

/// The start's terms bind the result, whatever the user adds.
fn card(start: &Card, own: &Card, train: &[Set], [before, after]: [Evaluation; 2]) -> Card {
    let or = |own: &str, default: String| if own.is_empty() { default } else { own.to_owned() };
    let names: Vec<_> = train.iter().map(Set::name).collect();
    let mut scores: BTreeMap<_, _> =
        before.for_card().map(|(name, f1)| (name + " at the start", f1)).collect();
    scores.extend(after.for_card().chain(own.scores.clone()));
    Card {
        description: or(
            &own.description,
            format!("Fine-tuned. {}", start.description.trim_start_matches("Fine-tuned. ")),
        ),
        data: format!("{}; fine-tuned on {}", start.data, or(&own.data, names.join(", "))),
        licence: [&*start.licence, &*own.licence]
            .into_iter()
            .filter(|terms| !terms.is_empty())
            .collect::<Vec<_>>()
            .join("; and "),
        scores,
    }
}
