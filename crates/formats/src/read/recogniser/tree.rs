//! A JSON value of unknown shape, with the place of everything in it.
//!
//! `serde_json` checks the syntax, but tells places only by parsing a value again at each depth.

use std::ops::Range;

use super::fields::{Field, Role};
use crate::error::Fault;
use crate::source::{fault_at, range_in};

const DEEPEST: usize = 64;

pub(crate) struct Tree<'a> {
    pub source: &'a str,
    /// Each comes before those inside it.
    nodes: Vec<Node>,
}

struct Node {
    key: Range<u32>,
    field: Field,
    source: Range<u32>,
    parent: u32,
    /// The first node that is not inside it.
    next: u32,
}

impl<'a> Tree<'a> {
    /// Indexes `json`, a slice of `source` that is one valid value.
    pub fn of(source: &'a str, json: &str) -> Result<Self, Fault> {
        let (bytes, Range { start: mut at, end }) = (source.as_bytes(), range_in(source, json));
        if u32::try_from(end).is_err() {
            return Err(Fault::new("the JSON is larger than 4 GiB"));
        }
        let (mut nodes, mut open, mut key) = (Vec::<Node>::new(), Vec::<usize>::new(), None);
        while at < end {
            let (start, first) = (at, bytes[at]);
            at += 1;
            match first {
                b' ' | b'\t' | b'\n' | b'\r' | b',' | b':' => continue,
                b'}' | b']' => {
                    let next = nodes.len() as u32;
                    if let Some(index) = open.pop() {
                        (nodes[index].source.end, nodes[index].next) = (at as u32, next);
                    }
                    continue;
                }
                b'{' | b'[' if open.len() == DEEPEST => {
                    return Err(fault_at(
                        source,
                        &source[start..],
                        format!("nested more than {DEEPEST} deep"),
                    ));
                }
                b'{' | b'[' => {}
                b'"' => at = string_end(bytes, at),
                _ => {
                    at += bytes[at..end]
                        .iter()
                        .take_while(|byte| !b",]} \t\n\r".contains(byte))
                        .count()
                }
            }
            let parent = open.last().copied().unwrap_or(0);
            let is_member =
                nodes.get(parent).is_some_and(|it| bytes[it.source.start as usize] == b'{');
            if is_member && key.is_none() {
                key = Some(start + 1..at - 1);
                continue;
            }
            let key = key.take().unwrap_or_default();
            if matches!(first, b'{' | b'[') {
                open.push(nodes.len());
            }
            nodes.push(Node {
                field: Field::named(&source[key.clone()]),
                key: key.start as u32..key.end as u32,
                source: start as u32..at as u32,
                parent: parent as u32,
                next: nodes.len() as u32 + 1,
            });
        }
        Ok(Self { source, nodes })
    }

    pub fn root(&self) -> Value<'_> {
        Value { tree: self, index: 0 }
    }

    /// Every object in it.
    pub fn objects(&self) -> impl Iterator<Item = Value<'_>> {
        (0..self.nodes.len() as u32)
            .map(|index| Value { tree: self, index })
            .filter(|it| it.is_object())
    }
}

/// The place after the closing quote of the string that goes on at `at`.
fn string_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(distance) = memchr::memchr2(b'"', b'\\', &bytes[at..]) {
        at += distance + 1;
        if bytes[at - 1] == b'"' {
            break;
        }
        at += 1;
    }
    at
}

/// One value in a [`Tree`].
#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    tree: &'a Tree<'a>,
    index: u32,
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'a> Value<'a> {
    fn node(self) -> &'a Node {
        &self.tree.nodes[self.index as usize]
    }

    /// Where it stands in the file.
    pub fn range(self) -> Range<usize> {
        self.node().source.start as usize..self.node().source.end as usize
    }

    /// All of it, as written.
    pub fn raw(self) -> &'a str {
        &self.tree.source[self.range()]
    }

    /// Its key, which is empty in a list.
    pub fn key(self) -> &'a str {
        &self.tree.source[self.node().key.start as usize..self.node().key.end as usize]
    }

    pub fn field(self) -> Field {
        self.node().field
    }

    pub fn is(self, role: Role) -> bool {
        self.field().is(role)
    }

    pub fn is_object(self) -> bool {
        self.raw().starts_with('{')
    }

    pub fn is_list(self) -> bool {
        self.raw().starts_with('[')
    }

    /// The inside of a string, still escaped.
    pub fn string(self) -> Option<&'a str> {
        self.raw().strip_prefix('"')?.strip_suffix('"')
    }

    /// The inside of a string, or a number as written.
    pub fn scalar(self) -> Option<&'a str> {
        let is_number = self.raw().starts_with(|c: char| c.is_ascii_digit() || c == '-');
        self.string().or(is_number.then(|| self.raw()))
    }

    /// The value that holds it. The root holds itself.
    pub fn parent(self) -> Self {
        Self { index: self.node().parent, ..self }
    }

    /// Its items or members.
    pub fn children(self) -> impl Iterator<Item = Value<'a>> + Clone {
        let within = move |index: u32| (index < self.node().next).then_some(Self { index, ..self });
        std::iter::successors(within(self.index + 1), move |child| within(child.node().next))
    }

    /// The members with a role that are strings or numbers; of several, the first in the table.
    pub fn member(self, role: Role) -> Option<Value<'a>> {
        let members = self
            .children()
            .filter(|it| it.is(role) && it.scalar().is_some_and(|it| !it.is_empty()));
        members.min_by_key(|member| member.field().rank)
    }
}
