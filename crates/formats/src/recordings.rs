//! Finding where one recording ends and the next begins, in a file that lists many line by line.

use memchr::memmem;

use crate::Format;
use crate::read::MANIFEST_KEY;

/// Where the last recording of these lines begins, if another comes before it.
pub(crate) fn start_of_last(format: Format, bytes: &[u8]) -> Option<usize> {
    let (mut start, mut last) = (bytes.len(), None);
    for line in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')).rev() {
        if let Some(name) = name_in(format, line)
            && name != *last.get_or_insert(name)
        {
            // A carriage return stays with its line feed.
            return Some(start + usize::from(line.ends_with(b"\r") && bytes[start] == b'\n'));
        }
        start -= line.len();
    }
    None
}

/// Whatever names a line's recording. A comment has nothing.
fn name_in(format: Format, line: &[u8]) -> Option<&[u8]> {
    let member = |key: &str| {
        line[memmem::find(line, key.as_bytes())?..].split(|byte| b",}".contains(byte)).next()
    };
    let name = match format {
        Format::Lhotse => member("\"recording_id\""),
        Format::Json => member(MANIFEST_KEY),
        _ => line.trim_ascii().split(u8::is_ascii_whitespace).next(),
    };
    name.filter(|name| !name.is_empty() && !name.starts_with(b";;"))
}

#[cfg(test)]
mod tests {
    use crate::{Document, Parts, ReadOptions};

    #[test]
    fn a_long_table_comes_in_parts_of_whole_recordings() {
        let word = "so".repeat(300);
        let ctm = |n: usize| format!("r{} A {}.0 1.0 {word}\r\n;; note\r\n", n / 700, n % 700);
        let lhotse = |n: usize| {
            format!(r#"{{"id": "{n}", "recording_id": "r{}", "text": "{word}"}}"#, n / 2500) + "\n"
        };
        let options = ReadOptions::default();
        for (name, line) in [("a.ctm", &ctm as &dyn Fn(usize) -> String), ("a.jsonl", &lhotse)] {
            let text: String = (0..6000).map(line).collect();
            let parts: Vec<_> = Parts::new(text.as_bytes(), name, &options).flatten().collect();
            assert!(parts.len() > 1, "{name}");
            let whole = Document::from_bytes(text.as_bytes(), name, &options).unwrap();
            assert!(parts.iter().flat_map(Document::utterances).eq(whole.utterances()), "{name}");
            for [one, next] in parts.array_windows() {
                let last = one.utterances().last().unwrap();
                assert_ne!(last.recording, next.utterances()[0].recording);
            }
        }
    }
}
