//! wav2vec2 of the base size, with the letters of its CTC head.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use serde::Deserialize;
use yodomi_ops::{Matrix, Precision, Sequences, vector, vectorise};

use crate::layers::{gelu, kernel_by_time};
use crate::weights::read_json;
use crate::{Architecture, Encoder, Error, Linear, Norm, Safetensors, Shape, Weights};

/// The kernel and stride of each convolution.
const CONVOLUTIONS: [(usize, usize); 7] = [(10, 5), (3, 2), (3, 2), (3, 2), (3, 2), (2, 2), (2, 2)];
/// Rows that a convolution makes at a time, from inputs that are still in the cache.
const ROW_BLOCK: usize = 96;

#[derive(Deserialize)]
struct Config {
    #[serde(flatten)]
    shape: Shape,
    conv_dim: [usize; 7],
    feat_extract_norm: String,
    num_conv_pos_embeddings: usize,
    num_conv_pos_embedding_groups: usize,
}

/// A recogniser that gives a probability for each letter in each frame.
pub struct Wav2Vec2 {
    /// The first convolution's filters, `[channels, taps]`, and the norm that follows it over time.
    filters: Matrix,
    filter_gain: Vec<f32>,
    filter_bias: Vec<f32>,
    convolutions: Vec<Linear>,
    projection_norm: Norm,
    projection: Linear,
    /// The groups of the convolution that tells each frame its surroundings.
    positions: Vec<Linear>,
    position_taps: usize,
    norm: Norm,
    encoder: Encoder,
    head: Linear,
    units: HashMap<String, usize>,
}

impl Wav2Vec2 {
    /// The samples, at 16 kHz, from one frame to the next.
    pub const FRAME_SHIFT: usize = 320;
    /// The samples that a frame's convolutions see.
    pub const FRAME_LENGTH: usize = 400;

    /// Loads a folder with Hugging Face's `config.json`, `vocab.json` and `model.safetensors`.
    ///
    /// # Errors
    /// When one is missing or damaged, or is for another architecture.
    pub fn load(folder: &Path, precision: Precision) -> Result<Self, Error> {
        let config: Config = read_json(&folder.join("config.json"))?;
        if config.feat_extract_norm != "group" {
            return Err(Error::Unsupported("a wav2vec2 of the large kind".into()));
        }
        let source = &Safetensors::open(&folder.join("model.safetensors"))?;
        let (Shape { width, epsilon, .. }, channels) = (config.shape, config.conv_dim);
        let name = |layer, part| format!("wav2vec2.feature_extractor.conv_layers.{layer}.{part}");
        let filters = |layer: usize, inputs: usize| {
            source.exactly(
                &name(layer, "conv.weight"),
                channels[layer],
                inputs * CONVOLUTIONS[layer].0,
            )
        };
        let convolution = |layer: usize| {
            let weights =
                kernel_by_time(&filters(layer, channels[layer - 1])?, CONVOLUTIONS[layer].0);
            Ok(Linear::new(&weights, vec![0.0; channels[layer]], precision))
        };
        let projection = "wav2vec2.feature_projection.projection";
        let units: HashMap<String, usize> = read_json(&folder.join("vocab.json"))?;
        let unit_count = units.values().max().map_or(0, |last| last.saturating_add(1));
        Ok(Self {
            filters: filters(0, 1)?,
            filter_gain: source.vector(&name(0, "layer_norm.weight"), channels[0])?,
            filter_bias: source.vector(&name(0, "layer_norm.bias"), channels[0])?,
            convolutions: (1..CONVOLUTIONS.len()).map(convolution).collect::<Result<_, Error>>()?,
            projection_norm: Norm::load(
                source,
                "wav2vec2.feature_projection.layer_norm",
                channels[6],
                epsilon,
            )?,
            projection: Linear::load(source, projection, channels[6], precision)?
                .with_outputs(projection, width)?,
            positions: load_positions(source, &config, precision)?,
            position_taps: config.num_conv_pos_embeddings,
            norm: Norm::load(source, "wav2vec2.encoder.layer_norm", width, epsilon)?,
            encoder: Encoder::load(
                source,
                "wav2vec2.encoder.layers",
                Architecture::WAV2VEC2,
                config.shape,
                precision,
            )?,
            head: Linear::load(source, "lm_head", width, Precision::F32)?
                .with_outputs("lm_head", unit_count)?,
            units,
        })
    }

    /// The column of [`Wav2Vec2::spell`] for a unit such as `A`, `|` or `<pad>`.
    pub fn unit(&self, name: &str) -> Option<usize> {
        self.units.get(name).copied()
    }

    /// `[frames, width]` for samples at 16 kHz. Attention makes more than half a minute slow.
    pub fn encode(&self, samples: &[f32]) -> Matrix {
        let Some(last) = samples.len().checked_sub(Self::FRAME_LENGTH) else {
            return Matrix::zeros(0, self.encoder.shape().width);
        };
        let frames = last / Self::FRAME_SHIFT + 1;
        let samples = standardised(samples);
        let first = self.normalising_filters(&samples);
        let mut features = self.convolved(&first, &samples, CONVOLUTIONS.len() - 1, 0..frames);
        self.projection_norm.apply(&mut features);
        let mut x = self.projection.apply(&features);
        self.add_positions(&mut x);
        self.norm.apply(x.values_mut());
        self.encoder.encode(x, &Sequences::new([frames]))
    }

    /// `[frames, units]`: the logits of the letters, from the result of [`Wav2Vec2::encode`].
    pub fn spell(&self, encoded: &Matrix) -> Matrix {
        self.head.apply(encoded.values())
    }

