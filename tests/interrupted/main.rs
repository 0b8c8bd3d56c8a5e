//! Commands that are killed, or that find the disk full, at seeded random moments.
//!
//! `YODOMI_ROUNDS` sets the rounds of each test. `YODOMI_SMALL_DISK` names a folder on a file system
//! of a few dozen megabytes, which is then really filled; use `--test-threads 1` with it.

#![cfg(unix)]

mod trial;

use std::f32::consts::TAU;
use std::fmt::Write;

use trial::Trial;

const SAID: [&str; 4] = [
    "{F um} we took [ the + the ] ferry",
    "they saw {W a-} a tram",
    "{F uh} [ she + he ] left early",
    "it rained all day",
];

fn wav(seconds: usize, hertz: f32) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 8000,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec).unwrap();
    let sample = |n: usize| (8000.0 * (TAU * hertz * n as f32 / 8000.0).sin()) as i16;
    (0..seconds * 8000).for_each(|n| writer.write_sample(sample(n)).unwrap());
    writer.finalize().unwrap();
    bytes.into_inner()
}

/// A trial with the data directory `data`: four speakers, each with a recording of `lines` utterances.
fn with_data(lines: usize) -> Trial {
    let trial = Trial::new();
    let [mut text, mut annotations, mut segments, mut speakers, mut audio]: [String; 5] =
        Default::default();
    for speaker in 0..4 {
        trial.write(&format!("{speaker}.wav"), wav(1, 200.0 + 50.0 * speaker as f32));
        writeln!(audio, "r{speaker} {speaker}.wav").unwrap();
        for line in 0..lines {
            let (id, said) = (format!("s{speaker}-{line:03}"), SAID[(speaker + line) % 4]);
            let is_word = |word: &&str| word.starts_with(char::is_lowercase);
            let words: Vec<_> = said.split([' ', '}']).filter(is_word).collect();
            writeln!(text, "{id} {}", words.join(" ")).unwrap();
            writeln!(annotations, "{id} {said}").unwrap();
            writeln!(segments, "{id} r{speaker} 0.{} 0.{}", line % 7, line % 7 + 2).unwrap();
            writeln!(speakers, "{id} s{speaker}").unwrap();
        }
    }
    let names = ["text", "annotations", "segments", "utt2spk", "wav.scp"];
    for (name, content) in names.iter().zip([text, annotations, segments, speakers, audio]) {
        trial.write(&format!("data/{name}"), content);
    }
    trial
}

fn train(system: &str, settings: &str) {
    let trial = with_data(3);
    let training = "training = { epochs = 4, batch-tokens = 20, checkpoint-seconds = 0 }";
    trial.write("toy.toml", format!("system = '{system}'\n{training}\n{settings}"));
    trial.run("train toy.toml --train data --dev data -o exp", &[]);
}

#[test]
fn training_a_tagger() {
    train("tagger", "tagger = { inputs = ['matches'], layers = 1, units = 8, embedding = 8 }");
}

#[test]
fn training_a_language_model() {
    train("lstm-lm", "lstm-lm = { layers = 1, units = 8 }");
}

#[test]
fn training_a_live_tagger() {
    train("stream", "stream = { layers = 1, units = 8, embedding = 8 }");
}

#[test]
fn fine_tuning_with_its_features() {
    let trial = with_data(2);
    let tagger = "tagger = { inputs = [], layers = 1, units = 8, embedding = 8, speech = { layers = 1, units = 4, attention-size = 4 } }";
    trial.write("toy.toml", format!("system = 'tagger'\ntraining.epochs = 1\n{tagger}"));
    trial.prepare("data subset data --first 4 -o first");
    trial.prepare("features first");
    trial.prepare("train toy.toml --train first --dev first -o start");
    let settings = "--set training={epochs=3,batch-tokens=20,checkpoint-seconds=0}";
    trial.run(&format!("train --init start --train data --dev data -o exp {settings}"), &[]);
}

#[test]
fn features_of_a_directory() {
    let trial = with_data(5);
    trial.earlier("features data --kind pitch");
    let files = ["data/feats.", "data/cmvn."];
    trial.run("features data --kind fbank", &[("data/feats.scp", &files)]);
}

#[test]
fn features_in_an_archive() {
    let trial = with_data(5);
    trial.earlier("features data --kind fbank --compress -o out.ark");
    trial.run("features data --kind fbank -o out.ark", &[("out.scp", &["out."])]);
}

#[test]
fn cleaning_in_place() {
    let trial = Trial::new();
    for file in 0..6 {
        trial.write(&format!("{file}.txt"), "So, um, we left.\n".repeat(60 << file));
    }
    trial.run("clean 0.txt 1.txt 2.txt 3.txt 4.txt 5.txt --in-place --marked --filler um", &[]);
}

#[test]
fn preparing() {
    let trial = Trial::new();
    for file in 0..5 {
        let lines =
            format!("*A:\t&-um we left .\n*B{file}:\tthe [/] the tram .\n").repeat(20 << file);
        trial.write(&format!("in/{file}.cha"), format!("@Begin\n{lines}@End\n"));
    }
    trial.earlier("prepare own in out --split speaker");
    trial.run(
        "prepare own in out",
        &[
            ("out/train/text", &["out/train/"]),
            ("out/dev/text", &["out/dev/"]),
            ("out/test/text", &["out/test/"]),
        ],
    );
}

#[test]
fn splitting_a_directory_with_features() {
    let trial = with_data(30);
    trial.prepare("features data --kind fbank --compress");
    trial.earlier("data split data 3 -o parts");
    trial.run(
        "data split data 2 -o parts",
        &[("parts/1/text", &["parts/1/"]), ("parts/2/text", &["parts/2/"])],
    );
}

fn cut(output: &str) {
    let trial = Trial::new();
    trial.write("talk.wav", wav(20, 300.0));
    trial.write("first.txt", "1 2\n");
    trial.write("second.txt", "3 4\n5 7\n");
    let command =
        |list| format!("cut talk.wav --cuts {list}.txt -o {output} --write-cuts cuts.csv");
    trial.earlier(&command("first"));
    trial.run(&command("second"), &[("cuts.csv", &["cuts.csv", output])]);
}

#[test]
fn cutting() {
    cut("short.wav");
}

#[test]
fn cutting_through_ffmpeg() {
    match std::process::Command::new("ffmpeg").arg("-version").output() {
        Ok(_) => cut("short.mp3"),
        Err(_) => eprintln!("skipped: ffmpeg is not installed"),
    }
}
