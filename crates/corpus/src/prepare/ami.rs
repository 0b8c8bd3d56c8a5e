//! The AMI meetings, from the manual annotations in NXT's XML.

use std::ops::Range;
use std::path::Path;

use roxmltree::{Document, Node};
use rustc_hash::{FxHashMap, FxHashSet};
use yodomi_transcript::{Interval, Kind};

use super::draft::{Draft, Span, Word, seconds};
use super::{Files, Prepared};
use crate::files::read_text;
use crate::{Audio, AudioSource, Error, Result};

const NITE: &str = "http://nite.sourceforge.net/";
/// Each element is searched for the words inside it, so depth multiplies the work.
const DEEPEST: usize = 64;

/// Every series that has the layer. A series keeps its four speakers, and these share none.
const SETS: [(&str, &[&str]); 3] = [
    ("train", &["ES2002", "ES2005", "IS1001", "IS1003", "TS3005", "TS3006"]),
    ("dev", &["ES2008", "TS3007"]),
    ("test", &["ES2006", "IS1009"]),
];
/// The series whose recordings evaluate the audio side, so that nothing may learn from their words.
const KEPT_BACK: [&str; 2] = ["EN200", "ES2003"];

// The numbers of `ami_dsfl_N` in ontologies/dsfl-types.xml.
const DISCOURSE_MARKER: u32 = 3;
const EDITING_TERM: u32 = 4;
const HESITATION: u32 = 5;
const SLIP_OF_THE_TONGUE: u32 = 15;
const STUTTER: u32 = 16;
const REPARANS: u32 = 18;
const REPARANDUM: u32 = 19;
/// Deletion, insertion, repetition, replacement, restart and repair. Mistakes of grammar and word
/// order have a reparandum too, but it is the annotator who corrects those, not the speaker.
const SELF_REPAIRS: [u32; 6] = [1, 6, 12, 13, 14, 17];

/// Prepares `train`, `dev` and `test`, with one utterance per dialogue act, and the other
/// meetings as `unlabelled`. Headset audio is used if it is under `source` or `extras`.
///
/// # Errors
/// When a folder cannot be listed, or lacks the disfluency layer or `meetings.xml`.
pub fn prepare(source: &Path, extras: &[&Path]) -> Result<Prepared> {
    let files = Files::under([source].into_iter().chain(extras.iter().copied()))?;
    files.ending_in(".disfluency.xml", source)?;
    let find = |name: &str| {
        files.get(name).ok_or_else(|| Error::content(source, format!("found no {name} in it")))
    };
    let seats = with_xml(find("meetings.xml")?, |root| Ok(read_seats(root)))?;
    let is_kept_back = |seat: &&Seat| {
        seat.is_in(&KEPT_BACK) || SETS.iter().any(|(set, all)| *set != "train" && seat.is_in(all))
    };
    let kept_back: FxHashSet<&str> =
        seats.values().filter(is_kept_back).map(|seat| &*seat.speaker).collect();
    Ok(Prepared::collect(&files.ending_in(".words.xml", source)?, |&(name, words), prepared| {
        let layer = files.get(&format!("{name}.disfluency.xml"));
        let seat = match (seats.get(name), layer) {
            (Some(seat), _) => seat,
            (None, Some(layer)) => {
                return Err(Error::content(layer, "meetings.xml lacks this speaker"));
            }
            // A meeting of three has a file for its empty seat.
            (None, None) => return Ok(()),
        };
        let Seat { meeting, agent, speaker, headset } = seat;
        let mut speech = with_xml(words, |root| Ok(Speech::new(root)))?;
        let data = match layer.zip(SETS.iter().find(|(_, series)| seat.is_in(series))) {
            Some((layer, (set, _))) => {
                with_xml(find(&format!("{name}.dialog-act.xml"))?, |root| speech.add_acts(root))?;
                with_xml(layer, |root| speech.add_disfluencies(root))?;
                prepared.set(set)
            }
            None if kept_back.contains(speaker.as_str()) => {
                prepared.note("unlabelled sides left out, for a speaker who is kept back", 1);
                return Ok(());
            }
            None => {
                speech.draft.end_at_stops();
                prepared.unlabelled()
            }
        };

        let recording = format!("{meeting}-{agent}");
        let names =
            [format!("{meeting}.Headset-{headset}.wav"), format!("{meeting}.Mix-Headset.wav")];
        if let Some(path) = names.iter().find_map(|name| files.get(name)) {
            let audio = Audio { source: AudioSource::File(path.into()), channel: None };
            data.audio.insert(recording.clone(), audio);
        }
        speech.draft.add_utterances(data, &format!("{speaker}-{meeting}"), speaker, &recording);
        Ok(())
    }))
}

/// Lets `read` work on a file's root element; its error is about that file.
fn with_xml<T>(
    path: &Path,
    read: impl FnOnce(Node) -> std::result::Result<T, String>,
) -> Result<T> {
    let text = read_text(path)?;
    let document = Document::parse(&text).map_err(|cause| Error::content(path, cause))?;
    if document.descendants().any(|node| node.ancestors().nth(DEEPEST + 1).is_some()) {
        return Err(Error::content(path, format!("its elements nest more than {DEEPEST} deep")));
    }
    read(document.root_element()).map_err(|cause| Error::content(path, cause))
}

