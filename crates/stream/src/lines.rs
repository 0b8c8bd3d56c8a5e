//! Reading JSON lines or plain words from bytes that arrive in pieces.

use std::ops::Range;

use serde::Deserialize;
use serde_json::Value;
use yodomi_transcript::{Lang, tokenise};

use crate::{Error, Event, LONGEST_LINE, Session, Word};

/// Japanese without spaces is a word up to this many tokens, and beyond that a word for each.
const LONGEST_JAPANESE_WORD: usize = 8;

/// The plain words of a text.
pub(crate) fn plain_words(text: &str) -> Vec<Range<usize>> {
    let is_japanese = |text: &str| text.contains(|c| Lang::Ja.has_character(c));
    let mut words = Vec::new();
    for run in text.split_whitespace() {
        let origin = run.as_ptr().addr() - text.as_ptr().addr();
        let mut start = origin;
        let tokens = if is_japanese(run) { tokenise(run, Some(Lang::Ja)) } else { Vec::new() };
        for token in tokens.iter().skip(1).filter(|_| tokens.len() > LONGEST_JAPANESE_WORD) {
            words.push(start..origin + token.start);
            start = origin + token.start;
        }
        words.push(start..origin + run.len());
    }
    words
}

/// Tells the words that begin a line, in text whose lines are more than single words.
#[derive(Default)]
pub(crate) struct Layout {
    words_on_line: usize,
    has_long_lines: bool,
}

impl Layout {
    /// Counts a word, and tells whether it begins a line.
    pub fn add_word(&mut self) -> bool {
        self.words_on_line += 1;
        self.has_long_lines |= self.words_on_line > 1;
        self.words_on_line == 1 && self.has_long_lines
    }

    /// Ends the line, and tells whether it was a blank one between paragraphs.
    pub fn end_line(&mut self) -> bool {
        std::mem::take(&mut self.words_on_line) == 0 && self.has_long_lines
    }
}

#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Line {
    text: Option<String>,
    /// What Whisper, Vosk and Deepgram call the text.
    word: Option<String>,
    start: Option<f64>,
    end: Option<f64>,
    speaker: Option<Value>,
    index: Option<u64>,
    flush: Option<bool>,
}

impl Session {
    /// Takes a line of JSON: a word, a flush, or both. Tells whether it had a word.
    ///
    /// # Errors
    /// When it is neither, or as for [`Session::push`].
    pub fn push_json(&mut self, line: &str) -> Result<bool, Error> {
        let malformed = |cause: &str| Error::Malformed(cause.replace("line 1 ", ""));
        if !line.trim_start().starts_with('{') {
            return Err(malformed("expected a JSON object"));
        }
        let Line { text, word, start, end, speaker, index, flush } =
            serde_json::from_str(line).map_err(|cause| malformed(&cause.to_string()))?;
        let speaker = match speaker {
            Some(Value::String(name)) => Some(name),
            Some(Value::Number(number)) => Some(number.to_string()),
            Some(_) => return Err(malformed("\"speaker\" must be a string or a number")),
            None => None,
        };
        let flushed = flush.unwrap_or(false).then(|| speaker.clone());
        let result = match text.or(word) {
            Some(text) => self
                .push(Word { text, start, end, speaker, index, starts_line: false })
                .map(|()| true),
            None => flush.map(|_| false).ok_or_else(|| malformed("\"text\" is missing")),
        };
        match flushed {
            Some(Some(name)) => self.flush_speaker(&name),
            Some(None) => self.flush(),
            None => {}
        }
        result
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    LineStart,
    Json,
    Plain,
}

/// Feeds a session. Plain words go on at once, so their lines can be of any length.
#[derive(Default)]
pub(crate) struct Parser {
    state: State,
    /// The unfinished line of JSON, or plain word.
    pending: Vec<u8>,
    /// Whether it has been refused for its length.
    is_skipping: bool,
    /// After a word in JSON, a line of anything else is a fault and not speech.
    expects_json: bool,
    follows_return: bool,
    lines_ended: u64,
    layout: Layout,
}

impl Parser {
    pub fn read(&mut self, bytes: &[u8], session: &mut Session) {
        for &byte in bytes {
            let follows_return = std::mem::replace(&mut self.follows_return, byte == b'\r');
            match (byte, self.state) {
                (b'\n', _) if follows_return => {}
                (b'\n' | b'\r', _) => self.end_line(session),
                (b' ' | b'\t', State::LineStart) => {}
                (b' ' | b'\t', State::Plain) => self.take(session),
                (_, State::LineStart) => {
                    let is_json = byte == b'{' || self.expects_json;
                    self.state = if is_json { State::Json } else { State::Plain };
                    self.pending.push(byte);
                }
                _ if self.is_skipping => {}
                _ => self.extend(byte, session),
            }
        }
    }

    pub fn end_line(&mut self, session: &mut Session) {
        self.take(session);
        let is_blank = std::mem::take(&mut self.state) == State::LineStart;
        if self.layout.end_line() && is_blank && !self.expects_json {
            session.flush();
        }
        self.lines_ended += 1;
    }

    fn extend(&mut self, byte: u8, session: &mut Session) {
        // Japanese can go on without a space, and is divided before a character's first byte.
        if self.state == State::Plain && self.pending.len() > LONGEST_LINE / 2 && byte >= 0xe0 {
            self.take(session);
        }
        self.pending.push(byte);
        if self.pending.len() > LONGEST_LINE {
            self.pending.clear();
            self.is_skipping = true;
            let cause = if self.state == State::Json { Error::LongLine } else { Error::LongWord };
            self.report(&cause, session);
        }
    }

    fn take(&mut self, session: &mut Session) {
        self.is_skipping = false;
        let mut pending = std::mem::take(&mut self.pending);
        match str::from_utf8(&pending) {
            Ok("") => {}
            Ok(line) if self.state == State::Json => match session.push_json(line) {
                Ok(has_word) => self.expects_json |= has_word,
                Err(cause) => self.report(&cause, session),
            },
            Ok(text) => {
                for bytes in plain_words(text) {
                    let word =
                        Word { starts_line: self.layout.add_word(), ..Word::new(&text[bytes]) };
                    session.push(word).unwrap_or_else(|cause| self.report(&cause, session));
                }
            }
            Err(_) => self.report(&Error::Encoding, session),
        }
        pending.clear();
        self.pending = pending;
    }

    fn report(&self, cause: &Error, session: &mut Session) {
        let (line, message) = (self.lines_ended + 1, cause.to_string());
        session.shared.events.push(Event::Error { line, message });
    }
}
