//! L-BFGS with a backtracking line search.

use lbfgs::{Lbfgs, UpdateStatus};

const MEMORY: usize = 8;
/// Armijo's condition: the share of the promised decrease that a step must deliver.
const SUFFICIENT_DECREASE: f64 = 1e-4;
const MAX_BACKTRACKS: usize = 12;
/// The search stops when the loss falls by less than this share in `MEMORY` steps.
const TOLERANCE: f64 = 2e-4;

/// Moves `x` towards a minimum of `loss`, which overwrites its second argument with the gradient.
pub fn minimise(
    x: &mut Vec<f32>,
    iterations: usize,
    mut loss: impl FnMut(&[f32], &mut [f32]) -> f64,
) -> f64 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>();
    let mut curvature = Lbfgs::<f32>::new(x.len(), MEMORY);
    let (mut gradient, mut trial) = (vec![0.0; x.len()], x.clone());
    let mut history = vec![loss(x, &mut gradient)];
    let mut has_curvature = false;
    curvature.update_hessian(&gradient, x);
    for _ in 0..iterations {
        let value = history[history.len() - 1];
        let mut direction = gradient.clone();
        curvature.apply_hessian(&mut direction);
        let slope = dot(&direction, &gradient);
        if slope <= 0.0 {
            break;
        }
        let first = if has_curvature { 1.0 } else { slope.sqrt().recip() };
        let mut steps =
            std::iter::successors(Some(first), |step| Some(step / 3.0)).take(MAX_BACKTRACKS);
        let Some(lower) = steps.find_map(|step| {
            for (trial, (x, direction)) in trial.iter_mut().zip(x.iter().zip(&direction)) {
                *trial = x - step as f32 * direction;
            }
            let reached = loss(&trial, &mut gradient);
            (reached <= value - SUFFICIENT_DECREASE * step * slope).then_some(reached)
        }) else {
            break;
        };
        std::mem::swap(x, &mut trial);
        history.push(lower);
        has_curvature |= curvature.update_hessian(&gradient, x) == UpdateStatus::UpdateOk;
        if history.iter().nth_back(MEMORY).is_some_and(|old| old - lower < TOLERANCE * lower.abs())
        {
            break;
        }
    }
    history[history.len() - 1]
}

#[cfg(test)]
mod tests {
    #[test]
    fn follows_rosenbrocks_valley() {
        let mut point = vec![-1.2, 1.0];
        super::minimise(&mut point, 1000, |point, gradient| {
            let (x, y) = (point[0], point[1]);
            gradient[0] = 2.0 * (x - 1.0) - 400.0 * x * (y - x * x);
            gradient[1] = 200.0 * (y - x * x);
            f64::from((1.0 - x).powi(2) + 100.0 * (y - x * x).powi(2))
        });
        assert!(point.iter().all(|x| (x - 1.0).abs() < 1e-2), "{point:?}");
    }
}
