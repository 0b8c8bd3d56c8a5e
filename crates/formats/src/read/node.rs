//! The objects of recognisers' and Lhotse's JSON, and the word lists and segments among them.

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;
use yodomi_transcript::Interval;

use super::words::Word;
use crate::LINES_PER_JOB;
use crate::error::Fault;
use crate::escape::Escape;
use crate::json::{self, unquoted};
use crate::layout::{Entry, Excerpt, Likeness, Reading};
use crate::limits::MOST_CHANNELS;
use crate::source::{fault_at, interval, number, range_in};

pub(super) type Value<'a> = Option<&'a RawValue>;

/// An object with the keys that several formats use. Values are parsed only when they are needed.
#[derive(Deserialize, Default)]
pub(super) struct Node<'a> {
    /// The whole object.
    #[serde(skip)]
    pub raw: &'a str,
    #[serde(borrow)]
    pub id: Value<'a>,
    #[serde(alias = "transcript", alias = "value", alias = "content", alias = "symbol")]
    pub text: Value<'a>,
    pub word: Value<'a>,
    pub punctuated_word: Value<'a>,
    #[serde(alias = "ts", alias = "start_time")]
    pub start: Value<'a>,
    #[serde(alias = "end_ts", alias = "end_time")]
    pub end: Value<'a>,
    pub duration: Value<'a>,
    #[serde(alias = "speaker_label")]
    pub speaker: Value<'a>,
    #[serde(alias = "channel_label")]
    pub channel: Value<'a>,
    #[serde(alias = "elements", alias = "items")]
    pub words: Value<'a>,
    pub alternatives: Value<'a>,
}

impl<'a> Node<'a> {
    /// Its text or word, still escaped.
    pub fn spoken(&self) -> Option<&'a str> {
        string(self.punctuated_word.or(self.word).or(self.text))
    }

    pub fn time(&self) -> Option<Interval> {
        let start = seconds(self.start)?;
        Some(interval(start, seconds(self.end).or(seconds(self.duration).map(|d| start + d))?))
    }

    pub fn as_word(&self) -> Option<Word<'a>> {
        let speaker = self.speaker.map(json::name);
        Some(Word { raw: self.spoken()?, time: self.time(), speaker, recording: None })
    }
}

pub(super) fn string(value: Value<'_>) -> Option<&str> {
    value.filter(|value| value.get().starts_with('"')).map(unquoted)
}

pub(super) fn seconds(value: Value) -> Option<f64> {
    number(unquoted(value?))
}

/// A JSON file that is being read.
pub(super) struct JsonReader<'a> {
    pub source: &'a str,
    pub reading: Reading,
}

impl<'a> JsonReader<'a> {
    pub fn new(source: &'a str) -> Self {
        Self { source, reading: Reading::default() }
    }

