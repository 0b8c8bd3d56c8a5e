//! Where the cuts fall.

use crate::{Folder, Word, ctm, frame, voice};

const UMS: &str = "a.wav a.ctm --marked --filler um";
const SPACED: [Word; 3] = [("so", 1.0, 2.0), ("um", 2.3, 2.8), ("yes", 3.3, 4.0)];
const JOINED: [Word; 3] = [("so", 1.0, 2.0), ("um", 2.0, 2.5), ("yes", 2.5, 4.0)];

#[test]
fn the_longer_pause_stays_and_the_filler_does_not() {
    let folder = Folder::saying(&SPACED);
    for (option, pause) in [("", 0.5), (" --max-pause 0.2", 0.2)] {
        let [[start, end]] = folder.listed(&format!("{UMS}{option}"))[..] else { panic!() };
        assert!(start < 2.29 && end > 2.81, "{start} {end}");
        assert!((1.3 - (end - start) - pause).abs() < 0.05, "{start} {end}");
    }
}

#[test]
fn no_sample_of_a_kept_word_changes() {
    let folder = Folder::saying(&JOINED);
    for options in ["", " --crossfade 0.1", " --max-pause 0", " --mute"] {
        folder.cut(&format!("{UMS} -o b.wav{options}"));
        let (before, after) = (folder.samples("a.wav"), folder.samples("b.wav"));
        assert!(after != before && after.starts_with(&before[..frame(2.0)]), "{options}");
        assert!(after.ends_with(&before[frame(2.5)..]), "{options}");
    }
}

#[test]
fn an_edge_moves_to_the_quiet_when_the_times_are_off() {
    let folder = Folder::saying(&[("so", 1.0, 2.0), ("um", 2.06, 2.6), ("yes", 2.66, 4.0)]);
    for (early, late) in [(1.92, 2.74), (2.0, 2.66)] {
        folder.write(
            "a.ctm",
            ctm("A", &[("so", 1.0, early), ("um", early, late), ("yes", late, 4.0)]),
        );
        let [[start, end]] = folder.listed(UMS)[..] else { panic!() };
        assert!((2.01..=2.06).contains(&start) && (2.6..=2.65).contains(&end), "{start} {end}");
    }
}

#[test]
fn speech_that_the_transcript_lacks_is_not_taken_for_a_pause() {
    let folder = Folder::saying(&[("so", 1.0, 2.0), ("um", 3.0, 3.5), ("yes", 5.5, 6.0)]);
    let missed = [
        ("so", 1.0, 2.0),
        ("well", 2.5, 2.9),
        ("um", 3.0, 3.5),
        ("no", 3.7, 4.0),
        ("yes", 5.5, 6.0),
    ];
    folder.write_wav("a.wav", &[voice(&missed, 0)]);
    let [[start, end]] = folder.listed(&format!("{UMS} --max-pause 0.05"))[..] else { panic!() };
    assert!(start >= 2.91 && end <= 3.69, "{start} {end}");
}

#[test]
fn a_filler_without_a_believable_time_stays() {
    let folder = Folder::saying(&[("so", 1.0, 2.0), ("and", 2.3, 6.0)]);
    for (end, reason) in [(2.3, "not found in the audio"), (6.0, "hide other words")] {
        folder.write("a.ctm", ctm("A", &[("so", 1.0, 2.0), ("um", 2.3, end)]));
        let list = folder.cut(&format!("{UMS} --dry-run"));
        assert!(list.contains(&format!("{reason}\n# 0 cuts")), "{list}");
    }
}

#[test]
fn a_filler_stays_where_another_speaker_overlaps() {
    let folder = Folder::saying(&SPACED);
    folder.write("a.ctm", ctm("A", &SPACED) + &ctm("B", &[("right", 2.6, 3.0)]));
    for options in ["", " --speaker A"] {
        let list = folder.cut(&format!("{UMS} --dry-run{options}"));
        assert!(
            list.starts_with("# left in at 2.30 s, filler: um: another speaker overlaps\n# 0 cuts"),
            "{list}"
        );
    }
    folder.write("a.ctm", ctm("A", &SPACED) + &ctm("B", &[("right", 2.85, 3.2)]));
    assert!(matches!(folder.listed(UMS)[..], [[_, end]] if end < 2.85));
}

#[test]
fn a_second_channel_is_heard_though_the_transcript_lacks_it() {
    let words = [("so", 0.5, 2.0), ("um", 2.3, 2.8), ("yes", 3.3, 5.0), ("um", 5.3, 5.8)];
    let folder = Folder::saying(&words);
    let (ana, bo) = (voice(&words, 0), voice(&[("right", 2.4, 2.7), ("and", 7.0, 9.5)], 1));
    let with_leak =
        |own: &[i32], other: &[i32]| own.iter().zip(other).map(|(a, b)| a + b / 12).collect();
    folder.write_wav("a.wav", &[with_leak(&ana, &bo), with_leak(&bo, &ana)]);
    assert!(matches!(folder.listed(UMS)[..], [[start, _]] if start > 5.0));

    // One voice that is louder on the left is not two.
    folder.write_wav("a.wav", &[ana.clone(), with_leak(&voice(&[], 1), &ana)]);
    assert_eq!(folder.listed(UMS).len(), 2);
}

