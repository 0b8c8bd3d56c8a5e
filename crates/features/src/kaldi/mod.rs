//! Kaldi's archives (`.ark`) of matrices, and the script files (`.scp`) that index them.
//!
//! An archive is a sequence of entries, each a key, a space and a matrix. A script file gives each
//! key's location as `path:offset`, the offset being that of the matrix.

mod archive;
mod compressed;
mod matrix;
mod script;

pub use archive::{ArchiveReader, ArchiveWriter};
pub use compressed::write_compressed;
pub use matrix::{Element, write_header, write_matrix, write_values};
pub(crate) use script::read_text;
pub use script::{Location, Script};
