//! Lhotse's manifests of supervisions and of cuts, as JSON or JSON lines.

use serde::Deserialize;
use serde_json::value::RawValue;
use yodomi_transcript::Interval;

use super::phrases::push_phrases;
use super::words::{self, Word};
use crate::error::Fault;
use crate::escape::Escape;
use crate::json::{self, item_with_comma, unquoted};
use crate::layout::{Likeness, Reading};
use crate::source::{fault_at, interval, number};

type Value<'a> = Option<&'a RawValue>;

/// The keys of a supervision, an aligned word, a cut, a mixed cut or one of its tracks.
#[derive(Deserialize, Default)]
struct Item<'a> {
    #[serde(borrow)]
    id: Value<'a>,
    recording_id: Value<'a>,
    #[serde(alias = "symbol")]
    text: Value<'a>,
    speaker: Value<'a>,
    start: Value<'a>,
    duration: Value<'a>,
    alignment: Option<Alignment<'a>>,
    supervisions: Option<Vec<&'a RawValue>>,
    tracks: Option<Vec<&'a RawValue>>,
    cut: Value<'a>,
}

#[derive(Deserialize)]
struct Alignment<'a> {
    #[serde(borrow, alias = "words")]
    word: Option<Vec<&'a RawValue>>,
}

impl<'a> Item<'a> {
    fn parse(source: &str, raw: &'a str) -> Result<Self, Fault> {
        match raw.starts_with('{') {
            true => json::parse(source, raw),
            false => Err(fault_at(source, raw, "expected a JSON object")),
        }
    }

    /// Its text, with a time that counts from `origin`.
    fn word(&self, origin: f64) -> Option<Word<'a>> {
        let raw = self.text.filter(|text| text.get().starts_with('"')).map(unquoted)?;
        let (speaker, recording) = (self.speaker.map(json::name), self.recording_id.map(unquoted));
        Some(Word { raw, time: self.time(origin), speaker, recording, is_attached: false })
    }

    fn time(&self, origin: f64) -> Option<Interval> {
        let start = origin + seconds(self.start)?;
        Some(interval(start, start + seconds(self.duration)?))
    }
}

fn seconds(value: Value) -> Option<f64> {
    number(unquoted(value?))
}

pub(super) fn read(source: &str) -> Result<Reading, Fault> {
    let mut reading = Reading::default();
    for value in json::values(source) {
        let value = value?;
        let items: Vec<&RawValue> = match value.starts_with('[') {
            true => json::parse(source, value)?,
            false => vec![json::parse(source, value)?],
        };
        for item in items {
            read_item(&mut reading, source, item.get(), 0.0, 0)?;
        }
    }
    Ok(reading)
}

/// A supervision's time counts from `origin`, the start of its cut.
fn read_item(
    reading: &mut Reading,
    source: &str,
    raw: &str,
    origin: f64,
    depth: usize,
) -> Result<(), Fault> {
    const DEEPEST_MIX: usize = 32;
    let item = Item::parse(source, raw)?;
    if depth > DEEPEST_MIX {
        return Err(fault_at(source, raw, format!("cuts are nested more than {DEEPEST_MIX} deep")));
    }
    let listed = item.supervisions.as_ref().or(item.tracks.as_ref());
    if listed.is_some() || item.cut.is_some() {
        let start = seconds(item.start).unwrap_or(0.0);
        let mut inner = listed.into_iter().flatten().chain(&item.cut);
        return inner
            .try_for_each(|inner| read_item(reading, source, inner.get(), start, depth + 1));
    }
    if item.recording_id.is_none() {
        let cause = "this manifest has no text; give the one of supervisions or cuts";
        return if depth == 0 { Err(fault_at(source, raw, cause)) } else { Ok(()) };
    }
    let Some(supervision) = item.word(origin) else { return Ok(()) };
    let mut words = Vec::new();
    for aligned in item.alignment.iter().flat_map(|alignment| &alignment.word).flatten() {
        words.extend(aligned_word(source, aligned.get())?);
        reading.entry(item_with_comma(source, aligned.get()));
    }
    let first = reading.utterances.len();
    push_phrases(reading, source, &[supervision], &words, true);
    reading.mirror(first, words::join(source, &words, Escape::Json), Likeness::Same);
    reading.utterances[first].id =
        item.id.map(|id| Escape::Json.decode(unquoted(id))).unwrap_or_default();
    Ok(())
}

/// An aligned word is `[symbol, start, duration, score]`, or in older manifests an object.
fn aligned_word<'a>(source: &str, raw: &'a str) -> Result<Option<Word<'a>>, Fault> {
    if !raw.starts_with('[') {
        return Ok(Item::parse(source, raw)?.word(0.0));
    }
    let fields: Vec<Value> = json::parse(source, raw)?;
    let [text, start, duration] = [0, 1, 2].map(|index| fields.get(index).copied().flatten());
    Ok(Item { text, start, duration, ..Item::default() }.word(0.0))
}
