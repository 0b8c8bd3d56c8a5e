//! The `yodomi` program.

// Training frees and allocates its activations at every step; the system
// allocator would hand those pages back to the kernel each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    yodomi_cli::run(std::env::args_os()).into()
}
