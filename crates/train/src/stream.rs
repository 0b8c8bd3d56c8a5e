//! Training the live tagger.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rand::Rng;
use rayon::prelude::*;
use serde::Deserialize;
use yodomi_model::{Card, ModelFile};
use yodomi_ops::{Gradients, Params, Precision, Random};
use yodomi_score::Counts;
use yodomi_stream::network::{Augmentation, Config, Lesson};
use yodomi_stream::{Event, Label, LiveTagger, Session, Word};
use yodomi_transcript::{Kind, Utterance, normal_form};

use crate::checkpoint::Fingerprint;
use crate::data::{self, Set};
use crate::fit::{Evaluation, Learner, fit};
use crate::{Error, Job, Options, Recipe, batches};

/// A passage stops growing at a random number of words up to this.
const LONGEST_PASSAGE: usize = 120;
const DEV_LOOKAHEADS: [usize; 2] = [2, 8];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    card: Card,
    training: Options,
    augmentation: Augmentation,
    stream: Config,
}

pub(crate) fn train(recipe: &Recipe, job: &Job) -> Result<ModelFile<'static>, Error> {
    let Settings { mut card, training, augmentation, stream: config } = recipe.settings()?;
    training.validate().map_err(|cause| recipe.error(cause))?;
    let (train, dev) = (Set::open_all(&job.train, false)?, Set::open_all(&job.dev, false)?);
    let load = |bytes| LiveTagger::load(&ModelFile::parse(bytes)?, Precision::F32);
    let start = job.init.as_deref().map(load).transpose().map_err(Error::Init)?;
    let lessons: Vec<Vec<Lesson<'_>>> = train.iter().map(lessons).collect();
    let (lang, all) = (data::language(&train), lessons.iter().flatten());
    let tagger = LiveTagger::new(config, lang, all, start.as_ref(), training.seed)
        .map_err(|cause| recipe.error(cause))?;

    let fingerprint = Fingerprint::new(recipe, job, train.iter().chain(&dev));
    let (options, train, dev) = (&training, &train[..], &dev[..]);
    let mut learner = LiveLearner { tagger, recipe, options, augmentation, train, lessons, dev };
    let checkpoint = job.output.join(crate::checkpoint::FILE_NAME);
    let best = fit(&mut learner, options, &checkpoint, fingerprint)?;
    card.scores.extend(best.for_card());
    learner.stored(card)
}

fn lessons(set: &Set) -> Vec<Lesson<'_>> {
    let utterances = set.data.utterances.par_iter();
    utterances.map(|u| Lesson::new(u, set.data.pos_of(u).unwrap_or_default())).collect()
}

fn is_same_voice(a: &Utterance, b: &Utterance) -> bool {
    (&a.speaker, &a.recording) == (&b.speaker, &b.recording)
}

/// Consecutive utterances of one training set.
struct Passage {
    set: usize,
    utterances: Range<usize>,
    tokens: usize,
}

struct LiveLearner<'a> {
    tagger: LiveTagger,
    recipe: &'a Recipe,
    options: &'a Options,
    augmentation: Augmentation,
    train: &'a [Set],
    /// For each utterance of each training set.
    lessons: Vec<Vec<Lesson<'a>>>,
    dev: &'a [Set],
}

impl LiveLearner<'_> {
    fn stored(&self, card: Card) -> Result<ModelFile<'static>, Error> {
        let mut file = ModelFile::new(LiveTagger::NAME, card);
        self.tagger.store(&mut file).map_err(|cause| self.recipe.error(cause))?;
        Ok(file)
    }
}

