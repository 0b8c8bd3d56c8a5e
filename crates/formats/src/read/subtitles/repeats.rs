//! Captions that show the same words in several cues.

use super::cues::{Cue, visible, word_times};
use super::speakers::split_voice;

/// The tags that programs light a word up with.
const HIGHLIGHTS: [&str; 4] = ["<u>", "<font", "<b>", "<c."];

/// Whether a cue says what the one before did, in other styles, as when each word lights up in turn.
pub(super) fn highlights_anew(earlier: &[&str], later: &[&str]) -> bool {
    let lines = || earlier.iter().chain(later);
    let is_alike =
        |(a, b): (&&str, &&str)| visible(a) == visible(b) && split_voice(a).0 == split_voice(b).0;
    earlier != later
        && earlier.len() == later.len()
        && lines().any(|line| HIGHLIGHTS.iter().any(|tag| line.contains(tag)))
        && lines().all(|line| word_times(line).next().is_none())
        && earlier.iter().zip(later).all(is_alike)
}

/// How many lines at the top of a cue were at the bottom of the one before.
pub(super) fn overlap(earlier: &[&str], later: &[&str]) -> usize {
    const MOST_LINES: usize = 4;
    let is_carried = |&count: &usize| {
        earlier[earlier.len() - count..].iter().zip(later).all(|(a, b)| visible(a) == visible(b))
    };
    // A line with word times is new, even if it says the same as the one before.
    let old = later.iter().take(MOST_LINES).take_while(|line| word_times(line).next().is_none());
    (1..=earlier.len().min(old.count())).rev().find(is_carried).unwrap_or(0)
}

/// Whether captions scroll, so that each line is shown in more than one cue.
pub(super) fn is_rolling(cues: &[Cue]) -> bool {
    let scrolls = |pair: &&[Cue]| {
        let (earlier, later) = (&pair[0].lines, &pair[1].lines);
        let has_more = earlier.len().max(later.len()) > 1
            || earlier.iter().any(|l| word_times(l).next().is_some());
        has_more && overlap(earlier, later) > 0 && !highlights_anew(earlier, later)
    };
    let count = cues.windows(2).filter(scrolls).count();
    count > 0 && count * 4 >= cues.len()
}
