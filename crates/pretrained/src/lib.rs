//! Pretrained transformers, for inference on the matrix products of `yodomi_ops`.
//!
//! One [`Encoder`] serves BERT, RoBERTa, XLM-R, wav2vec2 and Whisper. It takes its [`Weights`] by
//! their PyTorch names, one at a time, and keeps only the packed form.

mod attention;
mod encoder;
mod error;
mod layers;
mod text;
mod weights;

pub use encoder::{Architecture, Encoder, Shape};
pub use error::Error;
pub use layers::{Linear, Norm};
pub use text::TextEncoder;
pub use weights::{Part, Safetensors, Weights};
