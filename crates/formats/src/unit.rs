//! The unit of times that are bare numbers.

/// What a number of time counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unit {
    Seconds,
    Milliseconds,
    /// Azure's ten millionths of a second.
    Ticks,
}

/// How long some words take, in a unit that is not yet known.
pub(crate) struct Pace {
    words: usize,
    length: f64,
    is_whole: bool,
}

impl Pace {
    pub fn of(text: &str, start: f64, end: f64) -> Self {
        // Japanese has no spaces to count.
        let words = text.split_whitespace().count().max(text.len() / 8).max(1);
        Self { words, length: end - start, is_whole: start.fract() == 0.0 && end.fract() == 0.0 }
    }
}

impl Unit {
    pub fn per_second(self) -> f64 {
        match self {
            Unit::Seconds => 1.0,
            Unit::Milliseconds => 1e3,
            Unit::Ticks => 1e7,
        }
    }

    /// The unit in which speech could have these paces: no word takes 40 seconds, and few under 40 ms.
    pub fn for_paces(paces: impl Iterator<Item = Pace>) -> Unit {
        const SLOWEST_WORD_S: f64 = 40.0;
        let (mut words, mut length, mut are_whole) = (0, 0.0, true);
        for pace in paces {
            (words, length) = (words + pace.words, length + pace.length);
            are_whole &= pace.is_whole;
        }
        let fits = |unit: Unit| length <= SLOWEST_WORD_S * unit.per_second() * words as f64;
        match (fits(Unit::Seconds) || !are_whole, fits(Unit::Milliseconds)) {
            (true, _) => Unit::Seconds,
            (false, true) => Unit::Milliseconds,
            (false, false) => Unit::Ticks,
        }
    }
}
