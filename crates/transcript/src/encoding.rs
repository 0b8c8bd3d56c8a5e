//! The one place where bytes become text.

use encoding_rs::{Encoding, UTF_8};

/// A stray byte in UTF-8 becomes the private-use character at this distance from its value.
const STRAY_OFFSET: u32 = 0x10_fe00;
const ESCAPE: u8 = 0x1b;

/// Bytes that are not text in their encoding.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: not valid {encoding}")]
pub struct DecodeError {
    /// The line of the first bad byte, from 1.
    pub line: usize,
    /// The encoding that was given or detected.
    pub encoding: &'static str,
}

/// Decodes a file's bytes by its byte order mark, else `encoding`, else the detector's guess.
/// Text that is nearly all valid UTF-8 is UTF-8, with U+FFFD for each stray byte.
///
/// # Errors
/// When a byte is not valid in any other encoding that applies.
pub fn decode(bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<String, DecodeError> {
    let (text, _) = decode_with_encoding(bytes, encoding)?;
    Ok(if has_stray_bytes(&text) { text.replace(is_stray_byte, "\u{fffd}") } else { text })
}

/// Like [`decode`], so that the text can be written back: it tells which encoding it was,
/// and gives each stray byte a stand-in that [`to_utf8`] turns into that byte again.
///
/// # Errors
/// As for [`decode`].
pub fn decode_with_encoding(
    bytes: &[u8],
    encoding: Option<&'static Encoding>,
) -> Result<(String, &'static Encoding), DecodeError> {
    let marked = Encoding::for_bom(bytes);
    let encoding = marked.map(|(encoding, _)| encoding).or(encoding);
    // ISO-2022-JP is valid UTF-8 too, and only its escapes tell.
    let is_utf8 = match encoding {
        Some(named) => named == UTF_8 && is_nearly_utf8(bytes, true),
        None => !bytes.contains(&ESCAPE) && is_nearly_utf8(bytes, false),
    };
    if is_utf8 {
        return Ok((with_stand_ins(&bytes[marked.map_or(0, |(_, length)| length)..]), UTF_8));
    }
    let encoding = encoding.unwrap_or_else(|| {
        let mut detector = chardetng::EncodingDetector::new();
        detector.feed(bytes, true);
        detector.guess(None, true)
    });
    let (text, encoding, malformed) = encoding.decode(bytes);
    if malformed {
        let line = text.chars().take_while(|&c| c != '\u{fffd}').filter(|&c| c == '\n').count() + 1;
        return Err(DecodeError { line, encoding: encoding.name() });
    }
    Ok((text.into_owned(), encoding))
}

/// Whether most of the bytes beyond ASCII make valid characters, as few of another encoding's do.
/// Where UTF-8 `is_expected`, a few bad bytes among ASCII pass too.
fn is_nearly_utf8(bytes: &[u8], is_expected: bool) -> bool {
    if str::from_utf8(bytes).is_ok() {
        return true;
    }
    let bad: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    let good = bytes.iter().filter(|byte| !byte.is_ascii()).count() - bad;
    good >= 2 * bad || is_expected && 100 * bad <= bytes.len()
}

fn with_stand_ins(bytes: &[u8]) -> String {
    let stand_in = |&byte: &u8| char::from_u32(STRAY_OFFSET + u32::from(byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        // A character that looks like a stand-in is kept as its bytes, so that it comes back too.
        if has_stray_bytes(chunk.valid()) {
            for character in chunk.valid().chars() {
                match is_stray_byte(character) {
                    true => {
                        text.extend(character.to_string().as_bytes().iter().filter_map(stand_in))
                    }
                    false => text.push(character),
                }
            }
        } else {
            text.push_str(chunk.valid());
        }
        text.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    text
}

/// Whether `character` stands in for a byte that was not valid UTF-8.
pub fn is_stray_byte(character: char) -> bool {
    (STRAY_OFFSET + 0x80..=STRAY_OFFSET + 0xff).contains(&character.into())
}

/// Whether any character of `text` does.
pub fn has_stray_bytes(text: &str) -> bool {
    const FIRST_BYTE: u8 = 0xf4;
    text.as_bytes().contains(&FIRST_BYTE) && text.contains(is_stray_byte)
}

/// The bytes of text from [`decode_with_encoding`] in UTF-8, with its stray bytes as they came.
pub fn to_utf8(text: String) -> Vec<u8> {
    if !has_stray_bytes(&text) {
        return text.into_bytes();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match is_stray_byte(character) {
            true => bytes.push((u32::from(character) - STRAY_OFFSET) as u8),
            false => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stray_bytes_in_utf8_come_back() {
        let bytes = ["it’s \u{10fe80} ".as_bytes(), b"\xe9\xa4", " 駅".as_bytes()].concat();
        let (text, encoding) = decode_with_encoding(&bytes, None).unwrap();
        assert_eq!((to_utf8(text), encoding), (bytes, UTF_8));
        assert_eq!(decode(b"\xe2\x80\x99s caf\xe9", None).unwrap(), "’s caf\u{fffd}");
    }

    #[test]
    fn other_encodings_are_left_to_the_detector() {
        use encoding_rs::{EUC_JP, ISO_2022_JP, SHIFT_JIS, WINDOWS_1252};
        let japanese = "えーと、これは会議の記録です。";
        for (encoding, text) in [
            (SHIFT_JIS, japanese),
            (EUC_JP, japanese),
            (ISO_2022_JP, japanese),
            (WINDOWS_1252, "a café au lait"),
        ] {
            assert_eq!(decode(&encoding.encode(text).0, None).unwrap(), text);
        }
        assert!(decode(&SHIFT_JIS.encode(japanese).0, Some(UTF_8)).is_err());
    }
}
