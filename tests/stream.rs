//! `stream` and `clean --punctuate`, with the built-in models.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

const SPOKEN: &str = "um we went to to boston last week did you like it";
const MEANT: [&str; 2] = ["We went to Boston last week.", "Did you like it?"];

fn start(arguments: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_yodomi"));
    command.args(arguments.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

fn run(arguments: &str, input: impl AsRef<[u8]>) -> String {
    let mut child = start(arguments);
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{arguments}");
    String::from_utf8(output.stdout).unwrap()
}

fn events(arguments: &str, input: impl AsRef<[u8]>) -> Vec<Value> {
    run(arguments, input).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn sentences(arguments: &str, input: impl AsRef<[u8]>) -> Vec<String> {
    let sentences = events(arguments, input).into_iter().filter(|e| e["event"] == "sentence");
    sentences.map(|event| event["text"].as_str().unwrap().into()).collect()
}

fn letters(text: &str) -> String {
    text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}

/// JSON lines for words that follow each other, with a pause of a second for each `|`.
fn timed(words: &str, speaker: &str) -> Vec<String> {
    let mut end = 0.0;
    let lines = words.split(' ').filter_map(|text| {
        end += if text == "|" { 1.0 } else { 0.25 };
        let word = json!({"text": text, "start": end - 0.25, "end": end, "speaker": speaker});
        (text != "|").then(|| format!("{word}\n"))
    });
    lines.collect()
}

#[test]
fn words_become_labels_and_sentences() {
    let events = events("stream", SPOKEN);
    assert_eq!(events[0], json!({"event": "word", "index": 0, "text": "um", "kind": "filler"}));
    assert_eq!(events[1], json!({"event": "word", "index": 1, "text": "we", "kind": null}));
    assert_eq!(events[3]["kind"], "reparandum");
    assert_eq!(sentences("stream", SPOKEN), MEANT);
}

#[test]
fn both_english_models_leave_fluent_words_alone() {
    for (spoken, meant) in [
        ("book it for monday uh i mean for friday", "Book it for Friday."),
        ("the the door code is 7 7 7 2", "The door code is 7 7 7 2."),
        ("i want to go\ni want to go home", "I want to go. I want to go home."),
        ("They grow millet, sorghum, and rice.", "They grow millet, sorghum, and rice."),
    ] {
        for command in ["stream", "stream --model en-open"] {
            assert_eq!(letters(&sentences(command, spoken).concat()), letters(meant), "{command}");
        }
    }
}

#[test]
fn the_encoding_and_the_layout_change_nothing() {
    let utf16 = format!("\u{feff}{SPOKEN}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in [utf16, format!("\u{feff}{}", SPOKEN.replace(' ', " \r\n")).into_bytes()] {
        assert_eq!(sentences("stream", input), MEANT);
    }
}

#[test]
fn a_revised_stream_is_as_if_it_had_been_right() {
    let right = timed(SPOKEN, "A");
    let wrong = &timed("um we went to two buses and", "A");
    let revision = right[4].replacen('{', r#"{"index": 4, "#, 1);
    let revised = [wrong.concat(), revision, right[5..].concat()].concat();
    assert_eq!(run("stream", revised), run("stream", right.concat()));
}

#[test]
fn speakers_do_not_disturb_each_other() {
    let (a, b) = (timed(SPOKEN, "A"), timed("えーと 明日 は 休み です | また 来 ます", "B"));
    let mixed = (0..a.len()).flat_map(|index| [a.get(index), b.get(index)]).flatten();
    let mut together = events("stream", mixed.cloned().collect::<String>());
    together.sort_by_key(|event| event["speaker"] == "B");
    assert_eq!(together, [events("stream", a.concat()), events("stream", b.concat())].concat());
}

#[test]
fn japanese_sentences_end_at_pauses() {
    let input = timed("iPhone を えーと 買い まし た | あのー あの 人 は 元気 です", "A").concat();
    assert_eq!(sentences("stream", input), ["iPhoneを買いました。", "あの人は元気です。"]);
}

#[test]
fn a_quiet_pipe_gets_its_words_and_its_sentence() {
    let mut child = start("stream --max-delay 0.1");
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"thank you ").unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().take(3);
    let texts: Vec<_> =
        lines.map(|line| line.unwrap().parse::<Value>().unwrap()["text"].take()).collect();
    assert_eq!(texts, ["thank", "you", "Thank you."]);
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn punctuating_a_file_gives_the_same_sentences_in_its_own_format() {
    assert_eq!(run("clean --punctuate -", format!("{SPOKEN}\r\n")), MEANT.join(" ") + "\r\n");
    let cues = |first: &str, second: &str| {
        format!(
            "1\n00:00:01,000 --> 00:00:02,000\n{first}\n\n2\n00:00:02,000 --> 00:00:04,000\n{second}\n"
        )
    };
    assert_eq!(
        run(
            "clean --punctuate -",
            cues("um i think we should go to the", "the station\nin london")
        ),
        cues("I think we should go to", "the station\nin London.")
    );
    assert_eq!(
        run("clean --punctuate -", "えーと明日は休みです\nまた来ます\n"),
        "明日は休みです。\nまた来ます。\n"
    );
    let written = "Dr. Lee had had a very, very long day. Was it over?\n";
    assert_eq!(run("clean --punctuate -", written), written);
}

#[test]
fn no_fluent_word_of_the_hard_cases_is_lost() {
    let cases = include_str!("cases/clean.tsv");
    let column = |index: usize| -> String {
        let cells = cases.lines().skip(1).map(|line| line.split('\t').nth(index).unwrap());
        cells.map(|cell| cell.replace("\\n", "\n") + "\n\n").collect()
    };
    for cleaned in [sentences("stream", column(1)).concat(), run("clean --punctuate -", column(1))]
    {
        assert_eq!(letters(&cleaned), letters(&column(2)));
    }
}

#[test]
fn a_streaming_model_can_be_trained() {
    let folder = tempfile::TempDir::new().unwrap();
    let write = |name: &str, text: String| std::fs::write(folder.path().join(name), text).unwrap();
    let lines = |even: &str, odd: &str| {
        (0..120).map(|n| format!("u{n:03} {}\n", if n % 3 == 0 { even } else { odd })).collect()
    };
    write("text", lines("Is it, is it in Oslo?", "We, um, sail."));
    write("annotations", lines("[ Is it, + is it ] in Oslo?", "We, {F um}, sail."));
    write("utt2spk", lines("a", "a"));
    let settings =
        "training = { epochs = 20, patience = 20, batch-tokens = 30, learning-rate = 0.02 }";
    write("live.toml", format!("system = 'stream'\n{settings}\nstream = {{ units = 16 }}"));
    let path = folder.path().display();
    run(&format!("train {path}/live.toml --train {path} --dev {path} -o {path}/model"), "");
    let found =
        sentences(&format!("stream --model {path}/model"), "we um sail is it is it in oslo");
    assert_eq!(found, ["We sail.", "Is it in Oslo?"]);
}
