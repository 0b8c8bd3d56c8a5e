//! Hough and Schlangen's (2017) incremental recogniser output for Switchboard.

mod increments;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde_json::json;
use yodomi_transcript::{Interval, Utterance};

use self::increments::Side;
use super::draft::{Draft, Word, bare};
use super::swbd::set_of;
use super::{Files, Prepared};
use crate::files::write_text;
use crate::{DataDir, Error, Result};

/// The input of `yodomi stream` for each side, by its path under the prepared directory.
#[derive(Debug, Default)]
pub struct Streams(BTreeMap<PathBuf, String>);

impl Streams {
    fn add(&mut self, set: &str, speaker: &str, sent: impl Iterator<Item = (usize, Word)>) {
        let lines = sent.map(|(index, Word { text, time, .. })| {
            let mut line = json!({ "index": index, "speaker": speaker, "text": text });
            if let Some(Interval { start, end }) = time {
                [line["start"], line["end"]] =
                    [start, end].map(|at| json!((at * 1e3).round() / 1e3));
            }
            line
        });
        let lines = lines.chain([json!({ "flush": true, "speaker": speaker })]);
        let path = Path::new(set).join("stream").join(format!("{speaker}.jsonl"));
        self.0.insert(path, lines.map(|line| format!("{line}\n")).collect());
    }

    /// Writes the files.
    ///
    /// # Errors
    /// When one cannot be written.
    pub fn write(&self, directory: &Path) -> Result<()> {
        self.0.iter().try_for_each(|(path, lines)| {
            let path = directory.join(path);
            std::fs::create_dir_all(path.parent().unwrap_or(directory))
                .map_err(Error::io(&path))?;
            write_text(&path, lines)
        })
    }
}

/// Each set's recognised words, annotated transcripts, and transcribed words in a recogniser's form.
const SETS: [[&str; 3]; 2] =
    [["dev", "dev-reference", "dev-verbatim"], ["test", "test-reference", "test-verbatim"]];

/// Prepares `dev` and `test` from the `*_increco.text` files under `source`. `reference` is prepared
/// Switchboard; with it, the sides that it has get their transcripts and the others are left out.
///
/// # Errors
/// When `source` holds no such files, or `reference` cannot be read.
pub fn prepare(source: &Path, reference: Option<&Path>) -> Result<(Prepared, Streams)> {
    let (mut prepared, mut streams, mut sides) =
        (Prepared::default(), Streams::default(), Vec::new());
    for (_, path) in Files::under([source])?.ending_in("_increco.text", source)? {
        match increments::read(path) {
            Ok(more) => sides.extend(more),
            Err(error) => prepared.failures.push(error),
        }
    }
    for [set, annotated, verbatim] in SETS {
        let own: Vec<Side> =
            sides.extract_if(.., |side| set_of(side.conversation) == Some(set)).collect();
        let reference = reference.filter(|_| !own.is_empty());
        let truth = reference.map(|reference| DataDir::read(&reference.join(set))).transpose()?;
        let swapped =
            truth.as_ref().map(|truth| swapped_conversations(&own, truth)).unwrap_or_default();
        prepared.note("conversations with the callers the other way round", swapped.len());
        for side in own {
            let speaker = speaker_of(&side, swapped.contains(&side.conversation));
            if let Some(truth) = &truth {
                let utterances = transcript_of(&speaker, truth);
                if utterances.is_empty() {
                    prepared.note("sides left out, as the reference lacks them", 1);
                    continue;
                }
                prepared.set(annotated).utterances.extend(utterances.iter().copied().cloned());
                let words = spoken_words(&utterances);
                streams.add(verbatim, &speaker, words.iter().cloned().enumerate());
                add_side(prepared.set(verbatim), &speaker, words);
            }
            streams.add(set, &speaker, side.sent.into_iter());
            add_side(prepared.set(set), &speaker, side.words);
        }
    }
    prepared.note("sides left out of the standard split", sides.len());
    Ok((prepared, streams))
}

/// Adds a speaker's words as one unlabelled utterance.
fn add_side(data: &mut DataDir, speaker: &str, words: Vec<Word>) {
    data.annotated = false;
    let time = words.iter().filter_map(|word| word.time).reduce(Interval::union);
    if let Some(utterance) = (Draft { words, spans: Vec::new() }).add_to(data, speaker.into()) {
        (utterance.speaker, utterance.recording) = (Some(speaker.into()), Some(speaker.into()));
        utterance.time = time;
    }
}

fn spoken_words(utterances: &[&Utterance]) -> Vec<Word> {
    let words = utterances.iter().flat_map(|utterance| {
        let tokens = utterance.tokens.iter().enumerate();
        tokens.map(|(at, token)| Word { time: token.time, ..Word::new(bare(utterance.word(at))) })
    });
    words.collect()
}

fn speaker_of(side: &Side, is_swapped: bool) -> String {
    let caller = if (side.caller == 'A') != is_swapped { 'A' } else { 'B' };
    format!("sw{}-{caller}", side.conversation)
}

fn transcript_of<'a>(speaker: &str, truth: &'a DataDir) -> Vec<&'a Utterance> {
    truth.utterances.iter().filter(|u| u.speaker.as_deref() == Some(speaker)).collect()
}

/// Those in which the Treebank has the callers the other way round, going by shared pairs of words.
/// Both sides have a say, since the recogniser often hears the other caller's echo on one.
fn swapped_conversations(sides: &[Side], truth: &DataDir) -> Vec<u32> {
    let pairs = |words: &[Word]| -> FxHashSet<[String; 2]> {
        words.windows(2).map(|pair| [pair[0].bare(), pair[1].bare()]).collect()
    };
    let mut votes: BTreeMap<u32, isize> = BTreeMap::new();
    for side in sides {
        let [straight, swapped] = [false, true].map(|is_swapped| {
            let spoken = spoken_words(&transcript_of(&speaker_of(side, is_swapped), truth));
            pairs(&spoken).intersection(&pairs(&side.words)).count() as isize
        });
        *votes.entry(side.conversation).or_default() += swapped - straight;
    }
    votes
        .into_iter()
        .filter(|&(_, votes)| votes > 0)
        .map(|(conversation, _)| conversation)
        .collect()
}
