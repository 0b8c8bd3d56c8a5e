//! Liu et al.'s systems and Hassan et al.'s pipeline, on a toy language of four-word sentences.

use std::fmt::Write;
use std::path::Path;

use rand::{Rng, SeedableRng};
use serde_json::json;
use tempfile::TempDir;

use crate::{fail, findings, objects, run};

/// The words of each place in a sentence, with their part of speech.
const PLACES: [([&str; 3], &str); 4] = [
    (["we", "they", "you"], "PRP"),
    (["took", "saw", "missed"], "VBD"),
    (["the", "a", "that"], "DT"),
    (["ferry", "bus", "Tram"], "NN"),
];
const SPOKEN: &str = "we took the the ferry and they uh saw a tram";

/// A directory `data` of one speaker, who repeats words, hesitates, and pauses after each sentence.
fn toy_corpus() -> TempDir {
    let (dir, mut random) = (TempDir::new().unwrap(), yodomi_ops::Random::seed_from_u64(1));
    let names = ["text", "annotations", "pos", "conjunctions", "utt2spk", "words.ctm", "segments"];
    let (mut files, mut clock) = (names.map(|_| String::new()), 0.0);
    for number in 0..300 {
        let [text, annotations, pos, conjunctions, speakers, times, segments] = &mut files;
        let id = format!("u{number:03}");
        // Each word, as it is annotated, and its tag.
        let mut said = Vec::new();
        if random.random_bool(0.3) {
            said.push(("and", "and".to_owned(), "CC"));
            writeln!(conjunctions, "{id} 0").unwrap();
        }
        for (words, tag) in PLACES {
            let word = words[random.random_range(0..3)];
            match random.random_range(0..10) {
                0 => said
                    .extend([(word, format!("[ {word} +"), tag), (word, format!("{word} ]"), tag)]),
                1 => said.extend([("uh", "{F uh}".into(), "UH"), (word, word.into(), tag)]),
                _ => said.push((word, word.into(), tag)),
            }
        }
        let joined = |column: usize| {
            said.iter()
                .map(|(word, marked, tag)| [*word, marked, *tag][column])
                .collect::<Vec<_>>()
                .join(" ")
        };
        for (column, file) in [text, annotations, pos].into_iter().enumerate() {
            writeln!(file, "{id} {}", joined(column)).unwrap();
        }
        for (at, (word, ..)) in said.iter().enumerate() {
            writeln!(times, "{id} 1 {} 0.25 {word}", 0.25 * at as f64).unwrap();
        }
        let end = clock + 0.25 * said.len() as f64;
        writeln!(speakers, "{id} A").unwrap();
        writeln!(segments, "{id} talk {clock} {end}").unwrap();
        clock = end + [0.0, 0.0, 0.75, 0.75, 4.0][number % 5];
    }
    std::fs::create_dir(dir.path().join("data")).unwrap();
    for (name, content) in names.iter().zip(files) {
        std::fs::write(dir.path().join("data").join(name), content).unwrap();
    }
    for system in ["lexicon", "liu", "hassan"] {
        let config = format!("system = '{system}'\nlexicon = {{ clusters = 8, classes = 4 }}");
        std::fs::write(dir.path().join(format!("{system}.toml")), config).unwrap();
    }
    std::fs::write(dir.path().join("spoken.txt"), SPOKEN).unwrap();
    dir
}

fn train(dir: &Path, system: &str, options: &str) {
    run(dir, &format!("train {system}.toml --train data --dev data {options}"));
}

#[test]
fn each_of_lius_systems_finds_a_repetition() {
    let dir = &toy_corpus();
    let dir = dir.path();
    train(dir, "lexicon", "-o lexicon");
    assert!(run(dir, "models lexicon").contains("100      dev POS accuracy"));
    for method in ["hmm", "maxent", "crf"] {
        train(
            dir,
            "liu",
            &format!("--set liu.method={method} --set parts.lexicon=lexicon -o {method}"),
        );
        let found = &objects(&run(dir, &format!("tag spoken.txt --model {method}")))[0];
        assert_eq!(findings(found), ["reparandum:the", "filler:uh"], "{method}");
        assert_eq!(
            found["sentence_ends"],
            if method == "maxent" { json!([21, 44]) } else { json!(null) }
        );
        assert_eq!(
            run(dir, &format!("clean spoken.txt --model {method}")),
            "we took the ferry and they saw a tram"
        );
    }
    let log = crate::command(dir, "tag spoken.txt --model hmm --nbest 3 --retime")
        .output()
        .unwrap()
        .stderr;
    let log = String::from_utf8(log).unwrap();
    assert!(log.contains("no n-best list") && log.contains("--retime only discards"), "{log}");
    train(dir, "liu", "--set parts.lexicon=lexicon --threads 3 -o again");
    let [first, again] = ["crf", "again"]
        .map(|name| std::fs::read(dir.join(name).join("model.safetensors")).unwrap());
    assert!(first == again, "the model depends on the threads");
    assert!(fail(dir, "tag spoken.txt --model lexicon").contains("only a part"));
}

#[test]
fn hassans_pipeline_segments_and_cleans_in_any_order_and_on_a_stream() {
    let dir = &toy_corpus();
    let dir = dir.path();
    train(dir, "liu", "--set liu.method=hmm -o repairs");
    std::fs::write(dir.join("table"), "took the ||| tomó el ||| 1\n").unwrap();
    let parts = "--set parts.repairs=repairs --set parts.phrases=table";
    train(dir, "hassan", &format!("{parts} -o usual"));
    train(
        dir,
        "hassan",
        &format!(
            "{parts} --init usual --set hassan.order=['simple','complex','sentences'] -o other"
        ),
    );
    for model in ["usual", "other"] {
        let found = &objects(&run(dir, &format!("tag spoken.txt --model {model}")))[0];
        assert_eq!(findings(found), ["reparandum:the", "filler:uh"], "{model}");
        assert_eq!(found["sentence_ends"], json!([21, 44]), "{model}");
        let events =
            objects(&run(dir, &format!("stream spoken.txt --model {model} --lookahead 4")));
        let sentences: Vec<_> = events
            .iter()
            .filter(|event| event["event"] == "sentence")
            .map(|event| &event["text"])
            .collect();
        assert_eq!(sentences, ["We took the ferry.", "And they saw a Tram."], "{model}");
    }
}

#[test]
fn faulty_settings_are_named() {
    let dir = &toy_corpus();
    for (system, change, message) in [
        ("hassan", "hassan.passes=2", "needs a model as parts.repairs"),
        ("hassan", "hassan.order=['pauses','sentences']", "not both sentences and pauses"),
        ("hassan", "hassan.simple.templates=['wrod[0]']", "template \"wrod[0]\""),
        ("lexicon", "lexicon.pos.l2=nan", "l2 is NaN"),
    ] {
        let error = fail(
            dir.path(),
            &format!("train {system}.toml --train data --dev data -o out --set {change}"),
        );
        assert!(error.contains(message), "{error}");
    }
}
