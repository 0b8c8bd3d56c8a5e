//! English speech as a list of words with spans over them, on its way to becoming utterances.

use std::ops::Range;

use yodomi_transcript::{Disfluency, Interval, Kind, Lang, Utterance, bracket};

use crate::DataDir;

const HESITATIONS: [&str; 6] = ["uh", "um", "eh", "er", "erm", "uhm"];
/// Sounds that hesitate among words, and respond when they stand alone.
const HUMS: [&str; 5] = ["mm", "hm", "hmm", "hum", "mmm"];
const BACKCHANNELS: [&str; 6] = ["uh-huh", "uh-hum", "um-hum", "mm-hmm", "mm-hm", "mhm"];
const TITLES: [&str; 4] = ["mr", "mrs", "ms", "dr"];
/// The time given to a word that the alignment lacks, where the gap allows it.
const GUESSED_WORD_SECONDS: f64 = 0.2;

#[derive(Clone, Debug, Default)]
pub(super) struct Word {
    /// With its case and the punctuation that touches it.
    pub text: String,
    pub time: Option<Interval>,
    /// The tag of the stem, and of the clitic if there is one; empty if unknown.
    pub pos: Vec<String>,
    /// For a fragment, the word that it would have been.
    pub intended: Option<String>,
    /// Whether it is a conjunction that begins a sentence unit.
    pub is_conjunction: bool,
    /// Whether an utterance ends after it.
    pub is_last: bool,
}

impl Word {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn bare(&self) -> String {
        bare(&self.text)
    }

    pub fn is_fragment(&self) -> bool {
        self.bare().ends_with('-')
    }

    pub fn is_hesitation(&self) -> bool {
        let bare = self.bare();
        HESITATIONS.contains(&bare.as_str()) || HUMS.contains(&bare.as_str())
    }
}

/// A word in lower case and without punctuation, but with a fragment's hyphen.
pub(super) fn bare(text: &str) -> String {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '\'');
    text.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '-').to_lowercase()
}

#[derive(Clone, Debug)]
pub(super) struct Span {
    pub kind: Kind,
    pub words: Range<usize>,
    /// Where the repair of a reparandum ends; for other spans, where `words` does.
    pub end: usize,
}

impl Span {
    pub fn new(kind: Kind, words: Range<usize>) -> Self {
        Self { kind, end: words.end, words }
    }

    fn moved(&self, to: impl Fn(usize) -> usize) -> Self {
        Self { kind: self.kind, words: to(self.words.start)..to(self.words.end), end: to(self.end) }
    }
}

#[derive(Debug, Default)]
pub(super) struct Draft {
    pub words: Vec<Word>,
    pub spans: Vec<Span>,
}

impl Draft {
    /// Adds punctuation to the last word, unless its utterance has ended. A stop replaces a comma.
    pub fn punctuate(&mut self, mark: &str) {
        let Some(word) = self.words.last_mut().filter(|word| !word.is_last) else { return };
        if word.text.ends_with(',') {
            word.text.pop();
        }
        if !word.text.ends_with(['.', '?', '!']) {
            word.text.push_str(mark);
        }
    }

    pub fn end_utterance(&mut self) {
        if let Some(word) = self.words.last_mut() {
            word.is_last = true;
        }
    }

    /// Ends an utterance at each full stop, question mark and exclamation mark.
    pub fn end_at_stops(&mut self) {
        for word in &mut self.words {
            word.is_last |=
                word.text.ends_with(['.', '?', '!']) && !TITLES.contains(&&*word.bare());
        }
    }

    /// Adds each of a speaker's sentences as an utterance.
    pub fn add_sentences(mut self, data: &mut DataDir, speaker: &str, recording: &str) {
        self.end_at_stops();
        self.add_utterances(data, speaker, speaker, recording);
    }

    /// Adds each of a speaker's utterances, numbered after `prefix`.
    pub fn add_utterances(self, data: &mut DataDir, prefix: &str, speaker: &str, recording: &str) {
        for (count, unit) in (1..).zip(self.into_utterances()) {
            if let Some(utterance) = unit.add_to(data, format!("{prefix}-{count:04}")) {
                utterance.speaker = Some(speaker.into());
                utterance.recording = utterance.time.map(|_| recording.into());
            }
        }
    }

    /// Cuts a speaker's words into utterances, though never inside a span, and completes each.
    pub fn into_utterances(mut self) -> Vec<Draft> {
        for span in &self.spans {
            let inside = span.words.start..span.end.saturating_sub(1).max(span.words.start);
            self.words[inside].iter_mut().for_each(|word| word.is_last = false);
        }
        self.spans.sort_by_key(|span| span.words.start);
        let mut spans = self.spans.iter().peekable();
        let mut first = 0;
        let units = self.words.split_inclusive(|word| word.is_last).map(|words| {
            let end = first + words.len();
            let own = std::iter::from_fn(|| spans.next_if(|span| span.words.start < end));
            let spans = own.map(|span| span.moved(|index| index - first)).collect();
            first = end;
            let mut unit = Draft { words: words.to_vec(), spans };
            unit.mark_sounds();
            unit.complete_times();
            unit
        });
        units.collect()
    }

