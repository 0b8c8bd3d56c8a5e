//! Training the stages in their order, each on what the earlier ones make of the training data.

use rayon::prelude::*;
use yodomi_score::Counts;

use super::config::{PUNCTUATION_TEMPLATES, SENTENCE_TEMPLATES, SIMPLE_TEMPLATES};
use super::draft::Draft;
use super::labels::{Mark, Simple};
use super::{HassanConfig, Phrases, Pipeline, Stage, Step};
use crate::corpus::{Stretch, Truth, count};
use crate::labeller::Labeller;
use crate::lexicon::CUT_WORDS;
use crate::sparse::Structure;
use crate::{Corpus, CrfConfig, Error, Figures, Lexicon};

type Lesson<'a> = (Draft<'a>, &'a [Truth]);

impl Pipeline {
    /// Trains the stages of `config`. It takes over those that `earlier` begins with in the same way,
    /// which must have had the same lexicon.
    ///
    /// # Errors
    /// When a setting is not valid, or the corpus is empty.
    pub fn train(
        config: &HassanConfig,
        lexicon: Lexicon,
        phrases: Option<Phrases>,
        corpus: &Corpus,
        earlier: Option<Pipeline>,
    ) -> Result<Self, Error> {
        config.validate()?;
        if corpus.words.is_empty() {
            return Err(Error::NothingToLearn("words"));
        }
        let mut earlier = earlier
            .filter(|earlier| earlier.phrases == phrases)
            .map(|earlier| earlier.steps.into_iter());
        let mut pipeline = Self { lexicon, phrases, steps: Vec::new() };
        let stretches = corpus.lessons();
        // They are made when the first CRF needs them, and have been through `applied` steps.
        let (mut lessons, mut applied) = (None, 0);
        for &stage in &config.order {
            let old = earlier.as_mut().and_then(Iterator::next);
            let mut crf = |settings: &CrfConfig, usual, label: fn(&Lesson<'_>, usize) -> u8| {
                let same = old
                    .as_ref()
                    .filter(|(step, own)| step.stage() == stage && own.as_ref() == Some(settings));
                if let Some(crf) = same.and_then(|(step, _)| step.crf()) {
                    return Ok::<_, Error>((crf.clone(), Some(settings.clone())));
                }
                let lessons = lessons.get_or_insert_with(|| pipeline.lessons(&stretches));
                pipeline.steps[applied..].iter().for_each(|(step, _)| rehearse(lessons, step));
                applied = pipeline.steps.len();
                let mut learner = settings.learner(usual)?;
                for lesson in lessons.iter() {
                    for view in lesson.0.views(stage).flat_map(|view| view.cut(CUT_WORDS)) {
                        learner.add(&view, |row| label(lesson, row));
                    }
                }
                log::info!("stage {stage:?}");
                Ok((learner.finish(Structure::Chain), Some(settings.clone())))
            };
            let (step, settings) = match stage {
                Stage::Simple => {
                    let (crf, settings) =
                        crf(&config.simple, SIMPLE_TEMPLATES, |(_, truths), at| {
                            Simple::of(&truths[at]) as u8
                        })?;
                    (Step::Simple(crf), settings)
                }
                Stage::Sentences => {
                    let (crf, settings) =
                        crf(&config.sentences, SENTENCE_TEMPLATES, |(_, truths), at| {
                            truths[at].ends_sentence.into()
                        })?;
                    (Step::Sentences { crf, threshold: config.threshold }, settings)
                }
                Stage::Punctuation => {
                    let (crf, settings) =
                        crf(&config.punctuation, PUNCTUATION_TEMPLATES, |(draft, truths), at| {
                            Mark::of(truths, &draft.removed, at) as u8
                        })?;
                    (Step::Punctuation(crf), settings)
                }
                Stage::Pauses => (Step::Pauses { seconds: config.pause_seconds }, None),
                Stage::Complex => (Step::Complex { passes: config.passes }, None),
            };
            if old.is_none_or(|(old, own)| old.stage() != stage || own != settings) {
                earlier = None;
            }
            pipeline.steps.push((step, settings));
        }
        Ok(pipeline)
    }

