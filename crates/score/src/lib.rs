//! Precision, recall and significance of disfluency labels.

mod align;
mod aligned;
pub mod bio;
mod bootstrap;
mod counts;
mod error;
pub mod events;
mod matching;
mod measure;
mod mistakes;
mod oracle;
mod strands;
mod timing;

pub use align::{WordErrors, align};
pub use aligned::{Aligned, Points, align_up};
pub use bootstrap::{Difference, FEWEST_RECORDINGS, by_recording, compare};
pub use counts::Counts;
pub use error::Error;
pub use matching::{Pairing, match_up};
pub use measure::{Measure, Options, Score, Scores, score};
pub use mistakes::{Mistake, mistakes};
pub use oracle::{Oracle, listed_kind, oracle};
pub use timing::{TimeErrors, time_errors};
