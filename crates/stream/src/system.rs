//! The trait through which a session sees a streaming system.

use std::ops::Range;

use yodomi_transcript::{Disfluency, Kind, Lang, Token, Utterance};

/// A system that labels the newest tokens of one speaker. Speakers and threads share it.
pub trait System: Send + Sync {
    /// The language that it knows.
    fn lang(&self) -> Lang;

    /// A label for each waiting token. Only the first few become final; the rest are for the verdict.
    ///
    /// A system may keep what it has worked out about token `i` in `notes[i]`. The session removes
    /// the notes of tokens that are revised or forgotten.
    fn label(&self, window: Window<'_>, notes: &mut Vec<Note>) -> Vec<Label>;
}

/// What a system remembers about a token.
pub type Note = Vec<f32>;

/// A speaker's recent words.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    /// The open sentence and at least 32 words before it, unless a flush came between, and then the
    /// waiting words. A line feed stands before a word that begins a line. It has no disfluencies.
    pub utterance: &'a Utterance,
    /// The labels of the tokens that have been emitted, which are the first ones.
    pub settled: &'a [Label],
    /// What comes after the last token.
    pub ahead: Ahead,
}

impl Window<'_> {
    /// The tokens to label. There is at least one.
    pub fn waiting(&self) -> Range<usize> {
        self.settled.len()..self.utterance.tokens.len()
    }

    /// The first token of the open sentence.
    pub fn sentence_start(&self) -> usize {
        self.settled.iter().rposition(|label| label.ends_sentence).map_or(0, |last| last + 1)
    }

    /// The tokens from `first` on, as an utterance of their own.
    pub fn excerpt(&self, first: usize) -> Utterance {
        let Utterance { text, tokens, .. } = self.utterance;
        excerpt(self.utterance, tokens[first].bytes.start..text.len())
    }

    /// Whether a token begins a line.
    pub fn starts_line(&self, token: usize) -> bool {
        token > 0 && gap_after(self.utterance, token - 1).contains('\n')
    }
}

/// A stretch of text with its tokens.
pub(crate) fn excerpt(utterance: &Utterance, bytes: Range<usize>) -> Utterance {
    let moved = |token: &Token| Token {
        bytes: token.bytes.start - bytes.start..token.bytes.end - bytes.start,
        time: token.time,
    };
    Utterance {
        lang: utterance.lang,
        tokens: utterance.tokens[utterance.tokens_in(&bytes)].iter().map(moved).collect(),
        text: utterance.text[bytes].to_owned(),
        ..Utterance::default()
    }
}

/// The spaces and punctuation after a token.
pub(crate) fn gap_after(utterance: &Utterance, token: usize) -> &str {
    let next = utterance.tokens.get(token + 1);
    let end = next.map_or(utterance.text.len(), |next| next.bytes.start);
    &utterance.text[utterance.tokens[token].bytes.end..end]
}

/// What is known about the time after a window's last token.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ahead {
    /// Nothing: it has just arrived.
    Unknown,
    /// No word has been completed for this many seconds.
    Silence(f64),
    /// The speaker has finished.
    End,
}

/// What a system says about a token.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Label {
    /// Its part in a reparandum.
    pub reparandum: Option<Finding>,
    /// Its part in a disfluency of another kind, which may lie inside a reparandum.
    pub other: Option<Finding>,
    /// Whether a sentence ends after it.
    pub ends_sentence: bool,
    /// Whether that sentence is a question.
    pub is_question: bool,
    /// Whether a comma follows it in the clean sentence.
    pub has_comma: bool,
    /// The token with the capitals that it has even inside a sentence, if it has any.
    pub spelling: Option<String>,
}

/// A token's part in a disfluency.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finding {
    /// The kind.
    pub kind: Kind,
    /// Its probability. An unlikely finding is never removed, but shows the verdict the whole span.
    pub p: f32,
    /// Whether the span ends here, even if the next token has the same kind.
    pub is_last: bool,
}

impl Label {
    /// A label for each token of `utterance` that says which of `disfluencies` hold it, and no more.
    pub fn of_spans(utterance: &Utterance, disfluencies: &[Disfluency]) -> Vec<Label> {
        let mut labels = vec![Label::default(); utterance.tokens.len()];
        for found in disfluencies {
            let tokens = utterance.tokens_in(&found.bytes);
            for token in tokens.clone() {
                let Label { reparandum, other, .. } = &mut labels[token];
                *if found.kind == Kind::Reparandum { reparandum } else { other } = Some(Finding {
                    kind: found.kind,
                    p: found.p.unwrap_or(1.0),
                    is_last: token + 1 == tokens.end,
                });
            }
        }
        labels
    }

    /// Its part in a reparandum, and in any other span.
    pub(crate) fn layers(&self) -> [Option<Finding>; 2] {
        [self.reparandum, self.other]
    }
}
