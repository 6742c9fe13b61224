//! The `senseflow` command.

// The Python extension has chosen it already.
#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    senseflow::cli::main(std::env::args_os().collect()).into()
}
