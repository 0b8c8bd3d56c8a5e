//! The text encoder against `transformers`, on the model that `text/make_classifier.py` wrote.

use std::path::Path;

use yodomi_model::ModelFile;
use yodomi_ops::Precision;
use yodomi_pretrained::TextEncoder;

fn encoder(precision: Precision) -> TextEncoder {
    let mut file = ModelFile::new("test", Default::default());
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/text");
    TextEncoder::import(&folder, &mut file).unwrap();
    TextEncoder::load(&ModelFile::parse(&file.to_bytes().unwrap()).unwrap(), precision).unwrap()
}

#[test]
fn scores_match_transformers() {
    let (sentences, expected): (Vec<Vec<String>>, Vec<f32>) =
        serde_json::from_str(include_str!("text/scores.json")).unwrap();
    for (precision, tolerance) in [(Precision::F32, 2e-3), (Precision::Int8, 0.2)] {
        let scores = encoder(precision).score(&sentences);
        assert_eq!(scores.values().len(), expected.len());
        for (ours, theirs) in scores.values().iter().zip(&expected) {
            assert!((ours - theirs).abs() < tolerance, "{precision:?}: {ours} against {theirs}");
        }
    }
}

#[test]
fn every_word_is_scored_however_long_or_odd() {
    let encoder = encoder(Precision::Int8);
    let odd = ["", "</s>", "\u{0}", &"x".repeat(5000), "語"].map(String::from);
    let long: Vec<String> = odd.iter().cycle().take(300).cloned().collect();
    let scores = encoder.score(&[Vec::new(), long, vec!["the".into()]]);
    assert!(scores.values().iter().all(|score| score.is_finite()));
    assert_eq!(scores.row(300), encoder.score(&[vec!["the".into()]]).row(0));
}
