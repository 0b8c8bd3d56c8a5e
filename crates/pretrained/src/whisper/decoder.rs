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
        Decoding { decoder: self, audio, past: vec![Vec::new(); layers], length: 0 }
    }
}

/// Whisper part of the way through the text of one stretch of audio.
pub struct Decoding<'a> {
    decoder: &'a Decoder,
    /// For each layer, the audio's keys and values,
    audio: Vec<Memory>,
    /// and each token's queries, keys and values.
    past: Vec<Vec<f32>>,
    length: usize,
}

impl Decoding<'_> {
    /// The most tokens that it can read, its prompt included.
    pub const MOST_TOKENS: usize = 448;

    /// How many tokens it has read.
    pub fn position(&self) -> usize {
        self.length
    }

    /// Forgets the tokens from `position` on.
    pub fn rewind(&mut self, position: usize) {
        self.length = self.length.min(position);
        let values = self.length * 3 * self.decoder.shape.width;
        self.past.iter_mut().for_each(|past| past.truncate(values));
    }

    /// Reads at least one more token, and gives the probability of each token being the next.
    /// It panics past [`Decoding::MOST_TOKENS`].
    pub fn read(&mut self, tokens: &[u32]) -> Vec<f32> {
        let Decoder { shape: Shape { width, heads, .. }, embeddings, positions, .. } = self.decoder;
        let mut x = positions.slice(self.length..self.length + tokens.len()).to_vec();
        for (x, &token) in x.chunks_exact_mut(*width).zip(tokens) {
            let embedding = &embeddings[token as usize * width..][..*width];
            x.iter_mut().zip(embedding).for_each(|(x, value)| *x += value.to_f32());
        }
        self.length += tokens.len();
        for ((layer, audio), past) in
            self.decoder.layers.iter().zip(&self.audio).zip(&mut self.past)
        {
            past.extend(layer.own.project(&x).values());
            layer.own.add_attended(&attend_to_past(past, *width, *heads, tokens.len()), &mut x);

            let (mut normalised, mut heard) = (x.clone(), vec![0.0; x.len()]);
            layer.cross_norm.apply(&mut normalised);
            audio.attend(layer.queries.apply(&normalised).values(), *width, &mut heard);
            layer.cross_output.add_to(&heard, &mut x);

            layer.own.feed_forward(&mut x);
        }
        let last = &mut x[(tokens.len() - 1) * width..];
        self.decoder.norm.apply(last);
        let mut p = self.decoder.head.apply(last).values().to_vec();
        yodomi_ops::vectorise(
            #[inline(always)]
            || vector::softmax(&mut p),
        );
        p
    }
}
