//! One pass over the weights that clips, updates, and clears the gradient.

#[cfg(feature = "cuda")]
mod cuda;

use rayon::prelude::*;
use yodomi_ops::{Gradients, Matrix, Params, Tensor, vector, vectorise};

use crate::{Method, Options};

const ADAM_BETAS: (f32, f32) = (0.9, 0.99);
const ADAM_EPSILON: f32 = 1e-8;
const ADADELTA_RHO: f32 = 0.95;
const ADADELTA_EPSILON: f32 = 1e-6;
/// A rare word's averages decay for thousands of steps; below this they would turn subnormal and slow.
const NEGLIGIBLE: f32 = 1e-30;

/// An optimiser's running averages.
pub struct Optimiser {
    options: Options,
    /// AdamW: of the gradient and its square. AdaDelta: of the squared update and the squared gradient.
    pub(crate) averages: [Vec<Tensor>; 2],
    pub(crate) steps: u64,
}

impl Optimiser {
    /// An optimiser for `params` that has taken no step.
    pub fn new(options: &Options, params: &Params) -> Self {
        let zeros = || {
            params
                .iter()
                .map(|(_, value)| Matrix::zeros(value.rows(), value.cols()).into())
                .collect()
        };
        Self { options: options.clone(), averages: [zeros(), zeros()], steps: 0 }
    }

    /// Takes a step and zeroes `gradients`. Returns false, and changes nothing, if they are not finite.
    #[must_use]
    pub fn step(&mut self, params: &mut Params, gradients: &mut Gradients, rate: f32) -> bool {
        let gradients = gradients.matrices_mut();
        #[cfg(feature = "cuda")]
        if params.device() != yodomi_ops::Device::Cpu {
            return self.gpu_step(params, gradients, rate);
        }
        let squares = gradients.iter().map(|gradient| {
            vectorise(
                #[inline(always)]
                || vector::dot(gradient.values(), gradient.values()),
            )
        });
        let Some(step) = self.begin_step(squares.sum(), rate) else { return false };
        let [first, second] = &mut self.averages;
        let weights: Vec<&mut Matrix> = params.values_mut().collect();
        (weights, gradients, first, second).into_par_iter().for_each(
            |(weights, gradient, first, second)| {
                vectorise(
                    #[inline(always)]
                    || {
                        step.apply(
                            weights.values_mut(),
                            gradient.values_mut(),
                            first.values_mut(),
                            second.values_mut(),
                        )
                    },
                );
            },
        );
        true
    }

    /// Counts and plans a step, unless the sum of the gradient's `squares` is not finite.
    fn begin_step(&mut self, squares: f32, rate: f32) -> Option<Step> {
        let norm = Some(squares.sqrt()).filter(|norm| norm.is_finite())?;
        self.steps += 1;
        let corrected = |beta: f32| 1.0 / (1.0 - beta.powf(self.steps as f32));
        let method = self.options.optimiser;
        let usual = if method == Method::AdamW { ADAM_EPSILON } else { ADADELTA_EPSILON };
        Some(Step {
            method,
            epsilon: self.options.epsilon.unwrap_or(usual),
            clip: (self.options.clip / norm).min(1.0),
            rate,
            keep: 1.0 - rate * self.options.weight_decay,
            corrections: (corrected(ADAM_BETAS.0), corrected(ADAM_BETAS.1)),
        })
    }
}

#[derive(Clone, Copy)]
struct Step {
    method: Method,
    epsilon: f32,
    clip: f32,
    rate: f32,
    keep: f32,
    corrections: (f32, f32),
}

impl Step {
    #[inline(always)]
    fn apply(
        self,
        weights: &mut [f32],
        gradient: &mut [f32],
        first: &mut [f32],
        second: &mut [f32],
    ) {
        let average = |old: f32, new: f32, keep: f32| {
            let average = keep * old + (1.0 - keep) * new;
            if average.abs() < NEGLIGIBLE { 0.0 } else { average }
        };
        for (((weight, gradient), first), second) in
            weights.iter_mut().zip(gradient).zip(first).zip(second)
        {
            let g = self.clip * std::mem::take(gradient);
            let update = match self.method {
                Method::AdamW => {
                    (*first, *second) =
                        (average(*first, g, ADAM_BETAS.0), average(*second, g * g, ADAM_BETAS.1));
                    *first * self.corrections.0
                        / ((*second * self.corrections.1).sqrt() + self.epsilon)
                }
                Method::AdaDelta => {
                    *second = average(*second, g * g, ADADELTA_RHO);
                    let update = g * ((*first + self.epsilon) / (*second + self.epsilon)).sqrt();
                    *first = average(*first, update * update, ADADELTA_RHO);
                    update
                }
            };
            *weight = self.keep * *weight - self.rate * update;
        }
    }
}

#[cfg(test)]
mod tests {
    use yodomi_ops::{Builder, Init};

    use super::*;

    /// A weight that starts at 1, after steps with gradients 0.5, -0.2 and 3, the last clipped to 1.
    fn after_three_steps(optimiser: Method, rate: f32, epsilon: Option<f32>) -> f32 {
        let mut builder = Builder::random(0);
        let id = builder.add("w".into(), 1, 1, Init::Columns(&|_| 1.0)).unwrap();
        let mut params = builder.finish();
        let mut gradients = Gradients::zeros(&params);
        let weight_decay = if optimiser == Method::AdamW { 0.1 } else { 0.0 };
        let mut optimiser = Optimiser::new(
            &Options { optimiser, weight_decay, epsilon, ..Options::default() },
            &params,
        );
        for gradient in [0.5, -0.2, 3.0, f32::NAN] {
            gradients.of(id).values_mut()[0] += gradient;
            assert_eq!(optimiser.step(&mut params, &mut gradients, rate), gradient.is_finite());
        }
        params.value(id).values()[0]
    }

    #[test]
    fn steps_match_those_of_pytorch() {
        assert!((after_three_steps(Method::AdamW, 0.1, None) - 0.769285).abs() < 1e-5);
        assert!((after_three_steps(Method::AdaDelta, 1.0, None) - 0.991977).abs() < 1e-5);
        assert!((after_three_steps(Method::AdaDelta, 35.0, Some(1e-11)) - 0.999112).abs() < 1e-5);
    }
}
