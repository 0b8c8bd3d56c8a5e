//! Where a network's weights come from.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::Metadata;
use serde::de::DeserializeOwned;
use yodomi_model::ModelFile;
use yodomi_ops::Matrix;

use crate::Error;

/// Tensors by their PyTorch names.
pub trait Weights: Sync {
    /// A tensor in PyTorch's order, so `[outputs, inputs]` for a layer. Its first axis makes the
    /// rows, and any others the columns.
    ///
    /// # Errors
    /// When it is there but cannot be read.
    fn find(&self, name: &str) -> Result<Option<Matrix>, Error>;

    /// A tensor that must be there, with `cols` columns.
    ///
    /// # Errors
    /// When it is missing, empty or of another width.
    fn matrix(&self, name: &str, cols: usize) -> Result<Matrix, Error> {
        let matrix = self.find(name)?.ok_or_else(|| Error::weights(name, "are missing"))?;
        if matrix.cols() != cols || matrix.values().is_empty() {
            let shape = format!("{}×{}", matrix.rows(), matrix.cols());
            return Err(Error::weights(name, format!("are {shape}, not rows of {cols}")));
        }
        Ok(matrix)
    }

    /// A tensor that must be there, with this shape.
    ///
    /// # Errors
    /// When it is missing or of another shape.
    fn exactly(&self, name: &str, rows: usize, cols: usize) -> Result<Matrix, Error> {
        match self.matrix(name, cols)? {
            matrix if matrix.rows() == rows => Ok(matrix),
            matrix => Err(Error::weights(name, format!("have {} rows, not {rows}", matrix.rows()))),
        }
    }

    /// A tensor of `length` values, whatever its shape.
    ///
    /// # Errors
    /// When it is missing or of another size.
    fn vector(&self, name: &str, length: usize) -> Result<Vec<f32>, Error> {
        let matrix = self.find(name)?.ok_or_else(|| Error::weights(name, "are missing"))?;
        match matrix.values().len() {
            found if found == length => Ok(matrix.values().to_vec()),
            found => Err(Error::weights(name, format!("have {found} values, not {length}"))),
        }
    }
}

impl Weights for BTreeMap<String, Matrix> {
    fn find(&self, name: &str) -> Result<Option<Matrix>, Error> {
        Ok(self.get(name).cloned())
    }
}

/// A part of a Yodomi model. Like all its matrices these are `[inputs, outputs]`, the transposes
/// of PyTorch's, so that int8 storage has a scale for each output or embedded token.
pub struct Part<'a> {
    /// The model.
    pub file: &'a ModelFile<'a>,
    /// The part's name.
    pub name: &'a str,
}

impl Weights for Part<'_> {
    fn find(&self, name: &str) -> Result<Option<Matrix>, Error> {
        Ok(self.file.matrix(self.name, name)?.map(|matrix| matrix.transposed()))
    }
}

/// A safetensors file as Hugging Face keeps them, read one tensor at a time.
pub struct Safetensors {
    path: PathBuf,
    file: Mutex<File>,
    metadata: Metadata,
    data_start: u64,
}

impl Safetensors {
    /// Reads the header.
    ///
    /// # Errors
    /// When the file cannot be read, or is not a whole safetensors file.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let open = || -> io::Result<Self> {
            let mut file = File::open(path)?;
            let mut header_size = [0; 8];
            file.read_exact(&mut header_size)?;
            let header_size = u64::from_le_bytes(header_size);
            let header = io::BufReader::new((&mut file).take(header_size));
            let metadata: Metadata = serde_json::from_reader(header)
                .map_err(|error| io::Error::other(format!("not a safetensors file ({error})")))?;
            let data_start = header_size.saturating_add(8);
            if file.metadata()?.len() != data_start.saturating_add(metadata.data_len() as u64) {
                return Err(io::Error::other("it is cut off"));
            }
            Ok(Self { path: path.to_owned(), file: Mutex::new(file), metadata, data_start })
        };
        open().map_err(|error| Error::file(path, error))
    }

    /// The names of its tensors.
    pub fn names(&self) -> Vec<String> {
        self.metadata.offset_keys()
    }

    fn read<T: bytemuck::Pod>(&self, (start, end): (usize, usize)) -> Result<Vec<T>, Error> {
        let mut values = bytemuck::zeroed_vec((end - start) / size_of::<T>());
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.data_start + start as u64))
            .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut values)))
            .map_err(|error| Error::file(&self.path, error))?;
        Ok(values)
    }
}

impl Weights for Safetensors {
    fn find(&self, name: &str) -> Result<Option<Matrix>, Error> {
        // The first BERT checkpoints keep TensorFlow's names.
        let old_name = || {
            name.replace("LayerNorm.weight", "LayerNorm.gamma")
                .replace("LayerNorm.bias", "LayerNorm.beta")
        };
        let Some(info) = self.metadata.info(name).or_else(|| self.metadata.info(&old_name()))
        else {
            return Ok(None);
        };
        let values: Vec<f32> = match info.dtype {
            Dtype::F32 => self.read(info.data_offsets)?,
            Dtype::F16 => self.read::<f16>(info.data_offsets)?.to_f32_vec(),
            Dtype::BF16 => self.read::<bf16>(info.data_offsets)?.to_f32_vec(),
            other => return Err(Error::weights(name, format!("are {other}, not floats"))),
        };
        if !values.iter().fold(true, |finite, value| finite & value.is_finite()) {
            return Err(Error::weights(name, "hold values that are not numbers"));
        }
        let rows = info.shape.first().copied().unwrap_or(1);
        Ok(Some(Matrix::new(rows, values.len() / rows.max(1), values)))
    }
}

/// Reads one of the JSON files that go with the weights.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let bytes = std::fs::read(path).map_err(|error| Error::file(path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| Error::file(path, error))
}
