//! Kaldi's `text`: an utterance's ID, then its words.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::escape::Escape;
use crate::layout::{Excerpt, Reading};
use crate::source::lines;

pub(super) fn read(source: &str) -> Reading {
    let mut reading = Reading::default();
    for (id, text) in rows(source) {
        reading.push(Excerpt::of(source, text, Escape::None)).id = id.to_owned();
    }
    reading
}

fn rows(source: &str) -> impl Iterator<Item = (&str, &str)> {
    lines(source).map(str::trim).filter(|line| !line.is_empty()).map(|line| {
        let (id, text) = line.split_at(line.find(char::is_whitespace).unwrap_or(line.len()));
        (id, text.trim_start())
    })
}

/// Whether the file `name`, which begins with `text`, is in a data directory or has an ID on each line.
pub(crate) fn begins(text: &str, name: &str) -> bool {
    const SAMPLE: usize = 20;
    let is_named = Path::new(name).ends_with("text");
    if is_named && Path::new(name).with_file_name("utt2spk").exists() {
        return true;
    }
    let ids: Vec<_> = rows(text).take(SAMPLE).map(|(id, _)| id).collect();
    let is_evident = match ids[..] {
        [] => false,
        // One "COVID-19" or "555-1234" is a word.
        [only] => {
            is_named
                || only.contains(char::is_alphabetic)
                    && only.bytes().filter(u8::is_ascii_digit).count() > 3
        }
        _ => ids.iter().collect::<FxHashSet<_>>().len() == ids.len(),
    };
    is_evident && ids.iter().all(|id| is_id(id))
}

/// Whether a word is like `utt1`, `sw02001-A_000098` or `1272-128104-0000`.
fn is_id(word: &str) -> bool {
    let is_coded = word.contains(['-', '_'])
        || word.starts_with(char::is_alphabetic) && word.ends_with(char::is_numeric)
        || word.starts_with("00");
    word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
        && word.ends_with(char::is_alphanumeric)
        && word.contains(char::is_numeric)
        && is_coded
        && !(word.starts_with("SPEAKER_") && word.len() == "SPEAKER_00".len())
}