    /// Some keys of an object; all are missing if the object is.
    pub fn object<T: Deserialize<'a> + Default>(&self, raw: Option<&'a str>) -> Result<T, Fault> {
        match raw {
            Some(raw) if raw.starts_with('{') => json::parse(self.source, raw),
            Some(raw) => Err(fault_at(self.source, raw, "expected a JSON object")),
            None => Ok(T::default()),
        }
    }

    pub fn node(&self, raw: &'a str) -> Result<Node<'a>, Fault> {
        Ok(Node { raw, ..self.object(Some(raw))? })
    }

    pub fn list(&self, value: Value<'a>) -> Result<Vec<&'a str>, Fault> {
        let items: Vec<&RawValue> =
            value.map_or(Ok(Vec::new()), |v| json::parse(self.source, v.get()))?;
        Ok(items.into_iter().map(RawValue::get).collect())
    }

    pub fn nodes(&self, value: Value<'a>) -> Result<Vec<Node<'a>>, Fault> {
        let items = self.list(value)?.into_par_iter().with_min_len(LINES_PER_JOB);
        // Collected apart, so that the first fault is the one reported.
        items.map(|raw| self.node(raw)).collect::<Vec<_>>().into_iter().collect()
    }

    /// The objects of a list of channels, each of which is compared with all the words.
    pub fn channels(&self, value: Value<'a>) -> Result<Vec<Node<'a>>, Fault> {
        let channels = self.nodes(value)?;
        match channels.get(MOST_CHANNELS) {
            Some(extra) => {
                Err(fault_at(self.source, extra.raw, format!("more than {MOST_CHANNELS} channels")))
            }
            None => Ok(channels),
        }
    }

    /// The objects of a word list, each of which goes when its word does.
    pub fn word_nodes(&mut self, value: Value<'a>) -> Result<Vec<Node<'a>>, Fault> {
        let nodes = self.nodes(value)?;
        nodes.iter().for_each(|node| self.item(node.raw, node.raw));
        Ok(nodes)
    }

    pub fn words(&mut self, value: Value<'a>) -> Result<Vec<Word<'a>>, Fault> {
        Ok(self.word_nodes(value)?.iter().filter_map(Node::as_word).collect())
    }

    /// Notes that `item` leaves its list when the words inside `owner` are gone.
    pub fn item(&mut self, item: &str, owner: &str) {
        let mut source = range_in(self.source, item);
        if let Some(next) = self.source[source.end..].trim_start().strip_prefix(',') {
            source.end = self.source.len() - next.trim_start().len();
        }
        let words = range_in(self.source, owner);
        self.reading.layout.entries.push(Entry { source, words, remainder: "" });
    }

    pub fn excerpt(&self, parts: impl IntoIterator<Item = &'a str>) -> Excerpt {
        let mut excerpt = Excerpt::default();
        parts.into_iter().for_each(|raw| excerpt.push_word(self.source, raw, Escape::Json, None));
        excerpt
    }

    /// Notes that `parts` say again what the utterances from `first` on say.
    pub fn mirror(&mut self, first: usize, parts: impl IntoIterator<Item = &'a str>) {
        self.reading.mirror(first, self.excerpt(parts), Likeness::Same);
    }

    /// Adds a segment. Where its words spell its text, they are read, for their times and speakers.
    pub fn push_segment(&mut self, segment: Word<'a>, words: &[Word<'a>]) {
        let first = self.reading.utterances.len();
        let Some(turns) = self.spell(&segment, words) else {
            let utterance =
                self.reading.push(Excerpt::of(self.source, segment.raw.trim(), Escape::Json));
            utterance.speaker = segment.speaker.map(|name| Escape::Json.decode(name));
            utterance.time = segment.time;
            self.reading.entry(range_in(self.source, segment.raw));
            return self.mirror(first, words.iter().map(|word| word.raw));
        };
        let time = segment.time.filter(|_| turns.len() == 1);
        for (speaker, excerpt) in turns {
            let utterance = self.reading.push(excerpt);
            (utterance.speaker, utterance.time) =
                (speaker.map(|name| Escape::Json.decode(name)), time);
        }
        self.mirror(first, [segment.raw]);
    }

    /// Each speaker's run of `words`, spaced as in the segment's text, if they are all of that text.
    fn spell(
        &self,
        segment: &Word<'a>,
        words: &[Word<'a>],
    ) -> Option<Vec<(Option<&'a str>, Excerpt)>> {
        let text = Escape::Json.decode(segment.raw);
        let mut rest = text.as_str();
        let mut turns: Vec<(_, Excerpt)> = Vec::new();
        for word in words.iter().filter(|word| !word.raw.trim().is_empty()) {
            // whisper-timestamped lists a suspected filler among the words, and not in the text.
            if word.raw.trim() == "[*]" && !rest.trim_start().starts_with("[*]") {
                continue;
            }
            let current = turns.last().map(|(speaker, _)| *speaker);
            let speaker = word.speaker.or(current.unwrap_or(segment.speaker));
            if current != Some(speaker) {
                turns.push((speaker, Excerpt::default()));
            }
            let (_, excerpt) = turns.last_mut()?;
            if rest.starts_with(char::is_whitespace) && !excerpt.text.is_empty() {
                excerpt.text.push(' ');
            }
            let start = excerpt.text.len();
            excerpt.push(self.source, word.raw.trim(), Escape::Json, word.time);
            rest = rest.trim_start().strip_prefix(&excerpt.text[start..])?;
        }
        (rest.trim().is_empty() && !turns.is_empty()).then_some(turns)
    }
}
