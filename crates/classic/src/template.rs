//! Feature templates, such as `word[0] pos[1] @-1..1`. `docs/classic.md` has the notation.

use serde::de::IntoDeserializer;
use serde::de::value::{Error as NameError, StrDeserializer};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::sheet::Column;

/// How many words away a template can look.
pub(crate) const REACH: i8 = 4;

/// A conjunction of cells. Each combination of their values is a feature.
pub(crate) type Template = Vec<Term>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Term {
    pub column: Column,
    pub place: Place,
    /// With this, the term only says that the value is greater, and else the feature is absent.
    pub above: Option<u32>,
}

impl Term {
    pub fn is_within_reach(&self) -> bool {
        matches!(self.place, Place::Opening(_))
            || (-REACH..=REACH).any(|at| self.place == Place::Near(at))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Place {
    /// So many words after the one to be labelled.
    Near(i8),
    /// So many after the first of the sequence.
    Opening(u8),
}

/// Reads templates, each shifted by every offset of its range.
pub(crate) fn parse<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<Vec<Template>, Error> {
    // The empty conjunction holds everywhere, and gives each label its bias.
    let mut templates = vec![Template::new()];
    for text in texts {
        templates.extend(
            expand(text).map_err(|cause| Error::Config(format!("template \"{text}\": {cause}")))?,
        );
    }
    Ok(templates)
}

fn expand(text: &str) -> Result<Vec<Template>, String> {
    let (terms, shifts) = text.split_once('@').unwrap_or((text, "0..0"));
    let (first, last) = shifts.split_once("..").ok_or("expected a range such as @-2..2")?;
    let (first, last): (i8, i8) = (number(first)?, number(last)?);
    if first > last || terms.trim().is_empty() {
        return Err("it is empty".into());
    }
    (first..=last)
        .map(|shift| terms.split_whitespace().map(|text| term(text, shift)).collect())
        .collect()
}

fn term(text: &str, shift: i8) -> Result<Term, String> {
    let parts = text.split_once('[').and_then(|(name, rest)| Some((name, rest.split_once(']')?)));
    let (name, (place, test)) = parts.ok_or_else(|| format!("\"{text}\" is not like word[-1]"))?;
    let name = name.to_lowercase();
    let name: StrDeserializer<'_, NameError> = name.as_str().into_deserializer();
    let column = Column::deserialize(name).map_err(|cause| cause.to_string())?;
    let place = match place.strip_prefix('^') {
        Some(index) => Place::Opening(number(index)?),
        None => match number::<i8>(place)?.saturating_add(shift) {
            offset if (-REACH..=REACH).contains(&offset) => Place::Near(offset),
            _ => return Err(format!("it looks more than {REACH} words away")),
        },
    };
    let above = match test.strip_prefix('>') {
        None if !test.is_empty() => return Err(format!("\"{test}\" is not a test such as >3")),
        limit => limit.map(number).transpose()?,
    };
    Ok(Term { column, place, above })
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|_| format!("\"{text}\" is not a small whole number"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_stands_for_shifted_copies() {
        let copies = parse(["word[-1] pause[0]>3 pos[^1]", "word[0] pause[1]>3 pos[^1]"]);
        assert_eq!(parse(["Word[0] pause[+1]>3 pos[^1] @-1..0"]).unwrap(), copies.unwrap());
    }

    #[test]
    fn a_faulty_template_is_named() {
        for (text, cause) in [
            ("wrd[0]", "unknown variant `wrd`"),
            ("word", "is not like word[-1]"),
            ("word[3] @0..2", "more than 4 words away"),
            ("word[0]=1", "not a test"),
            ("word[0] @2..1", "it is empty"),
        ] {
            let message = parse([text]).unwrap_err().to_string();
            assert!(message.contains(text) && message.contains(cause), "{message}");
        }
    }
}
