//! Grouping timed words into utterances.

use yodomi_transcript::Interval;

use crate::escape::Escape;
use crate::layout::{Excerpt, Reading};

/// A pause this long ends an utterance, in seconds.
const PAUSE: f64 = 0.7;
/// An utterance this long ends at the next word, in seconds.
const LONGEST_UTTERANCE: f64 = 30.0;

/// An entry of a word list. The text is a slice of the file.
#[derive(Clone, Copy, Default)]
pub(super) struct Word<'a> {
    pub raw: &'a str,
    pub time: Option<Interval>,
    pub speaker: Option<&'a str>,
    pub recording: Option<&'a str>,
    /// Whether it follows the word before it as it is written, with no space added.
    pub is_attached: bool,
}

impl Word<'_> {
    /// Whether aligners write this for the time between words.
    pub fn is_silence(&self) -> bool {
        ["", "sil", "sp", "<sil>", "<eps>", "!sil", "[silence]", "<s>", "</s>", "<p:>"]
            .iter()
            .any(|silence| silence.eq_ignore_ascii_case(self.raw.trim()))
    }
}

/// Adds `words` as utterances, one for each of their [`groups`].
pub(super) fn push_grouped(reading: &mut Reading, source: &str, words: &[Word], escape: Escape) {
    for group in groups(words) {
        let mut group = group.to_vec();
        group[0].raw = group[0].raw.trim_start();
        let utterance = reading.push(join(source, &group, escape));
        utterance.speaker = group[0].speaker.map(|name| escape.decode(name));
        utterance.recording = group[0].recording.map(|name| escape.decode(name));
    }
}

/// The text of `words`, with a piece for each.
pub(super) fn join(source: &str, words: &[Word], escape: Escape) -> Excerpt {
    let mut excerpt = Excerpt::default();
    for word in words {
        match word.is_attached {
            true => excerpt.push(source, word.raw, escape, word.time),
            false => excerpt.push_word(source, word.raw, escape, word.time),
        }
    }
    excerpt
}

/// The runs of `words` that end at a pause, a sentence's end or a change of speaker.
pub(super) fn groups<'a, 'b>(mut words: &'a [Word<'b>]) -> impl Iterator<Item = &'a [Word<'b>]> {
    std::iter::from_fn(move || {
        words.first()?;
        words.split_off(..group_length(words))
    })
}

fn group_length(words: &[Word]) -> usize {
    let first = &words[0];
    let mut span = first.time;
    let mut sentence_ended = false;
    for (index, pair) in words.windows(2).enumerate() {
        let (last, word) = (pair[0].raw.trim(), &pair[1]);
        if !last.is_empty() {
            sentence_ended = last.ends_with(['.', '?', '!', '。', '？', '！']);
        }
        let is_late = span.zip(word.time).is_some_and(|(span, time)| {
            time.start - span.end >= PAUSE || time.start - span.start >= LONGEST_UTTERANCE
        });
        let is_piece = word.is_attached && word.raw.starts_with(|c: char| c.is_ascii_graphic());
        let is_spoken = word.raw.contains(char::is_alphanumeric) && !is_piece;
        let is_other = (word.speaker, word.recording) != (first.speaker, first.recording);
        if is_other || is_spoken && (is_late || sentence_ended) {
            return index + 1;
        }
        span = span.into_iter().chain(word.time).reduce(Interval::union);
    }
    words.len()
}

/// Adds the words of speakers who may talk at once: each speaker's are grouped apart,
/// and the utterances then follow the order of the file.
pub(super) fn read_interleaved(source: &str, mut words: Vec<Word>) -> Reading {
    let start = |word: &Word| word.time.map_or(0.0, |time| time.start);
    words.sort_by(|a, b| {
        let by_voice = (a.recording, a.speaker).cmp(&(b.recording, b.speaker));
        by_voice.then(start(a).total_cmp(&start(b)))
    });
    let mut reading = Reading::default();
    push_grouped(&mut reading, source, &words, Escape::None);
    let mut groups: Vec<_> = reading.utterances.into_iter().zip(reading.layout.pieces).collect();
    groups.sort_by_key(|(_, pieces)| pieces[0].source.start);
    (reading.utterances, reading.layout.pieces) = groups.into_iter().unzip();
    reading
}
