//! Training on the toy language, where only the audio tells a fragment from a word.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use tempfile::TempDir;

use crate::tones::{self, Word};
use crate::{command, fail, objects, run};

const TRAIN: &str = "train toy.toml --train train --dev dev";

fn corpus(lines: usize) -> TempDir {
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join("toy.toml"), tones::CONFIG).unwrap();
    tones::write(&dir.path().join("train"), lines, 1);
    tones::write(&dir.path().join("dev"), 10, 2);
    run(dir.path(), "features train");
    run(dir.path(), "features dev");
    dir
}

/// The share of words that are labelled right, and the median error of their starts, if they have any.
fn compare(output: &str, truth: &[Word]) -> (f64, Option<f64>) {
    let (mut right, mut errors) = (0, Vec::new());
    for (utterance, truth) in objects(output).iter().zip(truth.chunks(tones::WORDS_PER_LINE)) {
        for (token, word) in utterance["tokens"].as_array().unwrap().iter().zip(truth) {
            let at =
                |range: &serde_json::Value| range["chars"][0].as_u64()..range["chars"][1].as_u64();
            let marked = utterance["disfluencies"]
                .as_array()
                .unwrap()
                .iter()
                .any(|found| at(found).contains(&at(token).start));
            right += usize::from(marked == word.is_fragment);
            errors.extend(token["start"].as_f64().map(|start| (start - word.start).abs()));
        }
    }
    errors.sort_by(f64::total_cmp);
    (right as f64 / truth.len() as f64, errors.get(errors.len() / 2).copied())
}

#[test]
fn attention_learns_without_word_times_what_only_the_audio_tells() {
    let corpus = corpus(150);
    let dir = corpus.path();
    run(dir, &format!("{TRAIN} -o model"));
    let truth = tones::write(&dir.join("test"), 60, 3);

    for input in ["test", "test/lines.txt --audio test/tones.wav"] {
        let output = run(dir, &format!("tag {input} --model model --no-guards"));
        let (accuracy, error) = compare(&output, &truth);
        assert!(accuracy > 0.93 && error.unwrap() < 0.1, "{input}: {accuracy}, {error:?}");
        for variation in ["--threads 1 --batch-tokens 1", "--threads 3 --batch-tokens 50"] {
            assert_eq!(
                run(dir, &format!("tag {input} --model model --no-guards {variation}")),
                output
            );
        }
    }
    let (accuracy, error) =
        compare(&run(dir, "tag test --no-audio --model model --no-guards"), &truth);
    assert!(accuracy < 0.85 && error.is_none(), "{accuracy}");

    let from_audio = run(dir, "tag test --model model");
    run(dir, "features test");
    assert_eq!(run(dir, "tag test --model model"), from_audio);
}

#[test]
fn other_threads_and_an_interruption_give_the_same_model() {
    let corpus = corpus(20);
    let dir = corpus.path();
    run(dir, &format!("{TRAIN} -o whole --threads 1"));

    let mut child = command(dir, &format!("{TRAIN} -o resumed --threads 3"))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    assert!(
        BufReader::new(child.stderr.take().unwrap())
            .lines()
            .any(|line| line.unwrap().contains("epoch 3"))
    );
    child.kill().unwrap();
    child.wait().unwrap();
    let log = command(dir, &format!("{TRAIN} -o resumed --threads 2")).output().unwrap().stderr;
    assert!(String::from_utf8(log).unwrap().contains("resuming"));

    let model = |name: &str| fs::read(dir.join(name).join("model.safetensors")).unwrap();
    assert!(model("whole") == model("resumed"));
    run(dir, &format!("{TRAIN} -o reseeded --set training.seed=2"));
    assert!(model("whole") != model("reseeded"));
    assert!(
        fail(dir, &format!("{TRAIN} -o whole --set training.seed=2"))
            .contains("other settings or data")
    );
    assert!(fail(dir, &format!("{TRAIN} -o whole --init reseeded")).contains("another --init"));
}

#[test]
fn utterances_with_and_without_audio_train_together_under_every_attention() {
    let corpus = corpus(6);
    let dir = corpus.path();
    fs::create_dir(dir.join("typed")).unwrap();
    fs::write(dir.join("typed/text"), "t1 a b\nt2\n").unwrap();
    fs::write(dir.join("typed/annotations"), "t1 {W a} b\nt2\n").unwrap();
    for attention in ["uniform", "content", "location"] {
        let changes = format!(
            "--set tagger.speech.attention={attention} --set training.optimiser=adadelta --set training.epochs=1"
        );
        run(dir, &format!("{TRAIN} --train typed -o {attention} {changes} --set card.licence=CC0"));
        assert!(run(dir, &format!("models {attention}")).contains("CC0"));
        assert_eq!(objects(&run(dir, &format!("tag typed dev --model {attention}"))).len(), 12);
    }
}

#[test]
fn a_faulty_configuration_or_directory_is_named() {
    let corpus = corpus(2);
    let dir = corpus.path();
    for (change, cause) in [
        ("tagger.unitz=3", "unknown field `unitz`"),
        ("tagger.units=0", "units is 0"),
        ("training.precision=int8", "f32 or bf16"),
        ("system=parser", "no system \"parser\""),
    ] {
        let message = fail(dir, &format!("{TRAIN} -o model --set {change}"));
        assert!(message.contains("toy.toml") && message.contains(cause), "{message}");
    }
    fs::remove_file(dir.join("dev/feats.scp")).unwrap();
    assert!(fail(dir, &format!("{TRAIN} -o model")).contains("yodomi features dev"));
    fs::remove_file(dir.join("train/annotations")).unwrap();
    assert!(fail(dir, &format!("{TRAIN} -o model")).contains("train: it has no annotations"));
    assert!(!dir.join("model/model.safetensors").exists());
}
