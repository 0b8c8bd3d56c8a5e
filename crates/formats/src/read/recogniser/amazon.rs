//! Amazon Transcribe, whose other lists refer to words by their start time or number.

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Results;
use crate::error::Fault;
use crate::escape::Escape;
use crate::json;
use crate::read::node::{JsonReader, Node, Value};
use crate::read::words::{Word, push_grouped};

#[derive(Deserialize, Default)]
struct Labels<'a> {
    #[serde(borrow)]
    segments: Value<'a>,
    channels: Value<'a>,
}

pub(super) fn read<'a>(reader: &mut JsonReader<'a>, results: &Results<'a>) -> Result<(), Fault> {
    let mut by_channel = Vec::new();
    let channels: Labels = reader.object(results.channel_labels.map(RawValue::get))?;
    for channel in reader.channels(channels.channels)? {
        let items = items(reader, channel.words)?;
        by_channel.extend(items.into_iter().map(|item| Node { channel: channel.channel, ..item }));
    }
    let mut items = items(reader, results.items)?;
    if items.is_empty() {
        items = std::mem::take(&mut by_channel);
    }
    let key = |node: &Node<'a>| node.start.map(RawValue::get);
    let by_start: FxHashMap<_, _> =
        items.iter().filter_map(|item| Some((key(item)?, item.raw))).collect();
    let by_id: FxHashMap<_, _> =
        items.iter().filter_map(|item| Some((item.id?.get(), item.raw))).collect();

    let mut speakers = FxHashMap::default();
    let labels: Labels = reader.object(results.speaker_labels.map(RawValue::get))?;
    for segment in reader.nodes(labels.segments)? {
        for label in reader.nodes(segment.words)? {
            speakers.extend(key(&label).zip(label.speaker));
            key(&label)
                .and_then(|start| by_start.get(start))
                .inspect(|owner| reader.item(label.raw, owner));
        }
    }
    speakers.extend(by_channel.iter().filter_map(|item| key(item).zip(item.channel)));

    // Punctuation has no time, and belongs to the speaker before it.
    let mut speaker = None;
    let words = items.iter().filter_map(|item| {
        let labelled = key(item).and_then(|start| speakers.get(start).copied());
        speaker = item.speaker.or(item.channel).or(labelled).map(json::name).or(speaker);
        Some(Word { speaker, ..item.as_word()? })
    });
    push_grouped(&mut reader.reading, reader.source, &words.collect::<Vec<_>>(), Escape::Json);

    reader.mirror(0, reader.nodes(results.transcripts)?.first().and_then(Node::spoken));
    for channel in
        by_channel.chunk_by(|a, b| a.channel.map(json::name) == b.channel.map(json::name))
    {
        reader.mirror(0, channel.iter().filter_map(Node::spoken));
        let reading = &mut reader.reading;
        let is_own = |&index: &usize| {
            reading.utterances[index].speaker.as_deref() == channel[0].channel.map(json::name)
        };
        reading
            .layout
            .mirrors
            .last_mut()
            .into_iter()
            .for_each(|mirror| mirror.utterances.retain(is_own));
    }
    let segments = reader.nodes(results.audio_segments)?;
    reader.mirror(0, segments.iter().filter_map(Node::spoken));
    for segment in &segments {
        for id in reader.list(segment.words)? {
            by_id.get(id).inspect(|owner| reader.item(id, owner));
        }
    }
    Ok(())
}

/// Each item, with the text of its best alternative.
fn items<'a>(reader: &mut JsonReader<'a>, list: Value<'a>) -> Result<Vec<Node<'a>>, Fault> {
    let mut items = reader.word_nodes(list)?;
    for item in &mut items {
        item.text = reader.nodes(item.alternatives)?.first().and_then(|best| best.text);
    }
    Ok(items)
}
