//! Scores for people to read, in per cent.

use std::io::{Result, Write};

use yodomi_score::{Counts, Difference};

use super::Report;

pub(super) fn write(out: &mut dyn Write, reports: &[Report]) -> Result<()> {
    let names = reports.iter().flat_map(|report| &report.rows).map(|row| row.measure.len());
    let width = names.max().unwrap_or(0);
    for (index, report) in reports.iter().enumerate() {
        writeln!(out, "{}{}", if index == 0 { "" } else { "\n" }, report.tally.name)?;
        writeln!(out, "{:width$}  unit      ref     hyp correct      P      R     F1  error", "")?;
        let rows = &report.rows;
        for row in rows {
            writeln!(out, "{:width$}  {:5} {}", row.measure, row.unit, counts(row.counts))?;
        }
        if let Some(line) = report.word_error_line() {
            writeln!(out, "{line}")?;
        }
        if let Some(times) = report.times {
            let [start, middle, end] = [times.start, times.middle, times.end].map(|s| s * 1e3);
            writeln!(
                out,
                "median time error of {} tokens: start {start:.0} ms, middle {middle:.0} ms, end {end:.0} ms",
                times.tokens
            )?;
        }
        if rows.iter().any(|row| row.gain.is_some()) {
            writeln!(out, "\n{} against {}", report.tally.name, reports[0].tally.name)?;
            writeln!(out, "{:width$}  unit  F1 gain      95% interval       p", "")?;
        }
        for (row, gain) in rows.iter().filter_map(|row| Some((row, row.gain?))) {
            writeln!(out, "{:width$}  {:5} {}", row.measure, row.unit, difference(gain))?;
        }
        for error in &report.tally.errors {
            let [before, wrong, after] = &error.text;
            writeln!(out, "{}\t{}\t{before}«{wrong}»{after}", error.id, error.error)?;
        }
    }
    Ok(())
}

fn counts(counts: Counts) -> String {
    let Counts { reference, hypothesis, correct } = counts;
    let ratios = [counts.precision(), counts.recall(), counts.f1(), counts.error_rate()];
    let ratios = ratios.map(|ratio| format!(" {:6.1}", ratio * 100.0)).concat();
    format!("{reference:7} {hypothesis:7} {correct:7}{ratios}")
}

fn difference(Difference { observed, interval: [low, high], p }: Difference) -> String {
    let [observed, low, high] = [observed, low, high].map(|share| share * 100.0);
    format!("{observed:+7.2} {low:+8.2} {high:+8.2} {p:7.4}")
}
