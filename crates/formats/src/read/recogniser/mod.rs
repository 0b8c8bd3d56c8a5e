//! The JSON of speech recognisers, told apart by its keys.

mod amazon;
mod deepgram;

use serde::Deserialize;
use serde_json::value::RawValue;
use yodomi_transcript::Interval;

use super::node::{JsonReader, Node, Value, seconds, string};
use super::words::{Word, push_grouped};
use crate::error::Fault;
use crate::escape::Escape;
use crate::json;
use crate::layout::Reading;
use crate::source::{fault_at, interval};

#[derive(Deserialize, Default)]
struct Root<'a> {
    #[serde(borrow)]
    text: Value<'a>,
    words: Value<'a>,
    word_segments: Value<'a>,
    #[serde(alias = "chunks")]
    segments: Value<'a>,
    transcription: Value<'a>,
    utterances: Value<'a>,
    monologues: Value<'a>,
    results: Value<'a>,
}

#[derive(Deserialize, Default)]
struct Results<'a> {
    #[serde(borrow)]
    channels: Value<'a>,
    utterances: Value<'a>,
    paragraphs: Value<'a>,
    items: Value<'a>,
    transcripts: Value<'a>,
    audio_segments: Value<'a>,
    speaker_labels: Value<'a>,
    channel_labels: Value<'a>,
}

pub(super) fn read(source: &str) -> Result<Reading, Fault> {
    // Python writes NaN for a word that WhisperX could not align. Its stand-in has the same length.
    let mend = || source.replace(r#"": NaN"#, r#"": "" "#).replace(r#"":NaN"#, r#"":"" "#);
    let mended = source.contains("NaN").then(mend);
    let source = mended.as_deref().unwrap_or(source);
    let mut reader = JsonReader::new(source);
    let start = source.trim();
    if start.starts_with('[') {
        whisper(
            &mut reader,
            &Root { segments: Some(json::parse(source, start)?), ..Root::default() },
        )?;
        return Ok(reader.reading);
    }
    let root: Root = reader.object(Some(start).filter(|start| !start.is_empty()))?;
    let results: Results =
        reader.object(root.results.map(RawValue::get).filter(|r| r.starts_with('{')))?;
    if results.channels.is_some() {
        deepgram::read(&mut reader, &results)?;
    } else if results.items.or(results.channel_labels).is_some() {
        amazon::read(&mut reader, &results)?;
    } else if root.monologues.is_some() {
        rev(&mut reader, &root)?;
    } else if root.transcription.is_some() {
        whisper_cpp(&mut reader, &root)?;
    } else if root.segments.is_some() {
        whisper(&mut reader, &root)?;
    } else if root.words.is_some() {
        assembly(&mut reader, &root)?;
    } else if let Some(text) = string(root.text) {
        reader.push_segment(Word { raw: text, ..Word::default() }, &[]);
    } else {
        return Err(fault_at(source, start, UNKNOWN));
    }
    Ok(reader.reading)
}

const UNKNOWN: &str = "this JSON is not a transcript from Whisper, whisper.cpp, WhisperX, Deepgram, \
                       AssemblyAI, Amazon, Rev, Lhotse or Yodomi";

/// Whisper, WhisperX and whisper-timestamped.
fn whisper<'a>(reader: &mut JsonReader<'a>, root: &Root<'a>) -> Result<(), Fault> {
    for segment in reader.nodes(root.segments)? {
        let words = reader.words(segment.words)?;
        let text =
            segment.as_word().ok_or_else(|| fault_at(reader.source, segment.raw, UNKNOWN))?;
        reader.push_segment(text, &words);
    }
    reader.mirror(0, string(root.text));
    for list in [root.words, root.word_segments] {
        let words = reader.words(list)?;
        reader.mirror(0, words.iter().map(|word| word.raw));
    }
    Ok(())
}

fn whisper_cpp<'a>(reader: &mut JsonReader<'a>, root: &Root<'a>) -> Result<(), Fault> {
    #[derive(Deserialize, Default)]
    struct Part<'a> {
        #[serde(borrow)]
        text: Value<'a>,
        speaker: Value<'a>,
        tokens: Value<'a>,
        offsets: Option<Offsets<'a>>,
    }
    #[derive(Deserialize)]
    struct Offsets<'a> {
        #[serde(borrow)]
        from: Value<'a>,
        to: Value<'a>,
    }
    let word = |part: &Part<'a>| {
        let time =
            part.offsets.as_ref().and_then(|at| Some(interval(seconds(at.from)?, seconds(at.to)?)));
        let speaker = part.speaker.map(json::name);
        Some(Word {
            raw: string(part.text)?,
            time: time.map(from_milliseconds),
            speaker,
            recording: None,
        })
    };
    for raw in reader.list(root.transcription)? {
        let segment: Part = reader.object(Some(raw))?;
        let mut tokens = Vec::new();
        for token in reader.list(segment.tokens)? {
            // Control tokens look like [_BEG_].
            tokens.extend(
                word(&reader.object(Some(token))?).filter(|word| !word.raw.starts_with("[_")),
            );
            reader.item(token, token);
        }
        reader.push_segment(
            word(&segment).ok_or_else(|| fault_at(reader.source, raw, UNKNOWN))?,
            &tokens,
        );
    }
    Ok(())
}

/// AssemblyAI, whose times are whole milliseconds, and other plain word lists in seconds.
fn assembly<'a>(reader: &mut JsonReader<'a>, root: &Root<'a>) -> Result<(), Fault> {
    let nodes = reader.word_nodes(root.words)?;
    let is_assembly =
        |node: &Node| node.word.is_none() && node.start.is_none_or(|s| !s.get().contains('.'));
    let mut words: Vec<_> = nodes.iter().filter_map(Node::as_word).collect();
    if nodes.iter().all(is_assembly) {
        words.iter_mut().for_each(|word| word.time = word.time.map(from_milliseconds));
    }
    push_grouped(&mut reader.reading, reader.source, &words, Escape::Json);
    reader.mirror(0, string(root.text));
    let utterances = reader.nodes(root.utterances)?;
    mirror_utterances(reader, 0, &utterances)
}

/// Notes that the texts and the word lists of `utterances` both say those from `first` on again.
fn mirror_utterances<'a>(
    reader: &mut JsonReader<'a>,
    first: usize,
    utterances: &[Node<'a>],
) -> Result<(), Fault> {
    reader.mirror(first, utterances.iter().filter_map(Node::spoken));
    let mut words = Vec::new();
    for utterance in utterances {
        words.extend(reader.word_nodes(utterance.words)?);
    }
    reader.mirror(first, words.iter().filter_map(Node::spoken));
    deepgram::mirror_bare_words(reader, first, &words);
    Ok(())
}

/// Rev lists spaces and punctuation as elements of their own.
fn rev<'a>(reader: &mut JsonReader<'a>, root: &Root<'a>) -> Result<(), Fault> {
    for monologue in reader.nodes(root.monologues)? {
        let mut words = reader.words(monologue.words)?;
        words.iter_mut().for_each(|word| word.speaker = monologue.speaker.map(json::name));
        push_grouped(&mut reader.reading, reader.source, &words, Escape::Json);
    }
    Ok(())
}

fn from_milliseconds(time: Interval) -> Interval {
    interval(time.start / 1000.0, time.end / 1000.0)
}
