//! The noisy channel model of speech repairs, its language models and its reranker.

mod hash;
pub mod noisy;
pub mod rerank;
