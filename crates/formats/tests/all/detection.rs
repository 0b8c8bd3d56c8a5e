//! A format is recognised or refused, and plain text is what is left.

use yodomi_formats::{Document, Format, ReadOptions};

use crate::{read, refusal, sample};

#[test]
fn formats_are_known_without_their_names() {
    for (bytes, format) in [
        (sample("table.csv"), Format::Csv),
        (sample("whisper.tsv"), Format::Tsv),
        (sample("cues.ass"), Format::Ass),
        (sample("kaldi-text"), Format::Kaldi),
        (sample("nemo_manifest.json"), Format::Json),
        (b"1272-128104-0000 UM SO\n1272-128104-0001 YES".into(), Format::Kaldi),
        (b"0.5\t2.0\tum so\n".into(), Format::Tsv),
        (b"1,Ana,um so we left\n2,Bo,yes".into(), Format::Csv),
        (b"{\"text\": \"\"}\n{\"text\": \"a\", \"result\": []}".into(), Format::Json),
        (br#"{"text": "a", "source": "mine"}"#.into(), Format::Jsonl),
    ] {
        assert_eq!(read(&bytes).format(), Some(format), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn prose_is_plain_text() {
    for text in [
        "Text, call, or write to us.\nYes, um, do.",
        "Speech, um, is hard\nTime, uh, flies",
        "Transcript\n\nUm, hello, Ana.\nUh, hello, Bo.",
        "Transcript\n\num,hello\nuh,hello",
        "1,000 people came\n2,000 people left",
        "1, 2, 3, go\n4, 5, 6, stop",
        "uh,um,so\nwell,uh,no",
        "えーと,駅です\nあの,右です",
        "Ana:\tUm, yes.\nBo:\tUh, no.",
        "\tUm, yes.\n\tUh, no.",
        "1.\tUm, yes.\n2.\tUh, no.",
        "COVID-19 is, um, over",
        "555-1234 uh 555-1243",
        "3rd time\n4th time",
        "<noise> um yes\n<uh> no",
        "[UM] so %HESITATION yes",
        "Dialogue: um, what is it?",
        "Format: um, start, end, text and more",
    ] {
        assert_eq!(read(text).format(), Some(Format::Text), "{text}");
    }
}

#[test]
fn other_formats_are_refused_by_name() {
    for (name, bytes, format) in [
        ("a", sample("page.html"), "HTML"),
        ("a.txt", b"\xef\xbb\xbf\r\n<!DOCTYPE HTML>".into(), "HTML"),
        ("a.HTM", b"Um, <b>so</b>".into(), "HTML"),
        ("a", br"{\rtf1\ansi Um, so}".into(), "RTF"),
        ("a", b"<?xml version=\"1.0\"?>\n<a>um</a>".into(), "XML"),
        ("a", b"%PDF-1.4\n\xe2\xe3\0".into(), "PDF"),
        ("a.docx", b"PK\x03\x04\0\0".into(), "a word processor's document"),
    ] {
        let message = refusal(name, bytes);
        assert!(message.contains(&format!("this is {format},")), "{message}");
    }
    let as_text = ReadOptions { format: Some(Format::Text), ..ReadOptions::default() };
    assert!(Document::from_bytes(&sample("page.html"), "page.html", &as_text).is_ok());
}
