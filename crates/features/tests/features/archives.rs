use std::fs;

use yodomi_features::kaldi::{self, ArchiveReader, ArchiveWriter, Location, Script};
use yodomi_features::{CmvnStats, Frames, npy};

use crate::{assert_close, data, first_matrix};

/// The matrix follows the key "glide ".
const OFFSET: usize = 6;

fn location(name: &str, range: &str) -> Location {
    format!("{}:{OFFSET}{range}", data(name).display()).parse().unwrap()
}

#[test]
fn reads_what_kaldi_writes() {
    assert_close(&first_matrix(data("small.txt")), &first_matrix(data("small.ark")), 1e-5);
    assert_eq!(location("small.txt", "").row_count().unwrap(), 68);
    for method in ["quartiles", "two-bytes", "one-byte"] {
        let compressed = location(&format!("small-{method}.ark"), "");
        let expanded = first_matrix(data(&format!("small-{method}-expanded.ark")));
        assert_close(&compressed.read().unwrap(), &expanded, 1e-5);
        assert_eq!(compressed.row_count().unwrap(), 68);
    }
}

#[test]
fn writes_what_kaldi_writes() {
    let frames = first_matrix(data("small.ark"));
    let (mut plain, mut compressed) = (Vec::new(), Vec::new());
    kaldi::write_matrix(&mut plain, &frames).unwrap();
    kaldi::write_compressed(&mut compressed, &frames).unwrap();
    assert_eq!(plain, fs::read(data("small.ark")).unwrap()[OFFSET..]);
    assert_eq!(compressed, fs::read(data("small-quartiles.ark")).unwrap()[OFFSET..]);
}

#[test]
fn normalises_as_kaldi_does() {
    let mut frames = first_matrix(data("small.ark"));
    let mut ours = CmvnStats::of(&frames.slice(0..20, 0..6));
    ours.merge(&CmvnStats::of(&frames.slice(20..68, 0..6)));
    let kaldi = CmvnStats::from_matrix(&location("small-stats.ark", "").read().unwrap()).unwrap();
    assert_eq!(CmvnStats::from_matrix(&ours.to_matrix()).as_ref(), Some(&ours));
    let expected = first_matrix(data("small-normalised.ark"));
    let mut copy = frames.clone();
    ours.normalise(&mut frames);
    kaldi.normalise(&mut copy);
    assert_close(&frames, &expected, 1e-4);
    assert_close(&copy, &expected, 1e-4);
}

#[test]
fn a_location_can_name_a_block() {
    let frames = first_matrix(data("small.ark"));
    let read = |range| location("small.ark", range).read::<f32>();
    assert_eq!(read("[2:4]").unwrap(), frames.slice(2..5, 0..6));
    assert_eq!(read("[60:69,1:2]").unwrap(), frames.slice(60..68, 1..3));
    assert!(read("[60:99]").is_err());
}

#[test]
fn awkward_matrices_survive_a_moved_archive() {
    let matrices = [
        ("empty", Frames::new(0)),
        ("constant", Frames::from_vec(vec![-15.9; 40], 2)),
        ("short", Frames::from_vec(vec![1.0, 2.0, 3.5, -4.0], 2)),
    ];
    let mut bytes = Vec::new();
    let mut archive = ArchiveWriter::new(&mut bytes);
    for (key, frames) in &matrices {
        archive.begin(key).unwrap();
        kaldi::write_compressed(&mut archive, frames).unwrap();
    }
    assert!(archive.begin("two words").is_err());
    let directory = tempfile::tempdir().unwrap();
    let script = archive.into_script(&directory.path().join("gone/a.ark"));
    let as_saved_on_windows = format!("\u{feff}\r\n{}", script.replace('\n', "\r\n"));
    fs::write(directory.path().join("a.scp"), as_saved_on_windows).unwrap();
    fs::write(directory.path().join("a.ark"), bytes).unwrap();
    let script = Script::open(directory.path().join("a.scp")).unwrap();
    for (key, frames) in &matrices {
        assert_close(&script.get(key).unwrap().read().unwrap(), frames, 1e-3);
    }
}

#[test]
fn bad_archives_and_scripts_get_their_cause() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let archive_error = |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        ArchiveReader::open(&file).unwrap().last().unwrap().unwrap_err().to_string()
    };
    for name in ["small.ark", "small.txt", "small-quartiles.ark"] {
        assert!(archive_error(&fs::read(data(name)).unwrap()[..99]).contains("ends before"));
    }
    assert!(archive_error(b"a \0BFM \x04\xff\xff\xff\x7f\x04\xff\xff\xff\x7f").contains("ends"));
    assert!(archive_error(b"a \0B\x04\x01\0\0\0\x04\x07\0\0\0").contains("integers"));
    assert!(archive_error(b"a [ 1 2\r3 ]").contains("row 2 has 1 values"));
    assert!(archive_error(b"a [ nan ]").contains("not a finite number"));

    let script_error = |text: &str| {
        fs::write(&file, text).unwrap();
        Script::open(&file).unwrap_err().to_string()
    };
    assert!(script_error("a x.ark:1\r\n\ra x.ark:9").contains(":3: \"a\" appears twice"));
    assert!(script_error("a gunzip -c x.gz |").contains("is a command"));
}

#[test]
fn npy_has_an_aligned_header_then_the_values() {
    let mut bytes = Vec::new();
    npy::write(&mut bytes, &Frames::from_vec(vec![1.0, 2.0], 1)).unwrap();
    let header = b"\x93NUMPY\x01\0v\0{'descr': '<f4', 'fortran_order': False, 'shape': (2, 1), }";
    assert!(bytes.starts_with(header));
    assert_eq!(bytes[127..], *b"\n\0\0\x80\x3f\0\0\0\x40");
}
