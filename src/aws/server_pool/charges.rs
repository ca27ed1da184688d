//! What a pool is billed for, at the size that its basket asks for.

use super::group::ScalingGroup;
use super::template::Template;
use crate::server::charges::{Machines, image};
use crate::support::prelude::*;

pub fn of_pool(group: &ScalingGroup, at: &Surroundings) -> Vec<Charge> {
    let Some(template) = at.sibling::<Template>() else {
        return vec![Charge::Unknown("its members".into())];
    };
    let count = group.desired_capacity.or(group.min_size).unwrap_or_default();
    let may_grow = group.max_size.is_none_or(|most| most > count);
    let mut charges = Vec::from_iter(may_grow.then_some(Charge::ByUse("members that it adds")));
    let Ok(count @ 1..) = u32::try_from(count) else { return charges };
    let members = Machines {
        count,
        size: &template.size,
        login: &group.login,
        public_ip: &template.public_ip,
        subnet_id: group.subnet_ids.first(),
        is_monitored: template.monitoring,
    };
    match template.spot_price.as_str() {
        "" => charges.extend(members.on_demand(at)),
        _ => charges.push(Charge::Unknown(format!("{count} x {} at spot prices", template.size))),
    }
    let of_image = image(at).map(|(_, image)| image.devices).unwrap_or_default();
    for (name, device) in &template.devices {
        let Some(volume_type) = &device.volume_type else { continue };
        let image_size = of_image.iter().find(|(own, _)| own == name);
        let size = device.size.or(image_size.and_then(|(_, size)| (*size).try_into().ok()));
        charges.extend(members.volume(at, volume_type, size, device.iops));
    }
    charges.extend(members.network_and_monitoring(at));
    charges
}
