//! Compiling the kernels at run time.

use std::ffi::CString;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use cudarc::driver::{result as driver, sys::CUfunc_st, sys::CUmod_st};
use cudarc::nvrtc::result::{self as nvrtc, NvrtcError};
use cudarc::nvrtc::sys;
use rustc_hash::FxHashMap;

use crate::Error;
use crate::error::check;
use crate::gpu::{Handle, gpu};

/// Names a directory whose files replace the built-in ones, to tune them without a Rust build.
const SOURCES_VARIABLE: &str = "YODOMI_KERNELS";

macro_rules! sources {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../cuda/", $name)))),*] };
}

const HEADERS: &[(&str, &str)] =
    sources!["common.cuh", "hardware.cuh", "lstm.cuh", "sweep.cuh", "tile.cuh"];
const SOURCES: &[(&str, &str)] = sources![
    "attention.cu",
    "crf.cu",
    "ctc.cu",
    "filterbank.cu",
    "layers.cu",
    "lstm_resident.cu",
    "lstm_step.cu",
    "optimiser.cu",
    "pitch.cu",
    "softmax.cu"
];

/// A file of kernels, with values for its macros.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Module {
    file: &'static str,
    macros: Vec<(&'static str, usize)>,
}

impl Module {
    /// A file in `cuda/`.
    pub const fn new(file: &'static str) -> Self {
        Self { file, macros: Vec::new() }
    }

    /// Sets a macro. Each set of values is compiled once.
    pub fn with(mut self, name: &'static str, value: usize) -> Self {
        self.macros.push((name, value));
        self
    }

    pub(crate) fn function(&self, name: &str) -> Handle<CUfunc_st> {
        static LOADED: LazyLock<Mutex<FxHashMap<Module, Handle<CUmod_st>>>> =
            LazyLock::new(Mutex::default);
        let architecture = gpu().architecture;
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        let module = loaded.entry(self.clone()).or_insert_with(|| {
            let image = check(self.compile(architecture));
            // SAFETY: the image is NVRTC's.
            Handle(check(unsafe { driver::module::load_data(image.as_ptr().cast()) }))
        });
        // SAFETY: modules are never unloaded.
        Handle(check(unsafe { driver::module::get_function(module.0, c_string(name)) }))
    }

    /// Machine code for an architecture such as 90.
    fn compile(&self, architecture: usize) -> Result<Vec<u8>, Error> {
        let failure = |log: String| Error::Compile { file: self.file.into(), log };
        let read = |&(name, built_in): &(&str, &str)| match std::env::var_os(SOURCES_VARIABLE) {
            None => Ok(c_string(built_in)),
            Some(directory) => std::fs::read_to_string(Path::new(&directory).join(name))
                .map(|text| c_string(&text))
                .map_err(|cause| failure(format!("{name} in {SOURCES_VARIABLE}: {cause}"))),
        };
        let source = SOURCES.iter().find(|(name, _)| *name == self.file);
        let source = read(source.ok_or_else(|| failure("there is no such file".into()))?)?;
        let headers = HEADERS.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let names: Vec<_> = HEADERS.iter().map(|(name, _)| c_string(name)).collect();
        let pointers = |texts: &[CString]| texts.iter().map(|it| it.as_ptr()).collect::<Vec<_>>();
        let mut options = vec![format!("-arch=sm_{architecture}"), "-std=c++17".into()];
        options.extend(self.macros.iter().map(|(name, value)| format!("-D{name}={value}")));

        // SAFETY: the strings outlive the program, which is destroyed after its last use, and
        // the image has the size that NVRTC asks for.
        let run = || unsafe {
            let (mut program, file) = (std::ptr::null_mut(), c_string(self.file));
            sys::nvrtcCreateProgram(
                &mut program,
                source.as_ptr(),
                file.as_ptr(),
                HEADERS.len() as i32,
                pointers(&headers).as_ptr(),
                pointers(&names).as_ptr(),
            )
            .result()?;
            let outcome = if nvrtc::compile_program(program, &options).is_ok() {
                let mut size = 0;
                sys::nvrtcGetCUBINSize(program, &mut size).result()?;
                let mut image = vec![0_u8; size];
                sys::nvrtcGetCUBIN(program, image.as_mut_ptr().cast()).result()?;
                Ok(image)
            } else {
                let log = nvrtc::get_program_log(program)?;
                let log = String::from_utf8_lossy(bytemuck::cast_slice(&log));
                Err(log.trim_end_matches('\0').to_owned())
            };
            nvrtc::destroy_program(program)?;
            Ok(outcome)
        };
        run().unwrap_or_else(|error: NvrtcError| Err(error.to_string())).map_err(failure)
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("source code has no NUL")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs NVRTC"]
    fn every_file_compiles_as_it_will_at_run_time() {
        let in_f32 = Module::new("attention.cu").with("BF16", 0);
        for module in SOURCES.iter().map(|(file, _)| Module::new(file)).chain([in_f32]) {
            let image = module.compile(90).unwrap_or_else(|error| panic!("{error}"));
            assert!(image.starts_with(b"\x7fELF"), "{}", module.file);
        }
        let error = Module::new("lstm_resident.cu").with("SLICE", 7).compile(90).unwrap_err();
        assert!(error.to_string().contains("whole tiles"), "{error}");
    }
}
