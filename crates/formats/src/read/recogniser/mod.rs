//! The JSON of speech recognisers, read by a table of [fields] and not vendor by vendor.
//!
//! A file says its words several times over. Each copy is a [layer]. The best one is read as the
//! utterances, with times and speakers from the best list of words, and the others follow it.

mod copies;
pub(crate) mod fields;
mod layer;
mod speakers;
mod survey;
pub(crate) mod times;
pub(crate) mod tree;

use std::borrow::Cow;
use std::ops::Range;

use super::phrases::push_phrases;
use super::words::{Word, push_grouped};
use crate::error::Fault;
use crate::escape::Escape;
use crate::json;
use crate::layout::Reading;
use fields::Role;
use layer::{Census, Channel, Item, Layer};
use survey::Survey;
use tree::Tree;

pub(super) fn read(source: &str) -> Result<Reading, Fault> {
    let source = &*without_nan(source);
    let mut reading = Reading::default();
    for value in json::values(source) {
        let tree = Tree::of(source, value?)?;
        let first = reading.utterances.len();
        let mut survey = Survey::of(&tree)?;
        let mut reader = Reader { source, reading: &mut reading, first, channels: Vec::new() };
        reader.read_best(&mut survey);
        reader.follow(&mut survey, tree.root());
        set_superseded_apart(&mut reading, first);
    }
    if reading.utterances.iter().all(|utterance| !utterance.text.contains(char::is_alphanumeric)) {
        return Err(Fault::new(
            "found no words in this JSON: it is empty, or no transcript that Yodomi knows",
        ));
    }
    Ok(reading)
}

/// Python writes NaN for a word that WhisperX could not align. Its stand-in has the same length.
pub(crate) fn without_nan(source: &str) -> Cow<'_, str> {
    match source.contains("NaN") {
        true => source.replace(r#"": NaN"#, r#"": "" "#).replace(r#"":NaN"#, r#"":"" "#).into(),
        false => source.into(),
    }
}

/// A line that starts no later than the one before is a new hypothesis, and does not continue it.
fn set_superseded_apart(reading: &mut Reading, first: usize) {
    let start = |index: usize| Some(reading.utterances.get(index)?.time?.start);
    if let Some(before) = first.checked_sub(1)
        && start(before).zip(start(first)).is_some_and(|(earlier, later)| later <= earlier)
    {
        reading.utterances[before].paragraph = Some(before);
    }
}

/// Reads one value: a whole file, or a line of it.
struct Reader<'a, 'b> {
    source: &'a str,
    reading: &'b mut Reading,
    /// The value's first utterance.
    first: usize,
    /// The channel of each from there on.
    channels: Vec<Option<Channel<'a>>>,
}

impl<'a> Reader<'a, '_> {
    /// Makes utterances of the best phrases or the best words, or in each part of the value of the better.
    fn read_best(&mut self, survey: &mut Survey<'a>) {
        let layers = &mut survey.layers;
        let best = |is_words: bool| {
            let candidates = layers.iter().enumerate().rev();
            let candidates =
                candidates.filter(|(_, it)| it.is_words == is_words && it.can_be_read());
            candidates.max_by_key(|(_, layer)| layer.merit()).map(|(index, _)| index)
        };
        let chosen = [best(false), best(true)];
        survey.turns.sort_by(|a, b| a.start.total_cmp(&b.start));
        for &index in chosen.iter().flatten() {
            speakers::attribute(&mut layers[index], &survey.turns);
        }
        match chosen {
            [Some(phrases), Some(words)] => {
                if let Ok([phrases, words]) = layers.get_disjoint_mut([phrases, words]) {
                    self.read_either(phrases, words);
                }
            }
            [Some(only), None] | [None, Some(only)] => self.read_layer(&mut layers[only]),
            [None, None] => {}
        }
        let are_several = self.channels.iter().any(|channel| *channel != self.channels[0]);
        for (utterance, &channel) in
            self.reading.utterances[self.first..].iter_mut().zip(&self.channels)
        {
            utterance.speaker = speakers::name(utterance.speaker.take(), channel, are_several);
        }
    }

    fn read_layer(&mut self, layer: &mut Layer<'a>) {
        let first = self.reading.utterances.len();
        match layer.is_words {
            true => self.read_words(&mut layer.items),
            false => self.read_phrases(&mut layer.items, &[]),
        }
        if layer.field.is(Role::Draft) {
            self.set_apart(first);
        }
    }

    fn read_either(&mut self, phrases: &mut Layer<'a>, words: &mut Layer<'a>) {
        let depth = phrases.common_depth(words);
        let mut scopes: Vec<(usize, [Range<usize>; 2])> = Vec::new();
        for (side, layer) in [&*phrases, &*words].into_iter().enumerate() {
            for (scope, items) in layer.scopes(depth) {
                let mut sides = [0..0, 0..0];
                sides[side] = items;
                scopes.push((scope.range().start, sides));
            }
        }
        scopes.sort_by_key(|&(start, _)| start);
        let prefers_phrases = words.is_nested || phrases.list.is(Role::Segments);
        for scope in scopes.chunk_by(|a, b| a.0 == b.0) {
            let phrases = &mut phrases.items[scope[0].1[0].clone()];
            let words = &mut words.items[scope[scope.len() - 1].1[1].clone()];
            let is_blank = phrases.iter().all(|item| item.word.raw.trim().is_empty());
            if !words.is_empty() && (is_blank || !prefers_phrases && say_all(words, phrases)) {
                self.read_words(words);
            } else {
                self.read_phrases(phrases, words);
            }
        }
    }

    fn read_words(&mut self, items: &mut [Item<'a>]) {
        for list in items.chunk_by_mut(|a, b| a.holder.parent() == b.holder.parent()) {
            speakers::carry_on(list);
            for run in list.chunk_by_mut(|a, b| a.channel == b.channel) {
                push_grouped(self.reading, self.source, &words_of(&*run), Escape::Json);
                self.note_read(run);
            }
        }
    }

    fn read_phrases(&mut self, items: &mut [Item<'a>], words: &[Item<'a>]) {
        items
            .iter_mut()
            .for_each(|item| item.word.speaker = item.word.speaker.or(item.outer_speaker));
        let are_segments = items.iter().any(|item| item.holder.parent().is(Role::Segments));
        push_phrases(self.reading, self.source, &words_of(&*items), &words_of(words), are_segments);
        self.note_read(items);
    }

    /// Notes that the latest utterances were made of `items`.
    fn note_read(&mut self, items: &mut [Item<'a>]) {
        items.iter_mut().for_each(|item| item.is_read = true);
        for pieces in &self.reading.layout.pieces[self.first + self.channels.len()..] {
            let place =
                items.partition_point(|item| item.value.range().end <= pieces[0].source.start);
            self.channels.push(items[place].channel);
        }
    }

    /// Keeps the utterances from `first` on from being read together with any others.
    fn set_apart(&mut self, first: usize) {
        for (index, utterance) in self.reading.utterances.iter_mut().enumerate().skip(first) {
            utterance.paragraph = Some(index);
        }
    }
}

/// Whether `words` have about all the letters and punctuation that `phrases` have.
fn say_all(words: &[Item], phrases: &[Item]) -> bool {
    let [words, phrases] = [words, phrases].map(Census::of);
    10 * words.letters >= 9 * phrases.letters && 10 * words.marks >= 9 * phrases.marks
}

fn words_of<'a: 'b, 'b>(items: impl IntoIterator<Item = &'b Item<'a>>) -> Vec<Word<'a>> {
    items.into_iter().map(|item| item.word).collect()
}
