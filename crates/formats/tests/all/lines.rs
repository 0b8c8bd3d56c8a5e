//! Labels, markup and wrapped lines, in plain text and subtitles.

use yodomi_formats::{Document, Parts, ReadOptions, Shard};

use crate::clean::assert_cleans;
use crate::{cleaned, read};

/// How many lines each paragraph has.
fn paragraphs(text: &str) -> Vec<usize> {
    let document = read(text);
    document.utterances().chunk_by(|a, b| b.continues(a)).map(<[_]>::len).collect()
}

fn speakers(document: &Document) -> Vec<&str> {
    document.utterances().iter().map(|u| u.speaker.as_deref().unwrap_or("?")).collect()
}

fn srt(cues: &[&str]) -> String {
    let cue = |(at, text)| format!("00:00:0{at},000 --> 00:00:0{at},900\n{text}\n\n");
    cues.iter().enumerate().map(cue).collect()
}

#[test]
fn what_precedes_the_speech_stays() {
    assert_cleans(
        "**Host:** [00:01:10] Um, welcome.\n- Um, buy flour\n1. Uh, open it.\nAna 00:01:02 Um, we went.\n",
        "**Host:** [00:01:10] Welcome.\n- Buy flour\n1. Open it.\nAna 00:01:02 We went.\n",
    );
    assert_cleans("0:58 um so\n1:03 um yes\n", "0:58 so\n1:03 yes\n");
}

#[test]
fn a_wrapped_paragraph_is_cleaned_as_one_line() {
    assert_cleans(
        "Ana: I do not think that, um, we\nwe can go there on Friday, or on\num Monday. We have to stay here,\nuh. Sorry.\n",
        "Ana: I do not think that\nwe can go there on Friday, or on\nMonday. We have to stay here.\nSorry.\n",
    );
    assert_eq!(
        paragraphs("Dear Ana,\nThe parcel that you sent me in May\ncame today.\nBest,\nBo"),
        [1, 2, 1, 1]
    );
    assert_eq!(paragraphs("> We would like to take the train to\n> Boston on Friday."), [2]);
    assert_eq!(paragraphs("今日は朝から電車に乗って東京の図書\n館に行きました。"), [2]);
}

#[test]
fn other_lines_are_independent() {
    for text in [
        "Best wishes, um\nNoor",
        "Dear Dr. Okoro, um,\nThank you for the scan.",
        "i want a flight to boston\ni want a flight to denver\ni want a flight to dallas",
        "I want a flight to Boston today\nI want a flight to Denver today",
        "We took the early train home.\nWe took the later train home.",
        "Ana: we took the early train to\nBo: the later train, you mean.",
        "- take the early train home and\n- take the later train back.",
        "and then\nwe went over to the other side of the river, and\nso\nit was late.",
        "今日は朝から電車に乗って行きます\n明日は朝からバスに乗って行きます",
    ] {
        assert!(paragraphs(text).iter().all(|&lines| lines == 1), "{text}");
    }
}

#[test]
fn a_broken_word_is_one_word() {
    let texts = |text| read(text).into_utterances().into_iter().map(|u| u.text).collect::<Vec<_>>();
    assert_eq!(texts("We saw the muse-\num on Friday."), ["We saw the muse-um", "on Friday."]);
    assert_eq!(texts(&srt(&["the muse-\num"])), ["the muse-um"]);
    assert_cleans("Um, we saw the muse-\num on Friday.\n", "We saw the muse-\num on Friday.\n");
    assert_cleans("It is a uh well-\nknown well-known song.\n", "It is a\nwell-known song.\n");
    assert_cleans(&srt(&["Um, the muse-\num"]), &srt(&["The muse-\num"]));
}

#[test]
fn parts_and_shards_keep_paragraphs_whole() {
    let paragraph = "I do not think that on Friday we\nwe can go there, or on any other\nday.\n\n";
    let (text, options) = (paragraph.repeat(15_000), ReadOptions::default());
    let parts: Vec<_> = Parts::new(text.as_bytes(), "big", &options).flatten().collect();
    assert!(parts.len() > 1 && parts.iter().all(|part| part.utterances().len() % 4 == 0));

    let shard = |k| {
        let shard: Shard = format!("{k}/7").parse().unwrap();
        read(paragraph.repeat(3)).into_shard(shard).unwrap().map(cleaned).unwrap_or_default()
    };
    assert_eq!((1..=7).flat_map(shard).collect::<Vec<_>>(), cleaned(read(paragraph.repeat(3))));
}

#[test]
fn a_meetings_participants_may_have_any_name() {
    let names = ["Bo Li", "Ruiz, Ana", "jsmith", "an an", "Um, Jiwon", "Ana's iPhone"];
    let lines = names.map(|name| format!("{name}: Um, yes."));
    assert_eq!(speakers(&read(lines.join("\n"))), names);
    assert_eq!(speakers(&read(srt(&lines.each_ref().map(String::as_str)))), names);
    assert_eq!(speakers(&read("Um, here is the thing: no.\nWe need this: time.")), ["?", "?"]);
}

#[test]
fn webvtt_has_rubies_entities_and_voices() {
    let vtt = |text| format!("WEBVTT\n\n00:01.000 --> 00:02.000\n{text}\n\nNOTE end\n");
    assert_eq!(speakers(&read(vtt("<v Ana>So we</v> <v Bo>We left.</v>"))), ["Ana", "Bo"]);
    assert_cleans(&vtt("<v Ana>So</v> <v Bo>Um.</v>"), &vtt("<v Ana>So</v> "));
    assert_cleans(&vtt("&lrm;Um, it&rsquo;s it’s fine"), &vtt("&lrm;It’s fine"));
    assert_cleans(
        &vtt(
            "<ruby>今<rt>いま</rt></ruby><ruby>今<rt>いま</rt></ruby>は<ruby>絵<rt>え</rt></ruby>です",
        ),
        &vtt("<ruby>今<rt>いま</rt></ruby>は<ruby>絵<rt>え</rt></ruby>です"),
    );
}

#[test]
fn no_empty_tag_is_left() {
    assert_cleans(&srt(&["<i><b>Um,</b></i> the <u>uh door</u>"]), &srt(&["The <u>door</u>"]));
}

#[test]
fn a_sentence_whose_words_light_up_is_cleaned_alike_in_each_cue() {
    assert_cleans(
        &srt(&[
            "<u>Um,</u> go go on",
            "Um, <u>go</u> go on",
            "Um, go go on",
            "Um, go <u>go</u> on",
        ]),
        &srt(&["Go on", "Go on", "Go on", "<u>Go</u> on"]),
    );
}
