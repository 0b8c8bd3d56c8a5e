//! Carrying a plan for some text over to the pieces of the file that hold it.

use std::ops::Range;

use yodomi_clean::{Fate, Plan};
use yodomi_transcript::encoding::is_stray_byte;

use super::{derived, tags};
use crate::escape::Escape;
use crate::layout::{Entry, Layout, Piece};
use crate::splice::Splices;

pub(super) struct Editor<'a> {
    source: &'a str,
    settles_edges: bool,
    splices: Splices,
    /// Where each piece with text begins, and whether all of it goes.
    visited: Vec<(usize, bool)>,
    /// A place in each piece that changes, and how many words it loses.
    changes: Vec<(usize, usize)>,
    /// The end of the latest character that stays, where closing punctuation can move.
    anchor: Option<(usize, Escape)>,
    /// Opening punctuation that waits for the next character that stays.
    openings: String,
    /// Whether a space that should stay went with the piece before, as in " b" "-" "but".
    lacks_space: bool,
}

struct Character {
    source: Range<usize>,
    value: char,
    fate: Fate,
}

impl<'a> Editor<'a> {
    pub fn new(source: &'a str, settles_edges: bool) -> Self {
        let (splices, visited, changes, openings) = Default::default();
        Self {
            source,
            settles_edges,
            splices,
            visited,
            changes,
            anchor: None,
            openings,
            lacks_space: false,
        }
    }

    /// Edits the pieces of one text, which may continue the text before it.
    pub fn edit(&mut self, pieces: &[Piece], plan: &Plan, continues: bool) {
        if !continues {
            self.anchor = None;
            self.openings.clear();
        }
        let (mut characters, mut reached) = (Vec::new(), None);
        for piece in pieces.iter().filter(|piece| !piece.bytes.is_empty()) {
            // Only a word list has no spaces of its own between its pieces.
            self.lacks_space &= reached == Some(piece.bytes.start) && piece.escape == Escape::Json;
            reached = Some(piece.bytes.end);
            let (origin, mut at) = (piece.source.start, piece.bytes.start);
            let written = piece.escape.characters(&self.source[piece.source.clone()]);
            characters.clear();
            characters.extend(written.map(|(raw, value)| {
                // Half a character may belong to the word after it, so a stray byte always stays.
                let is_stray = self.settles_edges
                    && self.source[origin + raw.start..].starts_with(is_stray_byte);
                let fate = if is_stray { Fate::Keep } else { plan.fate(at) };
                at += value.len_utf8();
                Character { source: origin + raw.start..origin + raw.end, value, fate }
            }));
            if self.settles_edges && characters.iter().any(|c| c.value.is_alphanumeric()) {
                self.settle_edges(&mut characters, piece.escape);
            } else if characters.iter().any(|character| character.fate != Fate::Drop) {
                self.lacks_space = false;
            }
            if piece.escape == Escape::Cue && !plan.is_unchanged() {
                self.drop_emptied_tags(piece, &characters);
            }
            if characters.iter().any(|character| character.fate != Fate::Keep) {
                self.changes.push((origin, lost_words(&characters)));
            }
            self.visited.push((origin, characters.iter().all(|c| c.fate == Fate::Drop)));
            characters.iter().for_each(|character| self.change(character, piece.escape));
        }
    }

    /// A piece keeps its own outer spaces and gains none. Punctuation that has lost its word
    /// moves to the neighbouring piece: "one," "um." becomes "one.".
    fn settle_edges(&mut self, characters: &mut [Character], escape: Escape) {
        let is_visible = |character: &Character| !character.value.is_whitespace();
        let stays = |c: &Character| {
            is_visible(c)
                && matches!(
                    c.fate,
                    Fate::Keep
                        | Fate::Upper
                        | Fate::Lower
                        | Fate::BeforeVowel
                        | Fate::Punctuated(..)
                )
        };
        let span = |test: &dyn Fn(&Character) -> bool| {
            Some(characters.iter().position(test)?..characters.iter().rposition(test)? + 1)
        };
        let (text, kept) = (span(&is_visible).unwrap_or_default(), span(&stays));
        if kept.is_none() {
            self.lacks_space |= characters.iter().any(|c| !is_visible(c) && c.fate == Fate::Keep);
        } else if std::mem::take(&mut self.lacks_space) && text.start == 0 {
            self.openings.insert(0, ' ');
        }
        if let Some(kept) = kept.as_ref().filter(|_| !self.openings.is_empty()) {
            let openings = escape.encode(&std::mem::take(&mut self.openings));
            self.splices.insert(characters[kept.start].source.start, openings);
        }
        for (index, character) in characters.iter_mut().enumerate() {
            let is_before = kept.as_ref().is_none_or(|kept| index < kept.start);
            let is_after = kept.as_ref().is_none_or(|kept| index >= kept.end);
            character.fate = match (character.fate, self.anchor) {
                _ if !text.contains(&index) && kept.is_some() => Fate::Keep,
                (Fate::JoinLeft, Some((at, escape))) if is_before => {
                    self.splices.insert(at, escape.encode(&character.value.to_string()));
                    self.changes.push((at, 0));
                    Fate::Drop
                }
                (Fate::JoinRight, _) if is_after => {
                    self.openings.push(character.value);
                    Fate::Drop
                }
                (Fate::Keep | Fate::Space, _) if is_before || is_after => Fate::Drop,
                (fate, _) => fate,
            };
        }
    }

