//! What counts as saying the same words again.

/// Whether the words `said` are one or more attempts at the words `repair`, each complete or broken
/// off at a fragment. Each word said comes with whether it is a fragment. Only letters and digits
/// are compared, in any case and wherever the words divide.
pub fn is_repetition(said: &[(&str, bool)], repair: &[&str]) -> bool {
    let repair = repair.iter().copied().flat_map(letters);
    // What the present attempt has still to say, and whether it may stop here.
    let (mut rest, mut may_stop) = (repair.clone(), true);
    for &(word, is_fragment) in said {
        if !letters(word).all(|letter| rest.next() == Some(letter)) {
            rest = repair.clone();
            if !may_stop || !letters(word).all(|letter| rest.next() == Some(letter)) {
                return false;
            }
        }
        may_stop = is_fragment || rest.clone().next().is_none();
    }
    may_stop
}

/// How many of the `following` words are the repair of `said`, if it is a [repetition](is_repetition).
pub fn repeated_length(said: &[(&str, bool)], following: &[&str]) -> Option<usize> {
    (1..=following.len().min(said.len())).find(|&length| is_repetition(said, &following[..length]))
}

fn letters(word: &str) -> impl Iterator<Item = char> + Clone {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_repair_is_the_shortest_that_every_attempt_fits() {
        for (said, following, length) in [
            ("I I", "i ran", Some(1)),
            ("it wa- it was", "it was late again", Some(2)),
            ("th- th-", "the cat", Some(1)),
            ("it was it", "it was late", None),
            ("a", "an", None),
            ("a", "", None),
        ] {
            let said: Vec<_> = said.split(' ').map(|word| (word, word.ends_with('-'))).collect();
            let following: Vec<_> = following.split_whitespace().collect();
            assert_eq!(repeated_length(&said, &following), length, "{said:?}");
        }
    }
}
