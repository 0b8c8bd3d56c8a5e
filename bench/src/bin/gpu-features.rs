//! For `gpu.py`: prints how many times faster than real time the GPU makes all 123 columns, from
//! samples in the host's memory to frames in the host's memory.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use rand::{Rng, SeedableRng};
use yodomi_features::{Kind, cuda};
use yodomi_ops::{Device, Random};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SAMPLE_RATE: u32 = 16_000;
/// The mean sentence of the paper's corpus.
const SECONDS: f64 = 6.5;
const SIGNALS: usize = 512;
const REPEATS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let (random, length) =
        (&mut Random::seed_from_u64(0), (SECONDS * f64::from(SAMPLE_RATE)) as usize);
    let samples: Vec<f32> = (0..SIGNALS * length).map(|_| random.random_range(-0.3..0.3)).collect();
    let mut fastest = f64::INFINITY;
    for _ in 0..=REPEATS {
        let start = Instant::now();
        black_box(
            Device::Cuda(0).run(|| {
                cuda::from_batch(&samples, &[length; SIGNALS], SAMPLE_RATE, Kind::Full)
            })??,
        );
        fastest = fastest.min(start.elapsed().as_secs_f64());
    }
    println!("{}", SIGNALS as f64 * SECONDS / fastest);
    Ok(())
}
