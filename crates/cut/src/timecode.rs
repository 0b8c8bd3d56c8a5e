//! Video frames, and SMPTE's names for them.

use std::str::FromStr;

/// Frames a second, as a fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameRate {
    frames: u64,
    seconds: u64,
}

impl Default for FrameRate {
    fn default() -> Self {
        Self { frames: 30, seconds: 1 }
    }
}

impl FrameRate {
    pub(crate) fn per_second(self) -> f64 {
        self.frames as f64 / self.seconds as f64
    }
}

impl std::fmt::Display for FrameRate {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.frames, self.seconds)
    }
}

impl FromStr for FrameRate {
    type Err = String;

    /// Accepts `25`, `30000/1001`, and `29.97` for the same.
    fn from_str(text: &str) -> Result<Self, String> {
        let fraction = |(frames, seconds): (&str, &str)| {
            Some(Self { frames: frames.parse().ok()?, seconds: seconds.parse().ok()? })
        };
        let decimal = || {
            let rate: f64 = text.parse().ok()?;
            let is_ntsc = rate.fract() > 0.0 && (rate * 1.001 - rate.ceil()).abs() < 0.005;
            let (rate, seconds) = if is_ntsc { (rate.ceil(), 1001) } else { (rate, 1000) };
            Some(Self { frames: (rate * 1000.0).round() as u64, seconds })
        };
        let rate = text.split_once('/').map_or_else(decimal, fraction);
        rate.filter(|rate| (1.0..=1000.0).contains(&rate.per_second()))
            .ok_or_else(|| format!("\"{text}\" is not a frame rate, such as 25 or 29.97"))
    }
}

/// A way to name frames.
#[derive(Clone, Copy)]
pub(crate) struct Timecode {
    pub rate: FrameRate,
    /// Whether it keeps up with NTSC's clock by skipping names in nine minutes of ten.
    pub drops: bool,
}

impl Timecode {
    /// The names in a second, and those that a minute skips.
    fn counts(self) -> (u64, u64) {
        let nominal = self.rate.per_second().round() as u64;
        (nominal, if self.drops { nominal / 15 } else { 0 })
    }

    pub fn name(self, frame: u64) -> String {
        let (nominal, skipped) = self.counts();
        let (minute, ten_minutes) = (60 * nominal - skipped, 600 * nominal - 9 * skipped);
        let short_minutes =
            9 * (frame / ten_minutes) + (frame % ten_minutes).saturating_sub(skipped) / minute;
        let count = frame + skipped * short_minutes;
        let (s, f, mark) = (count / nominal, count % nominal, if self.drops { ';' } else { ':' });
        format!("{:02}:{:02}:{:02}{mark}{f:02}", s / 3600, s / 60 % 60, s % 60)
    }

    /// The frame that is named so.
    pub fn frame(self, name: &str) -> Option<u64> {
        let (nominal, skipped) = self.counts();
        let [hours, minutes, seconds, frames] =
            fields(name).filter(|fields| fields[3] < nominal)?;
        let minutes = 60 * hours + minutes;
        Some((60 * minutes + seconds) * nominal + frames - skipped * (minutes - minutes / 10))
    }
}

/// The four numbers of a timecode.
pub(crate) fn fields(name: &str) -> Option<[u64; 4]> {
    let numbers = name.split([':', ';']).map(|part| part.parse::<u16>().ok().map(u64::from));
    numbers.collect::<Option<Vec<_>>>()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::Timecode;

    #[test]
    fn drop_frame_names_follow_the_clock() {
        let timecode = Timecode { rate: "29.97".parse().unwrap(), drops: true };
        assert_eq!(timecode.rate.to_string(), "30000/1001");
        let names = [1_799, 1_800, 17_982, 107_892].map(|frame| timecode.name(frame));
        assert_eq!(names, ["00:00:59;29", "00:01:00;02", "00:10:00;00", "01:00:00;00"]);
        assert!((0..20_000).all(|frame| timecode.frame(&timecode.name(frame)) == Some(frame)));
    }
}
