//! Training the live tagger: passages as recognisers would give them, their windows, and the losses.

use rand::{Rng, SeedableRng};
use serde::Deserialize;
use yodomi_ops::{Gradients, Graph, Random, Sequences};
use yodomi_tagger::reading::{Case, Mark, Word};
use yodomi_transcript::{Interval, Kind};

use super::inputs::{Inputs, Passage};
use super::layers::Head;
use super::lesson::{Answers, OTHER_KINDS, Role};
use super::{Lesson, LiveTagger};
use crate::Ahead;

/// The weight of each of [`Head::LABELS`] in the loss.
const WEIGHTS: [f32; 6] = [1.0, 1.5, 1.0, 0.5, 0.2, 0.5];
const POS_WEIGHT: f32 = 0.2;

/// How often each variation is made. All are probabilities for a passage, unless they say otherwise.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Augmentation {
    /// For a word, that a window ends after it. Lookaheads average its inverse.
    pub end_window: f32,
    /// For a word of middling frequency, that it is treated as unknown.
    pub forget_word: f32,
    /// That punctuation goes.
    pub drop_punctuation: f32,
    /// That case goes with it.
    pub drop_case: f32,
    /// That fragments lose their final hyphen.
    pub hide_hyphens: f32,
    /// That fragments are left out.
    pub drop_fragments: f32,
    /// That fillers are left out.
    pub drop_fillers: f32,
    /// That word times go.
    pub drop_times: f32,
    /// That words get evenly spaced times, which say nothing.
    pub even_times: f32,
    /// That it comes in lines, which end with its sentences or at random.
    pub lines: f32,
}

impl Default for Augmentation {
    fn default() -> Self {
        Self {
            end_window: 0.11,
            forget_word: 0.05,
            drop_punctuation: 0.88,
            drop_case: 0.9,
            hide_hyphens: 0.15,
            drop_fragments: 0.55,
            drop_fillers: 0.1,
            drop_times: 0.35,
            even_times: 0.06,
            lines: 0.15,
        }
    }
}

