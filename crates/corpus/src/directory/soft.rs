//! The file `soft`: a teacher's probabilities, as `UTTERANCE 3:reparandum=0.82 4:filler=1`.

use yodomi_transcript::Kind;

use super::table::Row;
use crate::Result;

/// The probability that a token is part of a disfluency of one kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SoftLabel {
    /// The token's index in its utterance.
    pub token: usize,
    /// The kind.
    pub kind: Kind,
    /// From 0 to 1.
    pub p: f32,
}

/// The labels of an utterance with so many tokens.
pub(super) fn read(row: &Row, tokens: usize) -> Result<Vec<SoftLabel>> {
    let label = |field: &str| {
        parse(field).filter(|label| label.token < tokens).ok_or_else(|| {
            row.error(format!(
                "\"{field}\" is not INDEX:KIND=P, with an index below {tokens} and P from 0 to 1"
            ))
        })
    };
    row.value.split_whitespace().map(label).collect()
}

fn parse(field: &str) -> Option<SoftLabel> {
    let (token, rest) = field.split_once(':')?;
    let (kind, p) = rest.split_once('=')?;
    let p = p.parse().ok().filter(|p| (0.0..=1.0).contains(p))?;
    Some(SoftLabel { token: token.parse().ok()?, kind: kind.parse().ok()?, p })
}

pub(super) fn format(labels: &[SoftLabel]) -> String {
    let field = |SoftLabel { token, kind, p }: &SoftLabel| format!("{token}:{kind}={p}");
    labels.iter().map(field).collect::<Vec<_>>().join(" ")
}
