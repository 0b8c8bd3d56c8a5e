//! Whisper's encoder.

use std::path::Path;

use yodomi_ops::{Matrix, Precision, Sequences, vector};

use super::{Config, EPSILON, mel};
use crate::layers::{gelu, kernel_by_time};
use crate::weights::read_json;
use crate::{Architecture, Encoder, Error, Linear, Norm, Safetensors, Shape, Weights};

const TAPS: usize = 3;

/// The half of Whisper that hears.
pub struct WhisperEncoder {
    bands: usize,
    convolutions: [Linear; 2],
    positions: Matrix,
    layers: Encoder,
    norm: Norm,
}

impl WhisperEncoder {
    /// The samples, at 16 kHz, from one frame to the next.
    pub const FRAME_SHIFT: usize = 2 * mel::SHIFT;
    /// The frames in the 30 seconds that it was trained to hear at once.
    pub const FRAMES: usize = 1500;

    /// Loads it from a folder with Hugging Face's `config.json` and `model.safetensors`.
    ///
    /// # Errors
    /// When one is missing or damaged.
    pub fn load(folder: &Path, precision: Precision) -> Result<Self, Error> {
        let config: Config = read_json(&folder.join("config.json"))?;
        let source = &Safetensors::open(&folder.join("model.safetensors"))?;
        let (bands, width) = (config.num_mel_bins, config.d_model);
        let convolution = |name: &str, inputs: usize| -> Result<_, Error> {
            let kernel = source.exactly(
                &format!("model.encoder.{name}.weight"),
                width,
                inputs.saturating_mul(TAPS),
            )?;
            let bias = source.vector(&format!("model.encoder.{name}.bias"), width)?;
            // The spectrogram itself is too fine for int8.
            let is_first = inputs == bands && precision == Precision::Int8;
            Ok(Linear::new(
                &kernel_by_time(&kernel, TAPS),
                bias,
                if is_first { Precision::Bf16 } else { precision },
            ))
        };
        let shape = Shape {
            layers: config.encoder_layers,
            width,
            heads: config.encoder_attention_heads,
            epsilon: EPSILON,
        };
        Ok(Self {
            bands,
            convolutions: [convolution("conv1", bands)?, convolution("conv2", width)?],
            positions: source.exactly(
                "model.encoder.embed_positions.weight",
                Self::FRAMES,
                width,
            )?,
            layers: Encoder::load(
                source,
                "model.encoder.layers",
                Architecture::WHISPER,
                shape,
                precision,
            )?,
            norm: Norm::load(source, "model.encoder.layer_norm", width, EPSILON)?,
        })
    }

    /// `[frames, width]` for samples at 16 kHz, which are cut off or followed by silence to fill
    /// them. The decoder needs all [`WhisperEncoder::FRAMES`], and there can be no more.
    pub fn encode(&self, samples: &[f32], frames: usize) -> Matrix {
        let (width, [first, second]) = (self.positions.cols(), &self.convolutions);
        let mel = mel::spectrogram(samples, 2 * frames, self.bands);
        let mut hidden = Matrix::zeros(1 + 2 * frames, width);
        first.add_convolution(mel.values(), self.bands, hidden.slice_mut(1..1 + 2 * frames));
        gelu(hidden.values_mut());
        let mut x = second.convolve(hidden.values(), 2 * width);
        gelu(x.values_mut());
        vector::add_scaled(x.values_mut(), 1.0, self.positions.values());
        let mut x = self.layers.encode(x, &Sequences::new([frames]));
        self.norm.apply(x.values_mut());
        x
    }
}
