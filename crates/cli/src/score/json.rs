//! Scores for programs to read, as ratios and seconds.

use serde_json::{Value, json};
use yodomi_score::{Counts, Difference};

use super::Report;

pub(super) fn results(reports: &[Report]) -> Value {
    json!({ "hypotheses": reports.iter().map(hypothesis).collect::<Vec<_>>() })
}

fn hypothesis(report: &Report) -> Value {
    let mut object = json!({ "name": report.tally.name, "scores": {} });
    for row in &report.rows {
        object["scores"][&row.measure][row.unit] = counts(row.counts);
        if let Some(gain) = row.gain {
            object["against_first"][&row.measure][row.unit] = difference(gain);
        }
    }
    if let Some(oracle) = report.tally.oracle {
        object["nbest"] = oracle.longest.into();
    }
    if let Some(words) = report.word_errors() {
        object["word_errors"] = json!({
            "reference": words.reference, "substitutions": words.substitutions,
            "deletions": words.deletions, "insertions": words.insertions, "rate": words.rate(),
        });
    }
    if let Some(times) = report.times {
        object["median_time_error"] = json!({
            "tokens": times.tokens, "start": times.start, "middle": times.middle, "end": times.end,
        });
    }
    if !report.tally.errors.is_empty() {
        let errors = report.tally.errors.iter().map(|error| {
            let [before, text, after] = &error.text;
            json!({ "id": error.id, "error": error.error, "before": before, "text": text, "after": after })
        });
        object["errors"] = errors.collect();
    }
    object
}

fn counts(counts: Counts) -> Value {
    json!({
        "reference": counts.reference, "hypothesis": counts.hypothesis, "correct": counts.correct,
        "precision": counts.precision(), "recall": counts.recall(), "f1": counts.f1(),
        "error_rate": counts.error_rate(),
    })
}

fn difference(difference: Difference) -> Value {
    json!({ "f1_gain": difference.observed, "interval": difference.interval, "p": difference.p })
}
