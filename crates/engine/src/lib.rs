//! Loads models and labels transcripts of any length with them, with or without audio.
//!
//! The features `en` and `ja` add the built-in models, which have their training data's licences.
//! The feature `listen` adds `Engine::listening` and `Engine::transcribe`, for real recordings.
//!
//! ```
//! use yodomi_engine::{CleanOptions, Engine, Kind, LoadOptions};
//!
//! let engine = Engine::built_in(LoadOptions::default());
//! # if engine.model_for(Some(yodomi_engine::Lang::En)).is_some() {
//! let spoken = "Um, we took the, the early ferry.";
//! assert_eq!(engine.clean(spoken, &CleanOptions::default())?, "We took the early ferry.");
//! assert_eq!(engine.tag(spoken)?[0].disfluencies[1].kind, Kind::Reparandum);
//! # }
//! # Ok::<(), yodomi_engine::Error>(())
//! ```
//!
//! A file in any format, with its recording:
//!
//! ```no_run
//! use yodomi_engine::{Channel, Document, Engine, Recording};
//!
//! let engine = Engine::with_model("exp/tagger".as_ref(), Default::default())?;
//! let mut document = Document::read("talk.srt".as_ref(), &Default::default())?;
//! let mut recording = Recording::open("talk.flac")?;
//! engine.label_with_audio(&mut document, &mut recording, Channel::Mix, &Default::default())?;
//! std::fs::write("clean.srt", document.clean(&Default::default()).to_bytes()?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alternatives;
mod built_in;
#[cfg(feature = "audio")]
pub mod cutting;
#[cfg(feature = "audio")]
mod directory;
mod document;
mod engine;
mod error;
#[cfg(feature = "audio")]
mod listening;
mod model;
mod passage;
mod placing;
#[cfg(feature = "listen")]
mod real_speech;
mod sound;
#[cfg(feature = "audio")]
mod soundtrack;
mod streaming;
mod window;

pub use built_in::{BUILT_IN, model_bytes};
#[cfg(feature = "audio")]
pub use directory::{Context, Directory};
pub use document::plain_text;
pub use engine::{Engine, Options};
pub use error::Error;
pub use model::{LoadOptions, Model};
pub use sound::Sound;
#[cfg(feature = "audio")]
pub use soundtrack::Soundtrack;
pub use streaming::{BUILT_IN_STREAMING, Streamer};
pub use yodomi_clean::CleanOptions;
#[cfg(feature = "audio")]
pub use yodomi_features::{Channel, Recording};
pub use yodomi_formats::{Document, ReadOptions};
#[cfg(feature = "listen")]
pub use yodomi_listen::{Error as ListenError, ListenOptions, Listener, WhisperSize};
pub use yodomi_ops::Precision;
pub use yodomi_stream as stream;
pub use yodomi_transcript::{Disfluency, Kind, Lang, Utterance};
