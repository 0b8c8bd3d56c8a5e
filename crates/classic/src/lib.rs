//! The systems that came before networks: counted models and sparse linear ones.
//!
//! ```text
//! words ─► Lexicon (clusters, parts of speech) ─► Sheet ─► templates ─► sparse::Crf ─► labels
//! ```
//!
//! [`Liu`] is the HMM, MaxEnt and CRF of Liu et al. (2005), and [`Hassan`] the pipeline of
//! Hassan et al. (2014). Both read running speech, without case, punctuation or sentence boundaries.

mod brown;
mod corpus;
mod error;
mod hassan;
mod labeller;
mod lexicon;
mod liu;
mod sheet;
pub mod sparse;
mod speech;
mod template;

pub use corpus::Corpus;
pub use error::Error;
pub use hassan::{Hassan, HassanConfig, Phrases, Pipeline, Stage};
pub use labeller::CrfConfig;
pub use lexicon::{Lexicon, LexiconConfig};
pub use liu::{HmmConfig, Liu, LiuConfig, Method, TreeConfig};

/// Named figures for a model's card, as ratios.
pub type Figures = Vec<(String, f64)>;
