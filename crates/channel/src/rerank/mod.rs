//! The maximum-entropy reranker (Johnson et al., 2004), which knows nothing of what it ranks.
//!
//! ```text
//! P(candidate) = exp(weights · features(candidate)) / Σ over the list
//! ```

mod fit;
mod list;
mod precondition;

pub use fit::{Example, FitConfig, Loss, Outcome};
pub use list::{CandidateList, Reranker, softmax};
