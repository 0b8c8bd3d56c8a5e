//! Lists of alternative analyses.

use std::ops::Range;

use yodomi_transcript::{Alternative, Disfluency, Kind, Utterance};

/// The analysis in which some runs of tokens are of `kind`.
pub fn marking(
    utterance: &Utterance,
    runs: impl IntoIterator<Item = Range<usize>>,
    kind: Kind,
    log_p: f32,
) -> Alternative {
    let spans = runs.into_iter().map(|run| Disfluency::new(kind, utterance.bytes_of(&run)));
    // JSON has no infinity.
    Alternative { disfluencies: spans.collect(), log_p: log_p.max(-1e4) }
}

/// The maximal runs of true values.
pub fn runs(flags: impl IntoIterator<Item = bool>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, _) in flags.into_iter().enumerate().filter(|&(_, flag)| flag) {
        let start = runs.pop_if(|run| run.end == at).map_or(at, |run| run.start);
        runs.push(start..at + 1);
    }
    runs
}

/// The `count` best different ways to take one analysis from each of an utterance's consecutive
/// pieces, whose lists can be in any order.
pub fn combine(mut pieces: Vec<Vec<Alternative>>, count: usize) -> Vec<Alternative> {
    /// An analysis of the pieces so far: one of the last piece's, after one of the list before.
    struct Entry {
        log_p: f32,
        own: usize,
        prefix: usize,
    }
    pieces.retain(|piece| !piece.is_empty());
    if pieces.is_empty() {
        return Vec::new();
    }
    let mut lists = vec![vec![Entry { log_p: 0.0, own: 0, prefix: 0 }]];
    for piece in &mut pieces {
        piece.sort_by(|a, b| b.log_p.total_cmp(&a.log_p));
        let is_new =
            |&own: &usize| piece[..own].iter().all(|a| a.disfluencies != piece[own].disfluencies);
        let mut entries = Vec::new();
        for (rank, own) in (1..).zip((0..piece.len()).filter(is_new)) {
            // Both lists are sorted, so `rank` times as many pairs as prefixes are at least as good.
            for (prefix, entry) in lists[lists.len() - 1].iter().enumerate().take(count / rank) {
                entries.push(Entry { log_p: entry.log_p + piece[own].log_p, own, prefix });
            }
        }
        entries.sort_by(|a, b| b.log_p.total_cmp(&a.log_p));
        entries.truncate(count);
        lists.push(entries);
    }
    let trace = |last: &Entry| {
        let (mut entry, mut disfluencies) = (last, Vec::new());
        for (piece, before) in pieces.iter().zip(&lists).rev() {
            disfluencies.extend(piece[entry.own].disfluencies.iter().rev().cloned());
            entry = &before[entry.prefix];
        }
        disfluencies.reverse();
        Alternative { disfluencies, log_p: last.log_p }
    };
    lists[pieces.len()].iter().map(trace).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_combine_in_order_of_probability_and_without_repeats() {
        let utterance = Utterance::new("u", "a b c d", None);
        let mark = |token: usize, log_p| {
            marking(&utterance, Some(token..token + 1), Kind::Reparandum, log_p)
        };
        let pieces = vec![
            vec![mark(1, -3.0), mark(0, -1.0), mark(0, -1.5)],
            vec![mark(2, -1.0), mark(3, -2.0)],
        ];
        let found = combine(pieces, 3).into_iter().map(|alternative| {
            let words =
                alternative.disfluencies.iter().map(|span| &utterance.text[span.bytes.clone()]);
            format!("{} {}", words.collect::<String>(), alternative.log_p)
        });
        assert!(found.eq(["ac -2", "ad -3", "bc -4"]));
    }
}
