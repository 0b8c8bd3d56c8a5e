//! Decodes, resamples and writes recordings, a piece at a time.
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

mod coding;
mod error;
mod exact;
mod format;
mod metadata;
mod phase;
mod recognise;
mod recording;
mod resample;
mod selection;
mod stream;
mod timeline;
mod write;

pub use coding::Coding;
pub use error::{Cause, Error};
pub use exact::ExactReader;
pub use metadata::Metadata;
pub use recognise::is_recording;
pub use recording::{Recording, spool};
pub use resample::{LowPass, Resampler, vectorised};
pub use selection::{Channel, Selection};
pub use stream::Stream;
pub use write::{FlacWriter, Shape, Sink, WavWriter};

/// The sample rates, in Hz, that can be read or asked for.
pub const SAMPLE_RATES: std::ops::RangeInclusive<u32> = 4_000..=384_000;
