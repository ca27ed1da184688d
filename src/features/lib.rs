//! This crate has no code. Cargo unifies features only among the packages that it is asked to
//! build, so `cargo run`, `cargo test` and `cargo test -p` could each build their own AWS SDK.
//! Every crate depends on this one, whose manifest turns on the union of those features.
