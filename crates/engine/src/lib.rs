//! Loads models and labels transcripts of any length with them, with or without audio.

#[cfg(feature = "audio")]
mod directory;
mod engine;
mod error;
mod model;
mod passage;
mod placing;
mod sound;
#[cfg(feature = "audio")]
mod soundtrack;
mod window;

pub use engine::{Engine, Options};
pub use error::Error;
pub use model::{LoadOptions, Model};
pub use sound::Sound;
#[cfg(feature = "audio")]
pub use soundtrack::Soundtrack;
pub use yodomi_ops::Precision;
