//! The network, written once for training and inference.

use yodomi_ops::crf::Chain;
use yodomi_ops::{
    AttentionShape, Builder, Direction, Graph, Init, Linear, Lstm, Matrix, Memory, ParamId, Params,
    Sequences, ShapeError, Var,
};

use crate::core_features::CORE_ROWS;
use crate::inputs::{CUE_ROWS, MATCH_REACH, SPELLING_ROWS, TokenInputs};
use crate::labels::Scheme;
use crate::readings::READING_ROWS;
use crate::tagger::Settings;
use crate::{Decoder, SpeechConfig, TokenInput};

const SPELLING_SIZE: usize = 32;
const CUE_SIZE: usize = 48;
const CORE_SIZE: usize = 64;
const READING_SIZE: usize = 64;
const SIMILARITY_HEADS: usize = 2;
const SIMILARITY_SIZE: usize = 32;
const EMBEDDING_INIT: Init<'_> = Init::Uniform(0.3);

/// The weights' places in the tagger's [`Params`].
pub(crate) struct Network {
    dropout: f32,
    pub words: ParamId,
    spelling: Option<ParamId>,
    cues: Option<ParamId>,
    core: Option<ParamId>,
    readings: Option<ParamId>,
    layers: Vec<Layer>,
    pub heads: Vec<Head>,
    pub pos: Option<Linear>,
    pub encoder: Option<Encoder>,
}

struct Layer {
    similarity: Option<Linear>,
    directions: Vec<Lstm>,
}

/// The output layer of one label scheme.
pub(crate) struct Head {
    pub scheme: Scheme,
    pub output: Linear,
    /// Only a CRF has them.
    pub transitions: Option<ParamId>,
    constrained: bool,
}

impl Head {
    pub fn chain(&self, params: &Params) -> Chain {
        let transitions = self.transitions.map(|id| params.value(id));
        Chain::new(self.scheme.states(), transitions, |from, to| {
            !self.constrained || self.scheme.allows(from, to)
        })
    }

    /// A softmax meets its constraints only in decoding.
    pub fn learning_chain(&self, params: &Params) -> Chain {
        match self.transitions {
            Some(_) => self.chain(params),
            None => Chain::new(self.scheme.states(), None, |_, _| true),
        }
    }
}

pub(crate) struct Encoder {
    layers: Vec<Vec<Lstm>>,
    /// Scores the CTC blank and each letter.
    pub letters: Linear,
}

fn directions(
    builder: &mut Builder,
    name: &str,
    both: bool,
    inputs: usize,
    units: usize,
    attention: Option<AttentionShape>,
) -> Result<Vec<Lstm>, ShapeError> {
    let sides = [("forward", Direction::Forward), ("backward", Direction::Backward)];
    let sides = sides.into_iter().skip(usize::from(!both));
    sides
        .map(|(side, direction)| {
            Lstm::new(builder, &format!("{name}.{side}"), direction, inputs, units, attention)
        })
        .collect()
}

impl Encoder {
    fn new(
        builder: &mut Builder,
        speech: &SpeechConfig,
        letters: usize,
    ) -> Result<Self, ShapeError> {
        let layers = (0..speech.layers).map(|layer| {
            let inputs = if layer == 0 { speech.step_width() } else { 2 * speech.units };
            directions(builder, &format!("encoder.{layer}"), true, inputs, speech.units, None)
        });
        let layers = layers.collect::<Result<_, _>>()?;
        Ok(Self {
            layers,
            letters: Linear::new(builder, "letters", 2 * speech.units, letters + 1)?,
        })
    }

    /// `steps` is `[steps, stack × columns]`; `sequences` has each sentence's steps.
    pub fn encode(
        &self,
        graph: &mut Graph<'_>,
        steps: Matrix,
        sequences: Sequences,
        dropout: f32,
    ) -> Memory {
        let mut values = Var::constant(steps);
        for layer in &self.layers {
            values = graph.lstm(&values, &sequences, layer);
            values = graph.dropout(&values, dropout);
        }
        Memory { values, frames: sequences }
    }
}

