//! The second pass: reranking the noisy channel's candidates with networks.
//!
//! ```text
//! tokens ─┬─► tagger ─► sure? ─► posteriors, n-best ─┐
//!         └─► noisy channel ─► 25-best ──────────────┴─► first pass ─► LSTM LMs ─► second pass
//! ```
//!
//! With language models alone this is Jamshid Lou's (2017) LSTM noisy channel model; with a
//! tagger it is the fused system. Networks cost too much to train in k folds, so the second pass
//! has few weights and learns them from utterances that none of its parts has seen.
//!
//! A [`Verifier`] can follow it, or a tagger alone.

mod alternatives;
mod config;
mod fusion;
mod opinion;
mod scorer;
mod shortlist;
mod verifier;

pub use config::Config;
pub use fusion::{Fusion, Parts};
pub use scorer::Scorer;
pub use shortlist::Trial;
pub use verifier::{Bias, Proposer, Verifier, VerifierConfig};
