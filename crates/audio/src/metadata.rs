//! What a file holds besides its samples, so that an edited copy can hold it too.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use flac_codec::metadata::{BlockList, Picture, PictureType, VorbisComment, fields};
use symphonia::core::meta::{StandardTag, StandardVisualKey, Tag};

use crate::Cause;
use crate::format::open_reader;
use crate::format::wav::{Chunks, EXTENSIBLE};

const MOST_CHUNKS: usize = 1 << 10;
const MOST_BYTES: u64 = 1 << 26;
/// WAV chunks that pad the file, or describe its samples in a way that editing makes false.
const STALE_CHUNKS: [&[u8; 4]; 16] = [
    b"ds64", b"fact", b"JUNK", b"junk", b"PAD ", b"FLLR", b"PEAK", b"levl", b"smpl", b"plst",
    b"MD5 ", b"minf", b"elm1", b"regn", b"ovwf", b"r64m",
];
/// The tags that pass between formats: the name in a Vorbis comment, and in WAV's `INFO` list.
pub(crate) const COMMON_TAGS: [(&str, &[u8; 4]); 8] = [
    ("TITLE", b"INAM"),
    ("ARTIST", b"IART"),
    ("ALBUM", b"IPRD"),
    ("DATE", b"ICRD"),
    ("GENRE", b"IGNR"),
    ("COMMENT", b"ICMT"),
    ("COPYRIGHT", b"ICOP"),
    ("TRACKNUMBER", b"IPRT"),
];

/// A recording's tags, pictures, markers and speaker positions.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    /// Vorbis comments: a name and a value.
    pub(crate) tags: Vec<(String, String)>,
    pub(crate) pictures: Vec<Picture>,
    /// Which loudspeaker each channel is for, as WAV's bits.
    pub(crate) channel_mask: Option<u32>,
    /// A WAV file's own chunks, for another WAV file.
    pub(crate) chunks: Vec<([u8; 4], Vec<u8>)>,
}

impl Metadata {
    /// As much as can be read from a file: damage here does not spoil the audio.
    pub fn read(path: &Path) -> Self {
        let mut metadata = Self::default();
        if let Err(cause) = metadata.fill(path) {
            log::debug!("{}: its tags end early: {cause}", path.display());
        }
        metadata
    }

    /// Only which loudspeaker each channel is for.
    pub fn channel_layout(&self) -> Self {
        Self { channel_mask: self.channel_mask, ..Self::default() }
    }

    /// Moves WAV's markers and regions to where their frames now are, and drops the chapters of a
    /// Vorbis comment.
    pub fn retime(&mut self, new_frame: impl Fn(u64) -> u64) {
        let is_timed = |name: &str| name.starts_with("CHAPTER") || name == "CUESHEET";
        self.tags.retain(|(name, _)| !is_timed(&name.to_ascii_uppercase()));
        let field =
            |body: &[u8], at: usize| Some(u32::from_le_bytes(*body.get(at..)?.first_chunk()?));
        let moved = |frame: u32| new_frame(frame.into()) as u32;
        let mut starts = std::collections::HashMap::new();
        for (_, body) in self.chunks.iter_mut().filter(|(name, _)| name == b"cue ") {
            // A point is six numbers: its ID, its position, three more, and its frame.
            for point in body.get_mut(4..).unwrap_or_default().chunks_exact_mut(24) {
                starts.extend(field(point, 0).zip(field(point, 20)));
                for at in [4, 20] {
                    let frame = field(point, at).map_or(0, moved);
                    point[at..at + 4].copy_from_slice(&frame.to_le_bytes());
                }
            }
        }
        for (_, body) in self.chunks.iter_mut().filter(|(_, body)| body.starts_with(b"adtl")) {
            // A region is a point's ID and a length.
            let regions = list_items(body).filter(|(name, _)| name == b"ltxt");
            for at in regions.map(|(_, bytes)| bytes.start).collect::<Vec<_>>() {
                let start = field(body, at).and_then(|id| starts.get(&id).copied());
                if let Some((start, length)) = start.zip(field(body, at + 4)) {
                    let length = moved(start.saturating_add(length)).saturating_sub(moved(start));
                    body[at + 4..at + 8].copy_from_slice(&length.to_le_bytes());
                }
            }
        }
    }

    fn fill(&mut self, path: &Path) -> Result<(), Cause> {
        let (mut file, mut magic) = (File::open(path)?, [0; 12]);
        file.read_exact(&mut magic)?;
        file.rewind()?;
        if magic.ends_with(b"WAVE") {
            self.fill_from_wav(&file)
        } else if magic.starts_with(b"fLaC") {
            self.fill_from_flac(&file)
        } else {
            self.fill_from_container(&file)
        }
    }

