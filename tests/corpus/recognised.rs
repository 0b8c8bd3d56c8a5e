use serde_json::{Value, json};

use crate::Scratch;

/// The recogniser's side A is the transcript's side B, its other side has an echo of that, and
/// "look" is revised.
const INCREMENTS: &str = "File: 4600A\nTime: 0.9\nwe\t0.0\t0.2\nwe\t0.3\t0.5\nlook\t0.5\t0.9\n\n\
    Time: 1.6\nwe\t0.3\t0.5\ntook\t0.5\t0.9\na\t0.9\t1.0\nfairy\t1.0\t1.6\n\nTime: 3.0\nuhhuh\t2.5\t3.0\n\
    File: 4600B\nTime: 4.0\ndid\t0.0\t0.1\nyou\t0.1\t0.2\nwe\t0.3\t0.5\ntook\t0.5\t0.9\na\t0.9\t1.0\n\
    File: 4700A\nTime: 0.5\nhello\t0.1\t0.5";

fn prepared() -> Scratch {
    let scratch = Scratch::with(&[
        ("asr/Heldout_increco.text", INCREMENTS),
        ("swbd/dev/text", "a1 Did you?\nb1 We, we took a ferry.\nb2 Uh-huh.\n"),
        ("swbd/dev/annotations", "b1 [ We, + we ] took a ferry.\nb2 {B Uh-huh}.\n"),
        ("swbd/dev/utt2spk", "a1 sw4600-A\nb1 sw4600-B\nb2 sw4600-B\n"),
    ]);
    scratch.succeed("prepare swbd-asr asr data --reference swbd");
    scratch
}

#[test]
fn final_words_and_revisions_are_prepared() {
    let scratch = prepared();
    assert_eq!(scratch.values("data/dev/text"), ["did you we took a", "we we took a fairy uh-huh"]);
    assert_eq!(scratch.values("data/dev-verbatim/text"), ["did you", "we we took a ferry uh-huh"]);
    let lines = scratch.read("data/dev/stream/sw4600-B.jsonl");
    let sent: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(sent.iter().filter_map(|line| line["index"].as_u64()).eq([0, 1, 2, 2, 3, 4, 5]));
    assert_eq!(
        sent[3],
        json!({"index": 2, "speaker": "sw4600-B", "text": "took", "start": 0.5, "end": 0.9})
    );
    scratch.write("asr/Test_increco.text", "File: 4100A\nwe 0.2 soon\n");
    scratch.fail("prepare swbd-asr asr data", "Test_increco.text: line 2: expected a start");
}

#[test]
fn recognised_words_are_scored_after_alignment() {
    let scratch = prepared();
    let line = json!({"id": "1", "speaker": "sw4600-B", "text": "we we took a fairy uh-huh",
        "disfluencies": [{"kind": "reparandum", "chars": [0, 2]}], "sentence_ends": [10, 25]});
    let other = json!({"id": "2", "speaker": "sw4600-A", "text": "did you"});
    scratch.write("found.jsonl", format!("{line}\n{other}\n"));
    scratch.fail("score data/dev-reference found.jsonl", "add --align");
    let output = scratch.succeed("score data/dev-reference found.jsonl --align --to json");
    let report = &serde_json::from_str::<Value>(&output).unwrap()["hypotheses"][0];
    assert_eq!(report["word_errors"]["substitutions"], 1);
    assert_eq!(report["scores"]["reparandum"]["token"]["error_rate"], 0.0);
    assert_eq!(report["scores"]["interruption"]["point"]["f1"], 1.0);
    assert_eq!(report["scores"]["boundary"]["point"]["f1"], 2.0 / 3.0);

    scratch.succeed("clean found.jsonl -o clean.jsonl");
    let cleaned: Value =
        serde_json::from_str(scratch.read("clean.jsonl").lines().next().unwrap()).unwrap();
    assert_eq!(cleaned["sentence_ends"], json!([7, 22]), "{cleaned}");
}
