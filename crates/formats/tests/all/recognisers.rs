//! Recognisers' JSON.

use yodomi_clean::CleanOptions;

use crate::clean::assert_cleans;
use crate::read::summary;
use crate::{cleaned, labelled, read, refusal, sample};

fn word_starts(bytes: impl AsRef<[u8]>) -> Vec<f64> {
    let tokens = read(bytes).into_utterances().remove(0).tokens;
    tokens.iter().filter_map(|token| Some(token.time?.start)).collect()
}

#[test]
fn each_shape_gives_its_word_times_and_is_cleaned_in_every_copy() {
    for name in [
        "assembly_utterances.json",
        "fasterwhisper_lines.jsonl",
        "google.json",
        "hf_chunks_word.json",
        "openai_word_segment.json",
        "parakeet_mlx.json",
        "vosk.json",
        "words_array.json",
    ] {
        assert_eq!(word_starts(sample(name)), [0.1, 0.6, 0.9, 1.0, 1.3, 1.4], "{name}");
        let after = String::from_utf8(cleaned(read(sample(name)))).unwrap().to_lowercase();
        assert!(!after.contains("um") && !after.contains("i i"), "{after}");
        assert_eq!(word_starts(after), [0.9, 1.0, 1.3, 1.4], "{name}");
    }
    for name in ["azure_batch.json", "nemo_manifest.json"] {
        let before = String::from_utf8(sample(name)).unwrap();
        assert_cleans(&before, &before.replace("Um, I I", "I").replace("uh i", "i"));
    }
}

#[test]
fn speakers_are_found_wherever_they_are_named() {
    let turns: Vec<_> = read(sample("elevenlabs.json"))
        .into_utterances()
        .into_iter()
        .map(|u| u.speaker.unwrap())
        .collect();
    assert_eq!(turns, ["speaker_0", "speaker_1", "speaker_0", "speaker_1"]);
    assert_eq!(cleaned(read(sample("elevenlabs.json"))), sample("elevenlabs.json"));
    assert_eq!(summary(sample("speechmatics-v1.json")), ["F1 0.1-1.2 We um left"]);
}

