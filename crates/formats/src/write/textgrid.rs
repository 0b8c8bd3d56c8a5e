//! Adding tiers to a TextGrid.

use yodomi_transcript::{Interval, Utterance};

use super::timeline::{self, Tier};
use crate::error::Fault;
use crate::escape::Escape;
use crate::read::textgrid::parse;
use crate::source::{newline_of, range_in};
use crate::splice::Splices;

/// A TextGrid of the transcript and its disfluencies.
pub(super) fn create(utterances: &[Utterance]) -> Result<String, Fault> {
    let tiers = timeline::tiers(utterances, true, Default::default())?;
    let ends = tiers.iter().filter_map(|tier| tier.labels.last()).map(|label| label.time.end);
    let (end, size) = (ends.reduce(f64::max).unwrap_or(1.0), tiers.len());
    let header = format!(
        "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\nxmin = 0\nxmax = {end}\n\
         tiers? <exists>\nsize = {size}\nitem []:\n"
    );
    Ok(header + &items(&tiers, 0, Interval { start: 0.0, end }, true, "\n"))
}

/// The changes that give the TextGrid `source` tiers of disfluencies.
pub(super) fn add(source: &str, utterances: &[Utterance]) -> Result<Splices, Fault> {
    let grid = parse(source)?;
    let tiers =
        timeline::tiers(utterances, false, grid.tiers.into_iter().map(|t| t.name).collect())?;
    let size = range_in(source, grid.size);
    let (is_long, newline) = (source[..size.start].contains("xmin"), newline_of(source));
    let count: usize = grid.size.parse().unwrap_or(0);
    let mut splices = Splices::default();
    splices.replace(size, (count + tiers.len()).to_string());
    let separator = if source.ends_with(['\n', '\r']) { "" } else { newline };
    splices.insert(
        source.len(),
        separator.to_owned() + &items(&tiers, count, grid.time, is_long, newline),
    );
    Ok(splices)
}

/// The tiers, numbered after `earlier` others. Empty intervals fill them out to the time `whole`.
fn items(tiers: &[Tier], earlier: usize, whole: Interval, is_long: bool, newline: &str) -> String {
    let mut text = String::new();
    let mut line = |depth: usize, label: &str, value: &str| match (is_long, value) {
        (true, _) => text.extend([&"    ".repeat(depth), label, value, " ", newline]),
        (false, "") => {}
        (false, _) => text.extend([value, newline]),
    };
    let quoted = |text: &str| format!("\"{}\"", Escape::Quoted.encode(text));
    for (index, tier) in tiers.iter().enumerate() {
        let mut intervals = Vec::new();
        let mut at = whole.start;
        let labels = tier.labels.iter().map(|label| (label.time, label.text.as_str()));
        for (time, text) in labels.chain([(Interval { start: whole.end, ..whole }, "")]) {
            for (end, text) in [(time.start.min(whole.end), ""), (time.end.min(whole.end), text)] {
                if end > at {
                    intervals.push((std::mem::replace(&mut at, end), end, text));
                }
            }
        }
        line(1, &format!("item [{}]:", earlier + index + 1), "");
        line(2, "class = ", "\"IntervalTier\"");
        line(2, "name = ", &quoted(&tier.name));
        line(2, "xmin = ", &whole.start.to_string());
        line(2, "xmax = ", &whole.end.to_string());
        line(2, "intervals: size = ", &intervals.len().to_string());
        for (index, (start, end, text)) in intervals.into_iter().enumerate() {
            line(2, &format!("intervals [{}]:", index + 1), "");
            line(3, "xmin = ", &start.to_string());
            line(3, "xmax = ", &end.to_string());
            line(3, "text = ", &quoted(text));
        }
    }
    text
}
