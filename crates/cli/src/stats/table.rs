//! The counts as a table or CSV.

use std::io::Write;
use std::path::Path;

use tabwriter::TabWriter;
use yodomi_formats::{Counts, Tally};
use yodomi_transcript::{Kind, Lang};

use super::{Counted, Labels, Layout};
use crate::output::write_to;

/// One speaker of a file, or all of them.
struct Row {
    file: String,
    speaker: String,
    /// Who made the labels: a person, a model, both, or nobody.
    labels: &'static str,
    counts: Counts,
}

pub(super) fn write(
    output: Option<&Path>,
    layout: Option<Layout>,
    all: &[Counted],
) -> anyhow::Result<()> {
    let rows: Vec<Row> = all.iter().flat_map(rows).collect();
    let is_csv =
        output.and_then(Path::extension).is_some_and(|end| end.eq_ignore_ascii_case("csv"));
    write_to(output, |out| {
        match layout.unwrap_or(if is_csv { Layout::Csv } else { Layout::Table }) {
            Layout::Table => write_table(out, &rows),
            Layout::Csv => write_csv(out, &rows),
        }
    })
}

fn rows(counted: &Counted) -> Vec<Row> {
    let mut tally = Tally::default();
    counted.speakers.iter().for_each(|counts| tally.merge(counts.clone()));
    let row = |counts: &Counts, speaker: &str| Row {
        file: counted.file.clone(),
        speaker: speaker.to_owned(),
        labels: match (counted.by_person, counted.by_model) {
            (true, true) => "person+model",
            (true, false) => "person",
            (false, false) if counted.whose == Labels::File => "none",
            (false, _) if counts.lang.is_none() => "none",
            (false, _) => "model",
        },
        counts: counts.clone(),
    };
    let has_speakers = tally.speakers().any(|counts| counts.speaker.is_some());
    let speakers = tally.speakers().filter(|_| has_speakers);
    let mut rows: Vec<_> =
        speakers.map(|c| row(c, c.speaker.as_deref().unwrap_or("(unknown)"))).collect();
    rows.extend(tally.total().speakers().map(|counts| row(counts, "(all)")));
    if rows.is_empty() {
        rows.push(row(&Counts::default(), "(all)"));
    }
    rows
}

const COLUMNS: [&str; 8] =
    ["file", "speaker", "labels", "lang", "utterances", "seconds", "tokens", "unit"];

impl Row {
    /// The values of [`COLUMNS`], with `quote` applied to what the user wrote.
    fn cells(&self, quote: fn(&str) -> String) -> [String; COLUMNS.len()] {
        let counts = &self.counts;
        [
            quote(&self.file),
            quote(&self.speaker),
            self.labels.to_owned(),
            counts.lang.map_or("other", Lang::code).to_owned(),
            counts.utterances.to_string(),
            counts.seconds.map(|seconds| format!("{seconds:.1}")).unwrap_or_default(),
            counts.tokens.to_string(),
            counts.unit().to_owned(),
        ]
    }

    /// Each kind's count and rate; nothing, rather than zero, where nobody looked.
    fn figures(&self) -> impl Iterator<Item = Option<(usize, f64)>> {
        let figures = self.counts.disfluencies.into_iter().zip(self.counts.rates());
        figures.map(|figure| (self.labels != "none").then_some(figure))
    }
}

fn write_table(out: &mut dyn Write, rows: &[Row]) -> anyhow::Result<()> {
    let mut table = TabWriter::new(out);
    writeln!(table, "{}\t{}", COLUMNS.join("\t"), Kind::ALL.map(Kind::name).join("\t"))?;
    for row in rows {
        let figure = |(count, rate)| format!("{count} ({rate:.1})");
        let figures: Vec<_> =
            row.figures().map(|known| known.map_or("-".to_owned(), figure)).collect();
        let cells = row.cells(|text| text.replace(char::is_control, " "));
        writeln!(table, "{}\t{}", cells.join("\t"), figures.join("\t"))?;
    }
    writeln!(table, "\nIn brackets: per 100 tokens, disfluent ones included.")?;
    Ok(table.flush()?)
}

fn write_csv(out: &mut dyn Write, rows: &[Row]) -> anyhow::Result<()> {
    // Spreadsheets run a cell that begins like a formula.
    let as_text = |text: &str| {
        let is_formula = text != "-" && text.trim_start().starts_with(['=', '+', '-', '@']);
        if is_formula { format!("'{text}") } else { text.to_owned() }
    };
    let mut csv = csv::Writer::from_writer(Vec::new());
    let kinds = Kind::ALL.iter().flat_map(|kind| [kind.to_string(), format!("{kind}_per_100")]);
    csv.write_record(COLUMNS.map(String::from).into_iter().chain(kinds))?;
    for row in rows {
        let figure = |(count, rate): (usize, f64)| [count.to_string(), format!("{rate:.3}")];
        let figures = row.figures().flat_map(|known| known.map(figure).unwrap_or_default());
        csv.write_record(row.cells(as_text).into_iter().chain(figures))?;
    }
    Ok(out.write_all(&csv.into_inner()?)?)
}
