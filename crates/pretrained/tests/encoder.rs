//! The encoder against its equations, written out plainly.

use std::collections::BTreeMap;

use yodomi_ops::{Matrix, Precision, Sequences};
use yodomi_pretrained::{Architecture, Encoder, Shape};

const SHAPE: Shape = Shape { layers: 1, width: 32, heads: 2, epsilon: 1e-5 };
const HIDDEN: usize = 128;
/// Empty, short, and long enough to be packed.
const LENGTHS: [usize; 4] = [5, 0, 101, 17];
type Rows = Vec<Vec<f32>>;

fn noise(rows: usize, cols: usize, seed: usize, size: f32) -> Matrix {
    let value = |i: usize| size * ((i * i % 9973 + 31 * seed) as f32).sin();
    Matrix::new(rows, cols, (0..rows * cols).map(value).collect())
}

/// A layer's weights, under the names of queries, keys, values, output, two linear layers and two norms.
fn weights(names: [&str; 8]) -> BTreeMap<String, Matrix> {
    let width = SHAPE.width;
    let mut shapes = [(width, width, 0.3); 8];
    shapes[4..].copy_from_slice(&[
        (HIDDEN, width, 0.3),
        (width, HIDDEN, 0.1),
        (width, 1, 1.0),
        (width, 1, 1.0),
    ]);
    let mut weights = BTreeMap::new();
    for (seed, (name, (rows, cols, size))) in names.into_iter().zip(shapes).enumerate() {
        weights.insert(format!("l.0.{name}.weight"), noise(rows, cols, seed, size));
        weights.insert(format!("l.0.{name}.bias"), noise(rows, 1, seed + 8, 0.3));
    }
    weights
}

fn plain_layer(weights: &BTreeMap<String, Matrix>, names: [&str; 8], first: bool, x: Rows) -> Rows {
    let part = |index: usize, part| &weights[&format!("l.0.{}.{part}", names[index])];
    let dot = |x: &[f32], y: &[f32]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f32>();
    let linear = |index, x: &Rows| -> Rows {
        let (w, b) = (part(index, "weight"), part(index, "bias").values());
        x.iter().map(|x| (0..w.rows()).map(|o| dot(x, w.row(o)) + b[o]).collect()).collect()
    };
    let norm = |index, x: &Rows| -> Rows {
        let (gain, bias) = (part(index, "weight").values(), part(index, "bias").values());
        let row = |x: &Vec<f32>| {
            let mean = x.iter().sum::<f32>() / x.len() as f32;
            let deviation = (dot(x, x) / x.len() as f32 - mean * mean + SHAPE.epsilon).sqrt();
            (0..x.len()).map(|i| (x[i] - mean) / deviation * gain[i] + bias[i]).collect()
        };
        x.iter().map(row).collect()
    };
    let attention = |x: &Rows| {
        let (q, k, v, size) = (linear(0, x), linear(1, x), linear(2, x), SHAPE.width / SHAPE.heads);
        let value = |q: &[f32], d: usize| {
            let head = d / size * size..(d / size + 1) * size;
            let score =
                |k: &Vec<f32>| dot(&q[head.clone()], &k[head.clone()]) / (size as f32).sqrt();
            let odds: Vec<f32> = k.iter().map(|k| score(k).exp()).collect();
            odds.iter().zip(&v).map(|(odds, v)| odds * v[d]).sum::<f32>() / odds.iter().sum::<f32>()
        };
        linear(3, &q.iter().map(|q| (0..SHAPE.width).map(|d| value(q, d)).collect()).collect())
    };
    let feed_forward = |x: &Rows| {
        let mut hidden = linear(4, x);
        hidden.iter_mut().flatten().for_each(|x| *x = yodomi_ops::vector::gelu(*x));
        linear(5, &hidden)
    };
    let residual = |index, branch: &dyn Fn(&Rows) -> Rows, x: Rows| {
        let mut y = if first { branch(&norm(index, &x)) } else { branch(&x) };
        y.iter_mut().flatten().zip(x.iter().flatten()).for_each(|(y, x)| *y += x);
        if first { y } else { norm(index, &y) }
    };
    residual(7, &feed_forward, residual(6, &attention, x))
}

#[rustfmt::skip]
const FAMILIES: [(Architecture, bool, [&str; 8]); 2] = [
    (Architecture::BERT, false, [
        "attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense",
        "intermediate.dense", "output.dense", "attention.output.LayerNorm", "output.LayerNorm",
    ]),
    (Architecture::WHISPER, true, [
        "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.out_proj",
        "fc1", "fc2", "self_attn_layer_norm", "final_layer_norm",
    ]),
];

#[test]
fn each_sequence_of_a_batch_follows_the_equations_and_ignores_the_others() {
    let sequences = Sequences::new(LENGTHS);
    let x = noise(sequences.total(), SHAPE.width, 99, 1.0);
    for (architecture, first, names) in FAMILIES {
        let weights = weights(names);
        let rows = |rows: std::ops::Range<usize>| rows.map(|row| x.row(row).to_vec()).collect();
        let expected =
            sequences.iter().flat_map(|range| plain_layer(&weights, names, first, rows(range)));
        let expected: Vec<f32> = expected.flatten().collect();
        for (precision, tolerance) in
            [(Precision::F32, 1e-3), (Precision::Bf16, 0.05), (Precision::Int8, 0.1)]
        {
            let encoder = Encoder::load(&weights, "l", architecture, SHAPE, precision).unwrap();
            let y = encoder.encode(x.clone(), &sequences);
            for (actual, expected) in y.values().iter().zip(&expected) {
                assert!(
                    (actual - expected).abs() < tolerance,
                    "{precision:?}: {actual}, not {expected}"
                );
            }
            for rows in sequences.iter() {
                let alone = x.select(rows.clone(), 0..SHAPE.width);
                assert_eq!(
                    encoder.encode(alone, &Sequences::new([rows.len()])).values(),
                    y.slice(rows)
                );
            }
        }
    }
}

#[test]
fn weights_that_do_not_fit_are_named() {
    let (architecture, _, names) = FAMILIES[1];
    let mut weights = weights(names);
    weights.insert("l.0.fc2.weight".into(), Matrix::zeros(32, 7));
    let error = Encoder::load(&weights, "l", architecture, SHAPE, Precision::F32).err().unwrap();
    assert_eq!(error.to_string(), "the weights \"l.0.fc2.weight\" are 32×7, not rows of 128");
}
