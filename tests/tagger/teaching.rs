//! Soft labels, teachers and text encoders.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::{fail, objects, run};

const STUDENT: &str = r#"system = "tagger"
training = { epochs = 6, batch-tokens = 30, learning-rate = 0.03 }
tagger = { kinds = ["filler", "reparandum"], inputs = [], layers = 1, units = 4, embedding = 4, dropout = 0.0 }
"#;

fn write(dir: &Path, name: &str, value: &str) {
    let path = dir.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, (0..100).map(|n| format!("u{n:03} {value}\n")).collect::<String>()).unwrap();
}

fn corpus() -> TempDir {
    let corpus = TempDir::new().unwrap();
    fs::write(corpus.path().join("student.toml"), STUDENT).unwrap();
    for name in ["plain/text", "marked/text"] {
        write(corpus.path(), name, "we took the uh the ferry");
    }
    write(corpus.path(), "marked/annotations", "we took [ the + {F uh} the ] ferry");
    corpus
}

/// The probabilities of the first utterance that a model gives as a teacher, of 0.1 and more.
fn opinion(dir: &Path, models: &str) -> Vec<(String, f32)> {
    run(dir, &format!("data teach marked {models} -o taught"));
    let soft = fs::read_to_string(dir.join("taught/soft")).unwrap();
    let labels = soft.lines().next().unwrap().split(' ').filter_map(|field| field.split_once('='));
    labels.map(|(what, p)| (what.to_owned(), p.parse().unwrap())).filter(|l| l.1 >= 0.1).collect()
}

#[track_caller]
fn assert_near(found: &[(String, f32)], expected: &[(&str, f32)]) {
    let is_near = |((a, p), (b, q)): (&(String, f32), &(&str, f32))| a == b && (p - q).abs() < 0.06;
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_near), "{found:?}");
}

#[test]
fn a_student_learns_the_teachers_doubt_with_or_without_annotations() {
    let corpus = corpus();
    let dir = corpus.path();
    for name in ["plain/soft", "marked/soft"] {
        write(dir, name, "2:reparandum=0.3 3:filler=1");
    }
    run(dir, "train student.toml --train plain --dev marked -o soft --set training.patience=9");
    assert_near(&opinion(dir, "--model soft"), &[("2:reparandum", 0.3), ("3:filler", 1.0)]);
    run(dir, "train student.toml --train marked --dev marked -o both --set tagger.soft-share=0.5");
    assert_near(&opinion(dir, "--model both"), &[("2:reparandum", 0.65), ("3:filler", 1.0)]);
    run(
        dir,
        "train student.toml --train marked --dev marked -o kept --init soft --set keep-init=1.0",
    );
    assert_near(&opinion(dir, "--model kept"), &[("2:reparandum", 0.3), ("3:filler", 1.0)]);
    let mean = opinion(dir, "--model soft --model both");
    assert_near(&mean, &[("2:reparandum", 0.475), ("3:filler", 1.0)]);
}

#[test]
fn a_teacher_annotates_only_what_nobody_has() {
    let corpus = corpus();
    let dir = corpus.path();
    write(dir, "marked/annotations", "we took the {F uh} the ferry");
    for (set, expected) in [("plain", "[ the + {F uh} the ]"), ("marked", "took the {F uh} the")] {
        run(dir, &format!("data teach {set} --model en -o taught"));
        run(dir, "data subset taught --first 1 -o one");
        assert!(fs::read_to_string(dir.join("one/annotations")).unwrap().contains(expected));
        assert!(fs::read_to_string(dir.join("one/soft")).unwrap().contains(" 2:reparandum="));
    }
    assert!(fail(dir, "data teach plain --model ja -o taught").contains("teacher's language"));
    assert!(fail(dir, "data teach plain --model en -o plain").contains("also an input"));
    for bad in ["6:filler=1", "1:filler=1.5", "1:filler=NaN", "1:oops=1", "1=1"] {
        write(dir, "plain/soft", bad);
        assert!(fail(dir, "data validate plain").contains(bad));
    }
}

#[test]
fn a_text_encoder_is_stored_in_its_tagger_and_in_a_fusion() {
    let corpus = corpus();
    let dir = corpus.path();
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    fs::create_dir(dir.join("encoder")).unwrap();
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        let from = root.join("crates/pretrained/tests/text").join(name);
        fs::copy(from, dir.join("encoder").join(name)).unwrap();
    }
    fs::copy(root.join("recipes/common/conf/teacher.toml"), dir.join("teacher.toml")).unwrap();
    fs::write(dir.join("channel.toml"), "system = 'channel'\nchannel.folds = 2").unwrap();
    let fused =
        "system = 'fusion'\nfusion.sure = 0.0\nparts = { tagger = 'tagger', channel = 'channel' }";
    fs::write(dir.join("fused.toml"), fused).unwrap();
    let sets = "--train marked --dev marked";
    assert!(fail(dir, &format!("train teacher.toml {sets} -o none")).contains("parts.encoder"));
    // Without embeddings, only the encoder can tell the first "the" from the second.
    let settings = "--set parts.encoder=encoder --set tagger.vocabulary=0 --set training.epochs=8";
    run(dir, &format!("train teacher.toml {sets} -o tagger {settings}"));
    fs::remove_dir_all(dir.join("encoder")).unwrap();
    run(dir, &format!("train channel.toml {sets} -o channel"));
    run(dir, &format!("train fused.toml {sets} -o fused"));
    for model in ["tagger", "fused"] {
        let tagged = objects(&run(dir, &format!("tag plain --model {model}")));
        assert_eq!(crate::findings(&tagged[0]), ["reparandum:the", "filler:uh"]);
    }
}
