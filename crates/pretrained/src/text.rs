//! A BERT, RoBERTa or XLM-R that was fine-tuned to classify words.

use std::ops::Range;
use std::path::Path;

use half::f16;
use half::slice::HalfFloatSliceExt;
use half::vec::HalfFloatVecExt;
use serde::{Deserialize, Serialize};
use tokenizers::{EncodeOptions, Override, Token, Tokenizer};
use yodomi_model::{ModelFile, Storage};
use yodomi_ops::{Matrix, Precision, Sequences, vector};

use crate::{Architecture, Encoder, Error, Linear, Norm, Part, Safetensors, Shape, Weights};

/// A word is judged at its first piece, and more than these add nothing but time.
const MOST_PIECES: usize = 8;
const WORDS: &str = "embeddings.word_embeddings.weight";

/// What matters of a Hugging Face `config.json`.
#[derive(Deserialize)]
struct Config {
    model_type: String,
    hidden_act: String,
    pad_token_id: usize,
    #[serde(flatten)]
    shape: Shape,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Settings {
    shape: Shape,
    /// RoBERTa counts positions from after its padding token's number.
    first_position: usize,
}

/// Gives each word of a sentence the scores of a fine-tuned encoder's output layer.
pub struct TextEncoder {
    tokeniser: Tokenizer,
    /// The pieces before and after every sentence.
    edges: [u32; 2],
    /// `[pieces, width]`; for XLM-R, most of the model.
    words: Vec<f16>,
    /// `[positions, width]`, with the first sentence type added.
    positions: Matrix,
    norm: Norm,
    encoder: Encoder,
    classifier: Linear,
}

impl TextEncoder {
    /// The name of its part in a model file.
    pub const PART: &str = "text-encoder";

    /// Stores in `file` the token classifier that `transformers` saved in `folder`.
    ///
    /// # Errors
    /// When a file is missing or damaged, or the model is of another family.
    pub fn import(folder: &Path, file: &mut ModelFile<'_>) -> Result<(), Error> {
        let read = |name| {
            let path = folder.join(name);
            std::fs::read(&path).map_err(|cause| Error::file(path, cause))
        };
        let Config { model_type, hidden_act, pad_token_id, shape } =
            serde_json::from_slice(&read("config.json")?)
                .map_err(|cause| Error::file(folder.join("config.json"), cause))?;
        let (prefix, first_position) = match (&*model_type, &*hidden_act) {
            ("bert", "gelu") => ("bert.", 0),
            ("roberta" | "xlm-roberta", "gelu") => ("roberta.", pad_token_id.saturating_add(1)),
            _ => return Err(Error::Unsupported(format!("{model_type} with {hidden_act}"))),
        };
        file.put_settings(Self::PART, &Settings { shape, first_position })?;
        file.put_array(Self::PART, "tokeniser", &read("tokenizer.json")?);
        let source = Safetensors::open(&folder.join("model.safetensors"))?;
        for name in source.names() {
            let Some(matrix) = source.find(&name)? else { continue };
            let name = name.replace("LayerNorm.gamma", "LayerNorm.weight");
            let name = name.replace("LayerNorm.beta", "LayerNorm.bias");
            match name.strip_prefix(prefix).unwrap_or(&name) {
                WORDS => {
                    file.put_array(Self::PART, WORDS, &Vec::<f16>::from_f32_slice(matrix.values()))
                }
                name => {
                    let stored = [(name, &matrix.transposed())];
                    file.put_matrices(Self::PART, stored.into_iter(), Storage::F16);
                }
            }
        }
        Ok(())
    }

