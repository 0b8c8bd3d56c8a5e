//! Each operation, forward and backward, against the CPU's in f32.

use rand::{Rng, SeedableRng};
use yodomi_ops::crf::{Chain, Decoded};
use yodomi_ops::{
    AttentionShape, Bags, Builder, Device, Direction, FactoredSoftmax, Gradients, Graph, Init,
    Linear, Lstm, Matrix, Memory, ParamId, Params, Precision, Random, Scoring, Sequences, Var,
};
use yodomi_train::{Method, Optimiser, Options};

use crate::{GPU, assert_close};

/// Batch 1 of length 1, batch 1, and mixed lengths with an empty one.
const BATCHES: [&[usize]; 3] = [&[1], &[7], &[3, 0, 9, 1, 9, 4]];

/// The largest error allowed, as a share of a result's largest value.
const TOLERANCES: [(Precision, f32); 2] = [(Precision::F32, 2e-4), (Precision::Bf16, 3e-2)];

/// Runs `network` for inference and for training, and compares its results and every gradient.
/// Two runs on the GPU must agree exactly, which a race would spoil.
fn compare(
    case: &str,
    builder: Builder,
    network: impl Fn(&mut Graph<'_>, &Params) -> Vec<Vec<f32>>,
) {
    let mut params = builder.finish();
    let mut run = |device, precision| {
        params.set_device(device).unwrap();
        params.set_precision(precision);
        let (mut graph, mut gradients) = (Graph::training(&params, 5), Gradients::zeros(&params));
        let results =
            [network(&mut Graph::inference(&params), &params), network(&mut graph, &params)];
        graph.backward(&mut gradients);
        let results =
            (0..).zip(results.concat()).map(|(index, values)| (format!("result {index}"), values));
        let gradients = (params.iter().zip(gradients.matrices_mut()))
            .map(|((name, _), gradient)| (format!("d {name}"), gradient.values().to_vec()));
        results.chain(gradients).collect::<Vec<_>>()
    };
    let expected = run(Device::Cpu, Precision::F32);
    for (precision, tolerance) in TOLERANCES {
        let actual = run(GPU, precision);
        assert_eq!(actual.len(), expected.len(), "{case}");
        for ((name, actual), (_, expected)) in actual.iter().zip(&expected) {
            assert_close(actual, expected, tolerance, &format!("{case}, {precision:?}, {name}"));
        }
        assert!(
            precision == Precision::F32 || actual == run(GPU, precision),
            "{case}: runs differ"
        );
    }
}

/// Random weights that serve as an input, so that its gradient is compared too.
#[derive(Clone, Copy)]
struct Input(ParamId, u32);

impl Input {
    fn new(builder: &mut Builder, name: &str, rows: usize, cols: usize) -> Self {
        Self(builder.add(name.into(), rows, cols, Init::Uniform(1.5)).unwrap(), rows as u32)
    }

    fn read(self, graph: &mut Graph<'_>) -> Var {
        graph.embed(self.0, bags((0..self.1).map(|row| [row])))
    }
}

fn bags(contents: impl Iterator<Item = impl IntoIterator<Item = u32>>) -> Bags {
    let mut bags = Bags::default();
    for bag in contents {
        bag.into_iter().for_each(|id| bags.push(id));
        bags.close();
    }
    bags
}

/// Gives `y` a gradient through a loss, and returns its values with that loss.
fn score(graph: &mut Graph<'_>, y: &Var) -> Vec<Vec<f32>> {
    let targets: Vec<_> =
        (0..y.rows()).map(|row| (row % 5 != 4).then_some((row * 7 % y.cols()) as u32)).collect();
    vec![y.values().to_vec(), vec![graph.cross_entropy(y, &targets, 0.7) as f32]]
}

fn layer(
    builder: &mut Builder,
    directions: &[Direction],
    inputs: usize,
    units: usize,
    attention: Option<AttentionShape>,
) -> Vec<Lstm> {
    let lstm = |&direction| {
        Lstm::new(builder, &format!("{direction:?}"), direction, inputs, units, attention).unwrap()
    };
    directions.iter().map(lstm).collect()
}

const BOTH: &[Direction] = &[Direction::Forward, Direction::Backward];

fn mixed_lengths(count: usize, longest: usize) -> Vec<usize> {
    (0..count).map(|index| longest - index * 5 % longest).collect()
}

#[test]
#[ignore = "needs a GPU"]
fn simple_layers() {
    for lengths in BATCHES {
        let (sequences, mut builder) =
            (Sequences::new(lengths.iter().copied()), Builder::random(1));
        let table = builder.add("table".into(), 5, 12, Init::Uniform(1.0)).unwrap();
        let linear = Linear::new(&mut builder, "linear", 12 + 8, 37).unwrap();
        compare(&format!("{lengths:?}"), builder, |graph, _| {
            let rows = 0..sequences.total() as u32;
            let x = graph
                .embed(table, bags(rows.map(|row| (0..(row + 1) % 4).map(move |k| row * k % 4))));
            let similar = graph.band_similarity(&x, &sequences, 2, 2);
            let x = graph.concat(vec![x, similar]);
            let x = graph.dropout(&x, 0.3);
            let y = graph.linear(&x, linear);
            score(graph, &y)
        });
    }
}

fn compare_lstm(directions: &[Direction], inputs: usize, units: usize, lengths: &[usize]) {
    let (sequences, mut builder) = (Sequences::new(lengths.iter().copied()), Builder::random(2));
    let x = Input::new(&mut builder, "x", sequences.total(), inputs);
    let layer = layer(&mut builder, directions, inputs, units, None);
    compare(&format!("{units} units, {} sequences", lengths.len()), builder, |graph, _| {
        let x = x.read(graph);
        let y = graph.lstm(&x, &sequences, &layer);
        score(graph, &y)
    });
}

#[test]
#[ignore = "needs a GPU"]
fn lstm_step_by_step() {
    for lengths in BATCHES {
        compare_lstm(BOTH, 5, 3, lengths);
        compare_lstm(&BOTH[1..], 1, 37, lengths);
    }
    compare_lstm(BOTH, 5, 8, &[0, 0]);
}

#[test]
#[ignore = "needs a GPU"]
fn lstm_resident() {
    for lengths in BATCHES {
        compare_lstm(BOTH, 5, 40, lengths);
        compare_lstm(&BOTH[1..], 3, 8, lengths);
    }
    // On the emulator these reach the other shapes of block, and a second round.
    for (units, lanes) in [(40, 35), (56, 35), (40, 67), (40, 131), (56, 131)] {
        compare_lstm(BOTH, 3, units, &mixed_lengths(lanes, 3));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn lstm_at_full_size() {
    for (lanes, longest) in
        [(1, 650), (64, 61), (90, 13), (140, 13), (190, 13), (256, 13), (500, 7)]
    {
        compare_lstm(BOTH, 123, 320, &mixed_lengths(lanes, longest));
    }
    for units in [200, 512, 650] {
        compare_lstm(&BOTH[..1], units, units, &mixed_lengths(40, 21));
    }
}

fn compare_attention(
    directions: &[Direction],
    units: usize,
    shape: AttentionShape,
    tokens: &[usize],
    frames: &[usize],
) {
    let case = format!("{shape:?}, {tokens:?} tokens, {frames:?} frames");
    let [tokens, frames] = [tokens, frames].map(|lengths| Sequences::new(lengths.iter().copied()));
    let mut builder = Builder::random(3);
    let x = Input::new(&mut builder, "x", tokens.total(), 5);
    let values = Input::new(&mut builder, "values", frames.total(), shape.values);
    let layer = layer(&mut builder, directions, 5, units, Some(shape));
    let guides: Vec<_> = (tokens.iter().zip(frames.iter()))
        .flat_map(|(rows, frames)| {
            rows.map(move |row| row.min(frames.len())..(2 * row + 1).min(frames.len()))
        })
        .collect();
    compare(&case, builder, |graph, _| {
        let (x, memory) =
            (x.read(graph), Memory { values: values.read(graph), frames: frames.clone() });
        let (y, weights) = graph.attending_lstm(&x, &tokens, &layer, Some(&memory));
        let deaf = graph.lstm(&x, &tokens, &layer);
        let mut results = [score(graph, &y), score(graph, &deaf)].concat();
        // Only the first direction is guided, so that both cases are seen.
        results.push(vec![graph.guide_loss(&weights[0], &guides, 0.3) as f32]);
        results.extend(weights.iter().map(|weights| weights.values().to_vec()));
        results
    });
}

#[test]
#[ignore = "needs a GPU"]
fn attention() {
    let location = Scoring::Location { size: 5, channels: 2, reach: 3 };
    for scoring in [Scoring::Uniform, Scoring::Content { size: 5 }, location] {
        let shape = AttentionShape { values: 3, scoring };
        compare_attention(&BOTH[1..], 3, shape, &[1], &[1]);
        compare_attention(BOTH, 8, shape, &[3, 2, 1, 4, 0], &[6, 0, 1, 35, 2]);
    }
    // Several tiles of taps, a second burst of columns, and a second round of frames.
    for (size, channels, reach, values, frames) in
        [(70, 10, 9, 67, 70), (165, 17, 2, 170, 18), (3, 1, 140, 40, 530)]
    {
        let scoring = Scoring::Location { size, channels, reach };
        compare_attention(BOTH, 3, AttentionShape { values, scoring }, &[3], &[frames]);
    }
    // More columns than the threads of a block span.
    let scoring = Scoring::Content { size: 2 };
    compare_attention(&BOTH[..1], 1, AttentionShape { values: 4105, scoring }, &[2], &[3]);
}

#[test]
#[ignore = "needs a GPU"]
fn attention_at_full_size() {
    let scoring = Scoring::Location { size: 320, channels: 10, reach: 100 };
    compare_attention(
        BOTH,
        320,
        AttentionShape { values: 640, scoring },
        &[3, 2, 3],
        &[650, 301, 90],
    );
}

#[test]
#[ignore = "needs a GPU"]
fn crf() {
    for (states, lengths) in [3, 17, 5].into_iter().zip(BATCHES).chain([(2, &[300][..])]) {
        let (sequences, mut builder) =
            (Sequences::new(lengths.iter().copied()), Builder::random(4));
        let emissions = Input::new(&mut builder, "emissions", sequences.total(), states);
        let id =
            builder.add("transitions".into(), states + 1, states + 1, Init::Uniform(1.0)).unwrap();
        let paths: Vec<u8> = (0..sequences.total()).map(|row| (row / 2 % states) as u8).collect();
        compare(&format!("{lengths:?}"), builder, |graph, params| {
            let chain = Chain::new(states, Some(params.value(id)), |from, to| {
                (from, to) != (0, 2) || states == 2
            });
            let emissions = emissions.read(graph);
            let loss = graph.crf_loss(&emissions, &sequences, (&chain, id), &paths, 0.6);
            let Decoded { marginals, paths } = graph.crf_decode(&emissions, &sequences, &chain);
            // As one-hot rows, so that no tolerance hides a wrong state.
            let is_on = |at: usize| f32::from(usize::from(paths[at / states]) == at % states);
            let best = (0..marginals.values().len()).map(is_on).collect();
            vec![vec![loss as f32], marginals.values().to_vec(), best]
        });
    }
}

#[test]
#[ignore = "needs a GPU"]
fn ctc() {
    let long: Vec<u32> = (0..140).map(|k| 1 + k * k % 7 % 4).collect();
    let cases: [(usize, Option<&[u32]>); 8] = [
        (1, Some(&[2])),
        (9, Some(&[1, 1, 3])),
        (2, Some(&[1, 1])),
        (0, Some(&[])),
        (4, None),
        (3, Some(&[4, 4])),
        (5, Some(&[])),
        (260, Some(&long)),
    ];
    for cases in [&cases[..1], &cases[..7], &cases[7..]] {
        let sequences = Sequences::new(cases.iter().map(|&(frames, _)| frames));
        let targets: Vec<_> = cases.iter().map(|&(_, target)| target).collect();
        let mut builder = Builder::random(5);
        let scores = Input::new(&mut builder, "scores", sequences.total(), 5);
        compare(&format!("{} sequences", cases.len()), builder, |graph, _| {
            let scores = scores.read(graph);
            let mut results = vec![vec![graph.ctc_loss(&scores, &sequences, &targets, 0.4) as f32]];
            for spans in graph.ctc_alignments(&scores, &sequences, &targets) {
                let edges =
                    spans.iter().flatten().flat_map(|span| [span.start as f32, span.end as f32]);
                results.push(edges.chain([f32::from(spans.is_some())]).collect());
            }
            results
        });
    }
}

#[test]
#[ignore = "needs a GPU"]
fn language_model() {
    for parents in [&[0][..], &[0, 0, 0, 1, 2, 2, 5]] {
        let mut builder = Builder::random(6);
        let x = Input::new(&mut builder, "x", parents.len(), 7);
        let lstm = layer(&mut builder, &BOTH[..1], 7, 7, None)[0];
        let table = builder.add("table".into(), 45, 7, Init::Uniform(1.0)).unwrap();
        let softmax =
            FactoredSoftmax::new(&mut builder, "output", 7, table, &[0, 1, 2, 5, 45]).unwrap();
        let targets: Vec<_> = (0..)
            .zip([3, 0, 44, 1, 5, 3, 20, 2, 4])
            .map(|(k, word)| (k * k % parents.len(), word))
            .collect();
        compare(&format!("{parents:?}"), builder, |graph, _| {
            let x = x.read(graph);
            let states = graph.lstm_over_tree(&x, parents, lstm);
            vec![states.values().to_vec(), graph.factored_log_probs(&x, &softmax, &targets, 0.5)]
        });
    }
}

#[test]
#[ignore = "needs a GPU"]
fn optimisers() {
    for (optimiser, rate) in [(Method::AdamW, 0.1), (Method::AdaDelta, 10.0)] {
        let [expected, actual] = [Device::Cpu, GPU].map(|device| {
            let mut builder = Builder::random(7);
            for (rows, cols) in [(1, 1), (0, 3), (131, 127)] {
                builder.add(rows.to_string(), rows, cols, Init::Uniform(0.01)).unwrap();
            }
            let (mut params, random) = (builder.finish(), &mut Random::seed_from_u64(0));
            params.set_device(device).unwrap();
            let options = Options { optimiser, weight_decay: 0.01, ..Options::default() };
            let (mut optimiser, mut gradients) =
                (Optimiser::new(&options, &params), Gradients::zeros(&params));
            // The second gradient is clipped, and the last refused.
            for scale in [0.001, 1.0, 0.01, f32::NAN] {
                let values =
                    gradients.matrices_mut().iter_mut().flat_map(|matrix| matrix.values_mut());
                values.for_each(|value| *value += scale * random.random_range(-1.0..1.0));
                assert_eq!(optimiser.step(&mut params, &mut gradients, rate), scale.is_finite());
            }
            params.iter().flat_map(|(_, matrix)| matrix.values().to_vec()).collect::<Vec<_>>()
        });
        assert_close(&actual, &expected, 1e-4, &format!("{optimiser:?}"));
    }
}

#[test]
#[ignore = "needs a GPU"]
#[cfg(feature = "cuda")]
fn copies_of_every_size_come_back_the_same() {
    Builder::random(0).finish().set_device(GPU).unwrap();
    // Direct, in one piece, and in several.
    for count in [0, 1, 16_384, 16_385, 1 << 20, 9_500_001, 70_000] {
        let values: Vec<f32> = (0..count).map(|index| index as f32).collect();
        let mut tensor = yodomi_ops::Tensor::from(Matrix::new(1, count, values.clone()));
        assert!(tensor.array_mut().buffer().download::<f32>() == values, "{count} values");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn running_out_of_memory_is_an_error_that_the_gpu_survives() {
    // The product of a column and a row of this length takes four terabytes.
    const LENGTH: usize = 1 << 20;
    let mut builder = Builder::random(8);
    let (wide, narrow) = (
        Linear::new(&mut builder, "wide", 1, LENGTH).unwrap(),
        Linear::new(&mut builder, "narrow", 1, 2).unwrap(),
    );
    let mut params = builder.finish();
    params.set_device(GPU).unwrap();
    let run = |rows, linear| {
        GPU.run(|| {
            Graph::inference(&params)
                .linear(&Var::constant(Matrix::zeros(rows, 1)), linear)
                .values()
                .to_vec()
        })
    };
    assert!(run(LENGTH, wide).unwrap_err().to_string().contains("out of memory"));
    assert_eq!(run(1, narrow).unwrap(), [0.0; 2]);
}
