//! What the real clouds do, and a plain emulator does not.

mod credentials;
mod examples;
mod google;
mod limits;
mod permissions;
mod servers;
mod side_effects;
mod uploads;
