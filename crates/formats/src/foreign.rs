//! Formats that are not read. Taken for plain text, their markup would be cleaned as speech.

use std::path::Path;

use crate::format::extension;

/// A format, its extensions, and what its files begin with, in lower case.
const FOREIGN: &[(&str, &str, &[&str])] = &[
    ("TTML", "ttml dfxp itt", &["<tt ", "<tt>", "<tt:tt"]),
    ("SAMI", "smi sami", &["<sami"]),
    ("a Transcriber file", "trs", &["<trans ", "<trans>", "<!doctype trans"]),
    (
        "HTML",
        "html htm xhtml",
        &[
            "<!doctype html",
            "<html",
            "<head",
            "<body",
            "<meta ",
            "<title>",
            "<div",
            "<p>",
            "<p ",
            "<table",
            "<h1",
            "<h2",
            "<ul>",
            "<span ",
            "<section",
            "<article",
        ],
    ),
    ("XML", "xml exb tei srv3", &["<?xml", "<!doctype", "<tei", "<transcript", "<timedtext"]),
    ("RTF", "rtf", &["{\\rtf"]),
    ("PDF", "pdf", &["%pdf-"]),
    ("LaTeX", "tex", &["\\documentclass"]),
    ("YAML", "yaml yml", &["%yaml"]),
    ("a Scenarist caption file", "scc", &["scenarist_scc"]),
    ("a MicroDVD or SubViewer file", "sub", &["{0}{", "{1}{", "[information]"]),
    ("an EBU or Spruce subtitle file", "stl", &[]),
    ("a word processor's document", "doc docx odt pages", &[]),
    ("a spreadsheet", "xls xlsx ods numbers", &[]),
    ("a ZIP archive, as Word and Excel write", "zip", &["pk\u{3}\u{4}"]),
];

/// Why a file that begins with `head` is refused, if that says so.
pub(crate) fn by_content(head: &[u8]) -> Option<String> {
    let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start();
    let begins = |start: &&str| {
        head.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()))
    };
    FOREIGN
        .iter()
        .find(|(.., starts)| starts.iter().any(begins))
        .map(|(format, ..)| refusal(format))
}

/// The same, if its name says so.
pub(crate) fn by_name(name: &str) -> Option<String> {
    let extension = extension(Path::new(name))?;
    let has_extension =
        |all: &str| all.split(' ').any(|known| known.eq_ignore_ascii_case(extension));
    FOREIGN.iter().find(|(_, all, _)| has_extension(all)).map(|(format, ..)| refusal(format))
}

fn refusal(format: &str) -> String {
    format!("this is {format}, which Yodomi does not read; save it as plain text, SubRip or CSV")
}
