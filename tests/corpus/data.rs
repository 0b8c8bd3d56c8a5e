use crate::{Scratch, wav};

fn calls() -> Scratch {
    let scratch = Scratch::with(&[
        ("in/text", "a1 um one\na2 two\nb1 three four five\n"),
        ("in/annotations", "a1 {F um} one\n"),
        ("in/utt2spk", "a1 ann\na2 ann\nb1 bob\n"),
        ("in/segments", "a1 first 0 1\na2 first 1 2\nb1 second 0 2\n"),
        ("in/wav.scp", "first call.wav\nsecond call.wav\n"),
    ]);
    scratch.write("in/call.wav", wav(2, 1));
    scratch
}

#[test]
fn splitting_and_combining_keep_the_features() {
    let scratch = calls();
    scratch.succeed("features in --kind fbank");
    scratch.succeed("data split in 2");
    assert_eq!(scratch.read("in/split2/1/spk2utt"), "ann a1 a2\n");
    assert_eq!(scratch.values("in/split2/2/cmvn.scp"), scratch.values("in/cmvn.scp")[1..]);
    scratch.succeed("data combine in/split2/2 in/split2/1 -o whole");
    for name in ["text", "feats.scp", "cmvn.scp", "feats.toml"] {
        assert_eq!(scratch.read(&format!("whole/{name}")), scratch.read(&format!("in/{name}")));
    }
    scratch.succeed("data validate whole --read-audio");
    scratch.fail("data split in 3", "2 speakers cannot fill 3 parts");
}

#[test]
fn clashing_names_need_a_prefix() {
    let scratch = calls();
    scratch.fail("data combine in in -o twice", "utterance a1 clashes");
    scratch.succeed("data combine in in --prefix ,x- -o twice");
    assert_eq!(scratch.values("twice/segments")[3], "x-first 0.000 1.000");
    assert!(scratch.succeed("data validate twice").contains("6 with audio"));
}

#[test]
fn subsets_follow_lists_and_spare_their_input() {
    let scratch = calls();
    scratch.write("list", "bob\r\n");
    scratch.succeed("data subset in --speakers list --exclude --first 1 -o part");
    assert_eq!(scratch.read("part/annotations"), "a1 {F um} one\n");
    assert_eq!(scratch.values("part/wav.scp").len(), 1);
    scratch.fail("data subset in --recordings list -o part", "none of these names");
    scratch.fail("data subset in --first 1 -o ./in", "would be overwritten");
}

#[test]
fn validation_names_the_fault() {
    for (name, content, expected) in [
        (
            "segments",
            "a1 first 0 1\na2 first 1 9",
            "line 2: a2: it ends at 9 s, but its audio at 2.000",
        ),
        ("wav.scp", "first lost.wav", "line 1: first: there is no file lost.wav"),
        ("utt2spk", "a1 ann\nc1 cat", "line 2: c1: no such utterance"),
        ("annotations", "\n", "annotations: it is empty"),
        ("spk2utt", "ann a1 b1", "utt2spk does not give it b1"),
        ("words.ctm", "a2 1 1.2 0.5 two", "\"two\" ends after its segment"),
    ] {
        let scratch = calls();
        scratch.write(&format!("in/{name}"), content);
        scratch.fail("data validate in --read-audio", expected);
    }
}

#[test]
fn a_quiet_run_writes_as_much() {
    let scratch = calls();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_yodomi"));
    command.args(["data", "subset", "in", "--first", "1", "-o", "part"]).env("YODOMI_LOG", "error");
    assert!(command.current_dir(&scratch.0).status().unwrap().success());
    assert_eq!(scratch.read("part/text"), "a1 um one\n");
}
