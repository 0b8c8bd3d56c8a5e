use yodomi_transcript::{Interval, Kind};

use super::*;

fn read(files: &[(&str, &str)]) -> crate::Result<DataDir> {
    let directory = tempfile::tempdir().unwrap();
    for (name, content) in files {
        std::fs::write(directory.path().join(name), content).unwrap();
    }
    DataDir::read(directory.path())
}

#[test]
fn every_file_is_read_and_written_back() {
    let data = read(&[
        ("text", "a Uh, th- there\r\n\r\nb first\r\nc えー今日\r\n"),
        ("annotations", "a {F uh} [ {W th-} + there ]\nc {F えー}今日\n"),
        ("segments", "a call 5 7\nb call 1 2\n"),
        ("utt2spk", "a kim\nb kim\n"),
        ("words.ctm", "a 1 0.1 0.2 uh\na 1 0.3 0 <eps>\na 1 1 0.5 there\nc 1 1 1 えー\n"),
        ("pos", "a UH XX RB\n"),
        ("intended", "a 1=there\n"),
        ("wav.scp", "call sph2pipe call.sph |\n"),
        ("reco2file_and_channel", "call call B\n"),
    ])
    .unwrap();
    let [first, second, japanese] = &data.utterances[..] else { panic!() };
    assert_eq!((first.id.as_str(), second.text.as_str()), ("b", "Uh, th- there"));
    assert_eq!(second.disfluencies[0].kind, Kind::Filler);
    assert_eq!(second.disfluencies[0].time, Some(Interval { start: 5.1, end: 5.3 }));
    assert_eq!(second.tokens[1].time, None);
    assert_eq!(japanese.tokens[1].time, Some(Interval { start: 1.5, end: 2.0 }));
    assert_eq!(data.audio_of(second).unwrap().channel, Some(1));
    assert_eq!(data.audio_of(japanese), None);
    assert_eq!(data.pos_of(second).unwrap(), ["UH", "XX", "RB"]);

    let copy = tempfile::tempdir().unwrap();
    data.write(copy.path()).unwrap();
    assert_eq!(DataDir::read(copy.path()).unwrap(), data);
}

#[test]
fn annotations_match_text_in_another_normal_form() {
    let data = read(&[("text", "a cafe\u{301} it’s"), ("annotations", "a [ Café + ] it's")]);
    assert_eq!(data.unwrap().utterances[0].disfluencies[0].bytes, 0..6);
}

#[test]
fn errors_name_the_file_line_and_cause() {
    for (name, content, expected) in [
        ("annotations", "\na {F uh} no", "annotations: line 2: a: word 2 is \"no\", but \"yes\""),
        ("annotations", "z yes", "annotations: line 1: z: no such utterance"),
        ("segments", "a call 3 2", "segments: line 1: a: it ends at 2"),
        ("segments", "a call 1 2 B", "channel \"B\" is not a number from 0"),
        ("segments", "a call NaN 2", "\"NaN\" is not a time"),
        ("utt2spk", "a kim\na lee", "utt2spk: line 2: a: it is also on line 1"),
        ("words.ctm", "call A 0 1 uh", "must hold the utterance IDs"),
        ("pos", "a UH", "1 tags for 2 tokens"),
    ] {
        let message = read(&[("text", "a uh yes"), (name, content)]).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn what_could_not_be_read_back_is_not_written() {
    let refusal = |change: &dyn Fn(&mut Utterance)| {
        let mut data = read(&[("text", "a uh yes")]).unwrap();
        change(&mut data.utterances[0]);
        let directory = tempfile::tempdir().unwrap();
        let message = data.write(directory.path()).unwrap_err().to_string();
        assert_eq!(directory.path().read_dir().unwrap().count(), 0);
        message
    };
    for (start, end) in [(1.0, 1e9), (1.0, 1e308), (-1.0, 2.0), (3.0, 2.0), (f64::NAN, 2.0)] {
        let message = refusal(&|u| u.time = Some(Interval { start, end }));
        assert!(message.contains("a cannot be spoken from"), "{message}");
    }
    let late = Some(Interval { start: 1.0, end: 1e12 });
    assert!(refusal(&|u| u.tokens[1].time = late).contains("a cannot be spoken from 1.0 to"));
    assert!(refusal(&|u| u.id = "\u{feff}".into()).contains("cannot be an ID"));
}

/// A WAV file of silence at 8 kHz.
fn wav(channels: u16, seconds: u32) -> Vec<u8> {
    let bytes_per_second = 16_000 * u32::from(channels);
    let data = seconds * bytes_per_second;
    let format = [
        16,
        1 | u32::from(channels) << 16,
        8000,
        bytes_per_second,
        2 * u32::from(channels) | 16 << 16,
    ];
    let format = format.map(u32::to_le_bytes).concat();
    let sizes = [36 + data, data].map(u32::to_le_bytes);
    [b"RIFF", &sizes[0][..], b"WAVEfmt ", &format, b"data", &sizes[1], &vec![0; data as usize]]
        .concat()
}

#[test]
fn segments_have_channels_and_open_ends_in_archived_audio() {
    let directory = tempfile::tempdir().unwrap();
    let first = [b"mono ", &wav(1, 1)[..], b"call "].concat();
    for (name, content) in [
        ("wav.ark", [&first[..], &wav(2, 3), b"next ", &wav(1, 1)].concat()),
        ("wav.scp", format!("mono wav.ark:5\ncall wav.ark:{}\n", first.len()).into()),
        ("segments", "a call 0 1 0\nb call 1.5 -1 1\nc mono 0.5 -1 0\n".into()),
        ("text", "a yes\nb no\nc so\n".into()),
    ] {
        std::fs::write(directory.path().join(name), content).unwrap();
    }
    let data = DataDir::read(directory.path()).unwrap();
    let place = |u: &Utterance| {
        let (time, audio) = (u.time.unwrap(), data.audio_of(u).unwrap());
        let channels = audio.source.open().unwrap().channels();
        format!(
            "{} {}-{} {:?}/{channels}",
            u.recording_or_id(),
            time.start,
            time.end,
            audio.channel
        )
    };
    let places: Vec<_> = data.utterances.iter().map(place).collect();
    assert_eq!(places, ["call-0 0-1 Some(0)/2", "call-1 1.5-3 Some(1)/2", "mono 0.5-1 Some(0)/1"]);

    let copy = tempfile::tempdir().unwrap();
    data.write(copy.path()).unwrap();
    assert_eq!(DataDir::read(copy.path()).unwrap(), data);
    let astray = AudioSource::Archived(directory.path().join("wav.ark"), 6).open();
    assert!(astray.is_err_and(|error| error.to_string().contains("no WAV file begins")));
}

#[test]
fn a_command_is_not_run_to_find_an_open_end() {
    let files = [
        ("text", "a yes"),
        ("segments", "a call 1 -1"),
        ("wav.scp", "call cat a.wav |"),
        ("reco2dur", "call 4.5"),
    ];
    assert!(read(&files[..3]).unwrap_err().to_string().contains("give it in reco2dur"));
    assert_eq!(read(&files).unwrap().utterances[0].time, Some(Interval { start: 1.0, end: 4.5 }));
}
