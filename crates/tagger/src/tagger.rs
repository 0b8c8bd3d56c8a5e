//! A tagger: making, storing and running it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use yodomi_dictionary::Dictionary;
use yodomi_model::{Calibration, Detector, Error, Hearing, Input, Labelling, ModelFile};
use yodomi_ops::{Builder, Device, Graph, Matrix, Memory, Params, Precision, Random, Var, ctc};
use yodomi_pretrained::TextEncoder;
use yodomi_transcript::{Alternative, Kind, Lang, Utterance};

use crate::analysis::{Analysis, Scores};
use crate::inputs::TokenInputs;
use crate::network::Network;
use crate::sentence::Word;
use crate::speech::{self, Spelling};
use crate::vocabulary::Vocabulary;
use crate::{Config, CoreFeatures, Sentence, TokenInput, readings};

/// The most letters that the encoder learns to spell; the rest share one unit.
const LETTER_LIMIT: usize = 250;

const ATTENTION_BYTES: usize = 20 << 20;
/// On a CPU, about so many words go through the network at once, so that they stay in the cache;
const GROUP_WORDS: usize = 256;
/// but their sentences are a multiple of this, which fills the tiles of a recurrent product.
const GROUP_SENTENCES: usize = 6;

/// Everything in a stored tagger but its weights.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Settings {
    pub config: Config,
    pub lang: Lang,
    /// Of the audio that its training features came from.
    pub sample_rate: Option<u32>,
    pub words: Vocabulary,
    pub letters: Vocabulary,
    pub pos: Vocabulary,
    pub calibration: BTreeMap<Kind, Calibration>,
    /// How many scores its text encoder gives a word.
    #[serde(default)]
    pub encoder_outputs: usize,
}

/// The attention BLSTM-CRF with its weights and vocabulary.
pub struct Tagger {
    pub(crate) settings: Settings,
    pub(crate) network: Network,
    pub(crate) params: Params,
    pub(crate) core: Option<CoreFeatures>,
    pub(crate) dictionary: Option<Dictionary>,
    pub(crate) text_encoder: Option<TextEncoder>,
}

impl Tagger {
    /// The name of this system, and of its part in a model file.
    pub const NAME: &str = "tagger";

