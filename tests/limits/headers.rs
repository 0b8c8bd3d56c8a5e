//! Headers that declare far more than there is.

use crate::Folder;

/// A tenth of a second, under a header that declares 4 GB.
fn wav(channels: u16, rate: u32) -> Vec<u8> {
    let [low, high] = [rate as u16, (rate >> 16) as u16];
    let format = [1, channels, low, high, 0, 0, channels.wrapping_mul(2), 16].map(u16::to_le_bytes);
    let start = b"RIFF\xf0\xff\xff\xffWAVEfmt \x10\0\0\0";
    [start, format.as_flattened(), b"data\xf0\xff\xff\xef", &[1; 1600]].concat()
}

#[test]
fn recordings() {
    let sphere = |fields: &str| {
        let header = format!("NIST_1A\n   1024\nsample_rate -i 8000\n{fields}\nend_head\n");
        format!("{header:2624}").into_bytes()
    };
    for file in [wav(1, 8000), sphere("sample_count -i 999999999999999")] {
        Folder::with("sound", file).run("features sound -o a.npy").unwrap();
    }
    for (file, cause) in [
        (wav(20_000, 8000), "20000 channels"),
        (wav(1, u32::MAX), "4294967295"),
        (sphere("channel_count -i 99999999999"), "99999999999 channels"),
    ] {
        Folder::with("sound", file).refuses("features sound -o a.npy", cause);
    }
}

#[test]
fn an_archive_is_not_read_to_its_end_to_find_out() {
    let folder = Folder::with("feats.ark", b"u \0BFM \x04\xff\xff\xff\x7f\x04\x7b\0\0\0");
    folder.lengthen("feats.ark", 1 << 32);
    for name in ["feats.scp", "cmvn.scp"] {
        folder.write(name, "u feats.ark:2\n");
    }
    folder.write("feats.toml", "kind = 'full'\nsample_rate = 16000\n");
    folder.write("text", "u we went\n");
    folder.refuses("tag .", "the file ends before the matrix does");
}

#[test]
fn model_files() {
    let array =
        br#"{"a":{"dtype":"F32","shape":[1000000,1000000],"data_offsets":[0,4000000000000]}}"#;
    for bytes in
        [[&u64::MAX.to_le_bytes()[..], b"{}"], [&(array.len() as u64).to_le_bytes(), array]]
    {
        Folder::with("model", bytes.concat()).refuses("models model", "not a model file");
    }
}

#[test]
fn an_arpa_file() {
    let arpa = "\\data\\\nngram 1=999999999999\n\n\\1-grams:\n-1\ta\n\n\\end\\\n";
    let message = yodomi_ngram::read_arpa(arpa).unwrap_err().to_string();
    assert!(message.contains("declares 999999999999 1-grams, but there are 1"), "{message}");
}
