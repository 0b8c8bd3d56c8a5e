//! The times in the columns of a table.

use super::Times;
use super::subtitles::move_clock;
use crate::read::table::Shape;
use crate::source::number;

pub(super) fn retime(times: &mut Times, shape: &Shape) {
    for row in shape.body(times.source) {
        let start = shape.seconds(&row, shape.start);
        for (column, origin) in
            [(shape.start, Some(0.0)), (shape.end, Some(0.0)), (shape.duration, start)]
        {
            let Some(field) = shape.cell(&row, column) else { continue };
            let old = shape.seconds(&row, column).zip(origin);
            match old.and_then(|(old, origin)| times.new_length(old, origin)) {
                Some(new) if number(field).is_some() => times.write(field, new, shape.unit),
                Some(_) if column != shape.duration => move_clock(times, field),
                _ => {}
            }
        }
    }
}
