//! Pretrained transformers, for inference on the matrix products of `yodomi_ops`.
//!
//! One [`Encoder`] serves BERT, RoBERTa, XLM-R, wav2vec2 and Whisper. It takes its [`Weights`] by
//! their PyTorch names, one at a time, and keeps only the packed form. The feature `speech` adds
//! the rest of wav2vec2 and Whisper, and the downloading of them.

// Without `speech`, the parts of layers that only convolutions and decoders need lie idle.
#![cfg_attr(not(feature = "speech"), allow(dead_code))]

mod attention;
#[cfg(feature = "speech")]
mod download;
mod encoder;
mod error;
mod layers;
#[cfg(feature = "speech")]
mod releases;
#[cfg(feature = "speech")]
mod store;
mod text;
#[cfg(feature = "speech")]
mod wav2vec2;
mod weights;
#[cfg(feature = "speech")]
mod whisper;

pub use encoder::{Architecture, Encoder, Shape};
pub use error::Error;
pub use layers::{Linear, Norm};
pub use text::TextEncoder;
pub use weights::{Part, Safetensors, Weights};
#[cfg(feature = "speech")]
pub use {
    releases::Release,
    store::Store,
    wav2vec2::Wav2Vec2,
    whisper::{Decoding, Guide, Segment, Whisper, WhisperEncoder},
};
