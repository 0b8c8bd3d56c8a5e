//! The process's GPU.

use std::sync::{Mutex, OnceLock, PoisonError};

use cudarc::driver::result::{self, ctx, device, mem_pool, primary_ctx};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUmemPool_attribute};
use cudarc::{cublas, nvrtc};

use crate::Error;
use crate::error::check;

/// The default stream, on which everything is queued.
pub(crate) const STREAM: sys::CUstream = std::ptr::null_mut();

static GPU: OnceLock<Gpu> = OnceLock::new();

/// What a launch must fit into.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The number of streaming multiprocessors.
    pub multiprocessors: usize,
    /// The most shared memory that a block can have.
    pub shared_bytes: usize,
}

/// A handle from one of NVIDIA's libraries, kept until the process ends.
#[derive(Clone, Copy)]
pub(crate) struct Handle<T>(pub *mut T);

// SAFETY: contexts, modules and functions may be used from any thread; cuBLAS's is behind a lock.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

pub(crate) struct Gpu {
    ordinal: usize,
    context: Handle<sys::CUctx_st>,
    pub blas: Mutex<Handle<cublas::sys::cublasContext>>,
    /// Such as 90 for compute capability 9.0.
    pub architecture: usize,
    limits: Limits,
}

/// Makes GPU number `ordinal` this process's, unless it is already.
///
/// # Errors
/// When a library or the GPU is missing or unfit, or the process has another.
pub fn open(ordinal: usize) -> Result<(), Error> {
    static OPENING: Mutex<()> = Mutex::new(());
    let _alone = OPENING.lock().unwrap_or_else(PoisonError::into_inner);
    match GPU.get() {
        Some(gpu) if gpu.ordinal == ordinal => Ok(()),
        Some(gpu) => Err(Error::OtherGpu(gpu.ordinal)),
        None => Gpu::new(ordinal).map(|gpu| drop(GPU.set(gpu))),
    }
}

/// The limits of the GPU that was opened.
pub fn limits() -> Limits {
    gpu().limits
}

/// The GPU, made ready for calls from this thread.
pub(crate) fn gpu() -> &'static Gpu {
    check(try_gpu())
}

pub(crate) fn try_gpu() -> Result<&'static Gpu, Error> {
    let gpu = GPU.get().ok_or_else(|| Error::Failed("none has been opened".into()))?;
    // SAFETY: the context is never released.
    unsafe { ctx::set_current(gpu.context.0) }?;
    Ok(gpu)
}

impl Gpu {
    fn new(ordinal: usize) -> Result<Self, Error> {
        // SAFETY: NVIDIA's libraries are sound to load. Without these checks cudarc would panic.
        let is_present = |check: unsafe fn() -> bool| unsafe { check() };
        if !is_present(sys::is_culib_present) {
            return Err(Error::NoDriver);
        }
        result::init()?;
        match device::get_count()? as usize {
            0 => return Err(Error::NoGpu),
            count if ordinal >= count => return Err(Error::NoSuchGpu { ordinal, count }),
            _ => {}
        }
        let device = device::get(ordinal as i32)?;
        // SAFETY: the device comes from the driver.
        let read = |name| unsafe { device::get_attribute(device, name) }.map(|n| n as usize);
        let major = read(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = read(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        if major < 8 {
            return Err(Error::TooOld(major, minor));
        }
        if !is_present(cublas::sys::is_culib_present) {
            return Err(Error::NoLibrary("cuBLAS"));
        }
        if !is_present(nvrtc::sys::is_culib_present) {
            return Err(Error::NoLibrary("NVRTC"));
        }
        // SAFETY: the handles come from the driver, and the threshold has the attribute's type.
        let context = unsafe {
            let context = primary_ctx::retain(device)?;
            ctx::set_current(context)?;
            // Each step frees what the next allocates, so the pool should keep it.
            let mut threshold = u64::MAX;
            mem_pool::set_attribute(
                device::get_default_mem_pool(device)?,
                CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
                (&raw mut threshold).cast(),
            )?;
            context
        };
        Ok(Self {
            ordinal,
            context: Handle(context),
            blas: Mutex::new(Handle(cublas::result::create_handle()?)),
            architecture: 10 * major + minor,
            limits: Limits {
                multiprocessors: read(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
                shared_bytes: read(
                    Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                )?,
            },
        })
    }
}
