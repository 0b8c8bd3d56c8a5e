//! The events of `yodomi stream` as a hypothesis: one utterance for each speaker.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use yodomi_transcript::{Disfluency, Interval, Kind, Lang, Utterance};

use crate::Error;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Name {
    Word,
    Sentence,
    Error,
}

#[derive(Deserialize)]
struct Event {
    event: Name,
    #[serde(default)]
    text: String,
    speaker: Option<Value>,
    kind: Option<Kind>,
    start: Option<f64>,
    end: Option<f64>,
}

/// Whether a file begins with an event.
pub fn is_events(text: &str) -> bool {
    serde_json::Deserializer::from_str(text)
        .into_iter::<Event>()
        .next()
        .is_some_and(|first| first.is_ok())
}

/// Reads the events. A run of words of one kind is a span, and a sentence ends at the last word
/// that its speaker has had so far.
///
/// # Errors
/// When a line is not an event.
pub fn read(text: &str) -> Result<Vec<Utterance>, Error> {
    let mut speakers: BTreeMap<Option<String>, Utterance> = BTreeMap::new();
    for event in serde_json::Deserializer::from_str(text).into_iter::<Event>() {
        let event =
            event.map_err(|cause| Error::Line { line: cause.line(), cause: cause.to_string() })?;
        let name = |name: &Value| name.as_str().map_or_else(|| name.to_string(), String::from);
        let speaker = event.speaker.as_ref().map(name);
        match event.event {
            Name::Word => add_word(speakers.entry(speaker).or_default(), &event),
            Name::Sentence => speakers.get_mut(&speaker).into_iter().for_each(|utterance| {
                let last = utterance.tokens.last().map(|token| token.bytes.end);
                utterance.sentence_ends.get_or_insert_default().extend(last);
            }),
            Name::Error => {}
        }
    }
    Ok(speakers
        .into_iter()
        .map(|(speaker, utterance)| Utterance { speaker, ..utterance })
        .collect())
}

fn add_word(utterance: &mut Utterance, event: &Event) {
    let (offset, first) = (utterance.text.len(), utterance.tokens.len());
    let last_end = utterance.tokens.last().map(|token| token.bytes.end);
    utterance.text.extend([&event.text, " "]);
    let ends = utterance.sentence_ends.get_or_insert_default();
    let goes_on = ends.last().copied() != last_end;
    for mut token in Utterance::new("", &event.text, Lang::detect(&event.text)).tokens {
        token.bytes = offset + token.bytes.start..offset + token.bytes.end;
        token.time = event.start.zip(event.end).map(|(start, end)| Interval { start, end });
        utterance.tokens.push(token);
    }
    let Some(kind) = event.kind.filter(|_| utterance.tokens.len() > first) else { return };
    let bytes = utterance.bytes_of(&(first..utterance.tokens.len()));
    let spans = &mut utterance.disfluencies;
    match spans
        .last_mut()
        .filter(|span| goes_on && span.kind == kind && Some(span.bytes.end) == last_end)
    {
        Some(span) => span.bytes.end = bytes.end,
        None => spans.push(Disfluency::new(kind, bytes)),
    }
}

#[cfg(test)]
mod tests {
    use yodomi_transcript::bracket;

    use super::*;

    #[test]
    fn events_become_each_speakers_spans_and_sentences() {
        let text = r#"{"event": "word", "text": "to", "kind": "reparandum", "speaker": "A"}
            {"event": "word", "text": "yes", "kind": null, "speaker": "B"}
            {"event": "word", "text": "Rome", "kind": "reparandum", "speaker": "A"}
            {"event": "error", "message": "line 4"}
            {"event": "word", "text": "home", "kind": null, "speaker": "A"}
            {"event": "sentence", "text": "Home.", "speaker": "A"}"#;
        assert!(is_events(text) && !is_events(r#"{"text": "to"}"#));
        let found = read(text)
            .unwrap()
            .into_iter()
            .map(|u| (bracket::format(&u), u.last_tokens_of_sentences()));
        assert!(found.eq([("[ to Rome + ] home ".into(), vec![2]), ("yes ".into(), vec![])]));
    }
}
