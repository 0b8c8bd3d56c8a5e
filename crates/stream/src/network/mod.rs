//! A tagger for live speech, which serves every lookahead with one network.
//!
//! ```text
//! word, spelling, cues from earlier words ─► forward LSTMs ─┬───────────────► labels
//!                                                           ▼                  ▲
//!                cues and similarities among waiting words ─► backward LSTM ───┘
//! ```
//!
//! The forward LSTMs take one step for each word, and never look ahead. The backward LSTM reads only
//! the waiting words, from the newest. Training cuts running speech into windows of random lengths,
//! so each word there has some lookahead of its own, and is read once in each direction.

mod inputs;
mod layers;
mod learning;
mod lesson;
mod spelling;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use yodomi_model::{Error, ModelFile, Storage};
use yodomi_ops::{Builder, Graph, Matrix, Params, Precision, Sequences, Var, vector};
use yodomi_tagger::reading::Vocabulary;
use yodomi_transcript::{Kind, Lang};

use crate::verdict::UNLIKELY;
use crate::{Finding, Label, Note, System, Window};
use inputs::{Inputs, Passage};
use layers::{Head, Layers};
pub use learning::Augmentation;
pub use lesson::Lesson;
use lesson::{OTHER_KINDS, Role};
use spelling::Spellings;

/// F is highest where the threshold on a probability is half of F.
const BOUNDARY_THRESHOLD: f32 = 0.43;
/// A line is usually an utterance, which training, with its wrapped lines, does not assume.
const LINE_END_THRESHOLD: f32 = 0.15;

/// The shape of a live tagger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// The number of forward layers.
    pub layers: usize,
    /// The units of each of them, and of the backward layer.
    pub units: usize,
    /// The size of a word's embedding.
    pub embedding: usize,
    /// The most words with an embedding of their own.
    pub vocabulary: usize,
    /// The share of each layer's inputs that training drops.
    pub dropout: f32,
}

impl Default for Config {
    fn default() -> Self {
        Self { layers: 2, units: 160, embedding: 64, vocabulary: 10_000, dropout: 0.2 }
    }
}

impl Config {
    fn validate(&self) -> Result<(), Error> {
        let sizes = [self.layers, self.units, self.embedding];
        if sizes.iter().all(|size| (1..=8192).contains(size))
            && (0.0..=0.95).contains(&self.dropout)
        {
            return Ok(());
        }
        let cause =
            "layers, units and embedding must be from 1 to 8192, and dropout from 0 to 0.95";
        Err(Error::Damaged(cause.into()))
    }
}

/// Everything in a stored live tagger but its weights.
#[derive(Serialize, Deserialize)]
struct Settings {
    config: Config,
    lang: Lang,
    words: Vocabulary,
    pos: Vocabulary,
    spellings: Spellings,
}

/// The network with its weights and vocabulary.
pub struct LiveTagger {
    settings: Settings,
    layers: Layers,
    params: Params,
}

impl LiveTagger {
    /// The name of this system, and of its part in a model file.
    pub const NAME: &str = "stream";

