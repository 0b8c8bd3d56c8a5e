//! Device memory.

use std::slice::from_raw_parts_mut;

use bytemuck::Pod;
use cudarc::driver::{result, sys};

use crate::error::check;
use crate::gpu::{STREAM, gpu, try_gpu};
use crate::launch::int;
use crate::transfer::{download, upload};

/// Bytes on the GPU. A kernel takes it as a pointer, which is null for an empty one.
#[derive(Default)]
pub struct Buffer {
    address: u64,
    bytes: usize,
}

impl Buffer {
    /// Memory with any contents.
    pub(crate) fn unset(bytes: usize) -> Self {
        if bytes == 0 {
            return Self::default();
        }
        gpu();
        // SAFETY: the host never follows the address.
        Self { address: check(unsafe { result::malloc_async(STREAM, bytes) }), bytes }
    }

    /// A copy of `values`.
    pub fn of<T: Pod>(values: &[T]) -> Self {
        let buffer = Self::unset(size_of_val(values));
        // SAFETY: the sizes agree.
        unsafe { upload(buffer.address, bytemuck::cast_slice(values)) };
        buffer
    }

    /// Numbers as a kernel's `int`s.
    pub fn ints(values: impl IntoIterator<Item = usize>) -> Self {
        Self::of(&values.into_iter().map(int).collect::<Vec<_>>())
    }

    /// Its contents, once the work queued so far is done.
    pub fn download<T: Pod>(&self) -> Vec<T> {
        // Clearing it first would take longer than the copy.
        let count = self.bytes / size_of::<T>();
        let mut values = Vec::<T>::with_capacity(count);
        // SAFETY: both hold `count` values, all of them are written, and any bytes make a `T`.
        unsafe {
            let bytes = from_raw_parts_mut(values.as_mut_ptr().cast(), count * size_of::<T>());
            download(bytes, self.address);
            values.set_len(count);
        }
        values
    }

    /// Repeats four bytes throughout.
    pub(crate) fn fill(&self, word: u32) {
        if self.bytes > 0 {
            gpu();
            // SAFETY: the words lie within the buffer.
            check(
                unsafe { sys::cuMemsetD32Async(self.address, word, self.bytes / 4, STREAM) }
                    .result(),
            );
        }
    }

    /// Where it begins, for a table of pointers.
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // After a failure every call fails, and the first has been reported.
        if self.bytes > 0 && try_gpu().is_ok() {
            // SAFETY: the memory is ours, and is freed after the work that is queued on it.
            let _ = unsafe { result::free_async(self.address, STREAM) };
        }
    }
}
