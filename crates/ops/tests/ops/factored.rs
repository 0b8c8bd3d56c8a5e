//! The class-factored softmax.

use yodomi_ops::{Bags, Builder, FactoredSoftmax, Gradients, Graph, Init, Params};

#[test]
fn is_a_distribution_with_the_right_gradient() {
    const STEP: f32 = 0.01;
    let mut builder = Builder::random(3);
    let table = builder.add("table".into(), 7, 3, Init::Uniform(1.0)).unwrap();
    let softmax = FactoredSoftmax::new(&mut builder, "output", 3, table, &[0, 1, 2, 4, 7]).unwrap();
    let mut params = builder.finish();
    let run = |params: &Params, targets: &[(usize, u32)], gradients: &mut Gradients| {
        let mut graph = Graph::training(params, 0);
        let mut bags = Bags::default();
        for word in [5, 0, 2] {
            bags.push(word);
            bags.close();
        }
        let x = graph.embed(table, bags);
        let log_probs = graph.factored_log_probs(&x, &softmax, targets, 0.5);
        graph.backward(gradients);
        log_probs
    };
    let (mut gradients, mut unused) = (Gradients::zeros(&params), Gradients::zeros(&params));

    let every_word: Vec<_> = (0..7).map(|word| (1, word)).collect();
    let total: f32 = run(&params, &every_word, &mut unused).into_iter().map(f32::exp).sum();
    assert!((total - 1.0).abs() < 1e-4, "{total}");

    let targets = [(0, 6), (0, 1), (1, 2), (2, 4)];
    run(&params, &targets, &mut gradients);
    for (matrix, gradient) in gradients.matrices_mut().iter().enumerate() {
        for (index, &analytic) in gradient.values().iter().enumerate() {
            let mut nudge = |by: f32| {
                params.values_mut().nth(matrix).unwrap().values_mut()[index] += by;
                -0.5 * run(&params, &targets, &mut unused).iter().sum::<f32>()
            };
            let numeric = (nudge(STEP) - nudge(-2.0 * STEP)) / (2.0 * STEP);
            nudge(STEP);
            assert!((analytic - numeric).abs() < 2e-3, "{matrix}[{index}]: {analytic}, {numeric}");
        }
    }
}
