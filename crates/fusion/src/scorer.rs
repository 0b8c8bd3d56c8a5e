//! The language models that the second pass can use.

use yodomi_channel::Error;
use yodomi_channel::lstm::LanguageModel;
use yodomi_model::ModelFile;
use yodomi_model::tables;
use yodomi_ngram::{NgramModel, Vocabulary};
use yodomi_ops::Precision;

const NGRAM_PART: &str = "ngram-lm";

/// A language model of fluent text.
pub enum Scorer {
    /// Forward or backward.
    Lstm(LanguageModel),
    /// From an ARPA file, which can be of much more text than is annotated.
    Ngram(Vocabulary, NgramModel),
}

impl Scorer {
    /// The name under which a system stores its language model `index`.
    pub(crate) fn part(&self, index: usize) -> String {
        let kind = if matches!(self, Self::Lstm(_)) { LanguageModel::NAME } else { NGRAM_PART };
        format!("{kind}-{}", index + 1)
    }

    pub(crate) fn load(
        file: &ModelFile<'_>,
        part: &str,
        precision: Precision,
    ) -> Result<Self, Error> {
        if !part.starts_with(NGRAM_PART) {
            return Ok(Self::Lstm(LanguageModel::load(file, part, precision)?));
        }
        let (vocabulary, model) = tables::load(file, part)?;
        Ok(Self::Ngram(vocabulary, model))
    }

    pub(crate) fn store(&self, file: &mut ModelFile<'_>, part: &str) -> Result<(), Error> {
        match self {
            Self::Lstm(model) => model.store(file, part),
            Self::Ngram(vocabulary, model) => Ok(tables::store(&(vocabulary, model), file, part)?),
        }
    }

    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        match self {
            Self::Lstm(model) => model.vocabulary(),
            Self::Ngram(vocabulary, _) => vocabulary,
        }
    }

    /// The log probability of each sentence.
    pub(crate) fn score(&self, sentences: &[Vec<u32>]) -> Vec<f32> {
        match self {
            Self::Lstm(model) => model.score(sentences),
            Self::Ngram(_, model) => {
                sentences.iter().map(|words| model.sentence(words.iter().copied())).collect()
            }
        }
    }
}