    /// An untrained tagger with the vocabulary of `sentences`. `sample_rate` is that of the audio
    /// behind the training features. With `start`, it has that tagger's vocabulary instead, and
    /// its weights wherever both networks have them.
    ///
    /// # Errors
    /// When a setting is out of range.
    pub fn new<'a>(
        config: Config,
        lang: Lang,
        sample_rate: Option<u32>,
        sentences: impl Iterator<Item = Sentence<'a>>,
        start: Option<&Tagger>,
        text_encoder: Option<TextEncoder>,
        seed: u64,
    ) -> Result<Self, String> {
        config.validate()?;
        if config.uses(TokenInput::Encoder) != text_encoder.is_some() {
            return Err("the input \"encoder\" and parts.encoder go together".into());
        }
        let [mut words, mut letters, mut pos]: [FxHashMap<String, usize>; 3] = Default::default();
        for word in sentences.flat_map(|sentence| sentence.words) {
            if let Some(tag) = word.pos.filter(|_| config.pos_weight > 0.0) {
                *pos.entry(tag.to_owned()).or_default() += 1;
            }
            *words.entry(config.visible(&word.form).to_owned()).or_default() += 1;
        }
        for (word, count) in &words {
            speech::letters_of(word)
                .for_each(|letter| *letters.entry(letter.to_owned()).or_default() += count);
        }
        let mut settings = Settings {
            words: Vocabulary::of(words, config.min_count, config.vocabulary),
            letters: Vocabulary::of(letters, config.min_count, LETTER_LIMIT),
            pos: Vocabulary::of(pos, config.min_count, usize::MAX),
            calibration: BTreeMap::new(),
            encoder_outputs: text_encoder.as_ref().map_or(0, TextEncoder::outputs),
            config,
            lang,
            sample_rate,
        };
        if let Some(Tagger { settings: old, .. }) = start {
            (settings.words, settings.letters) = (old.words.clone(), old.letters.clone());
        }
        let mut tagger = Self::build(settings, Builder::random(seed), text_encoder)
            .map_err(|error| error.to_string())?;
        if let Some(start) = start {
            tagger.params.copy_overlap(&start.params);
        }
        Ok(tagger)
    }

    pub(crate) fn build(
        settings: Settings,
        mut builder: Builder,
        text_encoder: Option<TextEncoder>,
    ) -> Result<Self, Error> {
        let network = Network::new(&mut builder, &settings)?;
        Ok(Self {
            settings,
            network,
            params: builder.finish(),
            core: None,
            dictionary: None,
            text_encoder,
        })
    }

    /// Reads the tagger stored as `part`.
    ///
    /// # Errors
    /// When that part is missing or damaged.
    pub fn load(file: &ModelFile<'_>, part: &str, precision: Precision) -> Result<Self, Error> {
        let settings: Settings = file.settings(part)?;
        settings.config.validate().map_err(Error::Damaged)?;
        let wanted = settings.config.uses(TokenInput::Encoder);
        let text_encoder = wanted.then(|| TextEncoder::load(file, precision)).transpose();
        let text_encoder = text_encoder.map_err(|cause| Error::Damaged(cause.to_string()))?;
        if text_encoder.as_ref().map_or(0, TextEncoder::outputs) != settings.encoder_outputs {
            return Err(Error::Damaged("its text encoder is not the one it learnt with".into()));
        }
        let mut tagger =
            Self::build(settings, Builder::stored(file.matrices(part)?), text_encoder)?;
        tagger.params.set_precision(precision);
        if tagger.config().uses(TokenInput::Core) {
            tagger.core = Some(CoreFeatures::load(file, part, precision)?);
        }
        if tagger.config().uses(TokenInput::Readings) {
            tagger.dictionary = Some(Dictionary::load(file)?);
        }
        Ok(tagger)
    }

    /// Stores it as `part`. A text encoder is a part of its own, which the caller copies.
    ///
    /// # Errors
    /// When its settings have no JSON form.
    pub fn store(&self, file: &mut ModelFile<'_>, part: &str) -> Result<(), Error> {
        file.put_matrices(part, self.params.iter(), self.config().storage);
        self.core.iter().try_for_each(|core| core.store(file, part))?;
        self.dictionary.iter().try_for_each(|dictionary| dictionary.store(file))?;
        file.put_settings(part, &self.settings)
    }

    /// Its settings.
    pub fn config(&self) -> &Config {
        &self.settings.config
    }

    /// Its weights.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Its weights, to train.
    pub fn params_mut(&mut self) -> &mut Params {
        &mut self.params
    }

    /// Replaces the maps from each kind's mean marginal to its reported probability, and returns
    /// the old ones.
    pub fn set_calibration(
        &mut self,
        calibration: BTreeMap<Kind, Calibration>,
    ) -> BTreeMap<Kind, Calibration> {
        std::mem::replace(&mut self.settings.calibration, calibration)
    }

    /// Supplies what the input `core` needs; a tagger with that input cannot run without it.
    pub fn set_core_features(&mut self, core: CoreFeatures) {
        self.core = Some(core);
    }

    /// Supplies what the input `readings` needs; a tagger with that input cannot run without it.
    pub fn set_dictionary(&mut self, dictionary: Dictionary) {
        self.dictionary = Some(dictionary);
    }

    /// That dictionary.
    pub fn dictionary(&self) -> Option<&Dictionary> {
        self.dictionary.as_ref()
    }

    /// Starts each word's embedding from `known`, where that has one of the same size,
    /// and returns how many did.
    pub fn set_embeddings<'e>(&mut self, known: impl Fn(&str) -> Option<&'e [f32]>) -> usize {
        let table = self.params.value_mut(self.network.words);
        let size = table.cols();
        let rows = (0..table.rows())
            .filter_map(|row| Some((row, known(self.settings.words.entry(row)?)?)));
        let mut count = 0;
        for (row, embedding) in rows.filter(|(_, embedding)| embedding.len() == size) {
            table.row_mut(row).copy_from_slice(embedding);
            count += 1;
        }
        count
    }

    /// See [`TokenInputs::new`] for `forget`.
    pub(crate) fn token_inputs(
        &self,
        sentences: &[&Sentence<'_>],
        forget: Option<(f32, &mut Random)>,
    ) -> TokenInputs {
        let mut inputs = TokenInputs::new(self.config(), &self.settings.words, sentences, forget);
        if let Some(core) = &self.core {
            inputs.core = core.bags(sentences);
        }
        if let Some(dictionary) = &self.dictionary {
            inputs.readings = readings::bags(dictionary, sentences);
        }
        inputs.scores = self.text_encoder.as_ref().map(|encoder| {
            let written =
                |sentence: &&Sentence<'_>| sentence.words.iter().map(Word::written).collect();
            encoder.score(&sentences.iter().map(written).collect::<Vec<_>>())
        });
        inputs
    }

    /// Runs the encoder, unless there is none or no sentence has audio.
    pub(crate) fn listen(
        &self,
        graph: &mut Graph<'_>,
        frames: &[Option<&Matrix>],
    ) -> Option<Memory> {
        let (steps, sequences) = speech::stack(self.config().speech.as_ref()?, frames);
        let encoder = self.network.encoder.as_ref().filter(|_| sequences.total() > 0)?;
        Some(encoder.encode(graph, steps, sequences, self.config().dropout / 2.0))
    }

    /// The encoder's output for each of a batch of `[frames, 123]`, one after another.
    pub fn encode(&self, frames: &[Option<&Matrix>]) -> Option<Var> {
        Some(self.listen(&mut Graph::inference(&self.params), frames)?.values)
    }

    fn frames_of(&self, steps: Vec<Range<usize>>, frames: usize) -> Vec<Range<usize>> {
        let stack = self.config().speech.as_ref().map_or(1, |speech| speech.stack);
        steps.into_iter().map(|steps| steps.start * stack..frames.min(steps.end * stack)).collect()
    }

    /// How many of a batch to run at once. Attention reads every key and value for each token,
    /// so on a CPU they must stay in the cache.
    pub(crate) fn group_size<'m>(
        &self,
        batch: impl ExactSizeIterator<Item = Option<&'m Matrix>>,
    ) -> usize {
        let speech = self.config().speech.as_ref().filter(|_| self.params.device() == Device::Cpu);
        let per_frame = speech.map_or(0, |speech| {
            size_of::<f32>() * (2 * speech.units + speech.attention_size) / speech.stack
        });
        let count = batch.len();
        let bytes: usize = batch.flatten().map(|frames| per_frame * frames.rows()).sum();
        count.div_ceil(bytes.div_ceil(ATTENTION_BYTES).max(1)).max(1)
    }

    /// Scores a batch, for callers that want more than the best labels.
    pub fn analyse<'a>(&'a self, inputs: &[Input<'a>]) -> Vec<Analysis<'a>> {
        let mut size = self.group_size(inputs.iter().map(|input| input.frames));
        if self.params.device() == Device::Cpu && self.text_encoder.is_none() {
            let words: usize = inputs.iter().map(|input| input.utterance.tokens.len()).sum();
            let sentences = inputs.len().div_ceil((words / GROUP_WORDS).max(1));
            size = size.min(sentences.max(1).next_multiple_of(GROUP_SENTENCES));
        }
        inputs.chunks(size).flat_map(|inputs| self.analyse_together(inputs)).collect()
    }

    fn analyse_together<'a>(&'a self, inputs: &[Input<'a>]) -> Vec<Analysis<'a>> {
        let sentences: Vec<Sentence<'a>> =
            inputs.iter().map(|input| Sentence::new(input.utterance)).collect();
        let token_inputs = || self.token_inputs(&sentences.iter().collect::<Vec<_>>(), None);
        let tokens = token_inputs();
        let sequences = tokens.sequences.clone();
        let graph = &mut Graph::inference(&self.params);
        let memory =
            self.listen(graph, &inputs.iter().map(|input| input.frames).collect::<Vec<_>>());
        let (states, attention) = self.network.read(graph, tokens, memory.as_ref());
        let text_share = self.config().speech.as_ref().map_or(0.0, |speech| speech.text_share);
        let unheard = (memory.is_some() && text_share > 0.0)
            .then(|| self.network.read(graph, token_inputs(), None).0);
        let scores = self.network.heads.iter().map(|head| {
            let mut emissions = graph.linear(&states, head.output);
            if let Some(unheard) = &unheard {
                // In this form a sentence without audio keeps its scores to the last bit.
                let (mut blend, read) =
                    (Matrix::clone(&emissions), graph.linear(unheard, head.output));
                blend
                    .values_mut()
                    .iter_mut()
                    .zip(read.values())
                    .for_each(|(heard, read)| *heard += text_share * (read - *heard));
                emissions = Var::constant(blend);
            }
            let chain = head.chain(&self.params);
            let decoded = (self.params.device() != Device::Cpu)
                .then(|| graph.crf_decode(&emissions, &sequences, &chain));
            Scores { scheme: &head.scheme, chain, emissions, decoded }
        });
        let scores: Arc<[Scores<'a>]> = scores.collect();

        let analysis = |(index, (sentence, input)): (usize, (Sentence<'a>, &Input<'a>))| {
            let rows = sequences.rows(index);
            let steps = memory
                .as_ref()
                .map(|memory| memory.frames.rows(index).len())
                .filter(|&steps| steps > 0);
            let steps =
                steps.and_then(|steps| speech::attended_steps(&attention, rows.clone(), steps));
            let token_frames =
                self.frames_of(steps.unwrap_or_default(), input.frames.map_or(0, Matrix::rows));
            Analysis {
                settings: &self.settings,
                utterance: input.utterance,
                sentence,
                scores: scores.clone(),
                rows,
                token_frames,
                marginals: Default::default(),
            }
        };
        // After a GPU, finding the words' steps is most of the work.
        sentences.into_par_iter().zip(inputs).enumerate().with_min_len(16).map(analysis).collect()
    }

    /// The most likely part of speech of each token, if it was trained with a `pos-weight`.
    pub fn parts_of_speech(&self, sentences: &[&Sentence<'_>]) -> Option<Vec<Vec<&str>>> {
        let name = |&number: &usize| self.settings.pos.entry(number).unwrap_or_default();
        Some(
            self.pos_numbers(sentences)?
                .iter()
                .map(|tags| tags.iter().map(name).collect())
                .collect(),
        )
    }

    pub(crate) fn pos_numbers(&self, sentences: &[&Sentence<'_>]) -> Option<Vec<Vec<usize>>> {
        let output = self.network.pos?;
        let tokens = self.token_inputs(sentences, None);
        let sequences = tokens.sequences.clone();
        let graph = &mut Graph::inference(&self.params);
        let (states, _) = self.network.read(graph, tokens, None);
        let scores = graph.linear(&states, output);
        let best = |row: usize| {
            let scores = scores.row(row);
            (1..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0)
        };
        Some(sequences.iter().map(|rows| rows.map(best).collect()).collect())
    }
}

impl Detector for Tagger {
    fn lang(&self) -> Lang {
        self.settings.lang
    }

    fn detect(&self, inputs: &[Input<'_>]) -> Vec<Labelling> {
        self.analyse(inputs).iter().map(Analysis::labelling).collect()
    }

    fn alternatives(&self, inputs: &[Input<'_>], count: usize) -> Vec<Vec<Alternative>> {
        self.analyse(inputs).iter().map(|analysis| analysis.alternatives(count)).collect()
    }

    fn hearing(&self) -> Option<&dyn Hearing> {
        self.network.encoder.as_ref().map(|_| self as &dyn Hearing)
    }
}

impl Hearing for Tagger {
    fn sample_rate(&self) -> u32 {
        self.settings.sample_rate.unwrap_or_default()
    }

    fn is_pretrained(&self) -> bool {
        self.config().speech.as_ref().is_some_and(|speech| speech.is_pretrained())
    }

    fn attention(&self, input: Input<'_>) -> Matrix {
        let graph = &mut Graph::inference(&self.params);
        let memory = self.listen(graph, &[input.frames]);
        let tokens = self.token_inputs(&[&Sentence::new(input.utterance)], None);
        let (_, directions) = self.network.read(graph, tokens, memory.as_ref());
        let stack = self.config().speech.as_ref().map_or(1, |speech| speech.stack);
        let (rows, frames) = (input.utterance.tokens.len(), input.frames.map_or(0, Matrix::rows));
        let weight = |at: usize| {
            directions.iter().map(|weights| weights.row(at / frames)[at % frames / stack]).sum()
        };
        Matrix::new(rows, frames, (0..rows * frames).map(weight).collect())
    }

    fn align(
        &self,
        utterances: &[&Utterance],
        frames: &mut dyn Iterator<Item = Matrix>,
    ) -> Option<Vec<Range<usize>>> {
        let (letters, stack) =
            (self.network.encoder.as_ref()?.letters, self.config().speech.as_ref()?.stack);
        // The first frame of each step, since a piece need not be a whole number of steps.
        let (mut p, mut starts, mut total) = (Vec::new(), Vec::new(), 0);
        for piece in frames {
            let Some(values) = self.encode(&[Some(&piece)]) else { continue };
            p.extend_from_slice(
                ctc::probabilities(&Graph::inference(&self.params).linear(&values, letters))
                    .values(),
            );
            starts.extend((total..total + piece.rows()).step_by(stack));
            total += piece.rows();
        }
        let p = Matrix::new(starts.len(), self.settings.letters.size() + 1, p);
        starts.push(total);
        let mut spelling = Spelling::default();
        utterances
            .iter()
            .for_each(|utterance| spelling.push(&Sentence::new(utterance), &self.settings.letters));
        Some(
            spelling
                .align(&p)?
                .into_iter()
                .map(|steps| starts[steps.start]..starts[steps.end])
                .collect(),
        )
    }
}
