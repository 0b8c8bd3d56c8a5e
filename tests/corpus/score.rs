use serde_json::{Value, json};

use crate::Scratch;

/// Six recordings of one utterance, and two hypotheses: `half.bio` misses a word in each.
fn systems() -> Scratch {
    let each = |line: &dyn Fn(u32) -> String| (1..=6).map(line).collect::<String>();
    let right = json!([
        {"kind": "reparandum", "chars": [0, 5]},
        {"kind": "filler", "chars": [7, 9]},
    ]);
    let tokens = json!([{"chars": [0, 2], "start": 0.04, "end": 0.24}, {"chars": [3, 5]},
        {"chars": [7, 9]}, {"chars": [11, 13]}, {"chars": [14, 17]}]);
    let text = "We go, um, we ran";
    Scratch::with(&[
        ("ref/text", &each(&|n| format!("u{n} {text}\n"))),
        ("ref/annotations", &each(&|n| format!("u{n} [ We go, + {{F um}}, we ran ]\n"))),
        ("ref/words.ctm", &each(&|n| format!("u{n} 1 0 0.2 we\n"))),
        ("half.bio", &each(&|_| "we B-RM\ngo O\num B-F\nwe O\nran O\n\n".into())),
        (
            "right.jsonl",
            &each(&|n| {
                let id = format!("u{}", 7 - n);
                format!(
                    "{}\n",
                    json!({"id": id, "text": text, "tokens": tokens, "disfluencies": right})
                )
            }),
        ),
    ])
}

#[test]
fn hypotheses_are_scored_and_compared() {
    let output = systems().succeed("score ref half.bio right.jsonl --to json");
    let results: Value = serde_json::from_str(&output).unwrap();
    let [half, right] = [0, 1].map(|index| &results["hypotheses"][index]);
    assert_eq!(half["scores"]["reparandum"]["token"]["recall"], 0.5);
    assert_eq!(half["scores"]["reparandum"]["span"]["correct"], 0);
    assert_eq!(right["scores"]["reparandum"]["span"]["f1"], 1.0);
    assert_eq!(right["median_time_error"]["start"], 0.04);
    assert!(right["against_first"]["reparandum"]["token"]["p"].as_f64().unwrap() < 0.01);
    assert_eq!(right["against_first"]["filler"]["token"]["p"], 1.0);
}

#[test]
fn the_table_lists_errors_and_a_preset_skips_um() {
    let table = systems().succeed("score ref half.bio --preset johnson --errors reparandum");
    let row = table.lines().nth(2).unwrap().split_whitespace();
    assert!(row.eq("reparandum token 12 6 6 100.0 50.0 66.7 50.0".split(' ')), "{table}");
    assert!(table.contains("u1\tmiss\tWe «go», um, we ran\n") && !table.contains("filler"));
}

#[test]
fn a_hypothesis_that_does_not_fit_gets_no_score() {
    let scratch = systems();
    scratch.write("short.bio", "# id = u1\nwe O\n");
    scratch.fail("score ref short.bio", "short.bio: it lacks 5 of the reference's utterances");
    scratch.write("plain/text", "u1 we\n");
    scratch.fail("score plain half.bio", "no file \"annotations\"");
}

#[test]
fn an_n_best_list_gives_its_oracle() {
    let scratch = Scratch::with(&[
        ("ref/text", "u1 we took the the early ferry\nu2 it it sank\n"),
        // The first is not what a model would choose, but among what it considers.
        ("ref/annotations", "u1 we took the the early ferry\nu2 [ it + it ] sank\n"),
    ]);
    for flags in ["", " --no-rerank"] {
        scratch.succeed(&format!("tag ref --nbest 5 -o listed.jsonl{flags}"));
        let results: Value =
            serde_json::from_str(&scratch.succeed("score ref listed.jsonl --to json")).unwrap();
        let (report, f1) =
            (&results["hypotheses"][0], |scores: &Value| scores["token"]["f1"].as_f64());
        assert!(f1(&report["scores"]["reparandum"]) < Some(1.0));
        assert_eq!(f1(&report["scores"]["reparandum/oracle"]), Some(1.0));
        assert!((2..=5).contains(&report["nbest"].as_u64().unwrap()));
    }
    scratch.fail("tag ref --nbest 5 --to bracket", "--nbest needs --to jsonl");
}
