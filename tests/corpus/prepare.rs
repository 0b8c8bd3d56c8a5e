use crate::{Scratch, stereo_sphere, wav};

pub const CONVERSATION: &str = r#"swda_filename,act_tag,caller,text,pos
x,sd,A,"{D Well, } [ [ I, + I ] do-, + {F uh, } --","Well/UH ,/, [ I/PRP ] ,/, I/PRP do-/XX uh/UH"
x,b,B,# Uh-huh <laughter>. # /,Uh-huh/UH ./.
x,+,A,-- I don't ] sail. / *[[listen]],I/PRP do/VBP n't/RB sail/^VB ./.
x,x,B,<<door slams>>.
x,sd,B,"{F Oh, } [ [ we, + we, ] + we ] ((row)), ] {E I mean } -/",
"#;

/// Mississippi State's lines for words of a quarter second each, given as `treebank=corrected`.
fn alignment(words: &str) -> String {
    let line = |(index, word): (usize, &str)| {
        let (treebank, corrected) = word.split_once('=').unwrap_or((word, word));
        let start = index as f64 / 4.0;
        format!("sw-ms98-a-0001\tA.1\t{start}\t{}\t\t{treebank}\t{corrected}\n", start + 0.25)
    };
    words.split(' ').enumerate().map(line).collect()
}

/// The word times have the sides the other way round, as in some real conversations.
pub fn switchboard() -> Scratch {
    let scratch = Scratch::with(&[
        ("swda/sw00utt/sw_0001_4599.utt.csv", CONVERSATION),
        (
            "ms/4/sw4599B-ms98-a-penn.text",
            &alignment("[silence] Well I I do-=do[n't]- uh ---=so I don't sail"),
        ),
        ("ms/4/sw4599A-ms98-a-penn.text", &alignment("Uh-huh=um-hum Oh we we we row I mean")),
    ]);
    scratch.write("ldc/swb1_d1/data/sw04599.sph", stereo_sphere(3));
    scratch
}

#[test]
fn switchboard_with_times_and_audio() {
    let scratch = switchboard();
    scratch.succeed("prepare swbd swda out --times ms --audio ldc");
    assert_eq!(
        scratch.values("out/dev/annotations"),
        [
            "{D Well}, [ [ I +, I ] {W do-} +, {F uh}, I don't ] sail.",
            "{B Uh-huh}.",
            "{D Oh}, [ [ we +, we ] +, we ] row, {E I mean}",
        ]
    );
    assert_eq!(scratch.values("out/dev/pos")[0], "UH PRP PRP XX UH PRP VBP+RB VB");
    assert_eq!(scratch.values("out/dev/intended"), ["3=don't"]);
    assert_eq!(scratch.values("out/dev/segments")[0], "sw4599-A 0.250 2.500");
    assert_eq!(scratch.values("out/dev/words.ctm")[5], "1 1.500 0.250 I");
    assert_eq!(scratch.values("out/dev/reco2file_and_channel"), ["sw04599 B", "sw04599 A"]);
    scratch.succeed("data validate out/dev --read-audio");
    scratch.succeed("features out/dev --kind fbank");
    assert_eq!(scratch.values("out/dev/feats.scp").len(), 3);
    scratch.fail("prepare swbd swda out --times ms --audio swda", "found no audio");
}

#[test]
fn switchboard_presets() {
    let scratch = switchboard();
    for (preset, first, we) in [
        ("johnson", "[ [ i + i ] + {F uh} i do n't ]", "[ [ we + we ] + we ]"),
        ("whole-words", "[ [ i + i ] + {F uh} i don't ]", "[ [ we + we ] + we ]"),
        ("zayats", "[ [ i + i ] {W do-} + {F uh} i do n't ]", "[ we we + we ]"),
    ] {
        scratch.succeed(&format!("prepare swbd swda out --preset {preset}"));
        let lines = scratch.values("out/dev/annotations");
        assert_eq!(lines[0], format!("{{D well}} {first} sail"));
        assert_eq!(lines[2], format!("{{D oh}} {we} row {{E i mean}}"));
    }
    assert_eq!(scratch.values("out/dev/pos")[0], "UH PRP PRP XX UH PRP VBP RB VB");
}

