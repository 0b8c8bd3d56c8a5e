//! The live tagger's layers.

use yodomi_ops::{
    Bags, Builder, Direction, Graph, Init, Linear, Lstm, Matrix, ParamId, Params, Sequences,
    ShapeError, Var,
};
use yodomi_tagger::reading::{MATCH_REACH, SPELLING_ROWS};

use super::Settings;
use super::inputs::{ALL_CUE_ROWS, Inputs};
use super::lesson::OTHER_KINDS;
use crate::Note;

const SPELLING_SIZE: usize = 32;
const CUE_SIZE: usize = 48;
const SIMILARITY_HEADS: usize = 2;
/// A query and a key of 32 for each head.
const KEYS_SIZE: usize = SIMILARITY_HEADS * 2 * 32;

/// The questions that are asked about each word.
#[derive(Clone, Copy)]
pub(super) enum Head {
    Kind,
    Role,
    Boundary,
    Comma,
    Question,
    Capital,
    /// Only training asks it.
    PartOfSpeech,
}

impl Head {
    pub const LABELS: [Head; 6] =
        [Head::Kind, Head::Role, Head::Boundary, Head::Comma, Head::Question, Head::Capital];
}

pub(super) struct Layers {
    dropout: f32,
    pub words: ParamId,
    spelling: ParamId,
    past: ParamId,
    ahead: ParamId,
    forward: Vec<Lstm>,
    keys: Linear,
    backward: Lstm,
    heads: Vec<Linear>,
}

impl Layers {
    pub fn new(builder: &mut Builder, settings: &Settings) -> Result<Self, ShapeError> {
        let (config, units) = (&settings.config, settings.config.units);
        let mut table =
            |name: &str, rows, cols| builder.add(name.into(), rows, cols, Init::Uniform(0.3));
        let words = table("words", settings.words.size(), config.embedding)?;
        let spelling = table("spelling", SPELLING_ROWS, SPELLING_SIZE)?;
        let past = table("past", ALL_CUE_ROWS, CUE_SIZE)?;
        let ahead = table("ahead", ALL_CUE_ROWS, CUE_SIZE)?;

        let embedded = config.embedding + SPELLING_SIZE + CUE_SIZE;
        let forward = (0..config.layers).map(|layer| {
            let (name, inputs) =
                (format!("forward.{layer}"), if layer == 0 { embedded } else { units });
            Lstm::new(builder, &name, Direction::Forward, inputs, units, None)
        });
        let forward = forward.collect::<Result<_, _>>()?;
        let keys = Linear::new(builder, "keys", embedded + units, KEYS_SIZE)?;
        let inputs = units + CUE_SIZE + SIMILARITY_HEADS * 2 * MATCH_REACH;
        let backward = Lstm::new(builder, "backward", Direction::Backward, inputs, units, None)?;

        let heads = [
            ("kind", 1 + OTHER_KINDS.len()),
            ("role", 4),
            ("boundary", 2),
            ("comma", 2),
            ("question", 2),
            ("capital", 2),
            ("pos", settings.pos.size()),
        ];
        let heads = heads.iter().map(|&(name, size)| Linear::new(builder, name, 2 * units, size));
        let (heads, dropout) = (heads.collect::<Result<_, _>>()?, config.dropout);
        Ok(Self { dropout, words, spelling, past, ahead, forward, keys, backward, heads })
    }

    pub fn head(&self, head: Head) -> Linear {
        self.heads[head as usize]
    }

    fn embed(&self, graph: &mut Graph<'_>, inputs: Inputs) -> Var {
        let tables = [
            (self.words, inputs.words),
            (self.spelling, inputs.spelling),
            (self.past, inputs.past),
        ];
        let parts = tables.map(|(table, bags)| graph.embed(table, bags));
        graph.concat(parts.into())
    }

    fn keys(&self, graph: &mut Graph<'_>, embedded: Var, states: Var) -> Var {
        let both = graph.concat(vec![embedded, states]);
        graph.linear(&both, self.keys)
    }

    /// Reads whole passages. Gives the top states, `[words, units]`, and the queries and keys by
    /// which words are compared.
    pub fn read_forward(
        &self,
        graph: &mut Graph<'_>,
        inputs: Inputs,
        passages: &Sequences,
    ) -> (Var, Var) {
        let embedded = self.embed(graph, inputs);
        let states = self.forward.iter().fold(embedded.clone(), |below, &layer| {
            let below = graph.dropout(&below, self.dropout);
            graph.lstm(&below, passages, &[layer])
        });
        (states.clone(), self.keys(graph, embedded, states))
    }

    /// The same for the words that follow those of `notes`. Adds a note for each: the cell and the
    /// state of every layer, and then its keys.
    pub fn step_forward(
        &self,
        graph: &mut Graph<'_>,
        params: &Params,
        inputs: Inputs,
        notes: &mut Vec<Note>,
    ) {
        let (embedded, units) = (self.embed(graph, inputs), self.backward.units());
        let recurrent = self.forward.len() * 2 * units;
        for row in 0..embedded.rows() {
            let mut note =
                notes.last().cloned().unwrap_or_else(|| vec![0.0; recurrent + KEYS_SIZE]);
            let mut below = embedded.row(row);
            for (layer, both) in self.forward.iter().zip(note.chunks_exact_mut(2 * units)) {
                let (cell, state) = both.split_at_mut(units);
                layer.step(params, below, state, cell);
                below = state;
            }
            let [word, state] =
                [embedded.row(row), below].map(|x| Var::constant(Matrix::repeat(1, x)));
            note[recurrent..].copy_from_slice(self.keys(graph, word, state).values());
            notes.push(note);
        }
    }

    /// What [`Layers::read_forward`] would give for the words of `notes`.
    pub fn recall(&self, notes: &[Note]) -> (Var, Var) {
        let all = Matrix::new(notes.len(), notes[0].len(), notes.concat());
        let keys = all.cols() - KEYS_SIZE;
        let columns = [keys - self.backward.units()..keys, keys..all.cols()];
        columns.map(|columns| Var::constant(all.select(0..all.rows(), columns))).into()
    }

    /// Reads each window from its last word, and gives what the heads see: `[words, 2 · units]`.
    pub fn read_backward(
        &self,
        graph: &mut Graph<'_>,
        states: Var,
        keys: &Var,
        ahead: Bags,
        windows: &Sequences,
    ) -> Var {
        let parts = vec![
            graph.dropout(&states, self.dropout),
            graph.embed(self.ahead, ahead),
            graph.band_similarity(keys, windows, SIMILARITY_HEADS, MATCH_REACH),
        ];
        let inputs = graph.concat(parts);
        let backward = graph.lstm(&inputs, windows, &[self.backward]);
        let both = graph.concat(vec![states, backward]);
        graph.dropout(&both, self.dropout)
    }
}
