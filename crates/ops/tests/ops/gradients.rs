//! Every backward pass against finite differences, in a network that uses them all.

use yodomi_ops::crf::Chain;
use yodomi_ops::{
    AttentionShape, Bags, Builder, Gradients, Graph, Init, Linear, Memory, Params, PathSet,
    Sequences, Var,
};

use crate::{SCORINGS, blstm, wave};

const STEP: f32 = 0.01;
const ABSOLUTE_TOLERANCE: f64 = 2e-3;
const RELATIVE_TOLERANCE: f64 = 0.01;

#[test]
fn gradients_match_finite_differences() {
    for scoring in SCORINGS {
        let mut builder = Builder::random(1);
        let encoder = blstm(&mut builder, "encoder", 3, 2, None);
        let letters = Linear::new(&mut builder, "letters", 4, 3).unwrap();
        let table = builder.add("table".into(), 4, 4, Init::Uniform(1.0)).unwrap();
        let labeller =
            blstm(&mut builder, "labeller", 8, 3, Some(AttentionShape { values: 4, scoring }));
        let output = Linear::new(&mut builder, "output", 6, 3).unwrap();
        let transitions = builder.add("transitions".into(), 4, 4, Init::Uniform(1.0)).unwrap();
        let mut params = builder.finish();

        // The second sequence has no audio, the fifth has over a block, and the last no tokens.
        let (tokens, frames) =
            (Sequences::new([3, 2, 1, 2, 2, 0]), Sequences::new([6, 0, 1, 19, 70, 2]));
        let run = |params: &Params, gradients: Option<&mut Gradients>| {
            let mut graph = Graph::training(params, 7);
            let values = graph.lstm(&Var::constant(wave(98, 3, 0.7)), &frames, &encoder);
            let letter_scores = graph.linear(&values, letters);
            let spellings: [Option<&[u32]>; 6] =
                [Some(&[1, 1, 2]), None, Some(&[1, 2]), Some(&[2, 1]), None, Some(&[])];
            let mut loss = 0.5 * graph.ctc_loss(&letter_scores, &frames, &spellings, 0.5);

            let mut bags = Bags::default();
            for token in 0..10 {
                (0..token % 3).for_each(|extra| bags.push((token + extra) % 4));
                bags.close();
            }
            let embedded = graph.embed(table, bags);
            let similar = graph.band_similarity(&embedded, &tokens, 1, 2);
            let x = graph.concat(vec![embedded, similar]);
            let x = graph.dropout(&x, 0.2);
            let memory = Memory { values, frames: frames.clone() };
            let (y, attention) = graph.attending_lstm(&x, &tokens, &labeller, Some(&memory));
            for weights in &attention {
                let targets = [0..2, 2..3, 3..6, 0..0, 0..0, 0..1, 0..4, 0..0, 9..12, 62..66];
                loss += 0.3 * graph.guide_loss(weights, &targets, 0.3);
            }
            let emissions = graph.linear(&y, output);
            let chain =
                Chain::new(3, Some(params.value(transitions)), |from, to| (from, to) != (0, 2));
            loss += graph.crf_loss(
                &emissions,
                &tokens,
                (&chain, transitions),
                &[0, 1, 2, 2, 0, 1, 1, 1, 2, 0],
                1.0,
            );
            let sets = tokens.iter().map(|rows| {
                let set =
                    |states: u32, weight| PathSet { states: vec![states; rows.len()], weight };
                vec![set(0b110, 0.7), set(0b011, 0.3)]
            });
            let sets: Vec<_> = sets.collect();
            let chain = (&chain, Some(transitions));
            loss += 0.4 * graph.crf_soft_loss(&emissions, &tokens, chain, &sets, 0.4);
            loss += 0.2
                * graph.cross_entropy(
                    &emissions,
                    &[2, 1, 0, 3, 1, 2, 2, 3, 0, 1].map(|t| (t < 3).then_some(t)),
                    0.2,
                );
            if let Some(gradients) = gradients {
                graph.backward(gradients);
            }
            loss
        };

        let mut gradients = Gradients::zeros(&params);
        run(&params, Some(&mut gradients));
        let names: Vec<String> = params.iter().map(|(name, _)| name.to_owned()).collect();
        for (matrix, (name, gradient)) in names.iter().zip(gradients.matrices_mut()).enumerate() {
            assert!(
                gradient.values().is_empty() || gradient.values().iter().any(|&g| g != 0.0),
                "{name} has no gradient"
            );
            for (index, &analytic) in gradient.values().iter().enumerate() {
                let mut nudge = |by: f32| {
                    params.values_mut().nth(matrix).unwrap().values_mut()[index] += by;
                    run(&params, None)
                };
                let numeric = (nudge(STEP) - nudge(-2.0 * STEP)) / f64::from(2.0 * STEP);
                nudge(STEP);
                let tolerance = ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * numeric.abs();
                assert!(
                    (f64::from(analytic) - numeric).abs() < tolerance,
                    "{scoring:?} {name}[{index}]: {analytic} against {numeric}"
                );
            }
        }
    }
}
