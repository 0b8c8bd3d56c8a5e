//! Between utterances and the channel's symbols.

mod annotation;
mod lexicon;
mod sentence;
mod sounds;

pub use annotation::annotate;
pub use lexicon::Lexicon;
pub use sentence::{Sentence, covered};
