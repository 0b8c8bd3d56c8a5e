//! NIST SPHERE headers: the magic, the header's size, then lines of `name -type value`.

use std::fs::File;
use std::io::Read;

use super::pcm::{Encoding, Pcm, PcmData};
use super::shorten::Shorten;
use super::{Decoder, Layout};
use crate::Cause;

const MAX_HEADER_BYTES: u64 = 1 << 16;

pub(super) fn open(file: File) -> Result<Box<dyn Decoder>, Cause> {
    let mut bytes = Vec::new();
    (&file).take(MAX_HEADER_BYTES).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let (header, _) = text.split_once("end_head").ok_or(Cause::CutOff)?;
    let field = |name: &str| {
        header.lines().find_map(|line| {
            let mut words = line.split_whitespace();
            (words.next() == Some(name)).then(|| words.nth(1))?
        })
    };
    let number = |name: &str| Some(field(name)?.parse::<f64>().ok()? as u64);
    let missing = |name: &str| Cause::damaged(format!("its SPHERE header has no {name}"));

    let offset = header.lines().nth(1).and_then(|size| size.trim().parse::<u32>().ok());
    let offset = u64::from(offset.ok_or_else(|| missing("size"))?);
    let sample_rate = number("sample_rate").ok_or_else(|| missing("sample_rate"))?;
    let layout = Layout {
        sample_rate: sample_rate.try_into().unwrap_or(u32::MAX),
        channels: number("channel_count").unwrap_or(1) as usize,
        declared_frames: number("sample_count").filter(|&count| count > 0),
        seekable: true,
    };
    let coding = field("sample_coding").unwrap_or("pcm");
    if coding.contains("embedded-shorten") {
        return Ok(Box::new(Shorten::new(file, offset, layout.checked()?)?));
    }
    let byte_format = field("sample_byte_format").unwrap_or("01");
    let encoding = match coding {
        _ if byte_format.starts_with("shortpack") => None,
        "pcm" => Encoding::signed(number("sample_n_bytes").unwrap_or(2) as usize),
        "ulaw" | "mu-law" => Some(Encoding::MuLaw),
        "alaw" => Some(Encoding::ALaw),
        _ => None,
    };
    let encoding = encoding.ok_or_else(|| {
        Cause::UnsupportedSphere(format!("cannot decode {coding} samples in {byte_format} order"))
    })?;
    let big_endian = byte_format.ends_with("10");
    Ok(Box::new(Pcm::new(file, PcmData { layout, encoding, big_endian, offset })?))
}