    /// Marks what the spelling alone gives away, which annotators sometimes pass over.
    fn mark_sounds(&mut self) {
        let only_sounds = self.words.iter().all(Word::is_hesitation);
        let mut sounds = Vec::new();
        for (index, word) in self.words.iter().enumerate() {
            let bare = word.bare();
            let kind = if word.is_fragment() {
                Kind::Fragment
            } else if BACKCHANNELS.contains(&&*bare) || only_sounds && HUMS.contains(&&*bare) {
                Kind::Backchannel
            } else if word.is_hesitation() {
                Kind::Filler
            } else {
                continue;
            };
            sounds.push(Span::new(kind, index..index + 1));
        }
        let is_sound = |words: &Range<usize>| {
            words.len() == 1 && sounds.binary_search_by_key(&words.start, |s| s.words.start).is_ok()
        };
        self.spans.retain(|span| span.kind == Kind::Reparandum || !is_sound(&span.words));
        self.spans.extend(sounds);
    }

    /// Times every word or none. Words without a time share one with a neighbour.
    fn complete_times(&mut self) {
        let mut timed: Vec<(usize, Interval)> = Vec::new();
        for (index, word) in self.words.iter_mut().enumerate() {
            let earliest = timed.last().map_or(0.0, |(_, time)| time.end);
            let Some(Interval { start, end }) = word.time.take() else { continue };
            if end > start.max(earliest) {
                timed.push((index, Interval { start: start.max(earliest), end }));
            }
        }
        if timed.len() * 2 < self.words.len() {
            return;
        }
        for (place, &(index, mut time)) in timed.iter().enumerate() {
            let first = if place == 0 { 0 } else { index };
            let (end, latest) = match timed.get(place + 1) {
                Some(&(next, time)) => (next, time.start),
                None => (self.words.len(), time.end),
            };
            time.end = latest.min(time.end + (end - index - 1) as f64 * GUESSED_WORD_SECONDS);
            for (part, word) in self.words[first..end].iter_mut().enumerate() {
                word.time = Some(share(time, part, end - first));
            }
        }
    }

    /// Replaces each word by any number of words. The spans follow.
    pub fn rewrite(&mut self, mut replace: impl FnMut(Word) -> Vec<Word>) {
        let mut places = vec![0];
        for word in std::mem::take(&mut self.words) {
            self.words.extend(replace(word));
            places.push(self.words.len());
        }
        self.spans.iter_mut().for_each(|span| *span = span.moved(|index| places[index]));
    }

    /// Adds this as one utterance, unless it has no tokens, and returns that for finishing.
    pub fn add_to(self, data: &mut DataDir, id: String) -> Option<&mut Utterance> {
        let mut text = String::new();
        let mut starts = Vec::with_capacity(self.words.len() + 1);
        for word in &self.words {
            starts.push(text.len());
            text.extend([word.text.as_str(), " "]);
        }
        starts.push(text.len());
        text.pop();
        let mut utterance = Utterance::new(id, text, Some(Lang::En));
        let (mut tags, mut intended, mut conjunctions) = (Vec::new(), Vec::new(), Vec::new());
        for (word, bytes) in self.words.into_iter().zip(starts.windows(2)) {
            let tokens = utterance.tokens_in(&(bytes[0]..bytes[1]));
            for (part, index) in tokens.clone().enumerate() {
                utterance.tokens[index].time =
                    word.time.map(|time| share(time, part, tokens.len()));
                tags.push(word.pos.join("+"));
            }
            conjunctions.extend(tokens.clone().filter(|_| word.is_conjunction));
            intended.extend(tokens.last().zip(word.intended));
        }
        utterance.tokens.first()?;
        utterance.time = utterance.time_of(&(0..utterance.tokens.len()));
        for Span { kind, words, end } in self.spans {
            let span = Disfluency::new(kind, starts[words.start]..starts[words.end]);
            let repair = (kind == Kind::Reparandum).then(|| starts[words.end]..starts[end]);
            utterance.disfluencies.push(Disfluency { repair, ..span });
        }
        bracket::settle(&mut utterance);
        utterance.disfluencies.dedup_by(|a, b| a.kind == b.kind && a.bytes == b.bytes);
        if tags.len() == utterance.tokens.len() && tags.iter().all(|tag| !tag.is_empty()) {
            data.pos.insert(utterance.id.clone(), tags.join(" "));
        }
        if !conjunctions.is_empty() {
            data.conjunctions.insert(utterance.id.clone(), conjunctions);
        }
        if !intended.is_empty() {
            data.intended.insert(utterance.id.clone(), intended);
        }
        data.utterances.push(utterance);
        data.utterances.last_mut()
    }
}

/// One of `parts` equal parts of a time.
pub(super) fn share(time: Interval, part: usize, parts: usize) -> Interval {
    let at = |part| time.start + (time.end - time.start) * part as f64 / parts as f64;
    Interval { start: at(part), end: at(part + 1) }
}

/// A time in a corpus's file. One that no recording reaches is as good as none.
pub(super) fn seconds(field: &str) -> Option<f64> {
    field.parse().ok().filter(|time| (0.0..1e6).contains(time))
}
