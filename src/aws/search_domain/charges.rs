//! What a domain's nodes and their volumes are billed for.

use super::blocks::Domain;
use crate::support::prelude::*;
use crate::support::prices::product;

/// gp3 includes these at every size. A larger volume includes more, by a table of AWS's.
const FREE_IOPS: i32 = 3000;
const FREE_THROUGHPUT: i32 = 125;

pub fn of_domain(Domain { cluster, storage, .. }: &Domain, at: &Surroundings) -> Vec<Charge> {
    let nodes = |count: i32, size: &str| {
        let size = size.replace(".elasticsearch", ".search");
        let node = product(at, "AmazonES", "Amazon OpenSearch Service Instance");
        node.with("instanceType", &size).times(count, format!("{count} x {size}"))
    };
    let count = cluster.instance_count;
    let mut charges = vec![nodes(count, &cluster.instance_type)];
    charges.extend((cluster.masters > 0).then(|| nodes(cluster.masters, &cluster.master_type)));
    let volumes = |media: &str, each: i32, unit: &str| {
        let volume = product(at, "AmazonES", "Amazon OpenSearch Service Volume");
        let what = format!("{count} x {each} {unit} of {}", storage.volume_type);
        volume.with("storageMedia", media).times(f64::from(count) * f64::from(each), what)
    };
    match storage.volume_type.as_str() {
        "" => {}
        "standard" => charges.push(volumes("Magnetic", storage.size, "GB")),
        "io1" => charges.extend([
            volumes("PIOPS-Storage", storage.size, "GB"),
            volumes("PIOPS", storage.iops.unwrap_or_default(), "IOPS"),
        ]),
        general => {
            charges.push(volumes(&general.to_uppercase(), storage.size, "GB"));
            if storage.iops > Some(FREE_IOPS) || storage.throughput > Some(FREE_THROUGHPUT) {
                charges.push(Charge::ByUse("IOPS and throughput beyond what its volumes include"));
            }
        }
    }
    charges
}
