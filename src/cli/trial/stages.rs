//! What a trial deploys, cheapest first.

use mudeck_aws::AWS;
use mudeck_google::GOOGLE;

pub struct Stage {
    pub cloud: &'static str,
    pub name: &'static str,
    pub basket: &'static str,
    /// The most that it should cost, in US cents: list prices for one hour of all that it makes,
    /// rounded up.
    pub cents: u32,
    /// About how long its deploy and its cleanup take together.
    pub minutes: u32,
}

macro_rules! text_of {
    ($name:expr) => {
        include_str!(concat!("../../../baskets/trial/", $name))
    };
}

macro_rules! stage {
    ($cloud:expr, $name:literal, $cents:literal, $minutes:literal) => {
        Stage {
            cloud: $cloud,
            name: $name,
            basket: text_of!(concat!($name, ".yaml")),
            cents: $cents,
            minutes: $minutes,
        }
    };
}

pub const STAGES: [Stage; 14] = [
    stage!(AWS, "log", 0, 1),
    stage!(AWS, "messaging", 0, 2),
    stage!(AWS, "stack", 0, 2),
    stage!(AWS, "network", 0, 4),
    stage!(AWS, "storage", 1, 2),
    stage!(AWS, "function", 1, 4),
    stage!(AWS, "server", 3, 5),
    stage!(AWS, "search", 5, 45),
    stage!(AWS, "balancer", 10, 12),
    stage!(GOOGLE, "google-network", 0, 3),
    stage!(GOOGLE, "google-storage", 1, 1),
    stage!(GOOGLE, "google-function", 3, 8),
    stage!(GOOGLE, "google-server", 3, 5),
    stage!(GOOGLE, "google-cluster", 25, 25),
];

/// The files that the baskets name.
pub const FILES: [(&str, &str); 3] = [
    ("code/app.py", text_of!("code/app.py")),
    ("web/main.py", text_of!("web/main.py")),
    ("stack.json", text_of!("stack.json")),
];
