//! Brown clusters: the word classes under which a class bigram model finds a text likeliest
//! (Brown et al., 1992).
//!
//! ```text
//! log-likelihood = Σ N(c, d) ln N(c, d) − 2 Σ N(c) ln N(c) + a constant
//! ```
//!
//! The search moves one word at a time to its best class (Kneser and Ney, 1993). Merging classes,
//! as Brown et al. do, costs the square of their number for every word.

use rustc_hash::FxHashMap;

const MOST_PASSES: usize = 8;
/// n ln n is looked up below this.
const TABULATED: usize = 1 << 16;

/// Each word's neighbours on one side, with their counts.
type Neighbours = Vec<Vec<(u32, u32)>>;

/// The bigrams of a text whose words are numbered from the commonest.
pub(crate) struct Bigrams {
    /// The words that follow each word, and those that precede it, itself excepted.
    sides: [Neighbours; 2],
    /// `[words]`: how often each follows itself,
    repeats: Vec<u32>,
    /// and how often it occurs.
    counts: Vec<u32>,
}

impl Bigrams {
    pub fn of(text: &[u32], words: usize) -> Self {
        let mut pairs: FxHashMap<[u32; 2], u32> = FxHashMap::default();
        text.windows(2).for_each(|pair| *pairs.entry([pair[0], pair[1]]).or_default() += 1);
        let mut bigrams = Self {
            sides: [vec![Vec::new(); words], vec![Vec::new(); words]],
            repeats: vec![0; words],
            counts: vec![0; words],
        };
        for ([first, second], count) in pairs {
            bigrams.counts[first as usize] += count;
            if first == second {
                bigrams.repeats[first as usize] = count;
            } else {
                bigrams.sides[0][first as usize].push((second, count));
                bigrams.sides[1][second as usize].push((first, count));
            }
        }
        bigrams
    }

    /// The class of each word, below `classes`.
    pub fn cluster(&self, classes: usize) -> Vec<u16> {
        let words = self.counts.len();
        // The commonest words begin alone, and all the rest together.
        let mut search = Search::new(
            self,
            classes,
            (0..words).map(|word| word.min(classes - 1) as u16).collect(),
        );
        for _ in 0..MOST_PASSES {
            if (0..words).filter(|&word| search.improve(word)).count() == 0 {
                break;
            }
        }
        search.class_of
    }
}

struct Search<'a> {
    bigrams: &'a Bigrams,
    class_of: Vec<u16>,
    /// For each side, `[a neighbour's class][a word's class]`: N(c, d) and its transpose.
    pairs: [Vec<Vec<u32>>; 2],
    /// `[classes]`: N(c).
    sizes: Vec<u32>,
    n_ln_n: Vec<f64>,
}

impl<'a> Search<'a> {
    fn new(bigrams: &'a Bigrams, classes: usize, class_of: Vec<u16>) -> Self {
        let square = || vec![vec![0; classes]; classes];
        let (mut pairs, mut sizes) = ([square(), square()], vec![0; classes]);
        for (word, &class) in class_of.iter().enumerate() {
            let class = usize::from(class);
            sizes[class] += bigrams.counts[word];
            for (pairs, side) in pairs.iter_mut().zip(&bigrams.sides) {
                pairs[class][class] += bigrams.repeats[word];
                side[word].iter().for_each(|&(other, count)| {
                    pairs[usize::from(class_of[other as usize])][class] += count
                });
            }
        }
        let n_ln_n = (0..TABULATED).map(|n| n as f64 * (n.max(1) as f64).ln()).collect();
        Self { bigrams, class_of, pairs, sizes, n_ln_n }
    }

    /// How much n ln n grows when `more` is added to n.
    fn growth(&self, n: u32, more: u32) -> f64 {
        let value = |n: u32| {
            self.n_ln_n.get(n as usize).copied().unwrap_or_else(|| f64::from(n) * f64::from(n).ln())
        };
        value(n + more) - value(n)
    }

    /// Moves a word to its best class, and tells whether that is another.
    fn improve(&mut self, word: usize) -> bool {
        let (classes, old) = (self.sizes.len(), usize::from(self.class_of[word]));
        let beside = self.bigrams.sides.each_ref().map(|side| {
            let mut counts = vec![0; classes];
            side[word].iter().for_each(|&(other, count)| {
                counts[usize::from(self.class_of[other as usize])] += count
            });
            counts
        });
        self.change(word, old, &beside, u32::wrapping_sub);
        let own_terms = |class: usize| {
            // The sums below count this class's own cell once for each side, as if they were two cells.
            let (own, [after, before]) =
                (self.pairs[0][class][class], beside.each_ref().map(|counts| counts[class]));
            self.growth(own, after + before + self.bigrams.repeats[word])
                - self.growth(own, after)
                - self.growth(own, before)
                - 2.0 * self.growth(self.sizes[class], self.bigrams.counts[word])
        };
        let mut gains: Vec<f64> = (0..classes).map(own_terms).collect();
        for (pairs, counts) in self.pairs.iter().zip(&beside) {
            for (row, &count) in pairs.iter().zip(counts).filter(|&(_, &count)| count > 0) {
                gains.iter_mut().zip(row).for_each(|(gain, &n)| *gain += self.growth(n, count));
            }
        }
        let best = (0..classes)
            .fold(old, |best, class| if gains[class] > gains[best] + 1e-6 { class } else { best });
        self.change(word, best, &beside, u32::wrapping_add);
        self.class_of[word] = best as u16;
        best != old
    }

    /// Takes a word's counts from a class, or gives them to it.
    fn change(
        &mut self,
        word: usize,
        class: usize,
        beside: &[Vec<u32>; 2],
        apply: impl Fn(u32, u32) -> u32,
    ) {
        let update = |cell: &mut u32, count: u32| *cell = apply(*cell, count);
        update(&mut self.sizes[class], self.bigrams.counts[word]);
        for (side, counts) in beside.iter().enumerate() {
            update(&mut self.pairs[side][class][class], self.bigrams.repeats[word]);
            for (other, &count) in counts.iter().enumerate().filter(|&(_, &count)| count > 0) {
                update(&mut self.pairs[side][other][class], count);
                update(&mut self.pairs[1 - side][class][other], count);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The formula above, straight from the text.
    fn likelihood(text: &[u32], class_of: &[u16]) -> f64 {
        let (mut pairs, mut sizes) = ([[0.0; 4]; 4], [0.0; 4]);
        for pair in text.windows(2) {
            let [first, second] =
                [pair[0], pair[1]].map(|word| usize::from(class_of[word as usize]));
            pairs[first][second] += 1.0;
            sizes[first] += 1.0;
        }
        let sum = |counts: &[f64]| counts.iter().map(|n| n * n.max(1.0).ln()).sum::<f64>();
        sum(pairs.as_flattened()) - 2.0 * sum(&sizes)
    }

    #[test]
    fn no_single_move_makes_the_text_likelier() {
        let text: Vec<u32> =
            (0..400).map(|at| at % 3 * 4 + yodomi_model::hash::key(&[at]) % 6).collect();
        let found = Bigrams::of(&text, 14).cluster(4);
        let best = likelihood(&text, &found);
        for (word, class) in (0..14).flat_map(|word| (0..4).map(move |class| (word, class))) {
            let mut moved = found.clone();
            moved[word] = class;
            assert!(likelihood(&text, &moved) <= best + 1e-5, "word {word} to {class}: {found:?}");
        }
    }
}
