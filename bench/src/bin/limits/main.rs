//! Measures the limits of one core, and how near each kernel comes to them, for `docs/kernels.md`.
//!
//! `limits WORD` runs only the kernels with that word in their names.
//!
//! A kernel's limit is the longer of two times: that of its arithmetic at the peak rate, and that
//! of reading its weights at the bandwidth which their size allows.

mod kernels;
mod machine;

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use kernels::{Layer, Run, crf, features, product};
use yodomi_features::Kind;
use yodomi_ops::Precision::{Bf16, F32, Int8};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TRYING: Duration = Duration::from_millis(200);

/// The seconds of the fastest of at least three runs.
fn fastest<T>(mut work: impl FnMut() -> T) -> f64 {
    let (began, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || began.elapsed() < TRYING {
        let start = Instant::now();
        black_box(work());
        times.push(start.elapsed().as_secs_f64());
    }
    times.into_iter().fold(f64::INFINITY, f64::min)
}

fn main() -> Result<(), Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let peak = |precision| machine::peak(precision).ok_or("the peaks need AVX2 or AVX-512");
    println!("| Limit, {:?} | Rate |\n|---|---|", yodomi_ops::Isa::current());
    for precision in [F32, Bf16, Int8] {
        let peak = peak(precision)?;
        println!("| {precision:?} | {:.0} G operations/s |", peak / 1e9);
    }
    for kilobytes in [16, 512, 8 << 10, 256 << 10] {
        let rate = machine::bandwidth(kilobytes << 10);
        println!("| Reading {kilobytes} KB | {:.0} GB/s |", rate / 1e9);
    }

    let en = Layer { batch: 64, steps: 8, inputs: 368, units: 160, precision: Int8 };
    let ja = Layer { batch: 18, steps: 28, inputs: 192, units: 96, precision: Int8 };
    let lm = Layer { batch: 125, steps: 8, inputs: 200, units: 200, precision: Bf16 };
    let encoder =
        |batch, precision| Layer { batch, steps: 650, inputs: 640, units: 320, precision };
    let labeller = |precision| Layer { batch: 4, steps: 35, inputs: 320, units: 320, precision };
    let runs: [(&str, &dyn Fn() -> Run); _] = [
        ("Product, 96×368×640, int8 (`en`)", &|| product(96, 368, 640, Int8)),
        ("Product, 1×320×1280, int8 (one step)", &|| product(1, 320, 1280, Int8)),
        ("Product, 512×768×3072, int8 (RoBERTa)", &|| product(512, 768, 3072, Int8)),
        ("Product, 1024×640×1280, bf16", &|| product(1024, 640, 1280, Bf16)),
        ("Product, 1024×640×1280, f32", &|| product(1024, 640, 1280, F32)),
        ("LSTM, `en`", &|| en.lstm()),
        ("LSTM, `ja`", &|| ja.lstm()),
        ("LSTM, the paper's encoder, batch 1", &|| encoder(1, Int8).lstm()),
        ("LSTM, the same, batch 16", &|| encoder(16, Int8).lstm()),
        ("LSTM, the same, training", &|| encoder(16, Bf16).lstm()),
        ("LSTM, language model, training", &|| lm.lstm()),
        ("Attention, 4×35 tokens over 650 frames", &|| labeller(Int8).attention(650)),
        ("Attention, the same, training", &|| labeller(Bf16).attention(650)),
        ("CRF, 100 positions of 11 states", &|| crf(100, 11)),
        ("Filterbank, 10 s", &|| features(Kind::Fbank)),
        ("Pitch, 10 s", &|| features(Kind::Pitch)),
    ];
    println!(
        "\n| Kernel | µs | G operations/s | Bound by | Share of the limit |\n|---|---|---|---|---|"
    );
    let wanted = std::env::args().nth(1).unwrap_or_default();
    for (name, run) in runs.into_iter().filter(|(name, _)| name.contains(&wanted)) {
        let run = run();
        // Measured again for each kernel, since the clock rate wanders.
        let computing = run.operations as f64 / peak(run.precision)?;
        let reading =
            run.reads.map_or(0.0, |(bytes, n)| (n * bytes) as f64 / machine::bandwidth(bytes));
        println!(
            "| {name} | {:.0} | {:.0} | {} | {:.0}% |",
            run.seconds * 1e6,
            run.operations as f64 / run.seconds / 1e9,
            if reading > computing { "reading" } else { "arithmetic" },
            100.0 * computing.max(reading) / run.seconds
        );
    }
    Ok(())
}
