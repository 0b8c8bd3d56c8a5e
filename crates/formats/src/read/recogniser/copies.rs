//! Making all that repeats or describes the words follow them when they are cleaned.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::Role;
use super::layer::{Channel, Item, Layer};
use super::survey::Survey;
use super::tree::Value;
use super::{Reader, words_of};
use crate::align;
use crate::escape::Escape;
use crate::json::item_with_comma;
use crate::layout::{Derived, Entry, Excerpt, Likeness, Mirror, Update};
use crate::read::words;

impl<'a> Reader<'a, '_> {
    /// Deals with all that [`Reader::read_best`] left of the value `root`.
    pub(super) fn follow(&mut self, survey: &mut Survey<'a>, root: Value<'a>) {
        let read = self.first..self.reading.utterances.len();
        let texts = self.reading.utterances[read.clone()].iter().flat_map(|it| [&it.text, " "]);
        let said: String = texts.collect();
        let is_read = |layer: &&Layer| layer.items.iter().any(|item| item.is_read);
        let originals: Vec<_> = survey.layers.iter().filter(is_read).collect();
        let mut orphans = Vec::new();
        for (index, layer) in survey.layers.iter().enumerate() {
            let others = originals.iter().filter(|&&other| !std::ptr::eq(other, layer));
            let Some(depth) = others.map(|other| layer.common_depth(other)).min() else { continue };
            if !is_read(&layer) && self.is_own_text(layer, &survey.layers, &said) {
                orphans.push((index, 0..layer.items.len()));
                continue;
            }
            let has_capital = |item: &Item| item.word.raw.contains(char::is_uppercase);
            let is_cased = layer.items.iter().any(has_capital);
            let likeness = if is_cased { Likeness::Same } else { Likeness::Uncased };
            for (scope, places) in layer.scopes(depth) {
                let (utterances, items) =
                    (self.utterances_in(scope, &read), &layer.items[places.clone()]);
                if utterances.is_empty() {
                    orphans.push((index, places));
                } else if !items[0].is_read {
                    self.mirror(items, utterances, likeness);
                }
            }
        }
        self.watch_strangers(survey, read, &said);
        for (index, places) in orphans {
            self.read_apart(&mut survey.layers[index], places);
        }
        self.note_word_items(survey);
        self.note_derived(survey, root);
    }

    /// Whether a layer is no copy of what was `said`: a reference beside NeMo's prediction, or
    /// other words under an unknown key.
    fn is_own_text(&self, layer: &Layer, all: &[Layer], said: &str) -> bool {
        let text = || words::join(self.source, &words_of(&layer.items), Escape::Json).text;
        if layer.key() == "text" && !layer.is_words && all.iter().any(|it| it.key() == "pred_text")
        {
            return text().trim() != said.trim();
        }
        !layer.is_known() && !align::is_taken_from(&text(), said)
    }

    /// Those of the utterances `read` that stand within `scope`.
    fn utterances_in(&self, scope: Value, read: &Range<usize>) -> Range<usize> {
        let pieces = &self.reading.layout.pieces[read.clone()];
        let first_from =
            |at: usize| read.start + pieces.partition_point(|it| it[0].source.start < at);
        first_from(scope.range().start)..first_from(scope.range().end)
    }

    /// Notes that `items` say `utterances` again: channel by channel, or all in the order of time.
    fn mirror(&mut self, items: &[Item<'a>], utterances: Range<usize>, likeness: Likeness) {
        let channel_of = |utterance: usize| self.channels[utterance - self.first];
        let channels: FxHashSet<_> = utterances.clone().map(channel_of).collect();
        let is_divided =
            channels.len() > 1 && items.iter().any(|it| channels.contains(&it.channel));
        let mut groups: FxHashMap<Option<Channel>, (Vec<&Item>, Vec<usize>)> = FxHashMap::default();
        for item in items {
            groups.entry(item.channel.filter(|_| is_divided)).or_default().0.push(item);
        }
        for utterance in utterances {
            groups
                .entry(channel_of(utterance).filter(|_| is_divided))
                .or_default()
                .1
                .push(utterance);
        }
        for (items, mut utterances) in groups.into_values() {
            if channels.len() > 1 && !is_divided {
                let reading = &self.reading;
                let start = |&index: &usize| {
                    let time =
                        reading.utterances[index].time.or(reading.layout.pieces[index][0].time);
                    time.map_or(0.0, |time| time.start)
                };
                utterances.sort_by(|a, b| start(a).total_cmp(&start(b)));
            }
            let excerpt = words::join(self.source, &words_of(items), Escape::Json);
            self.reading.layout.mirrors.push(Mirror { excerpt, utterances, likeness });
        }
    }

    /// Reads the items that copy no utterance as utterances of their own.
    fn read_apart(&mut self, layer: &mut Layer<'a>, places: Range<usize>) {
        let (first, items) = (self.reading.utterances.len(), &mut layer.items[places]);
        if items.iter().any(|item| item.word.raw.contains(char::is_alphanumeric)) {
            match layer.is_words {
                true => self.read_words(items),
                false => self.read_phrases(items, &[]),
            }
            self.set_apart(first);
        }
    }

    /// Notes the strings under unknown keys that are long and varied enough to be a copy.
    fn watch_strangers(&mut self, survey: &Survey, read: Range<usize>, said: &str) {
        const SAMPLE: usize = 16;
        let is_long = |strings: &[Value]| {
            2 * strings.iter().map(|it| it.raw().len()).sum::<usize>() > said.len()
        };
        let is_varied = |strings: &[Value]| {
            let sample = &strings[..strings.len().min(SAMPLE)];
            2 * sample.iter().map(|string| string.raw()).collect::<FxHashSet<_>>().len()
                > sample.len()
        };
        for strings in survey.strangers.iter().filter(|it| is_long(it) && is_varied(it)) {
            let mut excerpt = Excerpt::default();
            for raw in strings.iter().filter_map(|string| string.string()) {
                excerpt.push_word(self.source, raw, Escape::Json, None);
            }
            let mut holders = std::iter::successors(Some(strings[0]), |value| Some(value.parent()));
            let key = holders.by_ref().take(4).map(Value::key).find(|key| !key.is_empty());
            let mirror =
                Mirror { excerpt, utterances: read.clone().collect(), likeness: Likeness::Unknown };
            self.reading.layout.strangers.push((key.unwrap_or_default().to_owned(), mirror));
        }
    }

    /// A word's item leaves its list when the word goes, and so does any item that points to it.
    fn note_word_items(&mut self, survey: &Survey) {
        let (mut by_start, mut by_id) = (FxHashMap::default(), FxHashMap::default());
        let mut note = |item: Value, word: &Item| {
            let (source, words) = (item_with_comma(self.source, item.raw()), word.value.range());
            self.reading.layout.entries.push(Entry { source, words, remainder: "" });
        };
        let words = survey.layers.iter().filter(|layer| layer.is_words).flat_map(|it| &it.items);
        for word in words.filter(|word| word.is_main && word.holder.parent().is_list()) {
            note(word.holder, word);
            if word.is_read && !survey.references.is_empty() {
                by_start.extend(word.start.map(|start| (start.to_bits(), word)));
                by_id.extend(word.holder.member(Role::Id).map(|id| (id.raw(), word)));
            }
        }
        for &(item, start) in &survey.references {
            let word = start.map_or(by_id.get(item.raw()), |start| by_start.get(&start.to_bits()));
            word.inspect(|word| note(item, word));
        }
    }

    fn note_derived(&mut self, survey: &Survey, root: Value) {
        let mut counted = FxHashSet::default();
        for &value in &survey.derived {
            let object = value.parent().range();
            let is_numeric = |value: Value| value.string().is_none() && value.scalar().is_some();
            let (of, update) = if value.children().next().is_some_and(is_numeric) && value.is_list()
            {
                (vec![object], Update::Replace("[]"))
            } else if !is_numeric(value) {
                continue;
            } else if value.is(Role::Index) {
                (vec![root.range()], Update::Replace("null"))
            } else if value.is(Role::Count) && counted.insert(object.start) {
                let mut copies = survey.layers.iter().map(|layer| strings_in(layer, &object));
                (copies.find(|strings| !strings.is_empty()).unwrap_or_default(), Update::Recount)
            } else {
                (vec![object], Update::Replace("null"))
            };
            self.reading.layout.derived.push(Derived { source: value.range(), of, update });
        }
    }
}

/// Where the strings of `layer` that lie within `object` stand.
fn strings_in(layer: &Layer, object: &Range<usize>) -> Vec<Range<usize>> {
    let first_from = |at: usize| layer.items.partition_point(|item| item.value.range().start < at);
    let items = &layer.items[first_from(object.start)..first_from(object.end)];
    items.iter().map(|item| item.value.range()).collect()
}
