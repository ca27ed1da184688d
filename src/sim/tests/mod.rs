//! The app, tested in the simulation. The tests judge by the simulated cloud's own state.

mod ageing;
mod kills;
mod runs;
mod scenario;
mod steering;
