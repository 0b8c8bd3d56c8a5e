//! Interpolated modified Kneser-Ney estimation (Chen and Goodman, 1998), as KenLM does it.

use serde::{Deserialize, Serialize};

use crate::model::Level;
use crate::{BEGIN, END, Error, MAX_ORDER, NgramModel, UNKNOWN};

/// For text too small to estimate discounts from; KenLM's `--discount_fallback`.
const FALLBACK_DISCOUNTS: [f64; 4] = [0.0, 0.5, 1.0, 1.5];

/// Pads the reversed n-grams that would reach back past the start of a sentence.
const NOTHING: u32 = u32::MAX;

/// Which n-grams a model has.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NgramConfig {
    /// The length of the longest.
    pub order: usize,
    /// For each length from 1, drop those seen this often or less; the last value stands for
    /// greater lengths. `[0, 0, 1]` drops trigrams and longer that were seen once.
    #[serde(default)]
    pub prune: Vec<u32>,
}

impl NgramConfig {
    /// Every n-gram up to a length.
    pub fn unpruned(order: usize) -> Self {
        Self { order, prune: Vec::new() }
    }

    /// Checks the settings.
    ///
    /// # Errors
    /// When the order is out of range, or pruning would keep an n-gram without its parts.
    pub fn validate(&self) -> Result<(), Error> {
        let Self { order, prune } = self;
        if !(1..=MAX_ORDER).contains(order) {
            return Err(Error::Config(format!("order is {order}, not from 1 to {MAX_ORDER}")));
        }
        if prune.first().is_some_and(|&count| count > 0) || !prune.is_sorted() {
            let cause = format!("prune is {prune:?}, but must begin with 0 and never fall");
            return Err(Error::Config(cause));
        }
        Ok(())
    }

    fn threshold(&self, level: usize) -> u32 {
        self.prune.get(level).or(self.prune.last()).copied().unwrap_or(0)
    }
}

/// What was counted of the n-grams of one level; each is `[n-grams]`.
#[derive(Default)]
struct Counts {
    seen: Vec<u32>,
    /// The place in the level before of the n-gram without its first word.
    suffixes: Vec<usize>,
}

impl NgramModel {
    /// Estimates a model from sentences of ids below `vocabulary_size`, without their
    /// [`BEGIN`] and [`END`].
    ///
    /// # Errors
    /// When the settings are not valid.
    pub fn estimate(
        sentences: impl IntoIterator<Item = impl IntoIterator<Item = u32>>,
        vocabulary_size: usize,
        config: &NgramConfig,
    ) -> Result<Self, Error> {
        config.validate()?;
        let size = vocabulary_size.max(END as usize + 1) as u32;
        let (mut levels, counts) = count(sentences, size, config.order);
        smooth(&mut levels, &counts, config);
        Ok(Self { levels: prune(&levels, &counts, config) })
    }
}

/// Sorts the reversed n-grams, after which each level of the trie comes out in order.
fn count(
    sentences: impl IntoIterator<Item = impl IntoIterator<Item = u32>>,
    size: u32,
    order: usize,
) -> (Vec<Level>, Vec<Counts>) {
    let mut paths = Vec::new();
    for sentence in sentences {
        let mut path = [NOTHING; MAX_ORDER];
        path[0] = BEGIN;
        let words = sentence.into_iter().map(|id| if id > END && id < size { id } else { UNKNOWN });
        for word in words.chain([END]) {
            path.copy_within(..order - 1, 1);
            path[0] = word;
            paths.push(path);
        }
    }
    paths.sort_unstable();

    let mut levels = vec![Level::default(); order];
    let mut counts: Vec<_> = (0..order).map(|_| Counts::default()).collect();
    levels[0].words = (0..size).collect();
    counts[0].seen = vec![0; size as usize];
    let mut previous = [NOTHING; MAX_ORDER];
    for path in paths {
        let mut node = path[0] as usize;
        counts[0].seen[node] += 1;
        let mut is_new = path[0] != previous[0];
        for n in (1..order).take_while(|&n| path[n] != NOTHING) {
            is_new |= path[n] != previous[n];
            if is_new {
                levels[n].words.push(path[n]);
                counts[n].seen.push(0);
                counts[n].suffixes.push(node);
            }
            node = levels[n].words.len() - 1;
            counts[n].seen[node] += 1;
        }
        previous = path;
    }
    for n in 1..order {
        levels[n - 1].link(counts[n].suffixes.iter().copied());
    }
    (levels, counts)
}

