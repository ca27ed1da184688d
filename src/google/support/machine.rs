//! The instance that mudeck runs on, which is found without the metadata service.

use super::prelude::*;

const FIRMWARE: &str = "/sys/devices/virtual/dmi/id/product_name";

/// This machine's first network interface.
pub struct Interface {
    /// The link of its network.
    pub network: String,
    pub private_ip: String,
}

/// This machine, if it is in this project. An instance's host name begins with its own.
async fn host_instance(cx: &Context) -> Result<Option<Json>> {
    let is_googles =
        std::fs::read_to_string(FIRMWARE).is_ok_and(|product| product.starts_with("Google"));
    let told = std::env::var("MUDECK_INSTANCE_ID").ok().filter(|id| !id.starts_with("i-"));
    let host = told.or(is_googles.then(|| cx.system().host()));
    let Some(host) = host.filter(|_| cx.session.access.sandbox.is_none()) else {
        return Ok(None);
    };
    let (google, name) = (Google::connect(cx).await?, host.split('.').next().unwrap_or_default());
    let request = Api::Compute
        .get(format!("{}/aggregated/instances", google.project()))
        .with("filter", format!("name = {name}"));
    match google.list(request, "instances").await {
        // A project that does not use Compute Engine refuses the question, and has no such machine.
        Err(fault) if fault.code() == "accessnotconfigured" => Ok(None),
        found => Ok(found?.pop()),
    }
}

/// The links of this machine and of what it depends on.
pub async fn host_dependencies(cx: &Context) -> Result<Vec<String>> {
    let Some(instance) = host_instance(cx).await? else { return Ok(Vec::new()) };
    let paths = [
        "selfLink",
        "networkInterfaces/0/network",
        "networkInterfaces/0/subnetwork",
        "serviceAccounts/0/email",
    ];
    Ok(paths.map(|path| instance.link(path)).into())
}

/// None unless this machine is in this project.
pub async fn host_interface(cx: &Context) -> Result<Option<Interface>> {
    Ok(host_instance(cx).await?.map(|instance| Interface {
        network: instance.link("networkInterfaces/0/network"),
        private_ip: instance.string("networkInterfaces/0/networkIP"),
    }))
}
