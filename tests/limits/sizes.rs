//! Long lines, large files and deep nesting.

use std::io::Write;

use flate2::write::GzEncoder;
use serde_json::json;

use crate::{Folder, many};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

#[test]
fn a_line_of_a_million_words_is_cleaned() {
    let line = "a b c d e f g h i ";
    let folder = Folder::with("a.txt", format!("um {line}").repeat(100_000));
    assert!(folder.clean("a.txt") == line.repeat(100_000));
}

#[test]
fn a_line_without_end_is_refused() {
    let folder = Folder::with("a.txt", "one\ntwo");
    folder.lengthen("a.txt", 1 << 32);
    folder.refuses("stats a.txt", "a.txt: line 2: it is longer than 128 MiB");
}

#[test]
fn a_file_too_large_to_hold_is_refused() {
    let folder = Folder::with("a.ctm", "talk A 0.0 0.5 word\n".repeat(70_000));
    folder.lengthen("a.ctm", 1 << 32);
    folder.refuses("stats a.ctm", "larger than 1 GiB");
}

#[test]
fn a_gzip_bomb_is_refused() {
    let folder = Folder::with("a.txt.gz", gzip(&[b'\n'; 1 << 20]).repeat(4000));
    folder.refuses("stats a.txt.gz", "one megabyte of it expands to 256 or more");
}

#[test]
fn a_gzip_file_with_nothing_to_remove_comes_back_as_it_was() {
    let (bytes, name) = (gzip(b"we went\n"), "a.txt");
    let folder = Folder::with(name, &bytes);
    folder.clean("a.txt --in-place");
    assert_eq!(std::fs::read(folder.0.path().join(name)).unwrap(), bytes);
}

#[test]
fn deep_json_and_xml_need_no_stack() {
    let deep = "[".repeat(200_000) + &"]".repeat(200_000);
    let folder =
        Folder::with("a.json", format!(r#"{{"segments": [{{"text": "um go"}}], "x": {deep}}}"#));
    assert!(folder.clean("a.json").contains(r#""go""#));
    folder.write("a.jsonl", format!(r#"{{"text": "um go", "x": {deep}}}"#));
    assert!(folder.clean("a.jsonl").contains(r#""go""#));
    folder.write("a.json", &deep);
    folder.refuses("stats a.json", "found no words");

    let deep = "<a>".repeat(50_000) + &"</a>".repeat(50_000);
    folder.write("a.eaf", format!("<ANNOTATION_DOCUMENT>{deep}</ANNOTATION_DOCUMENT>"));
    folder.clean("a.eaf");
    for name in ["meetings.xml", "ES2008a.A.words.xml", "ES2008a.A.disfluency.xml"] {
        folder.write(name, &deep);
    }
    folder.refuses("prepare ami . out", "nest more than 64 deep");
}

#[test]
fn deep_disfluencies_are_refused() {
    let count = 3000;
    let span = json!({"kind": "reparandum", "chars": [0, 2 * count]});
    let rttm = |i| format!("LEXEME r 1 {i} 1 go lex A <NA>\nEDIT r 1 0 9999 <NA> other A <NA>\n");
    for (name, text) in [
        (
            "a.jsonl",
            json!({"text": "a ".repeat(count), "disfluencies": vec![span; count]}).to_string(),
        ),
        ("a.cha", format!("@Begin\n*A:\t{}{}.\n", "<a ".repeat(count), "> [/] ".repeat(count))),
        ("a.rttm", many(count, rttm)),
    ] {
        Folder::with(name, text).refuses(&format!("tag {name}"), "nest more than 256 deep");
    }
    let folder = Folder::with("a.trn", format!("0001 0-1 L:{}", "(F ".repeat(count)));
    folder.refuses("tag a.trn", "nest more than 64 deep");
    folder.write("text", "u a\n");
    folder.write("annotations", format!("u {}", "[ ".repeat(count)));
    folder.refuses("data validate .", "nest more than 256 deep");
    let cuts = r#"{"id":"c","tracks":["#.repeat(100) + &"]}".repeat(100);
    Folder::with("a.json", cuts).refuses("stats a.json", "nested more than 32 deep");
}

#[test]
fn too_many_copies_or_attributes_are_refused() {
    let copies = json!({"alternatives": vec![json!({"text": "um go"}); 300]});
    Folder::with("a.json", copies.to_string()).refuses("stats a.json", "more than 256 copies");
    let element = format!("<ANNOTATION_DOCUMENT {}>", many(100, |i| format!("a{i}='' ")));
    Folder::with("a.eaf", element).refuses("stats a.eaf", "more than 64 attributes");
}
