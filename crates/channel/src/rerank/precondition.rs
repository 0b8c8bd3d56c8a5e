//! A change of variables under which the loss is about equally curved in every direction.
//!
//! Scores of the same sentence by different language models are nearly collinear, and indicators
//! range from one occurrence to millions. Without this, L-BFGS hardly moves the scores' weights.

use super::Example;
use super::list::slot;

/// A part's indicators fire together, so each meets more curvature than its own.
const CROWDING: f32 = 4.0;

/// weights = origin + P x, where P Pᵀ is near the inverse of the log loss's Hessian.
pub(super) struct Preconditioner {
    /// `[scores][scores]`: lower-triangular L with L Lᵀ the covariance of the scores. P is L⁻ᵀ.
    factor: Vec<Vec<f64>>,
    /// `[slots]`: the diagonal of P for indicators.
    scales: Vec<f32>,
}

impl Preconditioner {
    /// `lists` holds each example's current probabilities.
    pub fn new(
        examples: &[Example],
        lists: &[Vec<f64>],
        dense: usize,
        slots: usize,
        l2: f32,
    ) -> Self {
        // The identity keeps it invertible when a score is constant or a sum of others.
        let identity = |i| (0..dense).map(|j| f64::from(i == j)).collect();
        let mut covariance: Vec<Vec<f64>> = (0..dense).map(identity).collect();
        let mut curvature = vec![l2.max(1.0); slots];
        for (Example { list, .. }, p) in examples.iter().zip(lists) {
            let mean =
                |i: usize| list.scores().zip(p).map(|(s, p)| p * f64::from(s[i])).sum::<f64>();
            let means: Vec<f64> = (0..dense).map(mean).collect();
            for (scores, p) in list.scores().zip(p) {
                let centred =
                    || scores.iter().zip(&means).map(|(&score, mean)| f64::from(score) - mean);
                for (row, a) in covariance.iter_mut().zip(centred()) {
                    row.iter_mut().zip(centred()).for_each(|(sum, b)| *sum += p * a * b);
                }
            }
            for (part, q) in list.parts().zip(list.sum_by_part(p)) {
                let variance = CROWDING * (q * (1.0 - q)).max(0.0);
                part.iter().for_each(|&indicator| curvature[slot(indicator, slots)] += variance);
            }
        }
        let scales = curvature.into_iter().map(|c| c.sqrt().recip()).collect();
        Self { factor: cholesky(covariance), scales }
    }

    /// origin + P x.
    pub fn weights(&self, origin: &[f32], x: &[f32]) -> Vec<f32> {
        let (l, dense) = (&self.factor, self.factor.len());
        let mut shift = vec![0.0; dense];
        for i in (0..dense).rev() {
            let known: f64 = (i + 1..dense).map(|j| l[j][i] * shift[j]).sum();
            shift[i] = (f64::from(x[i]) - known) / l[i][i];
        }
        let scaled = x[dense..].iter().zip(&self.scales).map(|(x, scale)| x * scale);
        shift
            .into_iter()
            .map(|shift| shift as f32)
            .chain(scaled)
            .zip(origin)
            .map(|(a, b)| a + b)
            .collect()
    }

    /// Turns a gradient by the weights into the gradient by x: multiplies it by Pᵀ.
    pub fn pull_back(&self, gradient: &mut [f32]) {
        let (dense, table) = gradient.split_at_mut(self.factor.len());
        for (i, row) in self.factor.iter().enumerate() {
            let known: f64 = (0..i).map(|j| row[j] * f64::from(dense[j])).sum();
            dense[i] = ((f64::from(dense[i]) - known) / row[i]) as f32;
        }
        table.iter_mut().zip(&self.scales).for_each(|(gradient, scale)| *gradient *= scale);
    }
}

/// Overwrites the lower triangle of a positive-definite matrix with its factor.
fn cholesky(mut l: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for i in 0..l.len() {
        for j in 0..=i {
            let rest = l[i][j] - (0..j).map(|k| l[i][k] * l[j][k]).sum::<f64>();
            l[i][j] = if i == j { rest.sqrt() } else { rest / l[j][j] };
        }
    }
    l
}
