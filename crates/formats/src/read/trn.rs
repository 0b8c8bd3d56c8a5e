//! TRN files of the Corpus of Spontaneous Japanese, in either form. Their tags are a person's marks.

use std::ops::Range;

use yodomi_transcript::csj::{self, CsjError, Segment};

use crate::error::Fault;
use crate::escape::Escape;
use crate::layout::{Entry, Excerpt, Piece, Reading};
use crate::source::{lines, range_in};

/// Whether `text` begins with the header or with a segment such as `0001 00000.412-00002.950 L:`.
pub(crate) fn begins(text: &str) -> bool {
    let first = lines(text).find(|line| !line.starts_with('%')).unwrap_or_default();
    let first = &first[..first.floor_char_boundary(256)];
    text.starts_with("%講演ID")
        || csj::trn_segments(first).is_ok_and(|segments| !segments.is_empty())
}

pub(super) fn read(source: &str) -> Result<Reading, Fault> {
    let fault = |error: CsjError| Fault::at(error.offset, error.cause);
    let segments = csj::trn_segments(source).map_err(fault)?;
    let pronunciations: Vec<Segment> = (segments.iter())
        .map(|segment| Segment {
            parts: segment.parts.iter().filter_map(|part| pronunciation(source, part)).collect(),
            ..*segment
        })
        .collect();
    let (written, heard) =
        (csj::read_tags(source, &segments), csj::read_tags(source, &pronunciations));

    let written = written.map_err(fault)?;
    if let count @ 1.. = written.iter().map(|spoken| spoken.textless_tags).sum::<usize>() {
        log::warn!(
            "disfluencies with no text, such as (D (?)), are neither counted nor removed: {count}"
        );
    }
    let mut reading = Reading::default();
    for (written, heard) in written.into_iter().zip(heard.map_err(fault)?) {
        let mut excerpt = Excerpt::default();
        for piece in written.pieces {
            excerpt.push(source, &source[piece], Escape::None, None);
        }
        let openings = openings(source, &excerpt);
        if !openings.is_empty() {
            reading.layout.counted.push((reading.utterances.len(), openings));
        }
        *reading.push(excerpt) = written.utterance;
        // A tag's twin in the pronunciation column goes with it.
        if heard.tags.len() == written.tags.len() {
            let twins = heard.tags.into_iter().zip(&written.tags);
            reading.layout.entries.extend(twins.map(|(twin, tag)| Entry {
                source: twin,
                words: tag.clone(),
                remainder: "",
            }));
        }
        written.tags.into_iter().for_each(|tag| reading.entry(tag));
    }
    Ok(reading)
}

/// The text on each line before a digit or `%`. Without it, the line would be a heading or a comment.
fn openings(source: &str, excerpt: &Excerpt) -> Vec<Range<usize>> {
    let share_line =
        |a: &Piece, b: &Piece| !source[a.source.end..b.source.start].contains(['\r', '\n']);
    let opening = |pieces: &[Piece]| {
        let before = source[..pieces[0].source.start].rsplit(['\r', '\n']).next()?;
        let is_heading = before.trim_start().starts_with(|c: char| c.is_ascii_digit());
        let (start, end) = (pieces[0].bytes.start, pieces.last()?.bytes.end);
        let length = excerpt.text[start..end].find(|c: char| c.is_ascii_digit() || c == '%')?;
        (!is_heading).then(|| start..start + length.max(1))
    };
    excerpt.pieces.chunk_by(share_line).filter_map(opening).collect()
}

/// What follows the `&` on the line of `orthography`.
fn pronunciation(source: &str, orthography: &Range<usize>) -> Option<Range<usize>> {
    let (_, heard) = lines(&source[orthography.end..]).next()?.split_once('&')?;
    Some(range_in(source, heard.trim()))
}

#[cfg(test)]
mod tests {
    use crate::{Document, Output, ReadOptions, Writer};

    const TALK: &str = "%講演ID:D99F9999\r\n0001 00000.400-00002.900 L:\r\n(F えー)(D でん)電車で & (F エー)(D デン)デンシャデ<H>\r\n\
                        0002 00002.700-00003.000 R:\r\n(F うん) & (F ウン)\r\n";

    #[test]
    fn tags_are_read_written_and_cleaned_from_both_columns() {
        let document =
            Document::from_bytes(TALK.as_bytes(), "talk", &ReadOptions::default()).unwrap();
        let cleaned = document.clean(&Default::default()).to_bytes().unwrap();
        let expected = TALK.replace("(F えー)(D でん)", "").replace("(F エー)(D デン)", "");
        assert_eq!(String::from_utf8(cleaned).unwrap(), expected);

        let mut tagged = Vec::new();
        Writer::new(&mut tagged, Output::Csj).write(document).unwrap();
        assert_eq!(String::from_utf8(tagged).unwrap(), "L: (F えー)(D でん)電車で\nR: (F うん)\n");
    }

    #[test]
    fn cleaning_turns_no_speech_into_a_heading_or_a_comment() {
        for (said, left) in [
            ("\n(F えー)3月に", "\n(F えー)3月に"),
            ("\n(F えー)、%で", "\n(F えー)、%で"),
            ("これ(F えー)\n。3月に", "これ(F えー)\n。3月に"),
            ("\n(F えー)この3月に", "\nこの3月に"),
            ("(F えー)3月に", "3月に"),
        ] {
            let [talk, expected] = [said, left].map(|text| format!("0001 0.4-2.9 L:{text}\n"));
            let document =
                Document::from_bytes(talk.as_bytes(), "talk", &ReadOptions::default()).unwrap();
            let cleaning = document.clean(&Default::default());
            assert_eq!(cleaning.to_bytes().unwrap(), expected.as_bytes(), "{said}");
            assert_eq!(cleaning.refused().len(), usize::from(said == left));
        }
    }
}
