//! ELAN's annotation format.

use std::collections::HashMap;
use std::ops::Range;

use xmlparser::{ElementEnd, Token, Tokenizer};
use yodomi_transcript::Interval;

use super::tiers::{self, Tier};
use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::Reading;
use crate::source::{fault_at, interval, lines, number, range_in, seconds};

/// How many annotations may lie between one and the annotation that gives it its time.
const DEEPEST_REFERENCE: usize = 32;
const MOST_ATTRIBUTES: usize = 64;

/// An XML element. Text is slices of the file.
pub(crate) struct Element<'a> {
    pub name: &'a str,
    pub attributes: Vec<(&'a str, &'a str)>,
    pub source: Range<usize>,
    /// All between its tags; `None` for `<NAME/>`.
    pub content: Option<&'a str>,
}

impl<'a> Element<'a> {
    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        self.attributes.iter().find(|(key, _)| *key == name).map(|&(_, value)| value)
    }
}

pub(super) fn read(source: &str, chosen: &[String]) -> Result<Reading, Fault> {
    let elements = elements(source)?;
    let (mut all, origin) = (tiers(source, &elements)?, origin(&elements));
    for time in
        all.iter_mut().flat_map(|tier| &mut tier.labels).filter_map(|(time, _)| time.as_mut())
    {
        *time = interval(origin + time.start, origin + time.end);
    }
    tiers::read(source, &all, chosen, Escape::Xml)
}

/// The links to recordings, with sound files before videos.
pub(crate) fn media<'a, 'b>(elements: &'a [Element<'b>]) -> Vec<&'a Element<'b>> {
    let mut links: Vec<_> = elements.iter().filter(|e| e.name == "MEDIA_DESCRIPTOR").collect();
    links.sort_by_key(|link| !link.attribute("MIME_TYPE").is_some_and(|t| t.starts_with("audio")));
    links
}

/// The milliseconds into the first of the [`media`] at which the file's times begin, as written.
pub(crate) fn origin_field<'a>(elements: &[Element<'a>]) -> Option<&'a str> {
    media(elements).first()?.attribute("TIME_ORIGIN").filter(|field| number(field).is_some())
}

/// The same in seconds.
pub(crate) fn origin(elements: &[Element]) -> f64 {
    origin_field(elements).and_then(number).unwrap_or(0.0) / 1000.0
}

/// The tiers among the `elements` of `source`, with times that count from the [`origin`].
pub(crate) fn tiers<'a>(source: &str, elements: &[Element<'a>]) -> Result<Vec<Tier<'a>>, Fault> {
    let with =
        |key| elements.iter().filter_map(move |element| Some((element.attribute(key)?, element)));
    let annotations: HashMap<_, _> = with("ANNOTATION_ID").collect();
    let mut slots = HashMap::new();
    for (id, slot) in with("TIME_SLOT_ID") {
        if let Some(milliseconds) = slot.attribute("TIME_VALUE") {
            slots.insert(id, seconds(source, milliseconds)? / 1000.0);
        }
    }
    let own_time = |annotation: &Element| -> Option<Interval> {
        let slot = |key| slots.get(annotation.attribute(key)?).copied();
        Some(interval(slot("TIME_SLOT_REF1")?, slot("TIME_SLOT_REF2")?))
    };

    let (mut tiers, mut time): (Vec<Tier>, _) = (Vec::new(), None);
    for element in elements {
        let text =
            |key| element.attribute(key).filter(|v| !v.is_empty()).map(|v| Escape::Xml.decode(v));
        match (element.name, tiers.last_mut()) {
            ("TIER", _) => tiers.push(Tier {
                name: text("TIER_ID").unwrap_or_default(),
                participant: text("PARTICIPANT"),
                parent: text("PARENT_REF"),
                labels: Vec::new(),
            }),
            ("ALIGNABLE_ANNOTATION" | "REF_ANNOTATION", _) => {
                let parent =
                    |child: &&Element| annotations.get(child.attribute("ANNOTATION_REF")?).copied();
                time = std::iter::successors(Some(element), parent)
                    .take(DEEPEST_REFERENCE)
                    .find_map(own_time);
            }
            ("ANNOTATION_VALUE", Some(tier)) => {
                if let Some(value) = element.content {
                    if value.contains('<') {
                        return Err(fault_at(
                            source,
                            value,
                            "markup inside an annotation; save the file again in ELAN",
                        ));
                    }
                    tier.labels.push((time, value));
                }
            }
            _ => {}
        }
    }
    Ok(tiers)
}

/// All the elements of an ELAN file, in the order of their opening tags.
pub(crate) fn elements(source: &str) -> Result<Vec<Element<'_>>, Fault> {
    let xml = source.trim_start();
    let origin = range_in(source, xml).start;
    let mut elements: Vec<Element> = Vec::new();
    let mut open = Vec::new();
    for token in Tokenizer::from(xml) {
        let token = token.map_err(|error| {
            let line = lines(xml).nth(error.pos().row as usize - 1).unwrap_or(&xml[xml.len()..]);
            fault_at(source, line, format!("not valid XML: {error}"))
        })?;
        let (start, end) = (origin + token.span().start(), origin + token.span().end());
        match (token, elements.last_mut()) {
            (Token::ElementStart { local, .. }, _) => {
                elements.push(Element {
                    name: local.as_str(),
                    attributes: Vec::new(),
                    source: start..end,
                    content: None,
                });
            }
            (Token::Attribute { .. }, Some(last)) if last.attributes.len() == MOST_ATTRIBUTES => {
                return Err(Fault::at(
                    start,
                    format!("an element has more than {MOST_ATTRIBUTES} attributes"),
                ));
            }
            (Token::Attribute { local, value, .. }, Some(last)) => {
                last.attributes.push((local.as_str(), value.as_str()))
            }
            (Token::ElementEnd { end: ElementEnd::Close(_, name), .. }, _) => {
                let opened = open.pop().map(|index: usize| &mut elements[index]);
                let Some(element) = opened.filter(|element| element.name == name.as_str()) else {
                    return Err(Fault::at(start, format!("</{name}> closes nothing")));
                };
                element.content = Some(&source[element.source.end..start]);
                element.source.end = end;
            }
            (Token::ElementEnd { end: tag_end, .. }, Some(last)) => {
                last.source.end = end;
                open.extend((tag_end == ElementEnd::Open).then_some(elements.len() - 1));
            }
            _ => {}
        }
    }
    match elements.first() {
        Some(root) if root.name == "ANNOTATION_DOCUMENT" => {
            match open.is_empty() && root.content.is_some() {
                true => Ok(elements),
                false => Err(Fault::at(source.len(), "the ELAN file is cut off")),
            }
        }
        _ => Err(Fault::at(0, "not an ELAN file")),
    }
}