    /// The first convolution with its norm folded in. A channel's mean and variance over time are
    /// `w · m` and `wᵀ C w`, where `m` and `C` are those of the windows of samples.
    fn normalising_filters(&self, samples: &[f32]) -> Linear {
        const TAPS: usize = CONVOLUTIONS[0].0;
        let (mut sums, mut products, mut count) = ([0.0; TAPS], [[0.0; TAPS]; TAPS], 0.0);
        for window in samples.array_windows::<TAPS>().step_by(CONVOLUTIONS[0].1) {
            let window = window.map(f64::from);
            for i in 0..TAPS {
                sums[i] += window[i];
                for j in 0..TAPS {
                    products[i][j] += window[i] * window[j];
                }
            }
            count += 1.0;
        }
        let (mut filters, mut bias) = (self.filters.clone(), self.filter_bias.clone());
        for (channel, bias) in bias.iter_mut().enumerate() {
            let filter = filters.row_mut(channel);
            let weigh =
                |x: [f64; TAPS]| (0..TAPS).map(|i| f64::from(filter[i]) * x[i]).sum::<f64>();
            let mean = weigh(sums) / count;
            let variance = (weigh(products.map(weigh)) / count - mean * mean).max(0.0);
            let gain = self.filter_gain[channel] / (variance + 1e-5).sqrt() as f32;
            filter.iter_mut().for_each(|weight| *weight *= gain);
            *bias -= gain * mean as f32;
        }
        Linear::new(&filters, bias, Precision::F32)
    }

    /// Some rows of a convolution's output. Each block asks the layer below for just what it needs,
    /// so the early layers, with thousands of rows a second, never exist whole.
    fn convolved(
        &self,
        first: &Linear,
        samples: &[f32],
        layer: usize,
        rows: Range<usize>,
    ) -> Vec<f32> {
        let (taps, stride) = CONVOLUTIONS[layer];
        let linear = layer.checked_sub(1).map_or(first, |index| &self.convolutions[index]);
        let block = rows.len().div_ceil(rows.len().div_ceil(ROW_BLOCK));
        let mut out = vec![0.0; rows.len() * linear.outputs()];
        out.par_chunks_mut(block * linear.outputs()).enumerate().for_each(|(index, out)| {
            let start = (rows.start + index * block) * stride;
            let inputs = start..start + (out.len() / linear.outputs() - 1) * stride + taps;
            if layer == 0 {
                linear.add_convolution(&samples[inputs], stride, out);
            } else {
                let x = self.convolved(first, samples, layer - 1, inputs.clone());
                linear.add_convolution(&x, stride * x.len() / inputs.len(), out);
            }
            gelu(out);
        });
        out
    }

    fn add_positions(&self, x: &mut Matrix) {
        let (frames, width) = (x.rows(), x.cols() / self.positions.len());
        let convolve = |(group, linear): (usize, &Linear)| {
            let mut padded = vec![0.0; self.position_taps / 2 * width];
            padded.extend(x.select(0..frames, group * width..(group + 1) * width).values());
            padded.resize((frames + self.position_taps - 1) * width, 0.0);
            let mut y = linear.convolve(&padded, width);
            gelu(y.values_mut());
            y
        };
        let groups: Vec<Matrix> = self.positions.par_iter().enumerate().map(convolve).collect();
        vectorise(
            #[inline(always)]
            || {
                for frame in 0..frames {
                    for (x, y) in x.row_mut(frame).chunks_exact_mut(width).zip(&groups) {
                        vector::add_scaled(x, 1.0, y.row(frame));
                    }
                }
            },
        );
    }
}

/// The kernel is stored as a direction and, for each tap, a length.
fn load_positions(
    source: &Safetensors,
    config: &Config,
    precision: Precision,
) -> Result<Vec<Linear>, Error> {
    let (width, taps) = (config.shape.width, config.num_conv_pos_embeddings);
    let group = width.checked_div(config.num_conv_pos_embedding_groups).unwrap_or(0);
    if !width.is_multiple_of(group) {
        return Err(Error::Unsupported("uneven groups in the position embedding".into()));
    }
    let name = |part| format!("wav2vec2.encoder.pos_conv_embed.conv.{part}");
    let mut kernel = source.exactly(&name("weight_v"), width, group.saturating_mul(taps))?;
    let (mut scales, bias) =
        (source.vector(&name("weight_g"), taps)?, source.vector(&name("bias"), width)?);
    let mut squares = vec![0.0; taps];
    for row in kernel.values().chunks_exact(taps) {
        vector::update(&mut squares, row, |sum, weight| sum + weight * weight);
    }
    vector::update(&mut scales, &squares, |length, square| {
        length / square.sqrt().max(f32::MIN_POSITIVE)
    });
    for row in kernel.values_mut().chunks_exact_mut(taps) {
        vector::update(row, &scales, |weight, scale| weight * scale);
    }
    let of_group = |first: usize| {
        let weights = kernel_by_time(&kernel.select(first..first + group, 0..kernel.cols()), taps);
        Linear::new(&weights, bias[first..first + group].to_vec(), precision)
    };
    Ok((0..width).step_by(group).map(of_group).collect())
}

fn standardised(samples: &[f32]) -> Vec<f32> {
    let mean = vector::sum(samples) / samples.len() as f32;
    let mut samples: Vec<f32> = samples.iter().map(|sample| sample - mean).collect();
    let scale = 1.0 / (vector::dot(&samples, &samples) / samples.len() as f32 + 1e-7).sqrt();
    vector::map(&mut samples, |sample| sample * scale);
    samples
}
