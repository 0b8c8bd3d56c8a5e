//! The times of a TextGrid. Praat allows no interval without length, so one that is cut out goes.

use super::Times;
use crate::error::Fault;
use crate::read::textgrid::Values;
use crate::source::range_in;

pub(super) fn retime(times: &mut Times) -> Result<(), Fault> {
    let source = times.source;
    let mut values = Values::of(source);
    values.text()?;
    values.text()?;
    next_time(times, &mut values)?;
    next_time(times, &mut values)?;
    for _ in 0..values.count()?.1 {
        let has_intervals = values.text()? == "IntervalTier";
        values.text()?;
        next_time(times, &mut values)?;
        next_time(times, &mut values)?;
        let (size, count) = values.count()?;
        // An item runs from the end of the value before it to its own closing quote.
        let (mut from, mut kept, mut last_point) = (range_in(source, size).end, 0, None);
        for number in 1..=count {
            let start = next_time(times, &mut values)?;
            let end = if has_intervals {
                Some(next_time(times, &mut values)?)
            } else {
                last_point.replace(start)
            };
            let item = from..range_in(source, values.text()?).end + 1;
            from = item.end;
            if end == Some(start) {
                times.splices.replace(item, "");
                continue;
            }
            kept += 1;
            let heading = source[item].split(['=', '"']).next().unwrap_or_default();
            if let Some((_, old)) = heading
                .split_once(']')
                .and_then(|(before, _)| before.split_once('['))
                .filter(|_| kept != number)
            {
                times.replace(old, kept.to_string());
            }
        }
        times.replace(size, kept.to_string());
    }
    Ok(())
}

/// Moves the next value, and returns what it becomes.
fn next_time(times: &mut Times, values: &mut Values) -> Result<f64, Fault> {
    let (field, old) = values.number()?;
    let new = (times.new_time)(old);
    let rounded = (new * 1e6).round() / 1e6;
    if new != old {
        times.replace(field, rounded.to_string());
    }
    Ok(rounded)
}
