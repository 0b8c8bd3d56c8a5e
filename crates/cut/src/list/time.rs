//! Times as people and spreadsheets write them.

/// Each unit with its seconds. A longer name comes before one that it ends with.
const UNITS: [(&str, f64); 10] = [
    ("milliseconds", 0.001),
    ("msec", 0.001),
    ("ms", 0.001),
    ("minutes", 60.0),
    ("min", 60.0),
    ("seconds", 1.0),
    ("secs", 1.0),
    ("sec", 1.0),
    ("s", 1.0),
    ("秒", 1.0),
];

/// The seconds in a unit, by its name in lower case.
pub(super) fn unit(name: &str) -> Option<f64> {
    UNITS.iter().find(|(known, _)| *known == name).map(|&(_, seconds)| seconds)
}

/// The seconds in `62.5`, `62,5`, `1:02.5`, `0:01:02,500` or `62500 ms`. A bare number counts in
/// units of `bare` seconds.
pub(super) fn seconds(text: &str, bare: f64) -> Option<f64> {
    let text: String = text.trim().trim_start_matches('\'').chars().map(narrow).collect();
    let named =
        UNITS.iter().find_map(|&(name, unit)| Some((text.strip_suffix(name)?.trim_end(), unit)));
    let (text, unit) = named.unwrap_or((&text, bare));
    let Some((whole, last)) = text.rsplit_once(':') else { return Some(number(text)? * unit) };
    let minutes = match whole.split_once(':') {
        Some((hours, minutes)) => 60.0 * count(hours)? + count(minutes).filter(|&m| m < 60.0)?,
        None => count(whole)?,
    };
    Some(60.0 * minutes + number(last).filter(|seconds| (0.0..60.0).contains(seconds))?)
}

/// In lower case, and in ASCII if it was typed at full width.
fn narrow(character: char) -> char {
    let ascii = u32::from(character).checked_sub(0xfee0).and_then(|code| u8::try_from(code).ok());
    ascii.filter(u8::is_ascii_graphic).map_or(character, char::from).to_ascii_lowercase()
}

/// Whether `text` may be a thousand or more as well as a little over one, as `1,234` may.
pub(super) fn may_be_thousands(text: &str, mark: char) -> bool {
    text.trim().split_once(mark).is_some_and(|(head, tail)| {
        let are_digits = count(head).is_some() && count(tail).is_some();
        are_digits && head.len() <= 3 && !head.starts_with('0') && tail.len() == 3
    })
}

fn count(text: &str) -> Option<f64> {
    text.parse::<u32>().ok().map(f64::from)
}

/// The last point or comma is the decimal one. The other may group the thousands.
fn number(text: &str) -> Option<f64> {
    let (whole, fraction) = text.rsplit_once(['.', ',']).unwrap_or((text, ""));
    let grouping = if text[whole.len()..].starts_with(',') { '.' } else { ',' };
    let mut groups = whole.split([grouping, '\u{a0}', '\u{202f}', '\'']);
    let is_grouped = groups.clone().skip(1).all(|group| group.len() == 3);
    let point = if fraction.is_empty() { "" } else { "." };
    let plain: String = groups.by_ref().chain([point, fraction]).collect();
    plain.parse().ok().filter(|number: &f64| is_grouped && number.is_finite())
}
