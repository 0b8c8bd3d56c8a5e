//! Where the pretrained speech models are kept.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::time::Duration;

use hf_hub::Cache;

use crate::Error;
use crate::download::Hub;
use crate::releases::{Release, ReleasedFile};

const HUB: &str = "https://huggingface.co";
const TIMEOUT_SECONDS: u64 = 30;

/// The places where models are looked for, and the hub from which missing ones come.
#[derive(Clone)]
pub struct Store {
    /// It has a subfolder for each model.
    folder: PathBuf,
    /// Hugging Face's cache, for the models that `folder` lacks.
    shared: Option<Cache>,
    /// `None` to stay offline.
    hub: Option<Hub>,
    /// Whether the files have to be the published ones.
    is_pinned: bool,
}

impl Store {
    /// The user's cache: `YODOMI_CACHE` if that is set. Otherwise it is Hugging Face's, for the
    /// models that are not in `yodomi` in the platform's cache folder. The variables `HF_*` mean
    /// what they do to Hugging Face's own tools.
    pub fn cache() -> Self {
        Self::from_settings(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    }

    fn from_settings(setting: impl Fn(&str) -> Option<String>) -> Self {
        let path = |name| setting(name).map(PathBuf::from);
        let is_on = |name| {
            setting(name).is_some_and(|value| {
                ["1", "on", "yes", "true"].iter().any(|word| value.eq_ignore_ascii_case(word))
            })
        };
        let caches = path("XDG_CACHE_HOME")
            .unwrap_or_else(|| dirs::home_dir().unwrap_or_default().join(".cache"));
        let home = Cache::new(path("HF_HOME").unwrap_or(caches.join("huggingface")).join("hub"));
        let token = || setting("HF_TOKEN").or_else(|| home.token());
        let timeout = setting("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
        let hub = (!is_on("HF_HUB_OFFLINE")).then(|| Hub {
            address: setting("HF_ENDPOINT").unwrap_or(HUB.into()),
            token: if is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") { None } else { token() },
            timeout: Duration::from_secs(timeout.unwrap_or(TIMEOUT_SECONDS)),
            first_wait: Duration::from_secs(1),
        });
        let own = path("YODOMI_CACHE");
        Self {
            shared: own.is_none().then(|| path("HF_HUB_CACHE").map_or(home, Cache::new)),
            folder: own.unwrap_or_else(|| dirs::cache_dir().unwrap_or(caches).join("yodomi")),
            hub,
            is_pinned: true,
        }
    }

    /// A folder that the user has filled. Nothing is downloaded into it, and nothing is checked.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), shared: None, hub: None, is_pinned: false }
    }

    /// The folder of each release, once all its files are there and whole. A progress bar shows on
    /// a terminal.
    ///
    /// # Errors
    /// When a file is missing or damaged, and cannot be had. The message lists what to put where.
    pub fn fetch<const N: usize>(&self, releases: [&Release; N]) -> Result<[PathBuf; N], Error> {
        let folders = releases.map(|release| self.folder_of(release));
        let mut wanted = Vec::new();
        for (release, folder) in releases.into_iter().zip(&folders) {
            for file in release.files {
                let path = folder.join(file.name);
                if !(if self.is_pinned { file.is_at(&path) } else { path.is_file() }) {
                    wanted.push((release, file, path));
                }
            }
        }
        for (done, (release, file, path)) in wanted.iter().enumerate() {
            self.bring(release, file, path).map_err(|cause| {
                let advice = wanted[done..].iter().map(|(release, file, path)| {
                    format!("\n  {}\n    as {}", release.address(HUB, file), path.display())
                });
                Error::Missing { cause, wanted: advice.collect() }
            })?;
        }
        Ok(folders)
    }

    fn folder_of(&self, release: &Release) -> PathBuf {
        let own = self.folder.join(release.name());
        let is_filled = release.files.iter().all(|file| own.join(file.name).is_file());
        match self.shared.as_ref().filter(|_| !is_filled) {
            Some(cache) => cache.model(release.repository.into()).pointer_path(release.revision),
            None => own,
        }
    }

    fn bring(&self, release: &Release, file: &ReleasedFile, path: &Path) -> Result<(), String> {
        let is_damaged = path.is_file();
        let fault =
            format!("{} is {}", path.display(), if is_damaged { "damaged" } else { "missing" });
        let Some(hub) = &self.hub else { return Err(fault) };
        if is_damaged {
            log::warn!("{fault}, and is downloaded again");
        }
        hub.download(release, file, path).map_err(|error| {
            format!("cannot download {} of {}: {error}", file.name, release.repository)
        })
    }
}
