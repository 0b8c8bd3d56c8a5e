//! STM: `recording channel speaker start end [<labels>] text`.

use super::rows;
use crate::error::Fault;
use crate::escape::{Escape, begins_with_filler};
use crate::layout::{Excerpt, Reading};
use crate::source::{fault_at, interval, range_in, seconds};

pub(super) fn read(source: &str) -> Result<Reading, Fault> {
    let mut reading = Reading::default();
    for row in rows(source) {
        let mut fields = row.split_whitespace();
        let [Some(recording), Some(_), Some(speaker), Some(start), Some(end)] =
            std::array::from_fn(|_| fields.next())
        else {
            let cause = "an STM line needs a recording, channel, speaker, start and end";
            return Err(fault_at(source, row, cause));
        };
        let labels = fields
            .next()
            .filter(|it| it.starts_with('<') && it.ends_with('>') && !begins_with_filler(it));
        let text = row[range_in(row, labels.unwrap_or(end)).end..].trim();
        let time = interval(seconds(source, start)?, seconds(source, end)?);
        if !text.eq_ignore_ascii_case("ignore_time_segment_in_scoring") {
            let utterance = reading.push(Excerpt::of(source, text, Escape::None));
            utterance.time = Some(time);
            utterance.speaker = Some(speaker.to_owned());
            utterance.recording = Some(recording.to_owned());
        }
    }
    Ok(reading)
}
