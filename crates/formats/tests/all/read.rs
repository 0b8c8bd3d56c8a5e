use yodomi_formats::{Document, Output, Parts, ReadOptions};
use yodomi_transcript::{Interval, Kind, bracket};

use crate::{chat, elan, labelled, read, sample, textgrid, written};

/// Each utterance as `speaker start-end text`.
pub fn summary(text: impl AsRef<[u8]>) -> Vec<String> {
    let line = |utterance: &yodomi_transcript::Utterance| {
        let time = utterance.time.map(|time| format!("{:.1}-{:.1}", time.start, time.end));
        let speaker = utterance.speaker.as_deref().unwrap_or("?");
        format!("{speaker} {} {}", time.as_deref().unwrap_or("?"), utterance.text)
    };
    read(text).utterances().iter().map(line).collect()
}

#[test]
fn words_are_grouped_by_speaker_and_pause() {
    let ctm =
        "r A 0.0 0.5 we\nr B 0.2 0.2 yes\nr A 0.5 0.5 go\nr A 1.0 1.0 <sil>\nr A 2.0 0.5 now\n";
    assert_eq!(summary(ctm), ["A 0.0-1.0 we go", "B 0.2-0.4 yes", "A 2.0-2.5 now"]);
    assert_eq!(
        summary(textgrid(&[("Bo - words", "hi|you||go")])),
        ["Bo 0.0-3.0 hi you", "Bo 4.5-6.0 go"]
    );
    assert_eq!(
        summary(r#"{"words": [{"text": "hi", "start": 500, "end": 900}]}"#),
        ["? 0.5-0.9 hi"]
    );
    assert_eq!(summary(r#"{"segments": [{"text": "hi", "start": NaN, "end": 1}]}"#), ["? ? hi"]);
    assert_eq!(summary(elan("hi there", "hi|there")), ["Ana 0.5-2.5 hi there"]);
}

#[test]
fn a_suspected_filler_is_not_a_word_and_costs_no_times() {
    for text in ["we go", "we [*] go"] {
        let words = r#"{"text": "we", "start": 0, "end": 1}, {"text": "[*]", "start": 1, "end": 2},
            {"text": "go", "start": 2, "end": 3}"#;
        let document =
            read(format!(r#"{{"segments": [{{"text": "{text}", "words": [{words}]}}]}}"#));
        let starts = document.utterances()[0].tokens.iter().map(|token| token.time.unwrap().start);
        assert_eq!(starts.collect::<Vec<_>>(), [0.0, 2.0], "{text}");
    }
}

#[test]
fn japanese_characters_share_their_words_time() {
    let document = read("r A 0.0 1.0 今日\nr A 1.0 0.5 は\n");
    let utterance = &document.utterances()[0];
    assert_eq!(utterance.text, "今日は");
    assert_eq!(utterance.tokens[1].time, Some(Interval { start: 0.5, end: 1.0 }));
}

#[test]
fn a_persons_marks_are_read() {
    let marks = |text: &str| -> Vec<_> {
        let utterance = read(text).into_utterances().remove(0);
        utterance
            .disfluencies
            .iter()
            .map(|d| (d.kind, utterance.text[d.bytes.clone()].to_owned()))
            .collect()
    };
    let expected = [(Kind::Reparandum, "we g"), (Kind::Fragment, "g"), (Kind::Filler, "uh")];
    let expected = expected.map(|(kind, text)| (kind, text.to_owned()));
    assert_eq!(marks(&chat("*CHI:\t<we &+g> [//] &-uh (.) we go:t it [* s] .")), expected);
    let rttm = "EDIT r 1 0 2 <NA> other A <NA>\nLEXEME r 1 0 1 we lex A <NA>\n\
                LEXEME r 1 1 1 g frag A <NA>\nLEXEME r 1 2 1 uh fp A <NA>\n";
    assert_eq!(marks(rttm), expected);
    let overlapping = "EDIT r 1 0 9 <NA> other A <NA>\nLEXEME r 1 0 1 we lex A <NA>\n\
                       LEXEME r 1 1 9 g frag A <NA>\nLEXEME r 1 2 1 go lex A <NA>\n";
    assert_eq!(
        marks(overlapping),
        [(Kind::Reparandum, "we g go".into()), (Kind::Fragment, "g".into())]
    );
}

#[test]
fn chats_repetitions_and_repeated_sounds_are_marks() {
    let marked: Vec<_> =
        read(sample("repeat-codes.cha")).utterances().iter().map(bracket::format).collect();
    assert!(marked[0].starts_with("I want [ the + ] [ the + ] the red"), "{marked:?}");
    assert!(marked[1].starts_with("{W b-b-b-} ball"), "{marked:?}");
}

#[test]
fn elans_times_count_from_its_origin() {
    assert_eq!(summary(sample("origin.eaf")), ["? 3.1-4.6 So um we left"]);
    // The new tier's slots count from there too, as those of "um" do.
    let tagged =
        String::from_utf8(written(labelled(read(sample("origin.eaf"))), Output::Elan)).unwrap();
    assert_eq!([r#""500""#, r#""900""#].map(|value| tagged.matches(value).count()), [2, 2]);
}

#[test]
fn a_large_file_comes_in_parts_with_running_numbers() {
    let text = format!("{}\n", "7".repeat(999)).repeat(1500);
    let parts = Parts::new(text.as_bytes(), "big", &ReadOptions::default());
    let parts: Vec<_> = parts.map(|part| part.unwrap().into_utterances()).collect();
    assert_eq!(parts.len(), 2);
    assert!(parts.concat().iter().map(|u| u.id.parse::<usize>().unwrap()).eq(1..=1500));
}

#[test]
fn faults_name_the_file_line_and_cause() {
    let grid = textgrid(&[("words", "a|b")]);
    for (name, text, message) in [
        ("a.ctm", "r A 0 1 hi\nr A x 1 hi", "a.ctm: line 2: \"x\" is not a time"),
        (
            "a.srt",
            "1\n00:01 --> soon\nhi",
            "a.srt: line 2: \"00:01 --> soon\" is not a pair of times",
        ),
        ("a", "{\"segments\": [\n{\"text\": \"h", "a: line 2: the JSON is cut off"),
        ("a", &grid[..grid.len() - 3], "a: line 18: the TextGrid is cut off"),
        ("a", &chat("*CHI:\t<a b ."), "a: line 4: this < is never closed"),
        ("a", "<ANNOTATION_DOCUMENT>\n<TIER>", "a: line 2: the ELAN file is cut off"),
        (
            "a",
            r#"{"text": "a", "tokens": [{"chars": [0, 2]}]}"#,
            "a: line 1: [0, 2] is not a range of the text's 1 characters",
        ),
    ] {
        let error = Document::from_bytes(text.as_bytes(), name, &ReadOptions::default());
        assert_eq!(error.unwrap_err().to_string(), message);
    }
}
