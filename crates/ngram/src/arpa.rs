//! The ARPA text format, whose logarithms are to base 10.

use std::collections::BTreeMap;
use std::f32::consts::LN_10;
use std::io::{self, Write};

use crate::model::Level;
use crate::vocabulary::RESERVED;
use crate::{BEGIN, END, Error, MAX_ORDER, NgramModel, UNKNOWN, Vocabulary};

/// What ARPA files write for the logarithm of zero.
const IMPOSSIBLE_LOG10: f32 = -99.0;

/// The n-grams of one length, by their reversed words.
type Entries = BTreeMap<Vec<u32>, Entry>;

#[derive(Clone, Copy)]
struct Entry {
    log_prob: f32,
    backoff: f32,
}

/// Reads the text of an ARPA file. Whatever precedes `\data\` is a comment.
///
/// # Errors
/// When a line is malformed, or the file does not hold what its header declares.
pub fn read_arpa(text: &str) -> Result<(Vocabulary, NgramModel), Error> {
    let at_end =
        |cause: &str| Error::Arpa { line: text.lines().count().max(1), cause: cause.into() };
    let mut lines = (1..).zip(text.lines().map(str::trim_ascii)).filter(|(_, s)| !s.is_empty());
    lines
        .find(|(_, line)| line.eq_ignore_ascii_case("\\data\\"))
        .ok_or_else(|| at_end("no \\data\\ line, so this is not an ARPA file"))?;
    let mut reader = Reader::default();
    for (line, content) in lines {
        if reader.read(content).map_err(|cause| Error::Arpa { line, cause })? {
            return Ok((reader.vocabulary, build(reader.sections)));
        }
    }
    Err(at_end("the file stops before \\end\\"))
}

#[derive(Default)]
struct Reader {
    vocabulary: Vocabulary,
    declared: Vec<usize>,
    sections: Vec<Entries>,
}

impl Reader {
    /// Takes in one line, and tells whether it was the last.
    fn read(&mut self, line: &str) -> Result<bool, String> {
        if line.starts_with('\\') {
            return self.heading(line);
        }
        if self.sections.is_empty() { self.declaration(line) } else { self.ngram(line) }?;
        Ok(false)
    }

    fn declaration(&mut self, line: &str) -> Result<(), String> {
        let n = self.declared.len() + 1;
        let packed = line.to_ascii_lowercase().replace([' ', '\t'], "");
        let count = packed.strip_prefix(&format!("ngram{n}=")).and_then(|count| count.parse().ok());
        self.declared.push(count.ok_or(format!("expected \"ngram {n}=COUNT\", not \"{line}\""))?);
        if n > MAX_ORDER {
            return Err(format!("n-grams of more than {MAX_ORDER} words are not supported"));
        }
        Ok(())
    }

    fn heading(&mut self, line: &str) -> Result<bool, String> {
        let n = self.sections.len();
        if self.declared.is_empty() {
            return Err("the header declares no n-grams".into());
        }
        if let Some(section) = self.sections.last().filter(|s| s.len() != self.declared[n - 1]) {
            let (declared, found) = (self.declared[n - 1], section.len());
            return Err(format!("the header declares {declared} {n}-grams, but there are {found}"));
        }
        let is_end = n == self.declared.len();
        let expected = if is_end { "\\end\\".into() } else { format!("\\{}-grams:", n + 1) };
        if !line.eq_ignore_ascii_case(&expected) {
            return Err(format!("expected \"{expected}\", not \"{line}\""));
        }
        if !is_end {
            self.sections.push(Entries::new());
        }
        Ok(is_end)
    }

    fn ngram(&mut self, line: &str) -> Result<(), String> {
        let n = self.sections.len();
        let fields: Vec<&str> = line.split_ascii_whitespace().collect();
        if !(n + 1..=n + 2).contains(&fields.len()) {
            return Err(format!("expected a log probability and a {n}-gram, not \"{line}\""));
        }
        let entry = Entry {
            log_prob: logarithm(fields[0])?,
            backoff: fields.get(n + 1).map_or(Ok(0.0), |field| logarithm(field))?,
        };
        let path =
            fields[1..=n].iter().rev().map(|word| self.id(word)).collect::<Result<_, _>>()?;
        match self.sections[n - 1].insert(path, entry) {
            Some(_) => Err(format!("\"{}\" is listed twice", fields[1..=n].join(" "))),
            None => Ok(()),
        }
    }