impl Network {
    pub fn new(builder: &mut Builder, settings: &Settings) -> Result<Self, ShapeError> {
        let config = &settings.config;
        let words =
            builder.add("words".into(), settings.words.size(), config.embedding, EMBEDDING_INIT)?;
        let mut size = config.embedding;
        let mut table = |wanted: bool, name: &str, rows: usize, cols: usize| {
            size += if wanted { cols } else { 0 };
            wanted.then(|| builder.add(name.into(), rows, cols, EMBEDDING_INIT)).transpose()
        };
        let spelling =
            table(config.uses(TokenInput::Spelling), "spelling", SPELLING_ROWS, SPELLING_SIZE)?;
        let has_cues = [TokenInput::Surface, TokenInput::Times, TokenInput::Matches]
            .into_iter()
            .any(|input| config.uses(input));
        let cues = table(has_cues, "cues", CUE_ROWS, CUE_SIZE)?;
        let core = table(config.uses(TokenInput::Core), "core", CORE_ROWS, CORE_SIZE)?;
        let readings =
            table(config.uses(TokenInput::Readings), "readings", READING_ROWS, READING_SIZE)?;

        let mut attention = config
            .speech
            .as_ref()
            .map(|speech| AttentionShape { values: 2 * speech.units, scoring: speech.scoring() });
        let mut layers = Vec::new();
        for layer in 0..config.layers {
            let name = format!("labeller.{layer}");
            let mut similarity = None;
            if config.uses(TokenInput::Similarity) {
                similarity = Some(Linear::new(
                    builder,
                    &format!("{name}.similarity"),
                    size,
                    SIMILARITY_HEADS * 2 * SIMILARITY_SIZE,
                )?);
                size += SIMILARITY_HEADS * 2 * MATCH_REACH;
            }
            let directions = directions(
                builder,
                &name,
                config.bidirectional,
                size,
                config.units,
                attention.take(),
            )?;
            size = directions.len() * config.units;
            layers.push(Layer { similarity, directions });
        }

        size += settings.encoder_outputs;
        let mut heads = Vec::new();
        for scheme in Scheme::all(config) {
            let (name, states) = (scheme.name(), scheme.states());
            let transitions = (config.decoder == Decoder::Crf).then(|| {
                builder.add(format!("{name}.transitions"), states + 1, states + 1, Init::Zeros)
            });
            heads.push(Head {
                transitions: transitions.transpose()?,
                output: Linear::new(builder, name, size, states)?,
                constrained: config.decoder != Decoder::Softmax,
                scheme,
            });
        }
        let pos = (settings.pos.size() > 1)
            .then(|| Linear::new(builder, "pos", size, settings.pos.size()))
            .transpose()?;
        let encoder = config
            .speech
            .as_ref()
            .map(|speech| Encoder::new(builder, speech, settings.letters.size()))
            .transpose()?;
        Ok(Self {
            dropout: config.dropout,
            words,
            spelling,
            cues,
            core,
            readings,
            layers,
            heads,
            pos,
            encoder,
        })
    }

    /// The top layer's states, `[words, size]`, and each direction's attention, `[words, steps]`.
    pub fn read(
        &self,
        graph: &mut Graph<'_>,
        inputs: TokenInputs,
        memory: Option<&Memory>,
    ) -> (Var, Vec<Var>) {
        let TokenInputs { sequences, words, spelling, cues, core, readings, scores } = inputs;
        let tables = [
            (Some(self.words), words),
            (self.spelling, spelling),
            (self.cues, cues),
            (self.core, core),
            (self.readings, readings),
        ];
        let embedded = tables
            .into_iter()
            .filter_map(|(table, bags)| Some(graph.embed(table?, bags)))
            .collect();
        let mut x = graph.concat(embedded);
        let mut attention = Vec::new();
        for layer in &self.layers {
            let mut parts = vec![graph.dropout(&x, self.dropout)];
            if let Some(similarity) = layer.similarity {
                let projected = graph.linear(&x, similarity);
                parts.push(graph.band_similarity(
                    &projected,
                    &sequences,
                    SIMILARITY_HEADS,
                    MATCH_REACH,
                ));
            }
            let input = graph.concat(parts);
            let (states, weights) =
                graph.attending_lstm(&input, &sequences, &layer.directions, memory);
            attention.extend(weights);
            x = states;
        }
        let top = [graph.dropout(&x, self.dropout)].into_iter().chain(scores.map(Var::constant));
        (graph.concat(top.collect()), attention)
    }
}
