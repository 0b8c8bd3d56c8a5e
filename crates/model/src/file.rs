//! The model file: safetensors, with everything but the arrays in one JSON entry of its header.
//!
//! A system is made of named *parts*. Each stores its settings under its name and its arrays
//! under `name/…`, so that a fused system holds its parts just as their own files would.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use half::f16;
use half::slice::HalfFloatSliceExt;
use half::vec::HalfFloatVecExt;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use yodomi_ops::{Matrix, ShapeError};

/// The version of the model and checkpoint files that this release writes.
pub const FORMAT_VERSION: u64 = 1;
/// The name of the model in a training directory.
pub const FILE_NAME: &str = "model.safetensors";
const HEADER_KEY: &str = "yodomi";

/// The model that a path names: the file itself, or the one in a training directory.
pub fn model_path(path: &Path) -> PathBuf {
    if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() }
}

/// Why a model cannot be read or written. Callers add the file's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The container is broken.
    #[error("not a model file, or cut off ({0})")]
    Container(String),
    /// It is some other program's safetensors file.
    #[error("a safetensors file, but not a Yodomi model")]
    Foreign,
    /// It was written by another release.
    #[error(
        "its format is version {0}, and this release reads version {FORMAT_VERSION}; upgrade Yodomi"
    )]
    Version(Value),
    /// It holds a checkpoint, or a system that this release lacks.
    #[error("it holds a \"{0}\", which this release cannot label with")]
    System(String),
    /// It finds nothing by itself.
    #[error("\"{0}\" is only a part of a system; name it under [parts] and train a fusion")]
    OnlyAPart(String),
    /// It is for live speech.
    #[error("it is a streaming model, for `stream` and `clean --punctuate`")]
    OnlyStreams,
    /// Something is missing from it or makes no sense.
    #[error("the model is damaged: {0}")]
    Damaged(String),
}

impl From<ShapeError> for Error {
    fn from(error: ShapeError) -> Self {
        Error::Damaged(error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Error::Damaged(error.to_string())
    }
}

impl From<safetensors::SafeTensorError> for Error {
    fn from(error: safetensors::SafeTensorError) -> Self {
        Error::Container(error.to_string())
    }
}

/// What a user should know before using a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Card {
    /// What it is for.
    pub description: String,
    /// What it was trained on.
    pub data: String,
    /// The terms of that data.
    pub licence: String,
    /// Its scores, by what was measured.
    pub scores: BTreeMap<String, f64>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Header {
    format: u64,
    system: String,
    card: Card,
    parts: BTreeMap<String, Value>,
    /// Of the arrays. It is optional in format 1.
    crc32: Option<u32>,
}

/// The number type of stored weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Storage {
    /// Exact, for checkpoints.
    F32,
    /// Half the size, for models.
    #[default]
    F16,
    /// A quarter of the size: the very integers that int8 inference makes, and a scale for each column.
    Int8,
}

/// A type that arrays can hold.
pub trait Element: bytemuck::Pod {
    /// Its name in the file.
    const DTYPE: Dtype;
}

macro_rules! elements {
    ($($type:ty => $dtype:ident),*) => {
        $(impl Element for $type { const DTYPE: Dtype = Dtype::$dtype; })*
    };
}
elements!(i8 => I8, u8 => U8, u16 => U16, u32 => U32, u64 => U64, f16 => F16, f32 => F32, f64 => F64);

#[derive(Clone)]
struct Array<'a> {
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Cow<'a, [u8]>,
}

impl safetensors::View for &Array<'_> {
    fn dtype(&self) -> Dtype {
        self.dtype
    }

    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn data(&self) -> Cow<'_, [u8]> {
        Cow::Borrowed(&self.bytes)
    }

    fn data_len(&self) -> usize {
        self.bytes.len()
    }
}

/// A model's contents, being put together or borrowed from a file's bytes.
#[derive(Clone)]
pub struct ModelFile<'a> {
    /// The kind of system, which says how to load the parts.
    pub system: String,
    /// Its card.
    pub card: Card,
    parts: BTreeMap<String, Value>,
    arrays: BTreeMap<String, Array<'a>>,
}

impl<'a> ModelFile<'a> {
    /// A model without parts.
    pub fn new(system: &str, card: Card) -> Self {
        Self { system: system.to_owned(), card, parts: BTreeMap::new(), arrays: BTreeMap::new() }
    }