#[test]
fn ami_with_headset_audio() {
    let xml = |body: &str| {
        format!(r#"<nite:root xmlns:nite="http://nite.sourceforge.net/">{body}</nite:root>"#)
    };
    let word = |(at, word): (usize, &str)| {
        let (text, trunc) = (word.trim_end_matches('-'), word.ends_with('-'));
        format!(
            r#"<w nite:id="w{at}" starttime="{at}" endtime="{at}.5" trunc="{trunc}">{text}</w>"#
        )
    };
    let words = "Mm . So the um the L_E_D_ gl- glow .".split(' ').enumerate().map(word);
    let child =
        |first: u32, last: u32| format!(r#"<nite:child href="f#id(w{first})..id(w{last})"/>"#);
    let dsfl = |kind: u32, body: String| {
        format!(
            r#"<dsfl><nite:pointer role="dsfl-type" href="t#id(ami_dsfl_{kind})"/>{body}</dsfl>"#
        )
    };
    let layer = [
        dsfl(3, child(2, 2)),
        dsfl(12, dsfl(19, child(3, 3)) + &dsfl(18, child(5, 5)) + &dsfl(5, child(4, 4))),
        dsfl(16, child(7, 7)),
        dsfl(7, dsfl(19, child(8, 8))),
    ];
    let seat = r#"<meeting observation="ES2008a"><speaker channel="2" nxt_agent="A" global_name="FEE900"/></meeting>"#;
    // FEE900 is a dev speaker, so only MEE901's words are unlabelled training text.
    let seat = seat.to_owned()
        + r#"<meeting observation="IB4001"><speaker channel="0" nxt_agent="A" global_name="FEE900"/>
             <speaker channel="1" nxt_agent="B" global_name="MEE901"/></meeting>
             <meeting observation="EN2001a"><speaker channel="0" nxt_agent="A" global_name="MEE902"/></meeting>"#;
    let acts = format!("<dact>{}</dact><dact>{}</dact>", child(0, 1), child(2, 9));
    let scratch = Scratch::with(&[
        ("ami/corpusResources/meetings.xml", &xml(&seat)),
        ("ami/words/ES2008a.A.words.xml", &xml(&words.collect::<String>())),
        ("ami/dialogueActs/ES2008a.A.dialog-act.xml", &xml(&acts)),
        ("ami/disfluency/ES2008a.A.disfluency.xml", &xml(&layer.concat())),
    ]);
    scratch.write("amicorpus/ES2008a/audio/ES2008a.Headset-2.wav", wav(9, 1));
    for side in ["IB4001.A", "IB4001.B", "IB4001.D", "EN2001a.A"] {
        let words: String = "Yes . We we agree .".split(' ').enumerate().map(word).collect();
        scratch.write(&format!("ami/words/{side}.words.xml"), xml(&words));
    }
    scratch.succeed("prepare ami ami out --audio amicorpus");
    assert_eq!(
        scratch.read("out/unlabelled/text"),
        "MEE901-IB4001-0001 Yes.\nMEE901-IB4001-0002 We we agree.\n"
    );
    assert_eq!(
        scratch.values("out/dev/annotations"),
        ["{B Mm}.", "{D So} [ the + {F um} the ] LED [ {W gl-} + glow ]."]
    );
    assert_eq!(scratch.values("out/dev/segments")[1], "ES2008a-A 2.000 8.500");
    assert!(scratch.succeed("data validate out/dev --read-audio").contains("2 with audio"));
}

#[test]
fn csj_in_mixed_layouts_with_one_broken_lecture() {
    let dialogue = "0001 00000.100-00000.900 L:(D あし)明日は\n0002 00000.500-00000.800 R:(F はい)\n\
                    0003 00001.200-00001.900 L:(F えー)晴れ\n0004 00002.100-00002.500 L:(R ××)さん\n";
    let scratch = Scratch::with(&[
        ("csj/TRN/Form2/core/D99F0001.trn", dialogue),
        ("csj/TRN/Form2/core/D01M0019.trn", dialogue),
        ("csj/dvd3/S99M0150/S99M0150.sdb", "1\t1\tS99M0150\t0001 0.1-0.9 L:-001-001\t\t雪\n"),
        ("csj/TRN/Form2/core/S99M0002.trn", "0001 0-1 L:雨\n0002 1-2 L:(F え\n"),
    ]);
    // "(F あの) & (F アノ)" in Shift_JIS.
    let lecture =
        b"%<SOT>\r\n0001 00000.200-00001.000 L:\r\n(F \x82\xa0\x82\xcc) & (F \x83\x41\x83\x6d)\r\n";
    scratch.write("csj/TRN/Form1/core/A01M0097.trn", lecture);
    scratch.write("csj/WAV/core/D99F0001.wav", wav(3, 2));
    scratch.fail("prepare csj csj out", "S99M0002.trn: line 2: this tag is never closed");
    assert_eq!(
        scratch.read("out/train/annotations"),
        "D99F0001-L_0000100_0001900 {W あし}明日は{F えー}晴れ\nD99F0001-R_0000500_0000800 {B はい}\n"
    );
    assert_eq!(scratch.values("out/train/reco2file_and_channel"), ["D99F0001 A", "D99F0001 B"]);
    assert_eq!(scratch.values("out/dev/text"), ["雪"]);
    assert_eq!(scratch.values("out/eval1/annotations"), ["{F あの}"]);
    scratch.succeed("data validate out/train --read-audio");
}

#[test]
fn hazumi_keeps_only_the_user() {
    let tier = |name: &str, texts: &[&str]| {
        let annotation = |(at, text)| {
            format!(
                r#"<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="{name}{at}" TIME_SLOT_REF1="t{at}"
                TIME_SLOT_REF2="t2"><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>"#
            )
        };
        let annotations: String = texts.iter().enumerate().map(annotation).collect();
        format!(r#"<TIER LINGUISTIC_TYPE_REF="default-lt" TIER_ID="{name}">{annotations}</TIER>"#)
    };
    let slots =
        [0, 1, 2].map(|at| format!(r#"<TIME_SLOT TIME_SLOT_ID="t{at}" TIME_VALUE="{at}000"/>"#));
    let file = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?><ANNOTATION_DOCUMENT><TIME_ORDER>{}</TIME_ORDER>{}{}</ANNOTATION_DOCUMENT>"#,
        slots.concat(),
        tier("sys_utterance", &["山は好きですか"]),
        tier("user_utterance", &["(F はい)|（Ｆ えっと）(Dふ)富士山です", "(F あ"]),
    );
    let scratch = Scratch::with(&[("hazumi/Hazumi1712/elan/1712F9001.eaf", &file)]);
    scratch.succeed("prepare hazumi hazumi out");
    assert_eq!(
        scratch.read("out/dev/annotations"),
        "1712F9001-0001 {B はい}、{F えっと}{W ふ}富士山です\n"
    );
}

#[test]
fn disfl_qa_spans_come_from_the_difference() {
    let pairs = r#"{
        "a": {"original": "Who built the old mill?", "disfluent": "Who built the dam or uh sorry the old mill?"},
        "b": {"original": "When did it open?", "disfluent": "Where no wait when did it open?"},
        "c": {"original": "Is Lima far?", "disfluent": "Is Quito far, no, Lima?"}}"#;
    let scratch = Scratch::with(&[("qa/dev.json", pairs)]);
    scratch.succeed("prepare disfl-qa qa out");
    assert_eq!(
        scratch.values("out/dev/annotations"),
        [
            "Who built [ the dam + {E or} {F uh} {E sorry} the old ] mill?",
            "[ Where + ] {E no wait} when did it open?",
        ]
    );
}

#[test]
fn unlabelled_corpora_are_cut_into_sentences_without_their_tags() {
    let call = "token|speaker|ts|endTs|punctuation\nAsk|0|1.0|1.2|\nMr|0|1.2|1.5|.\nOde|0|1.5|2.0|\n\
                <laugh>|0|||.\nWhy|1|3.0|3.5|?\nSo|0|||,\nuh|0|||…\n";
    let grid = "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n0 2 <exists> 1 \"IntervalTier\" \
                \"Speaker\" 0 2 1 0 2 \"Any <UNSURE>pain</UNSURE>? It, it <UNIN/>.\"";
    let scratch = Scratch::with(&[("calls/7.aligned.nlp", call), ("visits/doctor.TextGrid", grid)]);
    scratch.succeed("prepare earnings22 calls a");
    assert_eq!(scratch.values("a/unlabelled/text"), ["Ask Mr. Ode.", "So, uh…", "Why?"]);
    assert_eq!(scratch.values("a/unlabelled/segments"), ["7 1.000 2.000", "7 3.000 3.500"]);
    scratch.succeed("prepare primock57 visits b");
    assert_eq!(scratch.values("b/unlabelled/text"), ["Any pain?", "It, it."]);
    assert!(!scratch.0.path().join("b/unlabelled/annotations").exists());
    scratch.write("calls/7.aligned.nlp", "token|speaker|ts|endTs|punctuation\nAsk|0|1|1e308|\n");
    scratch.succeed("prepare earnings22 calls a");
    assert_eq!(scratch.values("a/unlabelled/text"), ["Ask"]);
    assert!(!scratch.0.path().join("a/unlabelled/segments").exists());
    scratch.write("calls/7.aligned.nlp", "token|speaker\nAsk|0\n");
    scratch.fail("prepare earnings22 calls a", "no column \"ts\"");
}
