//! The times in recognisers' JSON and in our own, which are known by their keys at any depth.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::subtitles::move_clock;
use super::{Times, Unit};
use crate::error::Fault;
use crate::json::{self, unquoted};
use crate::source::{fault_at, range_in};

const STARTS: [&str; 3] = ["start", "ts", "start_time"];
const ENDS: [&str; 3] = ["end", "end_ts", "end_time"];
const DEEPEST: usize = 32;

type Object<'a> = BTreeMap<String, &'a RawValue>;

pub(super) fn retime(times: &mut Times) -> Result<(), Fault> {
    // As in reading, a stand-in of the same length takes the place of Python's NaN.
    let valid = &times.source.replace(r#"": NaN"#, r#"": "" "#);
    for value in json::values(valid) {
        let value = value?;
        Walk { unit: unit_of(valid, value), valid, times }.visit("", value, 0)?;
    }
    Ok(())
}

/// AssemblyAI alone has a list of `words`, without a key `word`, in whole milliseconds.
fn unit_of(source: &str, root: &str) -> Unit {
    let words =
        json::parse::<Object>(source, root).ok().filter(|root| !root.contains_key("segments"));
    let words =
        words.and_then(|root| json::parse::<Vec<Object>>(source, root.get("words")?.get()).ok());
    let is_assembly = |word: &Object| {
        !word.contains_key("word")
            && word.get("start").is_none_or(|start| !start.get().contains('.'))
    };
    let is_assembly = words.is_some_and(|words| !words.is_empty() && words.iter().all(is_assembly));
    if is_assembly { Unit::Milliseconds } else { Unit::Seconds }
}

struct Walk<'a, 'b> {
    /// The text that is parsed.
    valid: &'b str,
    unit: Unit,
    times: &'b mut Times<'a>,
}

impl<'a> Walk<'a, '_> {
    /// Visits `value`, which stands under `key`.
    fn visit(&mut self, key: &str, value: &str, depth: usize) -> Result<(), Fault> {
        if depth > DEEPEST {
            return Err(fault_at(self.valid, value, format!("nested more than {DEEPEST} deep")));
        }
        if value.starts_with('[') {
            for item in json::parse::<Vec<&RawValue>>(self.valid, value)? {
                match key {
                    "timestamp" => self.times.moment(self.field(item), self.unit),
                    _ => self.visit(key, item.get(), depth + 1)?,
                }
            }
        } else if value.starts_with('{') {
            let object: Object = json::parse(self.valid, value)?;
            let start = STARTS.iter().find_map(|&name| object.get(name));
            let start = start.map_or("0", |start| self.field(start));
            for (name, &value) in &object {
                let field = self.field(value);
                match (key, &**name) {
                    (_, name) if STARTS.contains(&name) || ENDS.contains(&name) => {
                        self.times.moment(field, self.unit);
                    }
                    (_, "duration") => self.times.length(field, start, self.unit),
                    ("offsets", "from" | "to") => self.times.moment(field, Unit::Milliseconds),
                    ("timestamps", "from" | "to") => move_clock(self.times, field),
                    _ => self.visit(name, value.get(), depth + 1)?,
                }
            }
        }
        Ok(())
    }

    /// The same place in the file itself.
    fn field(&self, value: &RawValue) -> &'a str {
        &self.times.source[range_in(self.valid, unquoted(value))]
    }
}
