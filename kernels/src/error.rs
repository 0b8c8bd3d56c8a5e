//! What can go wrong on a GPU, and how it reaches the caller.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use cudarc::cublas::result::CublasError;
use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;

/// A failure to open or use a GPU.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error("no NVIDIA driver was found; install one, or use --device cpu")]
    NoDriver,
    #[error(
        "{0} was not found; install CUDA 12 or 13 and put its libraries on the library path \
         (LD_LIBRARY_PATH, or PATH on Windows), or use --device cpu"
    )]
    NoLibrary(&'static str),
    #[error(
        "no NVIDIA GPU was found; check nvidia-smi and CUDA_VISIBLE_DEVICES, or use --device cpu"
    )]
    NoGpu,
    #[error("there is no GPU {ordinal}: this machine has {count}, numbered from 0")]
    NoSuchGpu { ordinal: usize, count: usize },
    #[error("this process already uses GPU {0}, and can use only one")]
    OtherGpu(usize),
    #[error(
        "the GPU has compute capability {0}.{1}, and 8.0 (Ampere) is the least; use --device cpu"
    )]
    TooOld(usize, usize),
    #[error(
        "the GPU is out of memory; stop other programs that use it, or lower --batch-tokens (in \
         training, --set training.batch-tokens=N). The last checkpoint, if any, is intact"
    )]
    OutOfMemory,
    #[error("{0} is more than the GPU kernels take; use less, or --device cpu")]
    TooLarge(String),
    #[error("cannot compile the GPU kernels in {file}: {log}")]
    Compile { file: String, log: String },
    #[error("the GPU failed: {0}")]
    Failed(String),
}

impl From<DriverError> for Error {
    fn from(DriverError(code): DriverError) -> Self {
        match code {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Self::OutOfMemory,
            CUresult::CUDA_ERROR_NO_DEVICE => Self::NoGpu,
            CUresult::CUDA_ERROR_STUB_LIBRARY => Self::NoDriver,
            _ => Self::Failed(format!("{code:?}")),
        }
    }
}

impl From<CublasError> for Error {
    fn from(CublasError(status): CublasError) -> Self {
        match status {
            cudarc::cublas::sys::cublasStatus_t::CUBLAS_STATUS_ALLOC_FAILED => Self::OutOfMemory,
            _ => Self::Failed(format!("{status:?}")),
        }
    }
}

impl Error {
    /// Unwinds to the nearest [`catch`].
    pub fn raise(self) -> ! {
        resume_unwind(Box::new(self))
    }
}

pub(crate) fn check<T>(result: Result<T, impl Into<Error>>) -> T {
    result.unwrap_or_else(|error| error.into().raise())
}

/// Runs work that uses the GPU, on this thread or through rayon.
///
/// # Errors
/// With the GPU's first failure. Whatever `work` was changing is then half changed.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|payload| *payload.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
}
