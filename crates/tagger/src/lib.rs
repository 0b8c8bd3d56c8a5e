//! The speech-aware attention BLSTM-CRF of Tanaka et al. (2019). Zayats et al.'s (2016) text
//! taggers are other settings of the same network.
//!
//! ```text
//! frames ─► BLSTM encoder ─► letters (CTC)
//!                │ attention
//! tokens ─► embeddings ─► BLSTM label network ─┬─► CRF over fillers, fragments, …
//!                                              └─► CRF over repair states
//! ```

mod analysis;
mod augment;
mod config;
mod continued;
mod core_features;
mod inputs;
mod labels;
mod learning;
mod network;
mod readings;
mod sentence;
mod soft;
mod speech;
mod tagger;
mod vocabulary;

pub use analysis::Analysis;
pub use augment::Augmentation;
pub use config::{AttentionKind, Columns, Config, Decoder, Guide, SpeechConfig, TokenInput};
pub use core_features::CoreFeatures;
pub use learning::Example;
pub use sentence::{Probabilities, Sentence};
pub use tagger::Tagger;

/// How words become the inputs of a network, for other networks that read as the tagger does.
pub mod reading {
    pub use crate::inputs::{CUE_ROWS, MATCH_REACH, SPELLING_ROWS, add_cues, add_spelling};
    pub use crate::sentence::{Case, Mark, Word};
    pub use crate::vocabulary::Vocabulary;
}
