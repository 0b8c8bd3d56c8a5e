//! Runs of utterances that are labelled as one.

use std::ops::Range;

use rustc_hash::FxHashMap;
use yodomi_transcript::{Lang, Token, Utterance};

/// The tokens of one speaker's consecutive utterances, numbered as one sequence.
pub(crate) struct Passage {
    /// Each utterance's index, and the number of its first token.
    members: Vec<(usize, usize)>,
    pub len: usize,
}

impl Passage {
    /// The passages of the `chosen` utterances: one each, unless they are `running` speech.
    pub fn all(utterances: &[Utterance], chosen: &[usize], running: bool) -> Vec<Passage> {
        let mut passages: Vec<Passage> = Vec::new();
        // By speaker: their latest utterance, and its passage.
        let mut open: FxHashMap<Option<&str>, (usize, usize)> = FxHashMap::default();
        for &index in chosen {
            let utterance = &utterances[index];
            let latest = open
                .get(&utterance.speaker.as_deref())
                .filter(|&&(before, _)| utterance.continues(&utterances[before]));
            let number = latest.map_or(passages.len(), |&(_, passage)| passage);
            if number == passages.len() {
                passages.push(Passage { members: Vec::new(), len: 0 });
            }
            let passage = &mut passages[number];
            passage.members.push((index, passage.len));
            passage.len += utterance.tokens.len();
            if running {
                open.insert(utterance.speaker.as_deref(), (index, number));
            }
        }
        passages
    }

    /// The index of the utterance, if there is just one.
    pub fn only(&self) -> Option<usize> {
        if let [(index, _)] = self.members[..] { Some(index) } else { None }
    }

    /// The utterance that a token belongs to, and its index there.
    pub fn locate(&self, token: usize) -> (usize, usize) {
        let (utterance, first) =
            self.members[self.members.partition_point(|&(_, first)| first <= token) - 1];
        (utterance, token - first)
    }

    /// A run of tokens, as a run in each utterance that it touches.
    pub fn split(&self, tokens: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        let from = self.members.partition_point(|&(_, first)| first <= tokens.start) - 1;
        let members = &self.members[from..];
        let ends = members.iter().skip(1).map(|&(_, first)| first).chain([self.len]);
        (members.iter().zip(ends)).take_while(move |((_, first), _)| *first < tokens.end).map(
            move |(&(utterance, first), end)| {
                (utterance, tokens.start.max(first) - first..tokens.end.min(end) - first)
            },
        )
    }

    /// A run of tokens as an utterance of its own, with the punctuation that follows it.
    pub fn excerpt(&self, utterances: &[Utterance], tokens: Range<usize>) -> Utterance {
        let mut excerpt = Utterance::default();
        for (index, run) in self.split(tokens) {
            let source = &utterances[index];
            excerpt.lang = source.lang;
            if !excerpt.text.is_empty() && source.lang != Some(Lang::Ja) {
                excerpt.text.push(' ');
            }
            let start = source.tokens[run.start].bytes.start;
            let end = source.tokens.get(run.end).map_or(source.text.len(), |next| next.bytes.start);
            let moved = |at: usize| at - start + excerpt.text.len();
            let tokens = source.tokens[run].iter().map(|token| Token {
                bytes: moved(token.bytes.start)..moved(token.bytes.end),
                time: token.time,
            });
            excerpt.tokens.extend(tokens);
            excerpt.text.push_str(&source.text[start..end]);
        }
        excerpt
    }
}
