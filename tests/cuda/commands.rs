//! `--device`, through the real program.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use yodomi_features::kaldi::ArchiveReader;

use crate::assert_close;

const RECIPE: &str = r#"
system = "tagger"
training = { epochs = 4, batch-tokens = 12, learning-rate = 0.05, precision = "f32" }
[tagger]
kinds = ["filler"]
layers = 1
units = 8
embedding = 4
speech = { layers = 1, units = 8, attention-size = 4, channels = 2, reach = 2, guide = "ctc" }
"#;

/// The program is found beside the tests' own directory, so both can be copied to a GPU machine.
fn command(dir: &Path, arguments: &str) -> Command {
    let tests = std::env::current_exe().unwrap();
    let mut command = Command::new(tests.ancestors().nth(2).unwrap().join("yodomi"));
    command.current_dir(dir).args(arguments.split(' '));
    command
}

/// The output and the messages of a run that must end with `status`.
#[track_caller]
fn finish(command: &mut Command, status: i32) -> [String; 2] {
    let output = command.output().unwrap();
    let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}: {}", texts[1]);
    texts
}

/// A recipe, and a data directory of six utterances in one recording.
fn corpus() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    let write =
        |name: &str, content: &[u8]| std::fs::write(dir.path().join(name), content).unwrap();
    let table = |name: &str, value: &dyn Fn(usize) -> String| {
        write(name, (0..6).map(|n| format!("u{n} {}\n", value(n))).collect::<String>().as_bytes());
    };
    let annotated = |n: usize| ["we {F uh} go", "{F uh} we go on", "go on"][n % 3].to_owned();
    table("annotations", &annotated);
    table("text", &|n| annotated(n).replace("{F uh}", "uh"));
    table("utt2lang", &|_| "en".into());
    table("segments", &|n| format!("talk {} {}", n as f32 / 2.0, n as f32 / 2.0 + 0.4));
    write("wav.scp", b"talk talk.wav\n");
    write("recipe.toml", RECIPE.as_bytes());
    write_sound(&dir.path().join("talk.wav"), 8000, 24_000);
    dir
}

fn write_sound(path: &Path, sample_rate: u32, samples: usize) {
    let sample_format = hound::SampleFormat::Int;
    let spec = hound::WavSpec { channels: 1, sample_rate, bits_per_sample: 16, sample_format };
    let mut audio = hound::WavWriter::create(path, spec).unwrap();
    (0..samples)
        .for_each(|n| audio.write_sample((n % (40 + n / 1000) * 99 + n * n % 211) as i16).unwrap());
    audio.finalize().unwrap();
}

fn train(output: &str, device: &str) -> String {
    format!("train recipe.toml --train . --dev . -o {output} --device {device}")
}

/// The loss of the last epoch in a training log.
fn last_loss(log: &str) -> f32 {
    log.rsplit_once(": loss ")
        .and_then(|(_, rest)| rest.split(',').next()?.parse().ok())
        .expect(log)
}

#[test]
fn without_a_gpu_every_command_says_what_to_do_and_writes_nothing() {
    let dir = corpus();
    let remedy = if cfg!(feature = "cuda") { "no NVIDIA" } else { "--features cuda" };
    for arguments in
        ["train recipe.toml --train . --dev .", "tag text", "clean text", "features talk.wav"]
    {
        let mut command = command(dir.path(), &format!("{arguments} -o out.npy --device cuda"));
        let [_, message] = finish(command.env("CUDA_VISIBLE_DEVICES", ""), 1);
        assert!(message.contains(remedy) && message.contains("--device cpu"), "{message}");
        assert!(!dir.path().join("out.npy").exists());
    }
    let [_, message] = finish(&mut command(dir.path(), "tag text --device cuda:x"), 2);
    assert!(message.contains("cpu, cuda or cuda:N"), "{message}");
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_that_is_not_there_is_named() {
    let [_, message] = finish(&mut command(Path::new("."), "tag - --device cuda:99"), 1);
    assert!(message.contains("there is no GPU 99"), "{message}");
}

#[test]
#[ignore = "needs a GPU"]
fn features_of_many_recordings_do_not_depend_on_their_batches() {
    let dir = tempfile::tempdir().unwrap();
    // The rates are mixed, `c` is too short, and `e` is missing.
    let sounds = [("a", 8000, 900), ("b", 16_000, 1500), ("c", 8000, 50), ("d", 8000, 1300)];
    for (name, rate, samples) in sounds.into_iter().chain([("f", 16_000, 700)]) {
        write_sound(&dir.path().join(format!("{name}.wav")), rate, samples);
    }
    for (table, value) in [("wav.scp", ".wav"), ("text", "")] {
        let lines: String = ('a'..='f').map(|name| format!("{name} {name}{value}\n")).collect();
        std::fs::write(dir.path().join(table), lines).unwrap();
    }
    let [expected, together, apart] =
        ["cpu", "cuda --threads 1", "cuda --threads 6"].map(|choice| {
            let arguments = format!("features . -o out.ark --device {choice}");
            let [_, log] = finish(&mut command(dir.path(), &arguments), 1);
            assert!(log.contains("from 4 of 6 utterances") && log.contains("e.wav"), "{log}");
            let archive = ArchiveReader::open(dir.path().join("out.ark")).unwrap();
            archive.map(Result::unwrap).collect::<Vec<_>>()
        });
    assert_eq!(together, apart);
    assert_eq!(together.len(), expected.len());
    for ((key, actual), (expected_key, expected)) in together.iter().zip(&expected) {
        assert_eq!(key, expected_key);
        assert_close(actual.as_slice(), expected.as_slice(), 1e-3, key);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn checkpoints_and_models_move_between_devices() {
    let dir = corpus();
    let run = |arguments: &str| finish(&mut command(dir.path(), arguments), 0);
    run("features . --device cuda");
    let expected = last_loss(&run(&train("whole", "cpu"))[1]);

    // Once the second epoch is reported, the first one's checkpoint is written.
    let mut on_gpu =
        command(dir.path(), &train("mixed", "cuda")).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(on_gpu.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("epoch 2:")));
    on_gpu.kill().and_then(|()| on_gpu.wait()).unwrap();
    let [_, log] = run(&train("mixed", "cpu"));
    assert!(log.contains("resuming"), "{log}");
    // A quick GPU may have finished before it was stopped, so the loss comes from a run of its own.
    let actual = if log.contains(": loss ") {
        last_loss(&log)
    } else {
        last_loss(&run(&train("gpu", "cuda"))[1])
    };
    assert_close(&[actual], &[expected], 0.02, "the last loss");

    let findings =
        ["whole --device cpu", "whole --device cuda", "mixed --device cpu"].map(|choice| {
            let [lines, _] = run(&format!("tag . --model {choice}"));
            let count = |line| {
                serde_json::from_str::<Value>(line).unwrap()["disfluencies"]
                    .as_array()
                    .unwrap()
                    .len()
            };
            lines.lines().map(count).collect::<Vec<_>>()
        });
    assert_eq!(findings, [[1, 1, 0, 1, 1, 0]; 3]);
    assert!(run(&train("whole", "cuda"))[1].contains("resuming"));
}
