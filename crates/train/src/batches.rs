//! Grouping examples into batches.

use rand::seq::SliceRandom;
use yodomi_ops::Random;

use crate::Options;

/// Cuts `examples`, in order, into runs of about `tokens` tokens.
pub(crate) fn in_order<T>(
    examples: impl IntoIterator<Item = T>,
    tokens: usize,
    length: impl Fn(&T) -> usize,
) -> Vec<Vec<T>> {
    let (mut batches, mut filled) = (Vec::<Vec<T>>::new(), 0);
    for example in examples {
        let length = length(&example);
        match batches.last_mut() {
            Some(batch) if filled < tokens => {
                batch.push(example);
                filled += length;
            }
            _ => {
                batches.push(vec![example]);
                filled = length;
            }
        }
    }
    batches
}

/// One epoch's batches, in random order, each of examples of similar length.
pub(crate) fn by_length<T>(
    mut examples: Vec<T>,
    options: &Options,
    random: &mut Random,
    length: impl Fn(&T) -> usize,
) -> Vec<Vec<T>> {
    examples.shuffle(random);
    let mut pools =
        in_order(examples, options.batch_tokens.saturating_mul(options.length_pool), &length);
    pools.iter_mut().for_each(|pool| pool.sort_by_key(&length));
    let mut batches = in_order(pools.into_iter().flatten(), options.batch_tokens, &length);
    batches.shuffle(random);
    batches
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn every_example_comes_once_among_others_of_its_length() {
        let options = Options { batch_tokens: 300, length_pool: 100, ..Options::default() };
        let batches =
            by_length((1..=100).collect(), &options, &mut Random::seed_from_u64(0), |&length| {
                length
            });
        assert!(batches.iter().all(|batch| batch.windows(2).all(|pair| pair[1] == pair[0] + 1)));
        let mut all = batches.concat();
        assert!(!all.is_sorted());
        all.sort_unstable();
        assert_eq!(all, (1..=100).collect::<Vec<_>>());
    }
}
