//! The times of cues, and of the words inside them.

use super::Times;
use crate::error::Fault;
use crate::read::ass;
use crate::read::subtitles::{clock, is_timing, word_times};
use crate::source::lines;
use crate::write::subtitles::clock_text;

pub(super) fn retime(times: &mut Times) {
    for line in lines(times.source) {
        if let Some((start, rest)) = line.split_once("-->").filter(|_| is_timing(line)) {
            move_clock(times, start.trim());
            move_clock(times, rest.split_whitespace().next().unwrap_or(rest));
        }
        for (at, _) in word_times(line) {
            move_clock(times, line[at + 1..].split('>').next().unwrap_or(line));
        }
    }
}

/// ASS counts in hundredths of a second, with one digit for the hour.
pub(super) fn retime_ass(times: &mut Times) -> Result<(), Fault> {
    for field in ass::events(times.source)?.iter().flat_map(|event| event.times) {
        if let Some(new) = clock(field).and_then(|old| times.new_length(old, 0.0)) {
            let text = clock_text((new * 100.0).round() / 100.0, '.');
            times.replace(
                field,
                text[usize::from(text.starts_with('0'))..text.len() - 1].to_owned(),
            );
        }
    }
    Ok(())
}

/// Rewrites a time such as `00:01:02,500`, in the same style.
pub(super) fn move_clock(times: &mut Times, field: &str) {
    let Some(old) = clock(field) else { return };
    let new = (times.new_time)(old);
    if new != old {
        let text = clock_text(new, if field.contains(',') { ',' } else { '.' });
        let is_short = field.matches(':').count() == 1;
        times.replace(field, text.strip_prefix("00:").filter(|_| is_short).unwrap_or(&text).into());
    }
}
