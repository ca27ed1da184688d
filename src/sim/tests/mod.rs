//! The app, tested in the simulation. The tests judge by the simulated cloud's own state.

mod ageing;
mod day_two;
mod kills;
mod releases;
mod runs;
mod scenario;
mod shared_reads;
mod steering;
mod team;
