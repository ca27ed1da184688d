//! Times, and the one place where waits are scaled.

use std::sync::LazyLock;
use std::time::Duration;

use chrono::{DateTime, Utc};
use tokio::runtime::{Handle, RuntimeFlavor};

pub type Time = DateTime<Utc>;

static SCALE: LazyLock<f64> = LazyLock::new(|| {
    let given = std::env::var("MUDECK_TIME_SCALE").ok().and_then(|text| text.parse().ok());
    given.filter(|scale| (0.001..=100.0).contains(scale)).unwrap_or(1.0)
});

/// A wait, multiplied by `MUDECK_TIME_SCALE`.
pub fn scaled(wait: Duration) -> Duration {
    wait.mul_f64(*SCALE)
}

pub const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

pub const fn minutes(count: u64) -> Duration {
    Duration::from_secs(count * 60)
}

/// Zero if the wall clock was set back in between.
pub fn between(earlier: Time, later: Time) -> Duration {
    (later - earlier).to_std().unwrap_or_default()
}

/// Does slow work that does not await, without holding up the runtime's other tasks. The
/// simulation has one thread, and there the work takes no time.
pub fn blocking<T>(work: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(work),
        _ => work(),
    }
}
