//! What an instance and its volumes are billed for, whether it is a server or a pool's member.

use mudeck_provider::remote::Login;

use super::images::Image;
use super::instance::Instance;
use crate::support::prelude::*;
use crate::support::prices::{LIKELY_USAGE, USAGE, product, public_addresses};
use crate::vpc::Subnet;
use crate::vpc::address::ElasticIp;

const FREE_GP3_IOPS: i32 = 3000;
/// The list has io2's cheaper IOPS above this as other products.
const FIRST_IO2_TIER: i32 = 32_000;

/// Some instances that are all alike.
pub struct Machines<'a> {
    pub count: u32,
    pub size: &'a str,
    /// An encoded `Login`.
    pub login: &'a str,
    /// `yes`, `no`, or empty to leave it to the subnet.
    pub public_ip: &'a str,
    pub subnet_id: Option<&'a String>,
    pub is_monitored: bool,
}

/// The resource's image, and the platform or id that it was asked for by.
pub fn image<'a>(at: &'a Surroundings) -> Option<(&'a str, Image)> {
    let (asked_for, choice) = at.choices("image ").pop()?;
    Some((asked_for, Image::deserialize(choice).ok()?))
}

impl Machines<'_> {
    fn several(&self, what: &str) -> String {
        if self.count == 1 { what.to_owned() } else { format!("{} x {what}", self.count) }
    }

    fn login(&self) -> Login {
        Login::decode(self.login).unwrap_or_default()
    }

    pub fn on_demand(&self, at: &Surroundings) -> Vec<Charge> {
        let (asked_for, image) = image(at).unwrap_or_default();
        let system = match asked_for {
            _ if image.is_windows || self.login().has_rsa_key => "Windows",
            platform if platform.starts_with("rhel") => "RHEL",
            _ => "Linux",
        };
        let instance = product(at, "AmazonEC2", "Compute Instance")
            .with("instanceType", self.size)
            .with("operatingSystem", system)
            .with("tenancy", "Shared")
            .with("preInstalledSw", "NA")
            .with("capacitystatus", "Used")
            .with("licenseModel", "No License required")
            .with("marketoption", "OnDemand")
            .with(LIKELY_USAGE, format!("BoxUsage:{}", self.size));
        let what = self.several(&format!("{} with {system}", self.size));
        let mut charges = vec![instance.times(self.count, what).while_running()];
        let is_stock = !asked_for.is_empty() && !asked_for.starts_with("ami-");
        charges.extend((!is_stock).then_some(Charge::ByUse("any licence that its image has")));
        charges
    }

    pub fn network_and_monitoring(&self, at: &Surroundings) -> Vec<Charge> {
        let subnet = self.subnet_id.and_then(|id| at.with_id::<Subnet>(id));
        let is_given_address = match self.public_ip {
            "" => subnet.map_or(!self.login().is_private, |subnet| subnet.map_public_ips),
            asked => asked == "yes",
        };
        // An Elastic IP takes the place of that address, and is billed as a part of its own.
        let has_address = is_given_address && at.sibling::<ElasticIp>().is_none();
        let charges = [
            has_address.then(|| public_addresses(at, self.count).while_running()),
            Some(Charge::ByUse("data transfer")),
            self.is_monitored.then_some(Charge::ByUse("detailed monitoring")),
        ];
        charges.into_iter().flatten().collect()
    }

    /// One volume on each of them.
    pub fn volume(
        &self,
        at: &Surroundings,
        volume_type: &str,
        gigabytes: Option<i32>,
        iops: Option<i32>,
    ) -> Vec<Charge> {
        let of_type = |family| product(at, "AmazonEC2", family).with("volumeApiName", volume_type);
        let each = |amount: i32| f64::from(amount) * f64::from(self.count);
        let mut charges = vec![match gigabytes {
            Some(size) => of_type("Storage")
                .times(each(size), self.several(&format!("{size} GB of {volume_type}"))),
            None => Charge::Unknown("a volume whose size the basket does not give".into()),
        }];
        let billed_iops = match (volume_type, iops.unwrap_or_default()) {
            ("gp3", iops) => iops - FREE_GP3_IOPS,
            ("io1" | "io2", iops) => iops,
            _ => 0,
        };
        let what = self.several(&format!("{billed_iops} IOPS of {volume_type}"));
        let operations = of_type("System Operation");
        charges.extend(match volume_type {
            "standard" => Some(Charge::ByUse("disk requests")),
            _ if billed_iops <= 0 => None,
            "io2" if billed_iops > FIRST_IO2_TIER => Some(Charge::Unknown(what)),
            "io2" => {
                Some(operations.with(USAGE, "EBS:VolumeP-IOPS.io2").times(each(billed_iops), what))
            }
            _ => Some(operations.times(each(billed_iops), what)),
        });
        charges
    }
}

pub fn of_server(server: &Instance, at: &Surroundings) -> Vec<Charge> {
    let machine = Machines {
        count: 1,
        size: &server.size,
        login: &server.login,
        public_ip: server.public_ip.as_deref().unwrap_or_default(),
        subnet_id: server.subnet_ids.first(),
        is_monitored: server.monitoring,
    };
    let volumes = server.volumes.values().flat_map(|volume| {
        machine.volume(at, &volume.volume_type, volume.size.or(volume.image_size), volume.iops)
    });
    [machine.on_demand(at), volumes.collect(), machine.network_and_monitoring(at)].concat()
}