#[test]
fn a_second_voice_is_heard_whatever_its_gain_leak_and_length() {
    let words =
        [("so", 0.5, 2.0), ("um", 2.3, 2.8), ("yes", 3.3, 5.0), ("um", 5.3, 5.8), ("no", 6.1, 6.6)];
    let folder = Folder::saying(&words);
    let scaled =
        |samples: &[i32], gain: f64| Vec::from_iter(samples.iter().map(|&x| f64::from(x) * gain));
    let mixed = |own: &[f64], other: &[f64], leak: f64| {
        Vec::from_iter(own.iter().zip(other).map(|(own, other)| (own + leak * other) as i32))
    };
    for (start, end) in [(2.4, 2.7), (2.72, 2.8), (1.0, 4.0)] {
        for (softness, gain, leak) in [(1.0, 1.0, 0.4), (1.0, 0.02, 0.0), (0.1, 1.0, 0.2)] {
            let mut ana = scaled(&voice(&words, 0), 1.0);
            ana[frame(2.3)..frame(2.8)].iter_mut().for_each(|sample| *sample *= softness);
            let bo = scaled(&voice(&[("right", start, end), ("and", 7.0, 9.5)], 1), gain);
            folder.write_wav("a.wav", &[mixed(&ana, &bo, leak), mixed(&bo, &ana, leak)]);
            let cuts = folder.listed(UMS);
            let case = format!("from {start}, {softness} {gain} {leak}: {cuts:?}");
            assert!(matches!(cuts[..], [[start, _]] if start > 5.0), "{case}");
        }
    }
}

#[test]
fn each_speaker_s_own_filler_goes() {
    let (ana, bo) = ([("so", 0.5, 2.0), ("um", 2.3, 2.8)], [("um", 4.0, 4.5), ("yes", 4.8, 7.0)]);
    let folder = Folder::saying(&[ana, bo].concat());
    folder.write_wav("a.wav", &[voice(&ana, 0), voice(&bo, 1)]);
    let removed: f64 = folder.listed(UMS).iter().map(|[start, end]| end - start).sum();
    assert!(removed > 1.0 && !folder.cut(&format!("{UMS} -n")).contains("left in"));
}

#[test]
fn by_default_only_fillers_and_fragments_go() {
    let words = ["the", "the", "um", "fer-", "ferry", "left"];
    let words: Vec<Word> = (1..)
        .zip(words)
        .map(|(at, word)| (word, f64::from(at) * 0.7, f64::from(at) * 0.7 + 0.4))
        .collect();
    let folder = Folder::saying(&words);
    folder.cut("a.wav a.ctm --no-listen --write-transcript b.txt");
    assert_eq!(folder.text("b.txt"), "A: the the ferry left\n");
    folder.cut(
        "a.wav a.ctm --no-listen --write-transcript b.txt --remove filler,fragment,reparandum",
    );
    assert_eq!(folder.text("b.txt"), "A: the ferry left\n");
}

#[test]
fn a_filler_that_was_only_heard_goes_if_it_is_likely() {
    let folder = Folder::saying(&SPACED);
    for (p, cuts) in [(0.9, 1), (0.3, 0)] {
        let line = serde_json::json!({"text": "so yes",
            "tokens": [{"chars": [0, 2], "start": 1, "end": 2}, {"chars": [3, 6], "start": 3.3, "end": 4}],
            "disfluencies": [{"kind": "filler", "chars": [3, 3], "start": 2.3, "end": 2.8, "p": p}]});
        folder.write("a.jsonl", line.to_string());
        assert_eq!(folder.listed("a.wav a.jsonl --marked").len(), cuts);
        folder.cut("a.wav a.jsonl --marked -o b.jsonl");
        assert_eq!(folder.text("b.jsonl").matches("filler").count(), 1 - cuts);
    }
}

#[test]
fn the_new_transcript_fits_the_new_recording() {
    let folder = Folder::saying(&SPACED);
    folder.cut(&format!("{UMS} -o b.wav --write-transcript b.ctm"));
    let onset =
        folder.samples("b.wav").iter().skip(frame(2.0)).position(|sample| sample.abs() > 100);
    let start = 2.0 + onset.unwrap() as f64 / 8_000.0;
    assert_eq!(folder.text("b.ctm"), format!("a A 1.00 1.00 so\na A {start:.3} 0.700 yes\n"));

    folder.cut(&format!("{UMS} --mute -o b.srt"));
    assert!(folder.text("b.srt").ends_with("2\n00:00:03,300 --> 00:00:04,000\nyes\n\n"));

    folder.write("cuts.txt", "0.5 2.1");
    folder.cut("a.wav a.ctm --marked --cuts cuts.txt -o b.ctm");
    assert_eq!(folder.text("b.ctm"), "a A 0.700 0.500 um\na A 1.700 0.700 yes\n");
}
