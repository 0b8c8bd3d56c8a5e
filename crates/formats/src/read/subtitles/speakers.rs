//! Who speaks in a line of a cue.

use crate::read::label::Labels;

/// The parts of a line, each of which has at most one voice.
pub(super) fn voices(line: &str) -> impl Iterator<Item = &str> {
    let starts = line.match_indices("<v").map(|(at, _)| at);
    let starts = starts.filter(|&at| line[at + 2..].starts_with([' ', '.']));
    let mut from = 0;
    starts.skip(1).chain([line.len()]).map(move |end| &line[std::mem::replace(&mut from, end)..end])
}

/// The speaker who takes over in this line, which is empty for an unnamed one, and the rest.
pub(super) fn split_speaker(line: &str, labels: Labels) -> (Option<&str>, &str) {
    let (voice, rest) = split_voice(line);
    if voice.is_some() {
        return (voice, rest);
    }
    let turn = [">>", "&gt;&gt;", "-", "–"].iter().find_map(|mark| rest.strip_prefix(mark));
    let turn = turn.filter(|rest| !rest.starts_with(|c: char| c == '-' || c.is_numeric()));
    match (labels.split(turn.unwrap_or(rest)), turn) {
        (Some((name, text)), _) => (Some(name), text),
        (None, Some(text)) => (Some(""), text),
        (None, None) => (None, line),
    }
}

/// The name in a `<v>` among the tags that a line begins with, and what follows it or them.
pub(super) fn split_voice(line: &str) -> (Option<&str>, &str) {
    let mut rest = line.trim_start();
    while let Some((tag, after)) = rest.strip_prefix('<').and_then(|rest| rest.split_once('>')) {
        if let Some((_, name)) =
            tag.split_once(' ').filter(|(v, _)| *v == "v" || v.starts_with("v."))
        {
            return (Some(name.trim()), after);
        }
        rest = after;
    }
    (None, rest)
}
