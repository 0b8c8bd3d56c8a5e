//! Why a hypothesis cannot be scored.

/// A hypothesis that is malformed, or does not fit its reference.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A line of BIO columns or of events is wrong.
    #[error("line {line}: {cause}")]
    Line {
        /// The line, from 1.
        line: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// Some of the reference's utterances have no counterpart.
    #[error("it lacks {count} of the reference's utterances, such as {example}")]
    Missing {
        /// How many.
        count: usize,
        /// The ID of the first.
        example: String,
    },
    /// Some of the reference's speakers or recordings have no counterpart.
    #[error("it lacks {count} of the reference's {what}, such as {example}")]
    Absent {
        /// How many.
        count: usize,
        /// What they are.
        what: &'static str,
        /// The name of the first.
        example: String,
    },
    /// An ID cannot be matched, because it comes twice.
    #[error("two utterances are named {0}")]
    Repeated(String),
    /// Utterances cannot be matched by order.
    #[error("it has {hypothesis} utterances, but the reference has {reference}")]
    Count {
        /// How many the reference has.
        reference: usize,
        /// How many the hypothesis has.
        hypothesis: usize,
    },
    /// Two matched utterances do not say the same.
    #[error("{id}: it has \"{hypothesis}\" where the reference has \"{reference}\"")]
    Words {
        /// The reference's ID.
        id: String,
        /// The reference's word at the first difference.
        reference: String,
        /// The hypothesis's word there.
        hypothesis: String,
    },
}