/// Fills in probabilities and back-off weights. With adjusted counts a and discounts D,
///
/// ```text
/// P(w | h) = (a(hw) - D(a(hw))) / Σ_v a(hv) + backoff(h) · P(w | h without its first word)
/// ```
///
/// where backoff(h) is the share that discounts and pruning took from the words after h.
fn smooth(levels: &mut [Level], counts: &[Counts], config: &NgramConfig) {
    // For each n-gram of the level before, the place of the n-gram without its last word.
    let mut shorter_contexts = Vec::new();
    for n in 0..levels.len() {
        let Counts { seen, suffixes } = &counts[n];
        let level = &levels[n];
        let nodes = 0..level.words.len();
        let keeps_its_count = |node: usize| n + 1 == config.order || level.words[node] == BEGIN;
        let adjusted: Vec<usize> =
            (nodes.clone())
                .map(|i| {
                    if keeps_its_count(i) { seen[i] as usize } else { level.extensions_of(i).len() }
                })
                .collect();
        let contexts: Vec<usize> = (nodes.clone())
            .map(|i| match n {
                0 => 0,
                1 => level.words[i] as usize,
                _ => levels[n - 2]
                    .extend(shorter_contexts[suffixes[i]], level.words[i], &levels[n - 1])
                    .expect("an n-gram's beginning was counted one word earlier"),
            })
            .collect();

        let discounts = discounts(&adjusted);
        let kept = |i: usize| match seen[i] > config.threshold(n) {
            true => adjusted[i] as f64 - discounts[adjusted[i].min(3)],
            false => 0.0,
        };
        let context_count = if n == 0 { 1 } else { levels[n - 1].words.len() };
        let mut totals = vec![0.0; context_count];
        for i in nodes.clone() {
            totals[contexts[i]] += adjusted[i] as f64;
        }
        let share = |i: usize| kept(i) / f64::max(totals[contexts[i]], 1.0);
        let mut backoffs = vec![1.0; context_count];
        for i in nodes.clone() {
            backoffs[contexts[i]] -= share(i);
        }
        let lower = |i: usize| match n {
            0 => 1.0 / (level.words.len() - 1) as f64, // BEGIN is never predicted.
            _ => f64::from(levels[n - 1].log_probs[suffixes[i]].exp()),
        };
        let log_probs: Vec<f32> =
            nodes.map(|i| ((share(i) + backoffs[contexts[i]] * lower(i)) as f32).ln()).collect();

        levels[n].backoffs = vec![0.0; log_probs.len()];
        levels[n].log_probs = log_probs;
        if n > 0 {
            levels[n - 1].backoffs = backoffs.iter().map(|&weight| (weight as f32).ln()).collect();
        }
        shorter_contexts = contexts;
    }
    levels[0].log_probs[BEGIN as usize] = 0.0;
}

/// What is taken from adjusted counts of 0, 1, 2 and more: Chen and Goodman's equation 26.
fn discounts(adjusted: &[usize]) -> [f64; 4] {
    let mut how_many = [0.0; 6];
    for &count in adjusted {
        how_many[count.min(5)] += 1.0;
    }
    let y = how_many[1] / (how_many[1] + 2.0 * how_many[2]);
    let discounts: [f64; 4] = std::array::from_fn(|k| match k {
        0 => 0.0,
        _ => k as f64 - (k + 1) as f64 * y * how_many[k + 1] / how_many[k],
    });
    let usable = (1..4).all(|k| discounts[k] > 0.0 && discounts[k] <= k as f64);
    if usable { discounts } else { FALLBACK_DISCOUNTS }
}

/// Copies the n-grams that are common enough.
fn prune(levels: &[Level], counts: &[Counts], config: &NgramConfig) -> Vec<Level> {
    let mut pruned: Vec<Level> = Vec::new();
    let mut new_places = Vec::new();
    for (n, (level, Counts { seen, suffixes })) in levels.iter().zip(counts).enumerate() {
        let kept: Vec<usize> =
            (0..seen.len()).filter(|&i| n == 0 || seen[i] > config.threshold(n)).collect();
        if let Some(shorter) = pruned.last_mut() {
            shorter.link(kept.iter().map(|&i| new_places[suffixes[i]]));
        }
        new_places = vec![0; seen.len()];
        for (place, &i) in kept.iter().enumerate() {
            new_places[i] = place;
        }
        pruned.push(Level {
            words: kept.iter().map(|&i| level.words[i]).collect(),
            log_probs: kept.iter().map(|&i| level.log_probs[i]).collect(),
            backoffs: kept.iter().map(|&i| level.backoffs[i]).collect(),
            extensions: Vec::new(),
        });
    }
    pruned
}