impl Learner for LiveLearner<'_> {
    type Batch = Vec<Passage>;

    fn params(&self) -> &Params {
        self.tagger.params()
    }

    fn params_mut(&mut self) -> &mut Params {
        self.tagger.params_mut()
    }

    fn plan(&self, random: &mut Random) -> Vec<Vec<Passage>> {
        let mut passages: Vec<Passage> = Vec::new();
        for (set, Set { data, .. }) in self.train.iter().enumerate() {
            let mut wanted = 0;
            for (index, utterance) in data.utterances.iter().enumerate() {
                let tokens = utterance.tokens.len();
                let open = passages.last_mut().filter(|passage| {
                    passage.tokens < wanted && is_same_voice(&data.utterances[index - 1], utterance)
                });
                if let Some(passage) = open {
                    (passage.utterances.end, passage.tokens) = (index + 1, passage.tokens + tokens);
                } else {
                    passages.push(Passage { set, utterances: index..index + 1, tokens });
                    wanted = random.random_range(0..=LONGEST_PASSAGE);
                }
            }
        }
        batches::by_length(passages, self.options, random, |passage| passage.tokens)
    }

    fn learn(
        &self,
        batch: &Vec<Passage>,
        seed: u64,
        gradients: &mut Gradients,
    ) -> Result<(f64, usize), Error> {
        let lessons = |passage: &Passage| &self.lessons[passage.set][passage.utterances.clone()];
        let passages: Vec<_> = batch.iter().map(lessons).collect();
        Ok(self.tagger.learn(&passages, &self.augmentation, seed, gradients))
    }

    /// Streams the dev sets through the model as it would be stored.
    fn evaluate(&self) -> Result<Evaluation, Error> {
        let tagger = LiveTagger::load(&self.stored(Card::default())?, Precision::Int8);
        let tagger = Arc::new(tagger.map_err(|cause| self.recipe.error(cause))?);
        let mut figures = BTreeMap::new();
        for (set, lookahead) in self.dev.iter().flat_map(|set| DEV_LOOKAHEADS.map(|n| (set, n))) {
            let mut options =
                yodomi_stream::Options { lookahead, guards: false, ..Default::default() };
            options.clean.threshold = 0.43;
            let mut counts = [Counts::default(); 2];
            for utterances in set.data.utterances.chunk_by(is_same_voice) {
                Session::new(vec![tagger.clone()], options.clone())
                    .and_then(|session| replay(session, utterances, &mut counts))
                    .map_err(|cause| Error::file(&set.path, cause))?;
            }
            for (name, counts) in ["reparandum", "boundary"].into_iter().zip(counts) {
                let name = format!("{} lookahead {lookahead} {name}", set.name());
                figures.insert(name, 100.0 * counts.f1());
            }
        }
        Ok(Evaluation {
            score: figures.values().sum::<f64>() / figures.len().max(1) as f64,
            figures,
        })
    }
}

/// Streams one speaker's words without case or punctuation, and counts edits and sentence ends.
fn replay(
    mut session: Session,
    utterances: &[Utterance],
    [edits, boundaries]: &mut [Counts; 2],
) -> Result<(), yodomi_stream::Error> {
    let (mut is_edit, mut is_last) = (Vec::new(), Vec::new());
    for utterance in utterances {
        let labels = Label::of_spans(utterance, &utterance.disfluencies);
        for (index, (token, label)) in utterance.tokens.iter().zip(labels).enumerate() {
            session.push(Word::new(normal_form(utterance.word(index))).at(token.time))?;
            // A word has one kind, and a filler or fragment keeps its own inside a reparandum.
            let has_own =
                label.other.is_some_and(|f| matches!(f.kind, Kind::Filler | Kind::Fragment));
            is_edit.push(label.reparandum.is_some() && !has_own);
            is_last.push(index + 1 == utterance.tokens.len());
        }
    }
    session.flush();
    edits.reference += is_edit.iter().filter(|&&is_edit| is_edit).count();
    boundaries.reference += utterances.len();
    for event in session.events() {
        let (counts, is_right) = match event {
            Event::Word(word) if word.kind == Some(Kind::Reparandum) => {
                (&mut *edits, is_edit[word.index as usize])
            }
            Event::Sentence(sentence) => (&mut *boundaries, is_last[sentence.last as usize]),
            _ => continue,
        };
        *counts += Counts { reference: 0, hypothesis: 1, correct: is_right.into() };
    }
    Ok(())
}
