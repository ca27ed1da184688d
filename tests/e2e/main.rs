//! End-to-end tests. Each drives the binary against its own moto, behind the strict layer in
//! `tests/strict`, and judges by asking moto itself.
#![expect(clippy::unwrap_used, clippy::panic, reason = "this is how a test fails")]

mod adoption;
mod application;
mod baskets;
mod cdns;
mod changes;
mod cloud_ids;
mod clouds;
mod console;
mod containers;
mod contract;
mod cost;
mod crashes;
mod creation;
mod day_two;
mod discovery;
mod file_systems;
mod google;
mod guards;
mod hiera;
mod jobs;
mod kills;
mod layers;
mod lifecycle;
mod logs;
mod losses;
mod manual;
mod mu_keys;
mod pools;
mod production;
mod promises;
mod refusals;
mod releases;
mod servers;
mod ssh;
mod stacks;
mod stores;
mod support;
mod surprises;
mod surroundings;
mod team;
mod teardown;
mod templates;
mod upgrades;
mod vitals;
