//! CTM: `recording channel start duration word [confidence]`.

use super::rows;
use super::words::{Word, read_interleaved};
use crate::error::Fault;
use crate::layout::Reading;
use crate::source::{fault_at, interval, seconds, whole_line};

pub(super) fn read(source: &str) -> Result<Reading, Fault> {
    let (mut words, mut entries) = (Vec::new(), Vec::new());
    let mut in_alternatives = false;
    for row in rows(source) {
        let mut fields = row.split_whitespace();
        let [Some(recording), Some(channel), Some(start), Some(duration), Some(text)] =
            std::array::from_fn(|_| fields.next())
        else {
            let cause = "a CTM line needs a recording, channel, start, duration and word";
            return Err(fault_at(source, row, cause));
        };
        // Alternative readings of one stretch would look like repairs.
        if text.starts_with("<ALT") || in_alternatives {
            in_alternatives = text != "<ALT_END>";
            continue;
        }
        let start = seconds(source, start)?;
        let time = Some(interval(start, start + seconds(source, duration)?));
        let (speaker, recording) = split_speaker(recording).unwrap_or((channel, recording));
        let word = Word {
            is_attached: false,
            raw: without_tags(text),
            time,
            speaker: Some(speaker),
            recording: Some(recording),
        };
        if !word.is_silence() {
            words.push(word);
            entries.push(whole_line(source, row));
        }
    }
    let mut reading = read_interleaved(source, words);
    entries.into_iter().for_each(|line| reading.entry(line));
    Ok(reading)
}

/// Gecko names its recordings `speaker_00012_audio`, with the number of the turn.
fn split_speaker(recording: &str) -> Option<(&str, &str)> {
    let (speaker, turn) = recording.strip_suffix("_audio")?.rsplit_once('_')?;
    (turn.len() == 5 && turn.bytes().all(|b| b.is_ascii_digit())).then_some((speaker, "audio"))
}

/// sclite allows `word;tag;tag`, and `\;` inside the word.
fn without_tags(word: &str) -> &str {
    let starts_tag = |&at: &usize| at + 1 < word.len() && !word[..at].ends_with('\\');
    &word[..word.match_indices(';').map(|(at, _)| at).find(starts_tag).unwrap_or(word.len())]
}
