//! Scores as a self-contained web page.

use std::io::{Result, Write};

use yodomi_score::Counts;
use yodomi_transcript::Kind;

use super::report::{Report, Row};
use crate::plot::{Series, chart, escaped};

const STYLE: &str = "body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 1rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: 1rem 0 } td, th { padding: 0.1rem 0.6rem; border-bottom: 1px solid #ddd; text-align: right }
th:first-child, .errors td { text-align: left } h2 { overflow-wrap: anywhere }";

/// A kind's token recall and precision, in per cent, as ever surer findings are required.
fn curve(report: &Report, kind: Kind) -> Option<Series> {
    let counts = report.tally.curves.iter().map(|step| step[kind as usize]);
    let defined = counts.filter(|counts| counts.reference > 0 && counts.hypothesis > 0);
    let points: Vec<_> = defined.map(|it| [100.0 * it.recall(), 100.0 * it.precision()]).collect();
    (!points.is_empty()).then(|| Series { name: report.tally.name.clone(), points })
}

pub(super) fn write(out: &mut dyn Write, reports: &[Report]) -> Result<()> {
    writeln!(
        out,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>Scores</title>\n<style>{STYLE}</style>"
    )?;
    for kind in Kind::ALL {
        let lines: Vec<Series> = reports.iter().filter_map(|report| curve(report, kind)).collect();
        if !lines.is_empty() {
            write!(out, "{}", chart(kind.name(), ["recall, %", "precision, %"], &lines, 0))?;
        }
    }
    for report in reports {
        writeln!(out, "<h2>{}</h2>", escaped(&report.tally.name))?;
        writeln!(
            out,
            "<table><tr><th><th>unit<th>reference<th>found<th>correct<th>P<th>R<th>F1<th>F1 gain on the first<th>p"
        )?;
        for Row { measure, unit, counts, gain } in &report.rows {
            let Counts { reference, hypothesis, correct } = counts;
            let ratios = [counts.precision(), counts.recall(), counts.f1()]
                .map(|ratio| format!("<td>{:.1}", 100.0 * ratio))
                .concat();
            let gain = gain
                .map(|gain| format!("<td>{:+.2}<td>{:.4}", 100.0 * gain.observed, gain.p))
                .unwrap_or_default();
            writeln!(
                out,
                "<tr><th>{measure}<td>{unit}<td>{reference}<td>{hypothesis}<td>{correct}{ratios}{gain}"
            )?;
        }
        writeln!(out, "</table>")?;
        if let Some(line) = report.word_error_line() {
            writeln!(out, "<p>{line}")?;
        }
        writeln!(
            out,
            "<details><summary>{} errors in context</summary><table class=\"errors\">",
            report.tally.errors.len()
        )?;
        for error in &report.tally.errors {
            let [before, wrong, after] = error.text.each_ref().map(|text| escaped(text));
            writeln!(
                out,
                "<tr><td>{}<td>{}<td>{before}<mark>{wrong}</mark>{after}",
                escaped(&error.id),
                error.error
            )?;
        }
        writeln!(out, "</table></details>")?;
    }
    writeln!(out, "</html>")
}