/// One person's place in one meeting.
struct Seat {
    meeting: String,
    agent: String,
    speaker: String,
    headset: String,
}

impl Seat {
    fn is_in(&self, series: &[&str]) -> bool {
        series.iter().any(|series| self.meeting.starts_with(series))
    }
}

/// The seats by the start of their files' names, such as `es2002a.a`.
fn read_seats(root: Node) -> FxHashMap<String, Seat> {
    let seats = root.descendants().filter_map(|node| {
        let seat = Seat {
            meeting: node.parent()?.attribute("observation")?.into(),
            agent: node.attribute("nxt_agent")?.into(),
            speaker: node.attribute("global_name")?.into(),
            headset: node.attribute("channel")?.into(),
        };
        Some((format!("{}.{}", seat.meeting, seat.agent).to_lowercase(), seat))
    });
    seats.collect()
}

/// What one person said in one meeting.
#[derive(Default)]
struct Speech {
    draft: Draft,
    /// The words of each element by its ID; none for punctuation and noises.
    places: FxHashMap<String, Range<usize>>,
}

impl Speech {
    fn new(root: Node) -> Self {
        let mut speech = Self::default();
        for node in root.children().filter(Node::is_element) {
            let first = speech.draft.words.len();
            let text = node.text().filter(|_| node.has_tag_name("w")).unwrap_or_default().trim();
            if text.contains(char::is_alphanumeric) {
                let seconds = |name| seconds(node.attribute(name)?);
                let time = seconds("starttime").zip(seconds("endtime"));
                let broken_off = node.attribute("trunc") == Some("true") && !text.ends_with('-');
                // Spelled letters are written T_V_.
                let text = text.replace('_', "") + if broken_off { "-" } else { "" };
                let time = time.map(|(start, end)| Interval { start, end });
                speech.draft.words.push(Word { time, ..Word::new(text) });
            } else if matches!(text, "." | "," | "?" | "!") {
                speech.draft.punctuate(text);
            }
            if let Some(id) = node.attribute((NITE, "id")) {
                speech.places.insert(id.into(), first..speech.draft.words.len());
            }
        }
        speech
    }

    /// From the first to the last word that an element or those inside it point to.
    fn extent(&self, element: Node) -> std::result::Result<Range<usize>, String> {
        let mut extent: Option<Range<usize>> = None;
        let children = element.descendants().filter(|node| node.has_tag_name((NITE, "child")));
        for id in children.flat_map(targets) {
            let words = self.places.get(id).ok_or_else(|| {
                let line = element.document().text_pos_at(element.range().start).row;
                format!("line {line}: there is no word {id}")
            })?;
            let so_far = extent.unwrap_or(words.clone());
            extent = Some(so_far.start.min(words.start)..so_far.end.max(words.end));
        }
        Ok(extent.unwrap_or_default())
    }

    fn add_acts(&mut self, root: Node) -> std::result::Result<(), String> {
        for act in root.children().filter(Node::is_element) {
            let words = self.extent(act)?;
            for last in [words.start, words.end].into_iter().filter_map(|at| at.checked_sub(1)) {
                self.draft.words[last].is_last = true;
            }
        }
        Ok(())
    }

    fn add_disfluencies(&mut self, root: Node) -> std::result::Result<(), String> {
        for element in root.descendants() {
            let Some(kind) = type_of(element) else { continue };
            let words = self.extent(element)?;
            let part = |kind| {
                let found = element.children().find(|&child| type_of(child) == Some(kind));
                found.map(|child| self.extent(child)).transpose()
            };
            let span = match kind {
                DISCOURSE_MARKER => Span::new(Kind::Marker, words),
                EDITING_TERM => Span::new(Kind::EditingTerm, words),
                // Hesitations are marked by their spelling; this is for oh and the like.
                HESITATION if words.len() == 1 => Span::new(Kind::Marker, words),
                SLIP_OF_THE_TONGUE => Span::new(Kind::Reparandum, words),
                STUTTER => {
                    let ends_act =
                        words.clone().last().is_none_or(|at| self.draft.words[at].is_last);
                    let end = (words.end + usize::from(!ends_act)).min(self.draft.words.len());
                    Span { kind: Kind::Reparandum, words, end }
                }
                _ if SELF_REPAIRS.contains(&kind) => {
                    let Some(words) = part(REPARANDUM)? else { continue };
                    let end = part(REPARANS)?.map_or(0, |repair| repair.end).max(words.end);
                    Span { kind: Kind::Reparandum, words, end }
                }
                _ => continue,
            };
            self.draft.spans.push(span);
        }
        Ok(())
    }
}

/// The IDs in a link such as `file.xml#id(a)..id(b)`.
fn targets<'a>(link: Node<'a, '_>) -> impl Iterator<Item = &'a str> {
    let parts = link.attribute("href").unwrap_or_default().split("id(").skip(1);
    parts.filter_map(|part| Some(part.split_once(')')?.0))
}

fn type_of(element: Node) -> Option<u32> {
    let pointer = element.children().find(|node| node.attribute("role") == Some("dsfl-type"))?;
    targets(pointer).next()?.strip_prefix("ami_dsfl_")?.parse().ok()
}
