//! From the source files of a MeCab dictionary to the compact tables.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use csv::StringRecord;
use yodomi_model::hash::checksum;
use yodomi_transcript::encoding::decode_with_encoding;
use yodomi_transcript::normal_form;

use crate::dictionary::{Class, SCRIPTS, Settings, offsets};
use crate::{Dictionary, Kana};

const COST_UNIT: f32 = 128.0;
/// Names are a third of NAIST's dictionary. Those that its corpus lacks cost more than this.
const DEAREST_NAME: i8 = 46;
/// Inflections of literature and dialect, which are another fifth.
const RARE_INFLECTIONS: [&str; 6] = ["仮定縮約", "命令ｙｏ", "体言接続", "文語", "未然ヌ", "ガル"];
const LONGEST_WORD: usize = 12;

// The columns of the IPA format. After the spelling come the left and right connection ids.
const COST: usize = 3;
const PART_OF_SPEECH: usize = 4;
const SUBCLASS: usize = 5;
const INFLECTION: usize = 9;
const READING: usize = 11;

/// A source file that is missing or makes no sense.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    path: PathBuf,
    cause: String,
}

fn error(path: &Path, cause: impl Display) -> Error {
    Error { path: path.to_owned(), cause: cause.to_string() }
}

fn quantise(cost: i32) -> i8 {
    (cost as f32 / COST_UNIT).round() as i8
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    spelling: Vec<u16>,
    cost: i8,
    class: u16,
    stem: Vec<u8>,
}

/// Numbers the pairs of connection ids, and the names of their grammar, as they appear.
struct Classes {
    numbers: BTreeMap<[u16; 2], u16>,
    classes: Vec<Class>,
    names: [BTreeMap<String, u8>; 2],
}

impl Classes {
    fn new() -> Self {
        let edge = Class { part_of_speech: 0, inflection: 0 };
        Self { numbers: [([0, 0], 0)].into(), classes: vec![edge], names: Default::default() }
    }

    fn of(&mut self, row: &StringRecord) -> Option<u16> {
        let ids = [row[1].parse().ok()?, row[2].parse().ok()?];
        if let Some(&number) = self.numbers.get(&ids) {
            return Some(number);
        }
        let mut number = |table: usize, name: String| {
            let next = u8::try_from(self.names[table].len()).unwrap_or(u8::MAX);
            *self.names[table].entry(name).or_insert(next)
        };
        let part_of_speech = number(0, format!("{},{}", &row[PART_OF_SPEECH], &row[SUBCLASS]));
        let inflection = number(1, row[INFLECTION].to_owned());
        let class = u16::try_from(self.classes.len()).ok()?;
        self.classes.push(Class { part_of_speech, inflection });
        self.numbers.insert(ids, class);
        Some(class)
    }
}

impl Dictionary {
    /// Compiles the source of a MeCab dictionary in the IPA format, such as NAIST-jdic or IPADIC:
    /// the `*.csv`, `matrix.def` and `unk.def` in `directory`. Rare names and inflections are
    /// left out.
    ///
    /// # Errors
    /// When one of those files is missing or malformed.
    pub fn compile(directory: &Path) -> Result<Self, Error> {
        let listing = std::fs::read_dir(directory).map_err(|cause| error(directory, cause))?;
        let paths = listing.filter_map(|entry| Some(entry.ok()?.path()));
        let mut lexicons: Vec<_> =
            paths.filter(|path| path.extension().is_some_and(|ending| ending == "csv")).collect();
        lexicons.sort();

        // The small file that is read first tells the encoding of the large ones.
        let mut encoding = None;
        let mut read = |path: &Path| {
            let bytes = std::fs::read(path).map_err(|cause| error(path, cause))?;
            let (text, found) =
                decode_with_encoding(&bytes, encoding).map_err(|cause| error(path, cause))?;
            encoding = Some(found);
            Ok(text)
        };
        let (mut classes, mut entries) = (Classes::new(), Vec::new());
        let path = directory.join("unk.def");
        let mut unknown = BTreeMap::new();
        each_row(&path, &read(&path)?, |row, cost| {
            unknown.entry(row[0].to_owned()).or_insert((classes.of(row)?, cost));
            Some(())
        })?;
        if let Some(script) = SCRIPTS.iter().find(|script| !unknown.contains_key(**script)) {
            return Err(error(&path, format!("it has no line for {script}")));
        }
        for path in &lexicons {
            each_row(path, &read(path)?, |row, cost| {
                if let Some((spelling, stem)) = spelling_and_stem(row, cost) {
                    entries.push(Entry { spelling, cost, class: classes.of(row)?, stem });
                }
                Some(())
            })?;
        }
        if entries.is_empty() {
            return Err(error(directory, "it has no CSV file of words and their readings"));
        }
        let path = directory.join("matrix.def");
        let links = links(&read(&path)?, &classes).map_err(|cause| error(&path, cause))?;
        let unknown = SCRIPTS.map(|script| unknown[script]);
        Ok(Self::of(entries, links, Settings { classes: classes.classes, unknown, checksum: 0 }))
    }