    fn lessons<'a>(&self, stretches: &'a [Stretch<'_>]) -> Vec<Lesson<'a>> {
        stretches
            .par_iter()
            .map(|stretch| (self.draft(&stretch.words, None), stretch.truths))
            .collect()
    }

    /// The scores of the stages that come before the repair detector.
    pub fn measure(&self, corpus: &Corpus) -> Figures {
        let (stretches, mut figures) = (corpus.stretches(), self.lexicon.measure(corpus));
        let mut lessons = self.lessons(&stretches);
        for (step, _) in self.steps.iter().take_while(|(step, _)| step.stage() != Stage::Complex) {
            rehearse(&mut lessons, step);
            let words = || {
                lessons.iter().flat_map(|(draft, truths)| {
                    (0..truths.len()).map(move |at| (draft, *truths, at))
                })
            };
            match step.stage() {
                Stage::Simple => {
                    let pairs = || {
                        words()
                            .map(|(draft, truths, at)| [Simple::of(&truths[at]), draft.simple[at]])
                    };
                    let mut all = Counts::default();
                    for class in Simple::ALL.into_iter().filter(|class| class.is_disfluency()) {
                        let counts = count(pairs().map(|pair| pair.map(|own| own == class).into()));
                        log::info!("{class:?}: F {:.1}, {counts:?}", 100.0 * counts.f1());
                        all += counts;
                    }
                    let of_any_class =
                        count(pairs().map(|pair| pair.map(Simple::is_disfluency).into()));
                    let agreement = count(pairs().map(|[truth, found]| (true, truth == found)));
                    figures.push(("simple disfluency F1".into(), of_any_class.f1()));
                    figures.push(("simple disfluency F1 with the class".into(), all.f1()));
                    figures.push(("simple disfluency accuracy".into(), agreement.recall()));
                }
                Stage::Punctuation => {
                    for (name, mark) in
                        [("comma F1", Mark::Comma), ("question mark F1", Mark::Question)]
                    {
                        let pairs = words().map(|(draft, truths, at)| {
                            [Mark::of(truths, &draft.removed, at), draft.marks[at]]
                        });
                        figures.push((
                            name.into(),
                            count(pairs.map(|pair| pair.map(|own| own == mark).into())).f1(),
                        ));
                    }
                }
                _ => {
                    let pairs = words().map(|(draft, truths, at)| {
                        (truths[at].ends_sentence, draft.ends[at] || at + 1 == truths.len())
                    });
                    figures.push(("sentence boundary F1".into(), count(pairs).f1()));
                }
            }
        }
        figures
    }
}

/// Runs a step on annotated words. The repair detector has probably been trained on them, so the
/// annotation stands in for it.
fn rehearse(lessons: &mut [Lesson<'_>], step: &Step) {
    lessons.par_iter_mut().for_each(|(draft, truths)| {
        if step.stage() == Stage::Complex {
            draft
                .removed
                .iter_mut()
                .zip(*truths)
                .for_each(|(removed, truth)| *removed |= truth.is_edit);
        }
        draft.apply(step, None);
    });
}

impl Step {
    fn stage(&self) -> Stage {
        match self {
            Self::Simple(_) => Stage::Simple,
            Self::Sentences { .. } => Stage::Sentences,
            Self::Pauses { .. } => Stage::Pauses,
            Self::Punctuation(_) => Stage::Punctuation,
            Self::Complex { .. } => Stage::Complex,
        }
    }

    fn crf(&self) -> Option<&Labeller> {
        match self {
            Self::Simple(crf) | Self::Sentences { crf, .. } | Self::Punctuation(crf) => Some(crf),
            Self::Pauses { .. } | Self::Complex { .. } => None,
        }
    }
}
