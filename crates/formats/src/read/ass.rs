//! Advanced SubStation Alpha subtitles, and the older SSA.

use super::subtitles::clock;
use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::{Excerpt, Reading};
use crate::limits;
use crate::source::{fault_at, interval, lines};

/// The fields of a file that does not list them.
const USUAL_FORMAT: &str = "Layer,Start,End,Style,Name,MarginL,MarginR,MarginV,Effect,Text";

/// A line of the `[Events]` section. Its fields are slices of the file.
pub(crate) struct Event<'a> {
    /// Whether it is shown, and is no comment or command.
    is_dialogue: bool,
    pub times: [&'a str; 2],
    speaker: &'a str,
    text: &'a str,
}

/// Where the fields stand in an event.
struct Places {
    times: [usize; 2],
    speaker: Option<usize>,
    /// The text comes last, so that it can hold commas.
    text: usize,
}

impl Places {
    fn of(format: &str) -> Option<Self> {
        let find =
            |name: &str| format.split(',').position(|it| it.trim().eq_ignore_ascii_case(name));
        let text = find("Text").filter(|&text| text == format.matches(',').count())?;
        Some(Self {
            times: [find("Start")?, find("End")?],
            speaker: find("Name").or(find("Actor")),
            text,
        })
    }
}

/// Whether `text` begins with one of the format's sections, or with an event.
pub(crate) fn begins(text: &str) -> bool {
    let is_sign = |line: &str| {
        let sections = ["[Script Info]", "[V4+ Styles]", "[V4 Styles]"];
        let is_timed = || line.split(',').nth(1).and_then(clock).is_some();
        sections.iter().any(|section| line.trim().eq_ignore_ascii_case(section))
            || line.starts_with("Dialogue:") && is_timed()
            || line.starts_with("Format:") && Places::of(&line["Format:".len()..]).is_some()
    };
    super::rows(text).take(4).any(is_sign)
}

pub(super) fn read(source: &str) -> Result<Reading, Fault> {
    let mut reading = Reading::default();
    let events = events(source)?;
    if events.is_empty() && !begins(source) && !source.trim().is_empty() {
        return Err(Fault::new("no line is an ASS event; for plain text, give --from text"));
    }
    for event in events.iter().filter(|event| event.is_dialogue && !is_drawing(event.text)) {
        let [start, end] = event.times.map(|field| {
            clock(field)
                .ok_or_else(|| fault_at(source, field, format!("\"{field:.60}\" is not a time")))
        });
        let utterance = reading.push(Excerpt::of(source, event.text.trim(), Escape::Ass));
        utterance.time = Some(interval(start?, end?));
        utterance.speaker =
            Some(limits::name(event.speaker).to_owned()).filter(|it| !it.is_empty());
    }
    Ok(reading)
}

pub(crate) fn events(source: &str) -> Result<Vec<Event<'_>>, Fault> {
    let (mut events, mut places, mut is_in_events) = (Vec::new(), Places::of(USUAL_FORMAT), true);
    for line in lines(source).map(str::trim_start) {
        if line.starts_with('[') {
            is_in_events = line.trim_end().eq_ignore_ascii_case("[Events]");
        }
        let Some((kind, rest)) = line.split_once(':') else { continue };
        let is = |name: &str| kind.trim_end().eq_ignore_ascii_case(name);
        if is("Format") && is_in_events {
            places = Places::of(rest);
        } else if is("Dialogue") || is("Comment") && is_in_events {
            let unusable = "the Format line of the events must name Start and End, and Text last";
            let places = places.as_ref().ok_or_else(|| fault_at(source, line, unusable))?;
            let fields: Vec<_> = rest.splitn(places.text + 1, ',').collect();
            if fields.len() > places.text {
                events.push(Event {
                    is_dialogue: is("Dialogue"),
                    times: places.times.map(|place| fields[place].trim()),
                    speaker: places.speaker.map_or("", |place| fields[place].trim()),
                    text: fields[places.text],
                });
            } else if is("Dialogue") {
                let cause =
                    format!("this line has {} of its {} fields", fields.len(), places.text + 1);
                return Err(fault_at(source, line, cause));
            }
        }
    }
    Ok(events)
}

/// Whether an event is a shape, whose commands look like words: `{\p1}m 0 0 l 9 9`.
fn is_drawing(text: &str) -> bool {
    text.split("\\p").skip(1).any(|after| after.starts_with(|c| matches!(c, '1'..='9')))
}