    /// Reads it from a model file.
    ///
    /// # Errors
    /// When its part is missing or damaged.
    pub fn load(file: &ModelFile<'_>, precision: Precision) -> Result<Self, Error> {
        let Settings { shape, first_position } = file.settings(Self::PART)?;
        let (source, width) = (&Part { file, name: Self::PART }, shape.width);
        let unusable = |cause| Error::Unsupported(format!("its tokeniser: {cause}"));
        let tokeniser =
            tokenizers::from_bytes(file.array::<u8>(Self::PART, "tokeniser")?).map_err(unusable)?;
        let mut edges = Vec::new();
        tokeniser.encode_into("", &options(true), &mut edges).map_err(unusable)?;
        let [first, last] = edges[..] else {
            return Err(unusable("it does not mark both ends of a sentence".into()));
        };

        let name = "embeddings.position_embeddings.weight";
        let all = source.matrix(name, width)?;
        if all.rows() < first_position.saturating_add(MOST_PIECES + 2) {
            return Err(Error::weights(name, "are too few"));
        }
        let mut positions = all.select(first_position..all.rows(), 0..width);
        let types = source.matrix("embeddings.token_type_embeddings.weight", width)?;
        for row in 0..positions.rows() {
            vector::add_scaled(positions.row_mut(row), 1.0, types.row(0));
        }
        Ok(Self {
            tokeniser,
            edges: [first.id(), last.id()],
            words: file.array(Self::PART, WORDS)?,
            positions,
            norm: Norm::load(source, "embeddings.LayerNorm", width, shape.epsilon)?,
            encoder: Encoder::load(source, "encoder.layer", Architecture::BERT, shape, precision)?,
            classifier: Linear::load(source, "classifier", width, Precision::F32)?,
        })
    }

    /// How many scores each word gets.
    pub fn outputs(&self) -> usize {
        self.classifier.outputs()
    }

    /// `[words, outputs]` for the words of all the sentences, each with its punctuation. A sentence
    /// with more pieces than the model has positions is read in parts.
    pub fn score(&self, sentences: &[Vec<String>]) -> Matrix {
        let Pieces { ids, parts, firsts } = self.divide(sentences);
        let width = self.positions.cols();
        let mut x = Matrix::zeros(ids.len(), width);
        for (position, row) in parts.iter().flat_map(|rows| rows.clone().enumerate()) {
            let start = ids[row] as usize * width;
            if let Some(embedding) = self.words.get(start..start + width) {
                embedding.convert_to_f32_slice(x.row_mut(row));
            }
            vector::add_scaled(x.row_mut(row), 1.0, self.positions.row(position));
        }
        self.norm.apply(x.values_mut());
        let states = self.encoder.encode(x, &Sequences::new(parts.iter().map(Range::len)));
        self.classifier.apply(states.select(firsts.into_iter(), 0..width).values())
    }

    fn divide(&self, sentences: &[Vec<String>]) -> Pieces {
        let (mut pieces, mut own) = (Pieces::default(), Vec::new());
        let options = options(false);
        for words in sentences.iter().filter(|words| !words.is_empty()) {
            let mut start = pieces.open(self.edges);
            for word in words {
                own.clear();
                // A word that has no pieces, for any reason, is judged at the piece after it.
                let _ = self.tokeniser.encode_into(word, &options, &mut own);
                own.truncate(MOST_PIECES);
                if pieces.ids.len() - start + own.len() >= self.positions.rows() {
                    pieces.close(start, self.edges);
                    start = pieces.open(self.edges);
                }
                pieces.firsts.push(pieces.ids.len());
                pieces.ids.extend(own.iter().copied().map(Token::id));
            }
            pieces.close(start, self.edges);
        }
        pieces
    }
}

/// A "</s>" that someone typed stays text.
fn options(add_special_tokens: bool) -> EncodeOptions {
    let mut options = EncodeOptions::default();
    (options.add_special_tokens, options.encode_special_tokens) = (add_special_tokens, true);
    (options.padding, options.truncation) = (Override::Off, Override::Off);
    options
}

/// A batch, divided into word pieces.
#[derive(Default)]
struct Pieces {
    ids: Vec<u32>,
    /// The runs of them that the encoder reads together.
    parts: Vec<Range<usize>>,
    /// Each word's first.
    firsts: Vec<usize>,
}

impl Pieces {
    fn open(&mut self, [first, _]: [u32; 2]) -> usize {
        self.ids.push(first);
        self.ids.len() - 1
    }

    fn close(&mut self, start: usize, [_, last]: [u32; 2]) {
        self.ids.push(last);
        self.parts.push(start..self.ids.len());
    }
}
