use yodomi_formats::{Document, Output, PageAudio, ReadOptions, TokenAttention, Writer};

use crate::{chat, elan, labelled, read, textgrid, written};

const CTM: &str = "r A 0.0 0.5 um\nr A 0.5 0.5 we\nr A 1.0 0.5 we\nr A 1.5 0.5 go\n";

fn tagged(text: &str, output: Output) -> String {
    String::from_utf8(written(labelled(read(text)), output)).unwrap()
}

/// The labels of one tier of a TextGrid or ELAN file.
fn tier(file: &str, name: &str) -> String {
    let options = ReadOptions { tiers: vec![name.into()], ..ReadOptions::default() };
    let document = Document::from_bytes(file.as_bytes(), "sample", &options).unwrap();
    document.utterances().iter().map(|u| u.text.as_str()).collect::<Vec<_>>().join("|")
}

#[test]
fn json_counts_characters_and_reads_back() {
    let json = tagged("Ana: and é, um\n\n", Output::Jsonl);
    let first = r#"{"id":"1","speaker":"Ana","lang":"en","text":"and é, um","tokens":[{"text":"and","chars":[0,3]},{"text":"é","chars":[4,5]},{"text":"um","chars":[7,9]}],"disfluencies":[{"kind":"filler","text":"um","chars":[7,9],"p":0.9}]}"#;
    assert_eq!((json.lines().next(), json.lines().count()), (Some(first), 2));
    assert_eq!(written(read(&json), Output::Jsonl), json.as_bytes());
}

#[test]
fn line_outputs() {
    assert_eq!(
        tagged(CTM, Output::Conll),
        "# id = 1\num\tB-filler\nwe\tB-reparandum\nwe\tO\ngo\tO\n\n"
    );
    assert_eq!(
        tagged(CTM, Output::Audacity),
        "0.000000\t0.500000\tfiller: um\n0.500000\t1.000000\treparandum: we\n"
    );
    assert_eq!(tagged("um \x1b[2J", Output::Colour), "\x1b[33mum\x1b[0m  [2J\n");
    assert!(tagged(CTM, Output::Chat).contains("*SP1:\t&-um we [/] we go . \u{15}0_2000\u{15}\n"));
    assert_eq!(tagged(&tagged(CTM, Output::Rttm), Output::Conll), tagged(CTM, Output::Conll));
}

#[test]
fn tiers_are_only_added() {
    for (output, file) in [
        (Output::TextGrid, textgrid(&[("Ana", "um, we go")])),
        (Output::Elan, elan("um, we go", "um")),
    ] {
        assert_eq!(tier(&tagged(CTM, output), "A - disfluencies"), "filler: um|reparandum: we");
        let twice = tagged(&tagged(&file, output), output);
        assert_eq!(read(&twice).utterances(), read(&file).utterances());
        for name in ["Ana - disfluencies", "Ana - disfluencies 2"] {
            assert_eq!(tier(&twice, name), "filler: um");
        }
    }
}

#[test]
fn chat_marks_do_not_disturb_grammar_tiers() {
    assert_eq!(
        tagged(&chat("*CHI:\tum a [/] a go go .\n*CHI:\tum go .\n%mor:\tco v ."), Output::Chat),
        chat("*CHI:\t&-um a [/] a go [/] go .\n*CHI:\tum go .\n%mor:\tco v .\n%xdis:\tfiller: um"),
    );
}

#[test]
fn an_output_in_time_needs_times() {
    let error = Writer::new(Vec::new(), Output::Audacity).write(labelled(read("um"))).unwrap_err();
    assert_eq!(
        error.to_string(),
        "sample: this output needs times, and utterance 1 has none; give --audio"
    );
}

#[test]
fn text_stays_text_on_the_page() {
    let page =
        tagged(r#"{"id": "\"><i>", "speaker": "<i>", "text": "um </p><i> & go"}"#, Output::Html);
    assert!(!page.contains("<i>") && page.contains("&lt;/p&gt;&lt;i&gt; &amp; "));
    assert!(page.contains(r#"<span class="filler gone" title="filler, p = 0.90">um</span>"#));
}

#[test]
fn a_page_holds_its_sound_and_what_was_heard() {
    let (utterance, text) = ("1".into(), "</script>".into());
    let attention = vec![TokenAttention { utterance, text, start: 0.5, weights: vec![255] }];
    let mut page = Vec::new();
    let mut writer = Writer::new(&mut page, Output::Html);
    writer.set_audio(PageAudio { file: b"RIFF".into(), picture: vec![[0; 41]; 3], attention });
    writer.write(read("go")).unwrap();
    writer.finish().unwrap();

    let page = String::from_utf8(page).unwrap();
    assert!(page.contains(r#"src="data:audio/wav;base64,UklGRg==""#));
    let data = page.split_once(r#"type="application/json">"#).unwrap().1;
    let data: serde_json::Value =
        serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap();
    let attention = serde_json::json!([["1", "</script>", 0.5, "/w=="]]);
    assert_eq!(data, serde_json::json!({"attention": attention, "picture": "A".repeat(164)}));
}
