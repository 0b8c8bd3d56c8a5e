//! The times in recognisers' JSON: which keys hold them, how they are written, and in what unit.

use yodomi_transcript::Interval;

use super::fields::Role;
use super::tree::{Tree, Value};
use crate::read::subtitles::clock;
use crate::source::{interval, number};
use crate::unit::{Pace, Unit};

/// How a time is written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Notation {
    /// `1.5` or `"1.5"`, in the unit that its key names.
    Number(Unit),
    /// The same where the key names none.
    Bare,
    /// `"1.5s"`.
    Suffixed,
    /// `"PT1M2.5S"`.
    Iso,
    /// `"00:01:02,500"`.
    Clock,
    /// `{"seconds": 1, "nanos": 500000000}`.
    Protobuf,
}

/// One time in an object.
#[derive(Clone, Copy)]
pub(crate) struct Time<'a> {
    pub value: Value<'a>,
    /// [`Role::Start`], [`Role::End`], [`Role::Duration`] or [`Role::Moment`].
    pub role: Role,
    pub notation: Notation,
    amount: f64,
}

impl Time<'_> {
    /// Its seconds, where a bare number is in `unit`.
    pub fn seconds(&self, unit: Unit) -> f64 {
        match self.notation {
            Notation::Number(own) => self.amount / own.per_second(),
            Notation::Bare => self.amount / unit.per_second(),
            _ => self.amount,
        }
    }
}

/// All the times of `object`, with those in its spans.
pub(crate) fn times(object: Value<'_>) -> Vec<Time<'_>> {
    let mut times = Vec::new();
    for member in object.children() {
        if !member.is(Role::Span) {
            times.extend(time(member).filter(|_| !member.is(Role::InSpan)));
        } else if member.is_object() {
            times.extend(member.children().filter(|it| it.is(Role::InSpan)).filter_map(time));
        } else if member.children().count() == 2 {
            let ends = member.children().zip([Role::Start, Role::End]);
            times.extend(ends.filter_map(|(value, role)| parse(value, role)));
        }
    }
    if times.iter().all(|time| time.role != Role::Duration) {
        times.retain(|time| !time.value.is(Role::WithDuration));
    }
    times
}

fn time(value: Value<'_>) -> Option<Time<'_>> {
    let roles = [Role::Start, Role::End, Role::Duration, Role::Moment];
    let time = parse(value, roles.into_iter().find(|&role| value.is(role))?)?;
    Some(time).filter(|time| time.notation != Notation::Bare || !value.is(Role::WithUnit))
}

fn parse(value: Value<'_>, role: Role) -> Option<Time<'_>> {
    let found = |notation, amount| Some(Time { value, role, notation, amount });
    if value.is_object() {
        let part = |member: Value| match member.key() {
            "seconds" => number(member.scalar()?),
            "nanos" => Some(number(member.scalar()?)? / 1e9),
            _ => None,
        };
        return found(Notation::Protobuf, value.children().map(part).sum::<Option<f64>>()?);
    }
    let text = value.scalar()?;
    if let Some(amount) = number(text) {
        let notation = if value.is(Role::Ticks) {
            Notation::Number(Unit::Ticks)
        } else if value.is(Role::Milliseconds) || value.parent().is(Role::Milliseconds) {
            Notation::Number(Unit::Milliseconds)
        } else {
            Notation::Bare
        };
        found(notation, amount)
    } else if let Some(amount) = text.strip_suffix('s') {
        found(Notation::Suffixed, number(amount)?)
    } else if let Some(parts) = text.strip_prefix("PT") {
        found(
            Notation::Iso,
            parts.split_inclusive(['H', 'M', 'S']).map(iso_part).sum::<Option<f64>>()?,
        )
    } else {
        found(Notation::Clock, clock(text)?)
    }
}

fn iso_part(part: &str) -> Option<f64> {
    let mut units = [('H', 3600.0), ('M', 60.0), ('S', 1.0)].into_iter();
    units.find_map(|(letter, seconds)| Some(number(part.strip_suffix(letter)?)? * seconds))
}

/// The most trusted of `times` with a role.
pub(crate) fn best<'a>(times: &[Time<'a>], role: Role) -> Option<Time<'a>> {
    let with_role = times.iter().filter(|time| time.role == role);
    with_role
        .min_by_key(|time| (time.notation == Notation::Clock, time.value.field().rank))
        .copied()
}

/// When `object` begins, and when it ends if it says.
pub(super) fn extent(object: Value, unit: Unit) -> Option<(f64, Option<Interval>)> {
    let times = times(object);
    let [start, end, duration] =
        [Role::Start, Role::End, Role::Duration].map(|it| best(&times, it));
    // Protocol buffers leave out a start of 0, and so does a manifest.
    let starts_at_zero = end
        .is_some_and(|end| matches!(end.notation, Notation::Suffixed | Notation::Protobuf))
        || duration.is_some() && object.member(Role::Recording).is_some();
    let start = start.map(|time| time.seconds(unit)).or(starts_at_zero.then_some(0.0))?;
    let end = end.map(|it| it.seconds(unit)).or(duration.map(|it| start + it.seconds(unit)));
    Some((start, end.map(|end| interval(start, end))))
}

/// The unit of the bare numbers in `tree`, by how long they say that its words take.
pub(crate) fn unit_of(tree: &Tree) -> Unit {
    const SAMPLE: usize = 200;
    let length = |object: Value<'_>| {
        let text = object.member(Role::Text).or(object.member(Role::VagueText))?.string()?;
        let mut times = times(object);
        times.retain(|time| time.notation == Notation::Bare);
        let [start, end, duration] =
            [Role::Start, Role::End, Role::Duration].map(|it| Some(best(&times, it)?.amount));
        Some(Pace::of(text, start?, end.or(duration.map(|it| it + start.unwrap_or(0.0)))?))
    };
    Unit::for_paces(tree.objects().filter_map(length).take(SAMPLE))
}
