//! Where a document's words stand in its file.
//!
//! A reader only describes its file in these terms. Cleaning is then the same for every format.

use std::borrow::Cow;
use std::iter::repeat_n;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use yodomi_transcript::{Interval, Lang, Token, Utterance, tokenise};

use crate::LINES_PER_JOB;
use crate::escape::Escape;
use crate::read::table::Shape;
use crate::source::range_in;

/// A stretch of the file that holds spoken text: a line, a cue, a word in a list.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub source: Range<usize>,
    pub escape: Escape,
    /// Where its decoded text stands in the text that it is part of.
    pub bytes: Range<usize>,
    pub time: Option<Interval>,
}

/// Text put together from pieces of the file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Excerpt {
    pub text: String,
    pub pieces: Vec<Piece>,
}

impl Excerpt {
    /// The text of `raw`, a slice of `source`.
    pub fn of(source: &str, raw: &str, escape: Escape) -> Self {
        let mut excerpt = Self::default();
        excerpt.push(source, raw, escape, None);
        excerpt
    }

    /// Appends `raw`, a slice of `source`.
    pub fn push(&mut self, source: &str, raw: &str, escape: Escape, time: Option<Interval>) {
        let start = self.text.len();
        escape.decode_into(raw, &mut self.text);
        let bytes = start..self.text.len();
        self.pieces.push(Piece { source: range_in(source, raw), escape, bytes, time });
    }

    /// Appends `raw` as a word of its own: after a space, unless it is Japanese or punctuation.
    pub fn push_word(&mut self, source: &str, raw: &str, escape: Escape, time: Option<Interval>) {
        let first = escape.characters(raw).next().map(|(_, first)| first);
        let is_unspaced = |c: char| c.is_whitespace() || Lang::Ja.has_character(c);
        let is_closing = !raw.is_empty() && raw.chars().all(|c| ".,?!;:".contains(c));
        let sides = [self.text.chars().next_back(), first];
        if !is_closing && sides.iter().all(|side| side.is_some_and(|c| !is_unspaced(c))) {
            self.text.push(' ');
        }
        self.push(source, raw, escape, time);
    }
}

/// A second copy of some utterances' words, such as a word list beside a segment's text.
#[derive(Clone, Debug)]
pub(crate) struct Mirror {
    pub excerpt: Excerpt,
    pub utterances: Vec<usize>,
    pub likeness: Likeness,
}

/// How closely a mirror follows its utterances.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Likeness {
    /// The format says that it holds the same text.
    Same,
    /// It holds the same words, and keeps its own letter case.
    Uncased,
    /// It is another tier, which is a copy only if nearly all its words match.
    Unknown,
}

/// A stretch of the file that goes when all its words do.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub source: Range<usize>,
    /// The stretch whose pieces decide: most often the same.
    pub words: Range<usize>,
    /// What stands in its place.
    pub remainder: &'static str,
}

/// A number, or a list of them, that describes some text and is wrong once that changes.
#[derive(Clone, Debug)]
pub(crate) struct Derived {
    pub source: Range<usize>,
    /// The stretches of the file that hold the text.
    pub of: Vec<Range<usize>>,
    pub update: Update,
}

/// What becomes of a [`Derived`] value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Update {
    /// It is lessened by the number of words that go.
    Recount,
    Replace(&'static str),
}

/// What a reader knows of a file besides its utterances.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// The pieces of each utterance.
    pub pieces: Vec<Vec<Piece>>,
    pub mirrors: Vec<Mirror>,
    /// Text under keys of unknown meaning. It is never changed, so it must be no copy of the words.
    pub strangers: Vec<(String, Mirror)>,
    pub entries: Vec<Entry>,
    pub derived: Vec<Derived>,
    /// Utterances with words that the layout depends on, as when a tier counts them, and the
    /// stretches of their text that cleaning must not empty.
    pub counted: Vec<(usize, Vec<Range<usize>>)>,
    /// How a table is laid out, and where its cells of speech stand.
    pub table: Option<Shape>,
    pub cells: Vec<Range<usize>>,
    /// Whether some utterances are read together, although the format's are most often not.
    pub is_running: bool,
}

