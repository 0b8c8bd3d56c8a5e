//! The whole command on real recordings. It needs the recognisers in the folder that
//! `YODOMI_CACHE` names and the recordings in `YODOMI_SHARED`, and is skipped without them.

use std::path::{Path, PathBuf};

use crate::Folder;

/// A folder with a recording as `a.flac`, and its CTM if it has one.
fn folder(name: &str) -> Option<Folder> {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let shared = std::env::var_os("YODOMI_SHARED").map_or(beside, PathBuf::from);
    let recording = shared.join("speech").join(name);
    let cache = std::env::var_os("YODOMI_CACHE").map(PathBuf::from);
    if !(recording.exists() && cache.is_some_and(|cache| cache.join("whisper-base").exists())) {
        eprintln!("skipped: it needs YODOMI_SHARED, and the recognisers in YODOMI_CACHE");
        return None;
    }
    let folder = Folder::new();
    std::fs::copy(&recording, folder.path("a.flac")).unwrap();
    let _ = std::fs::copy(recording.with_extension("ctm"), folder.path("a.ctm"));
    Some(folder)
}

#[test]
fn an_overlap_in_the_transcript_outlasts_listening() {
    let Some(folder) = folder("ami/trn00.flac") else { return };
    let list = folder.cut("a.flac a.ctm --dry-run");
    assert!(
        list.contains("fragment: d-: another speaker overlaps") && list.contains("\tfiller: uh"),
        "{list}"
    );
}

#[test]
fn an_um_goes_whether_or_not_it_is_written_and_another_transcript_cuts_nothing() {
    let Some(folder) = folder("mfa/acted/mfa_um.flac") else { return };
    folder.write("verbatim.txt", "montreal forced um aligner");
    folder.write("fluent.txt", "montreal forced aligner");
    folder.write("other.txt", "We took the early ferry, um, because the bridge was closed.");

    let [written] = folder.listed("a.flac verbatim.txt")[..] else { panic!("not one cut") };
    for arguments in ["a.flac fluent.txt", "a.flac"] {
        let [heard] = folder.listed(arguments)[..] else { panic!("{arguments}: not one cut") };
        assert!((0..2).all(|edge| (heard[edge] - written[edge]).abs() < 0.15), "{heard:?}");
    }
    folder.assert_refused("a.flac other.txt -o b.wav", "another recording");
}
