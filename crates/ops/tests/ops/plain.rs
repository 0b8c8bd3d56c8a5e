//! The attending LSTM and the band against their equations, written out for one sequence at a time.

use std::collections::BTreeMap;

use yodomi_ops::{
    AttentionShape, Builder, Graph, Matrix, Memory, Params, Precision, Scoring, Sequences, Var,
};

use crate::{SCORINGS, assert_close, blstm, wave};

const INPUTS: usize = 7;
const UNITS: usize = 19;
const VALUES: usize = 83;

fn product(x: &[f32], weights: &Matrix) -> Vec<f32> {
    (0..weights.cols())
        .map(|c| x.iter().enumerate().map(|(r, x)| x * weights.row(r)[c]).sum())
        .collect()
}

fn plus(x: &[f32], y: &[f32]) -> Vec<f32> {
    x.iter().zip(y).map(|(x, y)| x + y).collect()
}

fn plain_attention(
    w: &BTreeMap<&str, &Matrix>,
    query: &[f32],
    frames: &[&[f32]],
    before: &[f32],
) -> Vec<f32> {
    let score = |j: usize| -> f32 {
        let Some(score) = w.get("score") else { return 0.0 };
        let (filters, reach) = (w["filters"], w["filters"].cols() / 2);
        let tap =
            |k: usize| (j + k).checked_sub(reach).and_then(|at| before.get(at)).unwrap_or(&0.0);
        let location: Vec<f32> = (0..filters.rows())
            .map(|c| filters.row(c).iter().enumerate().map(|(k, f)| f * tap(k)).sum())
            .collect();
        let key = plus(&product(frames[j], w["keys.weights"]), w["keys.bias"].values());
        let hidden = plus(&plus(&key, query), &product(&location, &w["mix"].transposed()));
        hidden.iter().zip(score.values()).map(|(hidden, score)| score * hidden.tanh()).sum()
    };
    let weights: Vec<f32> = (0..frames.len()).map(|j| score(j).exp()).collect();
    weights.iter().map(|weight| weight / weights.iter().sum::<f32>()).collect()
}

/// The states for `inputs` in the order given, with attention starting at frame `start`.
fn plain_lstm(
    params: &Params,
    prefix: &str,
    inputs: &[&[f32]],
    frames: &[&[f32]],
    start: usize,
) -> Vec<Vec<f32>> {
    let w: BTreeMap<&str, &Matrix> = params
        .iter()
        .filter_map(|(name, value)| Some((name.strip_prefix(prefix)?, value)))
        .collect();
    let sigmoid = |x: f32| 1.0 / (1.0 + (-x).exp());
    let (mut state, mut cell) = (vec![0.0; UNITS], [0.0; UNITS]);
    let mut weights: Vec<f32> = (0..frames.len()).map(|j| f32::from(j == start)).collect();
    let step = |x: &&[f32]| {
        let gates =
            plus(&plus(&product(x, w["input"]), &product(&state, w["state"])), w["bias"].values());
        weights = plain_attention(&w, &gates[4 * UNITS..], frames, &weights);
        let context = product(&weights, &Matrix::new(frames.len(), VALUES, frames.concat()));
        let gates = plus(&gates, &product(&context, w["context"]));
        for j in 0..UNITS {
            cell[j] = sigmoid(gates[UNITS + j]) * cell[j]
                + sigmoid(gates[j]) * gates[2 * UNITS + j].tanh();
            state[j] = sigmoid(gates[3 * UNITS + j]) * cell[j].tanh();
        }
        state.clone()
    };
    inputs.iter().map(step).collect()
}

fn fused(
    scoring: Scoring,
    precision: Precision,
    x: &Matrix,
    tokens: &Sequences,
    memory: &Memory,
) -> (Params, Matrix) {
    let mut builder = Builder::random(3);
    let layer = blstm(
        &mut builder,
        "layer",
        INPUTS,
        UNITS,
        Some(AttentionShape { values: VALUES, scoring }),
    );
    let mut params = builder.finish();
    params.set_precision(precision);
    let (y, _) = Graph::inference(&params).attending_lstm(
        &Var::constant(x.clone()),
        tokens,
        &layer,
        Some(memory),
    );
    (params, Matrix::clone(&y))
}

