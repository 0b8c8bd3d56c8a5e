//! The three detectors of edit words and interruption points in Liu et al. (2005).
//!
//! ```text
//! HMM:     word and repetition LMs × prosody tree ─► interruption points ─► onset rules ─► edits
//! MaxEnt:  features ─► boundary, interruption point or neither ──────────► onset rules ─► edits
//! CRF:     features ─► five states ──────────────────────────────────────────────────────► edits
//! ```

mod conditional;
mod cues;
mod hmm;
mod onset;
mod prosody;
mod tree;

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use yodomi_model::{Detector, Hearing, Input, Labelling, ModelFile, tables};
use yodomi_ops::Matrix;
use yodomi_transcript::{Kind, Lang, Utterance};

use self::cues::Cues;
use self::hmm::HiddenEvents;
pub use self::hmm::HmmConfig;
use self::prosody::Prosody;
pub use self::tree::TreeConfig;
use crate::corpus::{Stretch, count};
use crate::labeller::Labeller;
use crate::sheet::{ABSENT, Column, Ending, Sheet};
use crate::sparse::Structure;
use crate::speech::{Span, Word, stretches};
use crate::{Corpus, CrfConfig, Error, Figures, Lexicon};

/// Which of the three.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// The hidden-event language model.
    Hmm,
    /// The maximum-entropy classifier.
    Maxent,
    /// The conditional random field.
    #[default]
    Crf,
}

/// The settings of a [`Liu`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct LiuConfig {
    /// Which system it is.
    pub method: Method,
    /// The prosody model, which all three use.
    pub prosody: TreeConfig,
    /// The HMM's language models.
    pub hmm: HmmConfig,
    /// The MaxEnt classifier.
    pub maxent: CrfConfig,
    /// The CRF.
    pub crf: CrfConfig,
}

#[derive(Serialize, Deserialize)]
enum Core {
    Hmm(HiddenEvents),
    Maxent(Labeller),
    Crf(Labeller),
}

/// What the three have in common.
#[derive(Serialize, Deserialize)]
struct Sources {
    lexicon: Lexicon,
    prosody: Prosody,
}

/// What they are told about a stretch of words.
struct Evidence<'a> {
    words: &'a [Word],
    sheet: Sheet,
    cues: Cues,
    /// `[words]`: the prosody model's probability of an interruption, if it were as common as none.
    prosody: Vec<Option<f32>>,
}

/// One of Liu et al.'s systems.
#[derive(Serialize, Deserialize)]
pub struct Liu {
    sources: Sources,
    core: Core,
    /// Of the audio that its pitch and energy came from, if it had any.
    sample_rate: Option<u32>,
}

impl Sources {
    fn evidence<'a>(&self, words: &'a [Word]) -> Evidence<'a> {
        let (mut sheet, cues) = (self.lexicon.sheet(words, None), Cues::of(words));
        let prosody = self.prosody.probabilities(words, &self.lexicon.vocabulary);
        sheet.set(Column::Prosody, prosody.iter().map(|p| p.map_or(ABSENT, |p| (10.0 * p) as u32)));
        sheet.set(Column::Repeat, cues.repeats.iter().map(|&length| length as u32));
        sheet.set(Column::Cue, (0..words.len()).map(|at| cues.following(at) as u32));
        Evidence { words, sheet, cues, prosody }
    }

    fn all_evidence<'a>(&self, stretches: &'a [Stretch<'_>]) -> Vec<Evidence<'a>> {
        stretches.par_iter().map(|stretch| self.evidence(&stretch.words)).collect()
    }
}

impl Liu {
    /// The name of this system, and of its part in a model file.
    pub const NAME: &str = "liu";

    /// Learns from `train`; the HMM weighs its three models on `dev`. `sample_rate` is that of the
    /// audio behind any frames in `train`.
    ///
    /// # Errors
    /// When a setting is not valid, or `train` has no reparandum.
    pub fn train(
        config: &LiuConfig,
        lexicon: Lexicon,
        [train, dev]: [&Corpus; 2],
        sample_rate: Option<u32>,
    ) -> Result<Self, Error> {
        if !train.truths.iter().any(|truth| truth.is_edit) {
            return Err(Error::NothingToLearn("reparanda"));
        }
        let prosody = Prosody::train(&config.prosody, &train.stretches(), &lexicon.vocabulary)?;
        let sample_rate = sample_rate.filter(|_| prosody.listens());
        let sources = Sources { lexicon, prosody };
        let learn = |config: &CrfConfig, usual, structure, label: conditional::Labelling| {
            let (mut learner, lessons) = (config.learner(usual)?, train.lessons());
            for (evidence, lesson) in sources.all_evidence(&lessons).iter().zip(&lessons) {
                learner.add(&evidence.sheet.view(Ending::Closed), |row| label(lesson.truths, row));
            }
            Ok::<_, Error>(learner.finish(structure))
        };
        let core = match config.method {
            Method::Hmm => {
                let mut model = HiddenEvents::estimate(
                    &config.hmm,
                    &train.stretches(),
                    &sources.lexicon.vocabulary,
                )?;
                let dev = dev.stretches();
                model.tune(&sources.all_evidence(&dev), &dev, &sources.lexicon.vocabulary);
                Core::Hmm(model)
            }
            Method::Maxent => Core::Maxent(learn(
                &config.maxent,
                conditional::MAXENT_TEMPLATES,
                Structure::Independent,
                conditional::event,
            )?),
            Method::Crf => Core::Crf(learn(
                &config.crf,
                conditional::CRF_TEMPLATES,
                Structure::Chain,
                conditional::state,
            )?),
        };
        Ok(Self { sources, core, sample_rate })
    }

