//! What can go wrong.

/// An error of this crate.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Settings that describe no model.
    #[error("n-gram settings: {0}")]
    Config(String),
    /// A malformed ARPA file.
    #[error("line {line}: {cause}")]
    Arpa {
        /// The line, from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// Stored arrays that contradict each other.
    #[error("the stored n-gram model is damaged")]
    Damaged,
}
