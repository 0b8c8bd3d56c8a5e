//! The settings that make one network into many systems.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use yodomi_model::Storage;
use yodomi_ops::Scoring;
use yodomi_transcript::Kind;

/// The shape of a tagger, and the weights of its losses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    /// The kinds that it finds.
    pub kinds: Vec<Kind>,
    /// The number of repair states, if `kinds` has the reparandum: 5, 8 or 17.
    pub repair_states: usize,
    /// How scores become labels.
    pub decoder: Decoder,
    /// What it knows about each token.
    pub inputs: Vec<TokenInput>,
    /// Whether a fragment's final hyphen is hidden from it, as in a transcript that has none.
    pub hide_hyphens: bool,
    /// The layers of the label network.
    pub layers: usize,
    /// The units in each direction of each layer.
    pub units: usize,
    /// Whether it reads both ways, or only backward.
    pub bidirectional: bool,
    /// The size of a token's embedding.
    pub embedding: usize,
    /// The most tokens with an embedding of their own.
    pub vocabulary: usize,
    /// How often training must have a token for it to be among them.
    pub min_count: usize,
    /// The share of each layer's inputs that training drops.
    pub dropout: f32,
    /// The weight of the loss on parts of speech, where the data has them.
    pub pos_weight: f32,
    /// Where a sentence has both annotations and a teacher's probabilities, the latter's share of
    /// its loss.
    pub soft_share: f32,
    /// The number type of its weights in the model file.
    pub storage: Storage,
    /// The speech encoder and the attention; without them it reads text alone.
    pub speech: Option<SpeechConfig>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            kinds: Kind::ALL.to_vec(),
            repair_states: 8,
            decoder: Decoder::Crf,
            inputs: vec![TokenInput::Spelling, TokenInput::Matches, TokenInput::Similarity],
            hide_hyphens: false,
            layers: 2,
            units: 128,
            bidirectional: true,
            embedding: 64,
            vocabulary: 12_000,
            min_count: 2,
            dropout: 0.2,
            pos_weight: 0.0,
            soft_share: 0.7,
            storage: Storage::F16,
            speech: None,
        }
    }
}

/// How scores become labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decoder {
    /// A conditional random field.
    Crf,
    /// The best state at each token.
    Softmax,
    /// A softmax, decoded to the best well-formed sequence: the exact optimum of Zayats et al.'s
    /// integer programme.
    Constrained,
}

/// What the network can know about a token besides which token it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TokenInput {
    /// Its first and last letters, and its length.
    Spelling,
    /// Its case, and the punctuation around it.
    Surface,
    /// Its duration and the pauses around it, where the transcript has times.
    Times,
    /// Which nearby tokens equal it or begin like it.
    Matches,
    /// Learned similarities to nearby tokens, before every layer.
    Similarity,
    /// Its part of speech and the other core features of Zayats et al.
    Core,
    /// Its word and sound by a Japanese dictionary, and the later words that begin with that sound.
    Readings,
    /// The scores of a fine-tuned text encoder. They go straight to the output layers, so such a
    /// tagger may have no `layers` of its own.
    Encoder,
}

/// The speech encoder and the attention.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SpeechConfig {
    /// The feature columns that it hears.
    pub columns: Columns,
    /// How many 10 ms frames make one step of the encoder.
    pub stack: usize,
    /// The layers of the encoder.
    pub layers: usize,
    /// The units in each direction of each layer.
    pub units: usize,
    /// How attention scores the steps.
    pub attention: AttentionKind,
    /// The size of its keys and queries.
    pub attention_size: usize,
    /// The number of convolutions in location-based attention.
    pub channels: usize,
    /// How many steps they see on either side.
    pub reach: usize,
    /// The weight of the CTC loss that teaches the encoder to spell the transcript.
    pub ctc_weight: f32,
    /// The weight of the loss that draws attention to each token's own steps.
    pub guide_weight: f32,
    /// Where that loss learns which steps those are.
    pub guide: Guide,
    /// In labelling, the share of each score that comes from a second reading without the audio.
    /// It limits the harm from voices unlike those in training, for a tagger that also learnt from text.
    pub text_share: f32,
}

impl Default for SpeechConfig {
    fn default() -> Self {
        Self {
            columns: Columns::Both,
            stack: 4,
            layers: 2,
            units: 96,
            attention: AttentionKind::Location,
            attention_size: 64,
            channels: 4,
            reach: 24,
            ctc_weight: 0.1,
            guide_weight: 0.2,
            guide: Guide::Times,
            text_share: 0.0,
        }
    }
}

