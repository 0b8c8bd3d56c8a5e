//! The source phrases of a Moses phrase table. A sentence seldom ends inside one.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use serde::{Deserialize, Serialize};
use yodomi_model::hash::{checksum, extend};
use yodomi_transcript::normal_form;

use crate::{Error, Lexicon};

/// The most words in a phrase, as in Moses.
const LONGEST: usize = 7;
const LONGEST_LINE: usize = 1 << 27;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The sorted hashes of the phrases of two words or more.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub struct Phrases(Vec<u64>);

impl Phrases {
    /// Reads lines of `source ||| target ||| …`, gzipped or not, and keeps the phrases that have
    /// only words of the lexicon.
    ///
    /// # Errors
    /// When the file cannot be read, a line is not of that form, or no phrase is kept.
    pub fn read(path: &Path, lexicon: &Lexicon) -> Result<Self, Error> {
        let is_known = |word: &str| lexicon.vocabulary.id(word) != yodomi_ngram::UNKNOWN;
        let phrases = File::open(path).and_then(|file| Self::parse(BufReader::new(file), is_known));
        phrases.map_err(|cause| Error::File { path: path.into(), cause: cause.to_string() })
    }

    /// Tables run to gigabytes, so this holds one line at a time.
    fn parse(mut bytes: impl BufRead, is_known: impl Fn(&str) -> bool) -> io::Result<Self> {
        let is_gzipped = bytes.fill_buf()?.starts_with(&GZIP_MAGIC);
        let bytes: Box<dyn Read> =
            if is_gzipped { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let (mut text, mut keys, mut line) = (BufReader::new(text), Vec::new(), String::new());
        for number in 1_u64.. {
            let fail =
                |cause: &dyn std::fmt::Display| io::Error::other(format!("line {number}: {cause}"));
            line.clear();
            match (&mut text)
                .take(LONGEST_LINE as u64)
                .read_line(&mut line)
                .map_err(|cause| fail(&cause))?
            {
                0 => break,
                LONGEST_LINE => return Err(fail(&"it is longer than 128 MiB")),
                _ => {}
            }
            for row in line.split('\r').filter(|row| !row.trim().is_empty()) {
                let (source, _) =
                    row.split_once("|||").ok_or_else(|| fail(&"expected source ||| target"))?;
                // Moses's tokeniser writes "don't" as "don &apos;t".
                let source = normal_form(source).replace("&apos;", "'").replace(" '", "'");
                let words: Vec<&str> = source.split_whitespace().collect();
                if (2..=LONGEST).contains(&words.len()) && words.iter().all(|word| is_known(word)) {
                    let key = words.iter().map(|word| checksum(word.as_bytes())).fold(0, extend);
                    keys.extend((keys.last() != Some(&key)).then_some(key));
                }
            }
        }
        if keys.is_empty() {
            return Err(io::Error::other(
                "none of its source phrases is two or more words of the training data",
            ));
        }
        keys.sort_unstable();
        keys.dedup();
        Ok(Self(keys))
    }

    /// For each word, the length of the longest phrase that holds it and the next; 0 if none does.
    pub(super) fn across(&self, words: &[u32]) -> Vec<u32> {
        let mut lengths = vec![0; words.len()];
        for first in 0..words.len() {
            let mut key = 0;
            for (last, &word) in words.iter().enumerate().skip(first).take(LONGEST) {
                key = extend(key, word);
                if last > first && self.0.binary_search(&key).is_ok() {
                    lengths[first..last].iter_mut().for_each(|length| {
                        *length = (last + 1 - first).max(*length as usize) as u32
                    });
                }
            }
        }
        lengths
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_without_end_is_refused() {
        let error = Phrases::parse(BufReader::new(io::repeat(b'a')), |_| true).err().unwrap();
        assert_eq!(error.to_string(), "line 1: it is longer than 128 MiB");
    }

    #[test]
    fn a_table_gives_the_same_phrases_however_it_was_saved() {
        let table = "I don &apos;t know ||| no sé ||| 0.5\nknow ||| sé\n\nknow . it ||| sé . lo\nit is ||| es\n";
        let words = "i don't know it is"
            .split(' ')
            .map(|word| checksum(word.as_bytes()))
            .collect::<Vec<_>>();
        let mut gzipped = Vec::new();
        flate2::read::GzEncoder::new(table.as_bytes(), Default::default())
            .read_to_end(&mut gzipped)
            .unwrap();
        let wide: Vec<u8> =
            format!("\u{feff}{table}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let [crlf, cr] =
            ["\r\n", "\r"].map(|end| format!("\u{feff}{}", table.replace('\n', end)).into_bytes());
        for bytes in [table.into(), gzipped, wide, crlf, cr] {
            assert_eq!(
                Phrases::parse(&bytes[..], |word| word != ".").unwrap().across(&words),
                [3, 3, 0, 2, 0]
            );
        }
        let error = Phrases::parse(&b"a b ||| c\nd e\n"[..], |_| true).err().unwrap();
        assert_eq!(error.to_string(), "line 2: expected source ||| target");
    }
}
