//! A matrix that stays on the device that last changed it, and is copied to the other on demand.

use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use yodomi_kernels::{Array, Number};

use crate::Matrix;
use crate::cuda::gather;

/// A matrix on any device. Dereferencing brings it to the host.
#[derive(Default)]
pub struct Tensor {
    rows: usize,
    cols: usize,
    /// At least one of the two copies exists, and they never differ.
    host: OnceLock<Matrix>,
    gpu: OnceLock<Array>,
    /// Padded copies for products, in f32 and in bf16.
    operands: [OnceLock<Array>; 2],
}

impl Tensor {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    pub(crate) fn array(&self) -> &Array {
        self.gpu.get_or_init(|| Array::of(self.rows, self.cols, self.values()))
    }

    /// Its copy on the GPU, for a kernel to change. The others are dropped.
    pub fn array_mut(&mut self) -> &Array {
        self.array();
        (self.host, self.operands) = Default::default();
        self.array()
    }

    pub(crate) fn operand(&self, number: Number) -> &Array {
        self.operands[usize::from(number == Number::Bf16)].get_or_init(|| {
            let operand = Array::padded(self.rows, self.cols, number);
            gather(operand.view(), self.array().view(), None);
            operand
        })
    }
}

impl From<Matrix> for Tensor {
    fn from(matrix: Matrix) -> Self {
        Self { rows: matrix.rows(), cols: matrix.cols(), host: matrix.into(), ..Self::default() }
    }
}

impl From<Array> for Tensor {
    fn from(array: Array) -> Self {
        Self { rows: array.rows(), cols: array.cols(), gpu: array.into(), ..Self::default() }
    }
}

impl Deref for Tensor {
    type Target = Matrix;

    #[inline]
    fn deref(&self) -> &Matrix {
        self.host.get_or_init(|| {
            let values = self.gpu.get().map(|array| array.buffer().download());
            Matrix::new(self.rows, self.cols, values.unwrap_or_default())
        })
    }
}

impl DerefMut for Tensor {
    #[inline]
    fn deref_mut(&mut self) -> &mut Matrix {
        let _: &Matrix = self;
        (self.gpu, self.operands) = Default::default();
        self.host.get_mut().expect("dereferencing has made it")
    }
}
