//! A row of numbers for each feature: the two loops in which a sparse model spends its time.

use yodomi_ops::vectorise;

/// `[features, stride]`. Rows are padded to whole vectors.
#[derive(Clone)]
pub(super) struct Table {
    stride: usize,
    pub values: Vec<f32>,
}

/// How many columns of a long row stay in registers at once.
const WIDE: usize = 32;

impl Table {
    pub fn zeros(features: usize, labels: usize) -> Self {
        let stride = labels.next_multiple_of(if labels <= 8 { 4 } else { WIDE }).max(4);
        Self { stride, values: vec![0.0; features * stride] }
    }

    pub fn place(&self, feature: usize, label: u8) -> usize {
        feature * self.stride + usize::from(label)
    }

    /// Sets `sums` to the sum of the rows of `features`.
    pub fn sum_rows(&self, features: &[u32], sums: &mut [f32]) {
        match self.stride {
            4 => self.sum_blocks::<4>(features, sums),
            8 => self.sum_blocks::<8>(features, sums),
            _ => vectorise(
                #[inline(always)]
                || self.sum_blocks::<WIDE>(features, sums),
            ),
        }
    }

    /// Adds `change` to the row of each of `features`.
    pub fn add_to_rows(&mut self, features: &[u32], change: &[f32]) {
        match self.stride {
            4 => self.add_blocks::<4>(features, change),
            8 => self.add_blocks::<8>(features, change),
            _ => vectorise(
                #[inline(always)]
                || self.add_blocks::<WIDE>(features, change),
            ),
        }
    }

    #[inline(always)]
    fn sum_blocks<const N: usize>(&self, features: &[u32], sums: &mut [f32]) {
        let (blocks, per_row) = (self.values.as_chunks::<N>().0, self.stride / N);
        for (block, sums) in sums.chunks_mut(N).enumerate() {
            let mut lanes = [0.0; N];
            for &feature in features {
                let row = &blocks[feature as usize * per_row + block];
                for i in 0..N {
                    lanes[i] += row[i];
                }
            }
            sums.copy_from_slice(&lanes[..sums.len()]);
        }
    }

    #[inline(always)]
    fn add_blocks<const N: usize>(&mut self, features: &[u32], change: &[f32]) {
        let (blocks, per_row) = (self.values.as_chunks_mut::<N>().0, self.stride / N);
        for (block, change) in change.chunks(N).enumerate() {
            let mut lanes = [0.0; N];
            lanes[..change.len()].copy_from_slice(change);
            for &feature in features {
                let row = &mut blocks[feature as usize * per_row + block];
                for i in 0..N {
                    row[i] += lanes[i];
                }
            }
        }
    }
}
