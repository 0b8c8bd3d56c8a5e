//! Matrices on the GPU, and views of their parts.

use std::marker::PhantomData;
use std::ops::Range;

use crate::{Argument, Arguments, Buffer};

/// A number type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Number {
    /// `Bf16` in a kernel.
    Bf16,
    /// `float`.
    #[default]
    F32,
    /// `double`.
    F64,
}

impl Number {
    fn bytes(self) -> usize {
        match self {
            Self::Bf16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

/// The length of a row of `cols` values in an [`Array::padded`].
pub fn padded(cols: usize) -> usize {
    cols.next_multiple_of(8)
}

/// A row-major matrix. A kernel takes it, or a [`View`], as `Rows<T>`.
#[derive(Default)]
pub struct Array {
    buffer: Buffer,
    rows: usize,
    cols: usize,
    stride: usize,
    number: Number,
}

impl Array {
    fn with_stride(rows: usize, cols: usize, stride: usize, number: Number) -> Self {
        Self { buffer: Buffer::unset(rows * stride * number.bytes()), rows, cols, stride, number }
    }

    /// An f32 matrix with any contents.
    pub fn unset(rows: usize, cols: usize) -> Self {
        Self::with_stride(rows, cols, cols, Number::F32)
    }

    /// A matrix with any contents, whose rows are padded to eight values for wide loads.
    pub fn padded(rows: usize, cols: usize, number: Number) -> Self {
        Self::with_stride(rows, cols, padded(cols), number)
    }

    /// An f32 matrix of zeros.
    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self::unset(rows, cols).filled(0)
    }

    /// A copy of `rows × cols` values.
    pub fn of(rows: usize, cols: usize, values: &[f32]) -> Self {
        assert_eq!(values.len(), rows * cols, "a {rows}×{cols} matrix");
        Self { buffer: Buffer::of(values), rows, cols, stride: cols, number: Number::F32 }
    }

    /// Repeats four bytes throughout.
    pub fn filled(self, word: u32) -> Self {
        self.buffer.fill(word);
        self
    }

    /// Its memory, with any padding.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// All of it.
    pub fn view(&self) -> View<'_> {
        let Self { rows, cols, stride, number, .. } = *self;
        let address = self.buffer.address();
        View { address, rows, cols, stride, number, ..View::default() }
    }

    /// A run of its rows.
    pub fn slice(&self, rows: Range<usize>) -> View<'_> {
        self.view().slice(rows)
    }
}

/// A block of an [`Array`].
#[derive(Clone, Copy, Default)]
pub struct View<'a> {
    pub(crate) address: u64,
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    pub(crate) stride: usize,
    pub(crate) number: Number,
    pub(crate) is_transposed: bool,
    /// If it stands for several blocks: how many, and the values from each to the next.
    pub(crate) stack: Option<(usize, usize)>,
    array: PhantomData<&'a Array>,
}

impl View<'_> {
    /// The numbers of rows and columns.
    pub fn shape(self) -> (usize, usize) {
        if self.is_transposed { (self.cols, self.rows) } else { (self.rows, self.cols) }
    }

    /// The distance from row to row, in values.
    pub fn stride(self) -> usize {
        self.stride
    }

    /// The type of its values.
    pub fn number(self) -> Number {
        self.number
    }

    /// All its values as one row.
    pub fn flat(self) -> Self {
        assert_eq!(self.cols, self.stride, "padding would show");
        let cols = self.rows * self.cols;
        Self { rows: 1, cols, stride: cols, ..self }
    }

    /// A run of its rows.
    pub fn slice(self, rows: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && !self.is_transposed);
        Self { rows: rows.len(), ..self.skip(rows.start * self.stride) }
    }

    /// A run of its columns.
    pub fn columns(self, cols: Range<usize>) -> Self {
        assert!(cols.end <= self.cols && !self.is_transposed);
        Self { cols: cols.len(), ..self.skip(cols.start) }
    }

    /// The same `rows` of each of `count` equal parts, for as many products in one call.
    pub fn stacked(self, count: usize, rows: Range<usize>) -> Self {
        let part = self.rows / count;
        assert!(rows.end <= part);
        Self { stack: Some((count, part * self.stride)), ..self.slice(rows) }
    }

    /// Its transpose, as an operand of a product.
    pub fn transposed(self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self }
    }

    fn skip(self, values: usize) -> Self {
        Self { address: self.address + (values * self.number.bytes()) as u64, ..self }
    }
}

impl Argument for View<'_> {
    fn write(&self, out: &mut Arguments) {
        assert!(!self.is_transposed && self.stack.is_none(), "kernels take rows");
        out.record(&[&self.address, &self.rows, &self.cols, &self.stride]);
    }
}

impl Argument for Array {
    fn write(&self, out: &mut Arguments) {
        self.view().write(out);
    }
}