    fn fill_from_wav(&mut self, file: &File) -> Result<(), Cause> {
        let (mut chunks, mut room) = (Chunks::new(file)?, MOST_BYTES);
        // RIFX's chunks would be read the wrong way round in the RIFF that is written.
        for _ in 0..if chunks.big_endian { 0 } else { MOST_CHUNKS } {
            let (name, size) = chunks.advance()?;
            // Samples without a size run to the end of the file.
            if &name == b"data" && size == 0 || !name.iter().all(|byte| (32..127).contains(byte)) {
                break;
            }
            if &name == b"data" || STALE_CHUNKS.contains(&&name) || size > room {
                continue;
            }
            room -= size;
            let body = chunks.read(size)?;
            if &name == b"fmt " && body.number(0, 2)? == EXTENSIBLE {
                self.channel_mask = Some(body.number(20, 4)? as u32);
            }
            if &name == b"LIST" && body.bytes.starts_with(b"INFO") {
                self.tags.extend(list_items(&body.bytes).filter_map(|(id, bytes)| {
                    let (name, _) = COMMON_TAGS.iter().find(|(_, known)| **known == id)?;
                    let value = str::from_utf8(&body.bytes[bytes]).ok()?.trim_end_matches('\0');
                    Some((name.to_string(), value.to_owned()))
                }));
            }
            if body.bytes.len() as u64 == size {
                self.chunks.push((name, body.bytes));
            }
        }
        Ok(())
    }

    fn fill_from_flac(&mut self, file: &File) -> Result<(), Cause> {
        let blocks =
            BlockList::read(std::io::BufReader::new(file)).map_err(std::io::Error::from)?;
        self.pictures.extend(blocks.get_all::<Picture>().cloned());
        let comments = blocks.get::<VorbisComment>().into_iter().flat_map(|block| &block.fields);
        for (name, value) in comments.filter_map(|field| field.split_once('=')) {
            if name.eq_ignore_ascii_case(fields::CHANNEL_MASK) {
                self.channel_mask =
                    value.get(2..).and_then(|hex| u32::from_str_radix(hex, 16).ok());
            } else {
                self.tags.push((name.to_owned(), value.to_owned()));
            }
        }
        Ok(())
    }

    fn fill_from_container(&mut self, file: &File) -> Result<(), Cause> {
        let mut reader = open_reader(file)?;
        let mut log = reader.metadata();
        let Some(revision) = log.skip_to_latest() else { return Ok(()) };
        self.tags.extend(revision.media.tags.iter().filter_map(common_tag));
        self.pictures.extend(revision.media.visuals.iter().filter_map(|visual| {
            let purpose = match visual.usage {
                Some(StandardVisualKey::FrontCover) | None => PictureType::FrontCover,
                Some(_) => PictureType::Other,
            };
            Picture::new(purpose, "", visual.data.to_vec()).ok()
        }));
        Ok(())
    }
}

/// The names and places of the items in the body of a `LIST` chunk.
fn list_items(body: &[u8]) -> impl Iterator<Item = ([u8; 4], std::ops::Range<usize>)> {
    let mut at = 4;
    std::iter::from_fn(move || {
        let (name, rest) = body.get(at..)?.split_first_chunk()?;
        let size = u32::from_le_bytes(*rest.first_chunk()?) as usize;
        let bytes = at + 8..(at + 8).checked_add(size).filter(|&end| end <= body.len())?;
        at = bytes.end + size % 2;
        Some((*name, bytes))
    })
}

fn common_tag(tag: &Tag) -> Option<(String, String)> {
    let (name, value) = match tag.std.as_ref()? {
        StandardTag::TrackTitle(text) => ("TITLE", text.to_string()),
        StandardTag::Artist(text) => ("ARTIST", text.to_string()),
        StandardTag::Album(text) => ("ALBUM", text.to_string()),
        StandardTag::RecordingDate(text) | StandardTag::ReleaseDate(text) => {
            ("DATE", text.to_string())
        }
        StandardTag::RecordingYear(year) => ("DATE", year.to_string()),
        StandardTag::Genre(text) => ("GENRE", text.to_string()),
        StandardTag::Comment(text) => ("COMMENT", text.to_string()),
        StandardTag::Copyright(text) => ("COPYRIGHT", text.to_string()),
        StandardTag::TrackNumber(number) => ("TRACKNUMBER", number.to_string()),
        _ => return None,
    };
    Some((name.to_owned(), value))
}
