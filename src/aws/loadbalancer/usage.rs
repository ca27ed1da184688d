//! What is measured of a balancer, and what it is billed for.

use mudeck_model::Record;

use super::{DIMENSION, MODERN_DIMENSION};
use crate::support::prelude::*;
use crate::support::prices::{USAGE, product, public_addresses};

pub fn metrics(record: &Record) -> Vec<Metric> {
    let value = record.outputs.text(DIMENSION).unwrap_or_default();
    let of_requests = |balancer: Measured, errors, latency| {
        vec![
            balancer.per_second("Requests", "RequestCount", Unit::Count("req/s")),
            balancer.per_minute("5xx from its targets", errors, "a minute"),
            balancer.average("Response time", latency, Unit::Seconds),
        ]
    };
    match value.split_once('/') {
        Some(("app", _)) => of_requests(
            Measured::new("AWS/ApplicationELB", MODERN_DIMENSION, value),
            "HTTPCode_Target_5XX_Count",
            "TargetResponseTime",
        ),
        Some(_) => {
            let balancer = Measured::new("AWS/NetworkELB", MODERN_DIMENSION, value);
            vec![
                balancer.per_second("New connections", "NewFlowCount", Unit::Count("conn/s")),
                balancer.per_second("Data", "ProcessedBytes", Unit::BytesPerSecond),
            ]
        }
        None => of_requests(
            Measured::new("AWS/ELB", "LoadBalancerName", value),
            "HTTPCode_Backend_5XX",
            "Latency",
        ),
    }
}

/// One that faces the internet has an address in each of its `public_subnets`.
pub fn charges(at: &Surroundings, flavour: &str, public_subnets: usize) -> Vec<Charge> {
    let (family, by_use) = match flavour {
        "application" => ("Load Balancer-Application", "capacity units"),
        "network" => ("Load Balancer-Network", "capacity units"),
        _ => ("Load Balancer", "data processed"),
    };
    let hours = product(at, "AWSELB", family).with(USAGE, "LoadBalancerUsage");
    let addresses = u32::try_from(public_subnets).ok().filter(|count| *count > 0);
    let mut charges = vec![hours.times(1, format!("1 {flavour} balancer")), Charge::ByUse(by_use)];
    charges.extend(addresses.map(|count| public_addresses(at, count)));
    charges
}
