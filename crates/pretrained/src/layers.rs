//! The layers that work on each row alone.

use yodomi_ops::{Matrix, Packed, Precision, vector, vectorise};

use crate::{Error, Weights};

/// y = x Wᵀ + b.
pub struct Linear {
    weights: Packed,
    bias: Vec<f32>,
    inputs: usize,
}

impl Linear {
    /// Packs `weights`, which are `[outputs, inputs]`.
    pub(crate) fn new(weights: &Matrix, bias: Vec<f32>, precision: Precision) -> Self {
        let inputs = weights.cols();
        Self {
            weights: Packed::from_columns(weights.values(), inputs, inputs, precision),
            bias,
            inputs,
        }
    }

    /// Loads `NAME.weight` and `NAME.bias`.
    ///
    /// # Errors
    /// When they are missing, or are not for `inputs` inputs.
    pub fn load(
        source: &dyn Weights,
        name: &str,
        inputs: usize,
        precision: Precision,
    ) -> Result<Self, Error> {
        let weights = source.matrix(&format!("{name}.weight"), inputs)?;
        let bias = source.vector(&format!("{name}.bias"), weights.rows())?;
        Ok(Self::new(&weights, bias, precision))
    }

    /// Fails unless the layer, which is called `name`, has `outputs` outputs.
    pub(crate) fn with_outputs(self, name: &str, outputs: usize) -> Result<Self, Error> {
        match self.outputs() {
            found if found == outputs => Ok(self),
            found => Err(Error::weights(name, format!("have {found} outputs, not {outputs}"))),
        }
    }

    /// The width of its result.
    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    /// `[rows, outputs]` from the values of `[rows, inputs]`.
    pub fn apply(&self, x: &[f32]) -> Matrix {
        self.convolve(x, self.inputs)
    }

    /// One row for each run of `inputs` values, the runs beginning `step` apart.
    pub(crate) fn convolve(&self, x: &[f32], step: usize) -> Matrix {
        let rows = x.len().checked_sub(self.inputs).map_or(0, |last| last / step + 1);
        let mut y = Matrix::repeat(rows, &self.bias);
        self.weights.add_product(x, step, y.values_mut(), self.outputs());
        y
    }

    /// y += x Wᵀ + b.
    pub(crate) fn add_to(&self, x: &[f32], y: &mut [f32]) {
        self.add_convolution(x, self.inputs, y);
    }

    /// Adds the result of [`Linear::convolve`] to `y`.
    pub(crate) fn add_convolution(&self, x: &[f32], step: usize, y: &mut [f32]) {
        vectorise(
            #[inline(always)]
            || {
                for row in y.chunks_exact_mut(self.outputs()) {
                    vector::update(row, &self.bias, |y, bias| y + bias);
                }
            },
        );
        self.weights.add_product(x, step, y, self.outputs());
    }
}

/// Layer normalisation.
pub struct Norm {
    gain: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    /// Loads `NAME.weight` and `NAME.bias`.
    ///
    /// # Errors
    /// When they are missing, or are not `width` long.
    pub fn load(
        source: &dyn Weights,
        name: &str,
        width: usize,
        epsilon: f32,
    ) -> Result<Self, Error> {
        let vector = |part| source.vector(&format!("{name}.{part}"), width);
        Ok(Self { gain: vector("weight")?, bias: vector("bias")?, epsilon })
    }

    /// Normalises each row of `x`.
    pub fn apply(&self, x: &mut [f32]) {
        let width = self.gain.len();
        vectorise(
            #[inline(always)]
            || {
                for row in x.chunks_exact_mut(width) {
                    let mean = vector::sum(row) / width as f32;
                    vector::map(row, |x| x - mean);
                    let scale = 1.0 / (vector::dot(row, row) / width as f32 + self.epsilon).sqrt();
                    for ((x, gain), bias) in row.iter_mut().zip(&self.gain).zip(&self.bias) {
                        *x = *x * scale * gain + bias;
                    }
                }
            },
        );
    }
}

/// From PyTorch's `[outputs][inputs][taps]` to `[outputs][taps][inputs]`, the order of the rows that a kernel covers.
pub(crate) fn kernel_by_time(kernel: &Matrix, taps: usize) -> Matrix {
    let by_time = |row| (0..taps).flat_map(move |tap| kernel.row(row)[tap..].iter().step_by(taps));
    Matrix::new(
        kernel.rows(),
        kernel.cols(),
        (0..kernel.rows()).flat_map(by_time).copied().collect(),
    )
}

pub(crate) fn gelu(x: &mut [f32]) {
    vectorise(
        #[inline(always)]
        || vector::map(x, vector::gelu),
    );
}
