//! Awkward files within the limits, each of which once took quadratic time or memory.

use serde_json::json;

use crate::{Folder, many};

#[track_caller]
fn assert_loses_its_fillers(name: &str, text: String) {
    let words = text.matches("go").count();
    let cleaned = Folder::with(name, text).clean(name).to_lowercase();
    assert!(!cleaned.contains("um ") && cleaned.matches("go").count() == words, "{name}");
}

#[test]
fn thousands_of_speakers_with_their_own_tiers() {
    let tier = |name: String| format!("\"IntervalTier\" \"{name}\" 0 2 1 0 2 \"um go\"\n");
    let tiers = many(4000, |i| tier(format!("s{i} - words")) + &tier(format!("s{i} - phrases")));
    assert_loses_its_fillers(
        "a.TextGrid",
        format!("\"ooTextFile\" \"TextGrid\" 0 2 8000\n{tiers}"),
    );
}

#[test]
fn thousands_of_speakers_in_each_output() {
    let folder = Folder::with("a.stm", many(40_000, |i| format!("r 1 s{i} 0.0 1.0 um go\n")));
    assert!(folder.clean("a.stm --to chat").contains("*SP40000:\tgo"));
    assert!(folder.clean("a.stm --to textgrid").contains("s39999 - utterances"));
}

#[test]
fn a_huge_name_is_not_copied_for_each_utterance() {
    let cue = |text: &str| format!("00:01.000 --> 00:02.000\n{text}\n\n");
    let name = "x".repeat(500_000);
    let cues = cue(&format!("<v {name}>go")) + &cue("um go").repeat(5000);
    assert_loses_its_fillers("a.vtt", format!("WEBVTT\n\n{cues}"));
    let words = vec![json!({"value": "um go."}); 5000];
    let monologue = json!({"monologues": [{"speaker": name, "elements": words}]});
    assert_loses_its_fillers("a.json", monologue.to_string());
}

#[test]
fn one_huge_cue_or_tier() {
    assert_loses_its_fillers(
        "a.vtt",
        format!("WEBVTT\n\n00:01.000 --> 00:02.000\n{}", "um go\n".repeat(20_000)),
    );
    let (words, tiers) = ("um go ".repeat(10_000), "%wor:\tx\n".repeat(20_000));
    assert_loses_its_fillers("a.cha", format!("@Begin\n*A:\t{words}.\n{tiers}@End\n"));
}

#[test]
fn one_huge_seam() {
    assert_loses_its_fillers("a.txt", format!("So the {}go", "um. ".repeat(100_000)));
}
