//! What a groomer is told about its server and its deploy.

use anyhow::Context as _;
use mudeck_engine::{Context, Result};
use mudeck_model::Record;
use mudeck_store::Vault;
use serde_json::{Value as Json, json};

use super::deploy_data::deploy_data;
use super::hosts::Host;
use super::run::{Credentials, Grant, Run};
use super::secret::{GRANT_HINT, generated_item};

/// A variable may refer to any of these, so the log hides them all.
pub async fn generated_passwords(cx: &Context) -> Result<Json> {
    let item = |record: &Record| generated_item(&record.resource).map(str::to_owned);
    let items: Vec<_> = cx.journal()?.ledger().present().filter_map(item).collect();
    let (vault, mut passwords) = (cx.session.stored().secrets(), Vec::new());
    for item in items {
        passwords.extend(vault.get(&item).await?.map(|secret| secret.value.exposed()));
    }
    Ok(passwords.into())
}

pub async fn variables(cx: &Context, run: &Run, host: &Host) -> Result<Json> {
    let (session, name) = (&cx.session, run.resource.name());
    let mut data = deploy_data(cx).await?;
    let own = data["servers"][name][&host.name].clone();
    data["ssh_public_key"] = super::keys::public_key(cx, false).await?.into();
    data["admins"] = run.more_data["admins"].clone();
    for (other, members) in run.more_data["servers"].as_object().into_iter().flatten() {
        members
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(member, each)| data["servers"][other][member] = each.clone());
    }
    let mut vaults = json!({});
    for Grant { vault, item, own_item, credentials } in &run.grants {
        if let Some(Credentials { fields, password }) = credentials {
            vaults[vault][item] = fields.clone();
            if let Some(password) = password {
                vaults[vault][item]["password"] = password.read(cx).await?.0.into();
            }
            continue;
        }
        let secret = match own_item {
            Some(own) => session.stored().secrets().get(own).await?,
            None => Vault::named(&session.access.store, vault)?.get(item).await?,
        };
        vaults[vault][item] = secret
            .with_context(|| format!("the vault {vault} has no secret `{item}`; {GRANT_HINT}"))?
            .value
            .exposed();
    }
    let mut variables = json!({
        "mu_service_name": name,
        "mu_name": host.name,
        "mu_deploy_id": session.deploy.id,
        "mu_environment": session.deploy.environment.to_lowercase(),
        "mu_canonical_ip": own["public_ip_address"]
            .as_str()
            .filter(|_| !run.is_near)
            .or(own["private_ip_address"].as_str()),
        "cloudprovider": cx.site.cloud,
        "ec2": own,
        "mu_deployment": data,
        "mu_vaults": vaults,
    });
    run.variables
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, value)| variables[key] = value.clone());
    Ok(variables)
}
