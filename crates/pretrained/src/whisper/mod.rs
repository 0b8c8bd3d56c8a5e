//! Multilingual Whisper, of any size.

mod beam;
mod decoder;
mod encoder;
mod mel;
mod timestamps;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use tokenizers::{DecodeOptions, EncodeOptions, Tokenizer};
use yodomi_ops::Precision;

use crate::weights::read_json;
use crate::{Error, Safetensors};
pub use beam::Guide;
use decoder::Decoder;
pub use decoder::Decoding;
pub use encoder::WhisperEncoder;
pub use timestamps::Segment;

const EPSILON: f32 = 1e-5;

#[derive(Deserialize)]
struct Config {
    d_model: usize,
    num_mel_bins: usize,
    encoder_layers: usize,
    encoder_attention_heads: usize,
    decoder_layers: usize,
    decoder_attention_heads: usize,
}

/// The tokens that are not text.
#[derive(Deserialize)]
struct Controls {
    eos_token_id: u32,
    decoder_start_token_id: u32,
    prev_sot_token_id: u32,
    no_timestamps_token_id: u32,
    task_to_id: Tasks,
    lang_to_id: BTreeMap<String, u32>,
    /// Brackets, music signs and other marks of what is not speech.
    suppress_tokens: Vec<u32>,
}

#[derive(Deserialize)]
struct Tasks {
    transcribe: u32,
}

/// A recogniser that writes text a token at a time.
pub struct Whisper {
    encoder: WhisperEncoder,
    decoder: Decoder,
    tokenizer: Tokenizer,
    controls: Controls,
}

impl Whisper {
    /// Loads a folder with Hugging Face's `config.json`, `generation_config.json`, `tokenizer.json`
    /// and `model.safetensors`.
    ///
    /// # Errors
    /// When one is missing or damaged.
    pub fn load(folder: &Path, precision: Precision) -> Result<Self, Error> {
        let config = read_json(&folder.join("config.json"))?;
        let decoder = Decoder::load(
            &Safetensors::open(&folder.join("model.safetensors"))?,
            &config,
            precision,
        )?;
        let path = folder.join("tokenizer.json");
        let tokenizer = tokenizers::from_file(&path).map_err(|error| Error::file(&path, error))?;
        let controls: Controls = read_json(&folder.join("generation_config.json"))?;
        let Controls { eos_token_id, decoder_start_token_id, prev_sot_token_id, .. } = controls;
        let named = [eos_token_id, decoder_start_token_id, prev_sot_token_id];
        let named = named
            .into_iter()
            .chain([controls.no_timestamps_token_id, controls.task_to_id.transcribe]);
        let mut ids =
            named.chain(controls.lang_to_id.values().chain(&controls.suppress_tokens).copied());
        let is_ordered = eos_token_id < controls.no_timestamps_token_id;
        if !is_ordered || ids.any(|id| id as usize >= decoder.token_count()) {
            return Err(Error::file(folder, "its tokens and its weights are not of one model"));
        }
        Ok(Self { encoder: WhisperEncoder::load(folder, precision)?, decoder, tokenizer, controls })
    }

    /// Hears up to 30 seconds at 16 kHz.
    pub fn hear(&self, samples: &[f32]) -> Decoding<'_> {
        self.decoder.begin(&self.encoder.encode(samples, WhisperEncoder::FRAMES))
    }

    /// The tokens of a text, which cannot spell a control token.
    pub fn tokens(&self, text: &str) -> Vec<u32> {
        let mut tokens = Vec::new();
        // A byte-level vocabulary can spell anything.
        let _ = self.tokenizer.encode_into(text, &EncodeOptions::no_specials(), &mut tokens);
        tokens
            .into_iter()
            .map(u32::from)
            .filter(|&token| token < self.controls.eos_token_id)
            .collect()
    }

    /// The text of some tokens.
    pub fn text(&self, tokens: &[u32]) -> String {
        self.tokenizer.decode(tokens, &DecodeOptions::default()).unwrap_or_default()
    }

    /// The probability of each language, by its code. It leaves `decoding` at its start.
    pub fn languages(
        &self,
        decoding: &mut Decoding<'_>,
    ) -> impl Iterator<Item = (&str, f32)> + use<'_> {
        let p = self.first_probabilities(decoding);
        let languages = self.controls.lang_to_id.iter();
        languages.map(move |(name, &id)| (name.trim_matches(['<', '|', '>']), p[id as usize]))
    }

    /// The probability that nobody speaks. It leaves `decoding` at its start.
    pub fn no_speech(&self, decoding: &mut Decoding<'_>) -> f32 {
        // The configuration does not name this token, which comes just before that one.
        self.first_probabilities(decoding)[self.controls.no_timestamps_token_id as usize - 1]
    }

    fn first_probabilities(&self, decoding: &mut Decoding<'_>) -> Vec<f32> {
        decoding.rewind(0);
        let p = decoding.read(&[self.controls.decoder_start_token_id]);
        decoding.rewind(0);
        p
    }

    /// The tokens that ask for a transcript without times, in `language` and the style of `prompt`.
    pub fn opening(&self, language: &str, prompt: &str) -> Vec<u32> {
        let mut tokens = self.timed_opening(language, prompt);
        tokens.push(self.controls.no_timestamps_token_id);
        tokens
    }

    fn timed_opening(&self, language: &str, prompt: &str) -> Vec<u32> {
        let controls = &self.controls;
        let mut tokens = Vec::new();
        if !prompt.is_empty() {
            tokens.push(controls.prev_sot_token_id);
            tokens.extend(self.tokens(prompt));
        }
        tokens.push(controls.decoder_start_token_id);
        tokens.extend(controls.lang_to_id.get(&format!("<|{language}|>")));
        tokens.push(controls.task_to_id.transcribe);
        tokens
    }
}
