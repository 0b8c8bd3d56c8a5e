use yodomi_clean::CleanOptions;
use yodomi_formats::{Document, ReadOptions};

use crate::{chat, cleaned, elan, labelled, read, sample, textgrid};

/// Checks the result under each way of saving the file, and that a second cleaning changes nothing.
#[track_caller]
pub fn assert_cleans(before: &str, after: &str) {
    assert_eq!(String::from_utf8(cleaned(read(before))).unwrap(), after);
    let ways: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\n\n{text}\n\n").into(),
    ];
    for (index, save) in ways.iter().enumerate() {
        assert!(cleaned(read(save(before))) == save(after), "way {index}");
        assert!(cleaned(read(save(after))) == save(after), "way {index}, twice");
    }
}

#[test]
fn text_keeps_labels_and_layout() {
    assert_cleans("Ana:  Um, the the end\n\n\tUh, go\non", "Ana:  The end\n\n\tGo\non");
    assert_cleans("um\nyes\n", "\nyes\n");
}

#[test]
fn legacy_encodings_come_back() {
    let shift_jis = |text| encoding_rs::SHIFT_JIS.encode(text).0.into_owned();
    assert_eq!(
        cleaned(read(shift_jis("えー、これは会議の記録です。\n"))),
        shift_jis("これは会議の記録です。\n")
    );
}

#[test]
fn stray_bytes_in_utf8_survive() {
    let strays =
        |bytes: &[u8]| bytes.utf8_chunks().flat_map(|it| it.invalid().to_vec()).collect::<Vec<_>>();
    for (name, filler) in [("stray_byte.srt", "Um"), ("whispercpp_ja_ojf.json", "\"え")] {
        let (before, after) = (sample(name), cleaned(read(sample(name))));
        assert!(!strays(&before).is_empty() && strays(&after) == strays(&before), "{name}");
        assert!(!String::from_utf8_lossy(&after).contains(filler), "{name}");
    }
    assert_eq!(read(b"it\xe2\x80\x99s caf\xe9").utterances()[0].text, "it’s caf\u{fffd}");
}

#[test]
fn iso_2022_jp_is_cleaned_in_its_own_encoding() {
    let encoded = |text| encoding_rs::ISO_2022_JP.encode(text).0.into_owned();
    assert_eq!(read(sample("iso2022.txt")).utterances()[0].text, "えーと、駅です。");
    assert_eq!(cleaned(read(encoded("え、駅です。\n"))), encoded("駅です。\n"));
}

#[test]
fn ass_keeps_its_fields_and_overrides() {
    let before = String::from_utf8(sample("cues.ass")).unwrap();
    let after = before
        .replace("Um, I I", "I")
        .replace(r"Uh, we we left.\NUm, yes", r"We left.\NYes")
        .replace("Um.", "");
    assert_cleans(&before, &after);
    let ssa = |text| {
        format!(
            "[Events]\nFormat: Marked, Start, End, Name, Text\nDialogue: Marked=0,0:00:01.00,0:00:02.00,Ana,{text}\n\
             Dialogue: Marked=0,0:00:02.00,0:00:03.00,,{{\\p1}}m 0 0 l 9 9\n"
        )
    };
    assert_cleans(&ssa(r"{\an8}Um,\Nthe muse-\Num, uh"), &ssa(r"{\an8}The muse-\Num"));
}

#[test]
fn chats_codes_for_repeating_go_with_what_they_mark() {
    assert_cleans(
        &chat(
            "*CHI:\t<I want> [x 3] the ↫b-b↫ball .\n%mor:\tpro v det n .\n*CHI:\tso um [x 2] go . 10_20",
        ),
        &chat("*CHI:\t<I want> the ball .\n%mor:\tpro v det n .\n*CHI:\tso go . 10_20"),
    );
}

#[test]
fn subtitles_are_mended_across_cues() {
    assert_cleans(
        "1\n00:00:01,000 --> 00:00:02,000\n<i>Um,\nI saw the</i>\n\n\
         2\n00:00:02,000 --> 00:00:03,000\nthe red one,\n\n\
         3\n00:00:03,000 --> 00:00:04,000\num.\n\n\
         4\n00:00:04,000 --> 00:00:05,000\n- Uh.\n- Which\n- Which one?\n",
        "1\n00:00:01,000 --> 00:00:02,000\n<i>I saw</i>\n\n\
         2\n00:00:02,000 --> 00:00:03,000\nthe red one.\n\n\
         4\n00:00:04,000 --> 00:00:05,000\n- Which\n- Which one?\n",
    );
    assert_cleans(
        "WEBVTT\n\nNOTE um\n\na\n00:01.000 --> 00:02.000\n<v Ana>She said, \"Um,</v>\n\n\
         b\n00:02.000 --> 00:03.000 align:left\n<v Ana>salt &amp; oil\"</v>\n",
        "WEBVTT\n\nNOTE um\n\na\n00:01.000 --> 00:02.000\n<v Ana>She said,</v>\n\n\
         b\n00:02.000 --> 00:03.000 align:left\n<v Ana>\"Salt &amp; oil\"</v>\n",
    );
}

