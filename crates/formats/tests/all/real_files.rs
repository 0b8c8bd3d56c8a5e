//! Files that other tools wrote, from the folder that `YODOMI_SHARED` names.

use std::path::{Path, PathBuf};

use yodomi_clean::CleanOptions;
use yodomi_formats::{Document, Format, ReadOptions};
use yodomi_transcript::{Disfluency, Kind, normal_form};

fn transcripts() -> Vec<PathBuf> {
    let default = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
    let root = std::env::var_os("YODOMI_SHARED").map_or(default, PathBuf::from).join("formats");
    if !root.exists() {
        eprintln!("skipped: there is no {}", root.display());
        return Vec::new();
    }
    let folders = ["asr-json", "chat", "eaf", "lhotse", "nist", "subtitles", "textgrid"];
    let files = folders.iter().flat_map(|folder| root.join(folder).read_dir().unwrap());
    let wordless = [".wav", "recordings.jsonl.gz", "ES2014c.rttm", "bobby_phones_elan.TextGrid"];
    let has_words =
        |path: &PathBuf| !wordless.iter().any(|end| path.to_string_lossy().ends_with(end));
    files.map(|entry| entry.unwrap().path()).filter(has_words).collect()
}

/// The letters and digits of all the tokens that `is_wanted`, without length marks.
fn letters(document: &Document, is_wanted: impl Fn(usize) -> bool) -> String {
    let words =
        document.utterances().iter().flat_map(|u| (0..u.tokens.len()).map(|index| u.word(index)));
    // CHAT's repeated sounds go together, and with their word.
    let is_code = |word: &str| document.format() == Some(Format::Chat) && word.ends_with('-');
    let wanted = words.enumerate().filter(|&(index, word)| is_wanted(index) && !is_code(word));
    wanted
        .map(|(_, word)| normal_form(word))
        .collect::<String>()
        .replace(|c: char| !c.is_alphanumeric() || c == 'ー', "")
}

#[test]
fn each_comes_back_whole_or_without_exactly_the_chosen_words() {
    for path in transcripts() {
        let (name, bytes) = (path.display(), std::fs::read(&path).unwrap());
        let mut document = Document::read(&path, &ReadOptions::default()).unwrap();
        assert!(
            document.format() != Some(Format::Text) && !letters(&document, |_| true).is_empty(),
            "{name}"
        );
        document.utterances_mut().iter_mut().for_each(|utterance| utterance.disfluencies.clear());
        assert!(document.clean(&CleanOptions::default()).to_bytes().unwrap() == bytes, "{name}");

        let goes = |index: usize| index % 7 < 2;
        let mut indices = 0..;
        for utterance in document.utterances_mut() {
            let chosen = utterance.tokens.iter().filter(|_| indices.next().is_some_and(goes));
            utterance.disfluencies =
                chosen.map(|token| Disfluency::new(Kind::Filler, token.bytes.clone())).collect();
        }
        let cleaning = document.clean(&CleanOptions::default());
        let again = Document::from_bytes(
            &cleaning.to_bytes().unwrap(),
            document.name(),
            &ReadOptions::default(),
        )
        .unwrap();
        let [mut left, mut expected] =
            [letters(&again, |_| true), letters(&document, |index| !goes(index))]
                .map(String::into_bytes);
        // New pauses can regroup interleaved speakers.
        left.sort_unstable();
        expected.sort_unstable();
        assert!(left == expected || !cleaning.refused().is_empty(), "{name}");
    }
}
