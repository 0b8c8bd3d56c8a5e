//! LSTM language models of fluent speech, forward and backward.

mod trie;
mod written;

use serde::{Deserialize, Serialize};
use yodomi_model::{ModelFile, Storage};
use yodomi_ngram::{BEGIN, END, Vocabulary};
use yodomi_ops::{
    Bags, Builder, Direction, FactoredSoftmax, Gradients, Graph, Init, Lstm, ParamId, Params,
    Precision, Sequences, Var,
};

use yodomi_transcript::Utterance;

use crate::Error;
use trie::Trie;
use written::Names;
pub use written::{Mark, Speller};

/// So many of the commonest words are classes of their own in the output layer.
const OWN_CLASSES: usize = 256;
/// The size of the other classes, whose members are about equally common.
const CLASS_SIZE: usize = 80;

/// The shape of a [`LanguageModel`]. The default is the thesis's small one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct LanguageModelConfig {
    /// Whether it reads from the last word to the first.
    pub backward: bool,
    /// The number of LSTM layers.
    pub layers: usize,
    /// The size of each, and of the embeddings.
    pub units: usize,
    /// The share of each layer's inputs and of the last one's outputs that training drops.
    pub dropout: f32,
    /// The most words that it knows.
    pub vocabulary: usize,
    /// Whether it reads text as it is written, with its punctuation, for the verifier.
    /// Otherwise it reads the fluent words that the channel leaves.
    pub written: bool,
    /// The number type of its stored weights.
    pub storage: Storage,
}

impl Default for LanguageModelConfig {
    fn default() -> Self {
        Self {
            backward: false,
            layers: 2,
            units: 200,
            dropout: 0.5,
            vocabulary: 10_000,
            written: false,
            storage: Storage::F16,
        }
    }
}

impl LanguageModelConfig {
    fn validate(&self) -> Result<(), Error> {
        let Self { layers, units, dropout, .. } = self;
        let fault = if !(1..=8).contains(layers) {
            format!("layers is {layers}, not from 1 to 8")
        } else if !(1..=4096).contains(units) {
            format!("units is {units}, not from 1 to 4096")
        } else if !(0.0..1.0).contains(dropout) {
            format!("dropout is {dropout}, not at least 0 and below 1")
        } else {
            return Ok(());
        };
        Err(Error::Config(fault))
    }
}

#[derive(Serialize, Deserialize)]
struct Settings {
    config: LanguageModelConfig,
    vocabulary: Vocabulary,
    #[serde(default)]
    names: Names,
}

/// Embeddings, LSTM layers, and a class-factored softmax that shares the embeddings.
pub struct LanguageModel {
    settings: Settings,
    embeddings: ParamId,
    layers: Vec<Lstm>,
    output: FactoredSoftmax,
    params: Params,
}

impl LanguageModel {
    /// The name of this system, and of its part in its own model file.
    pub const NAME: &str = "lstm-lm";