#[test]
fn a_label_outlives_its_words_if_later_cues_need_it() {
    let cues =
        |first| format!("00:01.000 --> 00:02.000\nAna:{first}\n\n00:02.000 --> 00:03.000\ngo\n");
    assert_cleans(&cues(" um"), &cues(" "));
}

#[test]
fn a_line_of_a_cue_does_not_become_the_times_of_another() {
    let cue = |said| format!("1\n00:00:01,000 --> 00:00:02,000\n{said}\n");
    for said in ["um 3:00 --> noon", "00:00:03,000 -- um> noon", "3:00 to um\num 4 --> noon"] {
        assert_cleans(&cue(said), &cue(said));
    }
    assert_cleans(&cue("um a --> b"), &cue("a --> b"));
}

#[test]
fn rolling_captions_are_not_repetitions() {
    let captions = |first: &str, shown: &str| {
        format!(
            "WEBVTT\n\n00:01.000 --> 00:02.000\n \n{first}\n\n00:02.000 --> 00:02.010\n{shown}\n \n\n\
             00:02.010 --> 00:03.000\n{shown}\nhome\n\n00:03.000 --> 00:03.010\nhome\n \n"
        )
    };
    assert_cleans(
        &captions("we<00:01.200><c> um</c><00:01.600><c> went</c>", "we um went"),
        &captions("we<00:01.200><00:01.600><c> went</c>", "we went"),
    );
}

#[test]
fn nist_formats() {
    assert_cleans(
        ";; um\nr A 0.0 0.2 we\nr B 0.1 0.2 we\nr A 0.3 0.2 um 0.9\nr A 2.0 0.2 go\n",
        ";; um\nr A 0.0 0.2 we\nr B 0.1 0.2 we\nr A 2.0 0.2 go\n",
    );
    assert_cleans("r 1 um 0.0 2.5 <O> um { um / uh } so\n", "r 1 um 0.0 2.5 <O> { um / uh } so\n");
}

#[test]
fn tiers_that_repeat_the_words_follow_them() {
    let grid =
        |words, phrase| textgrid(&[("words", words), ("phones", "um|m"), ("phrase", phrase)]);
    assert_cleans(&grid("um|say|hi", "Um, say \"\"hi\"\""), &grid("|say|hi", "Say \"\"hi\"\""));
    assert_cleans(&elan("Um, you &amp; me", "um|you|me"), &elan("You &amp; me", "|you|me"));
}

#[test]
fn chat_stays_aligned_with_its_tiers() {
    assert_cleans(
        &chat(
            "*CHI:\t<I want> [/] I need &-um it . |0_900|\n%mor:\tpro v pro .\n*CHI:\t&-uh .\n*CHI:\t<yes um> [>] .\n\
               *CHI:\tgo go on .\n%wor:\tgo |0_1| go |1_2| on |2_3| .",
        ),
        &chat(
            "*CHI:\tI need it . |0_900|\n%mor:\tpro v pro .\n*CHI:\t0 .\n*CHI:\t<yes> [>] .\n\
               *CHI:\tgo on .\n%wor:\tgo |1_2| on |2_3| .",
        ),
    );
    let document = labelled(read(chat("*CHI:\t&-um go go .\n%mor:\tv v .")));
    let cleaning = document.clean(&CleanOptions::default());
    assert_eq!(cleaning.refused(), ["1"]);
    assert_eq!(cleaning.to_bytes().unwrap(), chat("*CHI:\tgo go .\n%mor:\tv v .").as_bytes());
}

#[test]
fn a_chat_group_that_now_ends_in_a_linker_is_still_closed() {
    assert_cleans(&chat("*CHI:\t<so +w um> [>] ."), &chat("*CHI:\t<so +w> [>] ."));
}

#[test]
fn whisper_text_and_words_agree() {
    assert_cleans(
        r#"{"text": " Um, caf\u00e9 one, uh. Uh.", "x": 1.50, "segments": [
 {"start": 0, "end": 2, "text": " Um, caf\u00e9 one, uh.", "words": [{"word": " Um,"}, {"word": " caf\u00e9"}, {"word": " one,"}, {"word": " uh."}]},
 {"start": 2, "end": 3, "text": " Uh.", "words": [{"word": " Uh."}]}]}"#,
        r#"{"text": " Caf\u00e9 one.", "x": 1.50, "segments": [
 {"start": 0, "end": 2, "text": " Caf\u00e9 one.", "words": [{"word": " Caf\u00e9"}, {"word": " one."}]},
 {"start": 2, "end": 3, "text": "", "words": []}]}"#,
    );
    assert_cleans(
        r#"{"transcription": [{"text": " Um, hello", "tokens": [{"text": "[_BEG_]"}, {"text": " U"}, {"text": "m"}, {"text": ","}, {"text": " hel"}, {"text": "lo"}]}]}"#,
        r#"{"transcription": [{"text": " Hello", "tokens": [{"text": "[_BEG_]"}, {"text": " Hel"}, {"text": "lo"}]}]}"#,
    );
}

