//! Reading, cleaning and writing each format, with a stand-in for the model.

mod clean;
mod detection;
mod lines;
mod read;
mod real_files;
mod recognisers;
mod retime;
mod tables;
mod write;

use yodomi_clean::CleanOptions;
use yodomi_formats::{Document, Output, ReadOptions, Writer};
use yodomi_transcript::{Disfluency, Kind, RepairType, normal_form};

fn read(bytes: impl AsRef<[u8]>) -> Document {
    Document::from_bytes(bytes.as_ref(), "sample", &ReadOptions::default()).unwrap()
}

/// One of the files in `tests/files`.
fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/files/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Why the file `name` cannot be read.
fn refusal(name: &str, bytes: impl AsRef<[u8]>) -> String {
    Document::from_bytes(bytes.as_ref(), name, &ReadOptions::default()).unwrap_err().to_string()
}

/// Finds "um", "uh", "えー", and a word that its speaker says again at once.
fn label(document: &mut Document) {
    let utterances = document.utterances_mut();
    for index in 0..utterances.len() {
        let utterance = &utterances[index];
        let next =
            utterances.get(index + 1).filter(|u| u.continues(utterance) && !u.tokens.is_empty());
        let words = (0..utterance.tokens.len()).map(|token| utterance.word(token));
        let words: Vec<_> = words.chain(next.map(|next| next.word(0))).map(normal_form).collect();
        let findings = utterance.tokens.iter().enumerate().filter_map(|(at, token)| {
            let (kind, repair_type) = match &*words[at] {
                "um" | "uh" | "え" => (Kind::Filler, None),
                _ if words.get(at + 1) == Some(&words[at]) => {
                    (Kind::Reparandum, Some(RepairType::Repetition))
                }
                _ => return None,
            };
            Some(Disfluency {
                p: Some(0.9),
                repair_type,
                ..Disfluency::new(kind, token.bytes.clone())
            })
        });
        utterances[index].disfluencies = findings.collect();
    }
}

fn labelled(mut document: Document) -> Document {
    let stand_in = |document: &mut Document| {
        label(document);
        Ok::<(), ()>(())
    };
    document.label_keeping_marks(stand_in).unwrap();
    document
}

fn cleaned(document: Document) -> Vec<u8> {
    labelled(document).clean(&CleanOptions::default()).to_bytes().unwrap()
}

fn written(document: Document, output: Output) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, output);
    writer.write(document).unwrap();
    writer.finish().unwrap();
    bytes
}

/// A short TextGrid. Each tier is a name and labels divided by `|`, which share six seconds.
fn textgrid(tiers: &[(&str, &str)]) -> String {
    let mut text = format!(
        "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n0\n6\n<exists>\n{}\n",
        tiers.len()
    );
    for (name, labels) in tiers {
        let count = labels.split('|').count();
        text += &format!("\"IntervalTier\"\n\"{name}\"\n0\n6\n{count}\n");
        for (index, label) in labels.split('|').enumerate() {
            let [start, end] = [index, index + 1].map(|edge| (6 * edge) as f64 / count as f64);
            text += &format!("{start}\n{end}\n\"{label}\"\n");
        }
    }
    text
}

/// An ELAN file with one annotation, and under it some words and a translation.
fn elan(text: &str, words: &str) -> String {
    let child = |(index, value)| {
        format!(
            r#"<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a{index}" ANNOTATION_REF="a1"><ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"#
        )
    };
    let (words, translation): (String, _) =
        ((3..).zip(words.split('|')).map(child).collect(), child((2, "um, olá")));
    format!(
        r#"<ANNOTATION_DOCUMENT>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="ts1" TIME_VALUE="500"/><TIME_SLOT TIME_SLOT_ID="ts2" TIME_VALUE="2500"/></TIME_ORDER>
<TIER TIER_ID="A" PARTICIPANT="Ana"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="ts1" TIME_SLOT_REF2="ts2">
<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="A-w" PARENT_REF="A">{words}</TIER>
<TIER TIER_ID="A-pt" PARENT_REF="A">{translation}</TIER>
</ANNOTATION_DOCUMENT>
"#
    )
}

/// A CHAT file, in which `|` stands for the character around a time mark.
fn chat(body: &str) -> String {
    format!("@UTF8\n@Begin\n@Participants:\tCHI Child\n{}\n@End\n", body.replace('|', "\u{15}"))
}