    /// An untrained model with the commonest words of `text`.
    ///
    /// # Errors
    /// When a setting is out of range.
    pub fn new<'a>(
        config: LanguageModelConfig,
        text: impl IntoIterator<Item = &'a str>,
        seed: u64,
    ) -> Result<Self, Error> {
        let vocabulary = Vocabulary::most_frequent(text, config.vocabulary, 2);
        Self::build(Settings { config, vocabulary, names: Names::default() }, Builder::random(seed))
    }

    /// An untrained model of written `text`, with its commonest words and its marks.
    ///
    /// # Errors
    /// When a setting is out of range.
    pub fn of_written<'a>(
        config: LanguageModelConfig,
        text: impl Iterator<Item = &'a Utterance>,
        seed: u64,
    ) -> Result<Self, Error> {
        let (vocabulary, names) = written::vocabulary(text, config.vocabulary);
        Self::build(Settings { config, vocabulary, names }, Builder::random(seed))
    }

    fn build(settings: Settings, mut builder: Builder) -> Result<Self, Error> {
        settings.config.validate()?;
        let (words, units) = (settings.vocabulary.size(), settings.config.units);
        let own = OWN_CLASSES.min(words);
        let bounds: Vec<usize> =
            (0..own).chain((own..words).step_by(CLASS_SIZE)).chain([words]).collect();
        let embeddings = builder.add("embeddings".into(), words, units, Init::Uniform(0.1))?;
        let layer = |n| {
            Lstm::new(&mut builder, &format!("lstm{n}"), Direction::Forward, units, units, None)
        };
        let layers = (0..settings.config.layers).map(layer).collect::<Result<_, _>>()?;
        let output = FactoredSoftmax::new(&mut builder, "output", units, embeddings, &bounds)?;
        Ok(Self { settings, embeddings, layers, output, params: builder.finish() })
    }

    /// Reads the model stored as `part`.
    ///
    /// # Errors
    /// When that part is missing or damaged.
    pub fn load(file: &ModelFile<'_>, part: &str, precision: Precision) -> Result<Self, Error> {
        let mut model = Self::build(file.settings(part)?, Builder::stored(file.matrices(part)?))?;
        model.params.set_precision(precision);
        Ok(model)
    }

    /// Stores it as `part`.
    ///
    /// # Errors
    /// When its settings have no JSON form.
    pub fn store(&self, file: &mut ModelFile<'_>, part: &str) -> Result<(), Error> {
        file.put_matrices(part, self.params.iter(), self.settings.config.storage);
        Ok(file.put_settings(part, &self.settings)?)
    }

    /// The embedding of a word that it knows.
    pub fn embedding(&self, word: &str) -> Option<&[f32]> {
        let id = self.vocabulary().id(word);
        (id != yodomi_ngram::UNKNOWN).then(|| self.params.value(self.embeddings).row(id as usize))
    }

    /// The ids of the words that it is given.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.settings.vocabulary
    }

    /// Its settings.
    pub fn config(&self) -> &LanguageModelConfig {
        &self.settings.config
    }

    /// What turns written text into its ids.
    pub fn speller(&self) -> Speller<'_> {
        Speller { vocabulary: &self.settings.vocabulary, names: &self.settings.names }
    }

    /// The cosine of two ids' embeddings.
    pub fn similarity(&self, a: u32, b: u32) -> f32 {
        let [a, b] = [a, b].map(|id| self.params.value(self.embeddings).row(id as usize));
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(f32::MIN_POSITIVE)
    }

    /// Its weights.
    pub fn params(&self) -> &Params {
        &self.params
    }

    /// Its weights, to train.
    pub fn params_mut(&mut self) -> &mut Params {
        &mut self.params
    }

    /// The log probability of each sentence, its end included. What several begin with (or end
    /// with, for a backward model) is computed once.
    pub fn score(&self, sentences: &[impl AsRef<[u32]>]) -> Vec<f32> {
        let ended = |sentence: &[u32]| [self.oriented(sentence), vec![END]].concat();
        self.score_beginnings(&sentences.iter().map(|s| ended(s.as_ref())).collect::<Vec<_>>())
    }

    /// The log probability that a text begins with each of `beginnings`, in the order that the
    /// model reads.
    pub fn score_beginnings(&self, beginnings: &[Vec<u32>]) -> Vec<f32> {
        let trie = Trie::new(beginnings);
        if trie.targets.is_empty() {
            return vec![0.0; beginnings.len()];
        }
        let graph = &mut Graph::inference(&self.params);
        let recur =
            |graph: &mut Graph<'_>, x: &Var, lstm| graph.lstm_over_tree(x, &trie.parents, lstm);
        trie.totals(&self.predict(graph, &trie.words, recur, &trie.targets, 0.0))
    }

    /// Adds the gradient of `weight` times the batch's loss to `gradients`, and returns that
    /// loss unweighted: the sentences' negative log probability.
    pub fn learn(
        &self,
        batch: &[&[u32]],
        weight: f32,
        seed: u64,
        gradients: &mut Gradients,
    ) -> f64 {
        let (mut words, mut next) = (Vec::new(), Vec::new());
        for sentence in batch.iter().map(|sentence| self.oriented(sentence)) {
            words.extend([BEGIN].iter().chain(&sentence));
            next.extend(sentence.into_iter().chain([END]));
        }
        let targets: Vec<(usize, u32)> = next.into_iter().enumerate().collect();
        let sequences = Sequences::new(batch.iter().map(|sentence| sentence.len() + 1));
        let mut graph = Graph::training(&self.params, seed);
        let recur = |graph: &mut Graph<'_>, x: &Var, lstm| graph.lstm(x, &sequences, &[lstm]);
        let log_probs = self.predict(&mut graph, &words, recur, &targets, weight);
        graph.backward(gradients);
        -log_probs.into_iter().map(f64::from).sum::<f64>()
    }

    fn oriented(&self, sentence: &[u32]) -> Vec<u32> {
        let mut words = sentence.to_vec();
        if self.settings.config.backward {
            words.reverse();
        }
        words
    }

    /// The network. `recur` runs one layer, and knows which word follows which.
    fn predict(
        &self,
        graph: &mut Graph<'_>,
        words: &[u32],
        recur: impl Fn(&mut Graph<'_>, &Var, Lstm) -> Var,
        targets: &[(usize, u32)],
        weight: f32,
    ) -> Vec<f32> {
        let dropout = self.settings.config.dropout;
        let mut bags = Bags::default();
        for &word in words {
            bags.push(word);
            bags.close();
        }
        let mut x = graph.embed(self.embeddings, bags);
        for &lstm in &self.layers {
            x = graph.dropout(&x, dropout);
            x = recur(graph, &x, lstm);
        }
        x = graph.dropout(&x, dropout);
        graph.factored_log_probs(&x, &self.output, targets, weight)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sharing_prefixes_gives_the_scores_of_separate_sentences() {
        let words: Vec<String> = (0..800).map(|n| (n / 2).to_string()).collect();
        let list: [&[u32]; 6] =
            [&[3, 4, 390, 5], &[3, 4, 5], &[], &[3, 4], &[300, 4, 5], &[3, 4, 5]];
        for backward in [false, true] {
            let config =
                LanguageModelConfig { backward, units: 12, dropout: 0.0, ..Default::default() };
            let model = LanguageModel::new(config, words.iter().map(String::as_str), 1).unwrap();
            let gradients = &mut Gradients::zeros(model.params());
            for (sentence, shared) in list.iter().zip(model.score(&list)) {
                let alone = -model.learn(&[sentence], 1.0, 0, gradients) as f32;
                assert!((shared - alone).abs() < 1e-4, "{sentence:?}: {shared} against {alone}");
            }
        }
        let trie = Trie::new(&list.map(<[u32]>::to_vec));
        assert_eq!((trie.words.len(), trie.targets.len()), (6, 8));
    }
}
