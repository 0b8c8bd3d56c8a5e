//! A small speech-aware tagger against the same network in PyTorch, whose values
//! `pytorch.py` stores in `pytorch.json`.

use std::collections::BTreeMap;

use serde::Deserialize;
use yodomi_ops::crf::Chain;
use yodomi_ops::{
    AttentionShape, Builder, Gradients, Graph, Init, Linear, Matrix, Memory, Precision, Sequences,
    Var,
};

use crate::{SCORINGS, assert_close, blstm};

type Rows = Vec<Vec<f32>>;

#[derive(Deserialize)]
struct Reference {
    frames: Vec<Rows>,
    tokens: Vec<Rows>,
    paths: Vec<Vec<u8>>,
    weights: BTreeMap<String, Rows>,
    emissions: Rows,
    loss: f32,
    gradients: BTreeMap<String, Rows>,
}

fn matrix(rows: &Rows) -> Matrix {
    Matrix::new(rows.len(), rows[0].len(), rows.concat())
}

#[test]
fn outputs_and_gradients_match_pytorch() {
    let reference: Reference = serde_json::from_str(include_str!("pytorch.json")).unwrap();
    let batch = |items: &[Rows]| {
        (Var::constant(matrix(&items.concat())), Sequences::new(items.iter().map(Vec::len)))
    };
    let ((audio, frames), (x, tokens)) = (batch(&reference.frames), batch(&reference.tokens));

    let mut builder = Builder::stored(
        reference.weights.iter().map(|(name, rows)| (name.clone(), matrix(rows))).collect(),
    );
    let encoder = blstm(&mut builder, "encoder.0", 3, 2, None);
    let first = blstm(
        &mut builder,
        "labeller.0",
        3,
        2,
        Some(AttentionShape { values: 4, scoring: SCORINGS[2] }),
    );
    let second = blstm(&mut builder, "labeller.1", 4, 2, None);
    let output = Linear::new(&mut builder, "output", 4, 3).unwrap();
    let transitions = builder.add("transitions".into(), 4, 4, Init::Zeros).unwrap();
    let mut params = builder.finish();

    for (precision, tolerance) in [(Precision::F32, 2e-4), (Precision::Bf16, 0.03)] {
        params.set_precision(precision);
        let mut graph = Graph::training(&params, 0);
        let memory =
            Memory { values: graph.lstm(&audio, &frames, &encoder), frames: frames.clone() };
        let (y, _) = graph.attending_lstm(&x, &tokens, &first, Some(&memory));
        let y = graph.lstm(&y, &tokens, &second);
        let emissions = graph.linear(&y, output);
        let chain = Chain::new(3, Some(params.value(transitions)), |_, _| true);
        let loss = graph.crf_loss(
            &emissions,
            &tokens,
            (&chain, transitions),
            &reference.paths.concat(),
            1.0,
        );
        let mut gradients = Gradients::zeros(&params);
        graph.backward(&mut gradients);

        assert_close(emissions.values(), &reference.emissions.concat(), tolerance, "emissions");
        assert_close(&[loss as f32], &[reference.loss], tolerance, "loss");
        for ((name, _), gradient) in params.iter().zip(gradients.matrices_mut()) {
            assert_close(gradient.values(), &reference.gradients[name].concat(), tolerance, name);
        }
    }
}
