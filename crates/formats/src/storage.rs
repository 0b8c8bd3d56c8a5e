//! A file's bytes, and how they hold its text.

use std::io::Write;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use flate2::{Compression, write::GzEncoder};
use yodomi_transcript::encoding::{decode_with_encoding, to_utf8};

use crate::error::Fault;
use crate::{Error, foreign};

#[derive(Debug)]
pub(crate) struct Storage {
    /// The bytes as they came, decompressed.
    pub bytes: Vec<u8>,
    pub encoding: &'static Encoding,
    pub is_compressed: bool,
    /// The bytes as they were compressed, if those are known.
    pub compressed: Option<Vec<u8>>,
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
        let plain = &bytes[..];
        let not_text = || {
            let other = "not a text file. A recording needs --audio or --listen, and UTF-16 without a \
                         byte order mark needs --encoding";
            let cause = foreign::by_name(name).or_else(|| foreign::by_content(plain));
            Error::File { name: name.to_owned(), cause: cause.unwrap_or(other.into()) }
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
        Ok((
            text,
            Storage {
                bytes,
                encoding,
                is_compressed: false,
                compressed: None,
                has_byte_order_mark,
            },
        ))
    }

    /// Its own text, stored as it came.
    pub fn unchanged(&self) -> Result<Vec<u8>, Fault> {
        let known = self.compressed.clone().filter(|_| self.is_compressed);
        known.map_or_else(|| self.compress(self.bytes.clone()), Ok)
    }

    /// Other text, stored in the same way.
    pub fn encode(&self, text: &str) -> Result<Vec<u8>, Fault> {
        self.compress(self.plain_bytes(text)?)
    }

    /// Other text in the same encoding.
    pub fn plain_bytes(&self, text: &str) -> Result<Vec<u8>, Fault> {
        let text = [if self.has_byte_order_mark { "\u{feff}" } else { "" }, text].concat();
        Ok(if self.encoding == UTF_8 {
            to_utf8(text)
        } else if self.encoding == UTF_16LE {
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
        })
    }

    fn compress(&self, bytes: Vec<u8>) -> Result<Vec<u8>, Fault> {
        if !self.is_compressed {
            return Ok(bytes);
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        let compressed = encoder.write_all(&bytes).and_then(|()| encoder.finish());
        compressed.map_err(|error| Fault::new(error.to_string()))
    }
}
