//! Estimation and ARPA files, against models that KenLM made (`kenlm/make.sh`).

use std::f32::consts::LN_10;

use yodomi_ngram::{BEGIN, NgramConfig, NgramModel, Vocabulary, read_arpa, write_arpa};

const TEXT: &str = include_str!("kenlm/text.txt");
const FULL: &str = include_str!("kenlm/full.arpa");
const PRUNED: &str = include_str!("kenlm/pruned.arpa");
const TOLERANCE_NATS: f32 = 1e-4;

type Model = (Vocabulary, NgramModel);

fn estimate(order: usize, prune: &[u32]) -> Model {
    let vocabulary = Vocabulary::most_frequent(TEXT.split_whitespace(), usize::MAX, 1);
    let sentences = TEXT.lines().map(|line| line.split(' ').map(|word| vocabulary.id(word)));
    let config = NgramConfig { order, prune: prune.to_vec() };
    let model = NgramModel::estimate(sentences, vocabulary.size(), &config).unwrap();
    (vocabulary, model)
}

fn score((vocabulary, model): &Model, sentence: &str) -> f32 {
    model.sentence(sentence.split_whitespace().map(|word| vocabulary.id(word)))
}

fn assert_agree(ours: &Model, theirs: &Model, tolerance: f32) {
    assert!(ours.1.counts().eq(theirs.1.counts()));
    let unseen = ["", "late is ferry the", "the zeppelin is very very late", "my bus bus was"];
    for sentence in TEXT.lines().chain(unseen) {
        let (ours, theirs) = (score(ours, sentence), score(theirs, sentence));
        assert!((ours - theirs).abs() < tolerance, "{sentence}: {ours} against {theirs}");
    }
}

#[test]
fn estimates_what_kenlm_does() {
    assert_agree(&estimate(3, &[]), &read_arpa(FULL).unwrap(), TOLERANCE_NATS);
}

#[test]
fn prunes_as_kenlm_does() {
    assert_agree(&estimate(4, &[0, 0, 1]), &read_arpa(PRUNED).unwrap(), TOLERANCE_NATS);
}

#[test]
fn every_history_gives_a_distribution() {
    for (order, prune) in [(1, &[][..]), (2, &[0, 1]), (4, &[0, 0, 1]), (6, &[])] {
        let (vocabulary, model) = estimate(order, prune);
        let mut history = model.after(BEGIN);
        for word in "the ferry is very late zeppelin the the bus".split(' ') {
            let ids = (0..vocabulary.size() as u32).filter(|&id| id != BEGIN);
            let total: f32 = ids.map(|id| model.advance(&mut { history }, id).exp()).sum();
            assert!((total - 1.0).abs() < 1e-5, "order {order}, before {word}: {total}");
            model.advance(&mut history, vocabulary.id(word));
        }
    }
}

#[test]
fn survives_an_arpa_file_and_storage() {
    let original = estimate(4, &[0, 0, 1]);
    let mut arpa = Vec::new();
    write_arpa(&mut arpa, &original.0, &original.1).unwrap();
    assert_agree(&original, &read_arpa(str::from_utf8(&arpa).unwrap()).unwrap(), TOLERANCE_NATS);

    let stored = postcard::to_stdvec(&original).unwrap();
    assert_agree(&original, &postcard::from_bytes(&stored).unwrap(), 0.05);
}

#[test]
fn reaches_an_ngram_whose_suffix_is_missing() {
    let arpa = "a comment\r\n\\data\\\r\nngram 1=4\nngram 2=1\nngram 3=1\n\n\\1-grams:\n\
        -99 <s> -0.25\n-1 </s>\n-0.5 x -0.125\n-2 y\n\\2-grams:\n-0.75 <s> x -4\n\
        \\3-grams:\n-0.0625 <s> x y\n\\end\\\n";
    let model = read_arpa(arpa).unwrap();
    for (sentence, log10) in [("x y", -0.75 - 0.0625 - 1.0), ("y x y", -2.25 - 0.5 - 2.125 - 1.0)] {
        assert!((score(&model, sentence) - log10 * LN_10).abs() < TOLERANCE_NATS, "{sentence}");
    }
}

#[test]
fn names_the_fault_in_an_arpa_file() {
    let one = |body: &str| format!("\\data\\\nngram 1=1\n\\1-grams:\n{body}");
    for (text, message) in [
        (String::new(), "line 1: no \\data\\"),
        (one("-1 x\n"), "line 4: the file stops"),
        (one("NaN x\n\\end\\"), "line 4: \"NaN\" is not"),
        (one("-1\n\\end\\"), "line 4: expected a log probability"),
        (one("-1 x\n-1 y\n\\end\\"), "line 6: the header declares 1 1-grams, but there are 2"),
    ] {
        let error = read_arpa(&text).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}
