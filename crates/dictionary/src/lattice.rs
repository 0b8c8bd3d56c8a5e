//! Every way of dividing characters into words, and the cheapest.

use std::ops::Range;

use crate::{Character, Dictionary, Kana};

const LONGEST_UNKNOWN_KATAKANA: usize = 16;

/// A character, decoded once for all the words that run through it.
struct Letter<'a> {
    first: char,
    /// The rest of a Latin word or a number.
    rest: &'a str,
    is_before_punctuation: bool,
}

impl<'a> Letter<'a> {
    fn new(character: &Character<'a>) -> Self {
        let mut chars = character.form.chars();
        let first = chars.next().unwrap_or_default();
        Self { first, rest: chars.as_str(), is_before_punctuation: character.is_before_punctuation }
    }

    fn is_length_mark(&self) -> bool {
        matches!(self.first, 'ー' | '〜')
    }
}

/// A word that may stand at some place.
pub(crate) struct Node {
    pub characters: Range<usize>,
    pub class: u16,
    pub cost: i8,
    /// `None` for an unknown word.
    pub entry: Option<usize>,
    /// The least cost from its start to the end of the sentence.
    onward: i64,
}

/// The `N` cheapest of some paths, each with the class of the word at its open end. A fixed number
/// makes the loops over them free of branches; more would seldom change a minimum.
#[derive(Clone, Copy)]
struct Cheapest<const N: usize>([i64; N]);

type Departures = Cheapest<6>;
type Arrivals = Cheapest<4>;

impl<const N: usize> Cheapest<N> {
    /// Dearer than any path, even when two are added.
    const NONE: Self = Self([1 << 60; N]);

    fn offer(&mut self, cost: i64, class: u16) {
        let mut path = cost << 16 | i64::from(class);
        for kept in &mut self.0 {
            (*kept, path) = (path.min(*kept), path.max(*kept));
        }
    }

    /// The least sum of a path's cost and what `more` gives for its class.
    #[inline(always)]
    fn least(&self, more: impl Fn(u16) -> i64) -> i64 {
        self.0.iter().fold(i64::MAX, |least, &path| least.min((path >> 16) + more(path as u16)))
    }
}

pub(crate) struct Lattice<'a> {
    dictionary: &'a Dictionary,
    /// In order of their starts. The last is the end of the sentence.
    nodes: Vec<Node>,
    /// `[characters + 2]`: the first node that starts at each place.
    starts: Vec<usize>,
    /// `[characters + 1]`: the ways from each place to the end.
    departures: Vec<Departures>,
}

impl<'a> Lattice<'a> {
    pub fn new(dictionary: &'a Dictionary, text: &[Character<'_>]) -> Self {
        let nodes = Vec::with_capacity(8 * text.len());
        let departures = vec![Departures::NONE; text.len() + 1];
        let mut lattice = Self { dictionary, nodes, starts: vec![0], departures };
        let letters: Vec<Letter<'_>> = text.iter().map(Letter::new).collect();
        for start in 0..text.len() {
            lattice.add_words(&letters, start);
            lattice.starts.push(lattice.nodes.len());
        }
        // onward[n] = cost[n] + min over the m that start where n ends of link[n, m] + onward[m]
        lattice.departures[text.len()].offer(0, 0);
        for index in (0..lattice.nodes.len()).rev() {
            let Node { characters: Range { start, end }, class, cost, .. } = lattice.nodes[index];
            let onward = i64::from(cost) + lattice.cost_after(class, end);
            lattice.nodes[index].onward = onward;
            lattice.departures[start].offer(onward, class);
        }
        lattice.add(text.len()..text.len(), (0, 0), None);
        lattice.starts.push(lattice.nodes.len());
        lattice
    }

    fn add(&mut self, characters: Range<usize>, (class, cost): (u16, i8), entry: Option<usize>) {
        self.nodes.push(Node { characters, class, cost, entry, onward: 0 });
    }

    /// No word runs across punctuation, and any word may be drawn out by length marks.
    fn add_words(&mut self, text: &[Letter<'_>], start: usize) {
        let dictionary = self.dictionary;
        let is_joined = |at: usize| at < text.len() && !text[at - 1].is_before_punctuation;
        let is_long = |at: usize| is_joined(at) && text[at].is_length_mark();
        let drawn_out = |end: usize| (end..).find(|&at| !is_long(at)).unwrap_or(end);

        let (mut node, mut end) = (0, start);
        while end == start || is_joined(end) {
            let Letter { first, rest, .. } = text[end];
            let step = |node, c| dictionary.child(node, if c == '〜' { 'ー' } else { c });
            let Some(child) = step(node, first).and_then(|node| rest.chars().try_fold(node, step))
            else {
                break;
            };
            let is_mark = text[end].is_length_mark();
            (node, end) = (child, if is_mark { drawn_out(end + 1) } else { end + 1 });
            let characters = start..drawn_out(end);
            for entry in dictionary.entries_of(node) {
                let word = (dictionary.classes[entry], dictionary.costs[entry]);
                self.add(characters.clone(), word, Some(entry));
            }
        }

        let [hiragana, katakana, kanji, numeric, alpha] = dictionary.settings.unknown;
        let is_katakana = |at: usize| matches!(text[at].first, 'ァ'..='ヺ' | 'ー');
        let unknown = match text[start].first {
            c if Kana::of(c).is_some() => hiragana,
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

    /// The least cost from `place` to the end, after a word of `class`.
    #[inline(always)]
    fn cost_after(&self, class: u16, place: usize) -> i64 {
        let links = self.dictionary.links_after(class);
        self.departures[place].least(|next| links[usize::from(next)].into())
    }

    /// The nodes of the cheapest path, the end of the sentence included.
    pub fn best_path(&self) -> impl Iterator<Item = &Node> {
        let best_after = |class: u16, place: usize| {
            let links = self.dictionary.links_after(class);
            let cost = |node: &&Node| i64::from(links[usize::from(node.class)]) + node.onward;
            self.starting_at(place).iter().min_by_key(cost)
        };
        std::iter::successors(best_after(0, 0), move |node| {
            best_after(node.class, node.characters.end).filter(|_| !node.characters.is_empty())
        })
    }

    /// `[characters][lengths]`: how much less the sentence costs without the 1 to `N` characters
    /// from each on, where `is_wanted` holds for all of them.
    pub fn savings<const N: usize>(
        &self,
        is_wanted: impl Fn(usize) -> bool,
    ) -> Vec<[Option<i32>; N]> {
        let (places, total) = (self.departures.len() - 1, self.cost_after(0, 0));
        let mut arrivals = vec![Arrivals::NONE; places + 1];
        arrivals[0].offer(0, 0);
        let at_place = |place: usize| {
            let here = arrivals[place];
            // No word ends before a length mark, so no path arrives there.
            if here.0 == Arrivals::NONE.0 {
                return [None; N];
            }
            for node in self.starting_at(place) {
                let link = |from| self.dictionary.links_after(from)[usize::from(node.class)].into();
                let cost = here.least(link) + i64::from(node.cost);
                arrivals[node.characters.end].offer(cost, node.class);
            }
            let wanted = (place..places).take(N).take_while(|&at| is_wanted(at)).count();
            std::array::from_fn(|last| {
                let without = || here.least(|from| self.cost_after(from, place + last + 1));
                (last < wanted).then(|| (total - without()) as i32)
            })
        };
        (0..places).map(at_place).collect()
    }
}
