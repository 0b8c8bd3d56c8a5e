//! What a stream refuses.

use crate::{LONGEST_LINE, LONGEST_LOOKAHEAD, LONGEST_WORD};

/// Why a session cannot begin, or a word or line was refused. After a refusal the stream goes on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The lookahead is past its limit.
    #[error("the lookahead is {0}; it can be at most {LONGEST_LOOKAHEAD} words")]
    Lookahead(usize),
    /// The delay is negative or no number.
    #[error("the maximum delay is {0}; it must be 0 seconds or more")]
    Delay(f64),
    /// There is nothing to label with.
    #[error("there is no streaming model")]
    NoSystem,
    /// A line is not the JSON of a word or a flush.
    #[error("not a word or a flush: {0}")]
    Malformed(String),
    /// A line or word is not UTF-8.
    #[error("not valid UTF-8")]
    Encoding,
    /// A line is past its limit.
    #[error("the line is longer than {LONGEST_LINE} bytes")]
    LongLine,
    /// A word or a speaker's name is past its limit.
    #[error("the word or its speaker is longer than {LONGEST_WORD} bytes")]
    LongWord,
    /// A revision came after its word had stopped waiting.
    #[error("word {index} has been emitted, so \"{text}\" cannot replace it")]
    TooLate {
        /// The word's number.
        index: u64,
        /// What was to replace it.
        text: String,
    },
}
