//! Files whose recording loses its third second, in which "um" is said.

use yodomi_clean::CleanOptions;

use crate::{chat, elan, labelled, read, textgrid};

fn retimed(text: &str) -> String {
    let new_time = |seconds: f64| if seconds < 3.0 { seconds.min(2.0) } else { seconds - 1.0 };
    let document = labelled(read(text));
    let bytes = document.clean(&CleanOptions::default()).to_retimed_bytes(new_time).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn every_format_keeps_its_own_style_of_time() {
    let cases = [
        (
            "1\r\n00:00:01,000 --> 00:00:04,500\r\n<i>so um yes</i>\r\n",
            "1\r\n00:00:01,000 --> 00:00:03,500\r\n<i>so yes</i>\r\n",
        ),
        (
            "WEBVTT\n\n00:03.000 --> 01:00.500 align:left\nso <00:00:04.000>yes\n",
            "WEBVTT\n\n00:02.000 --> 00:59.500 align:left\nso <00:00:03.000>yes\n",
        ),
        (
            ";; 4.0\nr A 1.0 1.5 so\nr A 2.5 0.5 um\nr A 3.00 0.40 yes 0.9\n",
            ";; 4.0\nr A 1.0 1.000 so\nr A 2.000 0.400 yes 0.9\n",
        ),
        ("r 1 ana 1.5 4.0 so um yes\n", "r 1 ana 1.5 3.000 so yes\n"),
        ("LEXEME r 1 3.0 0.5 yes lex ana <NA>\n", "LEXEME r 1 2.000 0.500 yes lex ana <NA>\n"),
        (
            "0001 00001.000-00004.000 L:\nはい & ハイ\n",
            "0001 00001.000-00003.000 L:\nはい & ハイ\n",
        ),
        (
            r#"{"duration":9,"segments":[{"id":4,"start":3,"end":5.5,"text":"yes","score": NaN}]}"#,
            r#"{"duration":8.000,"segments":[{"id":4,"start":2.000,"end":4.500,"text":"yes","score": NaN}]}"#,
        ),
        (
            r#"{"text":"yes","words":[{"text":"yes","start":3000,"end":3500}]}"#,
            r#"{"text":"yes","words":[{"text":"yes","start":2000,"end":2500}]}"#,
        ),
        (
            r#"{"text":"yes","chunks":[{"text":"yes","timestamp":[3.5,null]}]}"#,
            r#"{"text":"yes","chunks":[{"text":"yes","timestamp":[2.500,null]}]}"#,
        ),
        (
            r#"{"transcription":[{"timestamps":{"to":"00:00:04,000"},"offsets":{"to":4000},"text":"yes"}]}"#,
            r#"{"transcription":[{"timestamps":{"to":"00:00:03,000"},"offsets":{"to":3000},"text":"yes"}]}"#,
        ),
        (
            r#"{"results":{"items":[{"start_time":"3.1","end_time":"3.5","alternatives":[{"content":"yes"}]}]}}"#,
            r#"{"results":{"items":[{"start_time":"2.100","end_time":"2.500","alternatives":[{"content":"yes"}]}]}}"#,
        ),
        ("start\tend\ttext\n1000\t4000\tso um yes\n", "start\tend\ttext\n1000\t3000\tso yes\n"),
        (
            "Text;Start;Duration\nyes;1,5;2\nno;00:04.000;1\n",
            "Text;Start;Duration\nyes;1,5;1.000\nno;00:03.000;1.000\n",
        ),
        (
            "Dialogue: 0,0:00:01.00,0:00:04.25,,,0,0,0,,so um yes\n",
            "Dialogue: 0,0:00:01.00,0:00:03.25,,,0,0,0,,so yes\n",
        ),
        (
            r#"[{"word":"yes","startTime":"3.5s","endTime":{"seconds":4}}]"#,
            r#"[{"word":"yes","startTime":"2.500s","endTime":{"seconds": 3, "nanos": 0}}]"#,
        ),
        (
            r#"[{"display":"yes","offset":"PT1S","duration":"PT1M","offsetInTicks":1e7,"durationInTicks":6e8}]"#,
            r#"[{"display":"yes","offset":"PT1S","duration":"PT59.000S","offsetInTicks":1e7,"durationInTicks":590000000}]"#,
        ),
    ];
    for (before, after) in cases {
        assert_eq!(retimed(before), after);
    }
    assert_eq!(retimed(&chat("*CHI:\tyes . |1000_4000|")), chat("*CHI:\tyes . |1000_3000|"));
    assert_eq!(retimed(&elan("yes", "yes")), elan("yes", "yes").replace("2500", "2000"));
}

#[test]
fn elans_origin_moves_with_the_recording() {
    let with_origin = |origin| {
        let link = format!("<MEDIA_DESCRIPTOR TIME_ORIGIN=\"{origin}\"/><TIME_ORDER>");
        elan("yes", "yes").replace("<TIME_ORDER>", &link)
    };
    assert_eq!(retimed(&with_origin(1000)), with_origin(1000).replace("2500", "1500"));
    assert_eq!(retimed(&with_origin(5000)), with_origin(4000));
}

#[test]
fn a_textgrid_loses_the_intervals_that_have_no_time_left() {
    let before = textgrid(&[("words", "a|b|um|c|d|e"), ("phones", "x|y")]);
    let tiers = "0 5 <exists> 2 \"IntervalTier\" \"words\" 0 5 5 0 1 \"a\" 1 2 \"b\" 2 3 \"c\" 3 4 \"d\" 4 5 \"e\" \
                 \"IntervalTier\" \"phones\" 0 5 2 0 2 \"x\" 2 5 \"y\" ";
    let after = retimed(&before).replace('\n', " ");
    assert!(after.ends_with(tiers), "{after}");
}

#[test]
fn subtitles_are_made_of_timed_words() {
    let words = "one two three four five six seven eight nine ten eleven twelve. R&D <b";
    let line = |(index, word)| format!("r A {}.5 0.5 {word}\n", index / 2);
    let ctm: String = words.split(' ').enumerate().map(line).collect();
    let expected = "WEBVTT\n\n1\n00:00:00.500 --> 00:00:06.000\none two three four five six seven\n\
                    eight nine ten eleven twelve.\n\n2\n00:00:06.500 --> 00:00:07.000\nR&amp;D &lt;b\n\n";
    assert_eq!(read(ctm).to_subtitles(true).unwrap(), expected);
}