#[test]
fn hosted_recognisers() {
    assert_cleans(
        r#"{"results": {"channels": [{"alternatives": [{"transcript": "Uh, go.", "words": [{"word": "uh", "punctuated_word": "Uh,"}, {"word": "go", "punctuated_word": "go."}], "paragraphs": {"transcript": "\nSpeaker 0: Uh, go."}}]}]}}"#,
        r#"{"results": {"channels": [{"alternatives": [{"transcript": "Go.", "words": [{"word": "go", "punctuated_word": "Go."}], "paragraphs": {"transcript": "\nSpeaker 0: Go."}}]}]}}"#,
    );
    assert_cleans(
        r#"{"text": "Go, um.", "words": [{"text": "Go,"}, {"text": "um."}], "utterances": [{"text": "Go, um.", "words": [{"text": "Go,"}, {"text": "um."}]}]}"#,
        r#"{"text": "Go.", "words": [{"text": "Go."}], "utterances": [{"text": "Go.", "words": [{"text": "Go."}]}]}"#,
    );
    assert_cleans(
        r#"{"results": {"transcripts": [{"transcript": "Go um."}], "speaker_labels": {"segments": [{"items": [{"start_time": "0"}, {"start_time": "1"}]}]}, "audio_segments": [{"transcript": "Go um.", "items": [0, 1, 2]}],
 "items": [{"id": 0, "start_time": "0", "alternatives": [{"content": "Go"}]}, {"id": 1, "start_time": "1", "alternatives": [{"content": "um"}]}, {"id": 2, "alternatives": [{"content": "."}]}]}}"#,
        r#"{"results": {"transcripts": [{"transcript": "Go."}], "speaker_labels": {"segments": [{"items": [{"start_time": "0"}]}]}, "audio_segments": [{"transcript": "Go.", "items": [0, 2]}],
 "items": [{"id": 0, "start_time": "0", "alternatives": [{"content": "Go"}]}, {"id": 2, "alternatives": [{"content": "."}]}]}}"#,
    );
    assert_cleans(
        r#"{"monologues": [{"elements": [{"value": "Um"}, {"value": ","}, {"value": " "}, {"value": "go"}, {"value": " "}, {"value": "uh"}, {"value": " "}, {"value": "on"}]}]}"#,
        r#"{"monologues": [{"elements": [{"value": "Go"}, {"value": " "}, {"value": "on"}]}]}"#,
    );
}

#[test]
fn json_lines() {
    assert_cleans(
        r#"{"id": "s", "recording_id": "r", "text": "UM GO", "alignment": {"word": [["UM", 0, 1, null], ["GO", 1, 1, null]]}}"#,
        r#"{"id": "s", "recording_id": "r", "text": "GO", "alignment": {"word": [["GO", 1, 1, null]]}}"#,
    );
    assert_cleans(
        r#"{"text": "é um b", "mine": 1, "tokens": [{"chars": [0, 1]}, {"chars": [2, 4]}, {"chars": [5, 6]}]}"#,
        r#"{"text": "é b", "mine": 1, "tokens": [{"text":"é","chars":[0,1]},{"text":"b","chars":[2,3]}]}"#,
    );
}

#[test]
fn offsets_in_json_lines_fit_the_cleaned_text() {
    for text in ["um'*um", "(um", " um ", " Um, go ", "go, um. "] {
        let line =
            format!(r#"{{"text": "{text}", "tokens": [], "sentence_ends": [{}]}}"#, text.len());
        let planned = labelled(read(&line)).clean(&CleanOptions::default()).to_document();
        let written = read(cleaned(read(&line)));
        let [planned, written] = [&planned, &written].map(|document| &document.utterances()[0]);
        assert_eq!((&written.text, &written.tokens), (&planned.text, &planned.tokens));
    }
}

#[test]
fn other_speakers_are_left_alone() {
    let options = ReadOptions { speakers: vec!["b".into()], ..ReadOptions::default() };
    let document = Document::from_bytes(b"A: um a\nB: um b\nA: um c\n", "sample", &options);
    assert_eq!(cleaned(document.unwrap()), b"A: um a\nB: b\nA: um c\n");
}
