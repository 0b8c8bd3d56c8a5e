//! Scores for programs to read, as ratios and seconds.

use serde_json::{Map, Value, json};
use yodomi_score::{Counts, Difference};

use super::Report;

pub(super) fn results(reports: &[Report]) -> Value {
    json!({ "hypotheses": reports.iter().map(hypothesis).collect::<Vec<_>>() })
}

fn hypothesis(report: &Report) -> Value {
    let scores = report.scores.iter().map(|(measure, score)| {
        (measure.to_string(), json!({ "token": counts(score.tokens), "span": counts(score.spans) }))
    });
    let mut object = json!({ "name": report.name, "scores": Map::from_iter(scores) });
    if let Some(times) = report.times {
        object["median_time_error"] = json!({
            "tokens": times.tokens, "start": times.start, "middle": times.middle, "end": times.end,
        });
    }
    for row in &report.comparisons {
        object["against_first"][row.measure.to_string()] =
            json!({ "token": difference(row.tokens), "span": difference(row.spans) });
    }
    if !report.errors.is_empty() {
        let errors = report.errors.iter().map(|error| {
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
