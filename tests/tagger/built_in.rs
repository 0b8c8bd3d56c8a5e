//! What the built-in English model must get right.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{findings, objects, run};

fn tag(name: &str, content: &str) -> Vec<Value> {
    let dir = TempDir::new().unwrap();
    fs::write(dir.path().join(name), content).unwrap();
    objects(&run(dir.path(), &format!("tag {name}")))
}

#[test]
fn the_sample_gets_the_same_labels_with_audio_and_times_in_order() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let heard = objects(&run(root, "tag data/sample/trip.txt --audio data/sample/trip.flac"));
    let read = objects(&run(root, "tag data/sample/trip.txt"));
    let expected = [
        vec!["filler:Um", "reparandum:I wan-", "fragment:wan-"],
        vec!["reparandum:on Tuesday", "filler:uh", "editing-term:I mean"],
        vec!["reparandum:is there", "filler:uh"],
    ];
    for lines in [&heard, &read] {
        assert_eq!(lines.iter().map(findings).collect::<Vec<_>>(), expected);
    }
    let tokens = heard.iter().flat_map(|line| line["tokens"].as_array().unwrap());
    let times: Vec<f64> =
        tokens.flat_map(|token| ["start", "end"].map(|key| token[key].as_f64().unwrap())).collect();
    assert!(times.is_sorted() && times[0] < 0.5 && times[times.len() - 1] > 8.0, "{times:?}");
}

#[test]
fn a_repair_is_linked_and_typed_in_character_offsets() {
    let found = &tag("line.txt", "Zoë flew to Boston, uh, I mean to Denver on Friday.")[0]["disfluencies"]
        [0];
    assert_eq!(
        [&found["type"], &found["chars"], &found["repair"]],
        [&json!("correction"), &json!([9, 18]), &json!([31, 40])]
    );
    assert!(found["p"].as_f64().unwrap() > 0.5);
}

#[test]
fn a_long_line_is_labelled_across_the_seams_of_its_windows() {
    let line =
        &tag("line.txt", &"We walked to the, to the old harbour, um, after lunch. ".repeat(150))[0];
    assert_eq!(findings(line), ["reparandum:to the", "filler:um"].repeat(150));
}

#[test]
fn a_repair_crosses_a_pause_but_not_a_change_of_speaker() {
    let ctm = |second: &str| {
        let words = [("A", 0.0, "we"), ("A", 0.2, "went"), ("A", 0.4, "to"), ("A", 0.6, "the")];
        let more = [(second, 2.5, "to"), (second, 2.7, "the"), (second, 2.9, "station")];
        words
            .iter()
            .chain(&more)
            .map(|(who, start, word)| format!("call {who} {start} 0.2 {word}\n"))
            .collect::<String>()
    };
    assert_eq!(
        tag("call.ctm", &ctm("A")).iter().flat_map(findings).collect::<Vec<_>>(),
        ["reparandum:to the"]
    );
    assert!(tag("call.ctm", &ctm("B")).iter().all(|line| findings(line).is_empty()));
}

#[test]
fn the_open_model_cleans_and_streams_the_sample() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for options in ["", "--punctuate"] {
        let cleaned = run(root, &format!("clean data/sample/trip.txt --model en-open {options}"));
        assert!(cleaned.contains("I want to book a train to Leeds"), "{cleaned}");
    }
}
