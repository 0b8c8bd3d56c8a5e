//! The published models that Yodomi listens with, pinned to their revisions and hashes.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

/// One revision of a repository on the Hugging Face hub.
#[derive(Debug)]
pub struct Release {
    pub(crate) repository: &'static str,
    pub(crate) revision: &'static str,
    pub(crate) files: &'static [ReleasedFile],
}

#[derive(Debug)]
pub(crate) struct ReleasedFile {
    pub name: &'static str,
    pub bytes: u64,
    /// Quick enough to check at every use, which finds damage in the cache.
    pub crc32: u32,
    /// Checked after a download, which finds any other file.
    pub sha256: &'static str,
}

impl ReleasedFile {
    /// Whether the file at `path` is this one, undamaged.
    pub fn is_at(&self, path: &Path) -> bool {
        let checksum = || {
            let mut file = BufReader::with_capacity(1 << 18, File::open(path)?);
            let mut hasher = crc32fast::Hasher::new();
            while let bytes @ [_, ..] = file.fill_buf()? {
                hasher.update(bytes);
                let count = bytes.len();
                file.consume(count);
            }
            io::Result::Ok(hasher.finalize())
        };
        path.metadata().is_ok_and(|found| found.len() == self.bytes)
            && checksum().is_ok_and(|found| found == self.crc32)
    }
}

const fn file(name: &'static str, bytes: u64, crc32: u32, sha256: &'static str) -> ReleasedFile {
    ReleasedFile { name, bytes, crc32, sha256 }
}

impl Release {
    /// Its name without its publisher, which is also that of its folder.
    pub fn name(&self) -> &'static str {
        self.repository.rsplit('/').next().unwrap_or(self.repository)
    }

    pub(crate) fn address(&self, hub: &str, file: &ReleasedFile) -> String {
        let (hub, Self { repository, revision, .. }) = (hub.trim_end_matches('/'), self);
        format!("{hub}/{repository}/resolve/{revision}/{}", file.name)
    }

    /// wav2vec2, tuned on 960 hours of English.
    pub const WAV2VEC2_BASE: Self = Self {
        repository: "facebook/wav2vec2-base-960h",
        revision: "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
        files: &[
            file(
                "config.json",
                1_596,
                0x6405_9655,
                "d3ec255c063d9f95057b553b19c20135b259875834a4fe9deb218a6be25b4cf3",
            ),
            file(
                "vocab.json",
                291,
                0x554d_f423,
                "19727f8944fe6459fc3f240ae2c198395b740f6a029bd23e06656266b83bcf64",
            ),
            file(
                "model.safetensors",
                377_607_901,
                0xbd2a_f4dd,
                "8aa76ab2243c81747a1f832954586bc566090c83a0ac167df6f31f0fa917d74a",
            ),
        ],
    };

    /// Whisper with 74 million weights.
    pub const WHISPER_BASE: Self = Self {
        repository: "openai/whisper-base",
        revision: "e37978b90ca9030d5170a5c07aadb050351a65bb",
        files: &[
            file(
                "config.json",
                1_983,
                0x1c85_3e25,
                "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1",
            ),
            file(
                "generation_config.json",
                3_807,
                0x1eaa_059c,
                "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
            ),
            file(
                "tokenizer.json",
                2_480_466,
                0xacc7_f5a8,
                "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
            ),
            file(
                "model.safetensors",
                290_403_936,
                0x731f_8e29,
                "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
            ),
        ],
    };

    /// Whisper with 244 million weights.
    pub const WHISPER_SMALL: Self = Self {
        repository: "openai/whisper-small",
        revision: "973afd24965f72e36ca33b3055d56a652f456b4d",
        files: &[
            file(
                "config.json",
                1_967,
                0x2b40_1d94,
                "e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4",
            ),
            file(
                "generation_config.json",
                3_868,
                0xa3ce_4a1b,
                "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53",
            ),
            file(
                "tokenizer.json",
                2_480_466,
                0xacc7_f5a8,
                "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
            ),
            file(
                "model.safetensors",
                966_995_080,
                0x84b4_b296,
                "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
            ),
        ],
    };
}
