//! The binary: its commands, and the wiring of the real clouds, store and machine.

mod cli;

/// Unoptimised, the SDK's futures take megabytes of stack to build.
const STACK_BYTES: usize = 16 << 20;

fn main() -> std::io::Result<()> {
    mudeck_app::memory::start_lean();
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()?;
    // Without waiting for the threads that watch the terminal and the disk.
    std::process::exit(runtime.block_on(cli::main()).into());
}
