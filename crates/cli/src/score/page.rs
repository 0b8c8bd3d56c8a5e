//! Scores as a self-contained web page.

use std::io::{Result, Write};

use yodomi_score::{Counts, Measure, Options};
use yodomi_transcript::{Kind, Utterance};

use super::{Report, Row};
use crate::plot::{Series, chart, escaped};

const STYLE: &str = "body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 1rem auto; padding: 0 1rem }
table { border-collapse: collapse; margin: 1rem 0 } td, th { padding: 0.1rem 0.6rem; border-bottom: 1px solid #ddd; text-align: right }
th:first-child, .errors td { text-align: left } h2 { overflow-wrap: anywhere }";
const THRESHOLD_STEPS: usize = 40;

/// For each kind, the token recall and precision, in per cent, as ever surer findings are required.
pub(super) fn curves(
    reference: &[Utterance],
    hypothesis: &[Utterance],
    options: &Options,
) -> Vec<(Kind, Vec<[f64; 2]>)> {
    let mut curves = Kind::ALL.map(|kind| (kind, Vec::new())).to_vec();
    let mut kept = hypothesis.to_vec();
    for threshold in (0..THRESHOLD_STEPS).map(|step| step as f32 / THRESHOLD_STEPS as f32) {
        kept.iter_mut().for_each(|utterance| {
            utterance.disfluencies.retain(|found| found.p.is_none_or(|p| p >= threshold))
        });
        let scores = yodomi_score::score(reference, &kept, options);
        for (kind, points) in &mut curves {
            let counts = scores.get(&Measure::Kinds(vec![*kind])).tokens;
            if counts.reference > 0 && counts.hypothesis > 0 {
                points.push([100.0 * counts.recall(), 100.0 * counts.precision()]);
            }
        }
    }
    curves.retain(|(_, points)| !points.is_empty());
    curves
}

pub(super) fn write(out: &mut dyn Write, reports: &[Report]) -> Result<()> {
    writeln!(
        out,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>Scores</title>\n<style>{STYLE}</style>"
    )?;
    for kind in Kind::ALL {
        let line = |report: &Report| {
            let (_, points) = report.curves.iter().find(|(other, _)| *other == kind)?;
            Some(Series { name: report.name.clone(), points: points.clone() })
        };
        let lines: Vec<Series> = reports.iter().filter_map(line).collect();
        if !lines.is_empty() {
            write!(out, "{}", chart(kind.name(), ["recall, %", "precision, %"], &lines, 0))?;
        }
    }
    for report in reports {
        writeln!(out, "<h2>{}</h2>", escaped(&report.name))?;
        writeln!(
            out,
            "<table><tr><th><th>unit<th>reference<th>found<th>correct<th>P<th>R<th>F1<th>F1 gain on the first<th>p"
        )?;
        for Row { measure, unit, counts, gain } in report.rows() {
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
        if let Some(alignment) = &report.alignment {
            writeln!(out, "<p>{alignment}")?;
        }
        writeln!(
            out,
            "<details><summary>{} errors in context</summary><table class=\"errors\">",
            report.errors.len()
        )?;
        for error in &report.errors {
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
