//! The real clock, random numbers and machine.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use chrono::{TimeDelta, Utc};
use mudeck_model::System;
use mudeck_model::clock::Time;
use nix::time::ClockId;
use nix::unistd;

/// On Linux the monotonic clock stops while the machine sleeps. Elsewhere it does not.
#[cfg(target_os = "linux")]
const UPTIME: ClockId = ClockId::CLOCK_BOOTTIME;
#[cfg(not(target_os = "linux"))]
const UPTIME: ClockId = ClockId::CLOCK_MONOTONIC;

/// How far this process's clock is ahead of the machine's, in milliseconds.
static CLOCK_OFFSET: AtomicI64 = AtomicI64::new(0);

pub struct RealSystem;

impl System for RealSystem {
    fn now(&self) -> Time {
        Utc::now() + TimeDelta::milliseconds(CLOCK_OFFSET.load(Ordering::Relaxed))
    }

    fn set_clock(&self, now: Time) {
        CLOCK_OFFSET.store((now - Utc::now()).num_milliseconds(), Ordering::Relaxed);
    }

    fn uptime(&self) -> Duration {
        UPTIME.now().map(Duration::from).unwrap_or_default()
    }

    fn fill_random(&self, bytes: &mut [u8]) {
        // It asks the kernel, since AWS-LC would first spend 20 ms gathering entropy of its own.
        // Going on without randomness would repeat tokens and passwords.
        assert!(getrandom::fill(bytes).is_ok(), "the system gives no random numbers");
    }

    fn user(&self) -> String {
        let uid = unistd::getuid();
        let user = unistd::User::from_uid(uid).ok().flatten();
        user.map_or_else(|| format!("uid-{uid}"), |user| user.name)
    }

    fn host(&self) -> String {
        unistd::gethostname().map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
    }

    fn pid(&self) -> u32 {
        std::process::id()
    }
}
