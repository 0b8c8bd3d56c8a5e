//! The paired tags of a subtitle.

use std::ops::Range;

use crate::source::range_in;

/// Where each opening tag in `raw`, a slice of `source`, and its closing tag stand.
/// A ruby's reading counts as the closing tag of its base. Voices name a speaker, and are left out.
pub(super) fn pairs(source: &str, raw: &str) -> Vec<[Range<usize>; 2]> {
    let origin = range_in(source, raw).start;
    let (mut open, mut pairs) = (Vec::new(), Vec::new());
    // Where the latest base of a ruby begins, and its reading.
    let (mut base, mut reading) = (origin, None);
    for (at, _) in raw.match_indices('<') {
        let inside = raw[at + 1..].split(['<', '>']).next().unwrap_or_default();
        if !raw[at + 1 + inside.len()..].starts_with('>') {
            continue;
        }
        let tag = origin + at..origin + at + inside.len() + 2;
        let name = inside.split([' ', '.']).next().unwrap_or_default();
        if let Some(start) = reading.take() {
            pairs.push([base..base, start..if name == "/rt" { tag.end } else { tag.start }]);
        }
        if matches!(name, "ruby" | "/rt") {
            base = tag.end;
        }
        if name == "rt" {
            reading = Some(tag.start);
        } else if let Some(name) = name.strip_prefix('/') {
            let opening =
                open.pop_if(|(opened, _): &mut (&str, _)| opened.eq_ignore_ascii_case(name));
            pairs.extend(opening.map(|(_, opening)| [opening, tag]));
        } else if name != "v" && name.starts_with(char::is_alphabetic) {
            open.push((name, tag));
        }
    }
    pairs
}
