//! Adding tiers to an ELAN file.

use yodomi_transcript::Utterance;

use super::timeline;
use crate::error::Fault;
use crate::escape::Escape;
use crate::read::elan::{Element, elements, origin};
use crate::source::{newline_of, range_in};
use crate::splice::Splices;

/// The schema requires a date; a fixed one keeps the output repeatable.
const EMPTY: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT AUTHOR="" DATE="1970-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://www.mpi.nl/tools/elan/EAFv3.0.xsd">
    <HEADER MEDIA_FILE="" TIME_UNITS="milliseconds">
        <PROPERTY NAME="lastUsedAnnotationId">0</PROPERTY>
    </HEADER>
    <TIME_ORDER/>
</ANNOTATION_DOCUMENT>
"#;
const TYPE: &str = "yodomi";

/// An ELAN file of the transcript and its disfluencies.
pub(super) fn create(utterances: &[Utterance]) -> Result<String, Fault> {
    Ok(add_tiers(EMPTY, utterances, true)?.apply(EMPTY))
}

/// The changes that give the ELAN file `source` tiers of disfluencies.
pub(super) fn add(source: &str, utterances: &[Utterance]) -> Result<Splices, Fault> {
    add_tiers(source, utterances, false)
}

fn add_tiers(source: &str, utterances: &[Utterance], with_text: bool) -> Result<Splices, Fault> {
    let elements = elements(source)?;
    let values = |key| elements.iter().filter_map(move |element| element.attribute(key));
    let highest = |key, prefix| -> u64 {
        values(key)
            .filter_map(|id: &str| id.strip_prefix(prefix)?.parse::<u32>().ok())
            .max()
            .unwrap_or(0)
            .into()
    };
    let (mut annotation, mut slot) = (highest("ANNOTATION_ID", "a"), highest("TIME_SLOT_ID", "ts"));
    let taken = values("TIER_ID").map(|name| Escape::Xml.decode(name)).collect();

    let origin = origin(&elements);
    let (mut slots, mut tiers) = (String::new(), String::new());
    for tier in timeline::tiers(utterances, with_text, taken)? {
        let name = Escape::Xml.encode(&tier.name);
        let participant =
            tier.speaker.map(|name| format!(r#" PARTICIPANT="{}""#, Escape::Xml.encode(&name)));
        tiers += &format!(
            "\n    <TIER LINGUISTIC_TYPE_REF=\"{TYPE}\"{} TIER_ID=\"{name}\">",
            participant.unwrap_or_default()
        );
        for label in tier.labels {
            let [start, end] = [label.time.start, label.time.end].map(|seconds| {
                slot += 1;
                let milliseconds = ((seconds - origin).max(0.0) * 1000.0).round();
                slots += &format!(
                    "\n        <TIME_SLOT TIME_SLOT_ID=\"ts{slot}\" TIME_VALUE=\"{milliseconds}\"/>"
                );
                slot
            });
            annotation += 1;
            tiers += &format!(
                r#"
        <ANNOTATION>
            <ALIGNABLE_ANNOTATION ANNOTATION_ID="a{annotation}" TIME_SLOT_REF1="ts{start}" TIME_SLOT_REF2="ts{end}">
                <ANNOTATION_VALUE>{}</ANNOTATION_VALUE>
            </ALIGNABLE_ANNOTATION>
        </ANNOTATION>"#,
                Escape::Xml.encode(&label.text)
            );
        }
        tiers += "\n    </TIER>";
    }
    if !values("LINGUISTIC_TYPE_ID").any(|id| id == TYPE) {
        tiers += &format!(
            "\n    <LINGUISTIC_TYPE GRAPHIC_REFERENCES=\"false\" LINGUISTIC_TYPE_ID=\"{TYPE}\" TIME_ALIGNABLE=\"true\"/>"
        );
    }

    let last = |name: &str| elements.iter().rfind(|element| element.name == name);
    let order = last("TIME_ORDER").ok_or_else(|| Fault::new("the ELAN file has no TIME_ORDER"))?;
    let in_style = |text: String| match newline_of(source) {
        "\n" => text,
        other => text.replace('\n', other),
    };
    let mut splices = Splices::default();
    match order.content {
        Some(content) => splices.insert(range_in(source, content.trim_end()).end, in_style(slots)),
        None => splices.replace(
            order.source.clone(),
            in_style(format!("<TIME_ORDER>{slots}\n    </TIME_ORDER>")),
        ),
    }
    splices.insert(last("TIER").unwrap_or(order).source.end, in_style(tiers));
    // ELAN numbers its next annotation from this.
    let is_counter = |element: &&Element| element.attribute("NAME") == Some("lastUsedAnnotationId");
    if let Some(counter) = elements.iter().find(is_counter).and_then(|element| element.content) {
        let last_used = counter.trim().parse().unwrap_or(0).max(annotation);
        splices.replace(range_in(source, counter), last_used.to_string());
    }
    Ok(splices)
}
