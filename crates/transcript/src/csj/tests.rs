use super::*;
use crate::bracket;

fn read(source: &str, segments: &[Segment]) -> Vec<String> {
    read_tags(source, segments).unwrap().iter().map(|s| bracket::format(&s.utterance)).collect()
}

#[test]
fn tags_give_verbatim_text_and_spans() {
    for (tagged, expected) in [
        ("(F あのー)駅(D2 を)に(D (? ふ))", "{F あのー}駅{W を}に{W ふ}"),
        ("（Ｆ　え）(Dなか)中(?)(? 橋,端)<咳>", "{F え}{W なか}中橋"),
        ("(A ディーブイディー;ＤＶＤ)(A 四十;４０)枚", "ＤＶＤ四十枚"),
        ("(K うめ;梅)と(K も(F え)も;桃)", "梅とも{F え}も"),
        (
            "(A ピー(F え)シー;ＰＣ)と(A (D ティ)ティーブイ;ＴＶ)",
            "ピー{F え}シーと{W ティ}ティーブイ",
        ),
        ("(M (F えー))という語(W ア(笑 リ;アル))", "えーという語アリ"),
        ("(X 秋が)秋は(Z 甲;乙)", "[秋が+]秋は甲"),
        (
            "(F はいはい)(F うーん)(F うんと)(F うんー)",
            "{B はいはい}{F うーん}{F うんと}{B うんー}",
        ),
    ] {
        assert_eq!(bracket::format(&parse("u", tagged).unwrap()), expected);
    }
}

#[test]
fn writing_undoes_reading() {
    let tagged = "(F はい)、(D あし)明日(F えー)行きます";
    assert_eq!(format(&parse("u", tagged).unwrap()), tagged);
}

#[test]
fn every_form_of_file_gives_the_same_segments() {
    let form_1 = "%講演ID:D99F0001\r\n%<SOT>\r\n0001 00000.400-00001.000 L:\r\n雨が & アメガ\r\n\
        (F えー & (F エー<H>\r\n0002 00000.900-00001.200 R:\r\n(F うん) & (F <VN>)\r\n\
        0003 00001.500-00002.000 L:\r\n%\r\nと)降る & ト)フル";
    let form_2 = "0001 0.4-1.0 L:雨が(F えー\n0002 0.9-1.2 R:(F うん)\n0003 1.5-2.0 L:と)降る\n";
    let sdb: String = [
        ("0001 0.4-1.0 L", "雨"),
        ("0001 0.4-1.0 L", "が・"),
        ("0002 0.9-1.2 R", "(F うん)"),
        ("0001 0.4-1.0 L", "(F えー"),
        ("0003 1.5-2.0 L", "と)降る"),
    ]
    .map(|(segment, word)| format!("1\t1\tD99F0001\t{segment}:-001-001\t\t{word}\t\n"))
    .concat();
    for (source, segments) in
        [(form_1, trn_segments(form_1)), (form_2, trn_segments(form_2)), (&sdb, sdb_segments(&sdb))]
    {
        let segments = segments.unwrap();
        assert_eq!(read(source, &segments), ["雨が{F えー}", "{B うん}", "{F と}降る"]);
        assert_eq!((segments[1].channel, segments[1].time.end), ('R', 1.2));
    }
}

#[test]
fn pieces_and_tags_point_into_the_file() {
    let source = "0001 0.4-1.0 L:雨が(F えー)(? 降る,振る)";
    let spoken = read_tags(source, &trn_segments(source).unwrap()).unwrap().remove(0);
    let texts = |ranges: Vec<Range<usize>>| ranges.into_iter().map(|range| &source[range]);
    assert!(texts(spoken.pieces).eq(["雨が", "えー", "降る"]));
    assert!(texts(spoken.tags).eq(["(F えー)"]));
}

#[test]
fn a_tag_without_text_is_counted() {
    let source = "0001 0.4-1.0 L:(D (?))雨が(F えー)(?)";
    let spoken = read_tags(source, &trn_segments(source).unwrap()).unwrap().remove(0);
    assert_eq!((spoken.textless_tags, spoken.utterance.disfluencies.len()), (1, 1));
}

#[test]
fn mistakes_name_their_line() {
    for (source, line) in [
        ("0001 0-1 L:\n(F え\n0002 1-2 R:あ)", 2),
        ("0001 0-1 L:\n雨\n雪)", 3),
        ("0001 0-1 L:\n0002 2-1 L:", 2),
        ("%\n雨", 2),
    ] {
        let error = trn_segments(source).and_then(|segments| read_tags(source, &segments));
        assert_eq!(error.unwrap_err().line, line, "{source}");
    }
}
