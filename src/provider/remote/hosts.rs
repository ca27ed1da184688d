//! A deploy's servers as SSH sees them, and the route to each.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use mudeck_engine::Access;
use mudeck_model::failure::usage;
use mudeck_model::text::suggestion;
use mudeck_model::{Address, DeployId, Ledger, Output, OutputValue, Record};
use mudeck_store::{DeployFolder, StoredDeploy};
use serde::{Deserialize, Serialize};

use super::keys::deploy_key_file;
use super::members::{Member, Members};
use crate::SshRoute;
use crate::grooming::attachment_of;
use crate::outputs::{
    ATTACHED_PUBLIC_IP, LOGIN, MEMBERS, NETWORK, PRIVATE_IP, PUBLIC_IP, SSH_USER,
};

/// The deploy's file of host keys.
pub(super) const PINS: &str = "known_hosts";

/// What a server's record says about getting in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Login {
    pub has_rsa_key: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_windows: bool,
    /// Its subnet has no way in from the internet, whatever addresses it has.
    pub is_private: bool,
    pub is_bastion: bool,
    pub hop: Option<Hop>,
}

impl OutputValue for Login {
    fn encode(&self) -> String {
        serde_json::json!(self).to_string()
    }

    fn decode(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hop {
    /// The address of a server of the same deploy.
    Sibling(Address),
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
    pub resource: Address,
    /// Its resource's address, or else its row among that resource's members.
    pub row: Address,
    /// Its host key is pinned under this, which outlasts its addresses and not a replacement.
    pub id: String,
    pub user: String,
    pub key: PathBuf,
    pub route: Route,
    pub is_bastion: bool,
    pub is_windows: bool,
    /// The cloud's id for its network.
    pub network: String,
}

pub struct Hosts {
    pub folder: DeployFolder,
    /// Every address was invented by an emulator.
    pub is_emulated: bool,
    pub all: Vec<Host>,
}

fn output(record: &Record, output: Output) -> &str {
    record.outputs.text(output).unwrap_or_default()
}

/// A server's one machine, or each of a resource's members, with its row and its full name.
fn machines(ledger: &Ledger, record: &Record) -> Vec<(Address, String, Member)> {
    if let Some(Members(members)) = record.outputs.get(MEMBERS) {
        let named = |it: Member| (it.row(&record.resource), it.name(&record.asked_name), it);
        return members.into_iter().map(named).collect();
    }
    let attached = ledger.output(&attachment_of(&record.address), ATTACHED_PUBLIC_IP);
    let machine = Member {
        id: record.label().to_owned(),
        private_ip: output(record, PRIVATE_IP).to_owned(),
        public_ip: attached.unwrap_or(output(record, PUBLIC_IP)).to_owned(),
        ..Member::default()
    };
    vec![(record.resource.clone(), record.asked_name.clone(), machine)]
}

impl Hosts {
    pub fn servers(ledger: &Ledger) -> impl Iterator<Item = &Record> {
        ledger.current_records().filter(|record| record.outputs.has(SSH_USER))
    }

    /// `is_near` says whether this machine can reach a server's private address.
    pub fn of(
        access: &Access,
        ledger: &Ledger,
        setting: SshRoute,
        is_near: impl Fn(&Record) -> bool,
    ) -> Self {
        let (folder, profile) = (access.home.deploy(&ledger.deploy.id), access.profile.as_deref());
        let can_relay = |record: &Record| {
            access.kinds.kind(&record.kind).is_some_and(|kind| kind.info().relays_ssh)
        };
        let is_emulated = ledger.run.approval.is_emulated || folder.home.is_sandbox();
        let mut hosts = Self { folder, is_emulated, all: Vec::new() };
        for record in Self::servers(ledger) {
            let login = record.outputs.get(LOGIN).unwrap_or_default();
            let is_near = setting == SshRoute::Direct || is_near(record);
            for (row, name, machine) in machines(ledger, record) {
                let public = machine.public_ip.parse().ok().filter(|_| !login.is_private);
                let route = match (machine.private_ip.parse(), public, &login.hop) {
                    _ if setting == SshRoute::Ssm && can_relay(record) => Route::Ssm {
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
                        "it has no public address and no bastion; give its VPC `create_bastion: \
                         true`, or set `ssh_route`"
                            .into(),
                    ),
                };
                hosts.all.push(Host {
                    name,
                    resource: record.resource.clone(),
                    row,
                    id: machine.id,
                    user: output(record, SSH_USER).to_owned(),
                    key: hosts.folder.key_path(deploy_key_file(login.has_rsa_key)),
                    route,
                    is_bastion: login.is_bastion,
                    // An older record says so only by its key.
                    is_windows: login.is_windows || login.has_rsa_key,
                    network: output(record, NETWORK).to_owned(),
                });
            }
        }
        hosts
    }

    /// Brings the keys and the pinned host keys from a remote store to this machine.
    pub async fn fetch_files(&self, access: &Access) -> Result<()> {
        let keys = BTreeSet::from_iter(self.all.iter().map(|host| &host.key));
        for key in keys.into_iter().filter(|_| access.store.remote().is_some()) {
            // A bastion from outside may have another deploy's key, or one of the operator's own.
            if let Some((folder, name)) = access.home.deploy_with_key(key) {
                StoredDeploy::new(&access.store, &folder.id).fetch_key(&folder, name).await?;
            }
        }
        self.share_pins(access).await
    }

    /// Gives a remote store the host keys that were pinned here, and takes those pinned elsewhere.
    pub async fn share_pins(&self, access: &Access) -> Result<()> {
        StoredDeploy::new(&access.store, &self.folder.id).merge_lines(&self.folder, PINS).await
    }

    /// Adds the hop as a host of its own, if it is from outside.
    pub fn name_of(&mut self, hop: &Hop, ledger: &Ledger) -> Result<String> {
        let outsider = match hop {
            Hop::Sibling(address) => {
                let record = ledger.current(address).filter(|record| record.outputs.has(SSH_USER));
                return Ok(record
                    .with_context(|| format!("its bastion {address} is not up"))?
                    .asked_name
                    .clone());
            }
            Hop::Outside(outsider) => outsider,
        };
        let name = outsider.name(&self.folder.id);
        let key = match (&outsider.key, &outsider.deploy) {
            (None, Some(deploy)) => self
                .folder
                .home
                .deploy(&DeployId::from_stored(deploy))
                .key_path(deploy_key_file(false)),
            (file, _) => std::env::home_dir()
                .context("there is no home folder")?
                .join(".ssh")
                .join(file.as_deref().unwrap_or("id_rsa")),
        };
        if self.all.iter().all(|host| host.name != name) {
            let route = Route::Direct(
                outsider.public_ip.parse().context("its bastion has no public address")?,
            );
            let (id, user, (resource, row, network)) =
                (outsider.id.clone(), outsider.user.clone(), Default::default());
            self.all.push(Host {
                name: name.clone(),
                resource,
                row,
                id,
                user,
                key,
                route,
                is_bastion: true,
                is_windows: false,
                network,
            });
        }
        Ok(name)
    }

    pub fn named(&self, name: &str) -> Option<&Host> {
        self.all.iter().find(|host| host.name == name)
    }

    /// The members of the resource that a word names. A server has none.
    pub fn members_of(&self, selector: &str) -> Vec<&Host> {
        let is_member = |host: &&Host| host.row != host.resource && host.resource.matches(selector);
        self.all.iter().filter(is_member).collect()
    }

    /// By the operator's word for it. A resource that has members stands for the first.
    pub fn find(&self, selector: &str) -> Result<&Host> {
        let found = self.all.iter().find(|host| {
            host.resource.matches(selector)
                || host.name.eq_ignore_ascii_case(selector)
                || [host.row.as_str(), &host.id].contains(&selector)
                || selector
                    .strip_suffix(&format!("/{}", host.id))
                    .is_some_and(|pool| host.resource.matches(pool))
        });
        let names = self.all.iter().map(|host| host.resource.name());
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
