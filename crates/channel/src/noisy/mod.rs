//! The noisy channel model of speech repairs (Johnson and Charniak, 2004).
//!
//! The observed tokens Y are a fluent sentence X with repairs inserted, and an analysis scores
//! P(X) · P(Y | X). Nothing here knows what a token is: see [`Symbol`].

mod align;
mod analysis;
mod interregnum;
mod lattice;
mod model;
mod search;
mod smoothing;
#[cfg(test)]
mod tests;

pub use align::{Operation, Tag};
pub use analysis::{Analysis, AnnotatedRepair, AnnotatedSentence, Edit, Repair, Symbol};
pub use lattice::Lattice;
pub use model::NoisyChannel;

/// The most tokens in one reparandum, and in one repair.
pub const MAX_SPAN: usize = 12;

/// The most tokens that the search covers with repairs in sequence.
pub const MAX_EDIT: usize = 24;

/// The most tokens in an interregnum.
pub const MAX_INTERREGNUM: usize = 5;
