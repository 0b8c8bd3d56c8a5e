//! Lists with a cut on each line: Audacity's labels, spreadsheets, and what people type.

use yodomi_transcript::Interval;

use super::Fault;
use super::time::{may_be_thousands, seconds, unit};
use crate::Cut;

/// Tried in this order. A space stands for any of the ways to type a range.
const SEPARATORS: [u8; 5] = *b"\t;|, ";
/// How far down the header or the first cut can be.
const MOST_TITLE_LINES: usize = 30;
const MOST_LINES_IN_CELL: usize = 30;
const STARTS: [&str; 6] = ["start", "begin", "from", "in", "onset", "開始"];
const ENDS: [&str; 6] = ["end", "stop", "to", "out", "offset", "終了"];
const LENGTHS: [&str; 3] = ["duration", "length", "dur"];
const LABELS: [&str; 7] = ["label", "text", "name", "note", "notes", "comment", "word"];

/// Where the times stand in a line, and the seconds in their unit.
struct Columns {
    start: (usize, f64),
    end: (usize, f64),
    end_is_length: bool,
    label: Option<usize>,
}

/// Each cut, with its line.
pub(super) fn read(text: &str) -> Result<Vec<(usize, Cut)>, Fault> {
    let rows = rows(text);
    let lines: Vec<_> = rows
        .iter()
        .map(|(number, row)| (*number, &**row))
        .filter(|(_, row)| !is_blank(row))
        .collect();
    let first_cut = lines.iter().position(|(_, line)| bare_fields(line).is_some());

    let titles = lines.iter().take(MOST_TITLE_LINES.min(first_cut.unwrap_or(usize::MAX)));
    let header = titles.enumerate().rev().find_map(|(index, (_, line))| {
        let named = |separator| Some((index, separator, columns(&fields(line, separator))?));
        SEPARATORS.into_iter().find_map(named)
    });
    let skipped = match (&header, first_cut) {
        (Some((index, ..)), _) => index + 1,
        (None, Some(first)) => {
            lines[..first].iter().take_while(|(_, line)| !looks_like_cut(line)).count()
        }
        (None, None) => 0,
    };

    let (mut cuts, mut times) = (Vec::new(), Vec::new());
    for &(number, line) in lines[skipped..].iter().filter(|(_, line)| !is_comment(line)) {
        let row = match &header {
            Some((_, separator, columns)) => under_header(fields(line, *separator), columns),
            None => without_header(line),
        };
        let (cut, written) =
            row.map_err(|cause| (number, format!("\"{:.60}\" {cause}", line.trim())))?;
        cuts.push((number, cut));
        times.extend(written.map(|time| (number, time)));
    }
    check_decimal_marks(&times)?;
    Ok(cuts)
}

/// The lines with their numbers. A spreadsheet's quoted cell can run over several, which become one.
fn rows(text: &str) -> Vec<(usize, String)> {
    let lines: Vec<_> = text.lines().collect();
    let is_separator = |c: char| "\t;,".contains(c);
    let is_uneven = |line: &str| line.matches('"').count() % 2 == 1;
    let opens = |line: &str| {
        line.replace("\"\"", "")
            .rsplit_once('"')
            .is_some_and(|(before, _)| before.chars().next_back().is_none_or(is_separator))
    };
    let closes = |line: &str| {
        line.replace("\"\"", "")
            .split_once('"')
            .is_some_and(|(_, after)| after.chars().next().is_none_or(is_separator))
    };
    let (mut rows, mut first) = (Vec::new(), 0);
    while let Some(&line) = lines.get(first) {
        let (mut last, mut is_open) = (first, is_uneven(line) && opens(line));
        while is_open {
            let mut later = (last + 1..lines.len()).take(MOST_LINES_IN_CELL);
            // A label that only begins with a quote must not swallow the cuts after it.
            match later.find(|&at| lines[at].replace("\"\"", "").contains('"')) {
                Some(end)
                    if closes(lines[end])
                        && lines[last + 1..=end].iter().all(|line| bare_fields(line).is_none()) =>
                {
                    (last, is_open) = (end, !is_uneven(lines[end]))
                }
                _ => break,
            }
        }
        rows.push((first + 1, lines[first..=last].join(" ")));
        first = last + 1;
    }
    rows
}

fn is_blank(line: &str) -> bool {
    line.starts_with("```") || line.chars().all(|c| c.is_whitespace() || ",;|\"-=:".contains(c))
}

/// Audacity gives a label's frequencies on a line that begins with a backslash.
fn is_comment(line: &str) -> bool {
    const SPREADSHEET_ERRORS: [&str; 6] =
        ["#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#NAME?"];
    let line = line.trim_start_matches([' ', '\t', '"']);
    line.starts_with(['#', '\\']) && !SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error))
}

/// Whether a line before the first cut is no title but a cut with one bad time.
fn looks_like_cut(line: &str) -> bool {
    SEPARATORS.into_iter().any(|separator| {
        let is_time = |field: &String| field.contains(['.', ':']) && seconds(field, 1.0).is_some();
        fields(line, separator).iter().take(if separator == b' ' { 1 } else { 2 }).any(is_time)
    })
}

