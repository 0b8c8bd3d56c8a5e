//! Queueing a kernel.

use std::ffi::c_void;

use cudarc::driver::result::{function, launch_cooperative_kernel, launch_kernel};
use cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

use crate::error::check;
use crate::gpu::STREAM;
use crate::{Buffer, Error, Module, View, limits};

/// The threads of a warp.
pub const WARP: usize = 32;
/// The threads of a block, unless its [`Grid`] says otherwise. `common.cuh` agrees.
pub const BLOCK: usize = 256;

/// More than any kernel in `cuda/` takes.
const MOST_ARGUMENTS: usize = 32;
const MOST_ARGUMENT_BYTES: usize = 1024;

pub(crate) fn int(value: usize) -> i32 {
    value
        .try_into()
        .unwrap_or_else(|_| Error::TooLarge(format!("a batch of {value} values")).raise())
}

/// The threads of a launch.
#[derive(Clone, Copy)]
pub struct Grid {
    /// The blocks along x, y and z.
    pub blocks: [usize; 3],
    /// The threads of each.
    pub threads: usize,
    /// Its dynamic shared memory.
    pub shared_bytes: usize,
    /// Whether the blocks wait for each other, and so must all run at once.
    pub is_cooperative: bool,
}

impl Grid {
    /// Blocks of [`BLOCK`] threads.
    pub fn blocks(x: usize, y: usize, z: usize) -> Self {
        Self { blocks: [x, y, z], threads: BLOCK, shared_bytes: 0, is_cooperative: false }
    }

    /// A thread for each value of a matrix, which `locate` finds.
    pub fn each((rows, cols): (usize, usize)) -> Self {
        Self::blocks((int(rows * cols) as usize).div_ceil(BLOCK), 1, 1)
    }
}

/// Arguments laid out as C++ lays out a struct.
pub struct Arguments(Vec<u8>);

impl Arguments {
    fn align(&mut self, bytes: usize) {
        self.0.resize(self.0.len().next_multiple_of(bytes), 0);
    }

    fn scalar(&mut self, bytes: &[u8]) {
        self.align(bytes.len());
        self.0.extend(bytes);
    }

    /// Writes a struct that holds at least one pointer.
    pub fn record(&mut self, fields: &[&dyn Argument]) {
        self.align(8);
        fields.iter().for_each(|field| field.write(self));
        self.align(8);
    }
}

/// What a kernel can be given. A `usize` arrives as an `int`.
pub trait Argument {
    /// Appends its bytes.
    fn write(&self, out: &mut Arguments);
}

macro_rules! scalar_arguments {
    ($($type:ty),*) => {$(
        impl Argument for $type {
            fn write(&self, out: &mut Arguments) {
                out.scalar(&self.to_ne_bytes());
            }
        }
    )*};
}
scalar_arguments!(i32, u32, u64, f32);

impl Argument for usize {
    fn write(&self, out: &mut Arguments) {
        int(*self).write(out);
    }
}

impl Argument for Buffer {
    fn write(&self, out: &mut Arguments) {
        self.address().write(out);
    }
}

/// A matrix for each direction of a layer: `Pair<T>` in a kernel. Missing ones are empty.
pub struct Pair<'a>([View<'a>; 2]);

impl<'a> FromIterator<View<'a>> for Pair<'a> {
    fn from_iter<I: IntoIterator<Item = View<'a>>>(views: I) -> Self {
        let mut views = views.into_iter();
        Self(std::array::from_fn(|_| views.next().unwrap_or_default()))
    }
}

impl Argument for Pair<'_> {
    fn write(&self, out: &mut Arguments) {
        out.record(&[&self.0[0], &self.0[1]]);
    }
}

impl Module {
    /// Queues a kernel, unless the grid is empty. Nothing checks `arguments` against its
    /// parameters: wrong ones give wrong numbers or a failure on the GPU.
    pub fn launch(&self, kernel: &str, grid: Grid, arguments: &[&dyn Argument]) {
        if grid.blocks.contains(&0) {
            return;
        }
        let mut bytes = Arguments(Vec::with_capacity(2 * MOST_ARGUMENT_BYTES));
        let mut offsets = [0; MOST_ARGUMENTS];
        for (offset, argument) in offsets.iter_mut().zip(arguments) {
            *offset = bytes.0.len();
            bytes.record(&[*argument]);
        }
        bytes.0.resize(bytes.0.len() + MOST_ARGUMENT_BYTES, 0);
        let start = bytes.0.as_mut_ptr();
        let mut pointers = offsets.map(|offset| start.wrapping_add(offset).cast::<c_void>());

        let function = self.function(kernel).0;
        let [x, y, z] = grid.blocks.map(|blocks| int(blocks) as u32);
        let (threads, shared) = ((grid.threads as u32, 1, 1), int(grid.shared_bytes));
        let launch = if grid.is_cooperative { launch_cooperative_kernel } else { launch_kernel };
        // SAFETY: whatever parameters the kernel has, the driver finds a pointer for each and
        // enough bytes behind it. No argument points into the host's memory.
        unsafe {
            if shared > 0 {
                // Always the most, since another thread may launch with another size.
                let (limit, most) =
                    (CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, limits().shared_bytes);
                check(function::set_function_attribute(function, limit, int(most)));
            }
            check(launch(function, (x, y, z), threads, shared as u32, STREAM, &mut pointers));
        }
    }
}
