//! Instances seen from outside: the one that mudeck runs on, told without the metadata service, and any one's serial port.

use super::prelude::*;

const FIRMWARE: &str = "/sys/devices/virtual/dmi/id/product_name";

/// This machine, if it is in this project. An instance's host name begins with its own.
async fn itself(cx: &Context) -> Result<Option<Json>> {
    let is_googles =
        std::fs::read_to_string(FIRMWARE).is_ok_and(|product| product.starts_with("Google"));
    let told = std::env::var("MUDECK_INSTANCE_ID").ok().filter(|id| !id.starts_with("i-"));
    let Some(host) = told
        .or(is_googles.then(mudeck_store::host_name))
        .filter(|_| !cx.session.access.home.is_sandbox())
    else {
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

/// The links of this machine and of what it stands on.
pub async fn host_dependencies(cx: &Context) -> Result<Vec<String>> {
    let paths = [
        "selfLink",
        "networkInterfaces/0/network",
        "networkInterfaces/0/subnetwork",
        "serviceAccounts/0/email",
    ];
    Ok(itself(cx)
        .await?
        .iter()
        .flat_map(|instance| paths.map(|path| relative(instance.text(path)).to_owned()))
        .collect())
}

/// Its network, and its address there.
pub async fn position(cx: &Context) -> Result<Option<(String, String)>> {
    let of = |instance: Json| {
        let interface = instance.at("networkInterfaces/0");
        (relative(interface.text("network")).to_owned(), interface.text("networkIP").to_owned())
    };
    Ok(itself(cx).await?.map(of))
}

pub async fn serial_port(google: &Google, instance: &str, port: u8) -> Result<String> {
    Ok(google
        .read(Api::Compute.get(format!("{instance}/serialPort")).with("port", port))
        .await?
        .text("contents")
        .to_owned())
}
