//! Modified Kneser-Ney n-gram language models, and their ARPA files.
//!
//! A model works on the ids of a [`Vocabulary`], and gives natural logarithms.
//!
//! ```
//! use yodomi_ngram::{NgramConfig, NgramModel, Vocabulary};
//!
//! let text = ["the ferry is late", "the bus is late"];
//! let vocabulary = Vocabulary::most_frequent(text.iter().flat_map(|s| s.split(' ')), 100, 1);
//! let ids = |s: &str| s.split(' ').map(|word| vocabulary.id(word)).collect::<Vec<_>>();
//! let model = NgramModel::estimate(text.map(ids), vocabulary.size(), &NgramConfig::unpruned(3))?;
//! assert!(model.sentence(ids("the bus is late")) > model.sentence(ids("the the bus is")));
//! # Ok::<(), yodomi_ngram::Error>(())
//! ```

mod arpa;
mod error;
mod estimate;
mod model;
mod stored;
mod vocabulary;

pub use arpa::{read_arpa, write_arpa};
pub use error::Error;
pub use estimate::NgramConfig;
pub use model::{History, MAX_ORDER, NgramModel};
pub use vocabulary::{BEGIN, END, UNKNOWN, Vocabulary};
