//! The training loop.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};
use yodomi_ops::{Gradients, Params, Random};

use crate::checkpoint::{Checkpoint, Epoch, Fingerprint, Position};
use crate::{Error, Optimiser, Options};

/// A network with its data.
pub(crate) trait Learner: Sync {
    /// What names a batch's examples.
    type Batch: Send;

    fn params(&self) -> &Params;

    fn params_mut(&mut self) -> &mut Params;

    /// One epoch's batches.
    fn plan(&self, random: &mut Random) -> Vec<Self::Batch>;

    /// Readies a planned batch, while the one before it is learnt. It must not read the weights.
    fn load(&self, batch: Self::Batch, _seed: u64) -> Result<Self::Batch, Error> {
        Ok(batch)
    }

    /// Adds the gradient of the batch's loss per token, and returns its summed loss and its tokens.
    fn learn(
        &self,
        batch: &Self::Batch,
        seed: u64,
        gradients: &mut Gradients,
    ) -> Result<(f64, usize), Error>;

    fn evaluate(&self) -> Result<Evaluation, Error>;
}

/// How a network does on the dev data.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Evaluation {
    /// Higher is better.
    pub score: f64,
    /// The figures behind it, by name.
    pub figures: BTreeMap<String, f64>,
}

impl Evaluation {
    /// Its figures, which must be F1 scores, as a model's card has them.
    pub(crate) fn for_card(self) -> impl Iterator<Item = (String, f64)> {
        self.figures
            .into_iter()
            .map(|(name, f1)| (format!("{name} F1"), (f1 * 10.0).round() / 10.0))
    }
}

impl std::fmt::Display for Evaluation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let figures = self.figures.iter().map(|(name, figure)| format!("{name} {figure:.2}"));
        f.write_str(&figures.collect::<Vec<_>>().join(", "))
    }
}

/// Trains until the epochs or the patience run out, and leaves the best epoch's weights in `learner`.
/// A checkpoint with the same `fingerprint` is resumed.
pub(crate) fn fit(
    learner: &mut impl Learner,
    options: &Options,
    checkpoint: &Path,
    fingerprint: Fingerprint,
) -> Result<Evaluation, Error> {
    learner.params_mut().set_precision(options.precision);
    let copy = |params: &Params| params.iter().map(|(_, value)| value.clone()).collect();
    let mut state = Checkpoint {
        position: Position { fingerprint, ..Position::default() },
        best: copy(learner.params()),
        optimiser: Optimiser::new(options, learner.params()),
    };
    state.resume(checkpoint, learner.params_mut())?;
    let mut gradients = Gradients::zeros(learner.params());

    loop {
        let (done, best) = (state.position.history.len(), state.position.best_epoch());
        if let Some(best) =
            best.filter(|best| done >= options.epochs || done - best > options.patience)
        {
            learner
                .params_mut()
                .values_mut()
                .zip(state.best)
                .for_each(|(weights, best)| *weights = best);
            log::info!("epoch {} is the best", best + 1);
            return Ok(state.position.history.swap_remove(best).dev);
        }
        let speed = run_epoch(learner, options, &mut state, &mut gradients, checkpoint)?;
        let position = &mut state.position;
        let epoch =
            Epoch { loss: position.loss / position.tokens as f64, dev: learner.evaluate()? };
        log::info!(
            "epoch {}: loss {:.4}, {speed:.0} tokens/s; {}",
            done + 1,
            epoch.loss,
            epoch.dev
        );
        position.history.push(epoch);
        (position.batches, position.loss, position.tokens) = (0, 0.0, 0);
        if position.best_epoch() == Some(done) {
            state.best = copy(learner.params());
        }
        state.write(checkpoint, learner.params())?;
    }
}

/// Runs the rest of the current epoch, and returns its speed in tokens a second.
fn run_epoch<L: Learner>(
    learner: &mut L,
    options: &Options,
    state: &mut Checkpoint,
    gradients: &mut Gradients,
    checkpoint: &Path,
) -> Result<f64, Error> {
    let epoch = state.position.history.len();
    // An epoch's random numbers depend on nothing that came before, so a checkpoint need not hold them.
    let random = &mut Random::seed_from_u64(options.seed.rotate_left(32) ^ epoch as u64);
    let batches: Vec<_> =
        learner.plan(random).into_iter().map(|batch| (batch, random.random())).collect();
    if state.position.batches > batches.len() {
        return Err(Error::file(checkpoint, "it is damaged: its epoch has no such batch"));
    }

    let style = ProgressStyle::with_template("{prefix} {wide_bar} {msg}, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(
        ((options.epochs - epoch) * batches.len() - state.position.batches) as u64,
    )
    .with_style(style)
    .with_prefix(format!("epoch {}/{}", epoch + 1, options.epochs));
    let (started, tokens_before, mut saved) =
        (Instant::now(), state.position.tokens, Instant::now());
    let mut speed = 0.0;
    let count = batches.len();
    let mut waiting = batches.into_iter().enumerate().skip(state.position.batches);
    let load = |learner: &L, (index, (batch, seed))| (index, learner.load(batch, seed), seed);
    let mut next = waiting.next().map(|planned| load(learner, planned));
    while let Some((index, batch, seed)) = next.take() {
        let (loss, tokens) = rayon::in_place_scope(|scope| {
            let planned = waiting.next();
            scope.spawn(|_| next = planned.map(|planned| load(learner, planned)));
            learner.learn(&batch?, seed, gradients)
        })?;
        let progress = (epoch as f32 + (index as f32 + 0.5) / count as f32) / options.epochs as f32;
        if !state.optimiser.step(learner.params_mut(), gradients, options.rate_at(progress)) {
            return Err(Error::Diverged { epoch: epoch + 1 });
        }
        let position = &mut state.position;
        (position.batches, position.loss, position.tokens) =
            (index + 1, position.loss + loss, position.tokens + tokens);
        speed = (position.tokens - tokens_before) as f64 / started.elapsed().as_secs_f64();
        bar.set_message(format!(
            "loss {:.4}, {speed:.0} tokens/s",
            position.loss / position.tokens as f64
        ));
        bar.inc(1);
        if saved.elapsed().as_secs() >= options.checkpoint_seconds {
            state.write(checkpoint, learner.params())?;
            saved = Instant::now();
        }
    }
    bar.finish_and_clear();
    Ok(speed)
}
