//! The formats that are read, and telling them apart.

use std::path::Path;

use crate::error::Fault;
use crate::read::recogniser::fields::{Field, Role};
use crate::source::{lines, number};
use crate::{ReadOptions, foreign, json, read};

/// A format that transcripts are read from, and written back to when cleaned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One utterance a line, with or without a speaker's label.
    Text,
    /// Yodomi's own JSON lines.
    Jsonl,
    /// Kaldi's `text`: an ID and an utterance on each line.
    Kaldi,
    /// A speech recogniser's JSON, as one value or a line at a time.
    Json,
    /// A Lhotse manifest of supervisions or cuts.
    Lhotse,
    /// A table with commas, semicolons or bars between its cells.
    Csv,
    /// A table with tabs between its cells.
    Tsv,
    /// Advanced SubStation Alpha subtitles, or SSA.
    Ass,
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
const NAMES: [(Format, &[&str]); 17] = [
    (Format::Text, &["text", "txt"]),
    (Format::Jsonl, &["jsonl"]),
    (Format::Kaldi, &["kaldi"]),
    (
        Format::Json,
        &[
            "json",
            "whisper",
            "whisperx",
            "deepgram",
            "assemblyai",
            "amazon",
            "rev",
            "google",
            "azure",
            "speechmatics",
            "elevenlabs",
            "vosk",
            "nemo",
            "transformers",
        ],
    ),
    (Format::Lhotse, &["lhotse"]),
    (Format::Csv, &["csv"]),
    (Format::Tsv, &["tsv", "tab"]),
    (Format::Srt, &["srt"]),
    (Format::Vtt, &["vtt", "webvtt"]),
    (Format::Ass, &["ass", "ssa"]),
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
        use Format::{Chat, Csv, Jsonl, Kaldi, Text, Tsv};
        !matches!(self, Text | Jsonl | Kaldi | Chat | Csv | Tsv)
    }

    /// The format of a file that begins with `text`: by its content, else by its name.
    /// Plain text is what is left when it is no other, and none that is refused.
    pub(crate) fn detect(text: &str, name: &str, options: &ReadOptions) -> Result<Format, Fault> {
        if let Some(format) = options.format.or_else(|| Self::by_signature(text, name)) {
            return Ok(format);
        }
        if let Some(refusal) = foreign::by_content(text.as_bytes()) {
            return Err(Fault::new(refusal));
        }
        let named = Self::by_extension(name).filter(|&format| format != Format::Text);
        let format = named.or_else(|| Self::by_lines(text, name, !options.columns.is_empty()));
        match (format, foreign::by_name(name)) {
            (None, Some(refusal)) => Err(Fault::new(refusal)),
            (format, _) => Ok(format.unwrap_or(Format::Text)),
        }
    }

    fn by_extension(name: &str) -> Option<Format> {
        extension(Path::new(name))?.parse().ok()
    }

    /// The format that the first characters of `text` announce.
    fn by_signature(text: &str, name: &str) -> Option<Format> {
        let text = text.trim_start();
        let first = lines(text).next().unwrap_or_default();
        let head = &text[..text.floor_char_boundary(1024)];
        let is_json = text
            .trim_start_matches('[')
            .trim_start()
            .strip_prefix('{')
            .is_some_and(|rest| rest.trim_start().starts_with('"'));
        Some(if first.contains("\"ooTextFile") || first.starts_with("ooBinaryFile") {
            Format::TextGrid
        } else if first.starts_with("WEBVTT") {
            Format::Vtt
        } else if first.starts_with('<') && head.contains("<ANNOTATION_DOCUMENT") {
            Format::Elan
        } else if first.starts_with('@') && lines(head).any(|line| line.trim() == "@Begin") {
            Format::Chat
        } else if read::trn::begins(text) {
            Format::Trn
        } else if read::ass::begins(text) {
            Format::Ass
        } else if is_json {
            Format::of_json(text, Self::by_extension(name))
        } else {
            return None;
        })
    }

    /// The format that the first lines of `text` fit.
    fn by_lines(text: &str, name: &str, has_columns: bool) -> Option<Format> {
        if read::subtitles::begins(text) {
            Some(Format::Srt)
        } else if read::rttm::begins(text.trim_start()) {
            Some(Format::Rttm)
        } else if has_times_at(text, 2) && !has_columns {
            Some(Format::Ctm)
        } else if has_times_at(text, 3) && !has_columns {
            Some(Format::Stm)
        } else {
            let kaldi = || read::kaldi::begins(text, name).then_some(Format::Kaldi);
            read::table::format_of(text, has_columns).or_else(kaldi)
        }
    }

    fn of_json(text: &str, by_name: Option<Format>) -> Format {
        const SAMPLE: usize = 16;
        let keys = json::first_keys(text.trim_start_matches('['), is_recognisers);
        let has = |any: &[&str]| keys.iter().any(|key| any.contains(&key.as_str()));
        // A recogniser's first lines may be those of a silence.
        let later_keys =
            || lines(text).take(SAMPLE).flat_map(|line| json::first_keys(line, is_recognisers));
        if has(&["id"]) && has(&["recording_id", "supervisions", "tracks", "sources"]) {
            Format::Lhotse
        } else if text.starts_with('[') {
            Format::Json
        } else if has(&["disfluencies"]) {
            Format::Jsonl
        } else if keys.iter().cloned().chain(later_keys()).any(|key| is_recognisers(&key)) {
            Format::Json
        } else if has(&["text"]) || by_name == Some(Format::Jsonl) && keys.is_empty() {
            Format::Jsonl
        } else {
            Format::Json
        }
    }
}

/// Whether a key beside `text` shows that a recogniser wrote the object, and not Yodomi or its user.
fn is_recognisers(key: &str) -> bool {
    let roles = [Role::Words, Role::Phrases, Role::Parts, Role::Alternatives, Role::Sign];
    Field::named(key).is_any(&roles) && !["tokens", "nbest"].contains(&key)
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
