//! Whisper's decoder, which keeps the keys and values of the tokens that it has read.

use half::f16;
use half::vec::HalfFloatVecExt;
use rayon::prelude::*;
use yodomi_ops::{Matrix, Precision, vector};

use super::{Config, EPSILON};
use crate::attention::{Memory, attend_to_past};
use crate::encoder::{Layer, Role, load_projection};
use crate::{Architecture, Error, Linear, Norm, Shape, Weights};

struct DecoderLayer {
    own: Layer,
    cross_norm: Norm,
    queries: Linear,
    keys_and_values: Linear,
    cross_output: Linear,
}

pub(super) struct Decoder {
    shape: Shape,
    precision: Precision,
    /// `[tokens, width]`. Whisper was trained in f16, so nothing is lost.
    embeddings: Vec<f16>,
    positions: Matrix,
    layers: Vec<DecoderLayer>,
    norm: Norm,
    head: Linear,
}

impl Decoder {
    pub fn load(
        source: &dyn Weights,
        config: &Config,
        precision: Precision,
    ) -> Result<Self, Error> {
        let width = config.d_model;
        let shape = Shape {
            layers: config.decoder_layers,
            width,
            heads: config.decoder_attention_heads,
            epsilon: EPSILON,
        };
        let layer = |index| {
            let prefix = format!("model.decoder.layers.{index}");
            let name = |part| format!("{prefix}.encoder_attn{part}");
            let project = |roles: &[Role<'_>]| load_projection(source, roles, shape, precision);
            let output = name(".out_proj");
            Ok(DecoderLayer {
                own: Layer::load(source, &prefix, Architecture::WHISPER, shape, precision)?,
                cross_norm: Norm::load(source, &name("_layer_norm"), width, EPSILON)?,
                queries: project(&[Role::Query(&name(".q_proj"))])?,
                keys_and_values: project(&[
                    Role::Key(&name(".k_proj")),
                    Role::Value(&name(".v_proj")),
                ])?,
                cross_output: Linear::load(source, &output, width, precision)?
                    .with_outputs(&output, width)?,
            })
        };
        let embeddings = source.matrix("model.decoder.embed_tokens.weight", width)?;
        Ok(Self {
            shape,
            precision,
            head: Linear::new(&embeddings, vec![0.0; embeddings.rows()], precision),
            embeddings: Vec::from_f32_slice(embeddings.values()),
            positions: source.exactly(
                "model.decoder.embed_positions.weight",
                Decoding::MOST_TOKENS,
                width,
            )?,
            layers: (0..shape.layers).into_par_iter().map(layer).collect::<Result<_, Error>>()?,
            norm: Norm::load(source, "model.decoder.layer_norm", width, EPSILON)?,
        })
    }

    pub fn token_count(&self) -> usize {
        self.head.outputs()
    }

    pub fn begin(&self, encoded: &Matrix) -> Decoding<'_> {
        let Shape { width, heads, layers, .. } = self.shape;
        let memory = |layer: &DecoderLayer| {
            let rows = layer.keys_and_values.apply(encoded.values());
            Memory::new(rows.values(), 2 * width, width, heads, self.precision)
        };
        let audio = self.layers.iter().map(memory).collect();
        let past = Past { layers: vec![Vec::new(); layers], length: 0 };
        Decoding { decoder: self, audio, past }
    }

    /// Adds an equal share of `tokens` to each of `pasts`. It returns `[pasts, vocabulary]`: the
    /// probability of each token being the next.
    fn advance(&self, audio: &[Memory], pasts: &mut [Past], tokens: &[u32]) -> Matrix {
        let Shape { width, heads, .. } = self.shape;
        let count = tokens.len() / pasts.len();
        let mut x = Vec::new();
        for (past, tokens) in pasts.iter_mut().zip(tokens.chunks(count)) {
            for &token in tokens {
                let embedding = &self.embeddings[token as usize * width..][..width];
                let position = self.positions.row(past.length);
                x.extend(position.iter().zip(embedding).map(|(x, value)| x + value.to_f32()));
                past.length += 1;
            }
        }
        for (index, (layer, audio)) in self.layers.iter().zip(audio).enumerate() {
            let projected = layer.own.project(&x);
            let mut attended = Vec::new();
            for (past, rows) in pasts.iter_mut().zip(projected.values().chunks(3 * width * count)) {
                past.layers[index].extend(rows);
                attended.extend(attend_to_past(&past.layers[index], width, heads, count));
            }
            layer.own.add_attended(&attended, &mut x);

            let (mut normalised, mut heard) = (x.clone(), vec![0.0; x.len()]);
            layer.cross_norm.apply(&mut normalised);
            audio.attend(layer.queries.apply(&normalised).values(), width, &mut heard);
            layer.cross_output.add_to(&heard, &mut x);

            layer.own.feed_forward(&mut x);
        }
        let last = x.chunks(width).skip(count - 1).step_by(count);
        let mut last = last.collect::<Vec<_>>().concat();
        self.norm.apply(&mut last);
        let mut p = self.head.apply(&last);
        yodomi_ops::vectorise(
            #[inline(always)]
            || {
                for row in p.values_mut().chunks_exact_mut(self.token_count()) {
                    vector::softmax(row);
                }
            },
        );
        p
    }
}

/// What the decoder keeps of the tokens that it has read.
#[derive(Clone, Default)]
pub(super) struct Past {
    /// For each layer, each token's queries, keys and values.
    layers: Vec<Vec<f32>>,
    length: usize,
}

/// Whisper part of the way through the text of one stretch of audio.
pub struct Decoding<'a> {
    decoder: &'a Decoder,
    /// For each layer, the audio's keys and values.
    audio: Vec<Memory>,
    pub(super) past: Past,
}

impl Decoding<'_> {
    /// The most tokens that it can read, its prompt included.
    pub const MOST_TOKENS: usize = 448;

    /// How many tokens it has read.
    pub fn position(&self) -> usize {
        self.past.length
    }

    /// Forgets the tokens from `position` on.
    pub fn rewind(&mut self, position: usize) {
        self.past.length = self.past.length.min(position);
        let values = self.past.length * 3 * self.decoder.shape.width;
        self.past.layers.iter_mut().for_each(|past| past.truncate(values));
    }

    /// Reads at least one more token, and gives the probability of each token being the next.
    /// It panics past [`Decoding::MOST_TOKENS`].
    pub fn read(&mut self, tokens: &[u32]) -> Vec<f32> {
        let past = std::slice::from_mut(&mut self.past);
        self.decoder.advance(&self.audio, past, tokens).values().to_vec()
    }

    /// Reads one token after each of `pasts`, in one pass over the weights.
    pub(super) fn read_each(&self, pasts: &mut [Past], tokens: &[u32]) -> Matrix {
        self.decoder.advance(&self.audio, pasts, tokens)
    }
}
