//! A server's `static_ip`.

use mudeck_engine::{Context, Result};
use mudeck_model::{Name, tags};
use mudeck_provider::grooming;

use crate::support::Aws;
use crate::support::declaring::*;
use crate::support::ec2::filter;
use crate::vpc::address::{Attachment, ElasticIp};

/// The static address of a server of this basket, if it has one.
pub fn address_of(scope: &Scope, server: &Address) -> Option<Expr> {
    let (spec, _) = scope.sibling(server)?;
    spec.get("static_ip")
        .flag("assign_ip")
        .then(|| output(&grooming::attachment_of(server), ATTACHED_PUBLIC_IP))
}

/// Adds the address, unless the account has it already, and its attachment.
pub fn add(scope: &mut Scope, written: &Node, name: &Name, routes: &[Address]) {
    if written.has("ip") && !written.flag("assign_ip") {
        scope.warn(written.get("ip"), "`ip` has no effect with `assign_ip: false`");
    }
    if !written.flag("assign_ip") {
        return;
    }
    let allocation_id = match written.get("ip").as_text().map(str::to_owned) {
        Some(ip) => {
            let found: Option<String> =
                scope.ask(&scope.site.clone(), &format!("address {ip}"), written.get("ip"), |cx| {
                    existing_address(cx, ip)
                });
            found.iter().for_each(|id| scope.rely_on(id));
            found.unwrap_or_default().into()
        }
        None => {
            let address = scope.at("address");
            scope.part(&address, ElasticIp {}).part.tags.insert(tags::NAME.into(), name.first());
            id_of(&address)
        }
    };
    let server = scope.address.clone();
    let attachment = Attachment { allocation_id, interface_id: output(&server, INTERFACE) };
    scope
        .part(&grooming::attachment_of(&server), attachment)
        .within(&server)
        .preferably_after(routes);
}

async fn existing_address(cx: Context, ip: String) -> Result<String> {
    let aws = Aws::connect(&cx).await?;
    let found = aws
        .read(aws.ec2().describe_addresses().filters(filter("public-ip", &ip)))
        .await?
        .addresses
        .unwrap_or_default();
    Ok(Selector::Id(ip).only("Elastic IP", aws.region(), found)?.allocation_id.unwrap_or_default())
}
