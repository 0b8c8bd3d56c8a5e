//! Parsing JSON while remembering where its values stand.

use std::ops::Range;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::error::Fault;
use crate::limits;
use crate::source::range_in;

/// Parses `json`, a slice of `source`.
pub(crate) fn parse<'a, T: Deserialize<'a>>(source: &str, json: &'a str) -> Result<T, Fault> {
    serde_json::from_str(json).map_err(|error| fault(source, json, &error))
}

/// The values that follow each other in `source`, as in JSON lines.
pub(crate) fn values(source: &str) -> impl Iterator<Item = Result<&str, Fault>> {
    let values = serde_json::Deserializer::from_str(source).into_iter::<&RawValue>();
    values.map(|value| value.map(RawValue::get).map_err(|error| fault(source, source, &error)))
}

/// The keys of the object that `text` begins with, if all of it is there. At a key that `is_last`
/// the search ends, since the value may be most of a large file.
pub(crate) fn first_keys(text: &str, is_last: fn(&str) -> bool) -> Vec<String> {
    struct Keys<'a>(fn(&str) -> bool, &'a mut Vec<String>);

    impl<'de> Visitor<'de> for Keys<'_> {
        type Value = ();

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
            let mut keys = Vec::new();
            while let Some(key) = map.next_key::<String>()? {
                if self.0(keys.push_mut(key)) {
                    break;
                }
                map.next_value::<IgnoredAny>()?;
            }
            *self.1 = keys;
            Ok(())
        }
    }

    let mut keys = Vec::new();
    // Stopping early is an error to the parser.
    let _ = serde_json::Deserializer::from_str(text).deserialize_map(Keys(is_last, &mut keys));
    keys
}

/// The inside of a string, still escaped, or any other value as written.
pub(crate) fn unquoted(value: &RawValue) -> &str {
    let inside = value.get().strip_prefix('"').and_then(|value| value.strip_suffix('"'));
    inside.unwrap_or(value.get())
}

/// The same for the name of a speaker or a channel.
pub(crate) fn name(value: &RawValue) -> &str {
    limits::name(unquoted(value))
}

/// Where `item`, a slice of `source` in a list, stands together with the comma after it.
pub(crate) fn item_with_comma(source: &str, item: &str) -> Range<usize> {
    let Range { start, end } = range_in(source, item);
    let next = source[end..].trim_start().strip_prefix(',');
    start..next.map_or(end, |next| source.len() - next.trim_start().len())
}

fn fault(source: &str, json: &str, error: &serde_json::Error) -> Fault {
    let lines_before = json.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = range_in(source, json).start + lines_before.map(str::len).sum::<usize>();
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    Fault::at(offset, if error.is_eof() { "the JSON is cut off" } else { cause })
}
