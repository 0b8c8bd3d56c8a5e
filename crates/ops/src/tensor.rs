//! A matrix that stays on the device that last changed it. Without the `cuda` feature there is
//! only one; with it, `cuda/tensor.rs` takes this file's place.

use std::ops::{Deref, DerefMut};

use crate::Matrix;

/// A matrix on any device. Dereferencing brings it to the host.
pub struct Tensor(Matrix);

impl From<Matrix> for Tensor {
    fn from(matrix: Matrix) -> Self {
        Self(matrix)
    }
}

impl Deref for Tensor {
    type Target = Matrix;

    fn deref(&self) -> &Matrix {
        &self.0
    }
}

impl DerefMut for Tensor {
    fn deref_mut(&mut self) -> &mut Matrix {
        &mut self.0
    }
}
