//! The stack of transformer layers, without the embeddings before it or any layer after it.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use yodomi_ops::{Matrix, Precision, Sequences};

use crate::attention::attend_within;
use crate::layers::gelu;
use crate::{Error, Linear, Norm, Weights};

/// Rows that go from attention to the end of a layer together, while they are in the cache.
const ROW_BLOCK: usize = 96;

/// A family of models: what its checkpoints call the parts of a layer, and where it normalises.
#[derive(Clone, Copy, Debug)]
pub struct Architecture {
    normalises_first: bool,
    /// The queries, keys, values and output.
    attention: [&'static str; 4],
    attention_norm: &'static str,
    feed_forward: [&'static str; 2],
    feed_forward_norm: &'static str,
}

impl Architecture {
    /// BERT, MiniLM, RoBERTa and XLM-R.
    pub const BERT: Self = Self {
        normalises_first: false,
        attention: [
            "attention.self.query",
            "attention.self.key",
            "attention.self.value",
            "attention.output.dense",
        ],
        attention_norm: "attention.output.LayerNorm",
        feed_forward: ["intermediate.dense", "output.dense"],
        feed_forward_norm: "output.LayerNorm",
    };
    /// wav2vec2 of the base size.
    pub const WAV2VEC2: Self = Self {
        normalises_first: false,
        attention: [
            "attention.q_proj",
            "attention.k_proj",
            "attention.v_proj",
            "attention.out_proj",
        ],
        attention_norm: "layer_norm",
        feed_forward: ["feed_forward.intermediate_dense", "feed_forward.output_dense"],
        feed_forward_norm: "final_layer_norm",
    };
    /// Whisper.
    pub const WHISPER: Self = Self {
        normalises_first: true,
        attention: [
            "self_attn.q_proj",
            "self_attn.k_proj",
            "self_attn.v_proj",
            "self_attn.out_proj",
        ],
        attention_norm: "self_attn_layer_norm",
        feed_forward: ["fc1", "fc2"],
        feed_forward_norm: "final_layer_norm",
    };
}

/// The sizes of an encoder. It can be read from the `config.json` of BERT or wav2vec2.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// How many layers are used, from the first.
    #[serde(alias = "num_hidden_layers")]
    pub layers: usize,
    /// The columns of its input and output.
    #[serde(alias = "hidden_size")]
    pub width: usize,
    /// The attention heads of each layer.
    #[serde(alias = "num_attention_heads")]
    pub heads: usize,
    /// What normalisation adds to the variance.
    #[serde(alias = "layer_norm_eps")]
    pub epsilon: f32,
}

/// A transformer encoder with GELU. No sequence's result depends on the others or on the threads.
pub struct Encoder {
    layers: Vec<Layer>,
    shape: Shape,
    precision: Precision,
}

impl Encoder {
    /// Loads the layers `PREFIX.0`, `PREFIX.1` and so on, as in `roberta.encoder.layer.0`.
    ///
    /// # Errors
    /// When weights are missing or do not have this shape.
    pub fn load(
        source: &dyn Weights,
        prefix: &str,
        architecture: Architecture,
        shape: Shape,
        precision: Precision,
    ) -> Result<Self, Error> {
        let layer = |index| {
            Layer::load(source, &format!("{prefix}.{index}"), architecture, shape, precision)
        };
        let layers = (0..shape.layers).into_par_iter().map(layer).collect::<Result<_, _>>()?;
        Ok(Self { layers, shape, precision })
    }

