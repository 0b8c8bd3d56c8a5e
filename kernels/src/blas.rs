//! Matrix products through cuBLAS, with f32 sums.

use std::ffi::c_void;
use std::sync::PoisonError;

use cudarc::cublas::result::{gemm_ex, gemm_strided_batched_ex};
use cudarc::cublas::sys::{cublasComputeType_t, cublasGemmAlgo_t, cublasOperation_t, cudaDataType};

use crate::error::check;
use crate::gpu::gpu;
use crate::launch::int;
use crate::{Array, Number, View};

impl View<'_> {
    /// self = left · right.
    pub fn set_product(self, left: View<'_>, right: View<'_>) {
        self.multiply(0.0, left, right);
    }

    /// self += left · right.
    pub fn add_product(self, left: View<'_>, right: View<'_>) {
        self.multiply(1.0, left, right);
    }

    /// Adds all the rows of `rows` to this one row.
    pub fn add_sum(self, rows: View<'_>) {
        let one = 1.0_f32.to_bits();
        let word = if rows.number == Number::Bf16 { one | one >> 16 } else { one };
        self.add_product(Array::padded(1, rows.rows, rows.number).filled(word).view(), rows);
    }

    fn multiply(self, keep: f32, left: View<'_>, right: View<'_>) {
        let ((rows, inner), (right_rows, cols)) = (left.shape(), right.shape());
        assert_eq!((self.rows, self.cols, inner), (rows, cols, right_rows), "shapes of a product");
        assert_eq!((self.number, left.number), (Number::F32, right.number), "types of a product");
        if rows == 0 || cols == 0 || (inner == 0 && keep == 1.0) {
            return;
        }
        let operation = |view: View<'_>| match view.is_transposed {
            true => cublasOperation_t::CUBLAS_OP_T,
            false => cublasOperation_t::CUBLAS_OP_N,
        };
        let operands = match left.number {
            Number::Bf16 => cudaDataType::CUDA_R_16BF,
            Number::F32 => cudaDataType::CUDA_R_32F,
            Number::F64 => cudaDataType::CUDA_R_64F,
        };
        let one = 1.0_f32;
        let (alpha, beta) = ((&raw const one).cast(), (&raw const keep).cast());
        // cuBLAS reads by columns, and so sees each matrix transposed: selfᵀ = rightᵀ · leftᵀ.
        let (a, b) = (right.address as *const c_void, left.address as *const c_void);
        let (c, sums) = (self.address as *mut c_void, cudaDataType::CUDA_R_32F);
        let (op_a, op_b) = (operation(right), operation(left));
        let [m, n, k, lda, ldb, ldc] =
            [cols, rows, inner, right.stride, left.stride, self.stride].map(int);
        let (compute, algorithm) =
            (cublasComputeType_t::CUBLAS_COMPUTE_32F, cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT);
        let blas = gpu().blas.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: each view lies within its array, and the shapes, types and counts agree.
        #[rustfmt::skip]
        let outcome = unsafe {
            match [right.stack, left.stack, self.stack] {
                [None, None, None] => gemm_ex(
                    blas.0, op_a, op_b, m, n, k, alpha,
                    a, operands, lda,
                    b, operands, ldb, beta,
                    c, sums, ldc, compute, algorithm,
                ),
                [Some(of_a), Some(of_b), Some(of_c)] if [of_a.0, of_b.0] == [of_c.0; 2] => {
                    gemm_strided_batched_ex(
                        blas.0, op_a, op_b, m, n, k, alpha,
                        a, operands, lda, of_a.1 as i64,
                        b, operands, ldb, of_b.1 as i64, beta,
                        c, sums, ldc, of_c.1 as i64, int(of_c.0), compute, algorithm,
                    )
                }
                _ => panic!("the stacks of a product differ"),
            }
        };
        check(outcome);
    }
}