#[test]
fn the_punctuated_text_is_read_and_the_words_time_it() {
    assert_eq!(
        summary(sample("openai_hyphen_words.json")),
        ["? 0.0-1.8 Um, it's a well-known, uh, 3.5% rise."]
    );
    let file = |text, words| format!(r#"{{"text": "{text}", "words": [{words}]}}"#);
    let word = |(at, (word, speaker))| {
        format!(r#"{{"word": "{word}", "start": {at}, "end": {at}.5, "speaker": {speaker}}}"#)
    };
    let words: Vec<_> = [("go", 1), ("um", 2), ("twenty", 1), ("five", 1)]
        .into_iter()
        .enumerate()
        .map(word)
        .collect();
    let before = file("Go. Um. 25!", words.join(", "));
    assert_eq!(summary(&before), ["1 0.0-0.5 Go.", "2 1.0-1.5 Um.", "1 2.0-3.5 25!"]);
    assert_cleans(&before, &file("Go. 25!", [&*words[0], &words[2], &words[3]].join(", ")));
}

#[test]
fn a_piece_without_a_space_continues_its_word() {
    let texts =
        |bytes| read(bytes).into_utterances().into_iter().map(|u| u.text).collect::<Vec<_>>();
    assert_eq!(
        texts(cleaned(read(sample("whispercpp_ml1.json")))),
        ["Tatum's serum was like opium in Khartoum, and the Kuhn plumber came."]
    );
    let pieces = |list: &[&str]| {
        serde_json::json!(list.iter().map(|it| serde_json::json!({"word": it})).collect::<Vec<_>>())
            .to_string()
    };
    assert_cleans(&pieces(&[" So.", " Um", ",", "go", " on"]), &pieces(&[" So.", " Go", " on"]));
}

#[test]
fn googles_last_result_names_the_speakers() {
    let file = |transcript, um: bool| {
        let word = |text, at, more| {
            format!(r#"{{"word": "{text}", "startTime": "{at}s", "endTime": "{at}.5s"{more}}}"#)
        };
        let words = |[one, two]: [&'static str; 2]| {
            [um.then(|| word("um", 0, one)), Some(word("go", 1, one)), Some(word("go", 2, two))]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(", ")
        };
        let (plain, tagged) =
            (words(["", ""]), words([r#", "speakerTag": 1"#, r#", "speakerTag": 2"#]));
        format!(
            r#"{{"results": [{{"alternatives": [{{"transcript": "{transcript}", "words": [{plain}]}}]}}, {{"alternatives": [{{"words": [{tagged}]}}]}}]}}"#
        )
    };
    assert_eq!(summary(file("um go go", true)), ["1 0.0-1.5 um go", "2 2.0-2.5 go"]);
    assert_cleans(&file("um go go", true), &file("go go", false));
}

#[test]
fn azure_has_channels_ticks_and_several_forms() {
    let file = |display, lexical| {
        format!(
            r#"{{"combinedRecognizedPhrases": [{{"channel": 1, "display": "Yes."}}, {{"channel": 0, "display": "{display}", "lexical": "{lexical}"}}],
 "recognizedPhrases": [
 {{"channel": 0, "offset": "PT1M", "offsetInTicks": 6e8, "durationInTicks": 2e7, "nBest": [{{"lexical": "{lexical}", "display": "{display}"}}, {{"display": "{display}"}}]}},
 {{"channel": 1, "offset": "PT1M1.5S", "duration": "PT1S", "nBest": [{{"display": "Yes."}}]}}]}}"#
        )
    };
    let before = file("Um, room 25.", "um room twenty five");
    assert_eq!(summary(&before), ["channel 0 60.0-62.0 Um, room 25.", "channel 1 61.5-62.5 Yes."]);
    assert_cleans(&before, &file("Room 25.", "room twenty five"));
    assert_eq!(
        summary(r#"{"DisplayText": "Go on.", "Offset": 5000000, "Duration": 10000000}"#),
        ["? 0.5-1.5 Go on."]
    );
}

#[test]
fn speechmatics_lists_punctuation_as_words() {
    let item = |(at, content)| {
        format!(
            r#"{{"start_time": {at}, "end_time": {at}.5, "alternatives": [{{"content": "{content}", "speaker": "S1"}}]}}"#
        )
    };
    let file = |items: &[(u8, &'static str)]| {
        format!(
            r#"{{"results": [{}]}}"#,
            items.iter().copied().map(item).collect::<Vec<_>>().join(", ")
        )
    };
    let before = file(&[(0, "Um"), (0, ","), (1, "go"), (1, ".")]);
    assert_eq!(summary(&before), ["S1 0.0-1.5 Um, go."]);
    assert_cleans(&before, &file(&[(1, "Go"), (1, ".")]));
}

#[test]
fn results_that_are_no_copies_are_each_cleaned() {
    assert_cleans(
        r#"{"a.wav": {"text": "um we go"}, "b.wav": {"text": "uh they stay"}}"#,
        r#"{"a.wav": {"text": "we go"}, "b.wav": {"text": "they stay"}}"#,
    );
    assert_cleans(
        r#"{"agent": [{"text": "um we go"}], "caller": [{"text": "uh they stay"}]}"#,
        r#"{"agent": [{"text": "we go"}], "caller": [{"text": "they stay"}]}"#,
    );
}

#[test]
fn counts_and_token_numbers_follow_the_text() {
    assert_cleans(
        r#"{"segments": [{"text": "um go", "tokens": [7, 8], "num_words": 2}, {"text": "on", "tokens": [9], "start_word": 2}]}"#,
        r#"{"segments": [{"text": "go", "tokens": [], "num_words": 1}, {"text": "on", "tokens": [9], "start_word": null}]}"#,
    );
}

#[test]
fn a_file_without_words_or_with_an_unknown_copy_is_an_error() {
    for text in [
        r#"{"name": "app", "version": "1.0"}"#,
        r#"{"words": [{"w": "um"}]}"#,
        r#"{"segments": []}"#,
    ] {
        assert!(refusal("a.json", text).contains("found no words"), "{text}");
    }
    let clean = |copy| {
        let text = format!(r#"{{"segments": [{{"text": "Um, we went home."}}], "extra": {copy}}}"#);
        labelled(read(text)).clean(&CleanOptions::default()).to_bytes()
    };
    for copy in [r#""um we went home""#, r#"["um", "we", "went", "home"]"#] {
        assert!(
            clean(copy).unwrap_err().to_string().contains("\"extra\" holds a copy of the words")
        );
    }
    assert!(clean(r#""We went home.""#).is_ok() && clean(r#""um, notes on another talk""#).is_ok());
}
