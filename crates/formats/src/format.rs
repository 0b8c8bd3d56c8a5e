//! The formats that are read, and telling them apart.

use std::path::Path;

use crate::source::{lines, number};
use crate::{json, read};

/// A format that transcripts are read from, and written back to when cleaned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One utterance a line, with or without a speaker's label.
    Text,
    /// Yodomi's own JSON lines.
    Jsonl,
    /// Kaldi's `text`: an ID and an utterance on each line.
    Kaldi,
    /// The JSON of Whisper and its relatives, Deepgram, AssemblyAI, Amazon or Rev.
    Json,
    /// A Lhotse manifest of supervisions or cuts.
    Lhotse,
    /// SubRip subtitles.
    Srt,
    /// WebVTT subtitles.
    Vtt,
    /// NIST's timed words.
    Ctm,
    /// NIST's timed segments.
    Stm,
    /// NIST's rich transcription.
    Rttm,
    /// Praat's TextGrid, long or short.
    TextGrid,
    /// ELAN's annotation format.
    Elan,
    /// TalkBank's CHAT.
    Chat,
    /// A transcript of the Corpus of Spontaneous Japanese.
    Trn,
}

/// Each format with its name, which is followed by other names and extensions.
const NAMES: [(Format, &[&str]); 14] = [
    (Format::Text, &["text", "txt"]),
    (Format::Jsonl, &["jsonl"]),
    (Format::Kaldi, &["kaldi"]),
    (Format::Json, &["json", "whisper", "whisperx", "deepgram", "assemblyai", "amazon", "rev"]),
    (Format::Lhotse, &["lhotse"]),
    (Format::Srt, &["srt"]),
    (Format::Vtt, &["vtt", "webvtt"]),
    (Format::Ctm, &["ctm"]),
    (Format::Stm, &["stm"]),
    (Format::Rttm, &["rttm"]),
    (Format::TextGrid, &["textgrid"]),
    (Format::Elan, &["elan", "eaf"]),
    (Format::Chat, &["chat", "cha"]),
    (Format::Trn, &["csj"]),
];

impl Format {
    /// Whether its utterances are fragments of running speech (cues, segments, words between
    /// pauses), so that a repair can cross from one to the next, rather than independent lines.
    pub fn is_running(self) -> bool {
        !matches!(self, Format::Text | Format::Jsonl | Format::Kaldi | Format::Chat)
    }

    /// The format of a file that begins with `text`: by its content, else by its name.
    pub(crate) fn detect(text: &str, name: &str) -> Format {
        let text = text.trim_start();
        let first = lines(text).next().unwrap_or_default();
        let by_name = extension(Path::new(name)).and_then(|extension| extension.parse().ok());
        let head = &text[..text.floor_char_boundary(1024)];
        let is_json = text
            .trim_start_matches('[')
            .trim_start()
            .strip_prefix('{')
            .is_some_and(|rest| rest.trim_start().starts_with('"'));
        if first.contains("\"ooTextFile") || first.starts_with("ooBinaryFile") {
            Format::TextGrid
        } else if first.starts_with("WEBVTT") {
            Format::Vtt
        } else if first.starts_with('<') && head.contains("<ANNOTATION_DOCUMENT") {
            Format::Elan
        } else if first.starts_with('@') && lines(head).any(|line| line.trim() == "@Begin") {
            Format::Chat
        } else if read::trn::begins(text) {
            Format::Trn
        } else if is_json {
            Format::of_json(text, by_name)
        } else if let Some(format) = by_name.filter(|&format| format != Format::Text) {
            format
        } else if read::subtitles::begins(text) {
            Format::Srt
        } else if read::rttm::begins(text) {
            Format::Rttm
        } else if has_times_at(text, 2) {
            Format::Ctm
        } else if has_times_at(text, 3) {
            Format::Stm
        } else if Path::new(name).ends_with("text")
            && Path::new(name).with_file_name("utt2spk").exists()
        {
            Format::Kaldi
        } else {
            Format::Text
        }
    }

    fn of_json(text: &str, by_name: Option<Format>) -> Format {
        const LISTS: [&str; 6] =
            ["segments", "words", "chunks", "results", "monologues", "transcription"];
        let keys = json::first_keys(text.trim_start_matches('['), &LISTS);
        let has = |any: &[&str]| keys.iter().any(|key| any.contains(&key.as_str()));
        if has(&["id"]) && has(&["recording_id", "supervisions", "tracks", "sources"]) {
            Format::Lhotse
        } else if text.starts_with('[') || has(&LISTS) {
            Format::Json
        } else if has(&["text"]) || by_name == Some(Format::Jsonl) {
            Format::Jsonl
        } else {
            Format::Json
        }
    }
}

/// Whether the first rows all have two numbers from column `first` on, and some have decimals.
fn has_times_at(text: &str, first: usize) -> bool {
    let times = || read::rows(text).take(20).map(|row| row.split_whitespace().skip(first));
    times().all(|mut row| row.by_ref().take(2).filter_map(number).count() == 2)
        && times().any(|row| row.take(2).all(|time| time.contains('.')))
        && times().any(|row| row.count() > 2)
}

/// The extension of `path`, or the one before `.gz`.
pub(crate) fn extension(path: &Path) -> Option<&str> {
    match path.extension()?.to_str()? {
        "gz" => Path::new(path.file_stem()?).extension()?.to_str(),
        extension => Some(extension),
    }
}

/// Looks `name` up in a table of formats and their names.
pub(crate) fn by_name<T: Copy>(table: &[(T, &[&str])], name: &str) -> Result<T, String> {
    let is_named = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    table.iter().find(|(_, names)| is_named(names)).map(|&(format, _)| format).ok_or_else(|| {
        let known: Vec<_> = table.iter().map(|(_, names)| names[0]).collect();
        format!("unknown format \"{name}\"; the formats are {}", known.join(", "))
    })
}

impl std::str::FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        by_name(&NAMES, name)
    }
}