fn batch() -> (Matrix, Sequences, Memory) {
    let (tokens, frames) = (Sequences::new([1, 120, 4, 0, 9]), Sequences::new([1, 17, 0, 3, 90]));
    let values = Var::constant(wave(frames.total(), VALUES, 0.9));
    (wave(tokens.total(), INPUTS, 0.4), tokens, Memory { values, frames })
}

#[test]
fn attending_lstm_matches_its_equations() {
    let (x, tokens, memory) = batch();
    for scoring in SCORINGS {
        for (precision, tolerance) in
            [(Precision::F32, 1e-4), (Precision::Bf16, 0.02), (Precision::Int8, 0.04)]
        {
            let (params, y) = fused(scoring, precision, &x, &tokens, &memory);
            for (rows, frames) in tokens.iter().zip(memory.frames.iter()) {
                let frames: Vec<&[f32]> = frames.map(|frame| memory.values.row(frame)).collect();
                let mut inputs: Vec<&[f32]> = rows.clone().map(|row| x.row(row)).collect();
                let forward = plain_lstm(&params, "layer.forward.", &inputs, &frames, 0);
                inputs.reverse();
                let backward = plain_lstm(
                    &params,
                    "layer.backward.",
                    &inputs,
                    &frames,
                    frames.len().saturating_sub(1),
                );
                let expected: Vec<f32> = forward
                    .iter()
                    .zip(backward.iter().rev())
                    .flat_map(|(f, b)| f.iter().chain(b))
                    .copied()
                    .collect();
                assert_close(
                    y.slice(rows),
                    &expected,
                    tolerance,
                    &format!("{scoring:?} in {precision:?}"),
                );
            }
        }
    }
}

#[test]
fn a_sequence_gives_the_same_bits_alone_and_on_any_threads() {
    let (x, tokens, memory) = batch();
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    for precision in [Precision::F32, Precision::Bf16, Precision::Int8] {
        let (_, together) = on(3).install(|| fused(SCORINGS[2], precision, &x, &tokens, &memory));
        for (rows, frames) in tokens.iter().zip(memory.frames.iter()) {
            let values = Var::constant(memory.values.select(frames.clone(), 0..VALUES));
            let memory = Memory { values, frames: Sequences::new([frames.len()]) };
            let x = x.select(rows.clone(), 0..INPUTS);
            let (_, alone) = on(1).install(|| {
                fused(SCORINGS[2], precision, &x, &Sequences::new([rows.len()]), &memory)
            });
            assert_eq!(alone.values(), together.slice(rows), "{precision:?}");
        }
    }
}

#[test]
fn the_band_holds_the_scaled_dot_products_within_each_sequence() {
    let (heads, size, reach) = (2, 5, 12);
    let sequences = Sequences::new([1, 40, 0, 3, 17]);
    let x = Var::constant(wave(sequences.total(), heads * 2 * size, 0.7));
    let y = Graph::inference(&Params::default()).band_similarity(&x, &sequences, heads, reach);
    let part = |row: usize, index: usize| &x.row(row)[index * size..][..size];
    let mut expected = Vec::new();
    for rows in sequences.iter() {
        for (row, head) in rows.clone().flat_map(|row| (0..heads).map(move |head| (row, head))) {
            for offset in (0..=2 * reach).filter(|&offset| offset != reach) {
                let other = (row + offset).checked_sub(reach).filter(|other| rows.contains(other));
                let keys = other.map_or(&[][..], |other| part(other, 2 * head + 1));
                let dot: f32 = part(row, 2 * head).iter().zip(keys).map(|(q, k)| q * k).sum();
                expected.push(dot / size as f32);
            }
        }
    }
    assert_close(y.values(), &expected, 1e-5, "the band");
}
