//! The best analyses of a sentence.
//!
//! An analysis is a path through the fluent tokens. Node 0 is the start of the sentence, node
//! t + 1 is token t, and the last node is the end. An arc that skips tokens carries an edit.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::model::{id_at, id_before};
use super::{Analysis, Edit, Lattice, MAX_EDIT};
use yodomi_model::hash::extend;

/// From node `edit.start` to node `edit.resume + 1`; the edit is empty between neighbours.
#[derive(Clone, Copy)]
struct Arc {
    edit: Edit,
    language: f32,
    channel: f32,
}

/// One of the best ways to reach a node.
#[derive(Clone, Copy)]
struct Path {
    score: f32,
    /// A hash of the tokens that it marks.
    marking: u64,
    /// Its last arc among the node's, and its rank at the node that the arc leaves.
    arc: u32,
    rank: u32,
}

impl Ord for Path {
    fn cmp(&self, other: &Self) -> Ordering {
        self.score.total_cmp(&other.score)
    }
}

impl PartialOrd for Path {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Path {}

impl Lattice<'_> {
    /// The `count` best analyses that mark different tokens, the best first.
    ///
    /// Keeping that many at each node is exact: were the beginning of an analysis not among them,
    /// each of them with the same continuation would be a different and better analysis.
    pub fn best(&self, count: usize) -> Vec<Analysis> {
        let arcs = self.arcs_by_target();
        let mut paths = vec![vec![Path { score: 0.0, marking: 0, arc: 0, rank: 0 }]];
        let mut frontier = BinaryHeap::new();
        for incoming in &arcs[1..] {
            let follow = |arc: u32, rank: u32| {
                let Arc { edit, language, channel } = incoming[arc as usize];
                let before = paths[edit.start].get(rank as usize)?;
                let marking = match edit.start == edit.end {
                    true => before.marking,
                    false => extend(extend(before.marking, edit.start as u32), edit.end as u32),
                };
                Some(Path { score: before.score + language + channel, marking, arc, rank })
            };
            frontier.clear();
            frontier.extend((0..incoming.len() as u32).filter_map(|arc| follow(arc, 0)));
            let mut kept: Vec<Path> = Vec::with_capacity(count);
            while kept.len() < count
                && let Some(path) = frontier.pop()
            {
                frontier.extend(follow(path.arc, path.rank + 1));
                if kept.iter().all(|better| better.marking != path.marking) {
                    kept.push(path);
                }
            }
            paths.push(kept);
        }

        let last = paths.len() - 1;
        let trace = |mut rank: usize| {
            let mut node = last;
            let mut analysis = collect(std::iter::from_fn(|| {
                let path = paths[node][rank];
                let arc = *arcs[node].get(path.arc as usize)?;
                (node, rank) = (arc.edit.start, path.rank as usize);
                Some(arc)
            }));
            analysis.edits.reverse();
            analysis
        };
        (0..paths[last].len()).map(trace).collect()
    }

    /// The best analysis that marks exactly these runs of tokens, which may be of any length.
    /// They must be in order, with a token between any two.
    pub fn analyse(&self, marked: &[Range<usize>]) -> Analysis {
        let len = self.symbols.len();
        let (mut chains, mut scratch) = (Vec::new(), Vec::new());
        let mut arcs = Vec::new();
        let mut node = 0;
        for (index, run) in marked.iter().enumerate() {
            arcs.extend((node..run.start).map(|node| self.fluent_arc(node)));
            // Only the interregnum is left to choose, and it bears on nothing past the next run.
            let next = marked.get(index + 1).map_or(len + 1, |next| next.start);
            self.chains(run.clone(), &mut chains, &mut scratch);
            let begin = self.model.begins_after(id_before(self.symbols, run.start))[1];
            let fitting = chains.iter().filter(|c| c.edit.end == run.end && c.edit.resume < next);
            let options: Vec<Arc> = fitting.map(|c| self.arc(c.edit, begin + c.score)).collect();
            let furthest = options.last().map_or(run.end, |arc| arc.edit.resume);
            let up_to_furthest = |arc: &Arc| {
                let rest = (arc.edit.resume + 1..=furthest).map(|node| self.fluent_arc(node));
                collect(rest.chain([*arc])).score()
            };
            let best =
                options.iter().max_by(|a, b| up_to_furthest(a).total_cmp(&up_to_furthest(b)));
            arcs.extend(best);
            node = best.map_or(run.end, |arc| arc.edit.resume) + 1;
        }
        arcs.extend((node..=len).map(|node| self.fluent_arc(node)));
        collect(arcs.into_iter())
    }

    fn arcs_by_target(&self) -> Vec<Vec<Arc>> {
        let len = self.symbols.len();
        let mut arcs: Vec<_> =
            (0..len + 2).map(|node| Vec::with_capacity(node.min(MAX_EDIT + 1))).collect();
        let (mut chains, mut scratch) = (Vec::new(), Vec::new());
        for node in 0..=len {
            arcs[node + 1].push(self.fluent_arc(node));
            let begin = self.model.begins_after(id_before(self.symbols, node))[1];
            self.chains(node..len.min(node + MAX_EDIT), &mut chains, &mut scratch);
            for chain in &chains {
                arcs[chain.edit.resume + 1].push(self.arc(chain.edit, begin + chain.score));
            }
        }
        arcs
    }

    fn fluent_arc(&self, node: usize) -> Arc {
        let no_repair = self.model.begins_after(id_before(self.symbols, node))[0];
        self.arc(Edit { start: node, end: node, resume: node }, no_repair)
    }

    fn arc(&self, edit: Edit, channel: f32) -> Arc {
        let (before, after) =
            (id_before(self.symbols, edit.start), id_at(self.symbols, edit.resume));
        Arc { edit, language: self.model.bigrams.bigram(before, after), channel }
    }
}

fn collect(arcs: impl Iterator<Item = Arc>) -> Analysis {
    let mut analysis = Analysis { edits: Vec::new(), language: 0.0, channel: 0.0 };
    for Arc { edit, language, channel } in arcs {
        analysis.language += language;
        analysis.channel += channel;
        if edit.start < edit.end {
            analysis.edits.push(edit);
        }
    }
    analysis
}
