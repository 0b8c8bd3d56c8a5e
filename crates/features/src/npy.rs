//! NumPy's `.npy` format, version 1.

use std::io::{self, Write};

use crate::Frames;
use crate::kaldi::write_values;

/// Writes the header of a `float32` matrix. Its rows follow, through [`write_values`].
///
/// # Errors
/// If `out` fails.
pub fn write_header(out: &mut dyn Write, rows: usize, columns: usize) -> io::Result<()> {
    // Two 20-digit sizes fit, and the values start at a multiple of 64 bytes.
    const DESCRIPTION_LEN: u16 = 118;
    let description =
        format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
    out.write_all(b"\x93NUMPY\x01\x00")?;
    out.write_all(&DESCRIPTION_LEN.to_le_bytes())?;
    writeln!(out, "{description:width$}", width = usize::from(DESCRIPTION_LEN) - 1)
}

/// Writes a whole matrix.
///
/// # Errors
/// If `out` fails.
pub fn write(out: &mut dyn Write, frames: &Frames) -> io::Result<()> {
    write_header(out, frames.len(), frames.columns())?;
    write_values(out, frames.as_slice())
}
