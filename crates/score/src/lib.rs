//! Precision, recall and significance of disfluency labels.

mod counts;
mod measure;

pub use counts::Counts;
pub use measure::{Measure, Options, Score, Scores, score};
