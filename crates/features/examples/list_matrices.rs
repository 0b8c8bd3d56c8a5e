//! Prints the key, shape and sum of each matrix in a Kaldi archive or script file.
//!
//! ```sh
//! cargo run -p yodomi-features --example list_matrices -- data/train/feats.scp
//! ```

use yodomi_features::Frames;
use yodomi_features::kaldi::{ArchiveReader, Script};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: list_matrices FILE")?;
    if path.ends_with(".scp") {
        for (key, location) in Script::open(path)?.iter() {
            describe(key, &location.read()?);
        }
    } else {
        for entry in ArchiveReader::open(path)? {
            let (key, frames) = entry?;
            describe(&key, &frames);
        }
    }
    Ok(())
}

fn describe(key: &str, frames: &Frames) {
    let sum: f64 = frames.as_slice().iter().copied().map(f64::from).sum();
    println!("{key} {}x{} {sum:.3}", frames.len(), frames.columns());
}