    fn id(&mut self, word: &str) -> Result<u32, String> {
        if let Some(id) = RESERVED.iter().position(|reserved| reserved.eq_ignore_ascii_case(word)) {
            return Ok(id as u32);
        }
        if self.sections.len() == 1 {
            return Ok(self.vocabulary.insert(word));
        }
        match self.vocabulary.id(word) {
            UNKNOWN => Err(format!("\"{word}\" is not among the 1-grams")),
            id => Ok(id),
        }
    }
}

fn logarithm(field: &str) -> Result<f32, String> {
    match field.parse::<f32>() {
        Ok(log10) if log10 < -IMPOSSIBLE_LOG10 => Ok(log10.max(IMPOSSIBLE_LOG10) * LN_10),
        _ => Err(format!("\"{field}\" is not the logarithm of a probability or weight")),
    }
}

fn build(mut sections: Vec<Entries>) -> NgramModel {
    for id in [UNKNOWN, BEGIN, END] {
        let impossible = Entry { log_prob: IMPOSSIBLE_LOG10 * LN_10, backoff: 0.0 };
        sections[0].entry(vec![id]).or_insert(impossible);
    }
    // Entropy pruning can keep an n-gram and drop its suffix, through which the trie reaches it.
    for n in (2..sections.len()).rev() {
        let suffixes = sections[n].keys().map(|path| &path[..n]);
        let missing: Vec<_> = suffixes
            .filter(|&suffix| !sections[n - 1].contains_key(suffix))
            .map(|suffix| (suffix.to_vec(), backed_off(&sections, suffix)))
            .collect();
        let entry = |(path, log_prob)| (path, Entry { log_prob, backoff: 0.0 });
        sections[n - 1].extend(missing.into_iter().map(entry));
    }
    let level = |(n, section): (usize, &Entries)| {
        let mut level = Level {
            words: section.keys().map(|path| path[n]).collect(),
            log_probs: section.values().map(|entry| entry.log_prob).collect(),
            backoffs: section.values().map(|entry| entry.backoff).collect(),
            extensions: Vec::new(),
        };
        if let Some(longer) = sections.get(n + 1) {
            let paths: Vec<&[u32]> = section.keys().map(Vec::as_slice).collect();
            level.link(longer.keys().map(|path| paths.partition_point(|&p| p < &path[..=n])));
        }
        level
    };
    NgramModel { levels: sections.iter().enumerate().map(level).collect() }
}

fn backed_off(sections: &[Entries], path: &[u32]) -> f32 {
    let n = path.len() - 1;
    sections[n].get(path).map(|entry| entry.log_prob).unwrap_or_else(|| {
        let backoff = sections[n - 1].get(&path[1..]).map_or(0.0, |context| context.backoff);
        backoff + backed_off(sections, &path[..n])
    })
}

/// Writes a model, with the vocabulary that it was estimated on, as an ARPA file.
///
/// # Errors
/// When writing fails.
pub fn write_arpa(
    mut out: impl Write,
    vocabulary: &Vocabulary,
    model: &NgramModel,
) -> io::Result<()> {
    writeln!(out, "\\data\\")?;
    for (n, count) in (1..).zip(model.counts()) {
        writeln!(out, "ngram {n}={count}")?;
    }
    let mut ngrams: Vec<String> =
        model.levels[0].words.iter().map(|&id| vocabulary.word(id).to_owned()).collect();
    for (n, level) in model.levels.iter().enumerate() {
        writeln!(out, "\n\\{}-grams:", n + 1)?;
        let mut longer_ngrams = Vec::new();
        for (node, ngram) in ngrams.iter().enumerate() {
            write!(out, "{}\t{ngram}", level.log_probs[node] / LN_10)?;
            if let Some(longer) = model.levels.get(n + 1) {
                write!(out, "\t{}", level.backoffs[node] / LN_10)?;
                let firsts = longer.words[level.extensions_of(node)].iter();
                longer_ngrams.extend(firsts.map(|&id| format!("{} {ngram}", vocabulary.word(id))));
            }
            writeln!(out)?;
        }
        ngrams = longer_ngrams;
    }
    writeln!(out, "\n\\end\\")
}
