//! Bringing counts and token numbers up to date with the cleaned text.

use crate::layout::{Derived, Update};
use crate::splice::Splices;

/// Updates each of `derived` whose text has changed. `changes` has a place in each piece that
/// changed, and how many words it lost.
pub(super) fn update(
    source: &str,
    derived: &[Derived],
    mut changes: Vec<(usize, usize)>,
    splices: &mut Splices,
) {
    changes.sort_unstable();
    let first_from = |at: usize| changes.partition_point(|&(place, _)| place < at);
    for Derived { source: field, of, update } in derived {
        let mut own = of
            .iter()
            .flat_map(|text| &changes[first_from(text.start)..first_from(text.end)])
            .peekable();
        if own.peek().is_none() {
            continue;
        }
        let new = match (update, source[field.clone()].parse::<usize>()) {
            (Update::Replace(new), _) => (*new).to_owned(),
            (Update::Recount, Ok(old)) => {
                old.saturating_sub(own.map(|&(_, lost)| lost).sum()).to_string()
            }
            (Update::Recount, Err(_)) => "null".to_owned(),
        };
        splices.replace(field.clone(), new);
    }
}
