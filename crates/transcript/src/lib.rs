//! Utterances, tokens and disfluencies, and the files that hold them.
//!
//! Spans over the original text are the truth: tokens and disfluencies are
//! byte ranges of [`Utterance::text`], which is never rewritten.

pub mod bracket;
pub mod csj;
mod disfluency;
pub mod encoding;
mod language;
mod repetition;
mod tokenise;
mod utterance;
mod words;

pub use disfluency::{Alternative, Disfluency, Keep, Kind, RepairType, Seam, SeamMark};
pub use repetition::{is_repetition, repeated_length};
pub use tokenise::{non_speech_length, normal_form, tokenise};
pub use utterance::{Interval, Lang, Token, Utterance};
pub use words::{Words, is_common_english};
