//! Kaldi's lossy compressed matrices.

use std::io::{self, Read, Write};

use super::matrix::{self, BINARY_MARK, Element, read_size, read_values, read_word, size_bytes};
use crate::Frames;

/// The bytes that stand for a column's minimum, lower quartile, upper quartile and maximum.
const KNOTS: [f32; 4] = [0.0, 64.0, 192.0, 255.0];
/// Fewer rows do not repay the eight bytes of a column's quartiles.
const MIN_ROWS_FOR_QUARTILES: usize = 9;

#[derive(Clone, Copy)]
pub(super) enum Precision {
    /// `CM`: each column's quartiles, then one byte per value, column after column.
    Quartiles,
    /// `CM2`: even steps over the matrix's range, row after row.
    TwoBytes,
    /// `CM3`: likewise.
    OneByte,
}

pub(super) struct Header {
    precision: Precision,
    min: f32,
    range: f32,
    pub rows: usize,
    pub columns: usize,
}

impl Header {
    pub fn read(reader: &mut impl Read, precision: Precision) -> io::Result<Self> {
        let min = f32::from_le_bytes(read_word(reader)?);
        let range = f32::from_le_bytes(read_word(reader)?);
        Ok(Self { precision, min, range, rows: read_size(reader)?, columns: read_size(reader)? })
    }

    fn value_of(&self, code: u16) -> f32 {
        self.min + self.range * (1.0 / 65_535.0) * f32::from(code)
    }

    fn code_of(&self, value: f32) -> u16 {
        ((value - self.min) / self.range * 65_535.0 + 0.499) as u16
    }

    pub fn read_values<T: Element>(&self, reader: &mut impl Read) -> io::Result<Vec<T>> {
        let (rows, columns) = (self.rows, self.columns);
        let from_two_bytes = |bytes| self.value_of(u16::from_le_bytes(bytes));
        match self.precision {
            Precision::TwoBytes => read_values(reader, rows, columns, |x| from_two_bytes(x).into()),
            Precision::OneByte => read_values(reader, rows, columns, |[byte]| {
                (self.min + self.range / 255.0 * f32::from(byte)).into()
            }),
            Precision::Quartiles => {
                let quartiles = read_values(reader, columns, 4, from_two_bytes)?;
                let bytes = read_values(reader, columns, rows, |[byte]| byte)?;
                let mut values = vec![T::from(0.0); bytes.len()];
                let by_column = bytes.chunks(rows.max(1)).zip(quartiles.as_chunks().0);
                for (column, (bytes, quartiles)) in by_column.enumerate() {
                    let curve = Polyline::new(&KNOTS, quartiles);
                    let table: [f32; 256] = std::array::from_fn(|byte| curve.at(byte as f32));
                    for (row, &byte) in values.chunks_exact_mut(columns).zip(bytes) {
                        row[column] = table[usize::from(byte)].into();
                    }
                }
                Ok(values)
            }
        }
    }

    /// The codes of a column's four knots, strictly rising. Reorders `column`.
    fn quartile_codes(&self, column: &mut [f32]) -> [u16; 4] {
        let quarter = column.len() / 4;
        let mut lowest_free = 0;
        std::array::from_fn(|knot| {
            let rank = [0, quarter, 3 * quarter, column.len() - 1][knot];
            let value = *column.select_nth_unstable_by(rank, f32::total_cmp).1;
            let code = self.code_of(value).clamp(lowest_free, u16::MAX - 3 + knot as u16);
            lowest_free = code.saturating_add(1);
            code
        })
    }
}

/// Three straight lines through four points.
struct Polyline<'a> {
    x: &'a [f32; 4],
    y: &'a [f32; 4],
    slopes: [f32; 3],
}

impl<'a> Polyline<'a> {
    fn new(x: &'a [f32; 4], y: &'a [f32; 4]) -> Self {
        Self { x, y, slopes: std::array::from_fn(|i| (y[i + 1] - y[i]) / (x[i + 1] - x[i])) }
    }

    fn at(&self, x: f32) -> f32 {
        let line = |i: usize| self.y[i] + self.slopes[i] * (x - self.x[i]);
        match x {
            _ if x <= self.x[1] => line(0),
            _ if x <= self.x[2] => line(1),
            _ => line(2),
        }
    }
}

/// Writes a matrix as Kaldi's `copy-feats --compress=true` does, in about a byte per value.
///
/// # Errors
/// If `out` fails, or a size needs more than 31 bits.
pub fn write_compressed(out: &mut dyn Write, frames: &Frames) -> io::Result<()> {
    if frames.is_empty() {
        return matrix::write_matrix(out, frames);
    }
    let (rows, columns, values) = (frames.len(), frames.columns(), frames.as_slice());
    let min = values.iter().copied().fold(f32::INFINITY, f32::min);
    let max = values.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let range = if max > min { max - min } else { 1.0 + min.abs() };
    let (precision, token) = match rows {
        MIN_ROWS_FOR_QUARTILES.. => (Precision::Quartiles, &b"CM "[..]),
        _ => (Precision::TwoBytes, &b"CM2 "[..]),
    };
    let header = Header { precision, min, range, rows, columns };
    let fields = [min.to_le_bytes(), range.to_le_bytes(), size_bytes(rows)?, size_bytes(columns)?];
    out.write_all(&[BINARY_MARK, token, fields.as_flattened()].concat())?;
    if rows < MIN_ROWS_FOR_QUARTILES {
        return values.iter().try_for_each(|&x| out.write_all(&header.code_of(x).to_le_bytes()));
    }
    let mut bytes = Vec::with_capacity(values.len());
    for column in 0..columns {
        let values: Vec<f32> = frames.rows().map(|row| row[column]).collect();
        let codes = header.quartile_codes(&mut values.clone());
        out.write_all(codes.map(u16::to_le_bytes).as_flattened())?;
        let quartiles = codes.map(|code| header.value_of(code));
        let curve = Polyline::new(&quartiles, &KNOTS);
        bytes.extend(values.iter().map(|&value| (curve.at(value) + 0.5) as u8));
    }
    out.write_all(&bytes)
}
