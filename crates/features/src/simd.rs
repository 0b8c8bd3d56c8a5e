//! Loops over `[f32; LANES]` that the compiler vectorises for the processor at hand.
//!
//! Every sum has a fixed order, so the instruction set does not change a result.

pub(crate) use yodomi_audio::vectorised;

pub(crate) const LANES: usize = 16;
pub(crate) type Lanes = [f32; LANES];

/// `sums += factor * values`
#[inline(always)]
pub(crate) fn add_scaled<const N: usize>(sums: &mut [f32; N], factor: f32, values: &[f32; N]) {
    for lane in 0..N {
        sums[lane] += factor * values[lane];
    }
}

/// The `N` values from `start`.
#[inline(always)]
pub(crate) fn array_at<const N: usize>(values: &[f32], start: usize) -> &[f32; N] {
    values[start..].first_chunk().expect("the buffer is padded")
}

#[inline(always)]
pub(crate) fn sum(values: &[f32]) -> f32 {
    let (blocks, rest) = values.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for block in blocks {
        add_scaled(&mut sums, 1.0, block);
    }
    sums.iter().chain(rest).sum()
}

/// A matrix whose non-zero values lie near a curve, such as a bank of overlapping filters.
pub(crate) struct Banded {
    /// Per block of `LANES` outputs: its first input, and the weights of each input from there.
    blocks: Vec<(usize, Vec<Lanes>)>,
}

impl Banded {
    pub fn new(outputs: usize, inputs: usize, weight: impl Fn(usize, usize) -> f32) -> Self {
        let block = |first_output: usize| {
            let lanes = |input| -> Lanes {
                std::array::from_fn(|lane| match first_output + lane {
                    output if output < outputs => weight(output, input),
                    _ => 0.0,
                })
            };
            let weights: Vec<_> = (0..inputs).map(lanes).collect();
            let is_used = |lanes: &Lanes| *lanes != [0.0; LANES];
            let start = weights.iter().position(is_used).unwrap_or(0);
            let end = weights.iter().rposition(is_used).map_or(0, |last| last + 1);
            (start, weights[start..end].to_vec())
        };
        Self { blocks: (0..outputs).step_by(LANES).map(block).collect() }
    }

    /// `[outputs, inputs]`, with its zeros.
    #[cfg(feature = "cuda")]
    pub fn to_dense(&self, outputs: usize, inputs: usize) -> Vec<f32> {
        let weight = |output: usize, input: usize| {
            let (start, weights) = &self.blocks[output / LANES];
            Some(weights.get(input.checked_sub(*start)?)?[output % LANES])
        };
        (0..outputs * inputs).map(|at| weight(at / inputs, at % inputs).unwrap_or(0.0)).collect()
    }

    /// Outputs `block * LANES` onwards of the product with `input`.
    #[inline(always)]
    pub fn block_times(&self, block: usize, input: &[f32]) -> Lanes {
        let (start, weights) = &self.blocks[block];
        let mut sums = [0.0; LANES];
        for (&value, weights) in input[*start..].iter().zip(weights) {
            add_scaled(&mut sums, value, weights);
        }
        sums
    }
}
