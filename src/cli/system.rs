//! The real clock, random numbers and machine.

use mudeck_model::System;
use mudeck_model::clock::Time;
use nix::unistd;

pub struct RealSystem;

impl System for RealSystem {
    fn now(&self) -> Time {
        chrono::Utc::now()
    }

    fn fill_random(&self, bytes: &mut [u8]) {
        // Going on without randomness would repeat tokens and passwords.
        assert!(aws_lc_rs::rand::fill(bytes).is_ok(), "the system gives no random numbers");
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
