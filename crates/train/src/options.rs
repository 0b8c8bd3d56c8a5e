//! The `[training]` table.

use serde::Deserialize;
use yodomi_ops::Precision;

/// How a network is trained.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Options {
    /// Decides the first weights, the batches, the dropout and the augmentation.
    pub seed: u64,
    /// The most passes over the data.
    pub epochs: usize,
    /// Training stops after this many epochs without a better dev score.
    pub patience: usize,
    /// About how many tokens make a batch.
    pub batch_tokens: usize,
    /// How many batches' worth of examples are sorted by length together.
    /// More make a batch's lengths more alike, and its contents less random.
    pub length_pool: usize,
    /// The optimiser.
    pub optimiser: Method,
    /// Its highest learning rate; by default 0.002 for AdamW and 1 for AdaDelta.
    pub learning_rate: Option<f32>,
    /// The size of squared gradient (for AdamW, of gradient) below which the optimiser stops
    /// adapting; by default 1e-8 for AdamW and 1e-6 for AdaDelta.
    pub epsilon: Option<f32>,
    /// How the rate changes.
    pub schedule: Schedule,
    /// The share of each weight, times the learning rate, that a step removes.
    pub weight_decay: f32,
    /// The longest gradient, of the loss per token.
    pub clip: f32,
    /// The number type of products: f32 or bf16.
    pub precision: Precision,
    /// The seconds between checkpoints within an epoch.
    pub checkpoint_seconds: u64,
}

/// The optimisers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Loshchilov and Hutter (2019).
    AdamW,
    /// Zeiler (2012).
    AdaDelta,
}

/// How the learning rate changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// It does not.
    Constant,
    /// It rises over the first fiftieth of training, then falls in a straight line to zero.
    Linear,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 1,
            epochs: 10,
            patience: 5,
            batch_tokens: 1000,
            length_pool: 2,
            optimiser: Method::AdamW,
            learning_rate: None,
            epsilon: None,
            schedule: Schedule::Linear,
            weight_decay: 0.0,
            clip: 1.0,
            precision: Precision::Bf16,
            checkpoint_seconds: 300,
        }
    }
}

impl Options {
    pub(crate) fn validate(&self) -> Result<(), String> {
        let counts = [
            ("epochs", self.epochs),
            ("patience", self.patience),
            ("batch-tokens", self.batch_tokens),
            ("length-pool", self.length_pool),
        ];
        let amounts = [
            ("learning-rate", self.learning_rate.unwrap_or(1.0)),
            ("epsilon", self.epsilon.unwrap_or(1.0)),
            ("clip", self.clip),
        ];
        let mut all = counts.map(|(name, count)| (name, count as f32)).into_iter().chain(amounts);
        if let Some((name, _)) = all.find(|(_, value)| !(value.is_finite() && *value > 0.0)) {
            return Err(format!("training.{name} must be above zero"));
        }
        if self.precision == Precision::Int8 {
            return Err("training.precision must be f32 or bf16; int8 is for inference".into());
        }
        Ok(())
    }

    /// The learning rate when `progress`, from 0 to 1, of the training is done.
    pub(crate) fn rate_at(&self, progress: f32) -> f32 {
        let highest =
            self.learning_rate.unwrap_or(if self.optimiser == Method::AdamW { 0.002 } else { 1.0 });
        match self.schedule {
            Schedule::Constant => highest,
            Schedule::Linear => highest * (50.0 * progress).min(1.0 - progress),
        }
    }
}