    fn of(mut entries: Vec<Entry>, links: Vec<i8>, settings: Settings) -> Self {
        entries.sort();
        let (mut labels, mut children, mut own) = (vec![0], Vec::new(), Vec::new());
        // A node is the run of entries that agree up to its depth.
        let mut queue = VecDeque::from([(0, &entries[..])]);
        while let Some((depth, run)) = queue.pop_front() {
            let (here, below) = run.split_at(run.partition_point(|e| e.spelling.len() == depth));
            own.push(&here[..here.len().min(u8::MAX.into())]);
            let before = labels.len();
            for child in below.chunk_by(|a, b| a.spelling[depth] == b.spelling[depth]) {
                labels.push(child[0].spelling[depth]);
                queue.push_back((depth + 1, child));
            }
            children.push((labels.len() - before) as u32);
        }
        let in_order = || own.iter().copied().flatten();
        let sounds: Vec<u8> = in_order().flat_map(|entry| entry.stem.iter().copied()).collect();
        Self {
            settings: Settings { checksum: checksum(&sounds), ..settings },
            links,
            labels,
            children: offsets(children),
            entries: offsets(own.iter().map(|entries| entries.len() as u32)),
            classes: in_order().map(|entry| entry.class).collect(),
            costs: in_order().map(|entry| entry.cost).collect(),
            stems: offsets(in_order().map(|entry| entry.stem.len() as u32)),
            sounds,
        }
    }
}

/// Gives each row and its cost to `take`, which answers `None` to a malformed one.
fn each_row(
    path: &Path,
    text: &str,
    mut take: impl FnMut(&StringRecord, i8) -> Option<()>,
) -> Result<(), Error> {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut row = StringRecord::new();
    while reader.read_record(&mut row).map_err(|cause| error(path, cause))? {
        let cost = row.get(INFLECTION).and_then(|_| row[COST].parse().ok());
        if cost.and_then(|cost| take(&row, quantise(cost))).is_none() {
            let line = row.position().map_or(0, csv::Position::line);
            let cause = "expected a spelling, two ids, a cost and six columns of grammar";
            return Err(error(path, format!("line {line}: {cause}")));
        }
    }
    Ok(())
}

/// Of a word that is worth its space.
fn spelling_and_stem(row: &StringRecord, cost: i8) -> Option<(Vec<u16>, Vec<u8>)> {
    let is_rare = &row[SUBCLASS] == "固有名詞" && cost > DEAREST_NAME
        || &row[SUBCLASS] == "自立"
            && RARE_INFLECTIONS.iter().any(|rare| row[INFLECTION].starts_with(rare));
    let text = normal_form(&row[0]);
    if is_rare || !text.chars().all(char::is_alphanumeric) {
        return None;
    }
    let spelling: Vec<u16> = text.chars().map(|c| c.try_into().ok()).collect::<Option<_>>()?;
    let sounds = row.get(READING)?.chars().filter_map(Kana::of);
    let mut stem: Vec<u8> = sounds.map(|sound| sound.0).take(u8::MAX.into()).collect();
    let ending = text.chars().rev().map_while(Kana::of).count();
    stem.truncate(if ending == spelling.len() { 0 } else { stem.len().saturating_sub(ending) });
    (1..=LONGEST_WORD).contains(&spelling.len()).then_some((spelling, stem))
}

/// The part of `matrix.def` that the classes use.
fn links(text: &str, classes: &Classes) -> Result<Vec<i8>, String> {
    let count = classes.classes.len();
    let mut by_id: [BTreeMap<i32, Vec<usize>>; 2] = Default::default();
    for (ids, &class) in &classes.numbers {
        for (by_id, &id) in by_id.iter_mut().zip(ids) {
            by_id.entry(id.into()).or_default().push(class.into());
        }
    }
    let [by_left, by_right] = &by_id;
    let mut links = vec![0; count * count];
    // The first line gives the size.
    for (number, line) in (1..).zip(text.lines()).filter(|(_, l)| !l.trim().is_empty()).skip(1) {
        let mut fields = line.split_whitespace().map(str::parse);
        let [Some(Ok(right)), Some(Ok(left)), Some(Ok(cost))] = [(); 3].map(|()| fields.next())
        else {
            return Err(format!("line {number}: expected two ids and a cost"));
        };
        for before in by_right.get(&right).into_iter().flatten() {
            for after in by_left.get(&left).into_iter().flatten() {
                links[before * count + after] = quantise(cost);
            }
        }
    }
    Ok(links)
}
