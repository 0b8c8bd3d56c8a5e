//! Telling a recording from other files without decoding it, so that nothing is written over one.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Formats that have no signature, or none that `infer` knows.
const EXTENSIONS: [&str; 24] = [
    "aac", "ac3", "alaw", "au", "caf", "dts", "eac3", "m2ts", "mka", "mov", "mp2", "mp3", "mp4",
    "mts", "mxf", "pcm", "raw", "sph", "ts", "tta", "ulaw", "w64", "wav", "wv",
];
const HEAD_BYTES: u64 = 1 << 12;

/// Whether `path` is a file that holds sound or video, in any format.
pub fn is_recording(path: &Path) -> bool {
    let mut head = Vec::new();
    let mut read = || File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head);
    if !path.is_file() || read().is_err() {
        return false;
    }
    // A text can begin with a signature such as "ID3", or have been given such a name.
    let is_binary = head.iter().any(|&byte| byte < b'\t' || byte == 0xff);
    let extension = path.extension().unwrap_or_default();
    let has_signature =
        infer::is_audio(&head) || infer::is_video(&head) || head.get(8..12) == Some(b"WAVE");
    let has_name = EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
    head.starts_with(b"NIST_1A") || is_binary && (has_signature || has_name)
}
