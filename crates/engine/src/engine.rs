//! Labelling utterances: from passages to windows to the model, and back.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;
use yodomi_model::{Detector, Input};
use yodomi_ops::Matrix;
use yodomi_transcript::{Disfluency, Interval, Kind, Lang, Utterance};

use crate::alternatives::{Lists, Ranked};
use crate::passage::Passage;
use crate::placing::{Place, place};
use crate::sound::{time_of, within};
use crate::window::{self, Window};
use crate::{Error, Model, Sound};

const JUDGED_TOGETHER: usize = 256;

/// How utterances are labelled.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Whether they are pieces of running speech, such as subtitles, and not independent lines.
    /// Then a speaker's consecutive utterances are read together.
    pub running: bool,
    /// Whether each finding gets a verdict, which keeps those that would lose meaning.
    /// Without it, the labels are the model's own.
    pub guards: bool,
    /// About how many tokens the model sees at once. It changes the speed, never the result.
    pub batch_tokens: usize,
    /// How many [alternative analyses](Utterance::alternatives) to list. They get no verdict.
    pub n_best: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { running: false, guards: true, batch_tokens: 512, n_best: 0 }
    }
}

/// A model for each language.
pub struct Engine {
    models: Vec<Model>,
    #[cfg(feature = "listen")]
    pub(crate) listener: Option<std::sync::Arc<yodomi_listen::Listener>>,
}

/// What a window found in its core, in its passage's token numbers.
#[derive(Default)]
struct Found {
    spans: Vec<Span>,
    times: Vec<Interval>,
    sentence_ends: Option<Vec<usize>>,
    alternatives: Vec<Ranked>,
}

struct Span {
    disfluency: Disfluency,
    tokens: Range<usize>,
    repair: Option<Range<usize>>,
}

impl Engine {
    /// An engine that gives each utterance to the first of `models` that knows its language.
    pub fn new(models: Vec<Model>) -> Self {
        Self {
            models,
            #[cfg(feature = "listen")]
            listener: None,
        }
    }

    /// The model for a language.
    pub fn model_for(&self, lang: Option<Lang>) -> Option<&Model> {
        self.models.iter().find(|model| Some(model.lang()) == lang)
    }

    /// The sample rate at which the utterances' models hear audio; `None` if none of them does.
    ///
    /// # Errors
    /// When a model cannot be loaded, or two hear at different rates.
    pub fn sample_rate(&self, utterances: &[Utterance]) -> Result<Option<u32>, Error> {
        let mut rate = None;
        for (model, _) in self.assign(utterances) {
            let own = model.detector()?.hearing().map(|ear| ear.sample_rate());
            if rate.zip(own).is_some_and(|(rate, own)| rate != own) {
                let cause = "it hears at another sample rate than the other model; label each language separately".into();
                return Err(Error::Audio { name: model.name().to_owned(), cause });
            }
            rate = rate.or(own);
        }
        Ok(rate)
    }

    /// Whether any of the utterances' models hears a pretrained encoder.
    #[cfg(feature = "audio")]
    pub(crate) fn hears_pretrained(&self, utterances: &[Utterance]) -> bool {
        let mut ears =
            self.assign(utterances).filter_map(|(model, _)| model.detector().ok()?.hearing());
        ears.any(|ear| ear.is_pretrained())
    }

    /// Each model that is needed, with the indices of its utterances.
    fn assign(&self, utterances: &[Utterance]) -> impl Iterator<Item = (&Model, Vec<usize>)> {
        let assigned = [Lang::En, Lang::Ja].into_iter().filter_map(move |lang| {
            let is_chosen = |&index: &usize| {
                utterances[index].lang == Some(lang) && !utterances[index].tokens.is_empty()
            };
            Some((
                self.model_for(Some(lang))?,
                (0..utterances.len()).filter(is_chosen).collect::<Vec<_>>(),
            ))
        });
        assigned.filter(|(_, chosen)| !chosen.is_empty())
    }

