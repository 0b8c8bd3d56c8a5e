//! The one place where bytes become text.

use encoding_rs::Encoding;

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
///
/// # Errors
/// When a byte is not valid in that encoding.
pub fn decode(bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<String, DecodeError> {
    Ok(decode_with_encoding(bytes, encoding)?.0)
}

/// Like [`decode`], and tells which encoding it was, so that the text can be written back.
///
/// # Errors
/// When a byte is not valid in that encoding.
pub fn decode_with_encoding(
    bytes: &[u8],
    encoding: Option<&'static Encoding>,
) -> Result<(String, &'static Encoding), DecodeError> {
    // The detector answers UTF-8 for these too, but takes far longer than the rest of reading.
    let encoding = encoding.or(str::from_utf8(bytes).is_ok().then_some(encoding_rs::UTF_8));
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
