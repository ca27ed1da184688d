//! Bounds on input, far above any real basket. docs/baskets.md states them.

/// Bytes in one file, and in all the text that templates read and produce.
pub const BYTES: usize = 8 << 20;
/// Levels of lists and maps, of template conditions and loops, and of an expression.
pub const NESTING: usize = 64;
/// Values in a basket once aliases and includes are expanded.
pub const VALUES: usize = 500_000;
/// Bytes of text in those values.
pub const EXPANDED_BYTES: usize = 4 * BYTES;
/// Bytes of boot scripts and stack templates, counted for each resource that names one.
pub const SCRIPT_BYTES: usize = 4 * BYTES;
/// Files that include each other in a chain.
pub const INCLUDE_DEPTH: usize = 16;
/// Uses of `include` in all.
pub const INCLUDES: usize = 10_000;
/// Mistakes listed in one report.
pub const DIAGNOSTICS: usize = 200;
