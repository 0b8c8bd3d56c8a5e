//! The Treebank's disfluency markup, which runs on across one speaker's rows.

use yodomi_transcript::Kind;

use crate::prepare::Prepared;
use crate::prepare::draft::{Draft, Span, Word, bare};

/// What is not speech, by its opening and closing marks. Longer marks come first.
const COMMENTS: [(&str, &str); 4] = [("*[[", "]]"), ("<<", ">>"), ("<+", "+>"), ("<", ">")];
/// A bracket still open after this many sentence units is taken to be never closed.
const MOST_UNITS_IN_A_REPAIR: usize = 2;
/// So is one with this many others open inside it. The real ones go six deep.
const DEEPEST: usize = 64;

/// One speaker's half of a conversation, so far.
#[derive(Default)]
pub(super) struct Side {
    draft: Draft,
    /// The words of the `pos` column, each with its tag.
    tagged: Vec<(String, String)>,
    brackets: Vec<OpenRepair>,
    /// The letter and first word of each open brace.
    braces: Vec<(char, usize)>,
    units: usize,
    unclosed: usize,
    orphans: usize,
}

struct OpenRepair {
    start: usize,
    interruption: Option<usize>,
    unit: usize,
}

impl Side {
    /// Takes a row's `text` and `pos`. `continues` says that it carries on the speaker's last row.
    pub fn add_row(&mut self, text: &str, pos: &str, continues: bool) {
        if !continues && !text.starts_with("--") && self.brackets.is_empty() {
            self.draft.end_utterance();
        }
        let words_before = self.draft.words.len();
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            if let Some((_, close)) = COMMENTS.iter().find(|(open, _)| rest.starts_with(open)) {
                rest = rest.split_once(close).map_or("", |(_, after)| after);
                continue;
            }
            let ends_word = |c: char| c.is_whitespace() || "[+]{}/<>*#()".contains(c);
            let length = rest.find(ends_word).unwrap_or(rest.len()).max(first.len_utf8());
            let (piece, after) = rest.split_at(length);
            rest = after;
            match first {
                '[' => self.open_repair(),
                '+' => self.interrupt(),
                ']' => self.close_repair(),
                '{' => {
                    if self.braces.len() == DEEPEST {
                        self.braces.remove(0);
                    }
                    let mut chars = rest.chars();
                    self.braces.push((chars.next().unwrap_or(' '), self.draft.words.len()));
                    rest = chars.as_str();
                }
                '}' => self.close_brace(),
                '/' => self.end_unit(),
                _ if piece.contains(char::is_alphanumeric) => {
                    self.draft.words.extend(piece.split("--").filter_map(spoken_word));
                }
                '.' | ',' | '?' | '!' if self.draft.words.len() > words_before => {
                    self.draft.punctuate(&piece[..1]);
                }
                _ => {}
            }
        }
        while !self.braces.is_empty() {
            self.close_brace();
        }
        let tagged = pos.split_whitespace().filter_map(|pair| pair.rsplit_once('/'));
        for (word, tag) in tagged.filter(|(word, _)| word.contains(char::is_alphanumeric)) {
            // A caret marks the tag of a mistyped word, and a bar divides tags in doubt.
            let tag = tag.split('|').next().unwrap_or(tag).trim_start_matches('^');
            self.tagged.push((bare(word), tag.replace('^', "+")));
        }
    }

    /// The words with their spans, and the tagged words.
    pub fn finish(self, prepared: &mut Prepared) -> (Draft, Vec<(String, String)>) {
        prepared.note("repairs dropped as incomplete", self.unclosed + self.brackets.len());
        prepared.note("stray +, ] and } dropped", self.orphans);
        (self.draft, self.tagged)
    }

    fn open_repair(&mut self) {
        if self.brackets.len() == DEEPEST {
            self.brackets.remove(0);
            self.unclosed += 1;
        }
        let start = self.draft.words.len();
        self.brackets.push(OpenRepair { start, interruption: None, unit: self.units });
    }

    fn interrupt(&mut self) {
        match self.brackets.last_mut().filter(|open| open.interruption.is_none()) {
            Some(open) => open.interruption = Some(self.draft.words.len()),
            None => self.orphans += 1,
        }
    }

    fn close_repair(&mut self) {
        match self.brackets.pop() {
            Some(OpenRepair { start, interruption: Some(interruption), .. }) => {
                let (words, end) = (start..interruption, self.draft.words.len());
                self.draft.spans.push(Span { kind: Kind::Reparandum, words, end });
            }
            Some(_) => self.unclosed += 1,
            None => self.orphans += 1,
        }
    }

    fn close_brace(&mut self) {
        let Draft { words, spans } = &mut self.draft;
        match self.braces.pop() {
            Some(('E', start)) => spans.push(Span::new(Kind::EditingTerm, start..words.len())),
            Some(('D', start)) => spans.push(Span::new(Kind::Marker, start..words.len())),
            Some(('C', start)) => {
                words[start..].iter_mut().for_each(|word| word.is_conjunction = true)
            }
            // Hesitations are marked by their spelling. The rest, oh and huh above all, mean something.
            Some(('F', start)) => spans.extend(
                (start..words.len())
                    .filter(|&index| !words[index].is_hesitation())
                    .map(|index| Span::new(Kind::Marker, index..index + 1)),
            ),
            Some(_) => {}
            None => self.orphans += 1,
        }
    }

    fn end_unit(&mut self) {
        self.draft.end_utterance();
        self.units += 1;
        let is_stale = |open: &OpenRepair| self.units - open.unit > MOST_UNITS_IN_A_REPAIR;
        let stale = self.brackets.partition_point(is_stale);
        self.brackets.drain(..stale);
        self.unclosed += stale;
    }
}

fn spoken_word(piece: &str) -> Option<Word> {
    piece.contains(char::is_alphanumeric).then(|| Word::new(piece.trim_start_matches('-')))
}