/// Groups of feature columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Columns {
    /// The filterbank and its deltas.
    Acoustic,
    /// The three pitch features.
    Prosodic,
    /// All 123.
    Both,
    /// The 768 of a pretrained encoder, from `yodomi features --kind wav2vec2`.
    Wav2vec2,
}

/// How attention scores the encoder's steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AttentionKind {
    /// All alike.
    Uniform,
    /// By their content.
    Content,
    /// By their content and by where it looked for the token before.
    Location,
}

/// The source of the guided-attention loss's targets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Guide {
    /// The data's word times, and the CTC alignment for utterances without them.
    Times,
    /// The encoder's own CTC alignment, always.
    Ctc,
}

/// Far above any useful size, and low enough that no product of sizes overflows.
const LARGEST_SIZE: usize = 8192;

impl Config {
    /// Says what is wrong with the settings, if anything.
    ///
    /// # Errors
    /// With the name of the first setting that is out of range.
    pub fn validate(&self) -> Result<(), String> {
        let may_be_flat = self.uses(TokenInput::Encoder) && self.speech.is_none();
        let mut sizes = vec![
            ("layers", self.layers.max(usize::from(may_be_flat))),
            ("units", self.units),
            ("embedding", self.embedding),
        ];
        let mut shares = vec![
            ("dropout", self.dropout, 0.95),
            ("pos-weight", self.pos_weight, 100.0),
            ("soft-share", self.soft_share, 1.0),
        ];
        if let Some(speech) = &self.speech {
            sizes.extend([
                ("speech.stack", speech.stack),
                ("speech.layers", speech.layers),
                ("speech.units", speech.units),
                ("speech.attention-size", speech.attention_size),
                ("speech.channels", speech.channels),
                ("speech.reach", speech.reach),
            ]);
            shares.extend([
                ("speech.ctc-weight", speech.ctc_weight, 100.0),
                ("speech.guide-weight", speech.guide_weight, 100.0),
                ("speech.text-share", speech.text_share, 1.0),
            ]);
        }
        if let Some((name, size)) =
            sizes.iter().find(|(_, size)| !(1..=LARGEST_SIZE).contains(size))
        {
            return Err(format!("{name} is {size}; it must be from 1 to {LARGEST_SIZE}"));
        }
        if let Some((name, share, most)) =
            shares.iter().find(|(_, share, most)| !(0.0..=*most).contains(share))
        {
            return Err(format!("{name} is {share}; it must be from 0 to {most}"));
        }
        if ![5, 8, 17].contains(&self.repair_states) {
            return Err(format!("repair-states is {}; it must be 5, 8 or 17", self.repair_states));
        }
        if self.kinds.is_empty() {
            return Err("kinds is empty".into());
        }
        Ok(())
    }

    /// The kind whose tokens a fusion reranks: reparanda if it finds those, and else fragments.
    pub fn edit_kind(&self) -> Kind {
        if self.kinds.contains(&Kind::Reparandum) { Kind::Reparandum } else { Kind::Fragment }
    }

    /// What the network sees of a word.
    pub(crate) fn visible<'a>(&self, form: &'a str) -> &'a str {
        if self.hide_hyphens { form.trim_end_matches('-') } else { form }
    }

    pub(crate) fn uses(&self, input: TokenInput) -> bool {
        self.inputs.contains(&input)
    }
}

impl SpeechConfig {
    pub(crate) fn column_range(&self) -> Range<usize> {
        match self.columns {
            Columns::Acoustic => 0..120,
            Columns::Prosodic => 120..123,
            Columns::Both => 0..123,
            Columns::Wav2vec2 => 0..768,
        }
    }

    /// Whether it hears a pretrained encoder.
    pub fn is_pretrained(&self) -> bool {
        self.columns == Columns::Wav2vec2
    }

    /// The width of a step. A pretrained encoder's frames are averaged, and others set side by side.
    pub(crate) fn step_width(&self) -> usize {
        self.column_range().len() * if self.is_pretrained() { 1 } else { self.stack }
    }

    pub(crate) fn scoring(&self) -> Scoring {
        let Self { attention_size: size, channels, reach, .. } = *self;
        match self.attention {
            AttentionKind::Uniform => Scoring::Uniform,
            AttentionKind::Content => Scoring::Content { size },
            AttentionKind::Location => Scoring::Location { size, channels, reach },
        }
    }
}
