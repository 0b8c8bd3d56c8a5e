//! Runs a pretrained speech encoder for `speech_encoders.py`.
//!
//! `speech-encoders FOLDER REPEATS` reads f32 samples, and writes the last result as f32.

use std::io::{Read, Write};
use std::path::Path;

use yodomi_ops::{Matrix, Precision};
use yodomi_pretrained::{Wav2Vec2, WhisperEncoder};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let (folder, repeats) = (Path::new(&arguments[1]), arguments[2].parse()?);
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    let samples: Vec<f32> =
        bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    let encode: Box<dyn Fn() -> Matrix> = if arguments[1].contains("whisper") {
        let model = WhisperEncoder::load(folder, Precision::Int8)?;
        Box::new(move || model.encode(&samples, WhisperEncoder::FRAMES))
    } else {
        let model = Wav2Vec2::load(folder, Precision::Int8)?;
        Box::new(move || model.spell(&model.encode(&samples)))
    };
    let result = (0..repeats).fold(Matrix::default(), |_, _| encode());
    let bytes: Vec<u8> = result.values().iter().flat_map(|value| value.to_le_bytes()).collect();
    Ok(std::io::stdout().write_all(&bytes)?)
}
