//! A file's bytes, and how they hold its text.

use std::io::{Read, Write};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use yodomi_transcript::encoding::decode_with_encoding;

use crate::Error;
use crate::error::Fault;

/// The most bytes of a file that is held whole, after decompression.
pub(crate) const LARGEST_FILE: u64 = 1 << 30;

#[derive(Debug)]
pub(crate) struct Storage {
    /// The bytes as they came.
    pub bytes: Vec<u8>,
    pub encoding: &'static Encoding,
    pub is_compressed: bool,
    pub has_byte_order_mark: bool,
}

impl Storage {
    /// The text in `bytes`, which follow `lines_before` lines of the file `name`.
    pub fn decode(
        bytes: Vec<u8>,
        encoding: Option<&'static Encoding>,
        name: &str,
        lines_before: usize,
    ) -> Result<(String, Storage), Error> {
        let is_compressed = is_gzip(&bytes);
        let mut inflated = Vec::new();
        if is_compressed {
            read_rest(MultiGzDecoder::new(&bytes[..]), &mut inflated, name)?;
        }
        let plain = if is_compressed { &inflated } else { &bytes };
        let not_text = || Error::File {
            name: name.to_owned(),
            cause: "not a text file; if it is UTF-16 without a byte order mark, give --encoding"
                .into(),
        };
        let (text, encoding) = match decode_with_encoding(plain, encoding) {
            Ok((text, _)) if text.contains('\0') => return Err(not_text()),
            Ok(decoded) => decoded,
            Err(_) if plain.contains(&0) && Encoding::for_bom(plain).is_none() => {
                return Err(not_text());
            }
            Err(error) => {
                let cause = format!("not valid {}; --encoding names another", error.encoding);
                let line = lines_before + error.line;
                return Err(Error::Line { name: name.to_owned(), line, cause });
            }
        };
        let has_byte_order_mark = Encoding::for_bom(plain).is_some();
        Ok((text, Storage { bytes, encoding, is_compressed, has_byte_order_mark }))
    }

    /// Other text, stored in the same way.
    pub fn encode(&self, text: &str) -> Result<Vec<u8>, Fault> {
        let text = [if self.has_byte_order_mark { "\u{feff}" } else { "" }, text].concat();
        let bytes = if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            let (bytes, encoding, unmappable) = self.encoding.encode(&text);
            if unmappable {
                return Err(Fault::new(format!(
                    "the result cannot be written in {}",
                    encoding.name()
                )));
            }
            bytes.into_owned()
        };
        if !self.is_compressed {
            return Ok(bytes);
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        let compressed = encoder.write_all(&bytes).and_then(|()| encoder.finish());
        compressed.map_err(|error| Fault::new(error.to_string()))
    }
}

pub(crate) fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// Appends all that is left in `reader`, up to the limit.
pub(crate) fn read_rest(reader: impl Read, bytes: &mut Vec<u8>, name: &str) -> Result<(), Error> {
    let read = reader.take(LARGEST_FILE + 1).read_to_end(bytes);
    read.map_err(|source| Error::Read { name: name.to_owned(), source })?;
    if bytes.len() as u64 > LARGEST_FILE {
        let cause = "larger than 1 GiB, which only plain text and JSON lines may be".into();
        return Err(Error::File { name: name.to_owned(), cause });
    }
    Ok(())
}
