//! Deepgram, which says each word up to seven times.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Results, mirror_utterances};
use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::Likeness;
use crate::read::node::{JsonReader, Node, Value, seconds, string};
use crate::read::words::push_grouped;

#[derive(Deserialize, Default)]
struct Paragraphs<'a> {
    #[serde(borrow)]
    transcript: Value<'a>,
    paragraphs: Value<'a>,
    sentences: Value<'a>,
}

pub(super) fn read<'a>(reader: &mut JsonReader<'a>, results: &Results<'a>) -> Result<(), Fault> {
    let channels = reader.channels(results.channels)?;
    let mut utterances = reader.nodes(results.utterances)?;
    for (index, channel) in channels.iter().enumerate() {
        let Some(best) = reader.list(channel.alternatives)?.first().copied() else { continue };
        let (first, alternative) = (reader.reading.utterances.len(), reader.node(best)?);
        let nodes = reader.word_nodes(alternative.words)?;
        let words: Vec<_> = nodes.iter().filter_map(Node::as_word).collect();
        push_grouped(&mut reader.reading, reader.source, &words, Escape::Json);
        for utterance in
            reader.reading.utterances[first..].iter_mut().filter(|_| channels.len() > 1)
        {
            let speaker = utterance.speaker.take().map(|speaker| format!(" speaker {speaker}"));
            utterance.speaker = Some(format!("channel {index}{}", speaker.unwrap_or_default()));
        }
        mirror_bare_words(reader, first, &nodes);
        reader.mirror(first, alternative.spoken());
        mirror_paragraphs(reader, first, reader.object::<Paragraphs>(Some(best))?.paragraphs)?;
        let is_own =
            |utterance: &mut Node| seconds(utterance.channel).unwrap_or(0.0) == index as f64;
        mirror_utterances(reader, first, &utterances.extract_if(.., is_own).collect::<Vec<_>>())?;
    }
    // These paragraphs hold all channels, in the order of time.
    let earlier = reader.reading.layout.mirrors.len();
    mirror_paragraphs(reader, 0, results.paragraphs)?;
    let layout = &mut reader.reading.layout;
    let start = |&index: &usize| layout.pieces[index][0].time.map_or(0.0, |time| time.start);
    for mirror in &mut layout.mirrors[earlier..] {
        mirror.utterances.sort_by(|a, b| start(a).total_cmp(&start(b)));
    }
    Ok(())
}

/// Beside each `punctuated_word` stands a `word` in lower case.
pub(super) fn mirror_bare_words<'a>(reader: &mut JsonReader<'a>, first: usize, words: &[Node<'a>]) {
    let bare = words.iter().filter(|node| node.punctuated_word.is_some());
    let excerpt = reader.excerpt(bare.filter_map(|node| string(node.word)));
    reader.reading.mirror(first, excerpt, Likeness::Uncased);
}

fn mirror_paragraphs<'a>(
    reader: &mut JsonReader<'a>,
    first: usize,
    value: Value<'a>,
) -> Result<(), Fault> {
    let all: Paragraphs = reader.object(value.map(RawValue::get))?;
    reader.mirror(first, string(all.transcript));
    let mut sentences = Vec::new();
    for paragraph in reader.list(all.paragraphs)? {
        sentences
            .extend(reader.word_nodes(reader.object::<Paragraphs>(Some(paragraph))?.sentences)?);
    }
    reader.mirror(first, sentences.iter().filter_map(Node::spoken));
    Ok(())
}
