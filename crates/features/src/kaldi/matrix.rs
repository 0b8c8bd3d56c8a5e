//! One matrix, in binary or as text.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::str::FromStr;

use super::compressed::{self, Precision};
use crate::Matrix;
use crate::error::invalid;

pub(super) const BINARY_MARK: &[u8; 2] = b"\0B";
/// A header's sizes are believed only this far before the values have been seen.
const MAX_RESERVED_BYTES: usize = 1 << 24;

/// The number types of a Kaldi matrix: `f32` and `f64`.
pub trait Element: bytemuck::Pod + FromStr + From<f32> + Into<f64> {
    /// What marks a binary matrix of this type.
    const TOKEN: &[u8; 3];
    /// Rounds to this type.
    fn from_f64(value: f64) -> Self;
}

impl Element for f32 {
    const TOKEN: &[u8; 3] = b"FM ";
    fn from_f64(value: f64) -> Self {
        value as Self
    }
}

impl Element for f64 {
    const TOKEN: &[u8; 3] = b"DM ";
    fn from_f64(value: f64) -> Self {
        value
    }
}

/// How a matrix is stored, and its (rows, columns).
pub(super) enum Header {
    Text,
    Single(usize, usize),
    Double(usize, usize),
    Compressed(compressed::Header),
}

