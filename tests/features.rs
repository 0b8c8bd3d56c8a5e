//! `yodomi features`

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use yodomi_features::kaldi::Script;
use yodomi_features::{CmvnStats, FeatureStore, Kind, Settings};

/// A working directory with the data directory `d`, of two speakers in two recordings.
fn workspace() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    let signals = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/features/tests/data");
    fs::copy(signals.join("8000.wav"), root.path().join("narrow.wav")).unwrap();
    fs::copy(signals.join("16000.wav"), root.path().join("wide.wav")).unwrap();
    fs::create_dir(root.path().join("d")).unwrap();
    write(&root, "d/text", "a1 one\na2 two\nb1 three\nunspoken four\n");
    write(&root, "d/utt2spk", "a1 a\na2 a\nb1 b\nunspoken b\n");
    write(&root, "d/segments", "a1 r1 0.3 0.7\na2 r2 0.0 0.4\nb1 r1 0.1 0.5\n");
    write(&root, "d/wav.scp", "r1 narrow.wav\nr2 narrow.wav\n");
    root
}

fn write(root: &TempDir, name: &str, text: &str) {
    fs::write(root.path().join(name), text).unwrap();
}

/// Checks the exit status, and returns standard error.
#[track_caller]
fn features(root: &TempDir, arguments: &str, status: i32) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_yodomi"));
    let output = command.current_dir(root).arg("features").args(arguments.split(' ')).output();
    let output = output.unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{log}");
    log
}

#[test]
fn a_recording_becomes_npy_or_an_archive() {
    let root = workspace();
    features(&root, "wide.wav --kind fbank -o out.npy", 0);
    features(&root, "wide.wav --kind fbank -o out.ark", 0);
    let script = Script::open(root.path().join("out.scp")).unwrap();
    let frames = script.get("wide").unwrap().read().unwrap();
    let mut expected = Vec::new();
    yodomi_features::npy::write(&mut expected, &frames).unwrap();
    assert_eq!((frames.len(), frames.columns()), (68, 40));
    assert!(fs::read(root.path().join("out.npy")).unwrap() == expected);
}

#[test]
fn a_directory_gets_features_normalised_by_speaker() {
    let root = workspace();
    features(&root, "d --compress", 0);
    let store = FeatureStore::open(root.path().join("d")).unwrap();
    assert_eq!(store.settings(), Settings { kind: Kind::Full, sample_rate: 8_000 });
    assert_eq!(store.frame_count("a1").unwrap(), 38);
    assert!(!store.contains("unspoken"));
    assert!(store.normalised("a1", "nobody").is_err());

    let mut stats = CmvnStats::of(&store.normalised("a1", "a").unwrap());
    stats.accumulate(&store.normalised("a2", "a").unwrap());
    let sums = stats.to_matrix();
    for column in 0..123 {
        let [mean, variance] = [0, 1].map(|row| sums.row(row)[column] / 76.0);
        assert!(mean.abs() < 0.02 && (variance - 1.0).abs() < 0.05, "{column}: {mean} {variance}");
    }
}

#[test]
fn threads_and_file_order_change_nothing() {
    let root = workspace();
    let run = |arguments| {
        features(&root, arguments, 0);
        ["feats.ark", "feats.scp", "cmvn.ark"]
            .map(|name| fs::read(root.path().join("d").join(name)).unwrap())
    };
    let first = run("d --threads 1");
    write(&root, "d/text", "b1 three\na2 two\na1 one\n");
    assert!(run("d --threads 3") == first);
}

#[test]
fn bad_utterances_are_named_and_the_rest_written() {
    let root = workspace();
    write(&root, "d/wav.scp", "r1 narrow.wav\nr2 lost.wav\n");
    write(&root, "d/segments", "a1 r1 0.3 0.7\na2 r2 0.0 0.4\nb1 r1 0.1 5\n");
    let log = features(&root, "d", 1);
    assert!(log.contains("a2: lost.wav") && log.contains("b1: narrow.wav: the segment"), "{log}");
    let store = FeatureStore::open(root.path().join("d")).unwrap();
    assert!(store.contains("a1") && !store.contains("a2") && !store.contains("b1"));
}

#[test]
fn mixed_rates_need_a_choice() {
    let root = workspace();
    write(&root, "d/wav.scp", "r1 narrow.wav\nr2 wide.wav\n");
    assert!(features(&root, "d", 1).contains("--sample-rate"));
    assert_eq!(root.path().join("d").read_dir().unwrap().count(), 4);
    features(&root, "d --sample-rate 16000", 0);
    assert_eq!(FeatureStore::open(root.path().join("d")).unwrap().settings().sample_rate, 16_000);
}

#[test]
#[cfg(unix)]
fn commands_run_only_when_allowed() {
    let root = workspace();
    write(&root, "d/wav.scp", "r1 narrow.wav\nr2 touch ran; cat narrow.wav |\n");
    assert!(features(&root, "d", 1).contains("--allow-commands"));
    assert!(!root.path().join("ran").exists());
    features(&root, "d --allow-commands -o out.ark", 0);
    assert!(Script::open(root.path().join("out.scp")).unwrap().contains("a2"));
}

#[test]
fn failures_leave_no_output() {
    let root = workspace();
    features(&root, "wide.wav", 2);
    features(&root, "wide.wav -o out.txt", 2);
    features(&root, "d -o out.npy", 2);
    assert!(features(&root, "wide.wav --channel B -o out.npy", 1).contains("no channel 1"));
    assert!(features(&root, "d/text -o out.npy", 1).contains("d/text: not a known audio format"));
    assert!(!root.path().join("out.npy").exists());
}
