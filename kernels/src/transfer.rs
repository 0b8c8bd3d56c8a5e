//! Copies between the host and the GPU.
//!
//! Given ordinary memory, the driver copies on one thread and may first wait for all queued work.
//! Large copies therefore pass through locked memory, in pieces that several threads fill.

use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::panic::resume_unwind;
use std::sync::{Mutex, PoisonError};

use cudarc::driver::result::{self, event};
use cudarc::driver::sys::{CUevent_flags, CUevent_st};

use crate::error::check;
use crate::gpu::{Handle, STREAM, gpu};

/// Up to this size the driver queues an upload without waiting.
const DIRECT_BYTES: usize = 1 << 16;
const PIECE_BYTES: usize = 1 << 22;
const MOST_THREADS: usize = 8;
/// With this many stages busy, a copy waits for one rather than lock more memory.
const MOST_BUSY_STAGES: usize = 32;

/// The stages that no thread holds, the oldest first.
static STAGES: Mutex<VecDeque<Stage>> = Mutex::new(VecDeque::new());

/// Locked memory for one piece.
struct Stage {
    memory: &'static mut [u8],
    /// Passes when the GPU has finished with the memory.
    idle: Handle<CUevent_st>,
}

impl Stage {
    /// An idle one.
    fn take() -> Self {
        gpu();
        let mut stages = STAGES.lock().unwrap_or_else(PoisonError::into_inner);
        let is_full = stages.len() >= MOST_BUSY_STAGES;
        // SAFETY: events are never destroyed.
        let old = stages.pop_front_if(|old| is_full || unsafe { event::query(old.idle.0) }.is_ok());
        drop(stages);
        old.inspect(Self::wait).unwrap_or_else(|| {
            // SAFETY: the memory has this size, is set here, and is never freed.
            let memory = unsafe {
                let start = check(result::malloc_host(PIECE_BYTES, 0)).cast::<u8>();
                start.write_bytes(0, PIECE_BYTES);
                std::slice::from_raw_parts_mut(start, PIECE_BYTES)
            };
            let idle = check(event::create(CUevent_flags::CU_EVENT_DISABLE_TIMING));
            Self { memory, idle: Handle(idle) }
        })
    }

    /// Makes it busy until the work queued so far is done.
    fn mark(&self) {
        // SAFETY: events are never destroyed.
        check(unsafe { event::record(self.idle.0, STREAM) });
    }

    fn wait(&self) {
        // SAFETY: events are never destroyed.
        check(unsafe { event::synchronize(self.idle.0) });
    }

    fn give_back(self) {
        STAGES.lock().unwrap_or_else(PoisonError::into_inner).push_back(self);
    }
}

/// Queues a copy of `bytes`, which may change as soon as this returns.
///
/// # Safety
/// The GPU must have as many bytes at `address`.
pub(crate) unsafe fn upload(address: u64, bytes: &[u8]) {
    // SAFETY: the driver has read ordinary memory when it returns, and a stage is marked busy.
    let queue = |to, bytes: &[u8]| check(unsafe { result::memcpy_htod_async(to, bytes, STREAM) });
    match bytes.len() {
        0 => {}
        1..=DIRECT_BYTES => queue(address, bytes),
        _ => in_parallel(address, bytes.chunks(PIECE_BYTES), |address, piece| {
            let stage = Stage::take();
            stage.memory[..piece.len()].copy_from_slice(piece);
            queue(address, &stage.memory[..piece.len()]);
            stage.mark();
            stage.give_back();
        }),
    }
}

/// Fills `bytes`, once the work queued so far is done.
///
/// # Safety
/// The GPU must have as many bytes at `address`.
pub(crate) unsafe fn download(bytes: &mut [MaybeUninit<u8>], address: u64) {
    in_parallel(address, bytes.chunks_mut(PIECE_BYTES), |address, piece| {
        let stage = Stage::take();
        let staged = &mut stage.memory[..piece.len()];
        // SAFETY: the sizes agree, and nothing touches the stage until the copy is done.
        check(unsafe { result::memcpy_dtoh_async(staged, address, STREAM) });
        stage.mark();
        stage.wait();
        piece.write_copy_of_slice(&stage.memory[..piece.len()]);
        stage.give_back();
    });
}

/// Calls `copy` with each piece and its address. The threads are not rayon's, because a rayon
/// thread that waits takes other work, which may wait in turn for the matrix being copied.
fn in_parallel<P>(
    address: u64,
    pieces: impl ExactSizeIterator<Item = P> + Send,
    copy: impl Fn(u64, P) + Sync,
) {
    let threads = pieces.len().min(MOST_THREADS);
    let pieces = Mutex::new((address..).step_by(PIECE_BYTES).zip(pieces));
    let next = || pieces.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || std::iter::from_fn(next).for_each(|(address, piece)| copy(address, piece));
    std::thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        work();
        // Left to the scope, a GPU's failure would become a plain panic.
        helpers.into_iter().for_each(|it| it.join().unwrap_or_else(|error| resume_unwind(error)));
    });
}