    /// An untrained tagger with the vocabulary of `lessons`, or one with the weights of `start`
    /// wherever both have them.
    ///
    /// # Errors
    /// When a setting is out of range.
    pub fn new<'a>(
        config: Config,
        lang: Lang,
        lessons: impl Iterator<Item = &'a Lesson<'a>> + Clone,
        start: Option<&LiveTagger>,
        seed: u64,
    ) -> Result<Self, Error> {
        const MIN_COUNT: usize = 3;
        let [mut words, mut pos]: [FxHashMap<String, usize>; 2] = Default::default();
        for (word, _) in lessons.clone().flat_map(|lesson| &lesson.words) {
            *words.entry(word.form.to_string()).or_default() += 1;
            word.pos.into_iter().for_each(|tag| *pos.entry(tag.to_owned()).or_default() += 1);
        }
        let words = Vocabulary::of(words, MIN_COUNT, config.vocabulary);
        let pos =
            start.map_or(Vocabulary::of(pos, MIN_COUNT, 64), |start| start.settings.pos.clone());
        let spellings = Spellings::learn(lessons, start.map(|start| &start.settings.spellings));
        let settings = Settings { config, lang, words, pos, spellings };
        let mut tagger = Self::build(settings, Builder::random(seed))?;
        if let Some(start) = start {
            tagger.params.copy_overlap(&start.params);
            let (words, old) = (&tagger.settings.words, start.params.value(start.layers.words));
            let table = tagger.params.value_mut(tagger.layers.words);
            for row in 0..table.rows() {
                let known = words.entry(row).map_or(0, |word| start.settings.words.number(word));
                vector::update(table.row_mut(row), old.row(known as usize), |_, old| old);
            }
        }
        Ok(tagger)
    }

    fn build(settings: Settings, mut builder: Builder) -> Result<Self, Error> {
        settings.config.validate()?;
        let layers = Layers::new(&mut builder, &settings)?;
        Ok(Self { settings, layers, params: builder.finish() })
    }

    /// Reads the tagger of a model file.
    ///
    /// # Errors
    /// When it is missing or damaged.
    pub fn load(file: &ModelFile<'_>, precision: Precision) -> Result<Self, Error> {
        let weights = Builder::stored(file.matrices(Self::NAME)?);
        let mut tagger = Self::build(file.settings(Self::NAME)?, weights)?;
        tagger.params.set_precision(precision);
        Ok(tagger)
    }

    /// Stores it, with its weights in int8.
    ///
    /// # Errors
    /// When its settings have no JSON form.
    pub fn store(&self, file: &mut ModelFile<'_>) -> Result<(), Error> {
        file.put_matrices(Self::NAME, self.params.iter(), Storage::Int8);
        file.put_settings(Self::NAME, &self.settings)
    }

    /// Its weights.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Its weights, to train.
    pub fn params_mut(&mut self) -> &mut Params {
        &mut self.params
    }

    /// The label of a word from each head's probabilities.
    fn read(&self, form: &str, ends_line: bool, p: [&[f32]; Head::LABELS.len()]) -> Label {
        let [kinds, role, boundary, comma, question, case] = p;
        let best = |p: &[f32]| (1..p.len()).max_by(|&a, &b| p[a].total_cmp(&p[b])).unwrap_or(1);
        let (inside, last) = (role[Role::Inside as usize], role[Role::Last as usize]);
        let reparandum =
            Finding { kind: Kind::Reparandum, p: inside + last, is_last: last > inside };
        let kind = OTHER_KINDS[best(kinds) - 1];
        let is_last = !matches!(kind, Kind::EditingTerm | Kind::Marker);
        let [reparandum, other] = [reparandum, Finding { kind, p: kinds[best(kinds)], is_last }]
            .map(|found| Some(found).filter(|found| found.p >= UNLIKELY));
        Label {
            reparandum,
            other,
            ends_sentence: boundary[1]
                > if ends_line { LINE_END_THRESHOLD } else { BOUNDARY_THRESHOLD },
            has_comma: comma[1] > 0.5,
            is_question: question[1] > 0.5,
            spelling: self.settings.spellings.spell(form, case[1]),
        }
    }
}

impl System for LiveTagger {
    fn lang(&self) -> Lang {
        self.settings.lang
    }

    fn label(&self, window: Window<'_>, notes: &mut Vec<Note>) -> Vec<Label> {
        let graph = &mut Graph::inference(&self.params);
        let waiting = window.waiting();
        let (passage, first) = Passage::of(window);
        let mut inputs = Inputs::default();
        for token in notes.len()..waiting.end {
            let word = &passage.words[token - first];
            inputs.add_past(&passage, token - first, self.settings.words.number(&word.form));
        }
        inputs.add_window(&passage, waiting.start - first..waiting.end - first, window.ahead);
        let ahead = std::mem::take(&mut inputs.ahead);
        self.layers.step_forward(graph, &self.params, inputs, notes);
        // Only the newest emitted word's state is needed again, if all after it are revised.
        let spent = notes[..waiting.start].iter_mut().rev().skip(1);
        spent.take_while(|note| !note.is_empty()).for_each(|note| *note = Note::new());

        let (states, keys) = self.layers.recall(&notes[waiting.clone()]);
        let windows = Sequences::new([waiting.len()]);
        let top = self.layers.read_backward(graph, states, &keys, ahead, &windows);
        let p = Head::LABELS.map(|head| probabilities(&graph.linear(&top, self.layers.head(head))));
        let label = |(row, word): (usize, usize)| {
            let ends_line = passage.starts_line.get(word + 1) == Some(&true);
            self.read(&passage.words[word].form, ends_line, p.each_ref().map(|p| p.row(row)))
        };
        waiting.map(|token| token - first).enumerate().map(label).collect()
    }
}

fn probabilities(scores: &Var) -> Matrix {
    let mut p = Matrix::clone(scores);
    (0..p.rows()).for_each(|row| _ = vector::softmax(p.row_mut(row)));
    p
}
