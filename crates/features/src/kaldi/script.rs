//! Script files: random access to matrices by key.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufReader, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use super::archive::archive_error;
use super::matrix::{Element, Header, read_matrix};
use crate::error::invalid;
use crate::{Error, Matrix};

/// Kaldi lets a range of rows overrun by this much, since it comes from rounded times.
const MAX_ROW_OVERSHOOT: usize = 3;

/// Where a matrix lies: `path`, `path:offset`, or either with `[first:last]` rows or
/// `[first:last,first:last]` rows and columns.
///
/// Each read opens the file for itself, so any number of threads can read at once.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    path: Arc<Path>,
    offset: u64,
    rows: Option<Range<usize>>,
    columns: Option<Range<usize>>,
}

impl FromStr for Location {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.ends_with('|') {
            return Err(format!("{text:?} is a command; write its output to an archive first"));
        }
        let bracketed = text.strip_suffix(']').and_then(|text| text.rsplit_once('['));
        let (file, ranges) = bracketed.unwrap_or((text, ""));
        let (rows, columns) = ranges.split_once(',').unwrap_or((ranges, ""));
        let range = |bounds: &str| {
            if matches!(bounds, "" | ":") {
                return Ok(None);
            }
            let range = bounds.split_once(':').and_then(|(first, last)| {
                Some(first.parse().ok()?..last.parse::<usize>().ok()?.checked_add(1)?)
            });
            let range = range.filter(|range| !range.is_empty());
            range.map(Some).ok_or_else(|| format!("{bounds:?} is not a range such as 0:99"))
        };
        let with_offset = file.rsplit_once(':').and_then(|(path, n)| Some((path, n.parse().ok()?)));
        let (path, offset) = with_offset.unwrap_or((file, 0));
        Ok(Self {
            path: Path::new(path).into(),
            offset,
            rows: range(rows)?,
            columns: range(columns)?,
        })
    }
}

impl Location {
    /// Reads the matrix, whichever way it is stored.
    ///
    /// # Errors
    /// If the file is missing or cut off, or has no matrix of finite numbers there.
    pub fn read<T: Element>(&self) -> Result<Matrix<T>, Error> {
        self.with_reader(|reader| {
            let matrix = read_matrix(reader)?;
            if self.rows.is_none() && self.columns.is_none() {
                return Ok(matrix);
            }
            let rows = within(&self.rows, matrix.len(), MAX_ROW_OVERSHOOT)?;
            Ok(matrix.slice(rows, within(&self.columns, matrix.columns(), 0)?))
        })
    }

    /// The number of rows, from the header alone if the matrix is binary.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn row_count(&self) -> Result<usize, Error> {
        let count = self.with_reader(|reader| {
            let rows = Header::read(reader)?.rows();
            rows.map(|rows| Ok(within(&self.rows, rows, MAX_ROW_OVERSHOOT)?.len())).transpose()
        })?;
        count.map_or_else(|| Ok(self.read::<f32>()?.len()), Ok)
    }

    fn with_reader<T>(
        &self,
        read: impl FnOnce(&mut BufReader<File>) -> io::Result<T>,
    ) -> Result<T, Error> {
        let mut file = File::open(&self.path).map_err(Error::file(&self.path))?;
        file.seek(SeekFrom::Start(self.offset))
            .and_then(|_| read(&mut BufReader::with_capacity(1 << 10, file)))
            .map_err(|cause| archive_error(&self.path, self.offset, cause))
    }
}

fn within(range: &Option<Range<usize>>, len: usize, slack: usize) -> io::Result<Range<usize>> {
    match *range {
        None => Ok(0..len),
        Some(Range { start, end }) if start < len && end <= len + slack => Ok(start..end.min(len)),
        Some(Range { start, end }) => {
            Err(invalid(format!("the range {start}:{} does not fit in {len}", end - 1)))
        }
    }
}

/// A script file, such as `feats.scp`.
#[derive(Clone, Debug)]
pub struct Script {
    path: PathBuf,
    locations: BTreeMap<String, Location>,
}

impl Script {
    /// Reads the index. As in Kaldi, a relative path starts at the working directory. An archive
    /// that is not where the index says is looked for beside it, so a directory can be moved.
    ///
    /// # Errors
    /// If the file is unreadable, or a line is malformed or repeats a key.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut locations = BTreeMap::new();
        let mut archives: HashMap<Arc<Path>, Arc<Path>> = HashMap::new();
        let text = read_text(path)?.replace("\r\n", "\n");
        for (index, line) in text.split(['\n', '\r']).map(str::trim).enumerate() {
            let error = |cause| Error::Line { path: path.to_owned(), line: index + 1, cause };
            if line.is_empty() {
                continue;
            }
            let (key, location) = line
                .split_once([' ', '\t'])
                .ok_or_else(|| error(format!("{line:?} is not followed by a location")))?;
            let mut location: Location = location.trim_start().parse().map_err(error)?;
            let archive = archives.entry(location.path);
            location.path = archive.or_insert_with_key(|stated| locate(stated, path)).clone();
            if locations.insert(key.to_owned(), location).is_some() {
                return Err(error(format!("{key:?} appears twice")));
            }
        }
        Ok(Self { path: path.to_owned(), locations })
    }

    /// The file that this was read from.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The keys and their locations, sorted by key.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Location)> {
        self.locations.iter().map(|(key, location)| (key.as_str(), location))
    }

    /// Whether `key` has an entry.
    pub fn contains(&self, key: &str) -> bool {
        self.locations.contains_key(key)
    }

    /// Where the matrix of `key` lies.
    ///
    /// # Errors
    /// If there is no such key.
    pub fn get(&self, key: &str) -> Result<&Location, Error> {
        let missing = || Error::Missing { path: self.path.clone(), key: key.to_owned() };
        self.locations.get(key).ok_or_else(missing)
    }
}

fn locate(stated: &Arc<Path>, script: &Path) -> Arc<Path> {
    let beside = stated.file_name().map(|name| script.with_file_name(name));
    beside.filter(|beside| !stated.exists() && beside.exists()).map_or(stated.clone(), Arc::from)
}

pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    let bytes = std::fs::read(path).map_err(Error::file(path))?;
    yodomi_transcript::encoding::decode(&bytes, None)
        .map_err(|error| Error::file(path)(invalid(error.to_string())))
}
