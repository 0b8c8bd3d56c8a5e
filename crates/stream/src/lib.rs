//! Labels and segments words as a recogniser emits them.
//!
//! A word waits for a few later words or a few seconds, and can be revised meanwhile. Then a
//! [`System`] labels it, the verdict judges the label, and the [`Session`] emits it for good.
//! A sentence is the words that were not marked for removal, punctuated and capitalised.
//!
//! ```text
//! bytes ─► Parser ─► Session ─► Speaker (numbers, clocks) ─► Track (text, labels) ─► events
//! ```

mod error;
mod event;
mod lines;
pub mod network;
mod pipe;
mod punctuate;
mod sentence;
mod session;
mod sliding;
mod speaker;
mod system;
mod track;
mod verdict;

pub use error::Error;
pub use event::{Event, LabelledWord, Sentence, Word};
pub use network::LiveTagger;
pub use session::{Options, Session};
pub use sliding::Sliding;
pub use system::{Ahead, Finding, Label, Note, System, Window};

/// The most words that a word can wait for.
pub const LONGEST_LOOKAHEAD: usize = 64;
/// The most bytes in a line of JSON.
pub const LONGEST_LINE: usize = 1 << 16;
/// The most bytes in a word, or in a speaker's name.
pub const LONGEST_WORD: usize = 1024;
/// A sentence is ended when it has this many words.
pub const LONGEST_SENTENCE: usize = 200;
/// With one speaker more, the one who was heard longest ago is flushed and forgotten.
pub const MOST_SPEAKERS: usize = 256;
