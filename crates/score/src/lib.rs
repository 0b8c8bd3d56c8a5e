//! Precision, recall and significance of disfluency labels.

pub mod bio;
mod bootstrap;
mod counts;
mod error;
mod matching;
mod measure;
mod mistakes;
mod timing;

pub use bootstrap::{Comparison, Difference, FEWEST_RECORDINGS, compare};
pub use counts::Counts;
pub use error::Error;
pub use matching::{Pairing, match_up};
pub use measure::{Measure, Options, Score, Scores, score};
pub use mistakes::{Mistake, mistakes};
pub use timing::{TimeErrors, time_errors};
