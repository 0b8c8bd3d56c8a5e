//! Where networks run.

use std::str::FromStr;
use std::sync::OnceLock;

static CURRENT: OnceLock<Device> = OnceLock::new();

/// The processor or a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// The processor.
    #[default]
    Cpu,
    /// The NVIDIA GPU of this number. A process can use only one.
    Cuda(usize),
}

/// A device that cannot be used, or has failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum DeviceError {
    #[error("this build has no GPU support; build with `--features cuda`, or use --device cpu")]
    NotBuilt,
    #[error("this process has already chosen another device")]
    AlreadyChosen,
    #[cfg(feature = "cuda")]
    #[error(transparent)]
    Cuda(#[from] yodomi_kernels::Error),
}

impl Device {
    /// The device of all weights that are made or loaded from now on.
    pub fn current() -> Self {
        CURRENT.get().copied().unwrap_or_default()
    }

    /// Makes this the current device for the rest of the process, and runs `work`.
    /// Without this frame around it, a GPU's failure would end the thread.
    ///
    /// # Errors
    /// When the device cannot be used, or fails during the work, as by running out of memory.
    pub fn run<T>(self, work: impl FnOnce() -> T) -> Result<T, DeviceError> {
        self.open()?;
        // The processor is the default, and so leaves the choice open.
        let chosen =
            if self == Self::Cpu { Self::current() } else { *CURRENT.get_or_init(|| self) };
        if chosen != self {
            return Err(DeviceError::AlreadyChosen);
        }
        #[cfg(feature = "cuda")]
        return Ok(yodomi_kernels::catch(work)?);
        #[cfg(not(feature = "cuda"))]
        Ok(work())
    }

    pub(crate) fn open(self) -> Result<(), DeviceError> {
        match self {
            Self::Cpu => Ok(()),
            #[cfg(feature = "cuda")]
            Self::Cuda(ordinal) => Ok(yodomi_kernels::open(ordinal)?),
            #[cfg(not(feature = "cuda"))]
            Self::Cuda(_) => Err(DeviceError::NotBuilt),
        }
    }
}

impl FromStr for Device {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda(0)),
            other => (other.strip_prefix("cuda:").and_then(|number| number.parse().ok()))
                .map(Self::Cuda)
                .ok_or_else(|| format!("{name:?} is not a device: choose cpu, cuda or cuda:N")),
        }
    }
}
