//! The noisy channel model of speech repairs, its language models and its reranker.
//!
//! [`noisy`] proposes analyses of a sentence of symbols, and [`rerank`] weighs features of
//! candidates. [`ChannelModel`] joins the two with n-gram models, and finds reparanda in
//! utterances.

mod decide;
mod error;
mod first_pass;
pub mod lstm;
pub mod noisy;
mod oracle;
pub mod rerank;
pub mod text;
pub mod windows;

pub use decide::{ChosenEdit, Decider, Judged, logit};
pub use error::Error;
pub use first_pass::{Candidates, ChannelConfig, ChannelModel, Folds, Search, bucket, category};
pub use oracle::Oracle;
