//! The noisy channel, the language models and their fusion with the tagger, on invented repairs.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const CONFIGS: [(&str, &str); 5] = [
    (
        "channel",
        "system = 'channel'\nwrite-arpa = true\n[channel]\nfolds = 2\nsearch.candidates = 8\n\
        reranker = { slots = 4096, iterations = 5, l2 = 1.0 }",
    ),
    (
        "lstm",
        "system = 'lstm-lm'\nlstm-lm = { units = 16, layers = 1, dropout = 0.0, backward = true }\n\
        training = { epochs = 3, batch-tokens = 100, learning-rate = 0.03 }",
    ),
    (
        "tagger",
        "system = 'tagger'\ntagger = { units = 16, layers = 1, embedding = 16 }\n\
        training = { epochs = 3, batch-tokens = 100, learning-rate = 0.02 }",
    ),
    (
        "lstm-channel",
        "system = 'fusion'\n[parts]\nchannel = 'channel'\n\
        lstm = ['lstm']\narpa = ['channel/fluent.arpa']",
    ),
    (
        "fused",
        "system = 'fusion'\nfusion.sure = 0.0\n[parts]\nchannel = 'channel'\n\
        tagger = 'tagger'",
    ),
];

/// Sentences in bracket notation, numbered from `first`, of which three in five have a repair.
fn write_directory(dir: &Path, first: usize, count: usize) {
    let sentence = |n: usize| {
        let pick = |words: &[&'static str], step: usize| words[n / step % words.len()];
        let towns = ["york", "leeds", "bath", "hull", "derby", "ely", "ripon"];
        let (who, verb) =
            (pick(&["we", "they", "i"], 1), pick(&["drove", "walked", "rode", "flew"], 2));
        let (town, other) = (pick(&towns, 1), towns[(n + 1 + n / 7 % 6) % 7]);
        match n % 5 {
            0 => format!("[ {who} + {who} ] {verb} to {town} today"),
            1 => format!("{who} {verb} [ to {other} + {{F uh}} {{E i mean}} to {town} ] today"),
            2 => format!("{who} {verb} [ to + {{F uh}} to ] {town} today"),
            3 => format!("{who} {verb} {{F uh}} to {town} today"),
            _ => format!("{who} {verb} from {other} to {town} today"),
        }
    };
    let table = |value: &dyn Fn(usize) -> String| {
        (first..first + count).map(|n| format!("u{n:04} {}\n", value(n))).collect::<String>()
    };
    let plain = |n| {
        let marked = sentence(n);
        let words = marked.split(' ').filter(|word| !word.starts_with(['[', '+', ']', '{']));
        words.map(|word| word.trim_end_matches('}')).collect::<Vec<_>>().join(" ")
    };
    fs::create_dir(dir).unwrap();
    fs::write(dir.join("annotations"), table(&sentence)).unwrap();
    fs::write(dir.join("text"), table(&plain)).unwrap();
    fs::write(dir.join("utt2spk"), table(&|_| "u".into())).unwrap();
}

fn corpus() -> TempDir {
    let dir = TempDir::new().unwrap();
    for (name, first, count) in [("train", 0, 200), ("held-out", 200, 40), ("dev", 240, 20)] {
        write_directory(&dir.path().join(name), first, count);
    }
    for (name, config) in CONFIGS {
        fs::write(dir.path().join(format!("{name}.toml")), config).unwrap();
    }
    dir
}

/// Standard output on success, and the message on an orderly failure.
fn yodomi(dir: &Path, arguments: &str) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_yodomi"))
        .current_dir(dir)
        .args(arguments.split(' '))
        .output()
        .unwrap();
    let [results, message] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(matches!(output.status.code(), Some(0 | 1)), "{arguments}: {message}");
    if output.status.success() { Ok(results) } else { Err(message) }
}

fn train(name: &str, set: &str) -> String {
    format!("train {name}.toml --train {set} --dev dev -o {name}")
}

#[test]
fn every_system_finds_repairs_in_lines_of_any_length() {
    let corpus = corpus();
    let dir = corpus.path();
    for ((name, _), set) in CONFIGS.iter().zip(["train", "train", "train", "held-out", "held-out"])
    {
        yodomi(dir, &train(name, set)).unwrap();
    }
    let long = "we rode to to hull today they flew from ely to bath today ".repeat(20);
    let lines = [
        "They walked to Ely, uh, I mean to Bath today.",
        "we drove from hull to york today",
        "",
        "uh",
        &long,
    ];
    fs::write(dir.join("lines.txt"), lines.join("\n")).unwrap();
    let tag = |options: &str| {
        yodomi(dir, &format!("tag lines.txt --lang en --no-guards --model {options}"))
    };

    for system in ["channel", "lstm-channel", "fused"] {
        let output = tag(system).unwrap();
        let utterances: Vec<Value> = output.lines().map(|line| line.parse().unwrap()).collect();
        let reparanda = |line: usize| -> Vec<&str> {
            let found = utterances[line]["disfluencies"].as_array().unwrap().iter();
            found
                .filter(|span| span["kind"] == "reparandum")
                .map(|span| span["text"].as_str().unwrap())
                .collect()
        };
        assert_eq!(reparanda(0), ["to Ely"], "{system}");
        assert!((1..4).all(|line| reparanda(line).is_empty()), "{system}");
        assert_eq!(reparanda(4), ["to"; 20], "{system}");
        let first = &utterances[0]["disfluencies"][0];
        assert!(
            first["type"] == "correction" && first["p"].as_f64().unwrap() > 0.5,
            "{system}: {first}"
        );
        assert_eq!(tag(&format!("{system} --threads 1 --batch-tokens 1")), Ok(output));
    }
    let alone = tag("tagger").unwrap();
    assert_eq!(tag("fused --no-rerank").unwrap(), alone);
    assert_ne!(tag("fused").unwrap(), alone);

    assert!(tag("lstm").unwrap_err().contains("only a part"));
    let wrong_part = format!("{} --set parts.channel=lstm", train("fused", "held-out"));
    assert!(yodomi(dir, &wrong_part).unwrap_err().contains("holds the system \"lstm-lm\""));
    let mut bytes = fs::read(dir.join("channel/model.safetensors")).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(dir.join("damaged.safetensors"), bytes).unwrap();
    assert!(tag("damaged.safetensors").unwrap_err().contains("checksum"));
}

#[test]
fn bad_settings_are_named() {
    let corpus = corpus();
    for (name, change, message) in [
        ("channel", "channel.folds=1", "folds is 1"),
        ("channel", "channel.words.order=9", "order is 9"),
        ("channel", "channel.search.candidates=0", "candidates is 0"),
        ("channel", "channel.reranker.l2=-1.0", "l2 is -1"),
        ("channel", "channel.kind=fragment", "marks no fragment"),
        ("lstm", "lstm-lm.dropout=1.0", "dropout is 1"),
        ("fused", "parts.channel=nowhere", "nowhere"),
    ] {
        let error =
            yodomi(corpus.path(), &format!("{} --set {change}", train(name, "train"))).unwrap_err();
        assert!(error.contains(message), "{change}: {error}");
    }
}