    /// Reads a model file.
    ///
    /// # Errors
    /// When its part is missing or damaged.
    pub fn load(file: &ModelFile<'_>) -> Result<Self, yodomi_model::Error> {
        tables::load_if(
            file,
            Self::NAME,
            |Self { sources: Sources { lexicon, prosody }, core, .. }| {
                let core_is_sound = match core {
                    Core::Hmm(model) => model.is_sound(),
                    Core::Maxent(model) | Core::Crf(model) => {
                        model.is_sound(conditional::MOST_LABELS)
                    }
                };
                core_is_sound && lexicon.is_sound() && prosody.is_sound(&lexicon.vocabulary)
            },
        )
    }

    /// The reparanda, and from MaxEnt whether a sentence ends after each word.
    fn find(&self, evidence: &Evidence<'_>) -> (Vec<Span>, Option<Vec<bool>>) {
        let view = evidence.sheet.view(Ending::Closed);
        match &self.core {
            Core::Hmm(model) => {
                let interruptions = model.interruptions(evidence, &self.sources.lexicon.vocabulary);
                (onset::reparanda(evidence, &interruptions, &[]), None)
            }
            Core::Maxent(model) => {
                let (interruptions, ends) = conditional::events(&model.scores(&view));
                (onset::reparanda(evidence, &interruptions, &ends), Some(ends))
            }
            Core::Crf(model) => (conditional::reparanda(&model.scores(&view)), None),
        }
    }

    /// Its error rates on a corpus, and the prosody model's accuracy on balanced classes.
    pub fn measure(&self, corpus: &Corpus) -> Figures {
        let (mut edits, mut points, mut heard) = (Vec::new(), Vec::new(), Vec::new());
        let stretches = corpus.stretches();
        for (evidence, stretch) in self.sources.all_evidence(&stretches).iter().zip(&stretches) {
            let first = edits.len();
            edits.extend(stretch.truths.iter().map(|truth| (truth.is_edit, false)));
            points.extend(stretch.truths.iter().map(|truth| (truth.is_interrupted, false)));
            for Span { words, .. } in self.find(evidence).0 {
                points[first + words.end - 1].1 = true;
                edits[first..][words].iter_mut().for_each(|(_, found)| *found = true);
            }
            let timed = stretch.truths.iter().zip(&evidence.prosody);
            heard.extend(timed.filter_map(|(truth, p)| Some((truth.is_interrupted, (*p)? > 0.5))));
        }
        let mut figures = vec![
            ("edit word error".into(), count(edits).error_rate()),
            ("interruption point error".into(), count(points).error_rate()),
        ];
        if !heard.is_empty() {
            let recall = |class: bool| {
                count(heard.iter().map(|&(truth, found)| (truth == class, found == class))).recall()
            };
            figures
                .push(("prosody's balanced accuracy".into(), recall(true).midpoint(recall(false))));
        }
        figures
    }
}

impl Detector for Liu {
    fn lang(&self) -> Lang {
        self.sources.lexicon.lang
    }

    /// Finds reparanda by the model, and fillers, fragments and editing terms by their spelling.
    fn detect(&self, inputs: &[Input<'_>]) -> Vec<Labelling> {
        let label = |&input: &Input<'_>| {
            let (words, mut labelling) = (Word::all(input), Labelling::default());
            for stretch in stretches(&words) {
                let evidence = self.sources.evidence(&words[stretch.clone()]);
                let (mut spans, ends) = self.find(&evidence);
                let terms = spans.iter().flat_map(|edit| {
                    let terms = evidence.cues.editing_term_after(edit.words.end - 1);
                    terms.map(|words| {
                        Span::new(Kind::EditingTerm, words, edit.found.p.unwrap_or(1.0))
                    })
                });
                spans.extend(terms.collect::<Vec<_>>());
                spans.extend(evidence.cues.fillers().chain(Span::fragments(evidence.words)));
                labelling.disfluencies.extend(
                    spans.into_iter().map(|span| span.place(input.utterance, stretch.start)),
                );
                if let Some(ends) = ends {
                    let last_words = stretch
                        .clone()
                        .filter(|at| ends[at - stretch.start] || at + 1 == stretch.end);
                    labelling.sentence_ends.get_or_insert_default().extend(last_words);
                }
            }
            labelling
        };
        inputs.iter().map(label).collect()
    }

    fn hearing(&self) -> Option<&dyn Hearing> {
        self.sample_rate.map(|_| self as &dyn Hearing)
    }
}

/// It measures words where their times say they are, and cannot find them itself.
impl Hearing for Liu {
    fn sample_rate(&self) -> u32 {
        self.sample_rate.unwrap_or_default()
    }

    fn attention(&self, input: Input<'_>) -> Matrix {
        Matrix::zeros(input.utterance.tokens.len(), 0)
    }

    /// Spreads the tokens evenly. That only cuts the windows: they get no times, and no prosody.
    fn align(
        &self,
        utterances: &[&Utterance],
        frames: &mut dyn Iterator<Item = Matrix>,
    ) -> Option<Vec<Range<usize>>> {
        let frames: usize = frames.map(|piece| piece.rows()).sum();
        let tokens: usize = utterances.iter().map(|utterance| utterance.tokens.len()).sum();
        (frames >= tokens).then(|| {
            (0..tokens).map(|at| at * frames / tokens..(at + 1) * frames / tokens).collect()
        })
    }
}
