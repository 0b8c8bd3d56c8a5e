//! A network's weights and their gradients.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use rand::{Rng, SeedableRng};

use crate::{Device, DeviceError, Matrix, Packed, Precision, Random, Tensor};

/// A weight matrix's place in its [`Params`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParamId(usize);

struct Param {
    name: String,
    value: Tensor,
    /// Packed on first use, so that a part of the network that never runs costs nothing.
    packed: OnceLock<Packed>,
    packed_transpose: OnceLock<Packed>,
}

impl Param {
    fn value_mut(&mut self) -> &mut Tensor {
        self.packed.take();
        self.packed_transpose.take();
        &mut self.value
    }
}

/// Named weight matrices. Any number of threads can run a network on them at once.
#[derive(Default)]
pub struct Params {
    params: Vec<Param>,
    precision: Precision,
    device: Device,
}

impl Params {
    /// Where networks with these weights run: at first [`Device::current`].
    pub fn device(&self) -> Device {
        self.device
    }

    /// Changes where networks with these weights run.
    ///
    /// # Errors
    /// When the device cannot be used.
    pub fn set_device(&mut self, device: Device) -> Result<(), DeviceError> {
        device.open().map(|()| self.device = device)
    }

    /// The number type of products with these weights.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Changes the number type of products with these weights.
    pub fn set_precision(&mut self, precision: Precision) {
        self.precision = precision;
        self.values_mut().for_each(drop);
    }

    /// One matrix.
    pub fn value(&self, id: ParamId) -> &Matrix {
        self.tensor(id)
    }

    pub(crate) fn tensor(&self, id: ParamId) -> &Tensor {
        &self.params[id.0].value
    }

    /// One matrix, to change. Its packed copies are dropped.
    pub fn value_mut(&mut self, id: ParamId) -> &mut Matrix {
        self.params[id.0].value_mut()
    }

    /// Every name and matrix, in the order of their creation.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Matrix)> {
        self.params.iter().map(|param| (param.name.as_str(), &*param.value))
    }

    /// Every matrix in the same order, to change. Its packed copies are dropped.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Matrix> {
        self.tensors_mut().map(|tensor| &mut **tensor)
    }

    /// Like [`Params::values_mut`], but leaves each where it is.
    pub fn tensors_mut(&mut self) -> impl Iterator<Item = &mut Tensor> {
        self.params.iter_mut().map(Param::value_mut)
    }

    /// Copies from each matrix of `other` the rows and columns that its namesake here also has.
    pub fn copy_overlap(&mut self, other: &Params) {
        let names: Vec<String> = self.iter().map(|(name, _)| name.to_owned()).collect();
        for (name, to) in names.iter().zip(self.values_mut()) {
            let Some((_, from)) = other.iter().find(|(other, _)| other == name) else { continue };
            let cols = to.cols().min(from.cols());
            for row in 0..to.rows().min(from.rows()) {
                to.row_mut(row)[..cols].copy_from_slice(&from.row(row)[..cols]);
            }
        }
    }

    /// Moves each matrix by `share` of the way to its namesake in `other`, if that has its shape.
    pub fn blend(&mut self, other: &Params, share: f32) {
        for param in &mut self.params {
            let shape = |value: &Tensor| (value.rows(), value.cols());
            let is_twin =
                |p: &&Param| p.name == param.name && shape(&p.value) == shape(&param.value);
            let Some(twin) = other.params.iter().find(is_twin) else { continue };
            let pairs = param.value_mut().values_mut().iter_mut().zip(twin.value.values());
            pairs.for_each(|(own, theirs)| *own += share * (theirs - *own));
        }
    }

    /// A matrix as the right operand of a product.
    pub fn packed(&self, id: ParamId) -> &Packed {
        self.params[id.0].packed.get_or_init(|| Packed::new(self.value(id), self.precision))
    }

    pub(crate) fn packed_transpose(&self, id: ParamId) -> &Packed {
        let value = self.value(id);
        let pack =
            || Packed::from_columns(value.values(), value.cols(), value.cols(), self.precision);
        self.params[id.0].packed_transpose.get_or_init(pack)
    }
}

/// One matrix of sums for each matrix of a [`Params`].
pub struct Gradients(Vec<Tensor>);

impl Gradients {
    /// Zeros in the shapes of `params`.
    pub fn zeros(params: &Params) -> Self {
        Self(
            params
                .iter()
                .map(|(_, value)| Matrix::zeros(value.rows(), value.cols()).into())
                .collect(),
        )
    }

    /// The gradient of one matrix.
    pub fn of(&mut self, id: ParamId) -> &mut Matrix {
        self.tensor(id)
    }

    pub(crate) fn tensor(&mut self, id: ParamId) -> &mut Tensor {
        &mut self.0[id.0]
    }

    /// Every gradient, in the order of [`Params::iter`].
    pub fn matrices_mut(&mut self) -> &mut [Tensor] {
        &mut self.0
    }
}

/// How a new matrix is filled.
#[derive(Clone, Copy)]
pub enum Init<'a> {
    /// With zeros.
    Zeros,
    /// Uniformly within plus and minus this.
    Uniform(f32),
    /// Uniformly, with a variance of one over the number of rows.
    FanIn,
    /// With a function of the column.
    Columns(&'a dyn Fn(usize) -> f32),
}

/// Stored weights that do not fit the network.
#[derive(Debug, thiserror::Error)]
#[error("the weights \"{name}\" are missing or are not {rows}×{cols}")]
pub struct ShapeError {
    name: String,
    rows: usize,
    cols: usize,
}

enum Source {
    Random(Random),
    Stored(BTreeMap<String, Matrix>),
}

/// Gives a network its weights, new or stored, so that its shapes are written down once.
pub struct Builder {
    params: Params,
    source: Source,
}

impl Builder {
    /// Makes new weights.
    pub fn random(seed: u64) -> Self {
        Self { params: Params::default(), source: Source::Random(Random::seed_from_u64(seed)) }
    }

    /// Takes weights by name from `stored`.
    pub fn stored(stored: BTreeMap<String, Matrix>) -> Self {
        Self { params: Params::default(), source: Source::Stored(stored) }
    }

    /// Adds a matrix.
    ///
    /// # Errors
    /// When the stored weights have none of this name and shape.
    pub fn add(
        &mut self,
        name: String,
        rows: usize,
        cols: usize,
        init: Init<'_>,
    ) -> Result<ParamId, ShapeError> {
        let value = match &mut self.source {
            Source::Stored(stored) => match stored.remove(&name) {
                Some(value) if (value.rows(), value.cols()) == (rows, cols) => value,
                _ => return Err(ShapeError { name, rows, cols }),
            },
            Source::Random(random) => {
                let values = (0..rows * cols).map(|index| match init {
                    Init::Zeros => 0.0,
                    Init::Uniform(limit) => limit * random.random_range(-1.0..1.0),
                    Init::FanIn => (3.0 / rows as f32).sqrt() * random.random_range(-1.0..1.0),
                    Init::Columns(value) => value(index % cols),
                });
                Matrix::new(rows, cols, values.collect())
            }
        };
        self.params.params.push(Param {
            name,
            value: value.into(),
            packed: OnceLock::new(),
            packed_transpose: OnceLock::new(),
        });
        Ok(ParamId(self.params.params.len() - 1))
    }

    /// The weights that were added.
    pub fn finish(self) -> Params {
        Params { device: Device::current(), ..self.params }
    }
}