/// A cut, and its two times as they are written.
type Row = Result<(Cut, [String; 2]), &'static str>;
const NO_TIMES: &str = "has no start and end, such as 62.5 63.1 or 1:02.5 1:03.1";

fn under_header(fields: Vec<String>, columns: &Columns) -> Row {
    let field = |index: usize| fields.get(index).cloned().unwrap_or_default();
    let time = |(index, unit)| seconds(&field(index), unit).ok_or(NO_TIMES);
    let (start, end) = (time(columns.start)?, time(columns.end)?);
    let time = Interval { start, end: if columns.end_is_length { start + end } else { end } };
    let label = columns.label.map(field).unwrap_or_default();
    Ok((Cut { time, label }, [columns.start.0, columns.end.0].map(field)))
}

fn without_header(line: &str) -> Row {
    let (separator, fields) = bare_fields(line).ok_or(NO_TIMES)?;
    let is_whole = |index: usize| fields.get(index).is_some_and(|text| text.parse::<u32>().is_ok());
    let time = |index: usize| seconds(fields.get(index)?, 1.0);
    // 3 12.5 13.0 may be a numbered cut, and 1,5,2,5 may have decimal commas.
    if is_whole(0) && time(2) >= time(1) || separator == b',' && (0..3).all(is_whole) {
        return Err("begins with three numbers; name the start and end columns in a first line");
    }
    let label = fields[2..].join(" ").trim().to_owned();
    let columns = Columns { start: (0, 1.0), end: (1, 1.0), end_is_length: false, label: None };
    under_header(fields, &columns).map(|(cut, written)| (Cut { label, ..cut }, written))
}

/// The fields of a line that begins with two times, and what separates them.
fn bare_fields(line: &str) -> Option<(u8, Vec<String>)> {
    SEPARATORS.into_iter().find_map(|separator| {
        let mut fields = fields(line, separator);
        fields.retain(|field| !field.is_empty());
        let are_times = fields.get(..2)?.iter().all(|field| seconds(field, 1.0).is_some());
        are_times.then_some((separator, fields))
    })
}

fn fields(line: &str, separator: u8) -> Vec<String> {
    if separator == b' ' {
        return typed_fields(line);
    }
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).buffer_capacity(line.len() + 1);
    let record = builder.from_reader(line.as_bytes()).into_records().next();
    let record = record.and_then(Result::ok).unwrap_or_default();
    record.iter().map(|field| field.trim().trim_matches('"').to_owned()).collect()
}

/// The parts of `1:02-1:05 cough`, `62 s to 65 s` or `- 1:02 --> 1:05`.
fn typed_fields(line: &str) -> Vec<String> {
    let line = line.trim();
    let line =
        ["- ", "* ", "• "].iter().find_map(|bullet| line.strip_prefix(bullet)).unwrap_or(line);
    let mut fields: Vec<String> = Vec::new();
    let words = line.split(|c: char| c.is_whitespace() || "-–—~〜～>→".contains(c));
    for word in words.map(|word| word.trim_end_matches([',', ':'])).filter(|word| !word.is_empty())
    {
        let is_after_start = fields.len() == 1 && seconds(&fields[0], 1.0).is_some();
        match fields.last_mut() {
            Some(last) if unit(word).is_some() && seconds(last, 1.0).is_some() => *last += word,
            _ if is_after_start && word == "to" => {}
            _ => fields.push(word.to_owned()),
        }
    }
    // A dash before the first time is its sign.
    if let Some(first) = fields.first_mut().filter(|_| line.starts_with('-')) {
        first.insert(0, '-');
    }
    fields
}

/// The columns that a header names, such as `Start (ms)` and `end_time`.
fn columns(header: &[String]) -> Option<Columns> {
    let find = |names: &[&str]| {
        header.iter().enumerate().find_map(|(index, field)| {
            let field = field.to_lowercase().replace("time", " ");
            let words: Vec<_> =
                field.split(|c: char| !c.is_alphabetic()).filter(|w| !w.is_empty()).collect();
            let is_known =
                |word: &&str| names.contains(word) || unit(word).is_some() || *word == "cut";
            let is_named =
                words.iter().any(|word| names.contains(word)) && words.iter().all(is_known);
            is_named.then(|| (index, words.iter().find_map(|word| unit(word)).unwrap_or(1.0)))
        })
    };
    let (end, label) = (find(&ENDS), find(&LABELS).map(|(index, _)| index));
    Some(Columns {
        start: find(&STARTS)?,
        end: end.or(find(&LENGTHS))?,
        end_is_length: end.is_none(),
        label,
    })
}

/// `1,234` is a thousand where other times have a decimal point, and `1.234` where they have a comma.
fn check_decimal_marks(times: &[(usize, String)]) -> Result<(), Fault> {
    for (mark, other) in [(',', '.'), ('.', ',')] {
        let has_other = |(_, time): &(usize, String)| time.rfind(other) > time.rfind(mark);
        if let Some((line, time)) = times.iter().find(|(_, time)| may_be_thousands(time, mark))
            && times.iter().any(has_other)
        {
            return Err((
                *line,
                format!("{time} may be thousands or decimals; do not group thousands"),
            ));
        }
    }
    Ok(())
}
