//! All that the layers may know of the machine. The binary hands in the real one, and the
//! simulation a seeded one.

use std::any::Any;
use std::time::Duration;

use uuid::Uuid;

use crate::clock::{Time, between};

/// Waits and deadlines do not use this clock. They use tokio's, which is monotonic and which the
/// simulation pauses.
pub trait System: Any + Send + Sync {
    /// The wall clock, which may be set back or forward at any moment.
    fn now(&self) -> Time;

    /// Makes `now` go on from this time, in this process alone.
    fn set_clock(&self, now: Time);

    /// A clock that is never set, and that counts the time for which the machine was asleep.
    fn uptime(&self) -> Duration;

    /// Outside tests, these bytes must be fit for passwords.
    fn fill_random(&self, bytes: &mut [u8]);

    /// The login name of whoever runs this process.
    fn user(&self) -> String;

    /// This machine's host name.
    fn host(&self) -> String;

    /// This process's id.
    fn pid(&self) -> u32;

    /// The wall time since `earlier`, or zero if the clock was set back.
    fn since(&self, earlier: Time) -> Duration {
        between(earlier, self.now())
    }

    /// A random number from 0 to `limit - 1`.
    fn random_below(&self, limit: usize) -> usize {
        let mut bytes = [0; 16];
        self.fill_random(&mut bytes);
        (u128::from_le_bytes(bytes) % limit.max(1) as u128) as usize
    }

    /// A random (version 4) UUID.
    fn uuid(&self) -> Uuid {
        let mut bytes = [0; 16];
        self.fill_random(&mut bytes);
        uuid::Builder::from_random_bytes(bytes).into_uuid()
    }
}
