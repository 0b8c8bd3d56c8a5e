//! Scores for people to read, in per cent.

use std::io::{Result, Write};

use yodomi_score::{Counts, Difference};

use super::Report;

pub(super) fn write(out: &mut dyn Write, reports: &[Report]) -> Result<()> {
    let names = reports.iter().flat_map(|report| &report.scores).map(|(m, _)| m.to_string().len());
    let width = names.max().unwrap_or(0);
    for (index, report) in reports.iter().enumerate() {
        writeln!(out, "{}{}", if index == 0 { "" } else { "\n" }, report.name)?;
        writeln!(out, "{:width$}  unit      ref     hyp correct      P      R     F1  error", "")?;
        for (measure, score) in &report.scores {
            writeln!(out, "{measure:width$}  token {}", counts(score.tokens))?;
            writeln!(out, "{measure:width$}  span  {}", counts(score.spans))?;
        }
        if let Some(times) = report.times {
            let [start, middle, end] = [times.start, times.middle, times.end].map(|s| s * 1e3);
            writeln!(
                out,
                "median time error of {} tokens: start {start:.0} ms, middle {middle:.0} ms, end {end:.0} ms",
                times.tokens
            )?;
        }
        if !report.comparisons.is_empty() {
            writeln!(out, "\n{} against {}", report.name, reports[0].name)?;
            writeln!(out, "{:width$}  unit  F1 gain      95% interval       p", "")?;
        }
        for row in &report.comparisons {
            writeln!(out, "{:width$}  token {}", row.measure, difference(row.tokens))?;
            writeln!(out, "{:width$}  span  {}", row.measure, difference(row.spans))?;
        }
        for error in &report.errors {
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
