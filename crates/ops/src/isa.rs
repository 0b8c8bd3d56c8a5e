//! Choosing the instruction set at run time.
#![allow(unsafe_code)]

use std::sync::LazyLock;

/// The vector instructions that the kernels use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isa {
    /// What the compiler may assume of every processor of the target.
    Portable,
    /// AVX2 with FMA.
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// AVX-512 with VNNI.
    #[cfg(target_arch = "x86_64")]
    Avx512,
    /// AVX-512 with VNNI and bf16 dot products.
    #[cfg(target_arch = "x86_64")]
    Avx512Bf16,
    /// NEON.
    #[cfg(target_arch = "aarch64")]
    Neon,
    /// NEON with int8 dot products.
    #[cfg(target_arch = "aarch64")]
    NeonDot,
}

impl Isa {
    /// The sets that this processor has, the best last.
    pub(crate) fn available() -> Vec<Isa> {
        #[cfg(target_arch = "x86_64")]
        let ladder = {
            use std::arch::is_x86_feature_detected as has;
            [
                (Isa::Avx2, has!("avx2") && has!("fma")),
                (
                    Isa::Avx512,
                    has!("avx512f") && has!("avx512bw") && has!("avx512vl") && has!("avx512vnni"),
                ),
                (Isa::Avx512Bf16, has!("avx512bf16")),
            ]
        };
        #[cfg(target_arch = "aarch64")]
        let ladder =
            [(Isa::Neon, true), (Isa::NeonDot, std::arch::is_aarch64_feature_detected!("dotprod"))];
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        let ladder: [(Isa, bool); 0] = [];
        let reached = ladder.into_iter().map_while(|(isa, present)| present.then_some(isa));
        std::iter::once(Isa::Portable).chain(reached).collect()
    }

    /// The best available set, or the available one that `YODOMI_ISA` names.
    pub fn current() -> Isa {
        static CURRENT: LazyLock<Isa> = LazyLock::new(|| {
            let available = Isa::available();
            let wanted = std::env::var("YODOMI_ISA").unwrap_or_default();
            let named =
                available.iter().find(|isa| format!("{isa:?}").eq_ignore_ascii_case(&wanted));
            *named.or(available.last()).unwrap_or(&Isa::Portable)
        });
        *CURRENT
    }
}

/// Runs `work` compiled for the current instruction set, so that plain loops use its widest
/// vectors. Mark the closure, and what it calls, `#[inline(always)]`.
#[inline(always)]
pub fn vectorise<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma")]
        fn avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[target_feature(enable = "avx512f,avx512bw,avx512vl")]
        fn avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        match Isa::current() {
            // SAFETY: `current` returns only sets whose features were detected.
            Isa::Avx512 | Isa::Avx512Bf16 => return unsafe { avx512(work) },
            // SAFETY: as above.
            Isa::Avx2 => return unsafe { avx2(work) },
            Isa::Portable => {}
        }
    }
    work()
}
