//! A deploy's servers as SSH sees them, and the route to each.

use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use super::keys::deploy_key_file;
use crate::failure::usage;
use crate::model::{Record, selects};
use crate::store::{DeployFolder, Ledger, SshRoute};
use crate::text::suggestion;

/// What a server's record says, in its output `_login`, about getting in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Login {
    pub has_rsa_key: bool,
    /// Its subnet has no way in from the internet, whatever addresses it has.
    pub is_private: bool,
    pub is_bastion: bool,
    pub hop: Option<Hop>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hop {
    /// The address of a server of the same deploy.
    Sibling(String),
    Outside(Outsider),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outsider {
    pub id: String,
    pub public_ip: String,
    pub private_ip: String,
    pub user: String,
    /// A file in `~/.ssh`; else the key of `deploy`.
    pub key: Option<String>,
    pub deploy: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Route {
    Direct(IpAddr),
    /// By way of the host of this name.
    Through(IpAddr, String),
    Ssm {
        region: String,
        profile: Option<String>,
    },
    /// Why there is none.
    Missing(String),
}

#[derive(Clone, Debug)]
pub struct Host {
    /// Its full resource name, which is its `Host` in the config.
    pub name: String,
    /// Empty for a bastion from outside the deploy.
    pub resource: String,
    /// Its host key is pinned under this, which outlasts its addresses and not a replacement.
    pub id: String,
    pub user: String,
    pub key: PathBuf,
    pub route: Route,
    pub is_bastion: bool,
    /// The cloud's id for its network.
    pub network: String,
}

pub struct Hosts {
    pub folder: DeployFolder,
    /// Every address was invented by an emulator.
    pub is_emulated: bool,
    pub all: Vec<Host>,
}

fn output<'a>(record: &'a Record, name: &str) -> &'a str {
    record.outputs.get(name).map_or("", String::as_str)
}

impl Hosts {
    pub fn servers(ledger: &Ledger) -> impl Iterator<Item = &Record> {
        let is_current = |record: &Record| {
            ledger.current(&record.address).is_some_and(|now| now.token == record.token)
        };
        ledger
            .present()
            .filter(move |record| record.outputs.contains_key("ssh_user") && is_current(record))
    }

    /// `is_near` says whether this machine can reach a server's private address.
    pub fn of(
        folder: DeployFolder,
        ledger: &Ledger,
        setting: SshRoute,
        profile: Option<&str>,
        is_near: impl Fn(&Record) -> bool,
    ) -> Self {
        let is_emulated = ledger.run.approval.is_emulated || folder.home.is_sandbox();
        let mut hosts = Self { folder, is_emulated, all: Vec::new() };
        for record in Self::servers(ledger) {
            let login: Login = serde_json::from_str(output(record, "_login")).unwrap_or_default();
            let attached = ledger
                .output(&format!("{}/address-attachment", record.address), "resource.public_ip");
            let public = attached
                .as_deref()
                .unwrap_or(output(record, "public_ip"))
                .parse()
                .ok()
                .filter(|_| !login.is_private);
            let is_near = setting == SshRoute::Direct || is_near(record);
            let route = match (output(record, "private_ip").parse(), public, &login.hop) {
                _ if setting == SshRoute::Ssm && record.site.cloud == "AWS" => Route::Ssm {
                    region: record.site.region.clone(),
                    profile: record.site.profile.as_deref().or(profile).map(str::to_owned),
                },
                (Ok(private), ..) if is_near => Route::Direct(private),
                (_, Some(public), _) => Route::Direct(public),
                (Ok(private), _, Some(hop)) => match hosts.name_of(hop, ledger) {
                    Ok(name) => Route::Through(private, name),
                    Err(error) => Route::Missing(error.to_string()),
                },
                _ => Route::Missing(
                    "it has no public address and no bastion; give its VPC `create_bastion: true`, or set `ssh_route`"
                        .into(),
                ),
            };
            hosts.all.push(Host {
                name: record.asked_name.clone(),
                resource: record.resource.clone(),
                id: record.label().to_owned(),
                user: output(record, "ssh_user").to_owned(),
                key: hosts.folder.key_path(deploy_key_file(login.has_rsa_key)),
                route,
                is_bastion: login.is_bastion,
                network: output(record, "_network").to_owned(),
            });
        }
        hosts
    }

    /// Adds the hop as a host of its own, if it is from outside.
    pub fn name_of(&mut self, hop: &Hop, ledger: &Ledger) -> Result<String> {
        let outsider = match hop {
            Hop::Sibling(address) => {
                let record = ledger
                    .current(address)
                    .filter(|record| record.outputs.contains_key("ssh_user"));
                return Ok(record
                    .with_context(|| format!("its bastion {address} is not up"))?
                    .asked_name
                    .clone());
            }
            Hop::Outside(outsider) => outsider,
        };
        let name = outsider.name(&self.folder.id);
        let key = match (&outsider.key, &outsider.deploy) {
            (None, Some(deploy)) => {
                self.folder.home.deploy(deploy).key_path(deploy_key_file(false))
            }
            (file, _) => etcetera::base_strategy::Xdg::new()?
                .home_dir()
                .join(".ssh")
                .join(file.as_deref().unwrap_or("id_rsa")),
        };
        if self.all.iter().all(|host| host.name != name) {
            let route = Route::Direct(
                outsider.public_ip.parse().context("its bastion has no public address")?,
            );
            let (id, user, (resource, network)) =
                (outsider.id.clone(), outsider.user.clone(), Default::default());
            self.all.push(Host {
                name: name.clone(),
                resource,
                id,
                user,
                key,
                route,
                is_bastion: true,
                network,
            });
        }
        Ok(name)
    }

    pub fn named(&self, name: &str) -> Option<&Host> {
        self.all.iter().find(|host| host.name == name)
    }

    /// By the operator's word for it.
    pub fn find(&self, selector: &str) -> Result<&Host> {
        let found = self.all.iter().find(|host| {
            selects(selector, &host.resource) || host.name.eq_ignore_ascii_case(selector)
        });
        let names = self.all.iter().filter_map(|host| host.resource.strip_prefix("server/"));
        found.ok_or_else(|| {
            usage(format!(
                "{} has no server `{selector}` that is up{}",
                self.folder.id,
                suggestion(selector, names)
            ))
        })
    }

    /// The host, and those on the way to it.
    pub fn path_to<'a>(&'a self, host: &'a Host) -> Result<Vec<&'a Host>> {
        let mut path = vec![host];
        while let Some(last) = path.last().filter(|_| path.len() <= self.all.len()) {
            match &last.route {
                Route::Missing(reason) => {
                    bail!("there is no way in to {}: {reason}", last.resource)
                }
                Route::Through(_, hop) => {
                    path.push(self.named(hop).context("its bastion is not up")?)
                }
                _ => return Ok(path),
            }
        }
        bail!("the bastions of {} lead to each other, and none has a public address", host.resource)
    }
}

impl Outsider {
    pub fn name(&self, deploy: &str) -> String {
        format!("{deploy}-VIA-{}", self.id)
    }
}
