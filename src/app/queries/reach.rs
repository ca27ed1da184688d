//! The ways in to what a deploy made, from this machine.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context as _, Result, bail};

use super::describe::session_for;
use mudeck_engine::{Access, Context};
use mudeck_model::failure::usage;
use mudeck_model::{Record, selects};
use mudeck_provider::cloud;
use mudeck_provider::remote::{Destination, Host, Hosts, Mapping, Ssh, Transcript, Tunnel, ssh_config};
use mudeck_store::{Ledger, Settings};

pub struct Reach {
    access: Access,
    ledger: Ledger,
    hosts: Hosts,
}

#[derive(Clone, Debug, Default)]
pub struct TunnelRequest {
    pub resource: String,
    pub local_port: Option<u16>,
    pub port: Option<u16>,
    pub via: Option<String>,
}

impl Reach {
    pub async fn of(access: &Access, id: &str) -> Result<Self> {
        let (folder, setting) = (access.home.deploy(id), Settings::load()?.ssh_route);
        let ledger = folder.ledger()?;
        let (session, mut near) = (session_for(access, &ledger), BTreeMap::new());
        for site in Hosts::servers(&ledger).map(|server| &server.site).collect::<BTreeSet<_>>() {
            // Without credentials there is still the way that a stranger to the network would take.
            near.insert(
                site.clone(),
                clouds::networks_in_reach(&Context::query(&session, site))
                    .await
                    .unwrap_or_default(),
            );
        }
        let is_near = |server: &Record| {
            near.get(&server.site)
                .zip(server.outputs.get("_network"))
                .is_some_and(|(near, own)| near.contains(own))
        };
        let hosts = Hosts::of(folder, &ledger, setting, access.profile.as_deref(), is_near);
        Ok(Self { access: access.clone(), ledger, hosts })
    }

    pub fn config(&self) -> Result<String> {
        ssh_config(&self.hosts, &self.hosts.all, self.access.ssh_config.as_deref())
    }

    pub fn ssh(&self, server: &str) -> Result<Ssh> {
        Ssh::to(&self.hosts, self.hosts.find(server)?, self.access.ssh_config.as_deref())
    }

    /// On all of them at once. Each answer is beside its server.
    pub async fn run(
        &self,
        servers: &[String],
        command: &str,
    ) -> Vec<(String, Result<Transcript>)> {
        use futures::StreamExt;
        const AT_ONCE: usize = 8;
        let runs = servers.iter().cloned().map(|server| async move {
            let said = async { self.ssh(&server)?.run(command, "").await }.await;
            (server, said)
        });
        futures::stream::iter(runs).buffered(AT_ONCE).collect().await
    }

    pub async fn tunnel(&self, request: &TunnelRequest) -> Result<Tunnel> {
        let is_named = |record: &&Record| {
            record.address == record.resource && selects(&request.resource, &record.resource)
        };
        let leads_somewhere = |record: &&Record| {
            ["endpoint", "ssh_user"].iter().any(|name| record.outputs.contains_key(*name))
        };
        let record = self.ledger.present().filter(is_named).find(leads_somewhere);
        let record = record.ok_or_else(|| {
            usage(format!(
                "there is no search domain, balancer or server `{}` that is up",
                request.resource
            ))
        })?;
        let output = |name: &str| record.outputs.get(name).map(String::as_str);
        if output("ssh_user").is_some() {
            let port = request
                .port
                .ok_or_else(|| usage("a tunnel to a server needs the port to reach"))?;
            let to =
                Destination { host: "localhost".into(), port, scheme: "", path: String::new() };
            return Tunnel::open(self.ssh(&record.resource)?, &to, request.local_port).await;
        }
        let port = request
            .port
            .or(output("kibana").map(|_| 443))
            .ok_or_else(|| usage("this tunnel needs the port to reach"))?;
        let host = output("endpoint")
            .unwrap_or_default()
            .trim_start_matches("https://")
            .trim_end_matches('/');
        let path = output("kibana")
            .and_then(|url| url.split_once(host))
            .map_or("/", |(_, path)| path)
            .to_owned();
        let mut to = Destination {
            host: host.to_owned(),
            port,
            scheme: if port == 443 { "https://" } else { "http://" },
            path,
        };
        if self.hosts.is_emulated {
            let mapping = Mapping::of(self.access.ssh_config.as_deref(), &record.asked_name)?;
            Mapping { host: to.host, port: to.port } = mapping.with_context(|| {
                format!(
                    "{} is not connected to: {}",
                    record.resource,
                    Mapping::lacking(&record.asked_name)
                )
            })?;
        }
        let hop = match &request.via {
            Some(server) => self.hosts.find(server)?,
            None => self.hop_for(record)?,
        };
        Tunnel::open(
            Ssh::to(&self.hosts, hop, self.access.ssh_config.as_deref())?,
            &to,
            request.local_port,
        )
        .await
    }

    /// A server in the same network, and its bastion if it has one.
    fn hop_for(&self, record: &Record) -> Result<&Host> {
        let vpcs = record
            .after
            .iter()
            .filter_map(|address| self.ledger.current(address)?.resource.strip_prefix("vpc/"));
        let own = vpcs.filter_map(|name| self.ledger.output(&format!("vpc/{name}"), "id")).next();
        let network = own.as_ref().or(record.outputs.get("_network"));
        let Some(network) = network else {
            bail!("{} is in no VPC, so its own address can be used as it is", record.resource)
        };
        let beside = self.hosts.all.iter().filter(|host| host.network == *network);
        beside.max_by_key(|host| host.is_bastion).with_context(|| {
            format!(
                "no server of this deploy is in the network of {}; give its VPC `create_bastion: true`",
                record.resource
            )
        })
    }
}
