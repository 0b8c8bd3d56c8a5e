//! Kaldi's filterbank, delta and pitch features, their normalisation, and the files that hold them.
//!
//! ```no_run
//! use yodomi_features::{CmvnStats, Kind, Recording, Selection};
//!
//! let mut recording = Recording::open("talk.flac")?;
//! let selection = Selection { sample_rate: Some(16_000), ..Selection::default() };
//! let mut frames = yodomi_features::compute(&mut recording, &selection, Kind::Full)?;
//! CmvnStats::of(&frames).normalise(&mut frames);
//! assert_eq!(frames.columns(), 123);
//! # Ok::<(), yodomi_features::Error>(())
//! ```

mod cmvn;
mod context;
#[cfg(feature = "cuda")]
pub mod cuda;
mod deltas;
mod encoded;
mod error;
mod extractor;
mod filterbank;
mod frames;
pub mod kaldi;
pub mod npy;
mod pitch;
mod simd;
mod store;
mod stream;

pub use cmvn::CmvnStats;
pub use encoded::SpeechEncoder;
pub use error::Error;
pub use extractor::{Extractor, Kind, from_samples};
pub use frames::{Frames, Matrix};
pub use pitch::LevelMeter;
pub use store::{FeatureStore, Settings};
pub use stream::{FrameStream, compute};
pub use yodomi_audio::{Channel, Recording, Selection};
