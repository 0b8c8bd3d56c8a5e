//! Dividing work among jobs. A shard is one stretch of its input, so that the shards' results,
//! joined in order, are those of a single run.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;
use yodomi_transcript::Utterance;

use crate::document::File;
use crate::error::Fault;
use crate::layout::share_paragraph;
use crate::{Document, Error, read};

/// The K-th of N shares of some work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 0.
    index: u32,
    count: u32,
}

impl Shard {
    /// All of the work.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// Its K, from 1.
    pub fn number(self) -> usize {
        self.index as usize + 1
    }

    /// Its N.
    pub fn count(self) -> usize {
        self.count as usize
    }

    /// Its share of `len` things of equal cost.
    pub fn of_count(self, len: usize) -> Range<usize> {
        let start = |index: u32| (u128::from(index) * len as u128).div_ceil(self.count.into());
        start(self.index) as usize..start(self.index + 1) as usize
    }

    /// Its share of things that cost so much.
    pub fn of_costs(self, costs: &[f64]) -> Range<usize> {
        let total = costs.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let ends = costs.iter().scan(0.0, |sum, cost| {
            *sum += cost;
            Some(*sum / total)
        });
        self.between(&[0.0].into_iter().chain(ends).collect::<Vec<_>>())
    }

    /// Its share of a data directory's utterances: whole speakers, or whole recordings where
    /// speakers alternate for longer than a shard.
    pub fn of_utterances(self, utterances: &[Utterance]) -> Range<usize> {
        let cost = |run: &[Utterance]| run.iter().map(|u| u.text.len() + 1).sum::<usize>() as f64;
        let even_share = cost(utterances) / f64::from(self.count);
        let mut units = Vec::new();
        for run in closed_runs(utterances, Utterance::speaker_or_id) {
            if cost(run) > even_share && run.iter().any(|u| u.speaker != run[0].speaker) {
                units.extend(closed_runs(run, Utterance::recording_or_id));
            } else {
                units.push(run);
            }
        }
        let own = self.of_costs(&units.iter().map(|unit| cost(unit)).collect::<Vec<_>>());
        let start = |unit: usize| units[..unit].iter().map(|unit| unit.len()).sum();
        start(own.start)..start(own.end)
    }

    /// Of the stretches between rising `limits` from 0 to 1, those whose middles it holds.
    fn between(self, limits: &[f64]) -> Range<usize> {
        let holder = |pair: &[f64]| {
            ((pair[0].midpoint(pair[1]) * f64::from(self.count)) as u32).min(self.count - 1)
        };
        let holders: Vec<u32> = limits.windows(2).map(holder).collect();
        let start = |index: u32| holders.partition_point(|&holder| holder < index);
        start(self.index)..start(self.index + 1)
    }

    /// A place in the whole, from 0 to 1, as a place in this shard.
    fn rescale(self, place: f64) -> f64 {
        place * f64::from(self.count) - f64::from(self.index)
    }
}

impl std::str::FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').map(|(k, n)| (k.parse::<u32>(), n.parse()));
        match numbers {
            Some((Ok(number @ 1..), Ok(count))) if number <= count => {
                Ok(Self { index: number - 1, count })
            }
            _ => Err("expected K/N, with K from 1 to N, such as 3/8".into()),
        }
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.number(), self.count)
    }
}

