//! Which declared resource each implicit one belongs to.

use std::collections::BTreeMap;

use mudeck_model::{Address, Part};

use super::pass::Pass;

/// One that no resource implied, such as a key that several share, goes to the first that needs it.
pub fn made_for(pass: &Pass, parts: &[Part]) -> BTreeMap<Address, Address> {
    // A resource is implied by an earlier one, whose owner is known by then.
    let mut owners = BTreeMap::new();
    for (address, resource) in &pass.resources {
        let Some(implier) = &resource.implied_by else { continue };
        let owner = owners.get(implier).unwrap_or(implier).clone();
        owners.insert(address.clone(), owner);
    }
    let resource_of: BTreeMap<_, _> = parts.iter().map(|it| (&it.address, &it.resource)).collect();
    for user in parts.iter().filter(|part| pass.resources.contains_key(&part.resource)) {
        let owner = owners.get(&user.resource).unwrap_or(&user.resource).clone();
        let needed = user.after.iter().filter_map(|address| resource_of.get(address).copied());
        for resource in needed.filter(|resource| !pass.resources.contains_key(*resource)) {
            owners.entry(resource.clone()).or_insert_with(|| owner.clone());
        }
    }
    owners
}
