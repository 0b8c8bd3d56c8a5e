//! The encoder delay of an MP4 file, which Symphonia parses but does not report.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

/// Files have a few dozen boxes in the places where we look.
const MAX_BOXES: usize = 4_096;

/// The ticks of track `track_id` that precede time zero; `None` if the file does not say.
pub(super) fn delay_ticks(file: &File, track_id: u32) -> Option<u64> {
    let movie = find(file, 0..file.metadata().ok()?.len(), &[b"moov"])?;
    edit_list_delay(file, movie.clone(), track_id).or_else(|| itunes_delay(file, movie))
}

/// Where the first edit that is not empty starts in the media.
fn edit_list_delay(file: &File, movie: Range<u64>, track_id: u32) -> Option<u64> {
    let track = children(file, movie, b"trak").find(|track| {
        let header = find(file, track.clone(), &[b"tkhd"]).and_then(|body| read(file, body));
        header.is_some_and(|header| {
            number(&header, 4 + 2 * field_width(&header), 4) == Some(track_id.into())
        })
    })?;
    let list = read(file, find(file, track, &[b"edts", b"elst"])?)?;
    let width = field_width(&list);
    let empty_edit = u64::MAX >> (64 - 8 * width);
    let entries = list.get(8..)?.chunks_exact(2 * width + 4);
    entries.filter_map(|entry| number(entry, width, width)).find(|&start| start != empty_edit)
}

/// Apple's encoders write the delay as the second hexadecimal field of an `iTunSMPB` tag.
fn itunes_delay(file: &File, movie: Range<u64>) -> Option<u64> {
    let meta = find(file, movie, &[b"udta", b"meta"])?;
    let tags = find(file, meta.start + 4..meta.end, &[b"ilst"])?;
    children(file, tags, b"----").find_map(|tag| {
        read(file, find(file, tag.clone(), &[b"name"])?).filter(|it| it.ends_with(b"iTunSMPB"))?;
        let value = read(file, find(file, tag, &[b"data"])?)?;
        let delay = str::from_utf8(value.get(8..)?).ok()?.split_whitespace().nth(1)?;
        u64::from_str_radix(delay, 16).ok()
    })
}

/// Version 1 of a box has 64-bit times.
fn field_width(body: &[u8]) -> usize {
    if body.first() == Some(&1) { 8 } else { 4 }
}

fn find(file: &File, within: Range<u64>, path: &[&[u8; 4]]) -> Option<Range<u64>> {
    path.iter().try_fold(within, |parent, name| children(file, parent, name).next())
}

/// The bodies of the boxes called `name` that lie directly in `parent`.
fn children(file: &File, parent: Range<u64>, name: &[u8; 4]) -> impl Iterator<Item = Range<u64>> {
    let mut position = parent.start;
    let next_box = move || {
        let header = read(file, position..parent.end.min(position.checked_add(16)?))?;
        let (header_len, size) = match number(&header, 0, 4)? {
            0 => (8, parent.end - position),
            1 => (16, number(&header, 8, 8)?),
            size => (8, size),
        };
        let body = position + header_len..position.checked_add(size)?;
        position = body.end;
        Some((header.get(4..8)? == name).then_some(body))
    };
    std::iter::from_fn(next_box).take(MAX_BOXES).flatten()
}

/// The first bytes of `range`: all that we need of any box.
fn read(mut file: &File, range: Range<u64>) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(range.start)).ok()?;
    file.take(range.end.checked_sub(range.start)?.min(256)).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn number(bytes: &[u8], offset: usize, len: usize) -> Option<u64> {
    Some(bytes.get(offset..offset + len)?.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}
