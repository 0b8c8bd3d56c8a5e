//! Every way of dividing characters into words, and the cheapest.

use std::ops::Range;

use crate::{Character, Dictionary, Kana};

const LONGEST_UNKNOWN_KATAKANA: usize = 16;

/// A word that may stand at some place.
pub(crate) struct Node {
    pub characters: Range<usize>,
    pub class: u16,
    pub cost: i8,
    /// `None` for an unknown word.
    pub entry: Option<usize>,
    /// The least cost from its start to the end of the sentence.
    pub onward: i32,
    /// The word that follows it on that path.
    pub next: usize,
}

/// The least cost of some path up to a place, and the class of its last word.
#[derive(Clone, Copy)]
struct Arrival {
    class: u16,
    cost: i32,
}

pub(crate) struct Lattice<'a> {
    dictionary: &'a Dictionary,
    /// In order of their starts. The last is the end of the sentence.
    pub nodes: Vec<Node>,
    /// `[characters + 2]`: the first node that starts at each place.
    starts: Vec<usize>,
}

impl<'a> Lattice<'a> {
    pub fn new(dictionary: &'a Dictionary, text: &[Character<'_>]) -> Self {
        let nodes = Vec::with_capacity(8 * text.len());
        let mut lattice = Self { dictionary, nodes, starts: vec![0] };
        for start in 0..text.len() {
            lattice.add_words(text, start);
            lattice.starts.push(lattice.nodes.len());
        }
        lattice.add(text.len()..text.len(), (0, 0), None);
        lattice.starts.push(lattice.nodes.len());

        // onward[n] = cost[n] + min over the m that start where n ends of link[n, m] + onward[m]
        for index in (0..lattice.nodes.len() - 1).rev() {
            let Node { class, ref characters, .. } = lattice.nodes[index];
            let (onward, next) = lattice.best_after(class, characters.end);
            let node = &mut lattice.nodes[index];
            (node.onward, node.next) = (i32::from(node.cost) + onward, next);
        }
        lattice
    }

    fn add(&mut self, characters: Range<usize>, (class, cost): (u16, i8), entry: Option<usize>) {
        self.nodes.push(Node { characters, class, cost, entry, onward: 0, next: 0 });
    }

    /// No word runs across punctuation, and any word may be drawn out by length marks.
    fn add_words(&mut self, text: &[Character<'_>], start: usize) {
        let dictionary = self.dictionary;
        let is_joined = |at: usize| at < text.len() && !text[at - 1].is_before_punctuation;
        let is_long = |at: usize| is_joined(at) && text[at].kana() == Some(Kana::LONG);
        let drawn_out = |end: usize| (end..).find(|&at| !is_long(at)).unwrap_or(end);

        let (mut node, mut end) = (0, start);
        while end == start || is_joined(end) {
            let mut letters = text[end].form.chars().map(|c| if c == '〜' { 'ー' } else { c });
            let Some(child) = letters.try_fold(node, |node, c| dictionary.child(node, c)) else {
                break;
            };
            let is_mark = text[end].kana() == Some(Kana::LONG);
            (node, end) = (child, if is_mark { drawn_out(end + 1) } else { end + 1 });
            for entry in dictionary.entries_of(node) {
                let word = (dictionary.classes[entry], dictionary.costs[entry]);
                self.add(start..drawn_out(end), word, Some(entry));
            }
        }

        let [hiragana, katakana, kanji, numeric, alpha] = dictionary.settings.unknown;
        let is_katakana =
            |at: usize| text[at].form.starts_with(|c| matches!(c, 'ァ'..='ヺ' | 'ー'));
        let unknown = match text[start].form.chars().next().unwrap_or_default() {
            _ if text[start].kana().is_some() => hiragana,
            c if c.is_ascii_digit() => numeric,
            c if c < '\u{3000}' => alpha,
            _ => kanji,
        };
        self.add(start..drawn_out(start + 1), unknown, None);
        if is_katakana(start) {
            let more = (start + 1..start + LONGEST_UNKNOWN_KATAKANA)
                .take_while(|&at| is_joined(at) && is_katakana(at));
            self.add(start..start + 1 + more.count(), katakana, None);
        }
    }

    pub fn starting_at(&self, place: usize) -> &[Node] {
        &self.nodes[self.starts[place]..self.starts[place + 1]]
    }

    /// The least cost from `place` to the end after a word of `class`, and the first node on the way.
    #[inline]
    pub fn best_after(&self, class: u16, place: usize) -> (i32, usize) {
        let links = self.dictionary.links_after(class);
        let cost = |node: &Node| i32::from(links[usize::from(node.class)]) + node.onward;
        let costs = self.starting_at(place).iter().map(cost).zip(self.starts[place]..);
        costs.min().unwrap_or_default()
    }

    /// The nodes of the cheapest path, the end of the sentence included.
    pub fn best_path(&self) -> impl Iterator<Item = &Node> {
        let first = &self.nodes[self.best_after(0, 0).1];
        std::iter::successors(Some(first), |node| {
            (!node.characters.is_empty()).then(|| &self.nodes[node.next])
        })
    }

    /// `[characters][lengths]`: the least cost of the sentence without the 1 to `N` characters from
    /// each on, where `is_wanted` holds for all of them.
    pub fn costs_without<const N: usize>(
        &self,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Vec<[Option<i32>; N]> {
        let places = self.starts.len() - 2;
        let mut arrivals = vec![Arrivals::default(); places + 1];
        arrivals[0].offer(Arrival { class: 0, cost: 0 });
        let at_place = |place: usize| {
            let here = arrivals[place];
            for node in self.starting_at(place) {
                let via = |from: &Arrival| {
                    let link = self.dictionary.links_after(from.class)[usize::from(node.class)];
                    from.cost + i32::from(link) + i32::from(node.cost)
                };
                if let Some(cost) = here.iter().map(via).min() {
                    arrivals[node.characters.end].offer(Arrival { class: node.class, cost });
                }
            }
            let wanted = (place..places).take(N).take_while(|&at| is_wanted(at)).count();
            std::array::from_fn(|last| {
                let via =
                    |from: &Arrival| from.cost + self.best_after(from.class, place + last + 1).0;
                here.iter().filter(|_| last < wanted).map(via).min()
            })
        };
        (0..places).map(at_place).collect()
    }
}

/// The cheapest few arrivals at a place, in order. More would seldom change a minimum.
#[derive(Clone, Copy, Default)]
struct Arrivals([Option<Arrival>; 4]);

impl Arrivals {
    fn offer(&mut self, arrival: Arrival) {
        let dearer =
            self.0.iter().position(|kept| kept.is_none_or(|kept| kept.cost > arrival.cost));
        if let Some(at) = dearer {
            self.0[at..].rotate_right(1);
            self.0[at] = Some(arrival);
        }
    }

    fn iter(&self) -> impl Iterator<Item = &Arrival> {
        self.0.iter().flatten()
    }
}