/// Divides `items` into the shortest runs of which no two have a key in common.
pub fn closed_runs<'a, T, K: Eq + Hash>(items: &'a [T], key: impl Fn(&'a T) -> K) -> Vec<&'a [T]> {
    let last: FxHashMap<K, usize> = items.iter().map(&key).zip(0..).collect();
    let (mut runs, mut start, mut reach) = (Vec::new(), 0, 0);
    for (index, item) in items.iter().enumerate() {
        reach = reach.max(last[&key(item)]);
        if reach == index {
            runs.push(&items[start..=index]);
            start = index + 1;
        }
    }
    runs
}

impl Document {
    /// Whether it lies wholly after `shard`, and so does the rest of its file.
    pub fn is_past(&self, shard: Shard) -> bool {
        self.extent.as_ref().is_some_and(|extent| shard.rescale(extent.start) > 1.0)
    }

    /// What `shard` holds of this part of a file, if anything. Lines are divided between
    /// paragraphs, and running speech between recordings. Cleaning then writes that stretch alone.
    ///
    /// # Errors
    /// When the size of the file is unknown, as that of a pipe is.
    pub fn into_shard(mut self, shard: Shard) -> Result<Option<Self>, Error> {
        let Some(file) = self.file.as_mut().filter(|_| shard != Shard::WHOLE) else {
            return Ok(Some(self));
        };
        let Some(extent) = self.extent.clone() else {
            return Err(self.error(Fault::new("so long a pipe cannot be sharded; give a file")));
        };
        let chosen = file.chosen_places().zip(std::mem::take(&mut self.utterances));
        let mut all: Vec<_> = chosen.map(|(place, utterance)| (place, true, utterance)).collect();
        all.extend(file.unchosen.drain(..).map(|(place, utterance)| (place, false, utterance)));
        all.sort_by_key(|&(place, ..)| place);

        let cuts = cuts(file, &all.iter().map(|(.., utterance)| utterance).collect::<Vec<_>>());
        let per_byte = (extent.end - extent.start) / file.text.len().max(1) as f64;
        let limits: Vec<_> =
            cuts.iter().map(|cut| extent.start + per_byte * cut.byte as f64).collect();
        let own = shard.between(&limits);
        if own.is_empty() {
            return Ok(None);
        }
        let (first, end) = (&cuts[own.start], &cuts[own.end]);
        for (place, is_chosen, utterance) in all {
            if is_chosen && (first.place..end.place).contains(&place) {
                self.utterances.push(utterance);
            } else {
                file.unchosen.push((place, utterance));
            }
        }
        let within = |limit: usize| shard.rescale(limits[limit]).clamp(0.0, 1.0);
        self.extent = Some(within(own.start)..within(own.end));
        file.narrow(first.byte..end.byte).map_err(|fault| self.error(fault))?;
        Ok(Some(self))
    }
}

/// The start of a line, and how many utterances come before it.
struct Cut {
    byte: usize,
    place: usize,
}

/// The places where a file can be divided, with its two ends.
fn cuts(file: &File, utterances: &[&Utterance]) -> Vec<Cut> {
    let mut cuts = vec![Cut { byte: 0, place: 0 }];
    if read::is_made_of_lines(file.format, &file.text) {
        let runs = match file.format.is_running() {
            true => closed_runs(utterances, |utterance| &utterance.recording),
            false => utterances.chunk_by(|a, b| share_paragraph(a, b)).collect(),
        };
        // `reached` is where the words so far end.
        let (mut place, mut reached) = (0, 0);
        for run in runs {
            let pieces = file.layout.pieces[place..place + run.len()].iter().flatten();
            let first = pieces.clone().map(|piece| piece.source.start).min();
            let line_end = first.and_then(|at| file.text.get(reached..at)?.rfind(['\n', '\r']));
            cuts.extend(line_end.map(|at| Cut { byte: reached + at + 1, place }));
            reached = pieces.map(|piece| piece.source.end).fold(reached, usize::max);
            place += run.len();
        }
    }
    cuts.push(Cut { byte: file.text.len(), place: utterances.len() });
    cuts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all(count: u32) -> impl Iterator<Item = Shard> {
        (0..count).map(move |index| Shard { index, count })
    }

    /// The shards of utterances that are each written as a speaker and a recording.
    fn divide(utterances: &str, count: u32) -> Vec<String> {
        let names: Vec<_> = utterances.split(' ').collect();
        let utterance = |name: &&str| Utterance {
            speaker: Some(name[..1].into()),
            recording: Some(name[1..].into()),
            ..Utterance::default()
        };
        let utterances: Vec<_> = names.iter().map(utterance).collect();
        all(count).map(|shard| names[shard.of_utterances(&utterances)].join(" ")).collect()
    }

    #[test]
    fn speakers_stay_whole_unless_they_alternate_throughout() {
        assert_eq!(divide("a1 a2 a3 b1 c2 c3", 2), ["a1 a2 a3", "b1 c2 c3"]);
        assert_eq!(divide("a1 b1 a1 b1 c2 d2 c2", 3), ["a1 b1 a1 b1", "", "c2 d2 c2"]);
        assert_eq!(divide("a1 b1 a2 b2", 2), ["a1 b1", "a2 b2"]);
        assert_eq!(divide("a1 a2 a3", 3), ["", "a1 a2 a3", ""]);
    }

    #[test]
    fn the_shards_follow_each_other_and_leave_nothing_out() {
        for count in 1..9 {
            for costs in [&[][..], &[0.0, 0.0], &[1.0; 7], &[0.1, 9.0, 0.0, 0.3, 0.0]] {
                let whole = 0..costs.len();
                assert!(all(count).flat_map(|shard| shard.of_costs(costs)).eq(whole.clone()));
                assert!(all(count).flat_map(|shard| shard.of_count(costs.len())).eq(whole));
            }
        }
    }

    #[test]
    fn shards_are_numbered_from_one() {
        assert_eq!("3/3".parse(), Ok(Shard { index: 2, count: 3 }));
        for wrong in ["0/3", "4/3", "1/0", "2", "-1/2", "1/2/3"] {
            assert!(wrong.parse::<Shard>().is_err(), "{wrong}");
        }
    }
}
