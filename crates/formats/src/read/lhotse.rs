//! Lhotse's manifests of supervisions and of cuts, as JSON or JSON lines.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::node::{JsonReader, Node, Value, seconds};
use super::words::Word;
use crate::error::Fault;
use crate::escape::Escape;
use crate::json::{self, unquoted};
use crate::layout::Reading;
use crate::source::{fault_at, interval};

/// The keys of a supervision, a cut, a mixed cut or one of its tracks.
#[derive(Deserialize, Default)]
struct Item<'a> {
    #[serde(borrow)]
    recording_id: Value<'a>,
    alignment: Value<'a>,
    start: Value<'a>,
    supervisions: Value<'a>,
    tracks: Value<'a>,
    cut: Value<'a>,
}

pub(super) fn read(source: &str) -> Result<Reading, Fault> {
    let mut reader = JsonReader::new(source);
    for value in json::values(source) {
        let value = value?;
        let items = if value.starts_with('[') {
            reader.list(json::parse(source, value)?)?
        } else {
            vec![value]
        };
        for item in items {
            read_item(&mut reader, item, 0.0, 0)?;
        }
    }
    Ok(reader.reading)
}

/// A supervision's time counts from `origin`, the start of its cut.
fn read_item<'a>(
    reader: &mut JsonReader<'a>,
    raw: &'a str,
    origin: f64,
    depth: usize,
) -> Result<(), Fault> {
    const DEEPEST_MIX: usize = 32;
    let item: Item = reader.object(Some(raw))?;
    if depth > DEEPEST_MIX {
        return Err(fault_at(
            reader.source,
            raw,
            format!("cuts are nested more than {DEEPEST_MIX} deep"),
        ));
    }
    if item.supervisions.or(item.tracks).or(item.cut).is_some() {
        let inner = [
            reader.list(item.supervisions.or(item.tracks))?,
            Vec::from_iter(item.cut.map(RawValue::get)),
        ];
        let start = seconds(item.start).unwrap_or(0.0);
        return inner
            .concat()
            .into_iter()
            .try_for_each(|inner| read_item(reader, inner, start, depth + 1));
    }
    let Some(recording) = item.recording_id else {
        let cause = "this manifest has no text; give the one of supervisions or cuts";
        return if depth == 0 { Err(fault_at(reader.source, raw, cause)) } else { Ok(()) };
    };
    let supervision = reader.node(raw)?;
    let Some(mut segment) = supervision.as_word() else { return Ok(()) };
    segment.time = segment.time.map(|time| interval(origin + time.start, origin + time.end));
    let words = aligned_words(reader, item.alignment)?;
    let first = reader.reading.utterances.len();
    reader.push_segment(segment, &words);
    let utterance = &mut reader.reading.utterances[first];
    utterance.id = supervision.id.map(|id| Escape::Json.decode(unquoted(id))).unwrap_or_default();
    utterance.recording = Some(Escape::Json.decode(unquoted(recording)));
    Ok(())
}

/// An aligned word is `[symbol, start, duration, score]`, or in older manifests an object.
fn aligned_words<'a>(
    reader: &mut JsonReader<'a>,
    alignment: Value<'a>,
) -> Result<Vec<Word<'a>>, Fault> {
    let alignment: Node = reader.object(alignment.map(RawValue::get))?;
    let mut words = Vec::new();
    for raw in reader.list(alignment.word.or(alignment.words))? {
        let node = if raw.starts_with('[') {
            let fields: Vec<Value> = json::parse(reader.source, raw)?;
            let [text, start, duration] =
                [0, 1, 2].map(|index| fields.get(index).copied().flatten());
            Node { text, start, duration, ..Node::default() }
        } else {
            reader.node(raw)?
        };
        words.extend(node.as_word());
        reader.item(raw, raw);
    }
    Ok(words)
}
