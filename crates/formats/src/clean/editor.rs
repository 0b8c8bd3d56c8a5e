//! Carrying a plan for some text over to the pieces of the file that hold it.

use std::ops::Range;

use yodomi_clean::{Fate, Plan};

use crate::escape::Escape;
use crate::layout::{Entry, Piece};
use crate::splice::Splices;

pub(super) struct Editor<'a> {
    source: &'a str,
    settles_edges: bool,
    splices: Splices,
    /// Where each piece with text begins, and whether all of it goes.
    visited: Vec<(usize, bool)>,
    /// The end of the latest character that stays, where closing punctuation can move.
    anchor: Option<(usize, Escape)>,
    /// Opening punctuation that waits for the next character that stays.
    openings: String,
}

struct Character {
    source: Range<usize>,
    value: char,
    fate: Fate,
}

impl<'a> Editor<'a> {
    pub fn new(source: &'a str, settles_edges: bool) -> Self {
        let (splices, visited, openings) = Default::default();
        Self { source, settles_edges, splices, visited, anchor: None, openings }
    }

    /// Edits the pieces of one text, which may continue the text before it.
    pub fn edit(&mut self, pieces: &[Piece], plan: &Plan, continues: bool) {
        if !continues {
            self.anchor = None;
            self.openings.clear();
        }
        let mut characters = Vec::new();
        for piece in pieces.iter().filter(|piece| !piece.bytes.is_empty()) {
            let (origin, mut at) = (piece.source.start, piece.bytes.start);
            let written = piece.escape.characters(&self.source[piece.source.clone()]);
            characters.clear();
            characters.extend(written.map(|(raw, value)| {
                let fate = plan.fate(at);
                at += value.len_utf8();
                Character { source: origin + raw.start..origin + raw.end, value, fate }
            }));
            if self.settles_edges && characters.iter().any(|c| c.value.is_alphanumeric()) {
                self.settle_edges(&mut characters, piece.escape);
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

    fn change(&mut self, character: &Character, escape: Escape) {
        let Character { source, value, fate } = character;
        match fate {
            Fate::Drop => self.splices.delete(source.clone()),
            // CHAT keeps capitals for names, and has terminators of its own.
            Fate::Upper | Fate::Lower | Fate::Space | Fate::BeforeVowel | Fate::Punctuated(..)
                if escape != Escape::Chat =>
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
    pub fn finish(mut self, entries: &[Entry]) -> Splices {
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
        let mut emptied: Vec<_> = entries.iter().filter(is_emptied).collect();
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
