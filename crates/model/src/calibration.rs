//! Making probabilities mean what they say.

use serde::{Deserialize, Serialize};

/// Platt scaling: a straight line between the log-odds of a model and those of being right.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    slope: f64,
    intercept: f64,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { slope: 1.0, intercept: 0.0 }
    }
}

fn log_odds(p: f32) -> f64 {
    let p = f64::from(p).clamp(1e-5, 1.0 - 1e-5);
    (p / (1.0 - p)).ln()
}

impl Calibration {
    /// Fits pairs of a probability and how right the finding was, from 0 to 1.
    /// A prior keeps it near the identity when the pairs are few.
    pub fn fit(outcomes: &[(f32, f32)]) -> Self {
        const PRIOR: f64 = 4.0;
        let mut line = Self::default();
        // Newton's method with the logistic curvature at its bound of 1/4, which cannot overshoot.
        for _ in 0..300 {
            let (mut d_slope, mut d_intercept) =
                (PRIOR * (line.slope - 1.0), PRIOR * line.intercept);
            let (mut xx, mut x1, mut count) = (PRIOR, 0.0, PRIOR);
            for &(p, right) in outcomes {
                let (x, error) = (log_odds(p), f64::from(line.apply(p) - right));
                (d_slope, d_intercept) = (d_slope + error * x, d_intercept + error);
                (xx, x1, count) = (xx + x * x / 4.0, x1 + x / 4.0, count + 0.25);
            }
            let determinant = xx * count - x1 * x1;
            line.slope -= (count * d_slope - x1 * d_intercept) / determinant;
            line.intercept -= (xx * d_intercept - x1 * d_slope) / determinant;
        }
        line
    }

    /// The calibrated probability.
    pub fn apply(&self, p: f32) -> f32 {
        (1.0 / (1.0 + (-self.slope * log_odds(p) - self.intercept).exp())) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overconfident_model_is_brought_down_to_its_accuracy() {
        let outcomes: Vec<_> = (0..1000)
            .flat_map(|i| [(0.999, f32::from(i % 10 < 9)), (0.8, f32::from(i % 10 < 6))])
            .collect();
        let line = Calibration::fit(&outcomes);
        assert!(
            (line.apply(0.999) - 0.9).abs() < 0.01 && (line.apply(0.8) - 0.6).abs() < 0.01,
            "{line:?}"
        );
        assert_eq!(Calibration::fit(&[]), Calibration::default());
    }
}
