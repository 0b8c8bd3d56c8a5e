//! What becomes of the samples.

use hound::WavReader;

use crate::{Folder, RATE, frame, voice};

const TONE: [crate::Word; 1] = [("hum", 0.0, 10.0)];

#[test]
fn all_but_the_crossfades_is_bit_identical_at_every_depth() {
    let folder = Folder::new();
    folder.write("cuts.txt", "1 2\n5 5.5\n");
    folder.write("none.txt", "");
    for (bits, count) in [(8, 1), (16, 2), (24, 6), (32, 2)] {
        let deep =
            |seed| voice(&TONE, seed).into_iter().map(|x| (x * 65_537) >> (32 - bits)).collect();
        folder.write_deep_wav("a.wav", &(0..count).map(deep).collect::<Vec<_>>(), bits);
        folder.cut("a.wav --cuts cuts.txt -o b.wav");
        let spec = |name| WavReader::open(folder.path(name)).unwrap().spec();
        assert_eq!(spec("b.wav"), spec("a.wav"));

        let (before, after) = (folder.samples("a.wav"), folder.samples("b.wav"));
        let at = |seconds: f64| frame(seconds) * count as usize;
        assert_eq!(after.len(), at(8.5));
        for (start, end, shift) in [(0.0, 0.99, 0.0), (2.01, 4.99, 1.0), (5.51, 10.0, 1.5)] {
            assert!(
                before[at(start)..at(end)] == after[at(start - shift)..at(end - shift)],
                "{bits}"
            );
        }
        if count < 6 {
            folder.cut("a.wav --cuts cuts.txt -o b.flac");
            folder.cut("b.flac --cuts none.txt -o c.wav");
            assert!(folder.samples("c.wav") == after && spec("c.wav") == spec("a.wav"), "{bits}");
        }
    }
}

#[test]
fn a_tone_never_jumps_where_it_is_cut_or_muted() {
    let folder = Folder::saying(&TONE);
    folder.write("cuts.txt", "0 0.501\n1.001 2.0035\n2.02 3.0012\n9.001 10\n");
    let largest_step = |name| {
        let samples = [vec![0], folder.samples(name), vec![0]].concat();
        samples.windows(2).map(|pair| (pair[1] - pair[0]).abs()).max().unwrap()
    };
    let own = largest_step("a.wav");
    for (options, clicks) in [("", false), (" --mute", false), (" --crossfade 0", true)] {
        folder.cut(&format!("a.wav --cuts cuts.txt -o b.wav{options}"));
        assert_eq!(largest_step("b.wav") > own * 3 / 2, clicks, "{options}");
    }
}

#[test]
fn muting_keeps_the_length_and_changes_only_the_cut() {
    let folder = Folder::saying(&TONE);
    folder.write("cuts.txt", "1 2");
    folder.cut("a.wav --cuts cuts.txt --mute -o b.wav");
    let (before, after) = (folder.samples("a.wav"), folder.samples("b.wav"));
    assert!(after[..RATE] == before[..RATE] && after[2 * RATE..] == before[2 * RATE..]);
    assert!(after[frame(1.02)..frame(1.98)].iter().all(|&sample| sample == 0));
}

#[test]
fn audio_can_pass_through_pipes() {
    let folder = Folder::saying(&TONE);
    folder.write("cuts.txt", "1 2");
    folder.cut("a.wav --cuts cuts.txt -o b.wav");
    let input = std::fs::File::open(folder.path("a.wav")).unwrap();
    let output = folder.command("- --cuts cuts.txt -o -").stdin(input).output().unwrap();
    assert!(output.stdout == std::fs::read(folder.path("b.wav")).unwrap());
}
