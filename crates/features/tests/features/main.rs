//! Tests against the values in `tests/data`, which `make_data.py` had Kaldi compute.

mod archives;
mod extraction;

use std::path::{Path, PathBuf};

use yodomi_features::Frames;
use yodomi_features::kaldi::ArchiveReader;

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

fn first_matrix(path: impl AsRef<Path>) -> Frames {
    ArchiveReader::open(path).unwrap().next().unwrap().unwrap().1
}

#[track_caller]
fn assert_close(ours: &Frames, theirs: &Frames, tolerance: f32) {
    assert_eq!((ours.len(), ours.columns()), (theirs.len(), theirs.columns()));
    for (index, (a, b)) in ours.as_slice().iter().zip(theirs.as_slice()).enumerate() {
        let (row, column) = (index / ours.columns(), index % ours.columns());
        assert!((a - b).abs() <= tolerance, "row {row}, column {column}: {a} against {b}");
    }
}
