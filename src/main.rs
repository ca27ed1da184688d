// The SDK's futures nest deeper than the default allows.
#![recursion_limit = "256"]

mod basket;
mod cli;
mod clock;
mod console;
mod engine;
mod failure;
mod graph;
mod hiera;
mod model;
mod providers;
mod queries;
mod remote;
mod report;
mod sandbox;
mod status;
mod store;
mod text;
mod worker;

/// Unoptimised, the SDK's futures take megabytes of stack to build.
const STACK_BYTES: usize = 16 << 20;

fn main() -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()?;
    // Without waiting for the threads that watch the terminal and the disk.
    std::process::exit(runtime.block_on(cli::main()).into());
}