    /// Its sizes.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Runs `x`, which is `[positions of all sequences, width]`, through the layers.
    /// Some hundreds of rows at a time are fastest.
    pub fn encode(&self, mut x: Matrix, sequences: &Sequences) -> Matrix {
        assert_eq!((x.rows(), x.cols()), (sequences.total(), self.shape.width));
        let block = ROW_BLOCK * self.shape.width;
        for layer in &self.layers {
            let projected = layer.project(x.values());
            let attended = attend_within(&projected, sequences, self.shape.heads, self.precision);
            let blocks = x.values_mut().par_chunks_mut(block);
            blocks.zip(attended.values().par_chunks(block)).for_each(|(x, attended)| {
                layer.add_attended(attended, x);
                layer.feed_forward(x);
            });
        }
        x
    }
}

/// Self-attention and a feed-forward network, each added to its input.
pub(crate) struct Layer {
    normalises_first: bool,
    projection: Linear,
    attention_output: Linear,
    attention_norm: Norm,
    widen: Linear,
    narrow: Linear,
    feed_forward_norm: Norm,
}

impl Layer {
    pub fn load(
        source: &dyn Weights,
        prefix: &str,
        architecture: Architecture,
        shape: Shape,
        precision: Precision,
    ) -> Result<Self, Error> {
        let Shape { width, heads, epsilon, .. } = shape;
        if width == 0 || !width.is_multiple_of(heads) {
            return Err(Error::Unsupported(format!("{heads} heads in a width of {width}")));
        }
        let name = |part| format!("{prefix}.{part}");
        let norm = |part| Norm::load(source, &name(part), width, epsilon);
        let to_width = |part, inputs| {
            Linear::load(source, &name(part), inputs, precision)?.with_outputs(&name(part), width)
        };
        let [query, key, value, output] = architecture.attention;
        let roles = [Role::Query(&name(query)), Role::Key(&name(key)), Role::Value(&name(value))];
        let widen = Linear::load(source, &name(architecture.feed_forward[0]), width, precision)?;
        Ok(Self {
            normalises_first: architecture.normalises_first,
            projection: load_projection(source, &roles, shape, precision)?,
            attention_output: to_width(output, width)?,
            attention_norm: norm(architecture.attention_norm)?,
            narrow: to_width(architecture.feed_forward[1], widen.outputs())?,
            widen,
            feed_forward_norm: norm(architecture.feed_forward_norm)?,
        })
    }

    /// The queries, keys and values of each row, side by side.
    pub fn project(&self, x: &[f32]) -> Matrix {
        self.enter(&self.attention_norm, &self.projection, x)
    }

    pub fn add_attended(&self, attended: &[f32], x: &mut [f32]) {
        self.leave(&self.attention_norm, &self.attention_output, attended, x);
    }

    pub fn feed_forward(&self, x: &mut [f32]) {
        let mut hidden = self.enter(&self.feed_forward_norm, &self.widen, x);
        gelu(hidden.values_mut());
        self.leave(&self.feed_forward_norm, &self.narrow, hidden.values(), x);
    }

    fn enter(&self, norm: &Norm, linear: &Linear, x: &[f32]) -> Matrix {
        if !self.normalises_first {
            return linear.apply(x);
        }
        let mut x = x.to_vec();
        norm.apply(&mut x);
        linear.apply(&x)
    }

    fn leave(&self, norm: &Norm, linear: &Linear, branch: &[f32], x: &mut [f32]) {
        linear.add_to(branch, x);
        if !self.normalises_first {
            norm.apply(x);
        }
    }
}

/// One of attention's projections, by name.
pub(crate) enum Role<'a> {
    Query(&'a str),
    Key(&'a str),
    Value(&'a str),
}

/// Several projections as one layer, with the scale of the scores folded into the queries.
pub(crate) fn load_projection(
    source: &dyn Weights,
    roles: &[Role<'_>],
    Shape { width, heads, .. }: Shape,
    precision: Precision,
) -> Result<Linear, Error> {
    let (mut weights, mut bias) = (Vec::new(), Vec::new());
    for role in roles {
        let (Role::Query(name) | Role::Key(name) | Role::Value(name)) = role;
        let scale =
            if let Role::Query(_) = role { ((width / heads) as f32).sqrt().recip() } else { 1.0 };
        let matrix = source.exactly(&format!("{name}.weight"), width, width)?;
        weights.extend(matrix.values().iter().map(|weight| weight * scale));
        // The keys' bias adds the same to all of a query's scores, and so does nothing.
        let own_bias = match role {
            Role::Key(_) => vec![0.0; width],
            _ => source.vector(&format!("{name}.bias"), width)?,
        };
        bias.extend(own_bias.iter().map(|bias| bias * scale));
    }
    Ok(Linear::new(&Matrix::new(bias.len(), width, weights), bias, precision))
}