impl Header {
    /// Refuses large sizes that the rest of the file cannot hold, before anything relies on them.
    pub fn read(reader: &mut BufReader<File>) -> io::Result<Self> {
        let header = Self::parse(reader)?;
        let (rows, columns, width) = match header {
            Self::Text => return Ok(header),
            Self::Single(rows, columns) => (rows, columns, 4),
            Self::Double(rows, columns) => (rows, columns, 8),
            Self::Compressed(compressed::Header { rows, columns, .. }) => (rows, columns, 1),
        };
        let least_bytes = rows.saturating_mul(columns.max(1)).saturating_mul(width);
        if least_bytes > MAX_RESERVED_BYTES {
            let file = reader.get_ref().metadata()?;
            if file.is_file()
                && least_bytes as u64 > file.len().saturating_sub(reader.stream_position()?)
            {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        Ok(header)
    }

    fn parse(reader: &mut impl BufRead) -> io::Result<Self> {
        if reader.fill_buf()?.first() != Some(&0) {
            return Ok(Self::Text);
        }
        let mut token = Vec::new();
        reader.take(6).read_until(b' ', &mut token)?;
        let mut compressed = |kind| compressed::Header::read(reader, kind).map(Self::Compressed);
        match token.strip_prefix(BINARY_MARK).unwrap_or_default() {
            b"CM " => compressed(Precision::Quartiles),
            b"CM2 " => compressed(Precision::TwoBytes),
            b"CM3 " => compressed(Precision::OneByte),
            b"FM " => Ok(Self::Single(read_tagged_size(reader)?, read_tagged_size(reader)?)),
            b"DM " => Ok(Self::Double(read_tagged_size(reader)?, read_tagged_size(reader)?)),
            b"FV " => Ok(Self::Single(1, read_tagged_size(reader)?)),
            b"DV " => Ok(Self::Double(1, read_tagged_size(reader)?)),
            [4, ..] => Err(invalid("it holds integers, such as an alignment, not a matrix")),
            _ => Err(invalid("there is no matrix here")),
        }
    }

    pub fn rows(&self) -> Option<usize> {
        match self {
            Self::Text => None,
            Self::Single(rows, _) | Self::Double(rows, _) => Some(*rows),
            Self::Compressed(header) => Some(header.rows),
        }
    }
}

/// Reads a matrix of any kind, or a vector as a matrix of one row.
pub(super) fn read_matrix<T: Element>(reader: &mut BufReader<File>) -> io::Result<Matrix<T>> {
    let (values, columns): (Vec<T>, _) = match Header::read(reader)? {
        Header::Text => read_text(reader)?,
        Header::Single(rows, columns) => {
            (read_values(reader, rows, columns, |x| f32::from_le_bytes(x).into())?, columns)
        }
        Header::Double(rows, columns) => {
            (read_values(reader, rows, columns, |x| T::from_f64(f64::from_le_bytes(x)))?, columns)
        }
        Header::Compressed(header) => (header.read_values(reader)?, header.columns),
    };
    if !values.iter().fold(true, |finite, &value| finite & value.into().is_finite()) {
        return Err(invalid("the matrix holds a value that is not a finite number"));
    }
    Ok(Matrix::from_vec(values, columns))
}

pub(super) fn read_values<T, const BYTES: usize>(
    reader: &mut impl Read,
    rows: usize,
    columns: usize,
    decode: impl Fn([u8; BYTES]) -> T,
) -> io::Result<Vec<T>> {
    let len = rows.saturating_mul(columns).saturating_mul(BYTES);
    let mut bytes = Vec::with_capacity(len.min(MAX_RESERVED_BYTES));
    if reader.take(len as u64).read_to_end(&mut bytes)? < len {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(bytes.as_chunks().0.iter().map(|&value| decode(value)).collect())
}

pub(super) fn read_word(reader: &mut impl Read) -> io::Result<[u8; 4]> {
    let mut bytes = [0; 4];
    reader.read_exact(&mut bytes).map(|()| bytes)
}

pub(super) fn read_size(reader: &mut impl Read) -> io::Result<usize> {
    let size = i32::from_le_bytes(read_word(reader)?);
    size.try_into().map_err(|_| invalid(format!("the matrix has a size of {size}")))
}

/// Outside compressed matrices, an integer is preceded by its width.
fn read_tagged_size(reader: &mut impl Read) -> io::Result<usize> {
    reader.read_exact(&mut [0])?;
    read_size(reader)
}

/// Rows of numbers, one to a line, between brackets.
fn read_text<T: Element>(reader: &mut impl BufRead) -> io::Result<(Vec<T>, usize)> {
    let mut text = Vec::new();
    reader.take(64).read_until(b'[', &mut text)?;
    match text.trim_ascii() {
        b"[" => text.clear(),
        [] => return Err(io::ErrorKind::UnexpectedEof.into()),
        _ => return Err(invalid("there is no matrix here")),
    }
    reader.read_until(b']', &mut text)?;
    let text = text.strip_suffix(b"]").ok_or(io::ErrorKind::UnexpectedEof)?;
    let (mut values, mut columns) = (Vec::new(), 0);
    for line in
        String::from_utf8_lossy(text).split(['\n', '\r']).filter(|line| !line.trim().is_empty())
    {
        let start = values.len();
        for word in line.split_whitespace() {
            values.push(word.parse().map_err(|_| invalid(format!("{word:?} is not a number")))?);
        }
        if start == 0 {
            columns = values.len();
        } else if values.len() - start != columns {
            let (row, len) = (start / columns + 1, values.len() - start);
            return Err(invalid(format!("row {row} has {len} values, not {columns}")));
        }
    }
    Ok((values, columns))
}

pub(super) fn size_bytes(size: usize) -> io::Result<[u8; 4]> {
    let size = i32::try_from(size).map_err(|_| invalid("too many rows for a Kaldi matrix"))?;
    Ok(size.to_le_bytes())
}

/// Writes the header of a binary matrix. Its rows follow, through [`write_values`].
///
/// # Errors
/// If `out` fails, or a size needs more than 31 bits.
pub fn write_header<T: Element>(
    out: &mut dyn Write,
    rows: usize,
    columns: usize,
) -> io::Result<()> {
    // Kaldi accepts an empty matrix only as 0 × 0.
    let columns = if rows == 0 { 0 } else { columns };
    let sizes = [&[4][..], &size_bytes(rows)?, &[4], &size_bytes(columns)?].concat();
    out.write_all(&[&BINARY_MARK[..], T::TOKEN, &sizes].concat())
}

/// Writes bare little-endian values.
///
/// # Errors
/// If `out` fails.
pub fn write_values<T: Element>(out: &mut dyn Write, values: &[T]) -> io::Result<()> {
    let bytes: &[u8] = bytemuck::cast_slice(values);
    if cfg!(target_endian = "little") {
        return out.write_all(bytes);
    }
    let reversed = bytes.chunks(size_of::<T>()).flat_map(|value| value.iter().rev().copied());
    out.write_all(&reversed.collect::<Vec<_>>())
}

/// Writes a whole binary matrix.
///
/// # Errors
/// As for [`write_header`].
pub fn write_matrix<T: Element>(out: &mut dyn Write, matrix: &Matrix<T>) -> io::Result<()> {
    write_header::<T>(out, matrix.len(), matrix.columns())?;
    write_values(out, matrix.as_slice())
}
