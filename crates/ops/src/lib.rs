//! The operations that Yodomi's networks are made of, each with its own backward pass.
//!
//! A network is a function that calls [`Graph`] methods on [`Params`]. The same function
//! trains and infers: only a training graph records a tape and keeps activations.
//!
//! A batch is one [`Matrix`] whose rows are the positions of all its sequences, without
//! padding; [`Sequences`] says where each begins. Every sum has a fixed order and int8
//! scales belong to single rows, so no row's result depends on the threads or on the rest
//! of the batch.
//!
//! A graph runs on the [`Device`] of its weights. With the `cuda` feature, each operation begins
//! by handing over to its twin in `cuda/` if that is a GPU.

/// Returns `$twin` if the graph's weights are on a GPU.
macro_rules! if_on_gpu {
    ($graph:ident, $twin:expr) => {
        #[cfg(feature = "cuda")]
        if $graph.params.device() != $crate::Device::Cpu {
            return $twin;
        }
    };
}

mod band;
pub mod crf;
pub mod ctc;
#[cfg(feature = "cuda")]
mod cuda;
mod device;
mod factored;
mod gemm;
mod graph;
mod isa;
mod layers;
mod matrix;
mod minimise;
mod params;
mod recurrent;
mod sequences;
mod soft_loss;
#[cfg_attr(feature = "cuda", path = "cuda/tensor.rs")]
mod tensor;
pub mod vector;

pub use device::{Device, DeviceError};
pub use factored::FactoredSoftmax;
pub use gemm::{Packed, Precision};
pub use graph::{Graph, Var};
pub use isa::{Isa, vectorise};
pub use layers::{Bags, Linear};
pub use matrix::Matrix;
pub use minimise::minimise;
pub use params::{Builder, Gradients, Init, ParamId, Params, ShapeError};
pub use recurrent::{Attention, AttentionShape, Direction, Lstm, Memory, Scoring};
pub use sequences::Sequences;
pub use soft_loss::PathSet;
pub use tensor::Tensor;

/// The random number generator of initialisation, dropout and training. Its stream is
/// specified, so a seed means the same on every platform and in every release.
pub type Random = rand_pcg::Pcg64Mcg;
