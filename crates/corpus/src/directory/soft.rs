//! The file `soft`: a teacher's probabilities, as `UTTERANCE 3:reparandum=0.82 4:filler=1`.

use rustc_hash::FxHashMap;
use yodomi_transcript::{Kind, Utterance};

use super::table::Table;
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

pub(super) fn read(
    table: &Table,
    utterances: &[Utterance],
) -> Result<FxHashMap<String, Vec<SoftLabel>>> {
    let mut rows = table.index()?;
    let mut labels = FxHashMap::default();
    for utterance in utterances {
        let Some(row) = rows.remove(utterance.id.as_str()) else { continue };
        let tokens = utterance.tokens.len();
        let label = |field: &str| {
            parse(field).filter(|label| label.token < tokens).ok_or_else(|| {
                row.error(format!(
                    "\"{field}\" is not INDEX:KIND=P, with an index below {tokens} and P from 0 to 1"
                ))
            })
        };
        let own = row.value.split_whitespace().map(label).collect::<Result<_>>()?;
        labels.insert(utterance.id.clone(), own);
    }
    match table.rows().find(|row| rows.contains_key(row.key)) {
        Some(stray) => Err(stray.error("no such utterance in \"text\"")),
        None => Ok(labels),
    }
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
