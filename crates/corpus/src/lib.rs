//! Kaldi data directories, and readers that make them from speech corpora.

mod directory;
mod error;
mod files;
pub mod prepare;

pub use directory::{Audio, AudioSource, Bundle, DataDir, Listing, Reader, SoftLabel};
pub use error::{Error, Result};
pub use files::sweep;
