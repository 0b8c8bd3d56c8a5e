//! Training alignments, by minimum edit distance.

use super::Symbol;

const COST_SAME_TAG: u32 = 2;
const COST_GAP: u32 = 4;
const COST_RELATED_TAG: u32 = 5;
const COST_UNRELATED: u32 = 7;

/// A step in deriving a reparandum from its repair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The reparandum has the repair's next token.
    Copy,
    /// It has another in its place.
    Substitute,
    /// It has a token that the repair lacks.
    Insert,
    /// It lacks the repair's next token.
    Delete,
    /// It stops.
    End,
}

impl Operation {
    /// How many tokens of the reparandum, and of the repair, it uses up.
    pub fn consumes(self) -> (usize, usize) {
        match self {
            Self::Copy | Self::Substitute => (1, 1),
            Self::Insert => (1, 0),
            Self::Delete => (0, 1),
            Self::End => (0, 0),
        }
    }
}

/// A part of speech, known by the first four bytes of its name. The default is "unknown".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag([u8; 4]);

impl Tag {
    /// The tag of this name.
    pub fn new(name: &str) -> Self {
        Self(std::array::from_fn(|at| name.as_bytes().get(at).copied().unwrap_or(0)))
    }
}

/// The cheapest operations that derive `reparandum` from `repair`, without the final `End`.
///
/// Deletions after the reparandum's last token are left out: the search, which does not know
/// where a repair stops, would never choose them.
pub(super) fn align(reparandum: &[(Symbol, Tag)], repair: &[(Symbol, Tag)]) -> Vec<Operation> {
    // best[i][j]: the cost of aligning reparandum[i..] with repair[j..], and the first operation.
    let mut best = vec![vec![(0, Operation::End); repair.len() + 1]; reparandum.len() + 1];
    for i in (0..=reparandum.len()).rev() {
        for j in (0..=repair.len()).rev() {
            let (said, meant) = (reparandum.get(i), repair.get(j));
            // The first of equals wins, which puts deletions before insertions.
            let options = [
                said.zip(meant).map(|(said, meant)| pair(said, meant)),
                meant.map(|_| (COST_GAP, Operation::Delete)),
                said.map(|_| (COST_GAP, Operation::Insert)),
            ];
            let with_rest = options.into_iter().flatten().map(|(cost, operation)| {
                let (down, across) = operation.consumes();
                (cost + best[i + down][j + across].0, operation)
            });
            best[i][j] = with_rest.min_by_key(|&(cost, _)| cost).unwrap_or((0, Operation::End));
        }
    }
    let (mut i, mut j) = (0, 0);
    let mut operations = Vec::new();
    while i < reparandum.len() {
        let operation = best[i][j].1;
        let (down, across) = operation.consumes();
        (i, j) = (i + down, j + across);
        operations.push(operation);
    }
    operations
}

fn pair((said, said_tag): &(Symbol, Tag), (meant, meant_tag): &(Symbol, Tag)) -> (u32, Operation) {
    let cost = if said.form == meant.form {
        return (0, Operation::Copy);
    } else if *said_tag == Tag::default() || said_tag.0[0] != meant_tag.0[0] {
        COST_UNRELATED
    } else if said_tag == meant_tag {
        COST_SAME_TAG
    } else {
        COST_RELATED_TAG
    };
    (cost, Operation::Substitute)
}

#[cfg(test)]
mod tests {
    use super::Operation::*;
    use super::*;

    fn tokens(text: &str) -> Vec<(Symbol, Tag)> {
        let token = |(word, tag): (&str, &str)| {
            (Symbol { form: word.as_bytes()[0].into(), ..Symbol::default() }, Tag::new(tag))
        };
        text.split_whitespace().map(|item| token(item.split_once('/').unwrap())).collect()
    }

    #[test]
    fn follows_the_costs() {
        for (reparandum, repair, expected) in [
            ("a/IN b/NNP", "a/IN c/NNP", &[Copy, Substitute][..]),
            ("a/DT b/NN", "a/DT c/JJ d/NN", &[Copy, Delete, Substitute]),
            ("b/NN", "c/JJ d/NNS", &[Delete, Substitute]),
            ("a/DT", "a/DT a/DT", &[Copy]),
            ("a/DT b/NN", "b/NN a/DT", &[Delete, Copy, Insert]),
            ("a/PRP b/VB", "", &[Insert, Insert]),
        ] {
            assert_eq!(align(&tokens(reparandum), &tokens(repair)), expected, "{reparandum}");
        }
    }
}