    /// A style that has lost all its text goes too: `<i>um</i>` leaves no `<i></i>`.
    fn drop_emptied_tags(&mut self, piece: &Piece, characters: &[Character]) {
        // For each character, how many visible ones before it there are, and how many of those stay.
        let mut counts = vec![(0, 0)];
        for character in characters {
            let (visible, staying) = counts[counts.len() - 1];
            let is_visible = !character.value.is_whitespace();
            let stays = is_visible && !matches!(character.fate, Fate::Drop | Fate::Space);
            counts.push((visible + usize::from(is_visible), staying + usize::from(stays)));
        }
        for [open, close] in tags::pairs(self.source, &self.source[piece.source.clone()]) {
            let [before, through] = [open.end, close.start]
                .map(|at| counts[characters.partition_point(|c| c.source.start < at)]);
            if through.0 > before.0 && through.1 == before.1 {
                self.splices.replace(open, "");
                self.splices.replace(close, "");
            }
        }
    }

    fn change(&mut self, character: &Character, escape: Escape) {
        let Character { source, value, fate } = character;
        match fate {
            Fate::Drop => self.splices.delete(source.clone()),
            // CHAT keeps capitals for names, and has terminators of its own.
            Fate::Upper | Fate::Lower | Fate::Space | Fate::BeforeVowel | Fate::Punctuated(..)
                if !matches!(escape, Escape::Chat | Escape::Code) =>
            {
                let mut text = String::new();
                fate.apply(*value, &mut text);
                self.splices.replace(source.clone(), text);
            }
            _ => {}
        }
        if *fate != Fate::Drop && !value.is_whitespace() {
            self.anchor = Some((source.end, escape));
        }
    }

    /// All the splices, with the entries whose words are gone taken out.
    pub fn finish(mut self, layout: &Layout) -> Splices {
        derived::update(self.source, &layout.derived, self.changes, &mut self.splices);
        self.visited.sort_unstable();
        let staying: Vec<_> =
            self.visited.iter().filter(|(_, is_gone)| !is_gone).copied().collect();
        let is_emptied = |entry: &&Entry| {
            let holds_one_of = |pieces: &[(usize, bool)]| {
                let first = pieces.get(pieces.partition_point(|&(at, _)| at < entry.words.start));
                first.is_some_and(|&(at, _)| at < entry.words.end)
            };
            holds_one_of(&self.visited) && !holds_one_of(&staying)
        };
        let mut emptied: Vec<_> = layout.entries.iter().filter(is_emptied).collect();
        emptied.sort_by_key(|entry| entry.source.start);
        let mut run = 0..0;
        for entry in emptied {
            run = if entry.source.start > run.end { entry.source.start } else { run.start }
                ..run.end.max(entry.source.end);
            self.splices.replace(entry.source.clone(), entry.remainder);
            // The last items of a JSON list or a CHAT group take the separator before them along.
            let (before, after) = (self.source[..run.start].trim_end(), &self.source[run.end..]);
            match before.strip_suffix(',') {
                Some(before) if after.trim_start().starts_with(']') => {
                    self.splices.replace(before.len()..run.start, "")
                }
                _ if after.starts_with('>') && self.source[..run.start].ends_with(' ') => {
                    self.splices.replace(before.len()..run.start, "");
                }
                _ => {}
            }
        }
        self.splices
    }
}

fn lost_words(characters: &[Character]) -> usize {
    let is_lost = |word: &&[Character]| {
        let mut letters = word.iter().filter(|c| c.value.is_alphanumeric()).peekable();
        letters.peek().is_some() && letters.all(|c| matches!(c.fate, Fate::Drop | Fate::Space))
    };
    characters.split(|character| character.value.is_whitespace()).filter(is_lost).count()
}
