//! The scores of additive attention, which are most of its work.
//!
//! ```text
//! hidden[a][j] = tanh(keys[a][j] + query[a] + Σ_c mix[a][c] · location[c][j])
//! scores[j]    = Σ_a score[a] · hidden[a][j]
//! ```
//!
//! Both passes take a block of frames through every `a`, so `hidden` never leaves the registers.
//! The backward pass computes it again rather than keep tokens × frames × size values.

use crate::matrix::transpose;
use crate::vector::{LANES, tanh, total};
use crate::{Matrix, vectorise};

/// The frames in a block.
pub(super) const BLOCK: usize = 4 * LANES;

type Block = [f32; BLOCK];
/// A sum over frames whose last additions, across the lanes, are still to come.
type Partial = [f32; LANES];

/// One sequence's keys, and the weights that score them.
pub(super) struct Keys<'p> {
    /// `[blocks][size]`
    keys: Vec<Block>,
    /// `[size]`
    score: &'p [f32],
    /// `[size, channels]`
    mix: &'p Matrix,
}

/// The gradients of the fields of [`Keys`].
pub(super) struct ScoreGradients {
    keys: Vec<Block>,
    score: Vec<Partial>,
    mix: Vec<Partial>,
}

/// `[channels]`: one block of `location`.
#[inline(always)]
fn block_of(location: &Matrix, block: usize) -> Vec<Block> {
    (0..location.rows()).map(|channel| location.row(channel).as_chunks().0[block]).collect()
}

#[inline(always)]
fn hidden(keys: &Block, query: f32, mix: &[f32], location: &[Block]) -> Block {
    let mut hidden = *keys;
    for value in &mut hidden {
        *value += query;
    }
    for (mix, location) in mix.iter().zip(location) {
        add_scaled(&mut hidden, *mix, location);
    }
    for value in &mut hidden {
        *value = tanh(*value);
    }
    hidden
}

/// sums += scale · x.
#[inline(always)]
fn add_scaled(sums: &mut Block, scale: f32, x: &Block) {
    for j in 0..BLOCK {
        sums[j] += scale * x[j];
    }
}

/// sum += Σ x y.
#[inline(always)]
fn add_dot(sum: &mut Partial, x: &Block, y: &Block) {
    let mut lanes = *sum;
    for part in 0..BLOCK / LANES {
        for i in 0..LANES {
            lanes[i] += x[part * LANES + i] * y[part * LANES + i];
        }
    }
    *sum = lanes;
}

impl<'p> Keys<'p> {
    /// `keys` is `[frames, size]`.
    pub fn new(keys: &[f32], score: &'p Matrix, mix: &'p Matrix) -> Self {
        let size = score.cols();
        let mut blocks = vec![[0.0; BLOCK]; keys.len().div_ceil(BLOCK * size) * size];
        for (from, to) in keys.chunks(BLOCK * size).zip(blocks.chunks_mut(size)) {
            transpose(from, size, to.as_flattened_mut(), BLOCK, from.len() / size, size);
        }
        Self { keys: blocks, score: score.values(), mix }
    }

    /// Writes the `scores` of whole blocks of frames. `location` is `[channels, as many]`.
    pub fn score(&self, query: &[f32], location: &Matrix, scores: &mut [f32]) {
        let blocks = self.keys.chunks_exact(self.score.len()).zip(scores.as_chunks_mut().0);
        vectorise(
            #[inline(always)]
            || {
                for (block, (keys, scores)) in blocks.enumerate() {
                    let (location, mut sums) = (block_of(location, block), [0.0; BLOCK]);
                    for (a, keys) in keys.iter().enumerate() {
                        let hidden = hidden(keys, query[a], self.mix.row(a), &location);
                        add_scaled(&mut sums, self.score[a], &hidden);
                    }
                    *scores = sums;
                }
            },
        );
    }

    pub fn zero_gradients(&self) -> ScoreGradients {
        ScoreGradients {
            keys: vec![[0.0; BLOCK]; self.keys.len()],
            score: vec![[0.0; LANES]; self.score.len()],
            mix: vec![[0.0; LANES]; self.mix.values().len()],
        }
    }

    /// Replaces `query` by its gradient, and returns that of `location`.
    pub fn backward(
        &self,
        query: &mut [f32],
        location: &Matrix,
        d_scores: &[f32],
        sums: &mut ScoreGradients,
    ) -> Matrix {
        let (size, channels) = (self.score.len(), location.rows());
        let mut d_query = vec![[0.0; LANES]; size];
        let mut d_location = Matrix::zeros(channels, location.cols());
        vectorise(
            #[inline(always)]
            || {
                for (block, &d_scores) in d_scores.as_chunks::<BLOCK>().0.iter().enumerate() {
                    let location = block_of(location, block);
                    let mut d_block = vec![[0.0; BLOCK]; channels];
                    for a in 0..size {
                        let (at, mix, score) = (block * size + a, self.mix.row(a), self.score[a]);
                        let mut d = hidden(&self.keys[at], query[a], mix, &location);
                        add_dot(&mut sums.score[a], &d_scores, &d);
                        for j in 0..BLOCK {
                            d[j] = d_scores[j] * score * (1.0 - d[j] * d[j]);
                        }
                        add_dot(&mut d_query[a], &d, &[1.0; BLOCK]);
                        add_scaled(&mut sums.keys[at], 1.0, &d);
                        let d_mix = &mut sums.mix[a * channels..][..channels];
                        for channel in 0..channels {
                            add_dot(&mut d_mix[channel], &d, &location[channel]);
                            add_scaled(&mut d_block[channel], mix[channel], &d);
                        }
                    }
                    for (channel, d) in d_block.into_iter().enumerate() {
                        d_location.row_mut(channel).as_chunks_mut().0[block] = d;
                    }
                }
                query.iter_mut().zip(d_query).for_each(|(query, d)| *query = total(d));
            },
        );
        d_location
    }
}

impl ScoreGradients {
    /// Those of the keys `[frames, size]`, `score` and `mix`.
    pub fn finish(self, frames: usize) -> [Matrix; 3] {
        let size = self.score.len();
        let mut keys = Matrix::zeros(frames, size);
        for (from, to) in self.keys.chunks(size).zip(keys.values_mut().chunks_mut(BLOCK * size)) {
            transpose(from.as_flattened(), BLOCK, to, size, size, to.len() / size);
        }
        let totals = |rows: usize, sums: Vec<Partial>| {
            Matrix::new(rows, sums.len() / rows, sums.into_iter().map(total).collect())
        };
        [keys, totals(1, self.score), totals(size, self.mix)]
    }
}
