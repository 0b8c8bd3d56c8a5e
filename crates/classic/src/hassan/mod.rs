//! The pipeline of Hassan et al. (2014), in which each stage works on what the earlier ones left.
//!
//! ```text
//! words ─► simple disfluencies ─► sentences ─► punctuation ─► complex disfluencies ─┐
//!                                                          ▲─── until none is left ─┘
//! ```

mod complex;
mod config;
mod draft;
mod labels;
mod live;
mod phrases;
mod training;

use serde::{Deserialize, Serialize};
use yodomi_model::{Detector, Input, Labelling, ModelFile, tables};
use yodomi_transcript::Lang;

pub use self::config::{HassanConfig, Stage};
use self::draft::Draft;
pub use self::phrases::Phrases;
use crate::labeller::Labeller;
use crate::sheet::Ending;
use crate::speech::{Word, stretches};
use crate::{CrfConfig, Lexicon};

/// The array that holds the repair detector's own model file.
const REPAIRS: (&str, &str) = ("repairs", "model");

/// A stage with what it needs.
#[derive(Clone, Serialize, Deserialize)]
enum Step {
    Simple(Labeller),
    Sentences { crf: Labeller, threshold: f32 },
    Pauses { seconds: f64 },
    Punctuation(Labeller),
    Complex { passes: usize },
}

/// The trained stages, without the repair detector.
#[derive(Serialize, Deserialize)]
pub struct Pipeline {
    lexicon: Lexicon,
    phrases: Option<Phrases>,
    /// In order, each with the settings that its CRF was trained by.
    steps: Vec<(Step, Option<CrfConfig>)>,
}

/// The pipeline, ready to run.
pub struct Hassan {
    pipeline: Pipeline,
    repairs: Option<Box<dyn Detector>>,
}

impl Pipeline {
    /// Reads it from a model file.
    ///
    /// # Errors
    /// When its part is missing or damaged.
    pub fn load(file: &ModelFile<'_>) -> Result<Self, yodomi_model::Error> {
        tables::load_if(file, Hassan::NAME, |Self { lexicon, steps, .. }| {
            lexicon.is_sound() && steps.iter().all(|(step, _)| step.is_sound())
        })
    }

    /// Stores it with the model file of its repair detector, if it has the stage for one.
    ///
    /// # Errors
    /// When it has no stored form.
    pub fn store(
        &self,
        file: &mut ModelFile<'_>,
        repairs: Option<&[u8]>,
    ) -> Result<(), yodomi_model::Error> {
        repairs.inspect(|bytes| file.put_array(REPAIRS.0, REPAIRS.1, bytes));
        tables::store(self, file, Hassan::NAME)
    }

    /// What it knows about words.
    pub fn lexicon(&self) -> &Lexicon {
        &self.lexicon
    }

    fn has(&self, wanted: impl Fn(&Step) -> bool) -> bool {
        self.steps.iter().any(|(step, _)| wanted(step))
    }
}

impl Hassan {
    /// The name of this system, and of its part in a model file.
    pub const NAME: &str = "hassan";

    /// Reads a model file. `load` makes a detector of the model file that lies within it.
    ///
    /// # Errors
    /// When a part is missing or damaged.
    pub fn load(
        file: &ModelFile<'_>,
        load: impl FnOnce(&[u8]) -> Result<Box<dyn Detector>, yodomi_model::Error>,
    ) -> Result<Self, yodomi_model::Error> {
        let pipeline = Pipeline::load(file)?;
        let mut repairs = None;
        if pipeline.has(|step| matches!(step, Step::Complex { .. })) {
            let bytes = file.array::<u8>(REPAIRS.0, REPAIRS.1)?;
            if ModelFile::parse(&bytes)?.system == Self::NAME {
                return Err(yodomi_model::Error::Damaged(
                    "its repair detector is another pipeline".into(),
                ));
            }
            repairs = Some(load(&bytes)?);
        }
        Ok(Self { pipeline, repairs })
    }

    /// Runs every stage on each stretch of `words`, and gives each result with its first word's index.
    /// `waiting` is as for [`Lexicon::sheet`]. `settled` says whether the first words end sentences.
    fn run<'a>(
        &self,
        words: &'a [Word],
        waiting: Option<(Ending, f64)>,
        settled: &[bool],
    ) -> Vec<(usize, Draft<'a>)> {
        let drafts = stretches(words).into_iter().map(|stretch| {
            let waiting = waiting.filter(|_| stretch.end == words.len());
            let mut draft = self.pipeline.draft(&words[stretch.clone()], waiting);
            for (step, _) in &self.pipeline.steps {
                draft.apply(step, self.repairs.as_deref());
                if step.segments() {
                    draft
                        .ends
                        .iter_mut()
                        .zip(settled.iter().skip(stretch.start))
                        .for_each(|(end, &was)| *end = was);
                }
            }
            (stretch.start, draft)
        });
        drafts.collect()
    }
}

impl Step {
    fn is_sound(&self) -> bool {
        match self {
            Step::Simple(crf) => crf.is_sound(labels::Simple::ALL.len()),
            Step::Sentences { crf, .. } => crf.is_sound(2),
            Step::Pauses { .. } => true,
            Step::Punctuation(crf) => crf.is_sound(labels::Mark::ALL.len()),
            Step::Complex { passes } => *passes <= config::MOST_PASSES,
        }
    }

    fn segments(&self) -> bool {
        matches!(self, Step::Sentences { .. } | Step::Pauses { .. })
    }
}

impl Detector for Hassan {
    fn lang(&self) -> Lang {
        self.pipeline.lexicon.lang
    }

    fn detect(&self, inputs: &[Input<'_>]) -> Vec<Labelling> {
        let label = |&input: &Input<'_>| {
            let (words, mut disfluencies, mut ends) = (Word::all(input), Vec::new(), Vec::new());
            for (first, draft) in self.run(&words, None, &[]) {
                ends.extend(draft.pieces().into_iter().map(|piece| first + piece.end - 1));
                disfluencies
                    .extend(draft.spans.into_iter().map(|span| span.place(input.utterance, first)));
            }
            let sentence_ends = self.pipeline.has(Step::segments).then_some(ends);
            Labelling { disfluencies, sentence_ends, ..Labelling::default() }
        };
        inputs.iter().map(label).collect()
    }
}
