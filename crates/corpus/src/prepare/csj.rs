//! The Corpus of Spontaneous Japanese, in any of its layouts.

use std::collections::BTreeMap;
use std::path::Path;

use yodomi_formats::Encoding;
use yodomi_transcript::Utterance;
use yodomi_transcript::csj::{self, Segment};

use super::{Files, Prepared};
use crate::files::read_encoded;
use crate::{Audio, AudioSource, Error, Result};

const EVALUATION: [(&str, &str); 3] = [
    (
        "eval1",
        "A01M0097 A01M0110 A01M0137 A03M0106 A03M0112 A03M0156 A04M0051 A04M0121 A04M0123 A05M0011",
    ),
    (
        "eval2",
        "A01F0001 A01F0034 A01F0063 A01M0056 A01M0141 A02M0012 A03F0072 A03M0016 A06F0135 A06M0064",
    ),
    (
        "eval3",
        "S00F0019 S00F0066 S00F0148 S00F0152 S00M0008 S00M0070 S00M0079 S00M0112 S00M0213 S01F0105",
    ),
];
/// These share a speaker with A01M0056.
const EXCLUDED: &str = "D01M0019 D02M0028 D03M0017 D04M0056 R00M0187 S05M0613";
/// CSJ has no development set. The recordings whose number ends like this make ours.
const DEV_ENDING: &str = "50";

// Kaldi's limits on joining segments into an utterance.
const LONGEST_GAP_SECONDS: f64 = 0.5;
const FULL_UTTERANCE_SECONDS: f64 = 10.0;
/// Stands for redacted speech.
const MASK: char = '×';

/// Prepares `train`, `dev`, `eval1`, `eval2` and `eval3` from the TRN files under `source`, or from
/// the SDB file of a recording that has none. WAV files are used if they are there or under `extras`.
///
/// # Errors
/// When a folder cannot be listed or holds no transcripts.
pub fn prepare(
    source: &Path,
    extras: &[&Path],
    encoding: Option<&'static Encoding>,
) -> Result<Prepared> {
    let files = Files::under([source].into_iter().chain(extras.iter().copied()))?;
    let transcripts = files.with_suffix(".sdb").chain(files.with_suffix(".trn"));
    let transcripts: BTreeMap<_, _> = transcripts.filter(|(name, _)| is_recording(name)).collect();
    if transcripts.is_empty() {
        return Err(Error::content(
            source,
            "found no files like A01F0055.trn or A01F0055.sdb in it",
        ));
    }
    Ok(Prepared::collect(&Vec::from_iter(transcripts), |&(name, path), prepared| {
        let name = name.to_uppercase();
        let Some(set) = set_of(&name) else {
            prepared.note("recordings excluded for sharing a speaker with eval2", 1);
            return Ok(());
        };
        let text = read_encoded(path, encoding)?;
        let is_sdb = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("sdb"));
        let in_file = |error: csj::CsjError| Error::line(path, error.line, error.cause);
        let segments = if is_sdb { csj::sdb_segments(&text) } else { csj::trn_segments(&text) };
        let segments = join_neighbours(&text, segments.map_err(in_file)?);
        if segments.is_empty() {
            return Err(Error::content(path, "it has no segments"));
        }
        let is_dialogue = name.starts_with('D') || segments.iter().any(|s| s.channel == 'R');
        for (spoken, segment) in
            csj::read_tags(&text, &segments).map_err(in_file)?.into_iter().zip(&segments)
        {
            prepared.note("unknown tags, whose text is kept", spoken.unknown_tags);
            prepared.note(
                "disfluencies left out for having no text, such as (D (?))",
                spoken.textless_tags,
            );
            let is_masked = spoken.utterance.text.contains(MASK);
            prepared.note("segments dropped as redacted", usize::from(is_masked));
            if is_masked || spoken.utterance.tokens.is_empty() {
                continue;
            }
            let recording =
                if is_dialogue { format!("{name}-{}", segment.channel) } else { name.clone() };
            let data = prepared.set(set);
            let own_file = files.get(&format!("{recording}.wav")).map(|path| (path, None));
            let channel = Some(usize::from(segment.channel == 'R'));
            let shared_file = || Some((files.get(&format!("{name}.wav"))?, channel));
            if let Some((path, channel)) = own_file.or_else(shared_file) {
                let audio = Audio { source: AudioSource::File(path.into()), channel };
                data.audio.insert(recording.clone(), audio);
            }
            let [start, end] = [segment.time.start, segment.time.end].map(|t| (t * 1e3).round());
            data.utterances.push(Utterance {
                id: format!("{recording}_{start:07}_{end:07}"),
                speaker: Some(recording.clone()),
                recording: Some(recording),
                ..spoken.utterance
            });
        }
        Ok(())
    }))
}

fn is_recording(name: &str) -> bool {
    matches!(name.as_bytes(), [b'a' | b's' | b'd' | b'r' | b'm', _, _, b'm' | b'f', _, _, _, _])
}

fn set_of(recording: &str) -> Option<&'static str> {
    match EVALUATION.iter().find(|(_, recordings)| recordings.contains(recording)) {
        Some((set, _)) => Some(set),
        None if EXCLUDED.contains(recording) => None,
        None if recording.ends_with(DEV_ENDING) => Some("dev"),
        None => Some("train"),
    }
}

/// Joins each channel's segments across short pauses. A redacted one stays alone, to be dropped.
fn join_neighbours(text: &str, mut segments: Vec<Segment>) -> Vec<Segment> {
    let is_masked = |s: &Segment| s.parts.iter().any(|part| text[part.clone()].contains(MASK));
    segments.sort_by_key(|segment| segment.channel);
    segments.dedup_by(|next, last| {
        let joins = last.channel == next.channel
            && (0.0..=LONGEST_GAP_SECONDS).contains(&(next.time.start - last.time.end))
            && last.time.end - last.time.start <= FULL_UTTERANCE_SECONDS
            && !is_masked(last)
            && !is_masked(next);
        if joins {
            last.time.end = next.time.end;
            last.parts.append(&mut next.parts);
        }
        joins
    });
    segments
}
