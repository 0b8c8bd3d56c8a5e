//! A sparse model with the templates that it reads a sheet by.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::check;
use crate::sheet::View;
use crate::sparse::{Crf, Examples, Fit, Scores, Structure};
use crate::template::{self, Template, Term};

/// The settings of one CRF or MaxEnt model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CrfConfig {
    /// Feature templates in place of the model's usual ones.
    pub templates: Option<Vec<String>>,
    /// Templates besides those.
    pub extra_templates: Vec<String>,
    /// The penalty on half the squared weights.
    pub l2: f32,
    /// A feature that is seen less often is dropped.
    pub min_count: u32,
    /// The most steps of L-BFGS.
    pub iterations: usize,
}

impl Default for CrfConfig {
    fn default() -> Self {
        Self { templates: None, extra_templates: Vec::new(), l2: 2.0, min_count: 3, iterations: 40 }
    }
}

impl CrfConfig {
    /// Checks the settings, and begins to gather examples.
    pub(crate) fn learner(&self, usual: &[&str]) -> Result<Learner, Error> {
        let Self { l2, min_count, iterations, .. } = *self;
        check("l2", l2, [0.0, 1e6])?;
        check("iterations", iterations, [1, 100_000])?;
        let own = self.templates.iter().flatten().chain(&self.extra_templates).map(String::as_str);
        let templates =
            template::parse(usual.iter().copied().filter(|_| self.templates.is_none()).chain(own))?;
        Ok(Learner {
            templates,
            fit: Fit { l2, min_count, iterations },
            examples: Examples::default(),
        })
    }
}

pub(crate) struct Learner {
    templates: Vec<Template>,
    fit: Fit,
    examples: Examples,
}

impl Learner {
    pub fn add(&mut self, view: &View<'_>, label: impl Fn(usize) -> u8) {
        view.features(&self.templates, |row, keys| self.examples.push(keys, label(row)));
        self.examples.end_sequence();
    }

    pub fn finish(self, structure: Structure) -> Labeller {
        Labeller { crf: Crf::fit(self.examples, structure, &self.fit), templates: self.templates }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Labeller {
    templates: Vec<Template>,
    crf: Crf,
}

impl Labeller {
    /// Whether one from a file looks no further than it may, and has at most so many `labels`.
    pub fn is_sound(&self, labels: usize) -> bool {
        self.crf.labels() <= labels && self.templates.iter().flatten().all(Term::is_within_reach)
    }

    pub fn scores(&self, view: &View<'_>) -> Scores<'_> {
        let mut scores = self.crf.scores();
        view.features(&self.templates, |_, keys| scores.push(keys));
        scores
    }

    /// The probability that each row has one of the `wanted` labels.
    pub fn probabilities(scores: &Scores<'_>, wanted: impl Fn(usize, u8) -> bool) -> Vec<f32> {
        let marginals = scores.marginals();
        let of_row = |row: usize| {
            let labels =
                marginals.row(row).iter().zip(0..).filter(|&(_, label)| wanted(row, label));
            labels.map(|(p, _)| p).sum::<f32>().min(1.0)
        };
        (0..marginals.rows()).map(of_row).collect()
    }
}
