//! Kaldi data directories, and readers that make them from speech corpora.

mod directory;
mod error;
mod files;
pub mod prepare;

pub use directory::{Audio, AudioSource, Bundle, DataDir, SoftLabel};
pub use error::{Error, Result};