/// A file as far as it has been read. Tokens and languages are filled in at the end.
#[derive(Default)]
pub(crate) struct Reading {
    pub utterances: Vec<Utterance>,
    pub layout: Layout,
    /// By utterance: stretches of its text whose times come from elsewhere than its pieces.
    pub word_times: FxHashMap<usize, Vec<(Range<usize>, Interval)>>,
}

impl Reading {
    /// Adds an utterance with this text, for the reader to say more about.
    pub fn push(&mut self, excerpt: Excerpt) -> &mut Utterance {
        self.layout.pieces.push(excerpt.pieces);
        self.utterances.push_mut(Utterance { text: excerpt.text, ..Utterance::default() })
    }

    /// Notes that `excerpt` says again what the utterances from `first` on say.
    pub fn mirror(&mut self, first: usize, excerpt: Excerpt, likeness: Likeness) {
        if !excerpt.pieces.is_empty() {
            let utterances = (first..self.utterances.len()).collect();
            self.layout.mirrors.push(Mirror { excerpt, utterances, likeness });
        }
    }

    /// Notes that `excerpt` shows one utterance again.
    pub fn repeat(&mut self, utterance: usize, excerpt: Excerpt) {
        let (utterances, likeness) = (vec![utterance], Likeness::Same);
        self.layout.mirrors.push(Mirror { excerpt, utterances, likeness });
    }

    /// Notes a stretch of the file that has no purpose without its words.
    pub fn entry(&mut self, source: Range<usize>) {
        self.layout.entries.push(Entry { words: source.clone(), source, remainder: "" });
    }

    /// Gives each utterance what its file did not: a number from `first_id`, a language, tokens.
    pub fn complete(&mut self, first_id: usize, lang: Option<Lang>) {
        let detected = match lang {
            Some(_) => vec![lang; self.utterances.len()],
            None => self.languages(),
        };
        let utterances = self.utterances.par_iter_mut().enumerate();
        utterances.with_min_len(LINES_PER_JOB).for_each(|(index, utterance)| {
            if utterance.id.is_empty() {
                utterance.id = (first_id + index).to_string();
            }
            utterance.paragraph = utterance.paragraph.map(|first_line| first_id + first_line);
            utterance.lang = lang.or(utterance.lang).or(detected[index]);
            if utterance.tokens.is_empty() {
                let tokens = tokenise(&utterance.text, utterance.lang).into_iter();
                utterance.tokens = tokens.map(|bytes| Token { bytes, time: None }).collect();
                let pieces = self.layout.pieces[index].iter();
                let listed = self.word_times.get(&index).into_iter().flatten();
                let own = pieces.filter_map(|piece| Some((&piece.bytes, piece.time?)));
                time_tokens(utterance, own.chain(listed.map(|(bytes, time)| (bytes, *time))));
            }
        });
    }

    /// The language of each utterance. The lines of a paragraph have that of the whole.
    fn languages(&self) -> Vec<Option<Lang>> {
        let paragraphs = || self.utterances.chunk_by(share_paragraph);
        let texts: Vec<Cow<str>> = paragraphs()
            .map(|lines| match lines {
                [only] => only.text.as_str().into(),
                _ => lines.iter().flat_map(|line| [&line.text, " "]).collect(),
            })
            .collect();
        let detected = Lang::detect_all(texts.iter().map(|text| &**text));
        paragraphs().zip(detected).flat_map(|(lines, lang)| repeat_n(lang, lines.len())).collect()
    }
}

pub(crate) fn share_paragraph(earlier: &Utterance, later: &Utterance) -> bool {
    earlier.paragraph.is_some() && earlier.paragraph == later.paragraph
}

/// The tokens of each timed stretch of the text share its time evenly.
pub(crate) fn time_tokens<'a>(
    utterance: &mut Utterance,
    stretches: impl Iterator<Item = (&'a Range<usize>, Interval)>,
) {
    let mut whole: Option<Interval> = None;
    for (bytes, time) in stretches {
        let tokens = utterance.tokens_in(bytes);
        let share = (time.end - time.start) / tokens.len() as f64;
        for (index, token) in utterance.tokens[tokens].iter_mut().enumerate() {
            let start = time.start + share * index as f64;
            let earlier = token.time.map_or(start, |earlier| earlier.start.min(start));
            token.time = Some(Interval { start: earlier, end: start + share });
        }
        whole = Some(whole.map_or(time, |whole| whole.union(time)));
    }
    utterance.time = utterance.time.or(whole);
}
