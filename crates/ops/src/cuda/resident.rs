//! How to spread a layer over the GPU so that its whole recurrence is one launch.

use yodomi_kernels::{Grid, Limits, Module};

/// The word that marks a result as not yet written.
pub(super) const UNWRITTEN: u32 = u32::MAX;

/// The units and the tiles of eight lanes that a block can take, the quickest step first, each
/// with the most units whose weights its registers hold.
const SHAPES: [(usize, usize, usize); 6] =
    [(32, 1, 512), (48, 1, 320), (32, 2, 512), (48, 2, 320), (32, 4, 384), (48, 4, 320)];

/// The launches of `lstm_resident.cu` for one layer and batch.
pub(super) struct Resident {
    pub kernels: Module,
    pub forward: Grid,
    pub backward: Grid,
}

impl Resident {
    /// `None` if the layer does not suit the kernels, and must go step by step.
    pub fn plan(units: usize, directions: usize, lanes: usize, limits: Limits) -> Option<Self> {
        let plans = SHAPES.into_iter().filter_map(|(slice, tiles, most_units)| {
            // The size of `Shared<parts>`.
            let operand_pitch = (4 * units.div_ceil(32)) | 4;
            let shared = |parts: usize| 8 * tiles * 16 * (parts * operand_pitch + slice + 4);
            let (slices, wanted) = (units.div_ceil(slice), lanes.div_ceil(8 * tiles));
            // Every block must have a multiprocessor, so further lanes wait for another round.
            let groups = wanted.min(limits.multiprocessors / (slices * directions));
            let grid = |parts: usize| Grid {
                blocks: [slices, groups, directions],
                threads: 8 * slice,
                shared_bytes: shared(parts),
                is_cooperative: true,
            };
            let fits = units <= most_units && groups > 0 && shared(4) <= limits.shared_bytes;
            (fits && units.is_multiple_of(8)).then(|| {
                let kernels = Module::new("lstm_resident.cu")
                    .with("UNITS", units)
                    .with("SLICE", slice)
                    .with("TILES", tiles);
                (wanted.div_ceil(groups), Self { kernels, forward: grid(1), backward: grid(4) })
            })
        });
        plans.min_by_key(|&(rounds, _)| rounds).map(|(_, plan)| plan)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_block_has_a_multiprocessor_of_its_own() {
        let h100 = Limits { multiprocessors: 132, shared_bytes: 232_448 };
        let blocks = |units, lanes| Some(Resident::plan(units, 2, lanes, h100)?.forward.blocks);
        assert_eq!(blocks(320, 1), Some([10, 1, 2]));
        assert_eq!(blocks(320, 64), Some([7, 8, 2]));
        assert_eq!(blocks(320, 256), Some([7, 8, 2]));
        assert!(blocks(320, 5000).is_some_and(|blocks| blocks.iter().product::<usize>() <= 132));
        assert_eq!([blocks(1500, 64), blocks(100, 64), blocks(320, 0)], [None; 3]);
    }
}