    /// Reads the header, and borrows the arrays.
    ///
    /// # Errors
    /// When the bytes are not a whole model of [`FORMAT_VERSION`].
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let (header_size, metadata) = SafeTensors::read_metadata(bytes)?;
        let header = metadata
            .metadata()
            .as_ref()
            .and_then(|entries| entries.get(HEADER_KEY))
            .ok_or(Error::Foreign)?;
        let header: Value = serde_json::from_str(header)?;
        if header["format"] != FORMAT_VERSION {
            return Err(Error::Version(header["format"].clone()));
        }
        let Header { system, card, parts, crc32, .. } = serde_json::from_value(header)?;
        // Reading the metadata has checked that the arrays exactly fill the rest.
        let data = &bytes[size_of::<u64>() + header_size..];
        let arrays = metadata.tensors().into_iter().map(|(name, info)| {
            let bytes = Cow::Borrowed(&data[info.data_offsets.0..info.data_offsets.1]);
            (name, Array { dtype: info.dtype, shape: info.shape.clone(), bytes })
        });
        let file = Self { system, card, parts, arrays: arrays.collect() };
        if crc32.is_some_and(|stored| stored != file.crc32()) {
            return Err(Error::Damaged("its contents do not match their checksum".into()));
        }
        Ok(file)
    }

    fn crc32(&self) -> u32 {
        let mut sum = crc32fast::Hasher::new();
        self.arrays.values().for_each(|array| sum.update(&array.bytes));
        sum.finalize()
    }

    /// The file's bytes, the same for the same contents.
    ///
    /// # Errors
    /// When the header is too large for safetensors.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let header = Header {
            format: FORMAT_VERSION,
            system: self.system.clone(),
            card: self.card.clone(),
            parts: self.parts.clone(),
            crc32: Some(self.crc32()),
        };
        let entries = HashMap::from([(HEADER_KEY.to_owned(), serde_json::to_string(&header)?)]);
        Ok(safetensors::serialize(&self.arrays, Some(entries))?)
    }

    /// Writes the file whole or not at all.
    ///
    /// # Errors
    /// When it cannot be written.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(&self.to_bytes()?)?;
        Ok(file.commit()?)
    }

    /// Stores a part's settings.
    ///
    /// # Errors
    /// When they have no JSON form.
    pub fn put_settings(&mut self, part: &str, settings: &impl Serialize) -> Result<(), Error> {
        self.parts.insert(part.to_owned(), serde_json::to_value(settings)?);
        Ok(())
    }

    /// A part's settings.
    ///
    /// # Errors
    /// When there is no such part, or its settings are not a `T`.
    pub fn settings<T: DeserializeOwned>(&self, part: &str) -> Result<T, Error> {
        let settings = self
            .parts
            .get(part)
            .ok_or_else(|| Error::Damaged(format!("it has no part \"{part}\"")))?;
        Ok(T::deserialize(settings)?)
    }

    /// The names of the parts.
    pub fn parts(&self) -> impl Iterator<Item = &str> {
        self.parts.keys().map(String::as_str)
    }

    /// Copies a part of `other`, if it has one of that name.
    pub fn copy_part(&mut self, other: &ModelFile<'_>, part: &str) {
        self.parts.extend(other.parts.get_key_value(part).map(|(k, v)| (k.clone(), v.clone())));
        let prefix = format!("{part}/");
        for (name, array) in other.arrays.iter().filter(|(name, _)| name.starts_with(&prefix)) {
            let (dtype, shape, bytes) = (array.dtype, array.shape.clone(), array.bytes.to_vec());
            self.arrays.insert(name.clone(), Array { dtype, shape, bytes: bytes.into() });
        }
    }

    fn put<T: Element>(&mut self, part: &str, name: &str, shape: Vec<usize>, values: &[T]) {
        let bytes = Cow::Owned(bytemuck::cast_slice(values).to_vec());
        self.arrays.insert(format!("{part}/{name}"), Array { dtype: T::DTYPE, shape, bytes });
    }

    /// Stores a flat array.
    pub fn put_array<T: Element>(&mut self, part: &str, name: &str, values: &[T]) {
        self.put(part, name, vec![values.len()], values);
    }

    /// A flat array.
    ///
    /// # Errors
    /// When there is none of this name and type.
    pub fn array<T: Element>(&self, part: &str, name: &str) -> Result<Vec<T>, Error> {
        let array =
            self.arrays.get(&format!("{part}/{name}")).filter(|array| array.dtype == T::DTYPE);
        let array = array.ok_or_else(|| {
            Error::Damaged(format!("it has no {} array \"{part}/{name}\"", T::DTYPE))
        })?;
        Ok(bytemuck::pod_collect_to_vec(&array.bytes))
    }

    /// Stores named matrices, such as a network's weights.
    pub fn put_matrices<'m>(
        &mut self,
        part: &str,
        matrices: impl Iterator<Item = (&'m str, &'m Matrix)>,
        storage: Storage,
    ) {
        for (name, matrix) in matrices {
            let shape = vec![matrix.rows(), matrix.cols()];
            match storage {
                Storage::F32 => self.put(part, name, shape, matrix.values()),
                Storage::Int8 => {
                    let largest = |col: usize| {
                        (0..matrix.rows())
                            .map(|row| matrix.row(row)[col].abs())
                            .fold(f32::MIN_POSITIVE, f32::max)
                    };
                    let scales: Vec<f32> =
                        (0..matrix.cols()).map(|col| largest(col) / 127.0).collect();
                    let values = matrix.values().iter().zip(scales.iter().cycle());
                    let values: Vec<i8> =
                        values.map(|(value, scale)| (value / scale).round() as i8).collect();
                    self.put(part, name, shape, &values);
                    self.put_array(part, &format!("{name}.scales"), &scales);
                }
                Storage::F16 => {
                    self.put(part, name, shape, &Vec::<f16>::from_f32_slice(matrix.values()))
                }
            }
        }
    }

    /// A part's matrices, by name.
    ///
    /// # Errors
    /// When one holds a value that is not a finite number.
    pub fn matrices(&self, part: &str) -> Result<BTreeMap<String, Matrix>, Error> {
        let mut matrices = BTreeMap::new();
        for full_name in self.arrays.keys() {
            let name = full_name.strip_prefix(part).and_then(|rest| rest.strip_prefix('/'));
            if let Some(name) = name
                && let Some(matrix) = self.matrix(part, name)?
            {
                matrices.insert(name.to_owned(), matrix);
            }
        }
        Ok(matrices)
    }

    /// One of a part's matrices, if it has one of this name.
    ///
    /// # Errors
    /// When it holds a value that is not a finite number.
    pub fn matrix(&self, part: &str, name: &str) -> Result<Option<Matrix>, Error> {
        let full_name = format!("{part}/{name}");
        let Some(array) = self.arrays.get(&full_name) else { return Ok(None) };
        let &[rows, cols] = &array.shape[..] else { return Ok(None) };
        let values: Vec<f32> = match array.dtype {
            Dtype::F32 => bytemuck::pod_collect_to_vec(&array.bytes),
            Dtype::F16 => bytemuck::pod_collect_to_vec::<u8, f16>(&array.bytes).to_f32_vec(),
            Dtype::I8 => {
                let scales: Vec<f32> = self.array(part, &format!("{name}.scales"))?;
                if scales.len() != cols {
                    return Err(Error::Damaged(format!("\"{full_name}\" lacks some scales")));
                }
                let mut values = Vec::with_capacity(array.bytes.len());
                for row in array.bytes.chunks(cols.max(1)) {
                    values.extend(
                        row.iter().zip(&scales).map(|(&byte, scale)| f32::from(byte as i8) * scale),
                    );
                }
                values
            }
            _ => return Ok(None),
        };
        if !values.iter().fold(true, |finite, value| finite & value.is_finite()) {
            return Err(Error::Damaged(format!(
                "\"{full_name}\" holds values that are not numbers"
            )));
        }
        Ok(Some(Matrix::new(rows, cols, values)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(weight: f32) -> Vec<u8> {
        let mut file = ModelFile::new("toy", Card { licence: "CC0".into(), ..Card::default() });
        file.put_settings("a", &[1, 2]).unwrap();
        file.put_array("a", "ids", &[7_u32, 8]);
        file.put_matrices(
            "a",
            [("w", &Matrix::new(1, 3, vec![0.5, weight, 3.0]))].into_iter(),
            Storage::F16,
        );
        file.put_matrices("ab", [("v", &Matrix::zeros(1, 1))].into_iter(), Storage::F32);
        file.to_bytes().unwrap()
    }

    #[test]
    fn reading_gives_what_was_written() {
        let bytes = sample(-2.0);
        let file = ModelFile::parse(&bytes).unwrap();
        assert_eq!((&*file.system, &*file.card.licence), ("toy", "CC0"));
        assert_eq!(file.settings::<Vec<u8>>("a").unwrap(), [1, 2]);
        assert_eq!(file.array::<u32>("a", "ids").unwrap(), [7, 8]);
        assert_eq!(
            file.matrices("a").unwrap(),
            BTreeMap::from([("w".into(), Matrix::new(1, 3, vec![0.5, -2.0, 3.0]))])
        );
        assert_eq!(file.to_bytes().unwrap(), bytes);
    }

    #[test]
    fn int8_storage_keeps_each_column_to_its_own_scale() {
        let weights = Matrix::new(2, 3, vec![100.0, 0.001, 0.0, -30.0, -0.004, 0.0]);
        let mut file = ModelFile::new("toy", Card::default());
        file.put_matrices("a", [("w", &weights)].into_iter(), Storage::Int8);
        let read =
            &ModelFile::parse(&file.to_bytes().unwrap()).unwrap().matrices("a").unwrap()["w"];
        for (read, written) in read.values().iter().zip(weights.values()) {
            assert!((read - written).abs() <= 0.01 * written.abs(), "{read} against {written}");
        }
    }

    #[test]
    fn cut_off_newer_and_corrupt_files_are_refused() {
        let mut bytes = sample(-2.0);
        for length in 0..bytes.len() {
            assert!(matches!(ModelFile::parse(&bytes[..length]), Err(Error::Container(_))));
        }
        let mut flipped = bytes.clone();
        *flipped.last_mut().unwrap() ^= 1;
        assert!(matches!(ModelFile::parse(&flipped), Err(Error::Damaged(_))));
        let marker = br#"format\":"#;
        let at =
            bytes.windows(marker.len()).position(|window| window == marker).unwrap() + marker.len();
        bytes[at] = b'9';
        assert!(ModelFile::parse(&bytes).err().unwrap().to_string().contains("version 9"));
        assert!(matches!(
            ModelFile::parse(&sample(f32::NAN)).unwrap().matrices("a"),
            Err(Error::Damaged(_))
        ));
    }
}
