//! Yodomi's CUDA kernels, and the memory, products and launches that they need.
//!
//! The driver, cuBLAS and NVRTC are loaded at run time, and each file in `cuda/` is compiled on
//! first use for the GPU and the sizes at hand. A process has one GPU, which [`open`] chooses.
//! All threads queue their work on its one stream, so memory may be dropped as soon as the last
//! launch that uses it is queued.
//!
//! Any call can fail, and none can be mended on the spot. A failure therefore unwinds, without
//! a panic's message, to the nearest [`catch`].
#![cfg(feature = "cuda")]
#![allow(unsafe_code)]

mod array;
mod blas;
mod buffer;
mod compile;
mod error;
mod gpu;
mod launch;
mod transfer;

pub use array::{Array, Number, View, padded};
pub use buffer::Buffer;
pub use compile::Module;
pub use error::{Error, catch};
pub use gpu::{Limits, limits, open};
pub use launch::{Argument, Arguments, BLOCK, Grid, Pair, WARP};
