//! Compiling, storing and using a dictionary of a few words.

use std::fs;

use tempfile::TempDir;
use yodomi_dictionary::{Character, Dictionary, Kana, Reading};
use yodomi_model::{Card, ModelFile};

const WORDS: &str = "\
今日,1,1,3200,名詞,副詞可能,*,*,*,*,今日,キョウ,キョー
今,1,1,3200,名詞,副詞可能,*,*,*,*,今,イマ,イマ
日,1,1,3200,名詞,一般,*,*,*,*,日,ヒ,ヒ
は,2,2,1280,助詞,係助詞,*,*,*,*,は,ハ,ワ
は,1,1,640,名詞,一般,*,*,*,*,は,ハ,ハ
楽しい,1,1,3200,形容詞,自立,*,*,形容詞・イ段,基本形,楽しい,タノシイ,タノシー
えーと,1,1,3200,フィラー,*,*,*,*,*,えーと,エート,エート
";
/// A particle fits only after a noun.
const MATRIX: &str = "3 3\n0 2 6400\n1 2 -2560\n2 2 6400\n";

fn source(words: &str, matrix: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let unknown = ["HIRAGANA", "KATAKANA", "KANJI", "NUMERIC", "ALPHA"]
        .map(|script| format!("{script},1,1,12800,名詞,一般,*,*,*,*,*\n"));
    for (name, text) in [("a.csv", words), ("matrix.def", matrix), ("unk.def", &unknown.concat())] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

/// By a dictionary that has been through a model file.
fn read(text: &str) -> Reading {
    let mut file = ModelFile::new("", Card::default());
    Dictionary::compile(source(WORDS, MATRIX).path()).unwrap().store(&mut file).unwrap();
    let dictionary = Dictionary::load(&ModelFile::parse(&file.to_bytes().unwrap()).unwrap());
    let characters = text.match_indices(|c| c != '、').map(|(at, form)| Character {
        form,
        is_before_punctuation: text[at + form.len()..].starts_with('、'),
    });
    dictionary.unwrap().read(&characters.collect::<Vec<_>>())
}

fn lengths(text: &str) -> Vec<usize> {
    read(text).words.iter().map(|word| word.characters.len()).collect()
}

#[test]
fn words_follow_costs_punctuation_and_length_marks() {
    assert_eq!(lengths("今日は楽しい"), [2, 1, 3]);
    assert_eq!(lengths("今、日"), [1, 1]);
    assert_eq!(lengths("え〜ーーとーカステラ猫"), [6, 4, 1]);
    assert_eq!(lengths("ーー、ー"), [2, 1]);
    assert!(lengths("").is_empty());

    let costs = |text| read(text).words.iter().map(|word| word.cost).collect::<Vec<_>>();
    assert_eq!(costs("今日は"), [Some(25), Some(10)]);
    assert_eq!(costs("は猫"), [Some(5), None]);
}

#[test]
fn kanji_get_their_sounds_and_kana_keep_theirs() {
    let reading = read("今日は楽しい猫");
    let sounds = |text: &str| text.chars().filter_map(Kana::of).collect::<Vec<_>>();
    assert_eq!(reading.sounds(0..6), sounds("きょうはたのしい"));
    assert_eq!(reading.sounds(3..4), sounds("タノ"));
    assert_eq!(reading.sounds(6..7), [Kana::UNKNOWN]);
    let could_begin = sounds("きいひ").into_iter().map(|sound| reading.could_begin(0, sound));
    assert!(could_begin.eq([true, true, false]));
}

#[test]
fn leaving_out_a_fragment_saves_more_than_leaving_out_a_word() {
    let savings = read("きょ今日は").savings;
    assert_eq!(savings[0], [Some(100), Some(200), None]);
    assert_eq!(savings[4], [Some(-10), None, None]);
}

#[test]
fn a_bad_source_is_named_with_its_line() {
    let message = |words: &str, matrix| {
        Dictionary::compile(source(words, matrix).path()).unwrap_err().to_string()
    };
    assert!(message(&format!("{WORDS}猫,1,1\n"), MATRIX).contains("a.csv: line 8"));
    assert!(message(WORDS, "3 3\n0 x 1\n").contains("matrix.def: line 2"));
    assert!(message("", MATRIX).contains("no CSV file of words"));
}

#[test]
fn damaged_tables_are_refused() {
    let mut file = ModelFile::new("", Card::default());
    Dictionary::compile(source(WORDS, MATRIX).path()).unwrap().store(&mut file).unwrap();
    file.put_array(Dictionary::NAME, "classes", &[9_u16; 7]);
    assert!(Dictionary::load(&file).is_err());
}
