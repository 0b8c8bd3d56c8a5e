//! Decodes and resamples recordings, a piece at a time.
//!
//! Samples are `f32` with full scale at ±1. Time zero is the first sample that the encoder was
//! given, whatever delay it added.
//!
//! ```no_run
//! use yodomi_audio::{Channel, Recording, Selection};
//!
//! let mut call = Recording::open("call.sph")?;
//! let samples = call.read(&Selection {
//!     channel: Channel::Index(1),
//!     seconds: Some(12.5..15.0),
//!     sample_rate: Some(16_000),
//! })?;
//! # Ok::<(), yodomi_audio::Error>(())
//! ```

mod error;
mod format;
mod recording;
mod resample;
mod selection;
mod stream;
mod timeline;

pub use error::{Cause, Error};
pub use recording::Recording;
pub use resample::{LowPass, Resampler, vectorised};
pub use selection::{Channel, Selection};
pub use stream::Stream;

/// The sample rates, in Hz, that can be read or asked for.
pub const SAMPLE_RATES: std::ops::RangeInclusive<u32> = 4_000..=384_000;
