//! A linear-chain CRF over indicator features. Without its transitions it is a MaxEnt classifier.
//!
//! A feature is any 64-bit key. It has a weight for each label that it was seen with in training.
//!
//! ```
//! use yodomi_classic::sparse::{Crf, Examples, Fit, Structure};
//!
//! let mut examples = Examples::default();
//! for (feature, label) in [(7, 0), (8, 1), (7, 0), (8, 1)] {
//!     examples.push(&[feature], label);
//! }
//! examples.end_sequence();
//! let crf = Crf::fit(examples, Structure::Chain, &Fit { l2: 0.1, min_count: 1, iterations: 20 });
//! let mut scores = crf.scores();
//! scores.push(&[7]);
//! scores.push(&[8, 99]);
//! assert_eq!(scores.best(), [0, 1]);
//! ```

mod examples;
mod fit;
mod model;
mod table;

pub use examples::Examples;
pub use fit::Fit;
pub use model::{Crf, Scores, Structure};
