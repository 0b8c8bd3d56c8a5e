//! The simple operations between the fused ones.

use rand::Rng;

use crate::gemm::add_transposed_product;
use crate::{Builder, Graph, Init, Matrix, ParamId, ShapeError, Var, vector, vectorise};

/// The weights of an affine map.
#[derive(Clone, Copy)]
pub struct Linear {
    /// `[inputs, outputs]`
    pub weights: ParamId,
    /// `[1, outputs]`
    pub bias: ParamId,
}

impl Linear {
    /// Adds `name.weights` and `name.bias`.
    ///
    /// # Errors
    /// When stored weights do not fit.
    pub fn new(
        builder: &mut Builder,
        name: &str,
        inputs: usize,
        outputs: usize,
    ) -> Result<Self, ShapeError> {
        Ok(Self {
            weights: builder.add(format!("{name}.weights"), inputs, outputs, Init::FanIn)?,
            bias: builder.add(format!("{name}.bias"), 1, outputs, Init::Zeros)?,
        })
    }
}

/// For each row of a batch, the rows of an embedding table whose sum represents it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bags {
    pub(crate) ids: Vec<u32>,
    pub(crate) ends: Vec<usize>,
}

impl Bags {
    /// Adds a table row to the bag that is being filled.
    #[inline]
    pub fn push(&mut self, id: u32) {
        self.ids.push(id);
    }

    /// Ends the bag that is being filled.
    #[inline]
    pub fn close(&mut self) {
        self.ends.push(self.ids.len());
    }

    #[inline(always)]
    pub(crate) fn bag(&self, row: usize) -> &[u32] {
        &self.ids[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }
}

impl Graph<'_> {
    /// x · weights + bias.
    pub fn linear(&mut self, x: &Var, linear: Linear) -> Var {
        if_on_gpu!(self, self.gpu_linear(x, linear));
        let (params, x) = (self.params, x.clone());
        let mut y = Matrix::repeat(x.rows(), params.value(linear.bias).values());
        let outputs = y.cols();
        params.packed(linear.weights).add_product(x.values(), x.cols(), y.values_mut(), outputs);
        self.operation(y, move |dy, backward| {
            add_transposed_product(&x, &dy, backward.params.of(linear.weights), params.precision());
            backward.params.of(linear.bias).add_rows(dy.values());
            if let Some(dx) = backward.sum_for(&x) {
                params.packed_transpose(linear.weights).add_product(
                    dy.values(),
                    outputs,
                    dx.values_mut(),
                    x.cols(),
                );
            }
        })
    }

    /// Sums each bag's rows of `table`.
    pub fn embed(&mut self, table: ParamId, bags: Bags) -> Var {
        if_on_gpu!(self, self.gpu_embed(table, bags));
        let rows = self.params.value(table);
        let mut y = Matrix::zeros(bags.ends.len(), rows.cols());
        vectorise(
            #[inline(always)]
            || {
                for row in 0..y.rows() {
                    vector::add_chosen_rows(y.row_mut(row), bags.bag(row), rows.values());
                }
            },
        );
        self.operation(y, move |dy, backward| {
            let sums = backward.params.of(table);
            for row in 0..dy.rows() {
                for &id in bags.bag(row) {
                    vector::add_scaled(sums.row_mut(id as usize), 1.0, dy.row(row));
                }
            }
        })
    }

    /// Sets matrices with the same rows side by side.
    pub fn concat(&mut self, parts: Vec<Var>) -> Var {
        if let [only] = &parts[..] {
            return only.clone();
        }
        if_on_gpu!(self, self.gpu_concat(parts));
        let (rows, cols) = (parts[0].rows(), parts.iter().map(|part| part.cols()).sum());
        let mut values = Vec::with_capacity(rows * cols);
        for row in 0..rows {
            for part in &parts {
                values.extend_from_slice(part.row(row));
            }
        }
        self.operation(Matrix::new(rows, cols, values), move |dy, backward| {
            let mut first = 0;
            for part in &parts {
                if let Some(dx) = backward.sum_for(part) {
                    dx.scatter_add(&dy.select(0..rows, first..first + part.cols()), 0..rows, 0);
                }
                first += part.cols();
            }
        })
    }

    /// In training, zeroes each value with probability `rate` and scales up the rest.
    pub fn dropout(&mut self, x: &Var, rate: f32) -> Var {
        let Some(random) = self.random.as_mut().filter(|_| rate > 0.0) else {
            return x.clone();
        };
        let (mask, x) = (Mask::new(rate, random.random()), x.clone());
        if_on_gpu!(self, self.gpu_dropout(x, mask));
        let mut y = Matrix::zeros(x.rows(), x.cols());
        add_kept(y.values_mut(), x.values(), mask);
        self.operation(y, move |dy, backward| {
            if let Some(dx) = backward.sum_for(&x) {
                add_kept(dx.values_mut(), dy.values(), mask);
            }
        })
    }

    /// Adds the loss `weight · Σ -log softmax(scores[row])[targets[row]]`, and returns it unweighted.
    /// A row without a target adds nothing.
    pub fn cross_entropy(&mut self, scores: &Var, targets: &[Option<u32>], weight: f32) -> f64 {
        if_on_gpu!(self, self.gpu_cross_entropy(scores, targets, weight));
        let mut gradient = Matrix::clone(scores);
        let mut loss = 0.0;
        vectorise(
            #[inline(always)]
            || {
                for (row, &target) in targets.iter().enumerate() {
                    let p = gradient.row_mut(row);
                    let Some(target) = target.map(|target| target as usize) else {
                        p.fill(0.0);
                        continue;
                    };
                    loss += f64::from(vector::softmax(p) - scores.row(row)[target]);
                    p[target] -= 1.0;
                    p.iter_mut().for_each(|p| *p *= weight);
                }
            },
        );
        self.loss(scores, gradient);
        loss
    }
}

/// What dropout keeps. It is a hash of the index, so both passes and all devices keep the same.
#[derive(Clone, Copy)]
pub(crate) struct Mask {
    pub threshold: u32,
    pub scale: f32,
    pub seed: u32,
}

impl Mask {
    fn new(rate: f32, seed: u32) -> Self {
        let threshold = (f64::from(rate) * f64::from(u32::MAX)) as u32;
        Self { threshold, scale: 1.0 / (1.0 - rate), seed }
    }
}

/// out += mask · x / (1 - rate).
fn add_kept(out: &mut [f32], x: &[f32], Mask { threshold, scale, seed }: Mask) {
    vectorise(
        #[inline(always)]
        move || {
            let mut counter = 0u32;
            for (out, &x) in out.iter_mut().zip(x) {
                let hash = counter ^ seed;
                counter = counter.wrapping_add(0x9e37_79b9);
                let hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
                let hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
                *out += if hash >= threshold { scale * x } else { 0.0 };
            }
        },
    );
}