    /// Replaces the utterances' disfluencies by those that the models find. With `sound`, tokens
    /// that have no time get one from the attention. A language without a model gets none.
    ///
    /// # Errors
    /// When a model cannot be loaded, or the audio is unreadable or does not fit the utterances.
    pub fn label(
        &self,
        utterances: &mut [Utterance],
        sound: Option<&dyn Sound>,
        options: &Options,
    ) -> Result<(), Error> {
        for utterance in utterances.iter_mut() {
            utterance.disfluencies.clear();
            utterance.alternatives.clear();
        }
        let running = options.running && !sound.is_some_and(Sound::is_segmented);
        for (model, chosen) in self.assign(utterances).collect::<Vec<_>>() {
            let detector = model.detector()?;
            let places = sound
                .zip(detector.hearing())
                .map(|(sound, ear)| place(utterances, sound, ear, running))
                .transpose()?;
            let passages = Passage::all(utterances, &chosen, running);
            let windows: Vec<(&Passage, Window)> = (passages.iter())
                .flat_map(|passage| {
                    windows_of(passage, places.as_deref())
                        .into_iter()
                        .map(move |window| (passage, window))
                })
                .collect();

            let found = detect_all(detector, utterances, sound, &windows, options)?;
            if options.n_best > 0 && found.iter().all(|found| found.alternatives.is_empty()) {
                log::warn!(
                    "{}: this system ranks no analyses, so it gives no n-best list",
                    model.name()
                );
            }
            let mut spans = found.iter().flat_map(|found| &found.spans);
            if spans.any(|span| span.disfluency.p.is_some_and(f32::is_nan)) {
                let cause = yodomi_model::Error::Damaged("its scores are not numbers".into());
                return Err(Error::Model { name: model.name().into(), cause });
            }
            let (mut seam, mut lists) = (Seam::default(), Lists::default());
            for ((passage, window), found) in windows.iter().zip(found) {
                lists.add(utterances, passage, window, &found.alternatives);
                seam.apply(utterances, passage, window, found);
            }
            lists.apply(utterances, options.n_best);
        }
        utterances.iter_mut().for_each(Utterance::sort_disfluencies);
        if options.guards {
            // Running speech is judged across utterances, and independent lines in any order.
            let together = if running { usize::MAX } else { JUDGED_TOGETHER };
            let groups = utterances.par_chunks_mut(together);
            groups.for_each(|group| yodomi_clean::judge_all(group, running));
        }
        utterances.iter_mut().for_each(add_times);
        Ok(())
    }
}

fn windows_of(passage: &Passage, places: Option<&[Place]>) -> Vec<Window> {
    let Some(places) = places else { return window::of_text(passage.len) };
    let mut times = Vec::new();
    for (utterance, tokens) in passage.split(0..passage.len) {
        match &places[utterance] {
            Place::Unheard => return window::of_text(passage.len),
            Place::Whole(time) => {
                return vec![Window { core: tokens.clone(), tokens, time: Some(*time) }];
            }
            Place::Tokens(more) => times.extend(more),
        }
    }
    window::of_speech(&times)
}

/// What each window finds. Windows of like length go together, so that every step of a recurrence
/// has enough rows for a fast product.
fn detect_all(
    detector: &dyn Detector,
    utterances: &[Utterance],
    sound: Option<&dyn Sound>,
    windows: &[(&Passage, Window)],
    options: &Options,
) -> Result<Vec<Found>, Error> {
    let length = |index: usize| windows[index].1.tokens.len();
    let mut order: Vec<usize> = (0..windows.len()).collect();
    // A batch of nothing but short windows would hold too much audio at once.
    if sound.is_none() {
        order.sort_by_key(|&index| Reverse(length(index)));
    }
    let mut filled = 0;
    let batches: Vec<&[usize]> = (order.chunk_by(|&index, _| {
        filled = if filled < options.batch_tokens { filled } else { 0 } + length(index);
        filled < options.batch_tokens
    }))
    .collect();
    let in_batch = |batch: &&[usize]| {
        let batch: Vec<_> = batch.iter().map(|&index| &windows[index]).collect();
        detect(detector, utterances, sound, &batch, options.n_best)
    };
    let found: Vec<Vec<Found>> =
        batches.par_iter().with_max_len(1).map(in_batch).collect::<Result<_, _>>()?;
    let mut found: Vec<_> = order.iter().zip(found.into_iter().flatten()).collect();
    found.sort_unstable_by_key(|&(&index, _)| index);
    Ok(found.into_iter().map(|(_, found)| found).collect())
}

