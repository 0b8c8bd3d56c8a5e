//! The times in recognisers' JSON and in our own, which are known by their keys at any depth.

use super::Times;
use super::subtitles::move_clock;
use crate::error::Fault;
use crate::json;
use crate::read::recogniser::fields::Role;
use crate::read::recogniser::times::{Notation, Time, best, times as times_of, unit_of};
use crate::read::recogniser::tree::Tree;
use crate::read::recogniser::without_nan;
use crate::source::range_in;
use crate::unit::Unit;

/// Bare numbers are in `unit`, or without one in that which the pace of the words suggests.
pub(super) fn retime(times: &mut Times, unit: Option<Unit>) -> Result<(), Fault> {
    let valid = &*without_nan(times.source);
    for value in json::values(valid) {
        let tree = Tree::of(valid, value?)?;
        let unit = unit.unwrap_or_else(|| unit_of(&tree));
        for own in tree.objects().map(times_of) {
            let start = best(&own, Role::Start).map_or(0.0, |start| start.seconds(unit));
            for time in own {
                let origin = if time.role == Role::Duration { start } else { 0.0 };
                rewrite(times, valid, time, origin, unit);
            }
        }
    }
    Ok(())
}

/// Rewrites `time`, which counts from `origin`, in its own notation.
fn rewrite(times: &mut Times, valid: &str, time: Time, origin: f64, unit: Unit) {
    let field = &times.source[range_in(valid, time.value.scalar().unwrap_or(time.value.raw()))];
    let Some(new) = times.new_length(time.seconds(unit), origin) else { return };
    match time.notation {
        Notation::Number(own) => times.write(field, new, own),
        Notation::Bare => times.write(field, new, unit),
        Notation::Suffixed => times.replace(field, format!("{new:.3}s")),
        Notation::Iso => times.replace(field, format!("PT{new:.3}S")),
        Notation::Clock => move_clock(times, field),
        Notation::Protobuf => {
            let (seconds, nanos) = (new.trunc(), (new.fract() * 1e3).round() * 1e6);
            times.replace(field, format!(r#"{{"seconds": {seconds}, "nanos": {nanos}}}"#));
        }
    }
}