impl Augmentation {
    /// The words that a recogniser might have given, with their answers.
    fn hear<'a>(&self, lessons: &[Lesson<'a>], random: &mut Random) -> Vec<(Word<'a>, Answers)> {
        let mut happens = |p: f32| random.random::<f32>() < p;
        let dropped = [(Kind::Fragment, self.drop_fragments), (Kind::Filler, self.drop_fillers)]
            .map(|(kind, p)| happens(p).then_some(kind));
        let is_bare = happens(self.drop_punctuation);
        let case = (is_bare && happens(self.drop_case))
            .then(|| if happens(0.03) { Case::Upper } else { Case::Lower });
        let hides_hyphens = happens(self.hide_hyphens);
        let mut heard: Vec<(Word<'a>, Answers)> = Vec::new();
        for (mut word, answers) in lessons.iter().flat_map(|lesson| &lesson.words).cloned() {
            if answers.kind.is_some() && dropped.contains(&answers.kind) {
                // The word before it now ends whatever it ended.
                let Some((_, before)) = heard.last_mut() else { continue };
                if answers.boundary == Some(true) {
                    before.boundary = answers.boundary;
                }
                if (before.role, answers.role) == (Role::Inside, Role::Last) {
                    before.role = Role::Last;
                }
                continue;
            }
            word.mark = if is_bare { Mark::None } else { word.mark };
            word.case = case.unwrap_or(word.case);
            if hides_hyphens && word.form.ends_with('-') {
                word.form = word.form.trim_end_matches('-').to_owned().into();
            }
            heard.push((word, answers));
        }
        heard
    }

    /// The length of each window, and what is known at its end.
    fn windows(&self, words: &[Word<'_>], random: &mut Random) -> Vec<(usize, Ahead)> {
        let (mut windows, mut length) = (Vec::new(), 1);
        for pair in words.windows(2) {
            // A deadline falls at any time, and ends a window only if it falls before the next word.
            let silence = random.random_range(0.1_f64.ln()..6_f64.ln()).exp();
            let gap = pair[0].time.zip(pair[1].time).map_or(0.0, |(own, next)| next.end - own.end);
            let ahead = match random.random::<f32>() / self.end_window {
                ..1.0 => Some(Ahead::Unknown),
                ..2.0 if silence < gap => Some(Ahead::Silence(silence)),
                _ => None,
            };
            windows.extend(ahead.map(|ahead| (std::mem::take(&mut length), ahead)));
            length += 1;
        }
        windows.extend(words.last().map(|_| (length, Ahead::End)));
        windows
    }

    fn vary_times(&self, words: &mut [Word<'_>], random: &mut Random) {
        let draw = random.random::<f32>();
        if draw < self.drop_times {
            words.iter_mut().for_each(|word| word.time = None);
        } else if draw < self.drop_times + self.even_times {
            let step = random.random_range(0.2..0.6);
            let duration = step * random.random_range(0.5..1.2_f64).min(1.0);
            for (place, word) in words.iter_mut().enumerate() {
                let start = step * place as f64;
                word.time = Some(Interval { start, end: start + duration });
            }
        }
    }

    fn line_starts(&self, answers: &[Answers], random: &mut Random) -> Vec<bool> {
        let (after_sentence, elsewhere) = match random.random::<f32>() / self.lines {
            ..0.5 => (1.0, 0.0),
            ..0.7 => (0.6, 0.03),
            ..1.0 => (0.09, 0.09),
            _ => (0.0, 0.0),
        };
        let p = |before: &Answers| {
            if before.boundary == Some(true) { after_sentence } else { elsewhere }
        };
        [false]
            .into_iter()
            .chain(answers.iter().map(|before| random.random_bool(p(before))))
            .collect()
    }
}

impl Answers {
    /// The right class for each of [`Head::LABELS`].
    fn classes(&self) -> [Option<u32>; 6] {
        let kind = OTHER_KINDS.iter().position(|&kind| Some(kind) == self.kind);
        let [boundary, comma, question, capital] =
            [self.boundary, self.comma, self.question, self.capital].map(|yes| yes.map(u32::from));
        let kind = kind.map_or(0, |place| place as u32 + 1);
        [Some(kind), Some(self.role as u32), boundary, comma, question, capital]
    }
}

impl LiveTagger {
    /// Adds the gradient of the loss per word on passages of consecutive lessons.
    /// Returns the summed loss and the number of words.
    pub fn learn(
        &self,
        passages: &[&[Lesson<'_>]],
        augmentation: &Augmentation,
        seed: u64,
        gradients: &mut Gradients,
    ) -> (f64, usize) {
        let random = &mut Random::seed_from_u64(seed);
        let (mut inputs, mut classes, mut tags) = (Inputs::default(), Vec::new(), Vec::new());
        let (mut passage_lengths, mut window_lengths) = (Vec::new(), Vec::new());
        let vocabulary = &self.settings.words;
        for lessons in passages {
            let (mut words, answers): (Vec<_>, Vec<_>) =
                augmentation.hear(lessons, random).into_iter().unzip();
            let windows = augmentation.windows(&words, random);
            augmentation.vary_times(&mut words, random);
            let passage =
                Passage { words, starts_line: augmentation.line_starts(&answers, random) };
            for (place, word) in passage.words.iter().enumerate() {
                let number = vocabulary.number(&word.form);
                let is_forgotten = vocabulary.forgets(number, augmentation.forget_word, random);
                inputs.add_past(&passage, place, if is_forgotten { 0 } else { number });
                tags.push(word.pos.map(|tag| self.settings.pos.number(tag)));
            }
            let mut start = 0;
            for (length, ahead) in windows {
                inputs.add_window(&passage, start..start + length, ahead);
                start += *window_lengths.push_mut(length);
            }
            passage_lengths.push(answers.len());
            classes.extend(answers.iter().map(Answers::classes));
        }
        if classes.is_empty() {
            return (0.0, 0);
        }

        let (layers, mut graph) = (&self.layers, Graph::training(&self.params, random.random()));
        let ahead = std::mem::take(&mut inputs.ahead);
        let (states, keys) =
            layers.read_forward(&mut graph, inputs, &Sequences::new(passage_lengths));
        let windows = Sequences::new(window_lengths);
        let top = layers.read_backward(&mut graph, states, &keys, ahead, &windows);
        let mut add_loss = |head: Head, targets: &[Option<u32>], weight: f32| {
            let scores = graph.linear(&top, layers.head(head));
            graph.cross_entropy(&scores, targets, weight / classes.len() as f32)
        };
        add_loss(Head::PartOfSpeech, &tags, POS_WEIGHT);
        let losses = Head::LABELS.into_iter().zip(WEIGHTS).map(|(head, weight)| {
            let targets: Vec<_> = classes.iter().map(|classes| classes[head as usize]).collect();
            add_loss(head, &targets, weight)
        });
        let loss = losses.sum();
        graph.backward(gradients);
        (loss, classes.len())
    }
}
