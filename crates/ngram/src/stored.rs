//! The serialised form: small integers, which a variable-length format keeps in a byte or two.

use serde::{Deserialize, Serialize};

use crate::model::Level;
use crate::{END, Error, MAX_ORDER, NgramModel};

const STEPS_PER_NAT: f32 = 128.0;

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored(Vec<StoredLevel>);

#[derive(Serialize, Deserialize)]
struct StoredLevel {
    /// How many n-grams extend each one of the level before; the unigrams are one family.
    family_sizes: Vec<u32>,
    /// Each word's id less that of the one before it in its family.
    word_steps: Vec<u32>,
    log_probs: Vec<i16>,
    /// Empty in the last level.
    backoffs: Vec<i16>,
}

impl From<NgramModel> for Stored {
    fn from(model: NgramModel) -> Self {
        let round =
            |logs: &[f32]| logs.iter().map(|x| (x * STEPS_PER_NAT).round() as i16).collect();
        let mut bounds = &[0, model.levels[0].words.len() as u32][..];
        let mut levels = Vec::new();
        for level in &model.levels {
            let mut word_steps = level.words.clone();
            for family in bounds.windows(2) {
                for node in (family[0] as usize + 1..family[1] as usize).rev() {
                    word_steps[node] -= word_steps[node - 1];
                }
            }
            levels.push(StoredLevel {
                family_sizes: bounds.windows(2).map(|family| family[1] - family[0]).collect(),
                word_steps,
                log_probs: round(&level.log_probs),
                backoffs: if level.extensions.is_empty() { vec![] } else { round(&level.backoffs) },
            });
            bounds = &level.extensions;
        }
        Self(levels)
    }
}

impl TryFrom<Stored> for NgramModel {
    type Error = Error;

    fn try_from(Stored(stored): Stored) -> Result<Self, Error> {
        let widen = |logs: &[i16]| logs.iter().map(|&x| f32::from(x) / STEPS_PER_NAT).collect();
        let order = stored.len();
        if !(1..=MAX_ORDER).contains(&order) || stored[0].word_steps.len() <= END as usize {
            return Err(Error::Damaged);
        }
        let mut levels: Vec<Level> = Vec::new();
        for level in stored {
            let mut words = level.word_steps;
            let is_last = levels.len() + 1 == order;
            if level.family_sizes.len() != levels.last().map_or(1, |shorter| shorter.words.len())
                || level.family_sizes.iter().map(|&n| u64::from(n)).sum::<u64>()
                    != words.len() as u64
                || level.log_probs.len() != words.len()
                || (!is_last && level.backoffs.len() != words.len())
            {
                return Err(Error::Damaged);
            }
            let mut bounds = Vec::with_capacity(level.family_sizes.len() + 1);
            let mut start = 0;
            for size in level.family_sizes {
                bounds.push(start);
                for node in start as usize + 1..(start + size) as usize {
                    words[node] = words[node].wrapping_add(words[node - 1]);
                }
                start += size;
            }
            bounds.push(start);
            if let Some(shorter) = levels.last_mut() {
                shorter.extensions = bounds;
            }
            let backoffs = if is_last { vec![0.0; words.len()] } else { widen(&level.backoffs) };
            let log_probs = widen(&level.log_probs);
            levels.push(Level { words, log_probs, backoffs, extensions: Vec::new() });
        }
        Ok(Self { levels })
    }
}