fn detect(
    detector: &dyn Detector,
    utterances: &[Utterance],
    sound: Option<&dyn Sound>,
    batch: &[&(&Passage, Window)],
    n_best: usize,
) -> Result<Vec<Found>, Error> {
    let excerpt = |(passage, window): &&(&Passage, Window)| match passage.only() {
        Some(index) if window.tokens.len() == passage.len => Cow::Borrowed(&utterances[index]),
        _ => Cow::Owned(passage.excerpt(utterances, window.tokens.clone())),
    };
    let listen = |(passage, window): &&(&Passage, Window)| {
        let Some((sound, time)) = sound.zip(window.time) else { return Ok(None) };
        let utterance = &utterances[passage.locate(window.core.start).0];
        let Some(time) = sound.extent(utterance)?.map(|extent| within(time, extent)) else {
            return Ok(None);
        };
        Ok(Some((sound.frames(utterance, time)?, time.start)))
    };
    let mut excerpts: Vec<Cow<'_, Utterance>> = batch.iter().map(excerpt).collect();
    let heard: Vec<Option<(Matrix, f64)>> =
        batch.iter().map(listen).collect::<Result<_, Error>>()?;
    for (excerpt, heard) in excerpts.iter_mut().zip(&heard) {
        if let Some((frames, start)) = heard {
            excerpt.to_mut().time = Some(time_of(&(0..frames.rows()), *start));
        }
    }
    let inputs: Vec<Input<'_>> = excerpts
        .iter()
        .zip(&heard)
        .map(|(utterance, heard)| Input {
            utterance,
            frames: heard.as_ref().map(|(frames, _)| frames),
        })
        .collect();

    let lists = if n_best > 0 { detector.alternatives(&inputs, n_best) } else { Vec::new() };
    let mut lists = lists.into_iter();
    let labellings =
        detector.detect(&inputs).into_iter().zip(batch).zip(excerpts.iter().zip(&heard));
    let found = labellings.map(|((labelling, (_, window)), (excerpt, heard))| {
        let first = window.tokens.start;
        let numbered = |bytes: &Range<usize>| {
            let tokens = excerpt.tokens_in(bytes);
            first + tokens.start..first + tokens.end
        };
        let spans = (labelling.disfluencies.into_iter()).map(|disfluency| Span {
            tokens: numbered(&disfluency.bytes),
            repair: disfluency.repair.as_ref().map(numbered),
            disfluency,
        });
        let origin = heard.as_ref().map_or(0.0, |&(_, start)| start);
        let frames =
            labelling.token_frames.iter().skip(window.core.start - first).take(window.core.len());
        Found {
            spans: spans.filter(|span| window.core.contains(&span.tokens.start)).collect(),
            times: frames.map(|frames| time_of(frames, origin)).collect(),
            sentence_ends: labelling.sentence_ends.map(|ends| {
                ends.iter()
                    .map(|last| first + last)
                    .filter(|last| window.core.contains(last))
                    .collect()
            }),
            alternatives: (lists.next().into_iter().flatten())
                .map(|alternative| Ranked::new(alternative, excerpt, window))
                .collect(),
        }
    });
    Ok(found.collect())
}

/// How far a passage's earlier windows reached, since neighbours can disagree where they meet.
#[derive(Default)]
struct Seam {
    /// The ends of the last reparandum and of the last span of another kind.
    span_ends: [usize; 2],
    time: f64,
}

impl Seam {
    fn apply(
        &mut self,
        utterances: &mut [Utterance],
        passage: &Passage,
        window: &Window,
        found: Found,
    ) {
        if window.core.start == 0 {
            *self = Seam::default();
        }
        for (token, time) in window.core.clone().zip(found.times) {
            let (utterance, token) = passage.locate(token);
            let utterance = &mut utterances[utterance];
            let time = within(time, Interval { start: self.time, end: f64::INFINITY });
            let time = utterance.time.map_or(time, |limits| within(time, limits));
            self.time = utterance.tokens[token].time.get_or_insert(time).end;
        }
        if let Some(ends) = found.sentence_ends {
            let begun = passage.split(window.core.clone()).filter(|(_, own)| own.start == 0);
            begun.for_each(|(index, _)| utterances[index].sentence_ends = Some(Vec::new()));
            for (index, last) in ends.into_iter().map(|last| passage.locate(last)) {
                let end = utterances[index].tokens[last].bytes.end;
                utterances[index].sentence_ends.get_or_insert_default().push(end);
            }
        }
        let reached = self.span_ends;
        for Span { disfluency, tokens, repair } in found.spans {
            let layer = usize::from(disfluency.kind != Kind::Reparandum);
            self.span_ends[layer] = self.span_ends[layer].max(tokens.end);
            let tokens = tokens.start.max(reached[layer])..tokens.end;
            if tokens.is_empty() {
                continue;
            }
            let repair = repair.and_then(|repair| passage.split(repair).next());
            for (index, tokens) in passage.split(tokens) {
                let utterance = &mut utterances[index];
                let repair = repair
                    .as_ref()
                    .filter(|(other, _)| *other == index)
                    .map(|(_, repair)| utterance.bytes_of(repair));
                utterance.disfluencies.push(Disfluency {
                    bytes: utterance.bytes_of(&tokens),
                    repair,
                    ..disfluency.clone()
                });
            }
        }
    }
}

fn add_times(utterance: &mut Utterance) {
    for index in 0..utterance.disfluencies.len() {
        utterance.disfluencies[index].time =
            utterance.time_of_disfluency(&utterance.disfluencies[index]);
    }
}
