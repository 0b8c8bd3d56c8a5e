//! Utterances, tokens and disfluencies, and the files that hold them.
//!
//! Spans over the original text are the truth: tokens and disfluencies are
//! byte ranges of [`Utterance::text`], which is never rewritten.

mod disfluency;
pub mod encoding;
mod tokenise;
mod utterance;

pub use disfluency::{Disfluency, Kind, RepairType};
pub use tokenise::tokenise;
pub use utterance::{Interval, Lang, Token, Utterance};
